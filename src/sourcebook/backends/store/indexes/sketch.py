"""One bit for each component of a vector, to pick the few rows of a large index that are worth scoring.

Unlike a full scan, it can miss a neighbour. A query for which the bits predict badly gets the full scan.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.store.indexes.int8_scan import Probe, Rows, Scan
from sourcebook.backends.store.indexes.parallel_map import ParallelMap

_SHARE = 0.02
"""Of the rows, those with the fewest bits unlike the query's."""
_SAMPLE = 8192
_ROWS_A_STEP = 4096
_ROWS_A_RESULT = 10
"""A shortlist with fewer than this says too little about what lies beyond it."""
_STRAYS = 0.1
"""If more of the best rows than this lie in the shortlist's far half, others are likely to lie outside it."""


class Sketch:
    def __init__(self, rows: Rows) -> None:
        self.rows, stride = rows, max(1, len(rows.ids) // _SAMPLE)
        # Some models point all their vectors one way, so a component's sign would say nothing.
        self._middle = np.median(rows.codes[::stride], axis=0).astype(np.int8)
        steps = range(0, len(rows.ids), _ROWS_A_STEP)
        self.bits = np.concatenate([self.bits_of(rows.codes[at : at + _ROWS_A_STEP]) for at in steps], axis=1)
        self.sample = np.ascontiguousarray(self.bits[:, ::stride])

    def bits_of(self, codes: NDArray[np.int8]) -> NDArray[np.uint64]:
        """Return the sign bits, a column of words for each row, so that counting reads memory in order."""
        packed = np.packbits(codes > self._middle, axis=1)
        words = np.zeros((len(codes), -(-packed.shape[1] // 8)), np.uint64)
        words.view(np.uint8)[:, : packed.shape[1]] = packed
        return np.ascontiguousarray(words.T)


class Shortlist:
    def __init__(self, sketch: Sketch, probe: Probe) -> None:
        rows, bits = sketch.rows, sketch.bits_of(probe.code)
        self._rows, self._probe = rows, probe
        sampled = _unlike(sketch.sample, bits)
        cut = np.partition(sampled, rank := int(len(sampled) * _SHARE))[rank]

        def pick(part: slice) -> tuple[NDArray[np.intp], NDArray[np.uint16], NDArray[np.float32]]:
            unlike = _unlike(sketch.bits[:, part], bits)
            near = np.flatnonzero(unlike <= cut)
            return near + part.start, unlike[near], probe.scores(rows, near + part.start)

        self._split = ParallelMap(pick, len(rows.ids))

    @cached_property
    def _picked(self) -> list[NDArray[Any]]:
        return list(map(np.concatenate, zip(*self._split.finish(), strict=True)))

    @cached_property
    def _full(self) -> Scan:
        return Scan(self._rows, self._probe)

    def best(self, limit: int) -> tuple[list[int], float]:
        places, unlike, scores = self._picked
        if limit * _ROWS_A_RESULT <= len(places):
            top, ceiling = self._probe.best(scores, limit)
            if np.count_nonzero(unlike[top] >= np.median(unlike)) <= _STRAYS * len(top):
                return self._rows.ids[places[top]].tolist(), ceiling
        return self._full.best(limit)


def _unlike(columns: NDArray[np.uint64], bits: NDArray[np.uint64]) -> NDArray[np.uint16]:
    counts: NDArray[np.uint16] = np.bitwise_count(columns ^ bits).sum(axis=0, dtype=np.uint16)
    return counts
