"""Counts automatic list and heading numbers. A word processor's file holds only the rules for them."""

import re
from dataclasses import dataclass, field

LEVELS = 9
FORMATS_BY_SAMPLE = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
"""HTML and OpenDocument name a format by its first label."""

_LEVEL_NUMBER = re.compile(r"%([1-9])")
_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"),
        strict=True,
    )
)
# A label in letters or Roman numerals grows with its number, which a file may set to anything.
_MAX_SPELLED = 4000


@dataclass(frozen=True, slots=True)
class Level:
    """One level's rule, in Word's terms: `format` is such as `lowerRoman`, and `pattern` such as `%1.%2`."""

    start: int = 1
    format: str = "decimal"
    pattern: str = ""
    style: str | None = None
    all_decimal: bool = False
    restart_after: int = LEVELS


@dataclass(frozen=True, slots=True)
class NumberedList:
    """A list. Those of one definition share `counts`, and `restarts` are the levels that it resets."""

    levels: dict[int, Level]
    counts: dict[int, int] = field(default_factory=dict)
    restarts: set[int] = field(default_factory=set)

    def next_label(self, depth: int) -> str:
        """Count an item, and return its label: `2.1`, `(a)`, `-` for a bullet, or nothing."""
        if depth not in self.levels:
            return ""
        _advance(self, depth)
        return _label(self, depth)


def _advance(numbered: NumberedList, depth: int) -> None:
    counts = numbered.counts
    for other, level in numbered.levels.items():
        if other <= depth and other in numbered.restarts:
            numbered.restarts.remove(other)
            counts.pop(other, None)
        if other < depth:
            counts.setdefault(other, level.start)
        elif other == depth:
            counts[other] = counts.get(other, level.start - 1) + 1
        elif depth < level.restart_after:
            counts.pop(other, None)


def _label(numbered: NumberedList, depth: int) -> str:
    own = numbered.levels[depth]
    if own.format == "bullet":
        return "-"

    def number(match: re.Match[str]) -> str:
        index = int(match[1]) - 1
        level = numbered.levels.get(index, Level())
        return spell(numbered.counts.get(index, level.start), "decimal" if own.all_decimal else level.format)

    return _LEVEL_NUMBER.sub(number, own.pattern).strip()


def spell(number: int, style: str) -> str:
    """Write a number in one of Word's formats."""
    if style in ("none", "bullet"):
        return ""
    if style.endswith(("Letter", "Roman")) and 0 < number < _MAX_SPELLED:
        rounds, letter = divmod(number - 1, 26)
        text = _roman(number) if style.endswith("Roman") else chr(ord("A") + letter) * (rounds + 1)
        return text.lower() if style.startswith("lower") else text
    return f"{number:02}" if style == "decimalZero" else str(number)


def _roman(number: int) -> str:
    text = ""
    for value, numeral in _ROMAN:
        times, number = divmod(number, value)
        text += numeral * times
    return text
