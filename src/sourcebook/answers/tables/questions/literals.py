"""Finds the numbers and periods in a question."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from sourcebook.answers.tables.questions.mentions import SLIGHT_DOUBT, Mention
from sourcebook.answers.tables.questions.periods import find_periods
from sourcebook.answers.tables.questions.schema import Schema
from sourcebook.answers.tables.questions.vocabulary import key_of
from sourcebook.text.english import ORDINALS
from sourcebook.text.quantities import Quantity, find_quantities

_ORDINAL = re.compile(rf"(?i)\b(?:{'|'.join(ORDINALS)})\b")
_HEDGE = re.compile(r"(?i)\b(?:about|around|roughly|approximately|nearly|almost) $")
_UNIT_WORD = re.compile(r"(?<= )[^\W\d]+$")
_OF_AGE = re.compile(r"(?i) (?:old|of age)\b")


def find_literals(text: str, schema: Schema) -> Iterator[tuple[int, int, Mention]]:
    """Yield each with its offsets. A period counts only if the table has a column to compare it with."""
    has_dates = any(field.role == "date" for field in schema.times)
    for start, end, period in find_periods(text):
        if has_dates or (schema.times and period.months >= 12):
            yield start, end, Mention("period", period=period)
    ordinals = (
        Quantity(*one.span(), one[0], Fraction(ORDINALS[one[0].lower()])) for one in _ORDINAL.finditer(text)
    )
    for quantity in (*find_quantities(text), *ordinals):
        hedge, unit = _HEDGE.search(text[: quantity.start]), _UNIT_WORD.search(quantity.text)
        end = of_age.end() if (of_age := _OF_AGE.match(text, quantity.end)) else quantity.end
        if (
            unit
            and quantity.measure
            and not of_age
            and any(key_of(unit[0]) in f.all_words for f in schema.fields)
        ):
            end = quantity.start + unit.start()  # The "hours" of "48 hours" also names the column.
        number = Mention(
            "number",
            operator=">=" if text.startswith("+", quantity.end) else "",
            quantity=replace(quantity, hedged=bool(hedge)),
            cost=SLIGHT_DOUBT * quantity.is_year,
        )
        yield hedge.start() if hedge else quantity.start, end, number
