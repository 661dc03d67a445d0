"""Reads a column of numbers. Whether `1.234` is about one or over a thousand is decided for all at once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from sourcebook.text.english import SCALES, SHORT_SCALES
from sourcebook.text.measures import CURRENCIES, measure_named

DecimalMark = Literal[".", ","]

MAX_DIGITS = 15
"""A longer run of digits is an identifier, and a float would change it."""

_SIGN = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|MXN|kr)\.?)"
_NUMBER = re.compile(
    rf"""(?x)
    (?P<before>[-+−–(\ ]*)(?P<currency>{_SIGN})?(?P<inside>[-−–(\ ]*)
    (?P<digits>\d+(?:[.,'’\ ]\d+)*|\.\d+)(?P<exponent>[eE][-+]?\d{{1,2}})?(?:st|nd|rd|th|\.)?\)?
    (?:\ ?(?P<scale>(?i:{"|".join(SCALES)}|k|bn|mn)|M|(?(currency)(?:mm|MM|[mbB])|(?!)))\b)?
    \ ?(?P<unit>%|{_SIGN}|(?<=\ )[^\W\d_][^\s\d()]*[23]?|[a-zμ]{{1,3}})?\)?(?P<after>-)?
    (?:\ \([^()]*\)|\ ?\[\w+\]|\ ?[*†‡]+)?  # A remark or a footnote.
    """
)
_SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?"),
}
_WITHOUT_GROUPING = {".": str.maketrans("", "", ",'’ "), ",": str.maketrans(",", ".", ".'’ ")}


class WrittenNumber(NamedTuple):
    """A number whose digits have not been read yet."""

    digits: str
    exponent: str = ""
    factor: int = 1
    """Its sign and its scale, such as -1000 for `(5k)`."""
    unit: str = ""

    def value(self, mark: DecimalMark) -> float | None:
        """Return None if the digits cannot be read with this decimal mark."""
        if not _SPELLINGS[mark].fullmatch(self.digits):
            return None
        return float(self.digits.translate(_WITHOUT_GROUPING[mark]) + self.exponent) * self.factor


def split_number(cell: str) -> WrittenNumber | None:
    """Return the parts of a cell that holds one number and nothing else."""
    if not (match := _NUMBER.fullmatch(cell if cell.isascii() else unicodedata.normalize("NFKC", cell))):
        return None
    signs = match["before"] + match["inside"] + (match["after"] or "")
    scale = (match["scale"] or "").lower()
    factor = (SCALES.get(scale) or SHORT_SCALES.get(scale, 1)) * (-1 if signs.strip("+ ") else 1)
    return WrittenNumber(
        match["digits"], match["exponent"] or "", factor, match["currency"] or match["unit"] or ""
    )


def is_code(number: WrittenNumber) -> bool:
    """Return whether digits name something, like `00742` or a card number, and must stay as written."""
    digits = number.digits
    return digits.isdigit() and (len(digits) > MAX_DIGITS or (len(digits) > 2 and digits[0] == "0"))


def decimal_mark(numbers: Iterable[WrittenNumber]) -> DecimalMark | None:
    """Return the mark that more of the numbers need, or None if each can be read with both."""
    point, comma = _SPELLINGS["."].fullmatch, _SPELLINGS[","].fullmatch
    lead = sum(
        bool(point(one.digits)) - bool(comma(one.digits)) for one in numbers if not one.digits.isdigit()
    )
    return None if not lead else "." if lead > 0 else ","


def mark_of_currency(numbers: Iterable[WrittenNumber]) -> DecimalMark | None:
    """Return the point for amounts such as `$32,000`, which nobody means as 32 dollars."""
    return "." if any(one.unit in ("$", "£") and "," in one.digits for one in numbers) else None


def unit_factors(units: Collection[str]) -> tuple[str, dict[str, float]] | None:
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
