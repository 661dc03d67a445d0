"""Reads a column of dates. Whether `03/04/2025` is in March or April is decided for all at once."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from sourcebook.text.dates import find_moments

LAST_SHORT_YEAR = 49
"""Two-digit years up to this one are in this century."""

_TIME = re.compile(
    r"(?i),?[ T](\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?(?:([ap])m)? ?(?:Z|UTC|[-+]\d\d:?\d\d)?$"
)
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_IN_DIGITS = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?")
_SHORT_YEAR = re.compile(r"(?<=[A-Za-z]-)\d\d$|(?<=\d [A-Za-z]{3} )\d\d$")


class WrittenDate(NamedTuple):
    """A date in ISO 8601 under each order of day and month, or None where that gives no date."""

    day_first: str | None
    month_first: str | None


def split_date(cell: str) -> WrittenDate | None:
    """Return the readings of a cell that holds one date with its year. A month stands for its first day."""
    time = _TIME.search(cell)
    readings = _read_day(cell[: time.start()] if time else cell)
    if not (readings and time):
        return readings
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "p") if time[4] else int(time[1])
    return WrittenDate(*(day and f"{day} {hour:02}:{time[2]}:{time[3] or '00'}" for day in readings))


def is_day_first(dates: Iterable[WrittenDate]) -> bool | None:
    """Return the order that more of the dates need, or None if each can be read in both."""
    lead = sum(bool(one.day_first) - bool(one.month_first) for one in dates)
    return lead > 0 if lead else None


@lru_cache(maxsize=4096)
def _read_day(text: str) -> WrittenDate | None:
    day_first = month_first = None
    if match := _IN_DIGITS.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), _full_year(match[4])
        day_first = _iso(year, second, first)
        # Only those who write the day first use dots, and `1.2.30` is a version.
        month_first = None if match[2] == "." else _iso(year, first, second)
        if match[2] == "." and len(text) < len("01.02.30"):
            return None
    elif match := _YEAR_FIRST.fullmatch(text):
        if match[3] or (text[4] != "." and len(match[2]) == 2):
            day_first = month_first = _iso(int(match[1]), int(match[2]), int(match[3] or 1))
    else:
        text = _SHORT_YEAR.sub(lambda year: str(_full_year(year[0])), _WEEKDAY.sub("", text))
        text = re.sub(r"^([A-Za-z]+)-", r"\1 ", text).replace(" ,", ",").title()
        text = re.sub(r"(?<=\d)(?:St|Nd|Rd|Th)\b", "", text)
        moment = next(iter(find_moments(text)), None)
        if moment and moment.year and moment.text == text and len(moment.readings) == 1:
            [(month, day)] = moment.readings
            day_first = month_first = _iso(moment.year, month or 1, day or 1)
    return WrittenDate(day_first, month_first) if day_first or month_first else None


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year <= LAST_SHORT_YEAR else 1900)


def _iso(year: int, month: int, day: int) -> str | None:
    with suppress(ValueError):
        return date(year, month, day).isoformat()
    return None
