"""The BM25 formula, shared by the keyword index and the scorer of the chunks that it lacks."""

import math
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from numpy.typing import NDArray

K1 = 1.2
B = 0.75
CONTENTS_WEIGHT = 0.3
"""A contents or index line only points at what the reader wants."""

Numbers = TypeVar("Numbers", float, "NDArray[Any]")


def idf(holding: int, size: int) -> float:
    """Return the weight of a term that `holding` of `size` chunks hold."""
    return math.log(1 + (size - holding + 0.5) / (holding + 0.5))


def saturate(count: Numbers, length: Numbers, mean_length: float) -> Numbers:
    """Return how much `count` occurrences of a term are worth in a chunk of `length` terms."""
    worth: Numbers = count * (K1 + 1) / (count + K1 * (1 - B + B * length / mean_length))
    return worth
