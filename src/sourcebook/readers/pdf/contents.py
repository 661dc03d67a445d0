"""Finds tables of contents and indexes, whose lines only point to pages."""

import re
from itertools import pairwise

from sourcebook.readers.positioned_text import PageLine

MIN_ENTRIES = 3
MIN_INDEX_ENTRIES = 8
MAX_LINES_BETWEEN = 4
RISING_SHARE = 0.8

_TITLE = re.compile(
    r"(?:table of |list of )?(?:contents|figures|tables)|(?:form \S+ )?index(?: to .{3,60})?|page(?: no\.?)?"
    r"|inhalt(?:sverzeichnis)?|sommaire|table des matières|[íi]ndice|contenido|目次|目录",
    re.IGNORECASE,
)
_HEADS_ENTRIES = re.compile(r"(?:part [ivx]+\.?)? ?(?:page(?: no\.?)?)?", re.IGNORECASE)
_PAGE = re.compile(r"(?:[A-Z]-)?(\d{1,4})|[ivxl]{1,6}")
_SECTION_NUMBER = re.compile(r"\d+\.\d|(?:item|chapter|part|note|section|article) \w+", re.IGNORECASE)
_INDEX_ENTRY = re.compile(r".*[^\W\d].{0,3}?(?:, \d{1,3}(?:[-–]\d{1,3})?f{0,2})+,?")


def contents_span(lines: list[PageLine], *, expected: bool) -> tuple[int, int] | None:
    """Return the start and end of the lines that list pages, if any do.

    Names beside rising numbers could also be data. They count only under a title such as "Contents", with
    section numbers, or if `expected`, which means that the page has dot leaders or follows a contents page.
    """
    indexed = [
        at for at, line in enumerate(lines) if line.text[-1].isdigit() and _INDEX_ENTRY.fullmatch(line.text)
    ]
    if len(indexed) >= MIN_INDEX_ENTRIES and 2 * len(indexed) > indexed[-1] - indexed[0]:
        return indexed[0], indexed[-1] + 1
    for entries in _clusters([at for at, line in enumerate(lines) if _is_entry(line)]):
        start, end = entries[0], entries[-1] + 1
        rising = _mostly_rise([_page_of(lines[at]) for at in entries])
        alphabetical = _mostly_rise([ord(lines[at].text[0].lower()[0]) for at in entries])
        titled = any(
            _TITLE.fullmatch(run.text) for line in lines[max(start - 6, 0) : start] for run in line.runs
        )
        numbered = 2 * sum(bool(_SECTION_NUMBER.match(lines[at].text)) for at in entries) > len(entries)
        if (rising and (titled or numbered or expected)) or (alphabetical and expected):
            while start and _HEADS_ENTRIES.fullmatch(lines[start - 1].text):
                start -= 1
            return start, end
    return None


def _mostly_rise(values: list[int]) -> bool:
    return sum(before <= after for before, after in pairwise(values)) >= RISING_SHARE * (len(values) - 1)


def _is_entry(line: PageLine) -> bool:
    """Return whether a line is an optional section number, a name, and a separate page number."""
    if not 2 <= len(line.runs) <= 4 or not _PAGE.fullmatch(line.runs[-1].text):
        return False
    name = line.runs[-2]
    return not name.is_amount and any(letter.isalpha() for letter in name.text)


def _page_of(line: PageLine) -> int:
    found = _PAGE.fullmatch(line.runs[-1].text)
    return int(found[1]) if found and found[1] else 0


def _clusters(entries: list[int]) -> list[list[int]]:
    clusters: list[list[int]] = []
    for at in entries:
        if not clusters or at - clusters[-1][-1] > MAX_LINES_BETWEEN + 1:
            clusters.append([])
        clusters[-1].append(at)
    return [cluster for cluster in clusters if len(cluster) >= MIN_ENTRIES]
