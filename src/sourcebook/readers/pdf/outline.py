"""Matches the entries of a PDF's outline to the blocks that show them."""

import re
import unicodedata
from collections import defaultdict

from sourcebook.readers.pdf.document import Bookmark
from sourcebook.readers.positioned_text import DraftBlock, union

MAX_BLOCKS = 3
MAX_HEADING_LETTERS = 300

_NUMBERING = re.compile(
    r"(?:(?i:chapter|appendix|part|section) )?(?:[\d.]*\d|[A-Z](?:\.\d+)*|[IVX]+)[.:]?(?: |$)"
)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def apply_outline(drafts: list[DraftBlock], bookmarks: list[Bookmark]) -> list[DraftBlock]:
    """Make headings of the blocks that the outline names.

    An entry that no block shows is added where it points, but only if most entries are shown: an outline
    of file names or page numbers describes nothing.
    """
    pages: defaultdict[int, list[DraftBlock]] = defaultdict(list)
    for draft in drafts:
        pages[draft.page].append(draft)
    missing = [mark for mark in bookmarks if not _promote(pages[mark.page], mark)]
    if 2 * len(missing) < len(bookmarks):
        for mark in missing:
            _insert(pages[mark.page], mark)
    return [draft for number in sorted(pages) for draft in pages[number]]


def _key(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKC", text).casefold())


def _spellings(text: str) -> set[str]:
    """Return a heading with and without its number, since outlines and pages often differ in that."""
    numbering = _NUMBERING.match(text)
    return {_key(text), _key(text[numbering.end() :] if numbering else text)} - {""}


def _promote(page: list[DraftBlock], mark: Bookmark) -> bool:
    """Turn the block, or the few neighbours, that spell an entry into one heading."""
    wanted = _spellings(mark.title)
    found = []
    for start in range(len(page)):
        text = ""
        for end, draft in enumerate(page[start : start + MAX_BLOCKS], start + 1):
            if draft.kind in ("heading", "table", "contents") or draft.running:
                break
            if len(text := f"{text} {draft.text}".strip()) > MAX_HEADING_LETTERS:
                break
            if wanted & _spellings(text):
                found.append((start, end, text))
                break
    if not found:
        return False
    start, end, text = min(found, key=lambda m: (abs(page[m[1] - 1].box[1] - (mark.top or 0)), -m[0]))
    # A number set above the name belongs to it, but a page number that happens to be there does not.
    start, end, text = next(
        m for m in found if m[1] == end and (m[0] >= start or page[m[0]].text[0].isalpha())
    )
    box = union(draft.box for draft in page[start:end])
    page[start:end] = [DraftBlock("heading", text, mark.page, box, page[end - 1].style, mark.level)]
    return True


def _insert(page: list[DraftBlock], mark: Bookmark) -> None:
    """Add an entry before the block that opens with it, or else the first below the point it leads to."""
    key = _key(mark.title)
    opening = [at for at, draft in enumerate(page) if _key(draft.text[:MAX_HEADING_LETTERS]).startswith(key)]
    below = [at for at, draft in enumerate(page) if draft.box[3] > (mark.top or 0) and not draft.running]
    if places := [at for at in opening if at in below] or below:
        page.insert(
            places[0], DraftBlock("heading", mark.title, mark.page, page[places[0]].box, level=mark.level)
        )
