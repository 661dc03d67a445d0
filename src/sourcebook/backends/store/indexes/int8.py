"""Memory-mapped copies of a corpus's vectors: in int8 to scan for candidates, and exact to score those.

Rows are only appended, in chunk id order. Chunks never change and their ids are never reused, so a row is
either right or belongs to a deleted chunk, which is dropped from the candidates.
"""

import itertools
import os
import zlib
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.store import vectors
from sourcebook.backends.store.indexes.int8_scan import Probe, Rows, Scan, lengths_of, quantise
from sourcebook.backends.store.indexes.local import LocalIndex
from sourcebook.backends.store.indexes.protocols import Copies, Nearest, VectorSearcher
from sourcebook.backends.store.indexes.sketch import Shortlist, Sketch
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.view import View

_IDS, _CODES, _MARKS, _EXACT = "ids.i64", "codes.i8", "marks.u32", "exact.f32"
"""A row's marks are the checksum of its exact vector, and whether the chunk is a table of contents."""
_CHECKED_WHOLE = (_IDS, _CODES, _MARKS)
"""A search reads little of the exact vectors, so those are checked row by row."""
_KEPT_SELECTIONS = 16
SKETCH_FROM_ROWS = 50_000
SKETCH_FROM_SCANS = 30
"""Making a sketch costs about as much as it saves in this many scans, so a single command makes none."""


class Int8Searcher(VectorSearcher):
    def __init__(self, folder: Path, state: dict[str, Any], earlier: "Int8Searcher | None") -> None:
        """`earlier` had the first rows of the same files. What it checked and worked out is taken over."""
        self.folder = folder
        self.fingerprint: str = state["fingerprint"]
        self.seq: int = state["seq"]
        self.rows: int = state["rows"]
        # The small files are copied, since each mapping holds a file descriptor.
        self._ids = _mapped(folder / _IDS, np.int64, self.rows).copy()
        self._codes = _mapped(folder / _CODES, np.int8, self.rows, state["dimension"])
        self._marks = _mapped(folder / _MARKS, np.uint32, self.rows, 2).copy()
        self._exact = _mapped(folder / _EXACT, np.float32, self.rows, state["dimension"])
        known, sums = (earlier.rows, earlier.checksums) if earlier else (0, [0] * len(_CHECKED_WHOLE))
        self.checksums: list[int] = _continued(
            sums, [rows[known:] for rows in (self._ids, self._codes, self._marks)]
        )
        if self.checksums != state["checksums"]:
            raise ValueError("the vector files fail their checksums")
        self.last_id = int(self._ids[-1])
        self._scans: Iterator[int] = earlier._scans if earlier else itertools.count()
        self._lengths: NDArray[np.float32] = earlier._lengths if earlier else np.zeros(0, np.float32)
        self._sketch: Sketch | None = earlier._sketch if earlier else None
        self._selected: dict[Selection, tuple[int, NDArray[np.intp]]] = {}

    @cached_property
    def _rows(self) -> Rows:
        known = self._lengths
        if len(known) < self.rows:
            self._lengths = np.concatenate([known, lengths_of(self._codes[len(known) :])])
        return Rows(self._ids, self._codes, self._lengths)

    def scan(self, view: View, query: NDArray[np.float32], selection: Selection) -> Nearest:
        best = self._scan(view, query, selection)

        def without_deleted(limit: int) -> tuple[list[int], float]:
            ids, ceiling = best(limit)
            return vectors.existing(view, ids), ceiling

        return best if vectors.count_to(view, self.last_id) == self.rows else without_deleted

    def copies(self, ids: Collection[int]) -> Copies:
        wanted = np.fromiter(ids, np.int64, len(ids))
        wanted = wanted[wanted <= self.last_id]
        places = self._ids.searchsorted(wanted)
        matrix, marks = self._exact.take(places, axis=0), self._marks.take(places, axis=0)
        if (_row_sums(matrix) != marks[:, 0]).any():
            raise ValueError("an exact vector fails its checksum")
        return Copies(wanted.tolist(), matrix, wanted[marks[:, 1] > 0].tolist())

    def _scan(self, view: View, query: NDArray[np.float32], selection: Selection) -> Nearest:
        rows, probe = self._rows, Probe(query)
        if selection:
            return Scan(rows, probe, self._places(view, selection)).best
        if self.rows >= SKETCH_FROM_ROWS and next(self._scans) >= SKETCH_FROM_SCANS:
            if self._sketch is None or self._sketch.rows is not rows:
                self._sketch = Sketch(rows, self._sketch)
            return Shortlist(self._sketch, probe).best
        return Scan(rows, probe).best

    def _places(self, view: View, selection: Selection) -> NDArray[np.intp]:
        """Return the selection's row numbers. They are cached, since finding them reads every chunk's labels.

        Rows only ever leave a selection, so those found in one snapshot serve any later one, but no earlier.
        """
        seq, places = self._selected.get(selection, (0, None))
        if places is None or seq > view.seq:
            places = np.flatnonzero(np.isin(self._ids, np.asarray(view.selected_ids(selection), np.int64)))
            # Replaced whole, since other threads may be reading it.
            recent = list(self._selected.items())[1 - _KEPT_SELECTIONS :]
            self._selected = dict([*recent, (selection, (view.seq, places))])
        return places


class Int8Index(LocalIndex):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._open: tuple[object, Int8Searcher] | None = None

    def pin(self) -> Int8Searcher | None:
        state = self.generations.current()
        if state is None:
            self._open = None
            return None
        seen = state, self.generations.stamps(state, (*_CHECKED_WHOLE, _EXACT))
        opened = self._open
        if opened is None or opened[0] != seen:
            folder = self.generations.folder / state["generation"]
            has_grown = opened and opened[1].folder == folder and opened[1].rows < state["rows"]
            opened = self._open = (
                seen,
                Int8Searcher(folder, state, opened[1] if opened and has_grown else None),
            )
        return opened[1]

    def update(self, view: View, pinned: Int8Searcher | None) -> bool:
        if pinned and vectors.count_to(view, pinned.last_id) <= pinned.rows * (
            1 - self.REBUILD_AT_DEAD_SHARE
        ):
            pinned = None
        folder = pinned.folder if pinned else self.generations.create()
        rows, dimension = pinned.rows if pinned else 0, 0
        checksums = pinned.checksums if pinned else [0] * len(_CHECKED_WHOLE)
        for batch in vectors.ready_after(view, pinned.last_id if pinned else 0):
            dimension = batch.matrix.shape[1]
            arrays: dict[str, NDArray[Any]] = {
                _IDS: np.asarray(batch.ids, dtype=np.int64),
                _CODES: quantise(batch.matrix),
                _MARKS: np.column_stack([_row_sums(batch.matrix), np.asarray(batch.are_contents, np.uint32)]),
                _EXACT: batch.matrix,
            }
            for name, array in arrays.items():
                _write_at(folder / name, rows * array[0].nbytes, array.tobytes())
            checksums = _continued(checksums, [arrays[name] for name in _CHECKED_WHOLE])
            rows += len(batch.ids)
        if dimension:
            shape = {"rows": rows, "dimension": dimension, "checksums": checksums}
            self.generations.publish(folder, view.seq, fingerprint=view.fingerprint, **shape)
        elif not pinned:
            self.clear()
        return True


def _continued(checksums: list[int], arrays: list[NDArray[Any]]) -> list[int]:
    return [zlib.crc32(array.data, so_far) for array, so_far in zip(arrays, checksums, strict=True)]


def _mapped(path: Path, kind: type[np.generic], *shape: int) -> NDArray[Any]:
    return np.asarray(np.memmap(path, kind, "r", shape=shape))


def _row_sums(matrix: NDArray[np.float32]) -> NDArray[np.uint32]:
    sums: NDArray[np.uint32] = matrix.view(np.uint32).sum(axis=1, dtype=np.uint32)
    return sums


def _write_at(path: Path, offset: int, data: bytes) -> None:
    """Write at a fixed offset, overwriting whatever a killed writer left past the published rows."""
    path.touch()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
