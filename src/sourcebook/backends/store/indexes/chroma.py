"""A corpus's vectors in a Chroma collection of their own. Chroma gets no text, and embeds nothing.

A feed first labels the collection with the change that it is moving to, and last with a random marker that
the watermark repeats. The label, read after a search, thus says whether the answer fits the snapshot.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from chromadb.errors import NotFoundError
from numpy.typing import NDArray

from sourcebook.backends.store.database import Database, batches
from sourcebook.backends.store.indexes.chroma_client import ChromaFolder, ChromaServer
from sourcebook.backends.store.indexes.hnsw import HnswIndex, HnswSearcher
from sourcebook.backends.store.indexes.protocols import OutOfStepError
from sourcebook.backends.store.indexes.remote import Watermark
from sourcebook.backends.store.rows import CorpusKey, Selection
from sourcebook.backends.store.vectors import ready_after
from sourcebook.backends.store.view import View

_GRAPH = {"hnsw": {"space": "ip", "ef_search": 200}}
_NUMBERS_A_REQUEST = 1_500_000
"""Keeps a request well under the 40 MB that a server takes."""


class ChromaIndex(HnswIndex):
    NAME = "Chroma"

    def __init__(
        self, database: Database, key: CorpusKey, folder: Path, chroma: ChromaServer | ChromaFolder
    ) -> None:
        super().__init__(database, key, folder)
        self._chroma = chroma

    def nearest(
        self, view: View, mark: Watermark, query: NDArray[np.float32], selection: Selection, limit: int
    ) -> dict[int, float]:
        found: dict[int, float] = {}
        with self._collection(view) as collection:
            for where in _filters(selection):
                answer = collection.query(query[None], n_results=limit, where=where, include=["distances"])
                found |= {
                    int(i): 1 - d for i, d in zip(answer["ids"][0], answer["distances"][0], strict=True)
                }
        self._confirm(view, mark)
        return dict(sorted(found.items(), key=lambda item: -item[1])[:limit])

    def update(self, view: View, pinned: HnswSearcher | None) -> bool:
        if pinned:
            self._confirm(view, pinned.mark)
        else:
            self.clear()
            self._rebuild(view)
        last_id = pinned.last_id if pinned else 0
        label = {"seq": view.seq, "before": pinned.mark.state["marker"] if pinned else "", "marker": ""}
        with self._collection(view, writes=True) as collection:
            collection.modify(metadata=label)
            collection.delete(where={"chunk": {"$gt": last_id}})  # What a killed feed left.
            for changed in batches(view.changes(pinned.seq) if pinned else ()):
                collection.delete(where={"document": {"$in": changed}})
        last_id, marker = self._append(view, last_id), secrets.token_hex(8)
        with self._collection(view, writes=True) as collection:
            collection.modify(metadata=label | {"marker": marker})
        if last_id:
            state = {"marker": marker, "last_id": last_id, "fingerprint": view.fingerprint}
            with self._database.write() as connection:
                self._advance(connection, Watermark(view.id, view.seq, state))
        return True

    def _append(self, view: View, last_id: int) -> int:
        for batch in ready_after(view, last_id):
            labels = [
                {"chunk": chunk_id, "document": document} | dict.fromkeys(facets.split(), True)
                for chunk_id, document, facets in zip(*batch[:3], strict=True)
            ]
            for rows in batches(range(len(labels)), _NUMBERS_A_REQUEST // batch.matrix.shape[1]):
                ids = [str(batch.ids[row]) for row in rows]
                with self._collection(view, writes=True) as collection:
                    collection.upsert(ids, batch.matrix[rows], [labels[row] for row in rows])
            last_id = batch.ids[-1]
        return last_id

    def _confirm(self, view: View, mark: Watermark) -> None:
        with self._collection(view) as collection:
            label = collection.metadata or {}
        if mark.state["marker"] not in (label.get("before"), label.get("marker")) or label["seq"] > view.seq:
            raise OutOfStepError("The Chroma collection is not the one that the catalog last fed.")

    def _count(self, view: View, mark: Watermark) -> int:
        self._confirm(view, mark)
        with self._collection(view) as collection:
            return int(collection.count())

    def probe(self) -> None:
        with self._chroma.client(writes=False) as client:
            client.heartbeat()

    def _rebuild(self, view: View) -> None:
        self.probe()
        with self._chroma.client(writes=True) as client:
            with suppress(NotFoundError):
                client.delete_collection(self._name(view))
            client.create_collection(self._name(view), configuration=_GRAPH, embedding_function=None)

    @contextmanager
    def _collection(self, view: View, *, writes: bool = False) -> Iterator[Any]:
        with self._chroma.client(writes=writes) as client:
            yield client.get_collection(self._name(view), embedding_function=None)

    def _name(self, view: View) -> str:
        return f"sourcebook-{self._database.identity}-{view.id}"


def _filters(selection: Selection) -> list[dict[str, Any] | None]:
    """Return one filter for each batch of documents, since Chroma limits the length of a list."""
    facets = [_joined("$or", [{facet: True} for facet in group]) for group in selection.facets]
    if selection.documents is None:
        return [_joined("$and", facets) if facets else None]
    return [_joined("$and", [*facets, {"document": {"$in": ids}}]) for ids in batches(selection.documents)]


def _joined(operator: str, conditions: list[dict[str, Any]]) -> dict[str, Any]:
    return conditions[0] if len(conditions) == 1 else {operator: conditions}
