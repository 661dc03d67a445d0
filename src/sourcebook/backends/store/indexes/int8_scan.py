"""Rough cosines between a query and rows of int8 codes, with a bound on their error."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from sourcebook.backends.store.indexes.parallel_map import ParallelMap

_ERROR_PER_PEAK = 0.02
"""Six standard deviations of an int8 cosine's error, for each unit of the vectors' largest component."""
_LOWEST_PEAK = 0.2
_STRIDE = 32
_ROWS_A_COPY = 1024
"""Picked rows are copied together this many at a time, so that they are still in the cache when scored."""


class Rows(NamedTuple):
    ids: NDArray[np.int64]
    codes: NDArray[np.int8]
    lengths: NDArray[np.float32]


class Probe:
    """A query in the form of a row."""

    def __init__(self, query: NDArray[np.float32]) -> None:
        self.code = quantise(query[None])
        self._length = float(lengths_of(self.code)[0])
        self._error = _ERROR_PER_PEAK * max(float(np.abs(query).max()), _LOWEST_PEAK)

    def scores(self, rows: Rows, which: slice | NDArray[np.intp]) -> NDArray[np.float32]:
        if isinstance(which, slice):
            products = self._products(rows.codes[which])
        else:
            steps = (which[at : at + _ROWS_A_COPY] for at in range(0, len(which) or 1, _ROWS_A_COPY))
            products = np.concatenate([self._products(rows.codes.take(step, axis=0)) for step in steps])
        scores: NDArray[np.float32] = products / rows.lengths[which]
        return scores

    def _products(self, codes: NDArray[np.int8]) -> NDArray[np.float32]:
        if not len(codes):
            return np.zeros(0, np.float32)
        return np.asarray(simsimd.cdist(self.code, codes, metric="dot", out_dtype="float32")).ravel()

    def best(self, scores: NDArray[np.float32], limit: int) -> tuple[NDArray[np.intp], float]:
        """Return the positions of up to `limit` of the highest scores, and a cosine that the others do not
        reach.
        """
        sample = scores[::_STRIDE]  # Its cut is never above the whole's.
        near = np.flatnonzero(scores >= _next_after(sample if len(sample) > limit else scores, limit))
        next_best = _next_after(scores[near], limit)
        return near[scores[near] > next_best], next_best / self._length + self._error


class Scan:
    """Scores every row, or only those at the given `places`."""

    def __init__(self, rows: Rows, probe: Probe, places: NDArray[np.intp] | None = None) -> None:
        self._ids, self._probe = rows.ids if places is None else rows.ids[places], probe
        self._split = ParallelMap(
            lambda part: probe.scores(rows, part if places is None else places[part]), len(self._ids)
        )

    @cached_property
    def _scores(self) -> NDArray[np.float32]:
        return np.concatenate(self._split.finish())

    def best(self, limit: int) -> tuple[list[int], float]:
        if limit >= len(self._ids):
            return self._ids.tolist(), -math.inf
        places, ceiling = self._probe.best(self._scores, limit)
        return self._ids[places].tolist(), ceiling


def _next_after(scores: NDArray[np.float32], count: int) -> float:
    """Return the highest score once the best `count` are taken."""
    return float(np.partition(scores, -count - 1)[-count - 1])


def lengths_of(codes: NDArray[np.int8]) -> NDArray[np.float32]:
    """Return each row's length, but never zero, so that a vector of zeros scores zero."""
    squares = np.asarray(simsimd.dot(codes, codes))
    return np.asarray(np.sqrt(np.maximum(squares, 1)), dtype=np.float32)


def quantise(matrix: NDArray[np.float32]) -> NDArray[np.int8]:
    """Scale each row to fill the int8 range. A cosine does not depend on the scale."""
    peaks = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12)
    codes: NDArray[np.int8] = np.rint(matrix * (127 / peaks)).astype(np.int8)
    return codes
