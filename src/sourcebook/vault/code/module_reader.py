"""Parses a stored document into a `Module`."""

import re
from bisect import bisect_right
from posixpath import basename, join, normpath

from sourcebook.core.book import Sourcebook
from sourcebook.errors import NotFoundError, ReadError, TooLargeError
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.records import Document
from sourcebook.vault.code.languages import file_name, is_code, language_for, roots_reader
from sourcebook.vault.code.parser import parse
from sourcebook.vault.code.records import Module

MAX_CODE_CHARS = 2_000_000

_FENCE = re.compile(r"^`{3,}$\n?", re.MULTILINE)


def read_module(book: Sourcebook, document: Document) -> Module | None:
    """Return the document's module, or None if it is neither code nor a build file."""
    if not is_code(doc_id := document.doc_id):
        return None
    # The ids of files that were added one by one do not show their relative positions.
    source = (document.source or "").replace("\\", "/")
    path = source if basename(source) == file_name(doc_id) else f"/{doc_id}"
    module, text = Module(doc_id=doc_id, path=normpath(path)), _text(book, document)
    if len(text) > MAX_CODE_CHARS:
        raise TooLargeError(f"Its code is not analysed: it has over {MAX_CODE_CHARS:,} characters.")
    if roots_in := roots_reader(doc_id):
        try:
            module.roots = [(f"{start}", normpath(join(module.folder, to))) for start, to in roots_in(text)]
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise ReadError(
                f"It is malformed ({error}), so imports by its names are not followed."
            ) from error
    if language := language_for(doc_id):
        parse(module, language, text)
    starts = [chunk.location.line or 0 for chunk in document.chunks]
    module.rationales = [
        rationale._replace(pin=document.chunks[max(bisect_right(starts, rationale.line) - 1, 0)].pin)
        for rationale in module.rationales
    ]
    return module


def _text(book: Sourcebook, document: Document) -> str:
    """Return the source text. A redacted document has no original, so it is rebuilt from its passages."""
    try:
        return decode(book.original(document.doc_id), ReadOptions(encodings=book.settings.encodings))
    except NotFoundError:
        lines: list[str] = []
        for chunk in document.chunks:
            lines += [""] * ((chunk.location.line or 0) - 1 - len(lines))
            lines += _FENCE.sub("", chunk.text).removesuffix("\n").split("\n")
        return "\n".join(lines)
