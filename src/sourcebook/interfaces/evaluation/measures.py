"""Ranking measures for one query, as trec_eval defines them. A grade above 0 is relevant."""

import math
from collections.abc import Iterable, Mapping, Sequence


def measure(ranked: Sequence[str], grades: Mapping[str, int]) -> dict[str, float]:
    gains = [max(grades.get(doc_id, 0), 0) for doc_id in ranked]
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    ranks = [rank for rank, gain in enumerate(gains, 1) if gain]
    return {
        "nDCG@10": _discounted(gains[:10]) / (_discounted(ideal[:10]) or 1),
        **{f"R@{depth}": sum(rank <= depth for rank in ranks) / (len(ideal) or 1) for depth in (5, 10, 100)},
        "RR@10": 1 / ranks[0] if ranks and ranks[0] <= 10 else 0.0,
    }


def _discounted(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
