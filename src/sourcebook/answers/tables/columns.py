"""Gives each column of a table one type, and each cell its value."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from sourcebook.answers.tables.dates import WrittenDate, is_day_first, split_date
from sourcebook.records import CellValue, ColumnType
from sourcebook.text.cells import (
    DecimalMark,
    WrittenNumber,
    decimal_mark,
    is_code,
    mark_of_currency,
    read_amounts,
    split_number,
)

TYPED_SHARE = 0.75
"""A column holds numbers or dates if at least this share of its filled cells do."""
SAMPLE_CELLS = 200

_PLACEHOLDER = re.compile(r"(?i)[-–—−?.$€£ ]*|#?n/?a|n\.a\.|nan|null|nil|none|tb[acd]|unknown|#[A-Z/0]+[!?]")
_VERSION = re.compile(r"(?i)version$")
"""1.10 is not 1.1."""
_NO_TEXT = frozenset({"", "-", "–", "—"})

Parsed = TypeVar("Parsed")


@dataclass(frozen=True, eq=False)
class Column:
    """A typed column. A date is ISO 8601 text, and a percentage is the number before its sign."""

    name: str
    type: ColumnType
    cells: Sequence[str]
    """One for each row, as written."""
    values: dict[str, CellValue]
    """The value of each distinct cell that has one."""
    unit: str = ""
    unreadable: list[str] = field(default_factory=list)
    """The distinct cells that are neither blank nor of the column's type. They have no value."""
    doubt: str = ""
    """A sentence on what was unclear in its cells, and what was done about it."""

    @cached_property
    def filled(self) -> int:
        """The number of rows that have a value."""
        return sum(map(self.values.__contains__, self.cells))

    @property
    def is_full(self) -> bool:
        return self.filled == len(self.cells)


def type_columns(names: Sequence[str], cells_by_column: Sequence[Sequence[str]]) -> list[Column]:
    """Type the columns of one table. A column whose spelling is ambiguous follows the others."""
    filled = list(map(_filled, cells_by_column))
    dates = [_parse(counts, split_date) for counts in filled]
    numbers = [
        {} if dated else _parse(counts, split_number) for counts, dated in zip(filled, dates, strict=True)
    ]
    marks = [decimal_mark(parsed.values()) for parsed in numbers]
    orders = [is_day_first(parsed.values()) for parsed in dates]
    columns = []
    for at, (name, cells) in enumerate(zip(names, cells_by_column, strict=True)):
        if dates[at]:
            order = _unanimous(orders) if orders[at] is None else orders[at]
            columns.append(_date_column(name, cells, filled[at], dates[at], order))
        elif numbers[at] and not (_VERSION.search(name) or any(map(is_code, numbers[at].values()))):
            mark = marks[at] or _unanimous(marks) or mark_of_currency(numbers[at].values())
            columns.append(_number_column(name, cells, filled[at], numbers[at], mark))
        else:
            columns.append(_text_column(name, cells))
    return columns


def is_placeholder(cell: str) -> bool:
    return not cell[-1:].isdigit() and bool(_PLACEHOLDER.fullmatch(cell))


def _filled(cells: Sequence[str]) -> Counter[str]:
    counts = Counter(cells)
    for cell in list(filter(is_placeholder, counts)):
        del counts[cell]
    return counts


def _parse(counts: Counter[str], split: Callable[[str], Parsed | None]) -> dict[str, Parsed]:
    """Return the parts of each distinct cell, or nothing if too few of the cells have them."""
    sample = list(counts)[:: len(counts) // SAMPLE_CELLS + 1]
    if not any(map(split, sample)):
        return {}
    parsed = {cell: parts for cell in counts if (parts := split(cell))}
    return parsed if sum(map(counts.__getitem__, parsed)) >= TYPED_SHARE * counts.total() else {}


def _unanimous(votes: Sequence[Parsed | None]) -> Parsed | None:
    cast = {vote for vote in votes if vote is not None}
    return cast.pop() if len(cast) == 1 else None


def _text_column(name: str, cells: Sequence[str], doubt: str = "") -> Column:
    return Column(name, "text", cells, {cell: cell for cell in cells if cell not in _NO_TEXT}, doubt=doubt)


def _date_column(
    name: str,
    cells: Sequence[str],
    filled: Counter[str],
    dates: dict[str, WrittenDate],
    day_first: bool | None,
) -> Column:
    if day_first is None and (unclear := [c for c, one in dates.items() if one.day_first != one.month_first]):
        doubt = f"In {name}, “{unclear[0]}” may have the day or the month first. Write dates like 2025-03-04."
        return _text_column(name, cells, doubt)
    values = {cell: one.day_first if day_first else one.month_first for cell, one in dates.items()}
    return _typed_column(name, "date", cells, filled, {cell: day for cell, day in values.items() if day})


def _number_column(
    name: str,
    cells: Sequence[str],
    filled: Counter[str],
    numbers: dict[str, WrittenNumber],
    mark: DecimalMark | None,
) -> Column:
    if not (amounts := read_amounts(numbers, mark)):
        named = ", ".join(list(dict.fromkeys(one.unit for one in numbers.values() if one.unit))[:3])
        return _text_column(name, cells, f"{name} mixes units ({named}), so it is kept as text.")
    if sum(map(filled.__getitem__, amounts.values)) < TYPED_SHARE * filled.total():
        return _text_column(name, cells)
    doubt = amounts.doubt and f"In {name}, {amounts.doubt}."
    return _typed_column(name, "number", cells, filled, dict(amounts.values), amounts.unit, doubt)


def _typed_column(
    name: str,
    kind: ColumnType,
    cells: Sequence[str],
    filled: Counter[str],
    values: dict[str, CellValue],
    unit: str = "",
    doubt: str = "",
) -> Column:
    if unreadable := [cell for cell in filled if cell not in values]:
        count = sum(map(filled.__getitem__, unreadable))
        doubt = f"In {name}, “{unreadable[0][:40]}” is not a {kind}. Such cells ({count:,}) have no value."
    return Column(name, kind, cells, values, unit, unreadable, doubt)
