"""Formats a workbook's numbers as their cells show them, except that no digit is rounded away."""

import re
from decimal import Decimal
from typing import NamedTuple

# Spreadsheets show this many digits, which hides binary noise such as 0.30000000000000004.
SIGNIFICANT_DIGITS = 15
BUILT_IN_CODES = {"3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0%"}
"""By `numFmtId`. The built-in currency formats follow the computer's region, so workbooks spell them out."""

_MAX_CODE_CHARS = 255
_TOKEN = re.compile(
    r"""(?x) "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^-\]]*)[^\]]*\]
    | \[[^\]]*\] | [_*]. | (?P<digits>[0\#?][0\#?,]*(?:\.[0\#?]*)?,*) | (?P<other>.)"""
)


class NumberFormat(NamedTuple):
    before: str = ""
    after: str = ""
    is_percentage: bool = False
    grouping: str = ""
    digits: int = 0
    decimals: int = 0
    """The fewest digits shown after the point. `digits` is the fewest before it."""

    def show(self, value: float) -> str:
        value = value * 100 if self.is_percentage else value
        exact = float(value).is_integer() and abs(value) <= 2**53
        number = Decimal(int(value) if exact else f"{value:.{SIGNIFICANT_DIGITS}g}")
        if not number.is_finite() or (not exact and not -5 < number.adjusted() < SIGNIFICANT_DIGITS):
            return f"{self.before}{value:.{SIGNIFICANT_DIGITS}g}{self.after}"
        whole, _, fraction = f"{abs(number):{self.grouping}f}".partition(".")
        figure = f"{whole.zfill(self.digits)}.{fraction.ljust(self.decimals, '0')}".rstrip(".")
        return f"{'-' if number < 0 else ''}{self.before}{figure}{self.after}".strip()


PLAIN = NumberFormat()


def parse(code: str) -> NumberFormat:
    """Parse the first section of a format code. Dates, fractions and scaled figures get no formatting."""
    sides: list[str] = [""]
    pattern, is_percentage = "", False
    for token in _TOKEN.finditer(code[:_MAX_CODE_CHARS]):
        other = token["other"] or ""
        if other == ";":
            break
        if (token["digits"] and pattern) or other.isalpha() or other in ("/", "@"):
            return PLAIN
        if token["digits"]:
            pattern = token["digits"]
            sides.append("")
        is_percentage |= other == "%"
        sides[-1] += token["quoted"] or token["escaped"] or token["currency"] or other
    if not pattern or pattern.endswith(","):
        return PLAIN
    whole, _, fraction = pattern.partition(".")
    grouping = "," if "," in whole else ""
    digits = 0 if grouping else whole.count("0")
    return NumberFormat(
        sides[0].lstrip(), sides[1].rstrip(), is_percentage, grouping, digits, fraction.count("0")
    )
