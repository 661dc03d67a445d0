"""The BM25 formula, shared by the exact scorer and by the index that must bound it."""

import math

K1 = 1.2
B = 0.75


def idf(holding: int, size: int) -> float:
    """Return the weight of a term that `holding` of `size` chunks hold."""
    return math.log(1 + (size - holding + 0.5) / (holding + 0.5))


def saturate(count: int, length: int, mean_length: float) -> float:
    """Return how much `count` occurrences of a term are worth in a chunk of `length` terms."""
    return count * (K1 + 1) / (count + K1 * (1 - B + B * length / mean_length))
