"""Reads the amounts in table cells. Whether `1.234` is over a thousand is decided by the whole column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Literal, NamedTuple

from sourcebook.text.english import SCALES, SHORT_SCALES
from sourcebook.text.inline import visible_text
from sourcebook.text.marks import HIDDEN, current
from sourcebook.text.measures import CURRENCIES, measure_named

DecimalMark = Literal[".", ","]

MAX_DIGITS = 15
"""A longer run of digits is an identifier, and a float would change it."""
MAX_VOTES = 1000

_SIGN = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|MXN|kr)\.?)"
_SIDE = r"(?i:[cd]r)\b\.?"
_NUMBER = re.compile(
    rf"""(?x)
    (?P<before>[-+−–(\ ]*)(?P<currency>{_SIGN})?(?P<inside>[-−–(\ ]*)
    (?P<digits>\d+(?:[.,'’\ ]\d+)*|\.\d+)
    (?:(?:[eE]|\ ?[×x]\ ?10\^|(?<=(?<![\d.,])10)(?P<power>\^))(?P<exponent>[-+−]?\d{{1,2}}))?
    (?:st|nd|rd|th|\.)?\)?
    (?:\ ?(?P<scale>(?i:{"|".join(SCALES)}|k|bn|mn)|M|(?(currency)(?:mm|MM|[mbB])|(?!)))\b)?
    \ ?(?P<unit>(?!{_SIDE})(?:%|{_SIGN}|(?<=\ )[^\W\d_][^\s\d()]*[23]?|[a-zμ]{{1,3}}))?\)?(?P<after>-)?
    (?:\ ?(?P<side>{_SIDE}))?
    (?:\ \([^()]*\)|\ ?\[\w+\]|\ ?[*†‡]+  # A remark or a footnote.
      |\^[a-z]|(?:(?<=[\d.,]{{3}})|(?<=[%)]))\^\d\d?)?  # A raised one, where it is no power.
    """
)
_PLAIN_NUMBER = re.compile(r"([$€£]?)([0-9]+(?:[.,][0-9]+)*)")
_SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?"),
}
_STRUCK = re.compile(r"~~.+?~~")
_EMPHASIS = re.compile(r"(?<!\w)(\*\*|__)(.+?)\1(?!\w)")


class WrittenNumber(NamedTuple):
    """A number whose digits have not been read yet."""

    digits: str
    exponent: str = ""
    factor: int = 1
    """Its sign and its scale, such as -1000 for `(5k)`."""
    unit: str = ""
    side: str = ""
    """In accounts, `Dr` or `Cr`."""

    def value(self, mark: DecimalMark) -> float | None:
        """Return None if the digits cannot be read with this decimal mark."""
        if not _SPELLINGS[mark].fullmatch(self.digits):
            return None
        digits = (
            self.digits.replace(",", "") if mark == "." else self.digits.replace(".", "").replace(",", ".")
        )
        return float(digits.replace("'", "").replace("’", "").replace(" ", "") + self.exponent) * self.factor


def split_number(cell: str) -> WrittenNumber | None:
    """Return the parts of a cell that holds one number and nothing else."""
    if match := _PLAIN_NUMBER.fullmatch(cell):  # Most cells.
        return WrittenNumber(match[2], "", 1, match[1])
    if not (match := _NUMBER.fullmatch(cell if cell.isascii() else unicodedata.normalize("NFKC", cell))):
        return None
    signs = match["before"] + match["inside"] + (match["after"] or "")
    scale = (match["scale"] or "").lower()
    factor = (SCALES.get(scale) or SHORT_SCALES.get(scale, 1)) * (-1 if signs.strip("+ ") else 1)
    exponent = f"e{match['exponent'].replace('−', '-')}" if match["exponent"] else ""
    unit, side = match["currency"] or match["unit"] or "", (match["side"] or "")[:2].title()
    return WrittenNumber("1" if match["power"] else match["digits"], exponent, factor, unit, side)


class Amounts(NamedTuple):
    """The values of a column's cells, all in one unit."""

    values: dict[str, float]
    unit: str
    doubt: str
    """What had to be assumed, as the end of a sentence."""


def read_amounts(numbers: Mapping[str, WrittenNumber], mark: DecimalMark | None) -> Amounts | None:
    """Give each cell its value, or return None if their units cannot be converted to one."""
    if not (conversion := _unit_factors([number.unit for number in numbers.values()])):
        return None
    unit, factors = conversion
    # Where all are on one side there is no sign to keep, and `Cr` may be crore.
    sides = {number.side for number in numbers.values() if number.digits.strip("0.,")}
    negative = next((side for side in ("Cr", "Dr") if side in sides), None) if len(sides) > 1 else None
    values = {
        cell: (-abs(value) if number.side == negative else value) * factors[number.unit]
        for cell, number in numbers.items()
        if (value := number.value(mark or ".")) is not None
    }
    doubt = f"amounts marked {negative} are taken as negative" if negative else ""
    unclear = (cell for cell in values if numbers[cell].value(",") != numbers[cell].value("."))
    if not mark and (cell := next(unclear, None)):
        doubt = f"“{cell}” is read as {values[cell]:.15g}: commas are taken to mark thousands"
    return Amounts(values, unit or ("" if negative else max(sides, default="")), doubt)


def amounts_in(cells: Iterable[str]) -> dict[str, float]:
    """Return the value of each cell that now holds one amount, or none if they are of several kinds."""
    numbers = {cell: number for cell in cells if (number := split_number(plain_cell(cell)))}
    amounts = read_amounts(numbers, decimal_mark(numbers.values()))
    return amounts.values if amounts else {}


def plain_cell(cell: str) -> str:
    """Return what a cell shows and still says: no markup, no struck-out words and no mark of being hidden."""
    shown = visible_text(current(_STRUCK.sub("", cell))).replace(HIDDEN, "")
    return " ".join(_EMPHASIS.sub(r"\2", shown).split())


def is_code(number: WrittenNumber) -> bool:
    """Return whether digits name something, like `00742` or a card number, and must stay as written."""
    digits = number.digits
    return digits.isdigit() and (len(digits) > MAX_DIGITS or (len(digits) > 2 and digits[0] == "0"))


def decimal_mark(numbers: Iterable[WrittenNumber]) -> DecimalMark | None:
    """Return the mark that more of the numbers need, or None if each can be read with both."""
    point, comma = _SPELLINGS["."].fullmatch, _SPELLINGS[","].fullmatch
    votes = (bool(point(one.digits)) - bool(comma(one.digits)) for one in numbers if not one.digits.isdigit())
    lead = sum(islice(filter(None, votes), MAX_VOTES))
    return None if not lead else "." if lead > 0 else ","


def mark_of_currency(numbers: Iterable[WrittenNumber]) -> DecimalMark | None:
    """Return the point for amounts such as `$32,000`, which nobody means as 32 dollars."""
    return "." if any(one.unit in ("$", "£") and "," in one.digits for one in numbers) else None


def _unit_factors(units: Collection[str]) -> tuple[str, dict[str, float]] | None:
    """Return the commonest unit and what converts each of the others to it, or None if that is impossible."""
    counts = Counter(filter(None, units))
    usual = max(counts, key=counts.__getitem__, default="")
    factors, target = {"": 1.0}, measure_named(usual)
    for unit in counts:
        if unit.lower().rstrip("s.") == usual.lower().rstrip("s."):
            factors[unit] = 1.0
        elif target and (measure := measure_named(unit)) and measure.dimension == target.dimension:
            factors[unit] = float(measure.size / target.size)
        else:
            return None
    return usual, factors


def is_currency(unit: str) -> bool:
    measure = measure_named(unit)
    return bool(re.fullmatch(_SIGN, unit)) or (measure is not None and measure.dimension in CURRENCIES)
