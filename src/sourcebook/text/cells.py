"""Reads the value in a table cell: a date, or an amount with its unit."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import regex

from sourcebook.text.dates import Moment, find_moments
from sourcebook.text.quantities import Quantity, find_quantities

_ACCOUNTING_NEGATIVE = regex.compile(r"[\p{Sc} ]*\([^)]*\d")
_ASCII_FORMS = str.maketrans("’‐‑０１２３４５６７８９％", "'--0123456789%")


class CellValue(NamedTuple):
    """A cell's value. Two values of one dimension can be compared by size."""

    dimension: str
    """`date`, `number` for a bare number, or the dimension of its unit, such as `time` or `euros`."""
    size: Fraction
    """The amount in the dimension's base unit. A date is the number YYYYMMDD."""


def cell_value(cell: str) -> CellValue | None:
    """Return the value of a cell that holds exactly one date or amount."""
    if moments := find_moments(cell.translate(_ASCII_FORMS)):
        return _date_value(moments)
    if (amount := cell_amount(cell)) is None:
        return None
    dimension, unit = amount.measure or ("number", 1)
    size = amount.number * amount.scale * unit
    return CellValue(dimension, -size if amount.negative else size)


def cell_amount(cell: str) -> Quantity | None:
    """Return the only quantity in a cell. One in parentheses is negative, as in accounts."""
    found = find_quantities(cell.translate(_ASCII_FORMS))
    if len(found) != 1:
        return None
    return replace(found[0], negative=True) if _ACCOUNTING_NEGATIVE.match(cell) else found[0]


def _date_value(moments: list[Moment]) -> CellValue | None:
    """Return None for a range of dates, a date without a year, and an ambiguous one such as 3/4/2027."""
    first = moments[0]
    if not first.year or len(first.readings) > 1 or (len(moments) > 1 and moments[1].year):
        return None
    [(month, day)] = first.readings
    return CellValue("date", Fraction(first.year * 10_000 + (month or 0) * 100 + (day or 0)))
