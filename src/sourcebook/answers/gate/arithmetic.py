"""Does the sums and comparisons that a claim rests on, and states their results for the model to read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations

import regex

from sourcebook.answers.gate.passages import Excerpt, Sentence
from sourcebook.text.cells import cell_value
from sourcebook.text.measures import MEASURES
from sourcebook.text.quantities import Quantity
from sourcebook.text.superlatives import find_superlative
from sourcebook.text.tables import MarkdownRow, Table, tables_in

# Among more numbers than this, nearly any result can be reached by chance.
MOST_OPERANDS = 10
MOST_COMPARISONS = 3
_COMPARES = regex.compile(r"(?i)\b(?:than|before|after|exceed\w*)\b")
_EXTREMES = {"date": ("earliest", "latest"), "time": ("shortest", "longest")}
_COMPARATIVES = {"date": ("earlier", "later"), "time": ("shorter", "longer")}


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


def rankings(claim: Sentence, best: Excerpt) -> Iterator[str]:
    """If a claim ranks the rows of the table that `best` is in, say how they do rank."""
    yield from _trend(claim, best)
    ranks = _COMPARES.search(claim.text) or find_superlative(claim.text)
    tables = tables_in(best.passage.evidence.text) if best.cells and ranks else []
    table = next((one for one in tables if any(row.start == best.unit.start for row in one.rows)), None)
    if table is None:
        return
    table = table.without_totals()
    named = [row for row in table.rows if (terms := Sentence(row.cell(0)).terms) and terms <= claim.terms]
    named.sort(key=lambda row: claim.text.casefold().find(row.cell(0).casefold()))
    for column in _ranked_columns(claim, table):
        kind, name = table.column_kind(column) or "", table.header[column]
        sizes = {row: value.size for row in table.rows if (value := cell_value(row.cell(column)))}
        if _COMPARES.search(claim.text):
            lower, higher = _COMPARATIVES.get(kind, ("lower", "higher"))
            for one, other in list(combinations((row for row in named if row in sizes), 2))[
                :MOST_COMPARISONS
            ]:
                if sizes[one] != sizes[other]:
                    word = higher if sizes[one] > sizes[other] else lower
                    yield f"{one.cell(0)} has a {word} {name} than {other.cell(0)}."
        if find_superlative(claim.text) and sizes:
            for word, pick in zip(_EXTREMES.get(kind, ("lowest", "highest")), (min, max), strict=True):
                size = pick(sizes.values())
                names = " and ".join(row.cell(0) for row in sizes if sizes[row] == size)
                yield f"{names} has the {word} {name}."


def _trend(claim: Sentence, row: Excerpt) -> Iterator[str]:
    """Say which way a row went between its last two years, unless the claim just reads off one figure."""
    cells = zip(row.columns, map(cell_value, row.cells), strict=False)
    years = sorted((name, value.size) for name, value in cells if value and regex.fullmatch(r"\d{4}", name))
    if len(years) > 1 and sum(not one.is_year for one in claim.figures) != 1:
        (before, old), (after, new) = years[-2:]
        if old != new:
            yield f"{row.cells[0]} {'increased' if new > old else 'decreased'} from {before} to {after}."


def _ranked_columns(claim: Sentence, table: Table[MarkdownRow]) -> list[int]:
    """Return the columns of values that the claim names, or else those that its superlative can mean."""
    superlative = find_superlative(claim.text)
    kinds = {at: kind for at in range(1, len(table.header)) if (kind := table.column_kind(at))}
    named = [at for at in kinds if Sentence(table.header[at]).terms & claim.terms]
    return (named or [at for at in kinds if not superlative or kinds[at] in superlative.kinds])[
        :MOST_COMPARISONS
    ]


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
