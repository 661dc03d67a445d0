"""Reads a value that is a date, at any precision from a year to an instant."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import NamedTuple

_LONGEST = 80
_YEAR_OR_MONTH = re.compile(r"([12]\d{3})(?:[-/](\d\d?))?", re.ASCII)
_NUMERIC = re.compile(r"(\d{4})[-/.:](\d\d?)[-/.:](\d\d?)(?:[T ]+(\d\d?)(:.*))?", re.ASCII | re.IGNORECASE)
_PDF = re.compile(r"D:(\d{8})(?:(\d{4,6})(Z|[+-]\d\d)?'?(\d\d)?'?(?:00'?)?)?", re.ASCII)
_WEEKDAY = re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?", re.IGNORECASE)


class Period(NamedTuple):
    """The time from `start` up to, but without, `end`. A time zone is kept where one was written."""

    start: datetime
    end: datetime
    text: str
    """In ISO 8601, as precise as it was written."""

    def locate(self, moment: datetime) -> int:
        """Return -1, 0 or 1 for a moment before, within or after the period.

        Unless both have a zone, they are compared as written: 00:30+01:00 on 1 March is in March.
        """
        start, end = self.start, self.end
        if not (moment.tzinfo and start.tzinfo):
            moment, start, end = (one.replace(tzinfo=None) for one in (moment, start, end))
        return (moment >= end) - (moment < start)

    @property
    def order(self) -> float:
        """A key that sorts by start. A time without a zone counts as UTC."""
        return self.start.replace(tzinfo=self.start.tzinfo or UTC).timestamp()


def period_of(value: object) -> Period | None:
    """Return None for what is no date, and for one such as `03/04/2025` that can be read in two ways."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if isinstance(value, str | int | date) and len(text) <= _LONGEST:
        for read in (_year_or_month, _iso, _mail, _in_words):
            with suppress(ValueError, OverflowError):
                if period := read(text):
                    return period
    return None


def date_line(value: object) -> str:
    """Return the line that stands above a quotation to give its document's date."""
    period = period_of(value)
    return f"Dated {period.text.partition('T')[0]}:" if period else "Undated:"


def _year_or_month(text: str) -> Period | None:
    if not (found := _YEAR_OR_MONTH.fullmatch(text)):
        return None
    year = int(found[1])
    if found[2]:
        return _month(year, int(found[2]))
    return Period(datetime(year, 1, 1), datetime(year + 1, 1, 1), found[1])


def _iso(text: str) -> Period | None:
    """Read ISO 8601, and the spellings of YAML, EXIF and PDF that differ from it only in punctuation."""
    if found := _PDF.fullmatch(text):
        day, clock, zone, minutes = found.groups("")
        text = f"{day}T{clock}{zone}{minutes * (len(zone) > 1)}" if clock else day
    elif found := _NUMERIC.fullmatch(text):
        text = f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}"
        if found[4]:
            text += f"T{found[4]:0>2}{re.sub('UTC|GMT', 'Z', found[5].upper()).replace(' ', '')}"
    moment = datetime.fromisoformat(text)
    return _instant(moment) if "T" in text else _day(moment)


def _mail(text: str) -> Period | None:
    """Read the date of a mail or HTTP header."""
    return (
        _instant(parsedate_to_datetime(text)) if re.search(r"\d{4} \d\d:\d\d(?!.*[AaPp][Mm])", text) else None
    )


def _in_words(text: str) -> Period | None:
    from sourcebook.text.dates import find_moments

    for moment in find_moments(text)[:1]:
        readings = [(month, day) for month, day in moment.readings if month and month <= 12]
        if moment.year and len(readings) == 1 and _WEEKDAY.fullmatch(text[: moment.start]):
            month, day = readings[0]
            return _day(datetime(moment.year, month, day)) if day else _month(moment.year, month)
    return None


def _month(year: int, month: int) -> Period:
    return Period(
        datetime(year, month, 1), datetime(year + month // 12, month % 12 + 1, 1), f"{year}-{month:02}"
    )


def _day(start: datetime) -> Period:
    return Period(start, start + timedelta(days=1), start.date().isoformat())


def _instant(moment: datetime) -> Period:
    start = moment.replace(microsecond=0)
    return Period(start, start + timedelta(seconds=1), start.isoformat().replace("+00:00", "Z"))
