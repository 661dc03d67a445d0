"""A table that is ready to be queried: its data rows, in typed columns."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import itemgetter

from sourcebook.answers.tables.columns import PLACEHOLDER, Column, type_columns
from sourcebook.answers.tables.engine import PackedTable, pack, quote_name
from sourcebook.answers.tables.extraction import WrittenTable
from sourcebook.answers.tables.summary_rows import heading_rows, total_rows
from sourcebook.records import CellValue
from sourcebook.text.cells import plain_cell
from sourcebook.text.marks import STRUCK_OUT, is_hidden
from sourcebook.text.tables import split_row

MAX_COLUMNS = 1990
"""SQLite allows 2,000, and a few are kept for the rows' locations."""
SIGNIFICANT_DIGITS = 13

CUT_ROWS = (
    "Some rows were too long for one passage and are missing. Put the text again with a larger chunk_size."
)

_MARKUP = re.compile(r"[*`_~\[]")
_WHOLE_NUMBER_NAME = re.compile(r"(?i)(?:\b|_)(?:id|no|number|code|year|zip|page|row)(?:\b|_)|#")


class DataTable:
    """Row number `n` in SQL is `rows[n - 1]`. Totals and the headings of groups are not among the rows."""

    def __init__(self, written: WrittenTable, title: str = "", *, is_sheet: bool = False) -> None:
        self.written = written
        self.is_sheet = is_sheet
        """Whether it comes from a spreadsheet or a CSV file, and not from a table within a text."""
        self.schema: object = None
        """What the planner has worked out about it, once a question has been asked."""
        self.title = " ".join(filter(None, (title, plain_cell(written.heading))))
        """The words that say what the whole table is about, such as the names of its file and sheet."""
        cells = [_plain_cells(row.text) for row in written.rows]
        header = tuple(map(plain_cell, written.header))
        width = max(len(written.header), *map(len, cells))
        names = _column_names(header, min(width, MAX_COLUMNS))
        cells = [row if len(row) == len(names) else (*row, *[""] * width)[: len(names)] for row in cells]
        no_data = heading_rows(cells) | {
            at for at, row in enumerate(cells) if row == header or all(map(PLACEHOLDER.fullmatch, row))
        }
        kept = [at for at in range(len(cells)) if at not in no_data]
        self.columns = _typed(names, [cells[at] for at in kept])
        totals = {kept[at] for at in total_rows(self.columns, [cells[at] for at in kept])}
        self.closing_total: dict[str, CellValue] = {}
        """By column, the figures of a last row that is the table's only total."""
        if totals == {len(cells) - 1} and "total" in " ".join(cells[-1]).lower():
            self.closing_total = {one.name: tidy(one.values.get(one.cells[-1])) for one in self.columns}
        if totals:
            kept = [at for at in kept if at not in totals]
            self.columns = _typed(names, [cells[at] for at in kept])
        for at, name in enumerate(written.header[:MAX_COLUMNS]):
            if is_hidden(name):
                doubt = f"{self.columns[at].doubt} The column {names[at]} is hidden.".lstrip()
                self.columns[at] = replace(self.columns[at], doubt=doubt)
        self.rows = [written.rows[at] for at in kept]
        self._hidden = {at for at, row in enumerate(self.rows) if is_hidden(row.text)}
        struck = sum("~~" in row.text or STRUCK_OUT in row.text for row in written.rows)
        self.total_labels = [next(filter(None, cells[at])) for at in sorted(totals)]
        """The first filled cell of each totals row."""
        self._notes = [
            *([CUT_ROWS] if written.has_cut_rows else []),
            *([f"Only the first {MAX_COLUMNS:,} columns can be queried."] if width > MAX_COLUMNS else []),
            *_left_out("Totals rows", self.total_labels),
            *_left_out("Heading rows", [cells[at][0] for at in sorted(no_data) if cells[at][0]]),
            *([f"What is struck out is left out ({struck:,} of the rows)."] if struck else []),
            *(["The sheet is hidden."] if is_hidden(written.heading) else []),
        ]

    def notes(self, rows: Iterable[int] | None = None) -> list[str]:
        """Say what was left out of the table, and how many of some rows, or of all, are hidden."""
        hidden = self._hidden if rows is None or not self._hidden else self._hidden.intersection(rows)
        return [*self._notes, *([f"Hidden rows are included ({len(hidden):,})."] if hidden else [])]

    @cached_property
    def packed(self) -> PackedTable:
        return self.packed_with([])

    def packed_with(self, more: Sequence[Column]) -> PackedTable:
        """Return the table for the SQL engine, with further columns on its right."""
        columns = [*self.columns, *more]
        rows = zip(*(map(column.values.get, column.cells) for column in columns), strict=True)
        return pack([f"{quote_name(column.name)} {_sql_type(column)}" for column in columns], rows)


def tidy(value: object) -> CellValue:
    """Return a value from SQL without the noise of binary fractions, and a whole number as an int."""
    if isinstance(value, float) and math.isfinite(value):
        digits = SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(value) or 1))
        rounded = round(value, max(digits, 2))
        return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded
    if value is None or isinstance(value, int | str):
        return value
    return value.hex() if isinstance(value, bytes) else str(value)


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the names that repeat an earlier one. SQL does not tell upper from lower case."""
    taken: dict[str, str] = {}
    for name in names:
        unique, count = name, 1
        while unique.lower() in taken:
            count += 1
            unique = f"{name}_{count}"
        taken[unique.lower()] = unique
    return list(taken.values())


def _plain_cells(line: str) -> tuple[str, ...]:
    # SQL compares bytes, and a Mac may save an accent apart from its letter.
    cells = split_row(unicodedata.normalize("NFC", line.replace("\0", "")))
    return tuple(map(plain_cell, cells)) if _MARKUP.search(line) else cells


def _column_names(header: Sequence[str], width: int) -> list[str]:
    names = [name.replace("\0", "") for name in [*header, *[""] * width][:width]]
    return unique_names(name or f"column_{at}" for at, name in enumerate(names, 1))


def _typed(names: list[str], rows: list[tuple[str, ...]]) -> list[Column]:
    shared: dict[str, str] = {}  # Equal cells become one string, which saves most of the memory.
    columns = (list(map(itemgetter(at), rows)) for at in range(len(names)))
    return type_columns(names, [list(map(shared.setdefault, cells, cells)) for cells in columns])


def _sql_type(column: Column) -> str:
    if column.type != "number":
        return "TEXT COLLATE NOCASE"
    # Amounts are REAL even when whole, so that dividing one by another does not round down.
    return "NUMERIC" if _WHOLE_NUMBER_NAME.search(column.name) and " of " not in column.name else "REAL"


def _left_out(what: str, labels: list[str]) -> list[str]:
    return [f"{what} are left out ({len(labels):,}, such as “{labels[0][:60]}”)."] if labels else []
