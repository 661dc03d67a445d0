"""Finds a quote in a passage, and the passages around it in its section, slide or page."""

import re
from dataclasses import dataclass
from itertools import takewhile

from sourcebook.backends.store.rows import Passage
from sourcebook.backends.store.view import View
from sourcebook.errors import NotFoundError
from sourcebook.records import Hit
from sourcebook.search import lookup
from sourcebook.search.hits import hit_of, quoting
from sourcebook.search.pins import follow
from sourcebook.text.inline import visible_text, written_span

NEIGHBOURS = 6
"""At most this many passages on each side."""


@dataclass(frozen=True, slots=True)
class PassageContext:
    """A passage with its neighbours.

    `hit.location` is that of the quote. `previous` and `next` pin the nearest passages that are not shown.
    """

    hit: Hit
    before: list[Hit]
    after: list[Hit]
    previous: str | None
    next: str | None
    page_count: int | None
    has_original: bool
    notice: str | None
    """What became of the pinned passage, if the words were found in another."""


def context_around(view: View, citation: str, quote: str | None) -> PassageContext:
    doc_id, ordinal, notice = follow(view, citation, quote)
    passage = _passage_at(view, doc_id, ordinal)
    hit, (start, end) = hit_of(passage, view.key.scope), extent_of(passage, quote)
    around = lookup.read_passage(view, hit.citation, NEIGHBOURS + 1)
    earlier = [one for one in reversed(around) if one.ordinal < hit.ordinal]
    later = [one for one in around if one.ordinal > hit.ordinal]
    before, after = (
        list(takewhile(lambda one: _part(one) == _part(hit), side[:NEIGHBOURS])) for side in (earlier, later)
    )
    document = view.existing_document(hit.doc_id)
    return PassageContext(
        quoting(hit, passage, start, end),
        before[::-1],
        after,
        next((one.pin for one in earlier[len(before) :]), None),
        next((one.pin for one in later[len(after) :]), None),
        document.page_count,
        document.original_id is not None,
        notice,
    )


def cited(view: View, citation: str, quote: str | None) -> Passage:
    """Return the passage that a citation names, or the one that now holds a pin's words."""
    doc_id, ordinal, _ = follow(view, citation, quote)
    return _passage_at(view, doc_id, ordinal)


def _passage_at(view: View, doc_id: str, ordinal: int) -> Passage:
    view.existing_document(doc_id)
    found = view.passages_of(doc_id, ordinal, ordinal)
    if not found:
        raise NotFoundError(f"{doc_id!r} has no passage {ordinal}. Search or ask again.")
    return found[0]


def extent_of(passage: Passage, quote: str | None) -> tuple[int, int]:
    """Return the quote's offsets in the passage, ignoring spacing and markup, or else the whole passage's."""
    text, words = passage.chunk.text, visible_text(quote or "").split()
    fits = 0 < sum(map(len, words)) <= len(text)
    found = re.search(r"\s+".join(map(re.escape, words)), visible_text(text)) if fits else None
    return written_span(text, *found.span()) if found else (0, len(text))


def _part(hit: Hit) -> object:
    """Return the slide, page or section of a hit. Passages that share it are shown together."""
    at = hit.location
    return at.file, at.message, at.slide or hit.page or (at.sheet, hit.headings)
