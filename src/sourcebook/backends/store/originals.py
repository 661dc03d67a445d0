"""The bytes that a document was read from, and the form in which the catalog keeps them."""

import hashlib
from typing import Self

from sourcebook.backends.store.compression import compressor, decompress

_COMPRESS_FROM_BYTES = 2**20
_WORTH_IT = 0.8
"""Most PDF and Office files are compressed already."""
_MARK = b"\x89sourcebook-zstd\x00"


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Original(bytes):
    """A file's bytes, with the slow part of storing them done."""

    digest: str
    stored: bytes

    @classmethod
    def of(cls, data: bytes, digest: str | None = None) -> Self:
        if isinstance(data, cls):
            return data
        original = cls(data)
        original.digest, original.stored = digest or content_hash(data), _stored(data)
        return original


def _stored(data: bytes) -> bytes:
    is_ambiguous = data.startswith(_MARK)
    if is_ambiguous or len(data) >= _COMPRESS_FROM_BYTES:
        compressed = compressor()(data)
        if is_ambiguous or len(compressed) < len(data) * _WORTH_IT:
            return _MARK + compressed
    return data


def file_bytes(stored: bytes) -> bytes:
    return decompress(stored[len(_MARK) :]) if stored.startswith(_MARK) else stored
