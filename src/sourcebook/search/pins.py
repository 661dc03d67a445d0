"""Follows a pin to where its words are now.

The store keeps no earlier text, so all that is known of a pinned passage is its hash and, if the caller
has them, the words that were quoted from it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, takewhile

from sourcebook.backends.store.view import View
from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.records import Resolution
from sourcebook.text.inline import visible_text
from sourcebook.text.limits import check_text
from sourcebook.text.passages import citation_of, digest_of, parse_citation
from sourcebook.text.units import units

REACH = 200
"""A passage that was cut differently is looked for this many passages to each side of its old place."""
_LONGEST_RUN = 40
"""In sentences, rows and other units. With `REACH`, it bounds the time and the odds of a chance match."""
_JOINTS = ("\n\n", "\n", " ")
"""The text that may have joined two passages before they were cut apart."""


def resolve_pin(view: View, pin: str, quote: str | None = None) -> Resolution:
    """Find a pinned passage. Text that an edit removed is `changed`, even if another document has it."""
    doc_id, ordinal, digest = parse_citation(check_text("The pin", pin).strip()) or ("", 0, None)
    if digest is None:
        raise InvalidArgumentError(
            f"{pin!r} is not a pin. Use a hit's `pin`, which ends in a hash: `on-call.md#2~9f2c1a7e`."
        )
    places = sorted(view.places_of(digest), key=lambda place: abs(place[1] - ordinal))
    if own := [at for holder, at in places if holder == doc_id]:
        return Resolution("current" if own[0] == ordinal else "moved", citation_of(doc_id, own[0]))
    if view.document(doc_id) is None:
        if not places:
            return Resolution("deleted", None)
        notice = (
            f"Since this was cited, {doc_id!r} was deleted or renamed. "
            f"The same words stand in another document, {places[0][0]!r}."
        )
        return Resolution("moved", citation_of(*places[0]), notice=notice)
    texts = [passage.chunk.text for passage in view.passages_of(doc_id)]
    found = _place_of_run(texts, ordinal, digest)
    if quote is not None:
        quoted = _place_of_quote(texts, ordinal if found is None else found, check_text("The quote", quote))
        found = found if quoted is None else quoted
    if found is None:
        return Resolution("changed", None)
    notice = (
        f"Since this was cited, {doc_id!r} was edited or replaced. "
        "The cited words still stand, but the text around them has changed."
    )
    return Resolution("moved", citation_of(doc_id, found), notice=notice)


def follow(view: View, citation: str, quote: str | None = None) -> tuple[str, int, str | None]:
    """Return the document and ordinal that a pin now leads to, and a notice if its passage was edited.

    A bare citation leads to what it names, and a document's id to its first passage.
    """
    doc_id, ordinal, digest = parse_citation(citation) or (citation, 0, None)
    if digest is None:
        return doc_id, ordinal, None
    now = resolve_pin(view, citation, quote)
    if place := parse_citation(now.citation or ""):
        return place[0], place[1], now.notice
    fate = "was deleted" if now.status == "deleted" else "has changed, and no longer has that passage"
    raise NotFoundError(f"Since this was cited, {doc_id!r} {fate}. Search or ask again.")


def _nearest_first(count: int, ordinal: int) -> list[int]:
    return sorted(range(count), key=lambda at: abs(at - ordinal))


def _place_of_quote(texts: Sequence[str], ordinal: int, quote: str) -> int | None:
    """Return the nearest passage in which the quote's visible words start. `14` is not in `140`."""
    words = " ".join(visible_text(quote).split())
    if not words:
        return None
    before = r"(?<!\w)(?<!\d[.,])" if words[0].isalnum() and words[0].isascii() else ""
    after = r"(?!\w|[.,]\d)" if words[-1].isalnum() and words[-1].isascii() else ""
    pattern = re.compile(before + re.escape(words) + after)
    lines = [" ".join(visible_text(text).split()) for text in texts]
    for at in _nearest_first(len(lines), ordinal):
        pair = " ".join(lines[at : at + 2])
        match = pattern.search(pair) if words in pair else None
        if match and match.start() < len(lines[at]):
            return at
    return None


def _place_of_run(texts: Sequence[str], ordinal: int, digest: str) -> int | None:
    """Return the nearest passage in which a run of whole sentences or rows with that hash starts."""
    for at in _nearest_first(len(texts), ordinal)[: 2 * REACH + 1]:
        # A document's first passage opens with its title, which a new first section takes over.
        leads = ("", *_opening_headings(texts[at]), *(_opening_headings(texts[0]) if ordinal == 0 else ()))
        following = texts[at + 1] if at + 1 < len(texts) else ""
        if any(digest in _run_digests(lead, texts[at], following) for lead in dict.fromkeys(leads)):
            return at
    return None


def _opening_headings(text: str) -> Iterator[str]:
    """Yield the first heading line of a passage, then the first two, and so on."""
    headings = takewhile(lambda block: block.startswith("#"), text.split("\n\n")[:-1])
    return accumulate(f"{heading}\n\n" for heading in headings)


@lru_cache(maxsize=2048)
def _run_digests(lead: str, text: str, following: str) -> str:
    """Return the hashes of the runs that start in `text`, each prefixed with `lead`, joined by spaces.

    They are cached, as one compact string, because a wiki page resolves many pins of one document.
    """
    own, later = units(text), units(following)
    digests = []
    for first, unit in enumerate(own):
        if lead and first and own[first - 1].block == unit.block:
            continue
        inside = own[first : first + _LONGEST_RUN]
        runs = [text[unit.start : last.end] for last in inside]
        for last in later[: _LONGEST_RUN - len(inside)]:
            runs += [text[unit.start :] + joint + following[: last.end] for joint in _JOINTS]
        digests += [digest_of(lead + run) for run in runs]
    return " ".join(digests)
