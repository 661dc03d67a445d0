"""Tells a table's totals rows from ordinary rows whose name happens to contain the word "total"."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import regex

from sourcebook.text.cells import cell_value
from sourcebook.text.terms import content_terms

ROUNDING_ERROR = Fraction(1, 1000)
"""The share by which a total may differ from the sum of the rounded figures above it."""

_TOTAL = r"(?:sub-? ?|grand )?totals?"
_LABEL = regex.compile(rf"(?i)\W*{_TOTAL}\b(?: *\(.*\))?\W*(?P<rest>.*)|(?P<rest>.*\S) +{_TOTAL}\W*")

Cells = Sequence[str]


class _ColumnSums:
    """The running sum of each column over some rows."""

    def __init__(self) -> None:
        self._rows = 0
        self._sums: defaultdict[int, Fraction] = defaultdict(Fraction)

    def add(self, amounts: dict[int, Fraction]) -> None:
        self._rows += 1
        for column, amount in amounts.items():
            self._sums[column] += amount

    def match(self, amounts: dict[int, Fraction]) -> bool:
        """Return whether at least half of a row's amounts equal the sums, taken over two rows or more."""
        equal = sum(abs(self._sums[at] - size) <= abs(size) * ROUNDING_ERROR for at, size in amounts.items())
        return self._rows > 1 and equal > 0 and 2 * equal >= len(amounts)


def total_rows(header: Cells, rows: Sequence[Cells]) -> set[int]:
    """Return the indexes of the rows that sum up others.

    The first filled cell of such a row starts or ends with "total". So does the name of a company such as
    Total Energies, and where the wording leaves that open, the row's figures must add up.
    """
    verdicts = [_reads_as_total(header, row) for row in rows]
    if None not in verdicts:
        return {at for at, verdict in enumerate(verdicts) if verdict}
    totals = set()
    whole_table, since_last_total = _ColumnSums(), _ColumnSums()
    for at, (row, verdict) in enumerate(zip(rows, verdicts, strict=True)):
        amounts = _amounts(row)
        if verdict or (verdict is None and (since_last_total.match(amounts) or whole_table.match(amounts))):
            totals.add(at)
            since_last_total = _ColumnSums()
        else:
            whole_table.add(amounts)
            since_last_total.add(amounts)
    return totals


def _reads_as_total(header: Cells, row: Cells) -> bool | None:
    """Judge a row by its words alone. None means that they allow both readings."""
    label, *others = [cell for cell in row if cell.strip()] or [""]
    if not (match := _LABEL.fullmatch(label)):
        return False
    # Two signs speak for an ordinary row: it fills in details such as a country, and its label is a name.
    has_details = any(regex.search(r"\pL{2}", cell) and not cell_value(cell) for cell in others)
    is_name = match["rest"][:1].isupper() and not content_terms(match["rest"]) & content_terms(
        " ".join(header)
    )
    return None if has_details != is_name else not is_name


def _amounts(row: Cells) -> dict[int, Fraction]:
    values = enumerate(map(cell_value, row))
    return {at: value.size for at, value in values if value and value.size and value.dimension != "date"}
