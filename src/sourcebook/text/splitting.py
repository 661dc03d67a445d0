"""Cuts text to size: at a paragraph, else a sentence, else a space, and a table between its rows."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import regex

from sourcebook.text.inline import visible_text, written_ends
from sourcebook.text.limits import check_count
from sourcebook.text.marks import cut
from sourcebook.text.sentences import sentence_spans, trim
from sourcebook.text.tables import tables_in

DEFAULT_SIZE = 1000
DEFAULT_OVERLAP = 100

_PARAGRAPH_END = regex.compile(r"\n[^\S\n]*\n")
_LINE_END = regex.compile(r"\n")
_WORD_END = regex.compile(r"\S(?=\s)|[，、；]")
# A chunk may run this much over an even share of the text, so that it can end on a boundary.
_SLACK = 1.25


@dataclass(frozen=True, slots=True)
class Slice:
    """The part `start:end` of a text, which becomes one chunk."""

    start: int
    end: int
    header: str = ""
    """If it starts inside a table, that table's header lines, which are repeated in front of it."""

    @property
    def size(self) -> int:
        return len(self.header) + self.end - self.start

    def of(self, text: str) -> str:
        """Return the chunk's text."""
        return self.header + text[self.start : self.end]


def chunk_text(text: str, size: int = DEFAULT_SIZE, overlap: int | None = None) -> list[str]:
    """Return the chunks that `put` stores for a text.

    Each is a verbatim slice, except that one which continues a Markdown table repeats the table's header.

    Args:
        text: The text to cut.
        size: The most characters in a chunk, a repeated header included.
        overlap: The most characters of prose that neighbours share. The default is 100, or a tenth of
            `size` if that is less. Table rows are never repeated.
    """
    return [one.of(text) for one in chunk_slices(text, size, overlap)]


def chunk_slices(text: str, size: int, overlap: int | None) -> Iterator[Slice]:
    """Yield the slices behind `chunk_text` one at a time, so that a caller can stop at its limit."""
    check_count("chunk_size", size, 1)
    overlap = min(DEFAULT_OVERLAP, size // 10) if overlap is None else overlap
    check_count("chunk_overlap", overlap, 0, size - 1)
    chunk, ends_in_row = None, False
    for part, is_row in _prose_and_rows(text, size, overlap):
        # Prose is cut to size already. A row may follow it only if the row brings its table's header along.
        may_join = ends_in_row or (is_row and not part.header)
        if chunk and may_join and (joined := replace(chunk, end=part.end)).size <= size:
            chunk = joined
        else:
            yield from [chunk] if chunk else []
            chunk = part
        ends_in_row = is_row
    yield from [chunk] if chunk else []


def split_prose(text: str, size: int) -> list[str]:
    """Cut a text into verbatim slices of at most `size` characters that do not overlap."""
    return [text[start:end] for start, end in _prose_spans(text, size, 0)]


def split_visible(text: str, size: int) -> list[str]:
    """Cut as `split_prose` does, but count only visible characters, and keep links, code and marks whole."""
    cuts = list(written_ends(text, (end for _, end in _prose_spans(visible_text(text), size, 0))))
    return list(filter(None, cut(text, cuts[:-1])))


def _prose_and_rows(text: str, size: int, overlap: int) -> Iterator[tuple[Slice, bool]]:
    """Yield each table row (with True), and the prose between the rows cut to size (with False)."""
    done = 0
    for row in chain(_rows(text, size), [None]):
        prose = text[done : row.start if row else None]
        for start, end in _prose_spans(prose, size, overlap):
            yield Slice(done + start, done + end), False
        if row:
            yield row, True
            done = row.end


def _rows(text: str, size: int) -> Iterator[Slice]:
    """Yield the table rows that fit into a chunk under their header. Longer ones are cut like prose."""
    for table in tables_in(text):
        for row in table.rows:
            if row is table.rows[0]:
                part = Slice(text.rindex(table.header_text, 0, row.start), row.end)
            else:
                part = Slice(row.start, row.end, table.header_text + "\n")
            if part.size <= size:
                yield part


def _prose_spans(text: str, size: int, overlap: int) -> Iterator[tuple[int, int]]:
    start, stop = trim(text, 0, len(text))
    if stop - start <= size:
        yield from [(start, stop)] if start < stop else []
        return
    sentence_ends = [end for _, end in sentence_spans(text)]
    word_ends = [match.end() for match in _WORD_END.finditer(text)]
    boundaries = [
        [match.start() for match in _PARAGRAPH_END.finditer(text)],
        sentence_ends,
        [match.start() for match in _LINE_END.finditer(text)],
        word_ends,
    ]
    fresh = start  # The first character that no chunk holds yet.
    while stop - start > size:
        share = (stop - start) / math.ceil((stop - start) / size)
        end = _cut(boundaries, start, fresh, min(size, int(share * _SLACK)), size)
        yield trim(text, start, end)
        fresh = _skip_space(text, end)
        shared = _first_within([sentence_ends, word_ends], max(start + 1, end - overlap), end)
        start = _skip_space(text, shared)
        # No overlap where it would leave no room for the next word.
        next_end = min(_first_within([ends], fresh + 1, stop) for ends in (sentence_ends, word_ends))
        start = start if next_end <= start + size else fresh
    yield start, stop


def _cut(boundaries: list[list[int]], start: int, fresh: int, aim: int, size: int) -> int:
    """Return where to cut: at the last boundary of the best kind that makes progress and no tiny chunk."""
    floor = max(fresh, start + aim // 3)
    for ends in boundaries:
        for limit in (aim, size):
            index = bisect_right(ends, start + limit) - 1
            if index >= 0 and ends[index] > floor:
                return ends[index]
    word_ends = boundaries[-1]
    index = bisect_right(word_ends, start + size) - 1
    return word_ends[index] if index >= 0 and word_ends[index] > fresh else start + size


def _first_within(boundaries: list[list[int]], low: int, high: int) -> int:
    for ends in boundaries:
        index = bisect_left(ends, low)
        if index < len(ends) and ends[index] < high:
            return ends[index]
    return high


def _skip_space(text: str, position: int) -> int:
    while position < len(text) and text[position].isspace():
        position += 1
    return position
