"""A table that is ready to be queried: its data rows, in typed columns."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, count, islice, repeat, zip_longest

from sourcebook.answers.tables.columns import Column, is_placeholder, type_columns
from sourcebook.answers.tables.engine import PackedTable, pack, quote_name
from sourcebook.answers.tables.extraction import WrittenTable
from sourcebook.answers.tables.summary_rows import heading_rows, row_at, rows_where, total_rows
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

_ROWS_AT_ONCE = 2000
_MARKUP = "*`_~["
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
        lines, header = written.rows.texts, tuple(map(plain_cell, written.header))
        cells = _cells_by_column(lines, len(header) or 1)
        width, cells = len(cells), cells[:MAX_COLUMNS]
        names = _column_names(header, len(cells))
        no_data = heading_rows(cells) | _empty_rows(cells, header)
        self.columns = type_columns(names, _without(cells, no_data))
        kept = [at for at in range(len(lines)) if at not in no_data] if no_data else range(len(lines))
        totals = {kept[at] for at in total_rows(self.columns)}
        self.closing_total: dict[str, CellValue] = {}
        """By column, the figures of a last row that is the table's only total."""
        if totals == {len(lines) - 1} and "total" in " ".join(row_at(cells, -1)).lower():
            self.closing_total = {one.name: tidy(one.values.get(one.cells[-1])) for one in self.columns}
        if totals:
            self.columns = type_columns(names, _without(cells, no_data | totals))
        for at, name in enumerate(written.header[:MAX_COLUMNS]):
            if is_hidden(name):
                doubt = f"{self.columns[at].doubt} The column {names[at]} is hidden.".lstrip()
                self.columns[at] = replace(self.columns[at], doubt=doubt)
        self.rows = written.rows.without(no_data | totals)
        self._hidden = set(compress(count(), map(is_hidden, self.rows.texts)))
        struck = sum("~~" in line or STRUCK_OUT in line for line in lines)
        self.total_labels = [next(filter(None, row_at(cells, at))) for at in sorted(totals)]
        """The first filled cell of each totals row."""
        self._notes = [
            *([CUT_ROWS] if written.has_cut_rows else []),
            *([f"Only the first {MAX_COLUMNS:,} columns can be queried."] if width > MAX_COLUMNS else []),
            *_left_out("Totals rows", self.total_labels),
            *_left_out("Heading rows", [cells[0][at] for at in sorted(no_data) if cells[0][at]]),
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
        unique, number = name, 1
        while unique.lower() in taken:
            number += 1
            unique = f"{name}_{number}"
        taken[unique.lower()] = unique
    return list(taken.values())


def _cells_by_column(lines: Sequence[str], least_width: int) -> list[list[str]]:
    """Return the cells as they are shown. Equal ones become one string, which saves most of the memory."""
    columns: list[list[str]] = [[] for _ in range(least_width)]
    shown: list[dict[str, str]] = [{} for _ in columns]
    for done in range(0, len(lines), _ROWS_AT_ONCE):
        batch = lines[done : done + _ROWS_AT_ONCE]
        parts = _split(batch)
        for _ in range(len(columns), len(parts)):
            columns.append([""] * done)
            shown.append({})
        for column, known, cells in zip(
            columns, shown, chain(parts, repeat([""] * len(batch))), strict=False
        ):
            column += map(known.setdefault, cells, cells)
    return columns


def _split(lines: Sequence[str]) -> Sequence[Sequence[str]]:
    """Return the cells of some rows by column. Where all are plain and equally wide, one cut does it."""
    # SQL compares bytes, and a Mac may save an accent apart from its letter.
    text = unicodedata.normalize("NFC", "\n".join(lines).replace("\0", ""))
    step, cells = lines[0].count("|"), f"{text}\n".split("|")
    if cells[step::step] == ["\n"] * len(lines) and not any(map(text.__contains__, f"\\{_MARKUP}")):
        return [list(map(str.strip, cells[at::step])) for at in range(1, step)]
    return list(islice(zip_longest(*map(_plain_cells, text.split("\n")), fillvalue=""), MAX_COLUMNS + 1))


def _plain_cells(line: str) -> tuple[str, ...]:
    cells = split_row(line)
    return tuple(map(plain_cell, cells)) if any(map(line.__contains__, _MARKUP)) else cells


def _empty_rows(cells: Sequence[Sequence[str]], header: tuple[str, ...]) -> set[int]:
    """Return the indexes of the rows that hold only placeholders, or repeat the header."""
    # Any column would do. A full one with few values has the fewest suspects, and finds them soonest.
    at = min(range(len(cells)), key=lambda at: len(set(cells[at][:100])) + 100 * ("" in cells[at][:100]))
    suspects = rows_where(cells[at], lambda cell: cell in header[at : at + 1] or is_placeholder(cell))
    rows = ((index, row_at(cells, index)) for index in suspects)
    return {index for index, row in rows if row == header or all(map(is_placeholder, row))}


def _without(cells: list[list[str]], rows: set[int]) -> list[list[str]]:
    kept = [at not in rows for at in range(len(cells[0]))] if rows else []
    return [list(compress(column, kept)) for column in cells] if rows else cells


def _column_names(header: Sequence[str], width: int) -> list[str]:
    names = [name.replace("\0", "") for name in [*header, *[""] * width][:width]]
    return unique_names(name or f"column_{at}" for at, name in enumerate(names, 1))


def _sql_type(column: Column) -> str:
    if column.type != "number":
        return "TEXT COLLATE NOCASE"
    # Amounts are REAL even when whole, so that dividing one by another does not round down.
    return "NUMERIC" if _WHOLE_NUMBER_NAME.search(column.name) and " of " not in column.name else "REAL"


def _left_out(what: str, labels: list[str]) -> list[str]:
    return [f"{what} are left out ({len(labels):,}, such as “{labels[0][:60]}”)."] if labels else []
