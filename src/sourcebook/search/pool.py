"""Builds the candidates of semantic, hybrid and reranked searches. Their number is the same on every page."""

from typing import TYPE_CHECKING

from sourcebook.backends.store.corpus import SearchSnapshot
from sourcebook.backends.store.rows import Selection
from sourcebook.records import Fusion
from sourcebook.search.fusion import fuse, keyword_share
from sourcebook.search.lexical import CONTENTS_WEIGHT, Bm25, Scored, in_order, match

if TYPE_CHECKING:
    from sourcebook.search.semantic import Cosines

POOL = 100
"""How many candidates the keyword ranking and the vector ranking each contribute."""
PHRASE_POOL = 2000
FEEDBACK_PASSAGES = 5
FEEDBACK_WEIGHT = 0.5


def by_meaning(reading: SearchSnapshot, bm25: Bm25, cosines: "Cosines", selection: Selection) -> list[Scored]:
    """Return the nearest chunks by cosine. If the query has a quoted phrase, they must contain it."""
    holders = _matches(reading, bm25, selection) if bm25.phrases else []
    return _nearest(reading, bm25, cosines, holders)


def _matches(reading: SearchSnapshot, bm25: Bm25, selection: Selection) -> list[Scored]:
    return match(reading, bm25, selection, PHRASE_POOL if bm25.phrases else POOL, count_unfiltered=False).best


def _nearest(reading: SearchSnapshot, bm25: Bm25, cosines: "Cosines", matches: list[Scored]) -> list[Scored]:
    """Return the nearest chunks. If the query has a phrase, look only among its keyword `matches`."""
    postings = {posting.id: posting for _, posting in matches}
    scores = cosines.of(postings) if bm25.phrases else cosines.nearest(POOL)
    postings |= {posting.id: posting for posting in reading.view.postings(scores.keys() - postings.keys())}
    return _demoted(in_order(Scored(score, postings[chunk_id]) for chunk_id, score in scores.items())[:POOL])


def by_both(
    reading: SearchSnapshot, bm25: Bm25, cosines: "Cosines", selection: Selection, method: Fusion
) -> list[Scored]:
    """Fuse the keyword and vector rankings, move the query toward the best passages, and fuse again."""
    if not bm25.phrases:
        cosines.begin()
    matches = _matches(reading, bm25, selection)
    keyword = matches[:POOL]
    coverage = bm25.coverage(item.posting for item in keyword[:1])
    share = keyword_share(coverage, has_identifier=bm25.has_identifier)
    first = _fused(keyword, _nearest(reading, bm25, cosines, matches), method, share)
    # In a handful of passages, the best five are no evidence of what the query is about.
    if method == "rank" or len(first) < POOL:
        return first
    ids = [item.posting.id for item in first]
    moved = cosines.toward(ids, ids[:FEEDBACK_PASSAGES], FEEDBACK_WEIGHT)
    nearest = in_order(Scored(moved[p.id], p) for _, p in first if p.id in moved)[:POOL]
    second = _fused(keyword, _demoted(nearest), method, share)
    kept = {item.posting.id for item in second}
    return in_order([*second, *(Scored(0.0, p) for _, p in first if p.id not in kept)])


def _demoted(scored: list[Scored]) -> list[Scored]:
    """Lower the scores of table-of-contents lines, without pushing them out of the pool."""
    if not any(posting.is_contents for _, posting in scored):
        return scored
    floor = scored[-1].score if len(scored) == POOL else 0.0
    return in_order(
        Scored(
            min(score, floor + (score - floor) * CONTENTS_WEIGHT) if posting.is_contents else score, posting
        )
        for score, posting in scored
    )


def _fused(keyword: list[Scored], vector: list[Scored], method: Fusion, share: float) -> list[Scored]:
    postings = {item.posting.id: item.posting for item in (*keyword, *vector)}
    sides = ({item.posting.id: item.score for item in side} for side in (keyword, vector))
    fused = fuse(next(sides), next(sides), method, POOL, share)
    return in_order(Scored(score, postings[chunk_id]) for chunk_id, score in fused.items())
