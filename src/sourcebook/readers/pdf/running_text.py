"""Finds running headers, footers, page numbers and watermarks by their repetition, and keeps each once."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

from sourcebook.readers.positioned_text import DraftBlock, PageLine, PageText, Style

EDGE_LINES = 3
MIN_PAGES = 3
NEARBY_PAGES = 2
SET_APART = 1.6
LARGEST = 1.3
"""Running text is at most this many times the body's size. Larger repeats are the titles of slides."""

_ROMAN = r"(?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3})(?<=[ivxl])"
_NUMERAL = re.compile(rf"\d{{1,5}}|^{_ROMAN}(?!\w)|(?<!\w){_ROMAN}$")
_FOLIO = re.compile(rf"[-–—\s]*(?:page )?(?:(?:\w{{1,2}}-)?\d+|{_ROMAN})(?: ?(?:of|/) ?\d+)?[-–—\s]*", re.I)
_ROMAN_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50}


def take_running(pages: list[PageText], lines: list[list[PageLine]], body: Style) -> list[list[DraftBlock]]:
    """Remove running text from the pages, and return the first occurrence of each, page by page."""
    edges = [
        [[(line, list(_keys(page, line, body))) for line in side] for side in _edges(own)]
        for page, own in zip(pages, lines, strict=True)
    ]
    showings: defaultdict[Hashable, set[int]] = defaultdict(set)
    for page, sides in zip(pages, edges, strict=True):
        for key in (key for side in sides for _, keys in side for key in keys):
            showings[key].add(page.number)

    def repeats(key: Hashable, number: int) -> bool:
        near = sum(abs(other) > 0 and number + other in showings[key] for other in _NEAR)
        return near > 0 and len(showings[key]) >= min(MIN_PAGES, len(pages))

    kept: list[list[DraftBlock]] = []
    seen: set[str] = set()
    for page, own, sides in zip(pages, lines, edges, strict=True):
        kept.append([])
        for side, step in zip(sides, (1, -1), strict=True):
            matches = [[key for key in keys if repeats(key, page.number)] for _, keys in side]
            count = _running_count(
                own[::step], next((at for at, m in enumerate(matches) if not m), len(side))
            )
            for (line, _), keys in zip(side[:count], matches, strict=False):
                own.remove(line)
                if (wording := min((key[0] for key in keys if key[0]), default=line.text)) not in seen:
                    seen.add(wording)
                    kept[-1].append(DraftBlock("paragraph", line.text, page.number, line.box, running=True))
    _thin_asides(pages)
    return kept


_NEAR = range(-NEARBY_PAGES, NEARBY_PAGES + 1)


def _edges(lines: list[PageLine]) -> tuple[list[PageLine], list[PageLine]]:
    """Return the first and the last lines of a page, each from the edge inward."""
    count = min(EDGE_LINES, len(lines) // 2)
    return lines[:count], lines[::-1][:count]


def _keys(page: PageText, line: PageLine, body: Style) -> Iterator[tuple[str, int | None, int]]:
    """Yield what a line shares with its repeats: its wording, its number's offset from the page's, its place.

    Only a number that counts with the pages may differ, so rows of figures never look alike.
    """
    folio = _FOLIO.fullmatch(line.text)
    if not folio and (not page.in_margin(line.baseline) or line.size > LARGEST * body.size):
        return
    place = 0 if folio else 1 + (line.baseline > page.height / 2)
    yield line.text, None, place
    for numeral in _NUMERAL.finditer(line.text):
        offset = _value(numeral[0]) - page.number
        outermost = numeral[0] in (line.runs[0].text, line.runs[-1].text)
        if outermost or not line.style.bold or "page" in line.text.lower():
            yield f"{line.text[: numeral.start()]}#{line.text[numeral.end() :]}", offset, place
        if outermost and len(line.runs) <= 2:
            yield "", offset, 0  # A page number, perhaps beside the name of the current section.


def _value(numeral: str) -> int:
    if numeral.isdecimal():
        return int(numeral)
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-one if one < after else one for one, after in zip(values, [*values[1:], 0], strict=True))


def _running_count(inward: list[PageLine], repeated: int) -> int:
    """Count the repeated lines at an edge that are set apart from the body, unlike a table's header."""
    for count in range(min(repeated, len(inward) - 1), 0, -1):
        line, inner = inward[count - 1], inward[count]
        aligned = len(line.runs) == len(inner.runs) > 1 and all(
            run.overlaps(other.left, other.right) for run, other in zip(line.runs, inner.runs, strict=True)
        )
        if _FOLIO.fullmatch(line.text) or (abs(inner.drop(line)) > SET_APART and not aligned):
            return count
    return 0


def _thin_asides(pages: list[PageText]) -> None:
    """Remove sideways text that repeats the same words in the same place, keeping the first."""
    seen = set()
    for page in pages:
        keys = [(text, round(box[0]), round(box[1])) for text, box in page.asides]
        page.asides = [aside for aside, key in zip(page.asides, keys, strict=True) if key not in seen]
        seen.update(keys)
