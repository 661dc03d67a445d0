"""Searches the bytes of a file for secrets, since readers drop comments, attributes and properties."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sourcebook.errors import ReadError
from sourcebook.readers import ReadOptions
from sourcebook.readers.budget import MAX_DEPTH, Budget
from sourcebook.text.redaction import Redactor

_PDF_SIGNATURE = b"%PDF"
_PICTURES = (".png", ".jpg", ".jpeg", ".gif")
_ENVIRONMENT = re.compile(r"(?:^|/)\.env(?!.*(?:example|sample|template))(?:\.[\w.]+)?$")
_ENCODED_PART = re.compile(rb"\nContent-[Tt]ransfer-[Ee]ncoding:|\ncontent-transfer-encoding:")
_PDF_STREAM = re.compile(rb"/(?:ObjStm|Metadata|EmbeddedFile)\b(?:(?!endobj).){0,500}?stream\r?\n", re.DOTALL)


def secrets_in_file(data: bytes, redactor: Redactor, options: ReadOptions) -> dict[str, int]:
    """Count the secrets of each type in a file's bytes, compressed parts included."""
    counts: Counter[str] = Counter()
    for name, part in _parts("", data, replace(options, budget=Budget(options.max_expanded_mb))):
        part = part.replace(b"\0", b"")  # What is left of UTF-16 reads as ASCII.
        # A member that is never read, such as `.env`, would still be in the original.
        own = redactor.for_source("secrets.ini" if _ENVIRONMENT.search(name) else name) if name else redactor
        try:
            counts.update(own.text(part.decode())[1])
        except UnicodeDecodeError:
            # A user's pattern, such as one for nine digits, would match binary data by chance.
            counts.update(replace(own, patterns=()).text(part.decode("latin-1"))[1])
    return dict(counts)


def shows_secrets(source: str, data: bytes) -> bool:
    """Return whether a file shows secrets without being unpacked, which only a worker process may do."""
    return bool(Redactor().for_source(source).text(data.decode("latin-1"))[1])


def is_opaque(data: bytes) -> bool:
    """Return whether a file is not plain text, in which case `shows_secrets` may miss a secret."""
    return data.startswith((_PDF_SIGNATURE, b"{\\rtf")) or b"\0" in data or bool(_ENCODED_PART.search(data))


def _parts(name: str, data: bytes, options: ReadOptions) -> Iterator[tuple[str, bytes]]:
    """Yield each part of a file at any depth, with the name of the inner file that it belongs to."""
    if data.startswith(_PDF_SIGNATURE):
        yield from ((name, part) for part in _pdf_parts(data, options))
        return
    is_zip = data.startswith(b"PK\x03\x04")
    if not is_zip:
        yield name, data
    if options.depth <= MAX_DEPTH + 1 and (is_zip or _ENCODED_PART.search(data)):
        for inner, content in (_zip_members if is_zip else _mime_parts)(data, options):
            yield from _parts(inner or name, content, replace(options, depth=options.depth + 1))


def _zip_members(data: bytes, options: ReadOptions) -> Iterator[tuple[str, bytes]]:
    from sourcebook.readers.containers import open_archive, read_member

    # Damage is for the file's reader to report: no other program could unpack such a part either.
    with suppress(ReadError), open_archive(data, options) as archive:
        for name in archive.namelist():
            if not name.lower().endswith(_PICTURES):
                with suppress(ReadError):
                    yield name, read_member(archive, name)


def _mime_parts(data: bytes, options: ReadOptions) -> Iterator[tuple[str, bytes]]:
    from sourcebook.readers import mime

    for source in mime.messages_in(data):
        with suppress(ReadError):
            for part in mime.parse(source, options).walk():
                if "content-transfer-encoding" in part and part.get_content_maintype() != "image":
                    yield part.get_filename(""), mime.content_of(part)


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
