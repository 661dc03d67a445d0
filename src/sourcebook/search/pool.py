"""Builds the candidates of semantic, hybrid and reranked searches. Their number is the same on every page."""

from itertools import islice
from typing import TYPE_CHECKING

from sourcebook.backends.store.corpus import SearchSnapshot
from sourcebook.backends.store.rows import Selection
from sourcebook.records import Fusion
from sourcebook.search.fusion import fuse, keyword_share
from sourcebook.search.lexical import CONTENTS_WEIGHT, Bm25, Matches, match
from sourcebook.search.scores import Places, Scores, in_order

if TYPE_CHECKING:
    from sourcebook.search.semantic import Cosines

POOL = 100
"""How many candidates the keyword ranking and the vector ranking each contribute."""
PHRASE_POOL = 2000
FEEDBACK_PASSAGES = 5
FEEDBACK_WEIGHT = 0.5


def by_meaning(reading: SearchSnapshot, bm25: Bm25, cosines: "Cosines", selection: Selection) -> Scores:
    """Return the nearest chunks by cosine. If the query has a quoted phrase, they must contain it."""
    near = cosines.of(_matches(reading, bm25, selection).best) if bm25.phrases else cosines.nearest(POOL)
    return _by_cosine(near, cosines.places)


def by_both(
    reading: SearchSnapshot,
    bm25: Bm25,
    cosines: "Cosines",
    selection: Selection,
    method: Fusion,
    pending: float,
) -> Scores:
    """Fuse the keyword and vector rankings, move the query toward the best passages, and fuse again.

    `pending` is the share of the chunks that have no vector. Keywords get that much of the vectors' weight,
    or the nearest of a few embedded chunks would crowd out the matches among the rest.
    """
    if not bm25.phrases:
        cosines.begin()
    matches = _matches(reading, bm25, selection)
    keyword = dict(islice(matches.best.items(), POOL))
    coverage = bm25.coverage(matches.postings[at] for at in islice(keyword, 1))
    share = keyword_share(coverage, has_identifier=bm25.has_identifier)
    share += (1 - share) * pending
    near = cosines.of(matches.best) if bm25.phrases else cosines.nearest(POOL)
    places = matches.postings | cosines.places
    first = in_order(fuse(keyword, _by_cosine(near, places), method, POOL, share), places)
    # In a handful of passages, the best five are no evidence of what the query is about.
    if method == "rank" or len(first) < POOL:
        return first
    moved = cosines.toward(first, islice(first, FEEDBACK_PASSAGES), FEEDBACK_WEIGHT)
    second = fuse(keyword, _by_cosine(moved, places), method, POOL, share)
    return in_order(dict.fromkeys(first, 0.0) | second, places)


def _matches(reading: SearchSnapshot, bm25: Bm25, selection: Selection) -> Matches:
    return match(reading, bm25, selection, PHRASE_POOL if bm25.phrases else POOL, count_unfiltered=False)


def _by_cosine(cosines: Scores, places: Places) -> Scores:
    """Rank the nearest, and lower table-of-contents lines without pushing them out of the pool."""
    best = in_order(cosines, places, POOL)
    floor = min(best.values()) if len(best) == POOL else 0.0
    lowered = {
        at: min(score, floor + (score - floor) * CONTENTS_WEIGHT)
        for at, score in best.items()
        if places[at].is_contents
    }
    return in_order(best | lowered, places) if lowered else best
