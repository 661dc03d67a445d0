"""Compresses what is large enough to be worth it: see "Large documents" in docs/architecture.md."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from sourcebook.errors import StoreError

_LEVEL = 1


@cache
def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def compressor() -> Callable[[bytes], bytes]:
    """Return a function that compresses one value at a time. Making it costs more than a call does."""
    compress, whole = _zstd().ZstdCompressor(_LEVEL).compress, _zstd().ZstdCompressor.FLUSH_FRAME
    return lambda data: compress(data, whole)


def decompress(data: bytes) -> bytes:
    try:
        plain: bytes = _zstd().decompress(data)
    except _zstd().ZstdError as error:
        raise StoreError(
            f"The catalog is damaged ({error}). Restore it from a backup, or add the documents anew."
        ) from error
    return plain


def text_of(stored: str | bytes) -> str:
    """Return a text that was stored as it is, or compressed."""
    return decompress(stored).decode() if isinstance(stored, bytes) else stored
