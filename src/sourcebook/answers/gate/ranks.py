"""Checks a claim that ranks a table's rows: `A costs more than B`, `A is the cheapest`.

An entailment model cannot compare figures, and passes such a claim because all its words are in the table.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import regex

from sourcebook.answers.gate.measures import CURRENCIES
from sourcebook.answers.gate.reading import Fact, Fault, Passage, Reading
from sourcebook.text.terms import content_terms

Kind = Literal["date", "money", "time", "number"]
MONEY_TERMS = content_terms("cost price pay spend charge money")


class Order(NamedTuple):
    """Words that rank, the kinds of column they can mean, and which way they point."""

    pattern: str
    kinds: tuple[Kind, ...]
    is_greatest: bool


_AMOUNTS: tuple[Kind, ...] = ("money", "time", "number")
EXTREMES = (
    Order(r"most (?:expensive|costly)|dearest|priciest", ("money",), True),
    Order(r"least (?:expensive|costly)|cheapest", ("money",), False),
    Order(r"most recent(?:ly)?|latest|newest|last(?=\W*$| to )", ("date",), True),
    Order(r"earliest|soonest|oldest|first(?=\W*$| to |, | and )", ("date",), False),
    Order(r"longest", ("time", "number"), True),
    Order(r"shortest", ("time", "number"), False),
    Order(r"highest|largest|biggest|greatest|(?<!at )most", _AMOUNTS, True),
    Order(r"lowest|smallest|fewest|(?<!at )least", _AMOUNTS, False),
)
_THAN = r"(?=\D*\bthan\b\D*$)"
_COMPARATIVES = (
    Order(rf"(?:more (?:expensive|costly)|dearer|pricier|costlier){_THAN}", ("money",), True),
    Order(rf"(?:less (?:expensive|costly)|cheaper){_THAN}", ("money",), False),
    Order(rf"(?:later|newer|more recent(?:ly)?){_THAN}|after(?=\D*$)", ("date",), True),
    Order(rf"(?:earlier|sooner|older){_THAN}|before(?=\D*$)", ("date",), False),
    Order(rf"(?:more|higher|greater|larger|bigger|longer){_THAN}|exceed(?:s|ed)?", _AMOUNTS, True),
    Order(rf"(?:less|fewer|lower|smaller|shorter){_THAN}", _AMOUNTS, False),
)
# With these the ranking is denied or loosened, which is left to the other checks.
_QUALIFIED = regex.compile(
    r"(?i)\b(?:not|no|never|except|besides|other than|one of|among the|second|third|next)\b"
)


def rank_fault(claim: Reading, passages: Sequence[Passage], facts: Sequence[Fact]) -> Fault | None:
    """Fails a ranking only if no column that it could mean bears it out."""
    best = next((fact for fact in facts if fact.cells and fact.columns), None)
    if best is None or _QUALIFIED.search(claim.text):
        return None
    rows = [
        fact
        for passage in passages
        for fact in passage.facts
        if fact.columns is best.columns and len(fact.cells) == len(best.columns)
    ]
    for order, row, rivals in _rankings(claim, [row for row in rows if not is_total(row.unit.text)]):
        beaten = [_beaten(row, rivals, column, order) for column in _columns(claim, row, order)]
        if beaten and all(beaten):
            return beaten[0]
    return None


def is_total(row: str) -> bool:
    return bool(regex.match(r"(?i)\W*(?:sub|grand )?totals?\b", row))


def cell_value(cell: Reading) -> tuple[str, Fraction] | None:
    """What the cell measures, and its size. A date such as 3/4/2027 has two readings, and so none."""
    if moments := cell.moments:
        moment = moments[0]
        if (len(moments) > 1 and moments[1].year) or not moment.year:
            return None
        (month, day), *others = moment.readings
        return None if others else ("date", Fraction(moment.year * 10_000 + (month or 0) * 100 + (day or 0)))
    if len(cell.numbers) != 1:
        return None
    amount, measure = cell.numbers[0], cell.numbers[0].measure
    is_negative = amount.negative or regex.fullmatch(r"\p{Sc}?\(.*\)", cell.text)
    size = amount.number * amount.scale * (measure.size if measure else 1)
    return measure.dimension if measure else "number", -size if is_negative else size


def kinds_of(column: str, cell: Reading) -> tuple[Kind, ...]:
    """What a cell under this column's name may hold, the likeliest first. Empty if it has no value."""
    if (value := cell_value(cell)) is None:
        return ()
    if value[0] in ("date", "time"):
        return ("date",) if value[0] == "date" else ("time",)
    if value[0] in CURRENCIES:
        return ("money",)
    # A bare number may be a price whose currency is in the header, or nowhere in the table.
    is_priced = regex.search(r"\p{Sc}", column + cell.text) or content_terms(column) & MONEY_TERMS
    return ("money", "number") if is_priced else ("number", "money")


def _rankings(claim: Reading, rows: list[Fact]) -> Iterator[tuple[Order, Fact, list[Fact]]]:
    """The row that the claim ranks, and the rows it is said to beat."""
    if found := _first_of(_COMPARATIVES, claim):
        order, at = found
        before, after = _named(Reading(claim.text[:at]), rows), _named(Reading(claim.text[at:]), rows)
        if len(before) == 1 and after and before[0] not in after:
            yield order, before[0], after
    if (found := _first_of(EXTREMES, claim)) and len(named := _named(claim, rows)) == 1:
        row = named[0]
        if any(name.numbers and name.terms <= claim.terms for name in row.columns):
            return  # `Sales were highest in 2022` ranks the columns.
        # In `the cheapest Security vendor`, only the rows that also say Security compete.
        labels = [
            (at, cell.terms)
            for at, cell in enumerate(row.cells)
            if at and not cell.numbers and cell.terms and cell.terms <= claim.terms
        ]
        yield found[0], row, [one for one in rows if all(one.cells[at].terms == own for at, own in labels)]


def _first_of(orders: Sequence[Order], claim: Reading) -> tuple[Order, int] | None:
    matches = ((order, regex.search(rf"(?i)\b(?:{order.pattern})\b", claim.text)) for order in orders)
    return next(((order, match.start()) for order, match in matches if match), None)


def _named(text: Reading, rows: list[Fact]) -> list[Fact]:
    """`Service revenues` names that row, and not also `Revenues`."""
    named = [row for row in rows if row.cells[0].terms and row.cells[0].terms <= text.terms]
    return [row for row in named if not any(row.cells[0].terms < one.cells[0].terms for one in named)]


def _columns(claim: Reading, row: Fact, order: Order) -> list[int]:
    """The columns of a fitting kind; of those, the ones that the claim names best."""
    fits = {
        at: len(name.terms & claim.terms)
        for at, (name, cell) in enumerate(zip(row.columns, row.cells, strict=True))
        if at and set(kinds_of(name.written, cell)) & set(order.kinds)
    }
    # `most` and `more` have other uses, so they rank only by a column that is named.
    least = 1 if order.kinds is _AMOUNTS else 0
    return [at for at in fits if fits[at] == max(least, *fits.values())]


def _beaten(row: Fact, rivals: list[Fact], column: int, order: Order) -> Fault | None:
    own = cell_value(row.cells[column])
    for rival in rivals:
        other = cell_value(rival.cells[column])
        comparable = own and other and (own[0] == other[0] or "number" in (own[0], other[0]))
        if own and other and comparable and (other[1] > own[1] if order.is_greatest else other[1] < own[1]):
            cells = (f"{one.cells[0].written} has {one.cells[column].written}" for one in (row, rival))
            return Fault(f"Under {row.columns[column].written}, {' and '.join(cells)}.", rival)
    return None
