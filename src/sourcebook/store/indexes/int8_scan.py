"""Rough cosines between a query and every row of int8 codes, with a bound on their error."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import simsimd
from numpy.typing import NDArray

from sourcebook.settings import usable_cores

_ERROR_PER_PEAK = 0.02
"""Six standard deviations of an int8 cosine's error, for each unit of the vectors' largest component."""
_LOWEST_PEAK = 0.2
_ROWS_A_PART = 100_000
_THREADS_FROM_ROWS = 20_000
_STRIDE = 32


class Scan:
    """Starts on the spare cores. `best` does the parts that they have not reached."""

    def __init__(
        self,
        ids: NDArray[np.int64],
        codes: NDArray[np.int8],
        lengths: NDArray[np.float32],
        query: NDArray[np.float32],
    ) -> None:
        self._ids, self._codes, self._lengths, self._code = ids, codes, lengths, quantise(query[None])
        self._error = _ERROR_PER_PEAK * max(float(np.abs(query).max()), _LOWEST_PEAK)
        self._scores = np.empty(len(ids), np.float32)
        self._parts = [slice(at, at + _ROWS_A_PART) for at in range(0, len(ids), _ROWS_A_PART)]
        self._started: list[Future[None]] = []
        if len(ids) >= _THREADS_FROM_ROWS and (spare := usable_cores() - 1):
            # A pool of its own, since a shared one would hang in a forked process.
            pool = ThreadPoolExecutor(spare)
            with suppress(RuntimeError):  # Python starts no thread once the main one has ended.
                self._started = [pool.submit(self._score, part) for part in self._parts]
            pool.shutdown(wait=False)

    def best(self, limit: int) -> tuple[list[int], float]:
        """The ids of the nearest rows, and a cosine that the others do not reach."""
        if limit >= len(self._ids):
            return self._ids.tolist(), -math.inf
        self._finish()
        scores, ids = self._scores, self._ids
        if len(sample := scores[::_STRIDE]) > limit:  # Its cut is never above the whole's.
            near = np.flatnonzero(scores >= _next_after(sample, limit))
            scores, ids = scores[near], ids[near]
        next_best = _next_after(scores, limit)
        return ids[scores > next_best].tolist(), next_best / float(lengths_of(self._code)[0]) + self._error

    def _finish(self) -> None:
        while self._parts:
            part, started = self._parts.pop(), self._started.pop() if self._started else None
            if started is None or started.cancel():
                self._score(part)
            else:
                started.result()

    def _score(self, part: slice) -> None:
        products = simsimd.cdist(self._code, self._codes[part], metric="dot", out_dtype="float32")
        np.divide(np.asarray(products).ravel(), self._lengths[part], out=self._scores[part])


def _next_after(scores: NDArray[np.float32], count: int) -> float:
    """The highest score once the best `count` are taken."""
    return float(np.partition(scores, -count - 1)[-count - 1])


def lengths_of(codes: NDArray[np.int8]) -> NDArray[np.float32]:
    """Never zero, so that a vector of zeros scores zero."""
    squares = np.asarray(simsimd.dot(codes, codes))
    return np.asarray(np.sqrt(np.maximum(squares, 1)), dtype=np.float32)


def quantise(matrix: NDArray[np.float32]) -> NDArray[np.int8]:
    """Each row is scaled to fill the int8 range, which a cosine ignores."""
    peaks = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12)
    codes: NDArray[np.int8] = np.rint(matrix * (127 / peaks)).astype(np.int8)
    return codes
