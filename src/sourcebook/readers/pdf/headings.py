"""Decides which blocks are headings, and how they nest.

The outline is trusted first. Headings that it lacks are recognised by their font, and nest below its entries.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest

from sourcebook.readers.pdf.captions import CAPTION, is_units
from sourcebook.readers.positioned_text import DraftBlock, Style, union

MAX_WORDS = 16
MAX_NUMBERED_WORDS = 28
MAX_LETTERS = 250
PROSE_LETTERS = 60
NEAR_TOP = 3
MAX_LEVEL = 6
LARGER = 1.12
CROWDED = 5
"""This many headings in a row, with no text between, are a cover, an address or a list of names."""

_DIVISIONS = (
    (3, re.compile(r"(?:part [ivx]+|exhibit \d[\d.]*)(?:$|[.:]? ?[-–—.:] ?\w| [A-Z ]+$)|signatures$", re.I)),
    (2, re.compile(r"(?:Item|ITEM) \d+(?:\.\d\d|[A-C])?(?:[.:]| [-–—]| (?=[A-Z]))")),
    (1, re.compile(r"(?i:chapter|appendix|article) (?:\d+|[A-Z]|[IVXL]+)(?:$|[.:]?(?: [-–—])? [A-Z])")),
)
_SECTION = re.compile(r"(?:(?i:note|section) )?((?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2})*)[.:]?(?:$| (?=\D))")
_NOT_A_HEADING = re.compile(
    r"\(.*\)$|total\b.*\d|totals?:?$|/s/|by:|(?:note|tip|warning|caution|important|or|and|page):?$|.*\bcontinued\)?$"
    r"|.*(?:[$€£=@]|://|\d,\d{3}|\d%)|(?:\w+ \d\d?, \d{4})$",
    re.IGNORECASE,
)
_BARE_NUMBER = re.compile(r"(?:chapter|appendix|article|note|section) (?:\d+|[A-Z]|[IVXL]+)[.:]?", re.I)
# The statements in a set of accounts are all on one level, whatever their fonts.
_STATEMENT = re.compile(
    r"consolidated (?:balance sheets?|statements? of)|notes to .*financial statements|report of independent",
    re.I,
)
_WORD = re.compile(r"[^\W\d_]{2}")


@dataclass(frozen=True, slots=True)
class _OpenSection:
    """A heading whose section has not ended. One from the outline has no `rank`."""

    level: int
    rank: tuple[float, ...] | None
    number: tuple[str, ...] = ()


def mark_headings(drafts: list[DraftBlock], body: Style, sizes: Mapping[int, float]) -> list[DraftBlock]:
    """Promote the drafts that look like headings, and give them levels that never skip one.

    `sizes` is the size of each page's own text.
    """
    chosen = [
        draft.kind != "heading" and _looks_like_heading(draft, following, body, sizes[draft.page])
        for draft, following in zip_longest(drafts, drafts[1:])
    ]
    drafts, chosen = _join_stacked(drafts, chosen)
    _thin_crowds(drafts, chosen)
    path: list[_OpenSection] = []
    for at, draft in enumerate(drafts):
        if draft.kind == "heading":
            path = [above for above in path if above.rank is None and above.level < draft.level]
            path.append(_OpenSection(draft.level, None))
        elif chosen[at]:
            opens_page = at < NEAR_TOP or drafts[at - NEAR_TOP].page < draft.page
            own = _OpenSection(0, _rank(draft, opens_page), _number(draft.text))
            while path and not _encloses(path[-1], own):
                path.pop()
            path.append(own)
        else:
            continue
        draft.kind, draft.level = "heading", min(len(path), MAX_LEVEL)
    return drafts


def _division(text: str) -> int:
    return next((weight for weight, pattern in _DIVISIONS if pattern.match(text)), 0)


def _number(text: str) -> tuple[str, ...]:
    found = _SECTION.match(text)
    return tuple(found[1].split(".")) if found else ()


def _looks_like_heading(
    draft: DraftBlock, following: DraftBlock | None, body: Style, page_size: float
) -> bool:
    style, text = draft.style, draft.text
    if style is None or not _WORD.search(text) or len(text) > MAX_LETTERS:
        return False
    small, large = sorted((body.size, page_size))
    strong = style.size > LARGER * large or (style.bold and not body.bold and style.size > 0.85 * small)
    if text[0].islower():  # Only the name of a command or function, set large.
        return style.size > LARGER * large and style.bold and len(text.split()) <= 3 and _reads_as_name(text)
    if not strong and style.size < 0.95 * small:
        return False
    if _division(text):
        return len(text.split()) <= MAX_NUMBERED_WORDS and (strong or text.isupper() or _is_title_case(text))
    return _reads_as_name(text) and (
        strong or _is_plain_heading(draft, following, style.italic > body.italic)
    )


def _reads_as_name(text: str) -> bool:
    """Return whether words could name a section, unlike a sentence, a caption or a row of figures."""
    if len(text.split()) > MAX_WORDS or _NOT_A_HEADING.match(text) or CAPTION.match(text) or is_units(text):
        return False
    return not text.endswith((",", ";", "。")) and (not text.endswith((".", ":")) or _is_title_case(text))


def _is_plain_heading(draft: DraftBlock, following: DraftBlock | None, italic: bool) -> bool:
    """Recognise a heading in the body font: numbered, italic or in capitals, with text after it."""
    text = draft.text
    if text.endswith((".", ":")) or len(text.split()) > MAX_WORDS // 2 or following is None:
        return False
    if _number(text) and "." in text.split()[0] and _is_title_case(text) and text.split()[-1].isalpha():
        prose = following.kind == "paragraph" and len(following.text) > PROSE_LETTERS
        return len(_number(text)) > 1 or prose or len(_number(following.text)) > 1
    if draft.kind == "item" or following.text.isupper():
        return False
    if text.isupper():
        wordy = sum(map(str.isalpha, text)) > max(5, 0.7 * len(text))
        return wordy and (following.kind != "paragraph" or len(following.text) > PROSE_LETTERS / 2)
    return italic and (following.kind == "table" or len(following.text) > PROSE_LETTERS)


def _join_stacked(drafts: list[DraftBlock], chosen: list[bool]) -> tuple[list[DraftBlock], list[bool]]:
    """Make one heading of centred lines set close together, and of a number with the name below it."""
    kept: list[DraftBlock] = []
    flags: list[bool] = []
    for draft, flag in zip(drafts, chosen, strict=True):
        if flag and flags and flags[-1] and _is_stacked(kept[-1], draft):
            kept[-1].text += f" {draft.text}"
            kept[-1].box = union([kept[-1].box, draft.box])
        else:
            kept.append(draft)
            flags.append(flag)
    return kept, flags


def _is_stacked(upper: DraftBlock, lower: DraftBlock) -> bool:
    if upper.page != lower.page or not lower.style or _division(lower.text) or _number(lower.text):
        return False
    gap = (lower.box[1] - upper.box[3]) / lower.style.size
    if _BARE_NUMBER.fullmatch(upper.text):
        return 0 < gap + 1 < 4
    alike = upper.centred and lower.centred and upper.style == lower.style
    return alike and abs(gap) < 0.5 and len(upper.text + lower.text) < MAX_LETTERS / 2


def _is_title_case(text: str) -> bool:
    """Return whether most long words have capitals, as in a name and unlike a sentence."""
    long = [word for word in text.split() if len(word) > 3 and word[0].isalpha()]
    return sum(word[0].isupper() for word in long) > 0.7 * len(long) or not long


def _thin_crowds(drafts: list[DraftBlock], chosen: list[bool]) -> None:
    """Of many headings in a row, keep only the numbered ones and the last."""
    start = 0
    for at in range(len(drafts) + 1):
        if at < len(drafts) and chosen[at] and drafts[at].page == drafts[start].page:
            continue
        if at - start >= CROWDED:
            for index in range(start, at - 1):
                chosen[index] = bool(_division(drafts[index].text) or _number(drafts[index].text))
        start = at if at < len(drafts) and chosen[at] else at + 1


def _rank(draft: DraftBlock, opens_page: bool) -> tuple[float, ...]:
    """Return how prominent a heading is; a section runs until a heading of at least its rank."""
    if division := _division(draft.text):
        return (division,)
    if opens_page and _STATEMENT.search(draft.text):
        return (0.5,)
    style = draft.style or Style(0)
    depth = len(_number(draft.text))
    numbering = 1 / depth if depth else 0
    return 0, round(style.size), style.bold, numbering, draft.centred, draft.text.isupper(), not style.italic


def _encloses(above: _OpenSection, own: _OpenSection) -> bool:
    if above.rank is None or own.rank is None:
        return True
    if above.number and len(own.number) > 1:
        return above.number == own.number[: len(above.number)] != own.number
    return above.rank > own.rank
