"""Checks that a value taken from a table comes from the row and column that the claim names."""

from collections.abc import Sequence
from typing import NamedTuple

from sourcebook.answers.gate.figures import states, years_of
from sourcebook.answers.gate.quantities import Quantity
from sourcebook.answers.gate.reading import Fact, Fault, Passage, Reading
from sourcebook.answers.gate.selection import roots


class _Cell(NamedTuple):
    row: Fact
    column: int


def table_fault(claim: Reading, passages: Sequence[Passage], facts: Sequence[Fact]) -> Fault | None:
    """Applies to a claim that rests on a row. A value passes if any one cell that holds it is in place."""
    if not any(fact.cells for fact in facts):
        return None
    rows = [fact for passage in passages for fact in passage.facts if fact.cells]
    headings = {one.number for row in rows for name in row.columns for one in name.numbers}
    amounts = [one for one in claim.quantities if one.number not in headings]
    places = {amount: _cells_with(claim, amount, rows) for amount in amounts}
    for amount, found in places.items():
        in_prose = (fact for fact in facts if not fact.cells)
        if any(states(claim, amount, stated, fact.passage) for fact in in_prose for stated in fact.numbers):
            continue
        others = [cell for other, cells in places.items() if other is not amount for cell in cells]
        faults = [
            _wrong_row(claim, amount, c, rows, others)
            or _wrong_column(claim, amount, c, others)
            or _unnamed(claim, amount, c)
            for c in found
        ]
        if faults and all(faults):
            # A cell that is in place but unnamed explains more than another row's equal value does.
            return min(filter(None, faults), key=lambda fault: fault.against is not None)
    return _mixed_rows(claim, facts[0], rows) if facts[0].cells else None


def _cells_with(claim: Reading, amount: Quantity, rows: Sequence[Fact]) -> list[_Cell]:
    return [
        _Cell(row, column)
        for row in rows
        for column, cell in enumerate(row.cells)
        if any(states(claim, amount, stated, row.passage) for stated in cell.offered)
    ]


def _fit(claim: Reading, name: frozenset[str]) -> float:
    """How well a claim names a row or column: its words that the claim has, less a little for the rest."""
    shared = len(name & claim.terms)
    return shared - 0.25 * len(name - claim.terms) if shared else -1


def _label(row: Fact, column: int) -> frozenset[str]:
    """The words that identify a row to someone asking for its value in `column`."""
    names = [cell for at, cell in enumerate(row.cells) if at != column and (at == 0 or not cell.numbers)]
    named = [cell.terms for cell in names]
    return frozenset().union(*named)


def _wrong_row(
    claim: Reading, amount: Quantity, cell: _Cell, rows: Sequence[Fact], others: Sequence[_Cell]
) -> Fault | None:
    own = _label(cell.row, cell.column)
    table = [row for row in rows if row.columns is cell.row.columns and cell.column < len(row.cells)]
    rivals = [row for row in table if row.cells[cell.column].numbers and row is not cell.row]
    for row in sorted(rivals, key=lambda row: -_fit(claim, _label(row, cell.column))):
        label = _label(row, cell.column)
        used = bool((own - label) & claim.terms) and any(other.row is row for other in others)
        # Of two rows that the claim both names and quotes, the one named nearer before the value counts.
        better = _named_last(claim, amount, label, own) if used else _fit(claim, label) > _fit(claim, own)
        if better and label & claim.terms and (used or not own - label or not own <= claim.terms):
            value = row.cells[cell.column].written
            return Fault(f"{amount.text} is from another row; this one has {value}.", row)
    return None


def _wrong_column(claim: Reading, amount: Quantity, cell: _Cell, others: Sequence[_Cell]) -> Fault | None:
    row = cell.row
    if len(row.columns) != len(row.cells):
        return None
    own = row.columns[cell.column]
    year = years_of(claim).get(amount)
    own_years = {one.number for one in own.quantities if one.is_year}
    for at, name in enumerate(row.columns):
        if at in (0, cell.column) or not row.cells[at].text:
            continue
        if year and own_years and year.number not in own_years:
            better = any(one.number == year.number for one in name.quantities)
        elif _Cell(row, at) in others:
            better = not own_years and _named_last(claim, amount, name.terms, own.terms)
        else:
            better = bool(row.cells[at].numbers) and own.terms & claim.terms < name.terms & claim.terms
        if better and cell.column:
            return Fault(
                f"{amount.text} is under {own.written}; {name.written} has {row.cells[at].written}.", row
            )
    return None


def _unnamed(claim: Reading, amount: Quantity, cell: _Cell) -> Fault | None:
    """Of a row's several figures, one that the claim ties to neither the row's name nor the column's."""
    row = cell.row
    if (
        not cell.column
        or len(row.columns) != len(row.cells)
        or sum(bool(one.numbers) for one in row.cells) < 2
    ):
        return None
    label, column = row.cells[0], row.columns[cell.column]
    if not (label.terms and column.terms) or roots(label.terms | column.terms) & roots(claim.terms):
        return None
    return Fault(f"{amount.text} is the {column.written} of {label.written}; the claim names neither.")


def _named_last(claim: Reading, amount: Quantity, rival: frozenset[str], own: frozenset[str]) -> bool:
    """In `A is 1 and B is 2`, whether the name just before the amount is the rival's."""
    naming = [token for token in claim.tokens if set(token.terms) & (rival ^ own)]
    amounts = [one for one in claim.quantities if not one.is_year]
    if not naming or naming[0].start > amounts[0].start or naming[-1].start < amounts[0].start:
        return False
    before = [token for token in naming if token.end <= amount.start]
    return bool(before) and set(before[-1].terms) <= rival - own


def _mixed_rows(claim: Reading, best: Fact, rows: Sequence[Fact]) -> Fault | None:
    """A claim that names one row and gives it a cell's words from another."""

    def stated(row: Fact) -> set[int]:
        return {at for at, cell in enumerate(row.cells) if cell.terms and cell.terms <= claim.terms}

    table = [row for row in rows if row.columns is best.columns and len(row.cells) == len(best.cells)]
    named = [row for row in table if 0 in stated(row) and set(row.cells[0].keys) & set(claim.keys)]
    if not named or any(not row.cells[0].terms <= named[0].cells[0].terms for row in named):
        return None
    own = frozenset().union(*(row.terms for row in named))
    for row in table:
        for at in sorted(stated(row) - {0}):
            value = row.cells[at]
            if not value.numbers and not value.terms <= own and not any(at in stated(one) for one in named):
                right = named[0].cells[at].written
                return Fault(
                    f"{value.written} is from another row; this one has {right or 'nothing'}.", named[0]
                )
    return None
