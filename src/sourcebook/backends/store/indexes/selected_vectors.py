"""Keeps the vectors of the chunks that a filter selects in memory, for the indexes on servers.

A graph has to walk past every chunk that the filter leaves out, and can miss a neighbour. Scanning the
selected rows is faster and misses none. Chunks never change, so a row is read once for all filters.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.store import vectors
from sourcebook.backends.store.indexes.int8_scan import Rows, lengths_of, quantise
from sourcebook.backends.store.indexes.protocols import VectorSearcher
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.view import View

MAX_CHUNKS = 50_000
MAX_BYTES = 20_000_000
"""Of one filter's rows, at a byte a dimension. The first search with the filter reads four times as much."""
_FILTERS_TO_COPY_FROM = 16
_BYTES_AN_ITEM = 100


class _Kept(NamedTuple):
    seq: int
    """The snapshot that it was read from. Chunks only ever leave a selection, so it serves any later one."""
    fingerprint: str
    index_position: tuple[int, int]
    rows: Rows | None


def selected_rows(
    cache: MemoryCache, view: View, index: VectorSearcher, selection: Selection, dimension: int
) -> Rows | None:
    """Return the selected chunks among those that the index holds, or None if they are too many to keep."""

    def is_usable(kept: object) -> bool:
        return isinstance(kept, _Kept) and kept.seq <= view.seq and kept.fingerprint == index.fingerprint

    name, position = ("selected vectors", selection), (index.seq, index.last_id)
    kept: _Kept = cache.get(view.key, name)
    if is_usable(kept) and kept.index_position == position:
        return kept.rows
    most = min(MAX_CHUNKS, MAX_BYTES // dimension)
    ids, rows = np.array(view.selected_ids(selection, limit=most + 1), np.int64), None
    size = _BYTES_AN_ITEM * (10 + len(selection.documents or ()) + sum(map(len, selection.facets)))
    if len(ids) <= most:
        ids = np.sort(ids[ids <= index.last_id])
        known = [one.rows for one in cache.values(view.key) if is_usable(one) and one.rows]
        rows = _rows_of(view, ids, dimension, known[-_FILTERS_TO_COPY_FROM:])
        if len(rows.ids) < len(ids):  # The others are being embedded again.
            return rows
        size += sum(part.nbytes for part in rows)
    cache.put(view.key, name, _Kept(view.seq, index.fingerprint, position, rows), size)
    return rows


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
