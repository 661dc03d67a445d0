"""The base class of the HNSW indexes, pgvector and Chroma. Unlike a scan, they can miss a neighbour."""

import math
from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.store import vectors
from sourcebook.backends.store.indexes.int8_scan import Probe, Scan
from sourcebook.backends.store.indexes.kept_filters import selected_vectors
from sourcebook.backends.store.indexes.protocols import Nearest, OutOfStepError, VectorSearcher
from sourcebook.backends.store.indexes.remote import RemoteIndex, Watermark
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.view import View

_COSINE_ERROR = 0.001


class HnswSearcher(VectorSearcher):
    def __init__(self, index: "HnswIndex", mark: Watermark, cache: MemoryCache) -> None:
        self._index, self.mark, self.seq, self._cache = index, mark, mark.seq, cache
        self.fingerprint: str = mark.state["fingerprint"]
        self.last_id: int = mark.state["last_id"]

    def scan(self, view: View, query: NDArray[np.float32], selection: Selection) -> Nearest:
        if selection and (rows := selected_vectors(self._cache, view, self, selection, len(query))):
            return Scan(rows, Probe(query)).best
        if selection.is_intricate:
            return lambda _: (view.selected_ids(selection), -math.inf)

        def best(limit: int) -> tuple[list[int], float]:
            limit += limit // 4  # A wider walk of the graph misses fewer.
            found = self._index.nearest(view, self.mark, query, selection, limit)
            if len(found) < limit:  # Either there are no more, or the graph gave up looking.
                return view.selected_ids(selection), -math.inf
            # A chunk past `last_id` is a killed feed's, and its id may have been given out again since.
            ids = [chunk_id for chunk_id in found if chunk_id <= self.last_id]
            return ids, min(found.values()) + _COSINE_ERROR

        return best


class HnswIndex(RemoteIndex[HnswSearcher]):
    @abstractmethod
    def nearest(
        self, view: View, mark: Watermark, query: NDArray[np.float32], selection: Selection, limit: int
    ) -> dict[int, float]:
        """Return the ids of the nearest chunks, with their approximate cosines."""

    @abstractmethod
    def _count(self, view: View, mark: Watermark) -> int: ...

    @abstractmethod
    def probe(self) -> None: ...

    def _searcher(self, mark: Watermark) -> HnswSearcher:
        return HnswSearcher(self, mark, self._database.cache)

    def verify(self, view: View, pinned: HnswSearcher | None) -> None:
        self.probe()
        if pinned:
            held, live = self._count(view, pinned.mark), vectors.count_to(view, pinned.last_id)
            if held < live:
                raise OutOfStepError(f"{self.NAME} holds {held:,} of {live:,} vectors.")
