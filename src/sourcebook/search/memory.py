"""Stores vectors that callers computed themselves, and ranks them by exact cosine."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement

from sourcebook.backends.store import gaps, memory
from sourcebook.backends.store.conditions import starts_with
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import facet, facets_of
from sourcebook.backends.store.schema import memories
from sourcebook.backends.store.view import View
from sourcebook.backends.store.writer import Writer
from sourcebook.errors import ConflictError, InvalidArgumentError, TooLargeError
from sourcebook.records import Gap, Metadata, SearchResult, StoredVector, VectorMatch
from sourcebook.search.hits import hit_of
from sourcebook.search.request import Within
from sourcebook.search.selection import selection_of
from sourcebook.text.filters import conditions_in
from sourcebook.text.limits import LIMITS, check_count, check_metadata, check_name, check_text
from sourcebook.text.passages import citation_of

Vector = NDArray[np.float64]

_FAMILY = re.compile(r"(?:kb:)?[^:]*:|")
"""Matches a key's prefix, such as `notes:` or `kb:<index>:`. All vectors under one have one dimension."""
_MAX_KEY_CHARS = 3 * LIMITS["doc_id_chars"]
_DECIMALS = 12
"""Cosines are rounded, so that equal vectors tie whatever their row in a matrix."""


class _Near(NamedTuple):
    score: float
    key: str
    chunk_id: int


class VectorMemory:
    """The caller-supplied vectors of one corpus, kept apart from those of Sourcebook's own model."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def set(self, key: str, vector: Sequence[float], metadata: Metadata | None = None) -> None:
        row = _row(_check_key(key), _check_vector(vector), check_metadata("metadata", metadata))
        with self._corpus.write() as writer:
            memory.forget(writer, key)
            _save(writer, [row])

    def get(self, key: str) -> StoredVector | None:
        with self._corpus.read() as view:
            row = memory.first(view, memories.c.key == _check_key(key))
        return StoredVector(key, np.frombuffer(row.vector, "<f8").tolist(), row.metadata) if row else None

    def delete(self, key: str) -> bool:
        with self._corpus.write() as writer:
            return memory.forget(writer, _check_key(key))

    def search(
        self,
        vector: Sequence[float],
        top_k: int = 5,
        filters: Mapping[str, Any] | None = None,
        prefix: str = "",
    ) -> list[VectorMatch]:
        """Return the nearest vectors of the query's dimension, ordered by cosine and then by key."""
        check_count("top_k", top_k, 1, LIMITS["top_k"])
        named = starts_with(memories.c.key, check_text("prefix", prefix))
        with self._corpus.read() as view:
            ranked = _rank(view, _check_vector(vector), named, _having(check_metadata("filters", filters)))
            best = sorted(ranked, key=lambda near: (-near.score, near.key))[:top_k]
            metadata = memory.metadata_of(view, [near.key for near in best])
        return [VectorMatch(near.key, near.score, metadata[near.key]) for near in best]

    def set_passages(
        self, index: str, model: str, doc_id: str, revision: int, vectors: Mapping[int, Sequence[float]]
    ) -> None:
        """Store vectors by ordinal under `kb:<index>:<citation>`, until that revision is replaced."""
        labels = {"doc_id": check_name("doc_id", doc_id), "revision": revision, "model": model}
        with self._corpus.write() as writer:
            document = writer.document(doc_id)
            if document is None or document.revision != revision:
                raise ConflictError(doc_id, document.revision if document else 0, revision)
            ids = memory.chunk_ids(writer, document)
            rows = [
                _row(
                    _index_prefix(index) + citation_of(doc_id, ordinal),
                    _check_vector(vector),
                    check_metadata("metadata", labels | {"ordinal": ordinal}),
                    ids[check_count("ordinal", ordinal, 0, len(ids) - 1)],
                )
                for ordinal, vector in vectors.items()
            ]
            _save(writer, rows)

    def search_passages(
        self, index: str, model: str, vector: Sequence[float], top_k: int = 5, within: Within | None = None
    ) -> SearchResult:
        """Return the passages nearest to `vector`, among those with a vector from `model` in `index`."""
        check_count("top_k", top_k, 1, LIMITS["top_k"])
        within = within or Within()
        named = starts_with(memories.c.key, _index_prefix(index))
        linked = [memories.c.chunk_id.is_not(None), *_having({"model": model})]
        with self._corpus.read() as view:
            selection = selection_of(view, within)
            allowed = set(view.selected_ids(selection)) if selection else None
            ranked = _rank(view, _check_vector(vector), named, linked, allowed)
            scores = {near.chunk_id: near.score for near in sorted(ranked, key=_passage_order)[:top_k]}
            hits = [hit_of(found, view.key.scope, scores[found.id]) for found in view.passages(list(scores))]
            scanned = memory.count(view, named, *linked)
            unseen = gaps.bounded(gaps.standing_gaps(view, within.doc_id))
            chunks = view.ranked_size[0]
            if missing := chunks - scanned:
                message = f"{missing:,} passages have no vector from {model} in this index. Call `reindex`."
                unseen.append(Gap("pending_vectors", index, message))
            return SearchResult(hits, [], len(ranked), scanned, chunks, None, {}, unseen)


def _passage_order(near: _Near) -> tuple[float, str, int]:
    """Order by score, `doc_id` and ordinal. A document's chunk ids rise with its ordinals."""
    return -near.score, near.key.rpartition("#")[0], near.chunk_id


def _rank(
    view: View,
    query: Vector,
    named: ColumnElement[bool],
    conditions: list[ColumnElement[bool]],
    allowed: Collection[int] | None = None,
) -> list[_Near]:
    comparable = memories.c.dimension == len(query)
    if (other := memory.first(view, named)) and not memory.first(view, named, comparable):
        raise InvalidArgumentError(
            f"The query has {len(query)} dimensions, but the stored vectors have {other.dimension}. "
            "Embed it with the model that made them."
        )
    ranked: list[_Near] = []
    direction = _unit(query)
    for batch in memory.scan(view, named, comparable, *conditions):
        rows = [row for row in batch if allowed is None or row.chunk_id in allowed]
        matrix = np.frombuffer(b"".join(row.vector for row in rows), "<f8").reshape(len(rows), len(query))
        cosines = (_unit(matrix) @ direction).round(_DECIMALS).tolist()
        ranked += (_Near(cosine, row.key, row.chunk_id) for cosine, row in zip(cosines, rows, strict=True))
    return ranked


def _unit(vectors: Vector) -> Vector:
    """Normalise vectors, scaling them first so that no square overflows. A zero vector stays zero."""
    peaks = np.abs(vectors).max(axis=-1, keepdims=True)
    scaled = vectors / np.where(peaks, peaks, 1)
    unit: Vector = scaled / np.maximum(np.linalg.norm(scaled, axis=-1, keepdims=True), 1)
    return unit


def _having(filters: Mapping[str, Any]) -> list[ColumnElement[bool]]:
    if any(condition.operator != "=" for condition in conditions_in(filters)):
        raise InvalidArgumentError("The filters of vector memory match exactly, and cannot compare.")
    return [memories.c.facets.contains(facet(key, value)) for key, value in filters.items()]


def _row(key: str, vector: Vector, metadata: Metadata, chunk_id: int | None = None) -> dict[str, Any]:
    return {
        "key": key,
        "family": next(_FAMILY.finditer(key))[0],
        "chunk_id": chunk_id,
        "dimension": len(vector),
        "facets": facets_of(metadata),
        "metadata": metadata,
        "vector": vector.astype("<f8").tobytes(),
    }


def _save(writer: Writer, rows: list[dict[str, Any]]) -> None:
    """Save rows whose keys share a prefix, or raise if their dimension differs from that prefix's."""
    if not rows:
        return
    family = rows[0]["family"]
    held = memory.first(View(writer.connection, writer.key), memories.c.family == family)
    dimension = held.dimension if held else rows[0]["dimension"]
    if odd := next((row for row in rows if row["dimension"] != dimension), None):
        others = f"under {family!r}" if family else "without a prefix"
        raise InvalidArgumentError(
            f"{odd['key']!r} has {odd['dimension']} dimensions, but the keys {others} have {dimension}. "
            "Give vectors of another model their own prefix, such as `images:`, or their own index."
        )
    memory.save(writer, rows)


def _index_prefix(index: str) -> str:
    if ":" in check_name("index", index):
        raise InvalidArgumentError(f"An index name cannot hold a colon: {index!r}.")
    return f"{memory.PASSAGE_PREFIX}{index}:"


def _check_key(key: str) -> str:
    if not check_text("key", key, _MAX_KEY_CHARS):
        raise InvalidArgumentError("key must not be empty.")
    return key


def _check_vector(vector: Sequence[float]) -> Vector:
    try:
        values = np.asarray(vector, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError("A vector must be a list of numbers.") from error
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise InvalidArgumentError("A vector must be a flat list of one or more finite numbers.")
    if values.size > LIMITS["vector_dimensions"]:
        raise TooLargeError(
            f"A vector has {values.size:,} dimensions; the limit is {LIMITS['vector_dimensions']:,}."
        )
    return values
