"""Computes exact cosines for the nearest chunks. The vector index only proposes which chunks to score."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.store import vectors
from sourcebook.backends.store.corpus import SearchSnapshot
from sourcebook.backends.store.indexes.protocols import Nearest
from sourcebook.backends.store.rows import Selection
from sourcebook.search.lexical import last_of

Vector = NDArray[np.float32]

_KEPT_VECTORS = 2000


class Cosines:
    """Scores chunks against one query. Chunks that are deleted, or have no vector yet, are left out."""

    def __init__(self, reading: SearchSnapshot, query: Vector, selection: Selection) -> None:
        self._view, self._index, self._query = reading.view, reading.vectors, query
        self._selection = selection
        self._kept: dict[int, Vector] = {}
        self._scan: Nearest | None = None

    def begin(self) -> Nearest | None:
        """Start the index scan for `nearest`, so that the caller can do other work meanwhile."""
        if self._index and not self._scan:
            self._scan = self._index.scan(self._view, self._query, self._selection)
        return self._scan

    def of(self, ids: Iterable[int]) -> dict[int, float]:
        """Return the cosine of each of these chunks, by id."""
        return _score(self._query, self._stored(ids))

    def toward(self, ids: Iterable[int], leaders: list[int], weight: float) -> dict[int, float]:
        """Score like `of`, after adding `weight` times the mean vector of the `leaders` to the query."""
        stored, query = list(self._stored(ids)), self._query
        rows = {i: row for found, matrix in stored for i, row in zip(found, matrix, strict=True)}
        # Summed in rank order, so that the result does not depend on chunk ids.
        if ordered := [rows[chunk_id] for chunk_id in leaders if chunk_id in rows]:
            query = query + np.float32(weight) * np.mean(ordered, axis=0, dtype=np.float32)
        return _score(query, stored)

    def nearest(self, need: int) -> dict[int, float]:
        """Return the cosines of the `need` nearest chunks, and of any that tie with the last of them."""
        view, index, selection = self._view, self._index, self._selection
        indexed_to = index.last_id if index else 0
        if selection:
            scores = self.of(view.selected_ids(selection, after=indexed_to))
        else:
            scores = _score(self._query, vectors.stored_after(view, indexed_to))
        if best := self.begin():
            limit, ceiling = need + need // 5, math.inf
            while ceiling >= last_of(scores.values(), need) and ceiling > -math.inf:
                ids, ceiling = best(limit)
                scores |= self.of(set(ids) - scores.keys())
                limit *= 2
        floor = last_of(scores.values(), need)
        return {chunk_id: score for chunk_id, score in scores.items() if score >= floor}

    def _stored(self, ids: Iterable[int]) -> Iterator[tuple[list[int], Vector]]:
        wanted = set(ids)
        if known := list(wanted & self._kept.keys()):
            yield known, np.array([self._kept[chunk_id] for chunk_id in known])
        for found, matrix in vectors.stored(self._view, wanted.difference(known)):
            if len(self._kept) < _KEPT_VECTORS:
                self._kept.update(zip(found, matrix, strict=True))
            yield found, matrix


def _score(query: Vector, stored: Iterable[tuple[list[int], Vector]]) -> dict[int, float]:
    scores: dict[int, float] = {}
    for ids, matrix in stored:
        # Not BLAS, whose result for a row depends on the row's position.
        scores.update(zip(ids, np.einsum("ij,j->i", matrix, query).tolist(), strict=True))
    return scores
