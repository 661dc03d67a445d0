"""Computes exact cosines for the nearest chunks. The vector index only proposes which chunks to score."""

import math
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.store import vectors
from sourcebook.backends.store.corpus import SearchSnapshot
from sourcebook.backends.store.database import batches
from sourcebook.backends.store.indexes.protocols import Nearest
from sourcebook.backends.store.rows import Place, Selection
from sourcebook.search.scores import Scores, at_least, last_of

Vector = NDArray[np.float32]

_KEPT_VECTORS = 2000


class Cosines:
    """Scores chunks against one query. Chunks that are deleted, or have no vector yet, are left out."""

    def __init__(self, reading: SearchSnapshot, query: Vector, selection: Selection) -> None:
        self._view, self._index, self._query = reading.view, reading.vectors, query
        self._selection = selection
        self._places = reading.places
        self.contents: set[int] = set()
        """Those of the chunks scored so far that are tables of contents."""
        self._kept: dict[int, bytes] = {}
        self._scan: Nearest | None = None

    def begin(self) -> Nearest | None:
        """Start the index scan for `nearest`, so that the caller can do other work meanwhile."""
        if self._index and not self._scan:
            self._scan = self._index.scan(self._view, self._query, self._selection)
        return self._scan

    def of(self, ids: Iterable[int]) -> Scores:
        """Return the cosines of chunks that the snapshot's indexes or catalog have named."""
        scores: Scores = {}
        for batch in batches(ids, _KEPT_VECTORS):
            scores |= _score(self._query, *self._vectors(batch))
        return scores

    def toward(self, ids: Collection[int], leaders: Iterable[int], weight: float) -> Scores:
        """Score like `of`, after adding `weight` times the mean vector of the `leaders` to the query."""
        (found, matrix), query = self._vectors(ids), self._query
        # Summed in rank order, so that the result does not depend on chunk ids.
        if rows := [found.index(chunk_id) for chunk_id in leaders if chunk_id in found]:
            query = query + np.float32(weight) * np.mean(matrix[rows], axis=0, dtype=np.float32)
        return _score(query, found, matrix)

    def nearest(self, need: int) -> Scores:
        """Return the cosines of the `need` nearest chunks, and of any that tie with the last of them."""
        indexed_to, scores = self._index.last_id if self._index else 0, Scores()
        if vectors.count_after(self._view, indexed_to):
            scores = self.of(self._view.selected_ids(self._selection, after=indexed_to))
        if best := self.begin():
            limit, ceiling = need + need // 5, math.inf
            while ceiling >= last_of(scores.values(), need) and ceiling > -math.inf:
                ids, ceiling = best(limit)
                scores |= self.of([at for at in ids if at not in scores])
                limit *= 2
        return at_least(scores, last_of(scores.values(), need))

    def _vectors(self, ids: Collection[int]) -> tuple[list[int], Vector]:
        found, matrix = list[int](), np.zeros((0, len(self._query)), np.float32)
        if self._index and (copies := self._index.copies(ids)):
            found, matrix, last_id = copies.ids, copies.matrix, self._index.last_id
            self.contents.update(copies.contents)
            ids = [at for at in ids if at > last_id]
        if stored := self._stored(ids):
            return [*found, *stored], np.concatenate([matrix, vectors.matrix_of(stored.values())])
        return found, matrix

    def _stored(self, ids: Collection[int]) -> dict[int, bytes]:
        kept, read = self._kept, {}
        for row in vectors.with_places(self._view, [at for at in ids if at not in kept]):
            read[row.id] = row.vector
            self._places.setdefault(row.id, Place(row.doc_id, row.ordinal))
            if row.is_contents:
                self.contents.add(row.id)
        if len(kept) < _KEPT_VECTORS:
            kept |= read
        return {at: kept[at] for at in ids if at in kept} | read


def _score(query: Vector, ids: list[int], matrix: Vector) -> Scores:
    # Not BLAS, whose result for a row depends on the row's position.
    return dict(zip(ids, np.einsum("ij,j->i", matrix, query).tolist(), strict=True))
