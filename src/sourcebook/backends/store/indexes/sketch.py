"""One bit for each component of a vector, to pick the few rows of a large index that are worth scoring.

Unlike a full scan, it can miss a neighbour. The shortlist grows while the best rows reach its edge, so a
query for which the bits predict badly ends with the full scan.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from sourcebook.backends.store.indexes.int8_scan import Probe, Rows, Scan
from sourcebook.backends.store.indexes.parallel_map import ParallelMap

_FIRST_ROWS = 12
"""Times the square root of the number of rows: the first shortlist's size."""
_LARGEST_SHARE = 0.25
"""Of the rows. Picking more of them out costs as much as scanning all."""
_ROWS_A_RESULT = 10
"""A shortlist with fewer than this says too little about what lies beyond it."""
_STRAYS = 0.02
"""The share of the best rows that may lie in the shortlist's far half. About a third as many lie outside."""
_SAMPLE = 4096
_ROWS_A_STEP = 4096
_THREADS_FROM_ROWS = 200_000


class Sketch:
    def __init__(self, rows: Rows, earlier: "Sketch | None") -> None:
        """`earlier` is a sketch of the first rows. It is continued until the rows have doubled."""
        self.rows, count, stride = rows, len(rows.ids), max(1, len(rows.ids) // _SAMPLE)
        if earlier and count >= 2 * earlier._first_count:
            earlier = None
        self._first_count: int = earlier._first_count if earlier else count
        # Some models point all their vectors one way, so a component's sign would say nothing.
        self._middle: NDArray[np.int8] = (
            earlier._middle if earlier else np.median(rows.codes[::stride], axis=0).astype(np.int8)
        )
        parts = [earlier.bits] if earlier else []
        steps = range(sum(map(len, parts)), count, _ROWS_A_STEP)
        parts += [self.bits_of(rows.codes[at : at + _ROWS_A_STEP]) for at in steps]
        self.bits: NDArray[np.uint8] = np.concatenate(parts)
        self.sample = self.bits[::stride].copy()

    def bits_of(self, codes: NDArray[np.int8]) -> NDArray[np.uint8]:
        return np.packbits(codes > self._middle, axis=1)


class _Picked(NamedTuple):
    places: NDArray[np.intp]
    distances: NDArray[np.float64]
    scores: NDArray[np.float32]


class Shortlist:
    """The rows whose bits differ from the query's in the fewest places. That number is their distance."""

    def __init__(self, sketch: Sketch, probe: Probe) -> None:
        self._sketch, self._rows, self._probe = sketch, sketch.rows, probe
        self._bits, self._size = sketch.bits_of(probe.code), len(sketch.bits)
        self._sampled = np.sort(_distances(sketch.sample, self._bits))
        self._share = _FIRST_ROWS / math.sqrt(self._size)
        self._distances: dict[int, NDArray[np.float64]] = {}
        self._picked: list[_Picked] = []
        self._picking: ParallelMap[_Picked] | None = self._pick(-1, self._reach(self._share))

    def best(self, limit: int) -> tuple[list[int], float]:
        while self._share <= _LARGEST_SHARE:
            if self._picking:
                self._picked = [
                    _Picked(*map(np.concatenate, zip(*self._picked, *self._picking.finish(), strict=True)))
                ]
                self._picking = None
            [(places, distances, scores)] = self._picked
            if limit * _ROWS_A_RESULT <= len(places):
                top, ceiling = self._probe.best(scores, limit)
                if np.count_nonzero(distances[top] > self._reach(self._share / 2)) <= _STRAYS * len(top):
                    return self._rows.ids[places[top]].tolist(), ceiling
            self._share *= 2
            if self._share <= _LARGEST_SHARE:
                self._picking = self._pick(self._reach(self._share / 2), self._reach(self._share))
        return self._full.best(limit)

    def _reach(self, share: float) -> float:
        """Return the distance within which about that share of the rows lie."""
        return float(self._sampled[int(len(self._sampled) * min(share, _LARGEST_SHARE))])

    def _pick(self, beyond: float, within: float) -> ParallelMap[_Picked]:
        """Begin to score the rows between two distances."""
        # The work must not refer to `self`, or the cycle would keep its arrays until the next collection.
        known, sketch, bits, probe = self._distances, self._sketch, self._bits, self._probe

        def pick(part: slice) -> _Picked:
            if (distances := known.get(part.start)) is None:
                distances = known[part.start] = _distances(sketch.bits[part], bits)
            near = (distances <= within).nonzero()[0]
            near = near[distances[near] > beyond]
            places = near + part.start
            return _Picked(places, distances[near], probe.scores(sketch.rows, places))

        return ParallelMap(pick, self._size, _THREADS_FROM_ROWS)

    @cached_property
    def _full(self) -> Scan:
        return Scan(self._rows, self._probe)


def _distances(rows: NDArray[np.uint8], bits: NDArray[np.uint8]) -> NDArray[np.float64]:
    return np.asarray(simsimd.hamming(bits, rows, dtype="bin8")).ravel()
