"""Searches the bytes of a file for secrets, since readers drop comments, attributes and properties."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sourcebook.errors import ReadError
from sourcebook.readers import ReadOptions
from sourcebook.text.redaction import Redactor

_PDF_SIGNATURE = b"%PDF"
_PICTURES = (".png", ".jpg", ".jpeg", ".gif")
_PDF_STREAM = re.compile(rb"/(?:ObjStm|Metadata|EmbeddedFile)\b(?:(?!endobj).){0,500}?stream\r?\n", re.DOTALL)


def secrets_in_file(data: bytes, redactor: Redactor, options: ReadOptions) -> dict[str, int]:
    """Count the secrets of each type in a file's bytes, compressed parts included."""
    counts: Counter[str] = Counter()
    for part in _parts(data, options):
        part = part.replace(b"\0", b"")  # What is left of UTF-16 reads as ASCII.
        try:
            counts.update(redactor.text(part.decode())[1])
        except UnicodeDecodeError:
            # A user's pattern, such as one for nine digits, would match binary data by chance.
            counts.update(replace(redactor, patterns=()).text(part.decode("latin-1"))[1])
    return dict(counts)


def shows_secrets(source: str, data: bytes) -> bool:
    """Return whether a file shows secrets without being unpacked, which only a worker process may do."""
    return bool(Redactor().for_source(source).text(data.decode("latin-1"))[1])


def is_opaque(data: bytes) -> bool:
    """Return whether a file is not plain text, in which case `shows_secrets` may miss a secret."""
    return data.startswith((_PDF_SIGNATURE, b"{\\rtf")) or b"\0" in data


def _parts(data: bytes, options: ReadOptions) -> Iterator[bytes]:
    if data.startswith(b"PK\x03\x04"):
        return _zip_members(data, options)
    return _pdf_parts(data, options) if data.startswith(_PDF_SIGNATURE) else iter([data])


def _zip_members(data: bytes, options: ReadOptions) -> Iterator[bytes]:
    from sourcebook.readers.containers import open_archive, read_member

    # Damage is for the file's reader to report: no other program could unpack such a part either.
    with suppress(ReadError), open_archive(data, options) as archive:
        for name in archive.namelist():
            if not name.lower().endswith(_PICTURES):
                with suppress(ReadError):
                    yield read_member(archive, name)


def _pdf_parts(data: bytes, options: ReadOptions) -> Iterator[bytes]:
    """Yield the file, and then the streams that hold its annotations, properties and attachments."""
    yield data
    room = int(options.max_expanded_mb * 2**20)
    for stream in _PDF_STREAM.finditer(data):
        with suppress(zlib.error):  # Then it is not compressed, or is encrypted.
            part = zlib.decompressobj().decompress(
                data[stream.end() : data.find(b"endstream", stream.end())], room
            )
            yield part
            if (room := room - len(part)) <= 0:
                return
