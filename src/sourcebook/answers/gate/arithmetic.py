"""Does the sums and comparisons that a claim rests on: over a whole table, or between two figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import permutations

import regex

from sourcebook.answers.gate.passages import Excerpt, Passage, Sentence
from sourcebook.answers.tables.claims import ClaimCheck, check_claim, ranking_facts
from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.extraction import PassageText, extract_tables
from sourcebook.answers.tables.questions.judge import Judge
from sourcebook.answers.tables.routing import prose_states_it
from sourcebook.backends.models.registry import Models
from sourcebook.text.cells import amounts_in
from sourcebook.text.measures import MEASURES
from sourcebook.text.quantities import Quantity

# Among more numbers than this, nearly any result can be reached by chance.
MOST_OPERANDS = 10
MOST_COMPARISONS = 3
_YEAR = regex.compile(r"\d{4}")


def computed_check(
    claim: str, passages: Sequence[Passage], models: Models
) -> tuple[ClaimCheck, Excerpt] | None:
    """Return what a table makes of the claim, with a cited row that took part. Support goes first."""
    with_rows = [passage for passage in passages if any(one.cells for one in passage.excerpts)]
    if not with_rows or prose_states_it(claim, (one.evidence.text for one in passages), needs_figure=False):
        return None
    tables = {table: passage for passage in reversed(with_rows) for table in _whole_tables(passage)}
    judge = Judge(models)
    checks = ((check_claim(claim, table, judge), passage) for table, passage in tables.items())
    found = [(check, _row_of(check, passage)) for check, passage in checks if check]
    return max(found, key=lambda pair: pair[0].is_supported, default=None)


def rankings(claim: str, row: Excerpt) -> Iterator[str]:
    """If a claim ranks the rows of the table that this row is in, say how they do rank."""
    for table in (_whole_tables(row.passage) or _tables_in(row.passage)) if row.cells else ():
        if any(one.text == row.unit.text for one in table.written.rows):
            yield from ranking_facts(claim, table)


def _whole_tables(passage: Passage) -> list[DataTable]:
    """Return none for a hit whose document is not at hand, since its table may go on."""
    stored = passage.evidence.stored_tables
    return stored() if stored else _tables_in(passage)


@lru_cache(maxsize=16)
def _tables_in(passage: Passage) -> list[DataTable]:
    return [
        DataTable(table) for table in extract_tables([PassageText(passage.evidence.text)]) if table.header
    ]


def _row_of(check: ClaimCheck, passage: Passage) -> Excerpt:
    rows = {one.unit.text: one for one in passage.excerpts if one.cells}
    return next((rows[text] for text in check.rows if text in rows), next(iter(rows.values())))


def derivation(figure: Quantity, claim: Sentence, excerpts: Sequence[Excerpt]) -> str | None:
    """Return the calculation that gives a figure from two others, at least one of them an excerpt's."""
    given = [one for excerpt in excerpts for one in excerpt.figures if not one.is_year][:MOST_OPERANDS]
    own = [one for one in claim.figures if one != figure and not one.is_year]
    scales = {scale for excerpt in excerpts for scale in excerpt.passage.scales}
    for first, second in permutations([*given, *own], 2):
        if first in given or second in given:
            for words, result in _results(first, second):
                if (result.measure or not figure.measure or not first.measure) and figure.agrees_with(
                    result, scales
                ):
                    return f"{words} is {figure.text}."
    return None


def comparisons(figure: Quantity, excerpts: Sequence[Excerpt]) -> list[str]:
    """Say how a figure of the reader's own compares with the excerpts' figures of its kind."""
    others = (one for excerpt in excerpts for one in excerpt.figures if _same_dimension(figure, one))
    said = (
        f"{figure.text} is {'more' if _size(figure) > _size(one) else 'less'} than {one.text}."
        for one in others
    )
    return list(dict.fromkeys(said))[:MOST_COMPARISONS]


def trend(claim: Sentence, row: Excerpt) -> Iterator[str]:
    """Say which way a row went between its last two years, unless the claim just reads off one figure."""
    cells = {name: cell for name, cell in zip(row.columns, row.cells, strict=False) if _YEAR.fullmatch(name)}
    amounts = amounts_in(cells.values())
    years = sorted((name, amounts[cell]) for name, cell in cells.items() if cell in amounts)
    if len(years) > 1 and sum(not one.is_year for one in claim.figures) != 1:
        (before, old), (after, new) = years[-2:]
        if old != new:
            yield f"{row.cells[0]} {'increased' if new > old else 'decreased'} from {before} to {after}."


def _results(first: Quantity, second: Quantity) -> Iterator[tuple[str, Quantity]]:
    """Yield each simple calculation on two figures, in words and as a figure."""

    def like_first(size: Fraction) -> Quantity:
        return replace(first, number=size / _size(replace(first, number=Fraction(1))), step=Fraction(1, 1000))

    def percent(share: Fraction) -> Quantity:
        return replace(first, number=share * 100, scale=1, measure=MEASURES["%"], step=Fraction(1, 1000))

    a, b = _size(first), _size(second)
    if not a or not b:
        return
    if _same_dimension(first, second):
        yield f"{first.text} plus {second.text}", like_first(a + b)
        yield f"The difference between {first.text} and {second.text}", like_first(abs(a - b))
        yield f"The change from {second.text} to {first.text}", percent(abs(a - b) / b)
        yield f"{first.text} as a share of {second.text}", percent(a / b)
        yield f"{first.text} divided by {second.text}", replace(first, number=a / b, scale=1, measure=None)
    elif second.measure == MEASURES["%"]:
        yield f"{second.text} of {first.text}", like_first(a * b / 100)
    else:
        yield f"{second.text} at {first.text} each", like_first(a * second.number)


def _same_dimension(one: Quantity, other: Quantity) -> bool:
    dimensions = {quantity.measure and quantity.measure.dimension for quantity in (one, other)}
    return len(dimensions) == 1 and not (one.is_year or other.is_year)


def _size(quantity: Quantity) -> Fraction:
    return quantity.number * quantity.scale * (quantity.measure.size if quantity.measure else 1)
