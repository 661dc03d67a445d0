"""Scores every match in one segment of the keyword index, with the arithmetic of the catalog's scorer."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sourcebook.backends.store.indexes.array_file import Array
from sourcebook.backends.store.indexes.segment import Segment, facet_terms, hashes_of, ranges
from sourcebook.text.bm25 import CONTENTS_WEIGHT, saturate


class SegmentSearcher:
    """Threads may share it."""

    def __init__(self, segment: Segment) -> None:
        self.segment, self.size = segment, len(segment.ids)
        self._contents = np.flatnonzero(segment.is_contents)
        self._saturations: tuple[float, Array] = 0.0, np.zeros(0)
        # Single items come faster out of a memory view than out of an array.
        self._hashes, self._starts = (
            segment.hashes.data,
            segment.entry_starts.data,
        )

    def entries(self, hashes: Array) -> list[slice]:
        """Return where the entries of each of these terms are. An absent term has none."""
        known, starts, found = self._hashes, self._starts, self.segment.hashes.searchsorted(hashes).tolist()
        return [
            slice(starts[at], starts[at + 1]) if at < len(known) and known[at] == wanted else slice(0, 0)
            for at, wanted in zip(found, hashes.tolist(), strict=True)
        ]

    def scores(self, entries: list[slice], weights: Array, mean_length: float) -> Array:
        """Return each row's score. Terms are added in the order given, as `Bm25.score` adds them."""
        segment, (mean, saturations) = self.segment, self._saturations
        if mean != mean_length:
            saturations = saturate(segment.counts, segment.lengths, mean_length)
            self._saturations = mean_length, saturations
        rows = np.concatenate([segment.rows[run] for run in entries], dtype=np.intp)
        worth = saturations.take(np.concatenate([segment.kinds[run] for run in entries], dtype=np.intp))
        worth *= weights.repeat([run.stop - run.start for run in entries])
        scores = np.bincount(rows, worth, self.size) if len(rows) else np.zeros(self.size)
        if len(self._contents):
            scores[self._contents] *= CONTENTS_WEIGHT
        return scores

    def with_any(self, facets: Iterable[str]) -> Array:
        """Return for each row whether it has one of the facets."""
        has_one = np.zeros(self.size, bool)
        for run in self.entries(hashes_of(facet_terms(facets))):
            has_one[self.segment.rows[run]] = True
        return has_one

    def with_phrase(self, phrase: Sequence[str]) -> Array:
        """Return for each row whether it holds these terms, one after the other."""
        hashes = hashes_of(phrase)
        runs, holds = self.entries(hashes), np.ones(self.size, bool)
        starts: Array | None = None
        for at in sorted(range(len(runs)), key=lambda at: runs[at].stop - runs[at].start):  # Rarest first.
            own = self._tokens(hashes[at], runs[at], holds) + (len(phrase) - at)
            starts = own if starts is None else np.intersect1d(starts, own, assume_unique=True)
            holds[:] = False
            holds[starts >> 32] = True
            if not len(starts):
                break
        return holds

    @cached_property
    def _position_starts(self) -> Array:
        return self.segment.position_starts()

    def _tokens(self, term: np.uint64, run: slice, wanted: Array) -> Array:
        """Return a term's tokens in the wanted rows, each as its row above its position."""
        segment = self.segment
        rows, counts = segment.rows[run], segment.counts[segment.kinds[run]]
        starts = self._position_starts[segment.hashes.searchsorted(term)] + counts.cumsum() - counts
        kept = wanted[rows]
        positions = segment.positions[ranges(starts[kept], counts[kept])]
        tokens: Array = rows[kept].astype(np.int64).repeat(counts[kept]) << 32 | positions
        return tokens
