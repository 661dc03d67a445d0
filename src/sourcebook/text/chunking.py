"""Packs blocks into chunks. A chunk is Markdown from one section and one page, and no text is dropped."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

import regex

from sourcebook.records import Location, Metadata, Span
from sourcebook.text.blocks import TABLE_CAPTION, Block
from sourcebook.text.inline import visible_text
from sourcebook.text.sentences import sentences
from sourcebook.text.splitting import split_prose, split_visible
from sourcebook.text.tables import Row, Table, markdown_header, markdown_row

CHUNKER_VERSION = 1
CHUNK_CHARS = 900
"""A chunk this long, with its title and headings, about fills the default embedder's 256 tokens."""
MOST_WRITTEN = 3
"""Addresses do not count towards a chunk's size until they make it this many times as long."""
MAX_HEADING_CHARS = 200
MAX_CAPTION_CHARS = 400
_NOWHERE = Location()


@dataclass(frozen=True, slots=True)
class NewChunk:
    """A passage on its way into the store."""

    text: str
    headings: tuple[str, ...] = ()
    page: int | None = None
    spans: tuple[Span, ...] = ()
    is_contents: bool = False
    metadata: Metadata = field(default_factory=dict)


class _Piece(NamedTuple):
    """Text that is never cut further."""

    text: str
    block: Block
    location: Location
    table_head: str = ""
    """The caption and header that open this row's table in every chunk."""


def chunk_blocks(blocks: Iterable[Block], size: int = CHUNK_CHARS) -> list[NewChunk]:
    """Pack blocks into chunks of about `size` characters.

    A heading's line opens the first chunk under it, and every chunk under it lists it in `headings`.
    """
    return list(each_chunk(blocks, size))


def each_chunk(blocks: Iterable[Block], size: int) -> Iterator[NewChunk]:
    """Yield the chunks of `chunk_blocks` one at a time, so that a caller can stop at its limit."""
    for path, section in _sections(blocks):
        headings = tuple(visible_text(block.text)[:MAX_HEADING_CHARS] for block in path)
        for pieces in _pack((piece for block in _captioned(section) for piece in _pieces(block, size)), size):
            yield _assemble(pieces, headings)


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Yield runs of blocks that may share a chunk, each with its heading path."""
    path: list[Block] = []
    waiting: list[Block] = []  # Headings with no text under them yet.
    for (is_heading, *_), run in groupby(blocks, key=_run_key):
        if not is_heading:
            yield path, waiting + list(run)
            waiting = []
            continue
        for heading in run:
            ends_empty_section = waiting and heading.level <= waiting[-1].level
            if ends_empty_section and _place(heading) != _place(waiting[-1]):
                yield path, waiting
                waiting = []
            path = [above for above in path if above.level < heading.level]
            if heading.text.strip():
                path.append(heading)
                waiting.append(heading)
    if waiting:
        yield path, waiting


def _captioned(section: list[Block]) -> list[Block]:
    """Make a paragraph such as `Table 2: Fees` the caption of the table under it."""
    done: list[Block] = []
    for block in section:
        is_bare = block.kind == "table" and not block.text
        if is_bare and done and done[-1].kind == "paragraph" and _names_next_table(done):
            done[-1] = replace(block, text=done[-1].text)
        else:
            done.append(block)
    return done


def _names_next_table(blocks: list[Block]) -> bool:
    """Return whether the last block is a caption that does not belong to the table above it."""
    under_bare_table = len(blocks) > 1 and blocks[-2].kind == "table" and not blocks[-2].text
    return bool(TABLE_CAPTION.match(blocks[-1].text)) and not under_bare_table


def _place(block: Block) -> tuple[object, ...]:
    at = block.location
    return block.page, at.slide, at.sheet, at.file, at.message


def _run_key(block: Block) -> tuple[object, ...]:
    return block.kind == "heading", block.kind == "contents", _place(block)


def _pieces(block: Block, size: int) -> Iterator[_Piece]:
    if block.kind == "table":
        yield from _table_pieces(block, size)
    elif block.kind in ("code", "contents"):
        yield from _line_pieces(block, size)
    else:
        prefix = {"heading": "#" * min(max(block.level, 1), 6) + " ", "item": "  " * min(block.level, 6)}
        for index, text in enumerate(split_visible(block.text, size)):
            lead = prefix.get(block.kind, "") if index == 0 else ""
            yield _Piece(lead + text, block, block.location)


def _line_pieces(block: Block, size: int) -> Iterator[_Piece]:
    fence = "`" * max(3, *(len(run) + 1 for run in regex.findall("`+", block.text + "`")))
    for offset, lines in _line_groups(block.text, size):
        first = block.location.line
        location = replace(block.location, line=first + offset) if first else block.location
        yield _Piece(f"{fence}\n{lines}\n{fence}" if block.kind == "code" else lines, block, location)


def _line_groups(text: str, size: int) -> Iterator[tuple[int, str]]:
    """Yield whole lines up to `size` characters, indentation kept, each with the index of its first line."""
    group, first = "", 0
    for index, line in enumerate(text.split("\n")):
        for part in [line] if len(line) <= size else split_prose(line, size):
            if group and len(group) + len(part) > size:
                yield first, group.rstrip()
                group = ""
            if group or part.strip():
                first = first if group else index
                group += part + "\n"
    if group:
        yield first, group.rstrip()


def _table_pieces(block: Block, size: int) -> Iterator[_Piece]:
    table, caption = block.table, block.text.strip()
    if len(caption) > MAX_CAPTION_CHARS:
        yield from _pieces(replace(block, kind="paragraph"), size)
        caption = split_visible(sentences(caption)[-1], MAX_CAPTION_CHARS)[-1]
    lead = caption + "\n\n" if caption else ""
    header = markdown_header(table.header) + "\n" if any(table.header) else ""
    rows = [(row, markdown_row(row.cells)) for row in table.rows if "".join(row.cells).strip()]
    if (lead or header) and all(_size(line) > size for _, line in rows):
        names = markdown_row(table.header) if header else ""
        yield from _pieces(replace(block, kind="paragraph", text=lead + names), size)
    for row, line in rows:
        location = block.location if row.location == _NOWHERE else row.location
        if len(line) <= size or _size(line) <= size:
            yield _Piece(line, block, location, lead + header)
        else:
            yield from (_Piece(lead + text, block, location) for text in _long_row(table, row, size))


def _long_row(table: Table[Row], row: Row, size: int) -> list[str]:
    """Write a row too long for one chunk as `column: value` lines. Each part repeats the first of them."""
    key, *rest = table.labelled_cells(row)
    if _size(key) > MAX_HEADING_CHARS or not rest:
        return split_visible("\n\n".join([key, *rest]), size)
    return [f"{key}\n\n{text}" for text in split_visible("\n\n".join(rest), size)]


def _joint(previous: _Piece | None, piece: _Piece) -> str:
    """Return the separator between two pieces, including a table's caption and header where one starts."""
    if previous is None:
        return piece.table_head
    under_same_head = piece.block is previous.block and piece.table_head == previous.table_head
    same_table = under_same_head and previous.text.startswith("|") and piece.text[0] == "|"
    same_list = piece.block.kind == previous.block.kind and piece.block.kind in ("item", "contents")
    return "\n" if same_table or same_list else "\n\n" + piece.table_head


def _size(text: str) -> int:
    return max(len(visible_text(text)), len(text) // MOST_WRITTEN)


def _length(pieces: list[_Piece]) -> int:
    return sum(len(_joint(a, b)) + _size(b.text) for a, b in zip([None, *pieces], pieces, strict=False))


def _pack(pieces: Iterable[_Piece], size: int) -> Iterator[list[_Piece]]:
    current: list[_Piece] = []
    length = 0
    for piece in pieces:
        added = len(_joint(current[-1] if current else None, piece)) + _size(piece.text)
        # A wide header would otherwise be repeated for every single row.
        room = max(size, 2 * len(piece.table_head))
        if current and length + added > room:
            keep = len(current) - _lead_in(current, size)
            if keep:
                yield current[:keep]
            current = [*current[keep:], piece]
            length = _length(current)
        else:
            current.append(piece)
            length += added
    if current:
        yield current


def _lead_in(pieces: list[_Piece], size: int) -> int:
    """Count the last pieces that introduce what follows (headings, `Run this:`) and must stay with it."""
    count = length = 0
    for piece in reversed(pieces):
        length += _size(piece.text)
        if length > size // 3 or not (piece.block.kind == "heading" or piece.text.endswith(":")):
            break
        count += 1
    return count


def _assemble(pieces: list[_Piece], headings: tuple[str, ...]) -> NewChunk:
    text = ""
    spans: list[Span] = []
    last = pieces[-1].block
    for previous, piece in zip([None, *pieces], pieces, strict=False):
        text += _joint(previous, piece)
        # A heading carried over from the page before has no place on this one.
        is_here = piece.block is last or _place(piece.block) == _place(last)
        if is_here and (not spans or spans[-1].location != piece.location):
            spans.append(Span(len(text), piece.location))
        text += piece.text
    return NewChunk(text, headings, last.page, tuple(spans), is_contents=last.kind == "contents")


def locate(spans: Iterable[Span], start: int = 0, end: int | None = None) -> Location:
    """Return where a slice of a chunk is: the first line, row or anchor it touches, and all its boxes."""
    touched: list[Location] = []
    for span in spans:
        if span.start <= start:
            touched = [span.location]
        elif end is None or span.start < end or not touched:
            touched.append(span.location)
    boxes = tuple(dict.fromkeys(box for location in touched for box in location.boxes or ()))
    firsts = {
        name: value
        for location in reversed(touched)
        for name in ("line", "slide", "sheet", "row", "anchor", "file", "message", "cell", "time")
        if (value := getattr(location, name)) is not None
    }
    return Location(**firsts, boxes=boxes or None)
