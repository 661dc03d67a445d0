"""Finds the rows of a table that are not data: totals, averages and the headings of groups."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, count
from operator import eq, not_

from sourcebook.answers.tables.columns import Column
from sourcebook.answers.tables.dates import split_date
from sourcebook.text.cells import split_number
from sourcebook.text.terms import content_terms

ROUNDING_ERROR = 0.001
"""The share by which a total may differ from the sum of the rounded figures above it."""

_TOTAL = r"(?:sub-? ?|grand )?totals?"
_TOTAL_LABEL = re.compile(rf"(?i)\W*{_TOTAL}\b(?: *\(.*\))?\W*(?P<after>.*)|(?P<before>.*\S) +{_TOTAL}\W*")
_OTHER_LABEL = re.compile(r"(?i)\W*(?:sum|summe|gesamt\w*|totaal|totale|overall|all(?: \w+)?|career)\W*")
_STATISTIC_LABEL = re.compile(r"(?i)\W*(?:average|avg|mean|median)\W*")
_MAY_SUM_UP = re.compile(r"^$|tota|sum|gesamt|all|career|av|me[ad]")
"""A quick test that the first cell of every such row passes."""

Cells = Sequence[str]


class _ColumnSums:
    """The running sum of each column over some rows."""

    def __init__(self) -> None:
        self.rows = 0
        self._sums: defaultdict[int, float] = defaultdict(float)

    def add(self, amounts: dict[int, float]) -> None:
        self.rows += 1
        for column, amount in amounts.items():
            self._sums[column] += amount

    def match(self, amounts: dict[int, float]) -> bool:
        """Return whether at least half of a row's amounts equal the sums, taken over two rows or more."""
        equal = sum(abs(self._sums[at] - size) <= abs(size) * ROUNDING_ERROR for at, size in amounts.items())
        return self.rows > 1 and equal > 0 and 2 * equal >= len(amounts)


def total_rows(columns: Sequence[Column]) -> set[int]:
    """Return the indexes of the rows that sum up others.

    The label of such a row usually starts or ends with "total". So does the name of a company such as
    Total Energies, and where the wording leaves that open, the row's figures must add up.
    """
    cells = [column.cells for column in columns]
    if all(cells[0]) and not _MAY_SUM_UP.search("\n".join(cells[0]).lower()):
        return set()
    verdicts = {
        at: _reads_as_total(columns, row_at(cells, at), is_last=at == len(cells[0]) - 1)
        for at in rows_where(cells[0], lambda label: _MAY_SUM_UP.search(label.lower()))
    }
    if None not in verdicts.values():
        return {at for at, verdict in verdicts.items() if verdict}
    numbers = [(at, column.values) for at, column in enumerate(columns) if column.type == "number"]
    totals = set()
    whole_table, since_last_total = _ColumnSums(), _ColumnSums()
    for index, row in enumerate(zip(*cells, strict=True)):
        verdict = verdicts.get(index, False)
        amounts = {at: float(size) for at, values in numbers if (size := values.get(row[at]))}
        if verdict or (verdict is None and (since_last_total.match(amounts) or whole_table.match(amounts))):
            totals.add(index)
            since_last_total = _ColumnSums()
        else:
            whole_table.add(amounts)
            since_last_total.add(amounts)
    return totals


def heading_rows(cells: Sequence[Cells]) -> set[int]:
    """Return the indexes of the rows that hold one text only, where the others always fill more columns."""
    if len(cells) < 3:
        return set()
    repeating = compress(count(), map(eq, cells[-1], cells[-2])) if len(cells) > 3 else ()
    banners = {at for at in repeating if _is_banner(row_at(cells, at))}
    lone = [at for at in rows_where(cells[1], not_) if cells[0][at] and not any(row_at(cells[1:], at))]
    if not lone or sum(column.count("") == len(lone) < len(column) for column in cells[1:]) < 2:
        return banners
    return banners | {at for at in lone if not cells[0][at][-1].isdigit()}


def row_at(cells: Sequence[Cells], at: int) -> tuple[str, ...]:
    """Return one row of a table whose cells are given by column."""
    return tuple(column[at] for column in cells)


def rows_where(column: Cells, test: Callable[[str], object]) -> Iterator[int]:
    """Yield the indexes of the cells that pass a test, which each distinct one is given once."""
    if passing := set(filter(test, set(column))):
        yield from compress(count(), map(passing.__contains__, column))


def _is_banner(row: Cells) -> bool:
    """Return whether a row is one merged cell whose text was repeated in every column."""
    return len(row[0]) > 3 and set(row) == {row[0]}


def _reads_as_total(columns: Sequence[Column], row: Cells, *, is_last: bool) -> bool | None:
    """Judge a row by its words alone. None means that they allow both readings."""
    label = row[0] or next(filter(None, row), "")
    if not (match := "total" in label.lower() and _TOTAL_LABEL.fullmatch(label)):
        return _reads_as_other_summary(columns, row, label, is_last=is_last)
    # Two signs speak for an ordinary row: it fills in details such as a country, and its label is a name.
    rest = match["after"] or match["before"] or ""
    named_columns = content_terms(" ".join(column.name for column in columns))
    is_name = rest[:1].isupper() and not content_terms(rest) & named_columns
    return None if _has_details(row, label) != is_name else not is_name


def _reads_as_other_summary(
    columns: Sequence[Column], row: Cells, label: str, *, is_last: bool
) -> bool | None:
    if _STATISTIC_LABEL.fullmatch(label):
        return not _has_details(row, label) and "" in row
    if _OTHER_LABEL.fullmatch(label):
        return None
    # A last row of bare figures is often a sum that nobody labelled.
    is_bare = (
        is_last
        and not row[0]
        and all(column.type == "number" or not cell for column, cell in zip(columns, row, strict=True))
    )
    return None if is_bare else False


def _has_details(row: Cells, label: str) -> bool:
    return any(
        cell != label and re.search(r"[^\W\d]{2}", cell) and not (split_number(cell) or split_date(cell))
        for cell in row
    )
