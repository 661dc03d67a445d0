"""Scores by chunk id, and the order in which results are shown."""

import math
from collections.abc import Collection, Mapping
from operator import neg

from sourcebook.backends.store.rows import Place, Posting

Scores = dict[int, float]
Places = Mapping[int, Place | Posting]


def in_order(scores: Scores, places: Places, limit: int | None = None) -> Scores:
    """Return the `limit` best as results are always shown: by score, then `doc_id`, then ordinal."""
    ranked = sorted(zip(map(neg, scores.values()), map(places.__getitem__, scores), scores, strict=True))
    return {chunk_id: -negated for negated, _, chunk_id in ranked[:limit]}


def last_of(scores: Collection[float], need: int) -> float:
    """Return the lowest of the `need` best scores, or -inf if there are fewer."""
    return sorted(scores)[-need] if len(scores) >= need else -math.inf


def at_least(scores: Scores, floor: float) -> Scores:
    return {chunk_id: score for chunk_id, score in scores.items() if score >= floor}
