"""Splits plain text into numbered lines on pages, keeping running headers and footers only once."""

import re
from collections import Counter
from typing import NamedTuple

# Headers may alternate between odd and even pages, and the first page often has none.
MIN_RUNNING_SHARE = 0.3
MIN_RUNNING_PAGES = 2

_RFC_FOOTER = re.compile(r"\S {2,}\[Page \w+\]$")
_PAGE_NUMBER = re.compile(
    r"(?<=page )\d{1,4}\b|(?<=^- )\d{1,4}(?= -$)|^\d{1,4}(?= {3}|$)|(?<= {3})\d{1,4}$", re.IGNORECASE
)

# Whether a line is at the top of its page, and its text.
_Form = tuple[bool, str]


class TextLine(NamedTuple):
    """A line with tabs expanded and no trailing space. `running` marks a page's header or footer."""

    text: str
    number: int
    page: int | None = None
    running: bool = False

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())


def lines_of(text: str) -> tuple[list[TextLine], int | None]:
    """Return the lines and the page count, which is None without page breaks. A blank line ends each page."""
    pages = _pages(text)
    if len(pages) == 1:
        return pages[0], None
    edges = [_edges(page, number) for number, page in enumerate(pages)]
    counts = Counter(key for keys in edges for forms in keys.values() for key in forms)
    needed = max(MIN_RUNNING_PAGES, MIN_RUNNING_SHARE * len(pages))
    seen: set[_Form] = set()
    lines = []
    for number, (page, keys) in enumerate(zip(pages, edges, strict=True), 1):
        for index, line in enumerate(page):
            key = next((form for form in keys.get(index, ()) if counts[form] >= needed), None)
            if key is None:
                lines.append(TextLine(line.text, line.number, number))
            elif key not in seen:
                seen.add(key)
                lines.append(TextLine(line.text, line.number, number, running=True))
        lines.append(TextLine("", page[-1].number, number))
    return lines, len(pages)


def _pages(text: str) -> list[list[TextLine]]:
    pages: list[list[TextLine]] = [[]]
    # Copying an RFC through a browser or editor often strips its form feeds and leaves the footers.
    by_footer = "\f" not in text
    for number, source in enumerate(text.split("\n"), 1):
        for index, part in enumerate(source.split("\f")):
            if index:
                pages.append([])
            pages[-1].append(TextLine(part.expandtabs().rstrip(), number))
        if by_footer and _RFC_FOOTER.search(pages[-1][-1].text):
            pages.append([])
    while len(pages) > 1 and not any(line.text for line in pages[-1]):
        pages.pop()
    return pages


def _edges(page: list[TextLine], number: int) -> dict[int, list[_Form]]:
    """Return the first and last lines of a page, by index: as written, and as they would read on any page."""

    def forms(index: int) -> list[_Form]:
        text = page[index].text.strip()
        # Only numbers that rise with the page number compare as equal, so that totals stay distinct.
        neutral = _PAGE_NUMBER.sub(lambda found: f"#{int(found[0]) - number}", text)
        return [(index == filled[0], " ".join(form.split())) for form in dict.fromkeys((text, neutral))]

    filled = [index for index, line in enumerate(page) if line.text]
    return {index: forms(index) for index in (filled[0], filled[-1])} if len(filled) > 1 else {}
