"""Combines the keyword ranking and the vector ranking into one."""

from collections.abc import Mapping

from sourcebook.records import Fusion

RANK_CONSTANT = 60
EQUAL_SHARE = 0.5
LEAST_KEYWORD_SHARE = 0.15
SHARE_PER_COVERAGE = 0.75


def keyword_share(coverage: float, *, has_identifier: bool) -> float:
    """Return the keyword side's weight. A query in other words than the documents' matches them by chance."""
    scaled = min(max(SHARE_PER_COVERAGE * coverage, LEAST_KEYWORD_SHARE), EQUAL_SHARE)
    return EQUAL_SHARE if has_identifier else scaled


def fuse(
    keyword: Mapping[int, float], vector: Mapping[int, float], method: Fusion, pool: int, share: float
) -> dict[int, float]:
    """Return scores from 0 to 1 by chunk id. Each input has at most `pool` entries, for `rank` in order."""
    share = EQUAL_SHARE if method == "rank" else share
    left, right = (
        _by_rank(side) if method == "rank" else _by_score(side, pool) for side in (keyword, vector)
    )
    fused = {chunk_id: share * score for chunk_id, score in left.items()}
    for chunk_id, score in right.items():
        fused[chunk_id] = fused.get(chunk_id, 0.0) + (1 - share) * score
    return fused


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
