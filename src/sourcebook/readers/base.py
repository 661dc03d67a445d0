"""The contract between the registry and a reader, and the steps that all readers share."""

import codecs
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.text.blocks import Parsed

if TYPE_CHECKING:
    from sourcebook.settings import Settings

_MAX_CHAOS = 0.2
"""charset-normalizer's own limit on how garbled a decoding may look."""
# Browsers take these names for their larger successors.
_SUCCESSORS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}


def _nothing() -> None:
    pass


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The settings a reader may need; each has the name of the setting it comes from."""

    encodings: tuple[str, ...] = ("utf_8", "utf_16", "cp1252", "cp932")
    passwords: tuple[str, ...] = ()
    ocr: bool = True
    max_doc_pages: int = 1000
    max_expanded_mb: float = 500
    max_nesting: int = 200
    parse_timeout: float = 300
    on_slow_page: Callable[[], None] = _nothing
    """Call it after each page of OCR: it restarts the time limit, which a long scan would otherwise meet."""

    @classmethod
    def of(cls, settings: "Settings") -> "ReadOptions":
        return cls(**settings.model_dump(include=set(cls.__slots__)))


Reader = Callable[[bytes, ReadOptions], Parsed]
"""Turns a file's bytes into blocks, or raises a `SourcebookError` that names the cause and the fix.

A reader never sees the file's name, so equal bytes of one format always give an equal result.
"""


def decode(data: bytes, options: ReadOptions, stated: str | None = None) -> str:
    """The text of a file, with `\\n` line ends. `stated` is the encoding that the file says it has."""
    return _text(data, options.encodings, stated).replace("\r\n", "\n").replace("\r", "\n")


def _text(data: bytes, encodings: tuple[str, ...], stated: str | None) -> str:
    # Bytes are never valid UTF-8 by chance, but the library would rank it down for its symbols, or
    # believe a declaration that is left from before the file was converted.
    takes_utf8 = any(name.lower() in ("utf_8", "utf-8", "utf8") for name in encodings)
    for certain in filter(None, ("utf_8_sig" if takes_utf8 else None, stated)):
        with suppress(ValueError, LookupError):
            return data.decode(certain)
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=list(encodings), threshold=math.inf).best()
    if best is None or best.chaos >= _MAX_CHAOS:
        raise ReadError(
            f"This is not text in any of {', '.join(encodings)}. "
            "Save it as UTF-8, or add its encoding to SOURCEBOOK_ENCODINGS."
        )
    return str(best)


def web_encoding(charset: str) -> str | None:
    """The codec that a server or a page means by a charset's name, if there is one."""
    try:
        codec = codecs.lookup(charset).name
    except (LookupError, ValueError):
        return None
    return _SUCCESSORS.get(codec, codec)


def check_pages(count: int, options: ReadOptions, unit: str = "pages") -> None:
    """Refuse a document that is too long, rather than read a part of it."""
    if count > options.max_doc_pages:
        raise TooLargeError(
            f"It has {count:,} {unit}, over the limit of {options.max_doc_pages:,}. "
            "Raise SOURCEBOOK_MAX_DOC_PAGES to read it."
        )
