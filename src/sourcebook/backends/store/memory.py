"""The rows of vector memory: vectors that callers supply, under keys of their choosing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, delete, func, or_, select, true, update

from sourcebook.backends.store.conditions import is_among, starts_with
from sourcebook.backends.store.database import batches, upsert
from sourcebook.backends.store.schema import MEMORY_SIZE, chunks, documents, memories
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.backends.store.writer import Writer

PASSAGE_PREFIX = "kb:"
"""Starts the key of a passage's vector."""
_ROWS_AT_A_TIME = 2048


def _covered(view: View) -> ColumnElement[bool]:
    """Under a limit, a passage's vector goes by its document, and any other by its key."""
    if (extent := view.focus.extent) is None:
        return true()
    shown = select(documents.c.id).where(is_among(extent.ids, view.connection.dialect.name))
    of_passage = memories.c.chunk_id.in_(select(chunks.c.id).where(chunks.c.document_id.in_(shown)))
    if extent.limit.tags:
        return of_passage
    under = (starts_with(memories.c.key, folder) for folder in extent.limit.folders)
    return of_passage | (
        memories.c.chunk_id.is_(None) & or_(memories.c.key.in_(extent.limit.prefixes), *under)
    )


def save(writer: Writer, rows: Sequence[dict[str, Any]]) -> None:
    if limit := writer.limit:
        keys = (row["key"] for row in rows if row["chunk_id"] is None)
        if any(key.startswith(PASSAGE_PREFIX) or not limit.owns(key) for key in keys):
            raise limit.refusal()
    with _charged(writer, [row["key"] for row in rows]):
        upsert(writer.connection, memories, [row | {"corpus_id": writer.id} for row in rows])


def forget(writer: Writer, key: str) -> bool:
    named = (memories.c.corpus_id == writer.id, memories.c.key == key, _covered(writer))
    with _charged(writer, [key]):
        return writer.connection.execute(delete(memories).where(*named)).rowcount > 0


@contextmanager
def _charged(writer: Writer, keys: list[str]) -> Iterator[None]:
    """Count what the block changes under these keys towards the quota."""
    before = _sizes(writer, keys)
    yield
    growth = _sizes(writer, keys)
    growth.subtract(before)
    writer.quota.charge(growth.total())
    for document_id in filter(None, growth):  # Deleting the document then frees its passages' vectors too.
        grown = documents.c.size + growth[document_id]
        writer.connection.execute(update(documents).filter_by(id=document_id).values(size=grown))


def _sizes(view: View, keys: list[str]) -> Counter[int | None]:
    """Return the bytes under these keys, by the document whose passages they stand for."""
    query = select(chunks.c.document_id, MEMORY_SIZE).outerjoin_from(memories, chunks)
    sizes: Counter[int | None] = Counter()
    for batch in batches(keys):
        named = query.where(memories.c.corpus_id == view.id, memories.c.key.in_(batch))
        for document_id, size in view.connection.execute(named):
            sizes[document_id] += size
    return sizes


def first(view: View, *conditions: ColumnElement[bool]) -> AnyRow | None:
    return view.connection.execute(view.rows(memories, _covered(view), *conditions).limit(1)).first()


def count(view: View, *conditions: ColumnElement[bool]) -> int:
    query = select(func.count()).where(memories.c.corpus_id == view.id, _covered(view), *conditions)
    return view.connection.execute(query).scalar_one()


def scan(view: View, *conditions: ColumnElement[bool]) -> Iterator[Sequence[AnyRow]]:
    """Yield the key, chunk and vector of each matching row, a few thousand at a time."""
    query = view.rows(memories, _covered(view), *conditions).with_only_columns(
        *memories.c["key", "chunk_id", "vector"]
    )
    return view.connection.execute(query.execution_options(stream_results=True)).partitions(_ROWS_AT_A_TIME)


def metadata_of(view: View, keys: Sequence[str]) -> dict[str, Any]:
    query = view.rows(memories, memories.c.key.in_(keys)).with_only_columns(*memories.c["key", "metadata"])
    return dict(view.connection.execute(query).all())


def chunk_ids(view: View, document: AnyRow) -> list[int]:
    """Return the ids of a document's chunks, in reading order."""
    query = select(chunks.c.id).where(chunks.c.document_id == document.id).order_by(chunks.c.ordinal)
    return list(view.connection.scalars(query))
