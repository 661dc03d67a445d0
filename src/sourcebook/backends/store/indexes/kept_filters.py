"""Keeps in memory what a filter selects from an index on a server, and so spares the search that server.

A graph has to walk past every chunk that the filter leaves out, and can miss a neighbour. Scanning the
selected vectors misses none, so they are read at once. OpenSearch gives the same results as a local index,
so keywords are read only once the filter has recurred.

What is kept stands for the server's index at one watermark: a search scores later changes from the catalog.
Chunks only ever leave a selection, so what was read in one snapshot serves any later one, but no earlier.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.store import vectors
from sourcebook.backends.store.database import batches
from sourcebook.backends.store.indexes.int8_scan import Rows, lengths_of, quantise
from sourcebook.backends.store.indexes.inverted_search import InvertedSearcher, in_memory
from sourcebook.backends.store.indexes.protocols import VectorSearcher
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.view import View

MAX_CHUNKS = 50_000
MAX_VECTOR_BYTES = 20_000_000
"""Of one filter, at a byte a dimension. The first search with it reads four times as much."""
KEYWORDS_FROM_SEARCHES = 30
"""Indexing a filter's keywords costs about as much as it saves in this many searches."""
_FILTERS_TO_COPY_FROM = 16
_ROWS_A_READ = 2000
_BYTES_AN_ITEM = 100


class _Vectors(NamedTuple):
    read_at: int
    fingerprint: str
    index_position: tuple[int, int]
    rows: Rows | None


class _Keywords(NamedTuple):
    read_at: int
    index_seq: int
    searches: Iterator[int]
    searcher: InvertedSearcher | None = None


def selected_keywords(
    cache: MemoryCache, view: View, seq: int, selection: Selection
) -> InvertedSearcher | None:
    """Return an index of only the selected chunks at the change `seq`, or None if the server must search."""
    name, size = ("selected keywords", selection), _size_of(selection)
    kept: _Keywords | None = cache.get(view.key, name)
    if kept is None or kept.index_seq != seq:
        kept = _Keywords(view.seq, seq, itertools.count(1))
        cache.put(view.key, name, kept, size)
    if next(kept.searches) == KEYWORDS_FROM_SEARCHES:  # True in one thread, so the others do not wait.
        ids = view.selected_ids(selection, limit=MAX_CHUNKS + 1)
        postings = (one for batch in batches(ids, _ROWS_A_READ) for one in view.postings(batch))
        if len(ids) <= MAX_CHUNKS and (searcher := in_memory(seq, postings)):
            size += sum(array.nbytes for one in searcher.segments.values() for array in one.segment)
            kept = kept._replace(read_at=view.seq, searcher=searcher)
            cache.put(view.key, name, kept, size)
    return kept.searcher if kept.read_at <= view.seq else None


def selected_vectors(
    cache: MemoryCache, view: View, index: VectorSearcher, selection: Selection, dimension: int
) -> Rows | None:
    """Return the selected chunks among those that the index holds, or None if they are too many to keep."""

    def is_usable(kept: object) -> bool:
        return (
            isinstance(kept, _Vectors) and kept.read_at <= view.seq and kept.fingerprint == index.fingerprint
        )

    name, position = ("selected vectors", selection), (index.seq, index.last_id)
    kept: _Vectors = cache.get(view.key, name)
    if is_usable(kept) and kept.index_position == position:
        return kept.rows
    most = min(MAX_CHUNKS, MAX_VECTOR_BYTES // dimension)
    ids, rows = np.array(view.selected_ids(selection, limit=most + 1), np.int64), None
    size = _size_of(selection)
    if len(ids) <= most:
        ids = np.sort(ids[ids <= index.last_id])
        known = [one.rows for one in cache.values(view.key) if is_usable(one) and one.rows]
        rows = _rows_of(view, ids, dimension, known[-_FILTERS_TO_COPY_FROM:])
        if len(rows.ids) < len(ids):  # The others are being embedded again.
            return rows
        size += sum(part.nbytes for part in rows)
    cache.put(view.key, name, _Vectors(view.seq, index.fingerprint, position, rows), size)
    return rows


def _size_of(selection: Selection) -> int:
    """Return roughly how many bytes an entry takes for its name alone."""
    items = len(selection.documents or ()) + len(selection.without) + sum(map(len, selection.facets))
    return _BYTES_AN_ITEM * (10 + items)


def _rows_of(view: View, ids: NDArray[np.int64], dimension: int, known: list[Rows]) -> Rows:
    """Return the rows of those of the sorted `ids` that have a vector, reading only what is not `known`."""
    codes, filled = np.empty((len(ids), dimension), np.int8), np.zeros(len(ids), np.bool_)
    for rows in known:
        wanted = np.isin(rows.ids, ids[~filled])
        places = np.searchsorted(ids, rows.ids[wanted])
        codes[places], filled[places] = rows.codes[wanted], True
    for found, matrix in vectors.stored(view, ids[~filled].tolist()):
        places = np.searchsorted(ids, found)
        codes[places], filled[places] = quantise(matrix), True
    codes = codes[filled]
    return Rows(ids[filled], codes, lengths_of(codes) if len(codes) else np.zeros(0, np.float32))
