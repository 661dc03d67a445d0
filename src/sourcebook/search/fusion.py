"""Combines the keyword ranking and the vector ranking into one."""

from collections.abc import Mapping

from sourcebook.records import Fusion

RANK_CONSTANT = 60
KEYWORD_SHARE = 0.5


def fuse(
    keyword: Mapping[int, float], vector: Mapping[int, float], method: Fusion, pool: int
) -> dict[int, float]:
    """Return scores from 0 to 1 by chunk id. Each input is in rank order and has at most `pool` entries."""
    left, right = (
        _by_rank(side) if method == "rank" else _by_score(side, pool) for side in (keyword, vector)
    )
    return {
        chunk_id: KEYWORD_SHARE * left.get(chunk_id, 0.0) + (1 - KEYWORD_SHARE) * right.get(chunk_id, 0.0)
        for chunk_id in left.keys() | right.keys()
    }


def _by_score(scores: Mapping[int, float], pool: int) -> dict[int, float]:
    """Scale scores to at most 1.

    A list shorter than `pool` starts at zero, since its last entry matches too.
    """
    low, high = min(scores.values(), default=0.0), max(scores.values(), default=0.0)
    low = low if len(scores) >= pool else min(low, 0.0)
    return {
        chunk_id: (score - low) / (high - low) if high > low else 1.0 for chunk_id, score in scores.items()
    }


def _by_rank(scores: Mapping[int, float]) -> dict[int, float]:
    return {chunk_id: (RANK_CONSTANT + 1) / (RANK_CONSTANT + rank) for rank, chunk_id in enumerate(scores, 1)}
