"""Tables as rows of text, and how they are written to Markdown and read back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, zip_longest
from typing import Generic, TypeVar

import regex

from sourcebook.records import Location
from sourcebook.text.markdown import MARKDOWN_BLOCK
from sourcebook.text.sentences import trim

_LINE = regex.compile(r"[^\n]+")
HEADER_RULE = regex.compile(r"[\s|:]*-[\s|:-]*")
_CELL_BORDER = regex.compile(r"(?<!\\)\|")


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table: its cells as plain text, and where it stands in its document."""

    cells: tuple[str, ...]
    location: Location = field(default_factory=Location)

    def cell(self, column: int) -> str:
        """Return the cell in a column, or an empty string if the row ends before it."""
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class MarkdownRow(Row):
    """A row read back from a passage, whose slice `start:end` is `text`."""

    text: str
    start: int
    end: int
    passage: int = 0
    """The index of that passage among those given to `find_tables`."""


RowT = TypeVar("RowT", bound=Row, covariant=True)


@dataclass(frozen=True, slots=True)
class Table(Generic[RowT]):
    """Column names and rows. `header` is empty if the table has none, and rows may differ in length."""

    header: tuple[str, ...]
    rows: tuple[RowT, ...]
    header_text: str = ""
    """In a table read from Markdown, the header line and the rule under it, as written."""

    def labelled_cells(self, row: Row) -> list[str]:
        """Return a row's filled cells, each as `column: value` if its column has a name."""
        pairs = zip_longest(self.header, row.cells, fillvalue="")
        return [f"{name}: {cell}" if name else cell for name, cell in pairs if cell.strip()]


def markdown_row(cells: Iterable[str]) -> str:
    """Write plain-text cells as one line of a Markdown table."""
    return "| " + " | ".join([" ".join(cell.split()).replace("|", "\\|") for cell in cells]) + " |"


def markdown_header(names: Sequence[str]) -> str:
    """Write column names as the first two lines of a Markdown table."""
    return f"{markdown_row(names)}\n|{'---|' * len(names)}"


def split_row(line: str) -> tuple[str, ...]:
    """Return the cells in one line of a Markdown table."""
    if "\\" not in line:  # Most rows, and several times faster.
        return tuple(map(str.strip, line.strip().split("|")[1:-1]))
    return tuple(cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(line.strip())[1:-1])


def parse_table(text: str, start: int, end: int, passage: int = 0) -> Table[MarkdownRow]:
    """Read the Markdown table that fills `text[start:end]`."""
    lines = [trim(text, *line.span()) for line in _LINE.finditer(text, start, end)]
    rows = tuple(
        MarkdownRow(
            split_row(text[first:last]), text=text[first:last], start=first, end=last, passage=passage
        )
        for first, last in lines
    )
    if len(rows) > 1 and HEADER_RULE.fullmatch(rows[1].text):
        return Table(rows[0].cells, rows[2:], text[rows[0].start : rows[1].end])
    return Table((), rows)


def tables_in(text: str, passage: int = 0) -> list[Table[MarkdownRow]]:
    """Return the tables in a Markdown text that have a header. Those in code blocks do not count."""
    blocks = (block for block in MARKDOWN_BLOCK.finditer(text) if block["table"])
    return [table for block in blocks if (table := parse_table(text, *block.span(), passage)).header]


def find_tables(passages: Iterable[str]) -> list[Table[MarkdownRow]]:
    """Return the tables in consecutive passages, joining the parts of one that repeat its header."""
    parts = (table for at, text in enumerate(passages) for table in tables_in(text, at))
    runs = (list(run) for _, run in groupby(parts, lambda table: table.header))
    return [replace(run[0], rows=tuple(row for part in run for row in part.rows)) for run in runs]
