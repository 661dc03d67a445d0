"""The interface between the format registry and a reader, and the steps that all readers share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sourcebook.errors import TooLargeError
from sourcebook.readers.budget import Budget
from sourcebook.readers.encoding import decode_text
from sourcebook.text.blocks import Parsed

if TYPE_CHECKING:
    from sourcebook.settings import Settings

# As in the settings, which a worker is spared importing.
_ENCODINGS = "utf_8 utf_16 cp1252 cp1250 cp1251 cp1253 cp1254 gb18030 big5 cp932 cp949"

READERS_VERSION = 2
"""Raise it, once for a release, when a reader gives other blocks for the same bytes. Documents that an
earlier version read are then read again."""


def _nothing() -> None:
    pass


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The settings that a reader may need. Those that have the name of a setting come from it.

    Args:
        encodings: The encodings that a text file may be in.
        passwords: The passwords to try on an encrypted file.
        ocr: Whether to recognise the text in scans and pictures.
        max_doc_pages: The most pages, slides or sheets that a document may have.
        max_expanded_mb: The most megabytes that a compressed file may expand to.
        max_nesting: The deepest that markup may be nested.
        parse_timeout: How many seconds reading may take.
        on_slow_page: A function to call after each slow page, such as one read by OCR. It restarts
            `parse_timeout`, which a long scan would otherwise exceed.
        budget: For a file inside another, what the outermost file has unpacked so far.
        depth: How many files this one lies inside.
        max_file_growth: How many times its own size a file's passages may come to.
    """

    encodings: tuple[str, ...] = tuple(_ENCODINGS.split())
    passwords: tuple[str, ...] = ()
    ocr: bool = True
    max_doc_pages: int = 1000
    max_expanded_mb: float = 500
    max_nesting: int = 200
    parse_timeout: float = 300
    on_slow_page: Callable[[], None] = _nothing
    budget: Budget | None = None
    depth: int = 0
    max_file_growth: float = 50

    @classmethod
    def of(cls, settings: "Settings") -> "ReadOptions":
        """Return the options that `settings` give."""
        return cls(**settings.model_dump(include=set(cls.__slots__)))


Reader = Callable[[bytes, ReadOptions], Parsed]
"""Turns a file's bytes into blocks, or raises a `SourcebookError` that names the cause and the fix.

A reader never sees the file's name, so equal bytes of one format always give an equal result.
"""


def decode(data: bytes, options: ReadOptions, stated: str | None = None) -> str:
    """Return the text of a file with `\\n` line ends, or raise `ReadError` if it is not text.

    Args:
        data: The file's bytes.
        options: Gives the encodings to try.
        stated: The encoding that the file declares. It is used unless the bytes are valid UTF-8.
    """
    return decode_text(data, options.encodings, stated).replace("\r\n", "\n").replace("\r", "\n")


def some_of(names: Sequence[str], most: int = 3) -> str:
    """List the first names for a message, and count the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def check_pages(count: int, options: ReadOptions, unit: str = "pages") -> None:
    """Refuse a document of `count` pages, or of another `unit`, if `options` allow fewer."""
    if count > options.max_doc_pages:
        raise TooLargeError(
            f"It has {count:,} {unit}, over the limit of {options.max_doc_pages:,}. "
            "Raise SOURCEBOOK_MAX_DOC_PAGES to read it."
        )
