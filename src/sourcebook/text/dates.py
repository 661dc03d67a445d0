"""Finds dates and times of day in a text, in their usual spellings."""

from dataclasses import dataclass

import regex

from sourcebook.text.english import MONTHS

_MONTH = (
    rf"(?P<month>(?=\p{{Lu}})(?i:{'|'.join(MONTHS)}|(?:{'|'.join(name[:3] for name in MONTHS)}|sept)\b\.?))"
)
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12][0-9]{3})"
_DATE = regex.compile(
    rf"""(?x)(?<![\w./-])(?:
        {_YEAR}[-/](?P<month>[01]?[0-9])[-/]{_DAY}(?=T\d|\b)
      | (?P<either>[0-3]?[0-9])(?P<mark>[/.-])(?P<either>[0-3]?[0-9])(?P=mark){_YEAR}\b
      | {_DAY}(?:\ of\ |[ -]){_MONTH}(?:,?[ -]{_YEAR})?(?!\w)
      | {_MONTH}\ {_DAY}(?:,?\ {_YEAR})?\b
      | {_MONTH},?\ (?:of\ )?{_YEAR}\b
    )"""
)
_CLOCK = regex.compile(
    r"""(?ix)(?<![\w:.])(?:
        (?P<hour>[01]?[0-9])(?:[:.](?P<minute>[0-5][0-9]))?\ ?(?P<half>[ap])\.?m\b
      | (?P<hour>[0-2]?[0-9]):(?P<minute>[0-5][0-9])(?::00)?(?![\w]|:\d)
      | (?P<named>noon|midnight)\b
    )"""
)


@dataclass(frozen=True, slots=True)
class Moment:
    """A date or a time of day. `3/4/2024` has two readings; a part that was not written is None."""

    start: int
    end: int
    text: str
    readings: frozenset[tuple[int | None, int | None]]
    """Each possible (month, day). For a time of day it is (None, minutes since midnight)."""
    year: int | None = None

    def same_day_as(self, stated: "Moment") -> bool:
        """Whether `stated` gives at least this month, day or time. Years are compared by the caller."""
        return any(
            month == other_month and day in (None, other_day)
            for month, day in self.readings
            for other_month, other_day in stated.readings
        )


def find_moments(text: str) -> list[Moment]:
    """Return the dates in a text, followed by its times of day."""
    return [*map(_date, _DATE.finditer(text)), *map(_time, _CLOCK.finditer(text))]


def _date(match: regex.Match[str]) -> Moment:
    readings: set[tuple[int | None, int | None]]
    if match["either"]:
        first, second = map(int, match.captures("either"))
        readings = {(first, second), (second, first)}
    else:
        name = match["month"].lower()
        month = int(name) if name.isdigit() else next(n for full, n in MONTHS.items() if full[:3] == name[:3])
        readings = {(month, int(match["day"]) if match["day"] else None)}
    year = int(match["year"]) if match["year"] else None
    return Moment(match.start(), match.end(), match[0], frozenset(readings), year)


def _time(match: regex.Match[str]) -> Moment:
    if match["named"]:
        hour = 12 if match["named"].lower() == "noon" else 0
    elif match["half"]:
        hour = int(match["hour"]) % 12 + (12 if match["half"].lower() == "p" else 0)
    else:
        hour = int(match["hour"]) % 24
    minutes = hour * 60 + int(match["minute"] or 0)
    return Moment(match.start(), match.end(), match[0], frozenset({(None, minutes)}))
