"""A search for an agent: no copies, scores from 0 to 1, and a flag on what is not answer material."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sourcebook.records import Entry, Gap, Hit, Where
from sourcebook.text.limits import LIMITS

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook

COSINE_FLOOR = 0.3
"""Decides `low_confidence` when reranking is off, since the coverage decision needs the reranker."""
_COSINES_WANTED = 200


@dataclass(frozen=True, slots=True)
class Graded:
    hit: Hit
    entry: Entry
    copies: list[str]
    """The citations of this passage in files with identical bytes."""


@dataclass(frozen=True, slots=True)
class GradedResult:
    items: list[Graded]
    corpus_chunks: int
    gaps: list[Gap]


def graded_search(
    book: Sourcebook, query: str, count: int, doc_id: str | None = None, where: Where | None = None
) -> GradedResult:
    """A score is the reranker's probability, or the cosine without one, and at most the score before it."""
    settings, depth = book.settings, count
    while True:
        result = book.search(
            query, depth, doc_id=doc_id, where=where, assess=settings.rerank_enabled, refresh=True
        )
        distinct = book.inventory.without_copies(result.items)
        if len(distinct) >= count or result.next_offset is None or depth == LIMITS["top_k"]:
            break
        depth = min(depth * 4, LIMITS["top_k"])
    scores = {hit.pin: hit.relevance or 0.0 for hit in result.items}
    floor = settings.relevance_floor
    if not settings.rerank_enabled:
        floor = COSINE_FLOOR if floor is None else floor
        if scores and not any(gap.is_model_failure for gap in result.gaps):
            nearest = book.search(query, _COSINES_WANTED, mode="semantic", doc_id=doc_id, where=where)
            scores |= {hit.pin: max(hit.score, 0.0) for hit in nearest.items}
    items, score = [], 1.0
    for hit, entry, copies in distinct[:count]:
        score = round(min(score, scores[hit.pin]), 4)
        flagged = hit.low_confidence if floor is None else score < floor
        items.append(Graded(replace(hit, score=score, low_confidence=flagged), entry, copies))
    return GradedResult(items, result.corpus_chunks, result.gaps)
