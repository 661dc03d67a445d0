"""A memory-mapped int8 copy of a corpus's vectors, scanned for candidates.

Rows are only appended, in chunk id order. Chunks never change and their ids are never reused, so a row is
either right or belongs to a deleted chunk, which rescoring from the catalog drops.
"""

import itertools
import os
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.store import vectors
from sourcebook.backends.store.indexes.int8_scan import Probe, Rows, Scan, lengths_of, quantise
from sourcebook.backends.store.indexes.local import LocalIndex
from sourcebook.backends.store.indexes.protocols import Nearest, VectorSearcher
from sourcebook.backends.store.indexes.sketch import Shortlist, Sketch
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.sources import stamp_of
from sourcebook.backends.store.view import View

_IDS, _CODES = "ids.i64", "codes.i8"
_KEPT_SELECTIONS = 16
SKETCH_FROM_ROWS = 250_000
SKETCH_FROM_SCANS = 30
"""Making a sketch costs about as much as it saves in this many scans, so a single command makes none."""


class Int8Searcher(VectorSearcher):
    def __init__(self, folder: Path, state: dict[str, Any]) -> None:
        self.folder = folder
        self.fingerprint: str = state["fingerprint"]
        self.seq: int = state["seq"]
        self.rows: int = state["rows"]
        self._ids = np.asarray(np.memmap(folder / _IDS, np.int64, "r", shape=(self.rows,)))
        self._codes = np.asarray(
            np.memmap(folder / _CODES, np.int8, "r", shape=(self.rows, state["dimension"]))
        )
        self.checksums = [zlib.crc32(self._ids.data), zlib.crc32(self._codes.data)]
        if self.checksums != state["checksums"]:
            raise ValueError("the vector files fail their checksums")
        self.last_id = int(self._ids[-1])
        self._scans = itertools.count()
        self._selected: dict[Selection, tuple[int, NDArray[np.intp]]] = {}

    @cached_property
    def _rows(self) -> Rows:
        return Rows(self._ids, self._codes, lengths_of(self._codes))

    @cached_property
    def _sketch(self) -> Sketch:
        return Sketch(self._rows)

    def scan(self, view: View, query: NDArray[np.float32], selection: Selection) -> Nearest:
        rows, probe = self._rows, Probe(query)
        if selection:
            return Scan(rows, probe, self._places(view, selection)).best
        if self.rows >= SKETCH_FROM_ROWS and next(self._scans) >= SKETCH_FROM_SCANS:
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
        folder = self.generations.folder / state["generation"]
        # Changed files are mapped and checked again: reading past a truncated end would kill the process.
        seen = state, [stamp_of((folder / name).stat()) for name in (_IDS, _CODES)]
        opened = self._open
        if opened is None or opened[0] != seen:
            opened = self._open = seen, Int8Searcher(folder, state)
        return opened[1]

    def update(self, view: View, pinned: Int8Searcher | None) -> bool:
        if pinned and vectors.count_to(view, pinned.last_id) <= pinned.rows * (
            1 - self.REBUILD_AT_DEAD_SHARE
        ):
            pinned = None
        folder = pinned.folder if pinned else self.generations.create()
        rows, dimension = pinned.rows if pinned else 0, 0
        id_sum, code_sum = pinned.checksums if pinned else (0, 0)
        for batch in vectors.ready_after(view, pinned.last_id if pinned else 0):
            dimension = batch.matrix.shape[1]
            packed = np.asarray(batch.ids, dtype=np.int64).tobytes()
            codes = quantise(batch.matrix).tobytes()
            _write_at(folder / _IDS, rows * 8, packed)
            _write_at(folder / _CODES, rows * dimension, codes)
            id_sum, code_sum = zlib.crc32(packed, id_sum), zlib.crc32(codes, code_sum)
            rows += len(batch.ids)
        if dimension:
            shape = {"rows": rows, "dimension": dimension, "checksums": [id_sum, code_sum]}
            self.generations.publish(folder, view.seq, fingerprint=view.fingerprint, **shape)
        elif not pinned:
            self.clear()
        return True


def _write_at(path: Path, offset: int, data: bytes) -> None:
    """Write at a fixed offset, overwriting whatever a killed writer left past the published rows."""
    path.touch()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
