"""Formats a workbook's numbers as their cells show them, except that no digit is rounded away."""

import operator
import re
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from sourcebook.text.marks import hidden

# Spreadsheets show this many digits, which hides binary noise such as 0.30000000000000004.
SIGNIFICANT_DIGITS = 15
BUILT_IN_CODES = {2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0%"}
BUILT_IN_CODES |= dict.fromkeys((37, 38), "#,##0;(#,##0)") | dict.fromkeys((39, 40), "#,##0.00;(#,##0.00)")
"""By number. The built-in currency formats follow the computer's region, so workbooks spell them out."""

_MAX_CODE_CHARS = 255
_TOKEN = re.compile(
    r"""(?x) "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^-\]]*)[^\]]*\]
    | \[(?P<test><=|>=|<>|[<>=])\s*(?P<bound>-?\d+(?:\.\d+)?)\] | \[[^\]]*\] | [_*].
    | (?P<digits>(?:[0\#?][0\#?,]*(?:\.[0\#?]*)?|\.[0\#?]+),*|(?i:general)) | (?P<other>.)"""
)
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_SHOWN_FIGURE = re.compile(r"(\D*)(\d(?:[\d.,'\s]*\d)?)(\D*)")
_SIGN = re.compile(r"[-−(]")


class Section(NamedTuple):
    """How the numbers of one range are written. The figure stands between `before` and `after`."""

    before: str = ""
    after: str = ""
    power: int = 0
    """The figure is the number times this power of ten: 2 for a percentage, -3 for thousands."""
    grouping: str = ""
    digits: int = 0
    decimals: int = 0
    """The fewest digits shown after the point. `digits` is the fewest before it."""
    has_figure: bool = True
    template: str = ""
    """For digits among other signs, such as `000-0000`."""
    condition: tuple[str, float] | None = None

    def show(self, value: float) -> str:
        if self.template and value >= 0 and float(value).is_integer():
            return f"{self.before}{_filled(self.template, str(int(value)))}{self.after}".strip()
        value = value * 10**self.power if self.power else value
        exact = float(value).is_integer() and abs(value) <= 2**53
        number = Decimal(int(value) if exact else f"{value:.{SIGNIFICANT_DIGITS}g}")
        if not number.is_finite() or (not exact and not -5 < number.adjusted() < SIGNIFICANT_DIGITS):
            return f"{self.before}{value:.{SIGNIFICANT_DIGITS}g}{self.after}"
        whole, _, fraction = f"{abs(number):{self.grouping}f}".partition(".")
        figure = f"{whole.zfill(self.digits)}.{fraction.ljust(self.decimals, '0')}".rstrip(".")
        return f"{'-' if number < 0 else ''}{self.before}{figure}{self.after}".strip()


class NumberFormat(NamedTuple):
    """Sections for positive numbers, negative ones and zero, unless they state conditions of their own."""

    sections: tuple[Section, ...] = (Section(),)

    def show(self, value: float) -> str:
        first, section = self.sections[0], self._section(value)
        if not section.has_figure:
            if any(map(str.isalnum, section.before)) or not section.before.isascii():
                return section.before.strip()
            # A dash or a blank stands for zero. Any other number in its place is being hidden.
            text = (first if first.has_figure else Section()).show(value)
            return hidden(text) if value else text
        # A negative section replaces the minus. If it differs only in colour, the minus has to stay.
        if value < 0 and section[:2] != first[:2] and not first.condition:
            return section.show(-value)
        return section.show(-value if value < 0 and _SIGN.search(section.before) else value)

    def _section(self, value: float) -> Section:
        defaults = [(">" if len(self.sections) > 2 else ">=", 0.0), ("<", 0.0)]
        for section, default in zip(self.sections[:-1], defaults, strict=False):
            test, bound = section.condition or default
            if _TESTS[test](value, bound):
                return section
        last = self.sections[-1]
        return (
            last if not last.condition or _TESTS[last.condition[0]](value, last.condition[1]) else Section()
        )


PLAIN = NumberFormat()


@lru_cache(1024)
def parse(code: str) -> NumberFormat:
    """Parse a format code. Dates, fractions, exponents and figures such as `1.2M` get no formatting."""
    sections: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(code[:_MAX_CODE_CHARS]):
        if token["other"] == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    for_numbers = [tokens for tokens in sections[:3] if all(token["other"] != "@" for token in tokens)]
    return NumberFormat(tuple(map(_section, for_numbers))) if code and for_numbers else PLAIN


def _section(tokens: list[re.Match[str]]) -> Section:
    condition = next(((token["test"], float(token["bound"])) for token in tokens if token["test"]), None)
    literals, patterns = [""], []
    for token in tokens:
        if token["digits"]:
            patterns.append(token["digits"])
            literals.append("")
        literals[-1] += token["quoted"] or token["escaped"] or token["currency"] or token["other"] or ""
    signs = "".join(token["other"] or "" for token in tokens)
    plain = Section(condition=condition)
    if re.search(r"(?i)[dmyhse/]", signs):
        return plain
    if not "".join(patterns).strip("?"):
        return plain._replace(before="".join(literals), has_figure=False)
    section = plain._replace(before=literals[0].lstrip(), after=literals[-1].rstrip())
    if len(patterns) > 1:
        template = "".join(
            digits + sign for digits, sign in zip(patterns, [*literals[1:-1], ""], strict=True)
        )
        return plain if re.search("[.,]", "".join(patterns)) else section._replace(template=template)
    pattern = patterns[0].rstrip(",")
    thousands = len(patterns[0]) - len(pattern)
    if thousands and any(map(str.isalpha, section.after)):
        return plain
    whole, _, fraction = pattern.partition(".")
    return section._replace(
        power=2 * ("%" in signs) - 3 * thousands,
        grouping="," if "," in whole else "",
        digits=0 if "," in whole else whole.count("0"),
        decimals=fraction.count("0"),
    )


def _filled(template: str, digits: str) -> str:
    """Put digits into a template's places, from the right."""
    text = ""
    for sign in reversed(template):
        if sign in "0#?":
            text, digits = (digits[-1:] or "0" * (sign == "0")) + text, digits[:-1]
        else:
            text = sign + text
    return digits + text


def duration(seconds: float) -> str:
    """Write a length of time, such as `36:00:00`."""
    minutes, rest = divmod(round(abs(seconds)), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}:{rest:02}"


def as_shown(value: float, shown: str) -> str | None:
    """Write a number with all its digits, between the signs and words that its cell shows around it.

    Returns None if the cell shows something else than that number, rounded, or words in its place.
    """
    if not (found := _SHOWN_FIGURE.fullmatch(shown)):
        return shown if shown.isalpha() else None
    before, figure, after = found.groups()
    groups = re.split(r"\D", figure)
    # Without a word such as `K` beside it, a figure in thousands or millions goes with its column's name.
    powers = (2,) if "%" in shown else (0,) if any(map(str.isalpha, after)) else (0, -3, -6, -9)
    for power, decimals in product(powers, (len(groups[-1]), 0) if len(groups) > 1 else (0,)):
        if abs(float(f"{''.join(groups)}e-{decimals}") - abs(value) * 10**power) <= 0.51 * 10**-decimals:
            grouping = "," * (len(groups) > 1 + bool(decimals))
            section = Section(before, after, power, grouping, 0 if grouping else len(groups[0]), decimals)
            # With nothing around the figure, only its colour can have shown that it is negative.
            return section.show(abs(value) if _SIGN.search(shown) or any(map(str.isalpha, shown)) else value)
    return None
