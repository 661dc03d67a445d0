"""Puts whole tables together again from the passages that a document was cut into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from sourcebook.answers.tables.excerpts import Excerpt, Excerpts
from sourcebook.text.chunking import CHUNK_CHARS, MAX_HEADING_CHARS
from sourcebook.text.markdown import MARKDOWN_BLOCK
from sourcebook.text.tables import HEADER_RULE, markdown_row, split_row


class PassageText(NamedTuple):
    """The parts of a passage that tables are read from."""

    text: str
    headings: tuple[str, ...] = ()
    page: int | None = None


@dataclass
class WrittenTable:
    """A table as text. Each row is one line of Markdown, and `header` is empty if there is none."""

    header: tuple[str, ...]
    heading: str
    caption: str = ""
    rows: Excerpts = field(default_factory=Excerpts)
    headings: tuple[str, ...] = ()
    """The whole path of headings above it."""
    has_cut_rows: bool = False
    """Whether a row was cut across passages and could not be put together, so that it is missing."""


def extract_tables(passages: Sequence[PassageText]) -> list[WrittenTable]:
    """Return the tables in a document's passages, which must be given in order."""
    tables: list[WrittenTable] = []
    for heading, blocks in _sections(passages):
        current, paragraphs = None, list[Excerpt]()
        for block in blocks:
            if isinstance(block, Excerpt):
                paragraphs.append(block)
                continue
            between = _take_long_rows(current, paragraphs) if current else paragraphs
            has_header = len(block) > 1 and HEADER_RULE.fullmatch(block[1].text)
            header, rows = (split_row(block[0].text), block[2:]) if has_header else ((), block)
            if not (current and _continues(current, header, block[0], between, passages)):
                # A line that stands alone is the header of a table in which every row is long.
                header, rows = (split_row(block[0].text), Excerpts()) if len(block) == 1 else (header, rows)
                current = WrittenTable(header, heading, headings=passages[block[0].passage].headings)
                above = _take_long_rows(current, between)
                current.caption = above[-1].text if above and above[-1].passage == block[0].passage else ""
                tables.append(current)
            current.rows.extend(rows)
            paragraphs = []
        if current:
            _take_long_rows(current, paragraphs)
    return [table for table in tables if table.rows]


def _sections(passages: Sequence[PassageText]) -> Iterator[tuple[str, list[Excerpt | Excerpts]]]:
    """Yield each heading with the blocks under it: paragraphs, and lists of table lines."""
    heading, blocks = "", list[Excerpt | Excerpts]()
    previous = PassageText("")
    for at, passage in enumerate(passages):
        text = passage.text
        if passage.headings != previous.headings:
            yield heading, blocks
            heading, blocks = "".join(passage.headings[-1:]), []
        for block in MARKDOWN_BLOCK.finditer(text, _overlap(previous.text, text)):
            if block["heading"]:
                yield heading, blocks
                heading, blocks = block[0].lstrip("# ").strip(), []
            elif block["table"]:
                blocks.append(Excerpts.of_lines(block[0], at, block.start()))
            else:
                blocks.append(Excerpt(block[0].strip(), at, *block.span()))
        previous = passage
    yield heading, blocks


def _overlap(previous: str, text: str) -> int:
    """Return how much of a passage repeats the table rows that end the one before it."""
    if not (previous.endswith("|") and text.endswith("|", 0, text.find("\n"))) or "\n|--" in text:
        return 0
    return max(
        (end.end() for end in regex.finditer(r"\|\n", text) if previous.endswith(text[: end.end() - 1])),
        default=0,
    )


def _continues(
    table: WrittenTable,
    header: tuple[str, ...],
    first_line: Excerpt,
    between: list[Excerpt],
    passages: Sequence[PassageText],
) -> bool:
    """Return whether some table lines are more of the table above them."""
    if not table.rows:
        return False
    if not (header == table.header if header else _is_next_row(first_line, table.rows[-1])):
        return False
    # Footnotes may stand under the part of a table that ends a page.
    page = passages[first_line.passage].page
    on_this_page = [one for one in between if passages[one.passage].page == page]
    return all(one.text == table.caption for one in on_this_page) or any(map(_is_cut_row, between[:1]))


def _is_next_row(line: Excerpt, last: Excerpt) -> bool:
    return line.passage > last.passage and len(split_row(line.text)) == len(split_row(last.text))


def _is_cut_row(paragraph: Excerpt) -> bool:
    return paragraph.text.startswith("|") or paragraph.text.endswith("|")


@dataclass
class _LongRow:
    """A row that the chunker wrote as `column: value` paragraphs. Each of its parts repeats the first."""

    paragraphs: list[Excerpt]
    cells: dict[int, str]


def _take_long_rows(table: WrittenTable, paragraphs: list[Excerpt]) -> list[Excerpt]:
    """Add the rows that are written in these paragraphs to the table, and return the other paragraphs."""
    rows: list[_LongRow] = []
    others: list[Excerpt] = []
    repeated_key = None
    for paragraph in paragraphs:
        row = rows[-1] if rows else None
        column, value = _labelled_cell(table.header, paragraph.text)
        if row and paragraph.text == row.paragraphs[0].text:
            repeated_key = paragraph
            continue
        if column is None and row and (repeated_key or _lacks_key(row)):
            row.cells[max(row.cells)] += f" {value}"
        elif column is None:
            others.append(paragraph)
        elif row and column > max(row.cells):
            row.paragraphs.append(paragraph)
            row.cells[column] = value
        elif row and repeated_key:  # The next row begins with the same cell.
            key = min(row.cells)
            rows.append(_LongRow([repeated_key, paragraph], {key: row.cells[key], column: value}))
        else:
            rows.append(_LongRow([paragraph], {column: value}))
        repeated_key = None
    for row in rows:
        line = markdown_row(row.cells.get(at, "") for at in range(len(table.header)))
        if len(line) > CHUNK_CHARS:
            table.rows.append(row.paragraphs[0]._replace(text=line))
        else:
            others += row.paragraphs
    table.has_cut_rows |= bool(table.rows) and any(map(_is_cut_row, others))
    return sorted(others, key=lambda one: (one.passage, one.start))


def _lacks_key(row: _LongRow) -> bool:
    """Return whether an unfinished row begins with a cell too long to be repeated in its later parts."""
    is_unfinished = sum(map(len, row.cells.values())) < CHUNK_CHARS
    return is_unfinished and len(row.paragraphs[0].text) > MAX_HEADING_CHARS


def _labelled_cell(header: tuple[str, ...], text: str) -> tuple[int | None, str]:
    for at, name in enumerate(header):
        if name and text.startswith(f"{name}: "):
            return at, text[len(name) + 2 :]
    return None, text
