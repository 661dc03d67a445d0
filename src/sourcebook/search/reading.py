"""Reads a document from end to end, or one section or range of lines, with a citation for each stretch."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.stored_text import Listed
from sourcebook.backends.store.view import View
from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.readers import ReadOptions
from sourcebook.records import Excerpt
from sourcebook.search.document_text import DocumentText, texts_of
from sourcebook.search.hits import hit_of
from sourcebook.text.limits import check_count, check_text
from sourcebook.text.terms import fold

MAX_EXCERPT_CHARS = 8000
_HEADINGS_NAMED = 40
_PUNCTUATION = re.compile(r"[^\w+#]")


def read_document(
    view: View, doc_id: str, section: str | None, lines: tuple[int | None, int | None], options: ReadOptions
) -> list[Excerpt]:
    row = view.existing_document(doc_id)
    listed = Listed._make(getattr(row, name) for name in Listed._fields)
    document = next(texts_of(view, [listed], Selection(), options), None)
    if document is None:
        return []
    low, high = (0, len(document.text)) if lines == (None, None) else _range_of(document, *lines)
    wanted = None if section is None else _ordinals_in(document, check_text("section", section))
    ends = [*(start.offset for start in document.starts[1:]), len(document.text)]
    return [
        excerpt
        for start, end in zip(document.starts, ends, strict=True)
        if wanted is None or start.ordinal in wanted
        for excerpt in _excerpts(document, max(start.offset, low), min(end, high))
    ]


def _excerpts(document: DocumentText, start: int, end: int) -> Iterator[Excerpt]:
    for at in range(start, end, MAX_EXCERPT_CHARS):
        passage, location = document.place(at)
        hit, text = hit_of(passage, "global"), document.text[at : min(at + MAX_EXCERPT_CHARS, end)]
        yield Excerpt(hit.citation, text, hit.headings, hit.page, location, hit.notice)


def _range_of(document: DocumentText, first: int | None, last: int | None) -> tuple[int, int]:
    """Return the offsets of a range of the source's lines. One that runs past the end stops there."""
    first = 1 if first is None else check_count("start_line", first, 1)
    starts = document.line_starts

    def line_at(offset: int) -> int:
        location = document.place(offset)[1]
        return 0 if location.file else location.line or 0

    if not (count := line_at(starts[-1])):
        raise InvalidArgumentError(f"{document.doc_id!r} has no line numbers. Read it whole, or by section.")
    if first > count:
        raise NotFoundError(f"{document.doc_id!r} has {count:,} lines, so there is no line {first:,}.")
    last = count if last is None else check_count("end_line", last, first)
    low, high = (bisect_left(starts, line, key=line_at) for line in (first, last + 1))
    return starts[low], starts[high] if high < len(starts) else len(document.text)


def _ordinals_in(document: DocumentText, section: str) -> set[int]:
    """Find the passages under a heading, an anchor or `Parent > Heading`. A whole name beats a part."""
    wanted = _path(section.split(">"))
    for needle in (f">{wanted}>", wanted) if wanted else ():
        if found := {one.ordinal for one in document.passages if needle in f">{_path(one.chunk.headings)}>"}:
            return found
    names = list(dict.fromkeys(name for one in document.passages for name in one.chunk.headings))
    listed = "; ".join(names[:_HEADINGS_NAMED]) + "; …" * (len(names) > _HEADINGS_NAMED)
    raise NotFoundError(
        f"{document.doc_id!r} has no section {section[:200]!r}. Its headings are: {listed or 'none'}."
    )


def _path(headings: Iterable[str]) -> str:
    """Keep only what a heading and its anchor have in common, and the signs that tell `C` from `C++`."""
    return ">".join(_PUNCTUATION.sub("", fold(heading).lstrip("# ")) for heading in headings)
