"""Builds the candidates of semantic, hybrid and reranked searches. Their number is the same on every page."""

from functools import cache
from typing import TYPE_CHECKING

from sourcebook.backends.store.corpus import SearchSnapshot
from sourcebook.backends.store.rows import Posting, Selection
from sourcebook.records import Fusion
from sourcebook.search.fusion import fuse, keyword_share
from sourcebook.search.lexical import Bm25, match
from sourcebook.search.scores import Scores, best_of, in_order
from sourcebook.text.bm25 import CONTENTS_WEIGHT

if TYPE_CHECKING:
    from sourcebook.search.semantic import Cosines

POOL = 100
"""How many candidates the keyword ranking and the vector ranking each contribute."""
PHRASE_POOL = 2000
FEEDBACK_PASSAGES = 5
FEEDBACK_WEIGHT = 0.5


def by_meaning(reading: SearchSnapshot, bm25: Bm25, cosines: "Cosines", selection: Selection) -> Scores:
    """Return the nearest chunks by cosine. If the query has a quoted phrase, they must contain it."""
    if bm25.phrases:
        near = cosines.of(match(reading, bm25, selection, PHRASE_POOL, count_unfiltered=False).best)
    else:
        near = cosines.nearest(POOL)
    return _demoted(best_of(reading, near, POOL), cosines)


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
    if bm25.phrases:
        matches = match(reading, bm25, selection, PHRASE_POOL, count_unfiltered=False).best
        near = cosines.of(matches)
    else:
        cosines.begin()
        nearest = cache(lambda: cosines.nearest(POOL))
        matches = match(reading, bm25, selection, POOL, count_unfiltered=False, meanwhile=nearest).best
        near = nearest()
    keyword = best_of(reading, matches, POOL)
    coverage = bm25.coverage(_posting(reading, at) for at in best_of(reading, keyword, 1))
    share = keyword_share(coverage, has_identifier=bm25.has_identifier)
    share += (1 - share) * pending

    def fused(by_cosine: Scores) -> Scores:
        sides = [keyword, _demoted(best_of(reading, by_cosine, POOL), cosines)]
        if method == "rank":
            sides = [in_order(reading, side, POOL) for side in sides]
        return fuse(sides[0], sides[1], method, POOL, share)

    first = fused(near)
    # In a handful of passages, the best five are no evidence of what the query is about.
    if method == "rank" or len(first) < POOL:
        return first
    leaders = in_order(reading, first, FEEDBACK_PASSAGES)
    return dict.fromkeys(first, 0.0) | fused(cosines.toward(first, leaders, FEEDBACK_WEIGHT))


def _posting(reading: SearchSnapshot, chunk_id: int) -> Posting:
    known = reading.places.get(chunk_id)
    return known if isinstance(known, Posting) else reading.view.postings([chunk_id])[0]


def _demoted(nearest: Scores, cosines: "Cosines") -> Scores:
    """Lower the scores of table-of-contents lines, without pushing them out of the pool."""
    floor = min(nearest.values()) if len(nearest) == POOL else 0.0
    lines = cosines.contents & nearest.keys()
    return nearest | {at: min(nearest[at], floor + (nearest[at] - floor) * CONTENTS_WEIGHT) for at in lines}
