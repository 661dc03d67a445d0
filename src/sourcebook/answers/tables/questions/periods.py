"""Finds the days, months, quarters and years that a question names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from sourcebook.text.dates import find_moments
from sourcebook.text.english import MONTHS, ORDINALS

_MONTH_NAMES = {name[:3]: number for name, number in MONTHS.items()}
_YEAR = r"(?:1[5-9]|20)\d\d"
_PERIOD = re.compile(
    rf"""(?ix)\b(?:
        (?:(?P<year_first>{_YEAR})[ -])?(?P<letter>[QH])(?P<index>[1-4])(?:(?:\ of)?[ -](?P<year>{_YEAR}))?
      | (?P<ordinal>first|second|third|fourth)\ (?P<part>quarter|half)(?:(?:\ of)?\ (?P<its_year>{_YEAR}))?
      | (?<!the\ )(?P<relative>this|last|next)\ (?P<unit>year|quarter|month)
      | (?P<decade>{_YEAR})'?s
      | (?P<whole_year>{_YEAR})(?![-/.,]?\d)
      | (?P<month>{"|".join([*MONTHS, *_MONTH_NAMES])})
    )\b"""
)


class Period(NamedTuple):
    """One day, or some months from the start of one. The year is None if the question gives none."""

    year: int | None
    month: int = 1
    months: int = 1
    day: int | None = None

    def bounds(self, year: int) -> tuple[str, str]:
        """Return its first day in a year, and the day after its last, in ISO 8601."""
        first = date(year, self.month, 1)
        if self.day:
            return str(first + timedelta(self.day - 1)), str(first + timedelta(self.day))
        years, month = divmod(self.month - 1 + self.months, 12)
        return str(first), str(date(year + years, month + 1, 1))


def find_periods(text: str) -> Iterator[tuple[int, int, Period]]:
    """Yield each period with its offsets. They may overlap, and `3/4/2025` is yielded in both readings."""
    capitalised = re.sub(r"\b(?!of\b)[a-z]", lambda letter: letter[0].upper(), text)
    for moment in find_moments(capitalised):
        for month, day in moment.readings:
            with suppress(ValueError):
                valid = date(moment.year or 2000, month or 0, 1 if day is None else day)
                yield moment.start, moment.end, Period(moment.year, valid.month, day=day)
    for match in _PERIOD.finditer(text):
        if period_named := _period(match):
            yield match.start(), match.end(), period_named


def _period(match: re.Match[str]) -> Period | None:
    if match["month"]:
        return Period(None, _MONTH_NAMES[match["month"][:3].lower()])
    if match["whole_year"] or match["decade"]:
        return Period(int(match["whole_year"] or match["decade"]), months=120 if match["decade"] else 12)
    if match["relative"]:
        months = {"year": 12, "quarter": 3, "month": 1}[match["unit"].lower()]
        step = {"last": -1, "this": 0, "next": 1}[match["relative"].lower()]
        today = date.today()
        year, month = divmod(((today.year * 12 + today.month - 1) // months + step) * months, 12)
        return Period(year, month + 1, months)
    months = 3 if (match["letter"] or match["part"])[0].lower() == "q" else 6
    index = int(match["index"] or ORDINALS[match["ordinal"].lower()])
    written = match["year"] or match["year_first"] or match["its_year"]
    return (
        Period(int(written) if written else None, (index - 1) * months + 1, months)
        if index * months <= 12
        else None
    )
