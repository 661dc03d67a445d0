"""The rows of vector memory: vectors that callers supply, under keys of their choosing."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select

from sourcebook.backends.store.database import upsert
from sourcebook.backends.store.schema import chunks, memories
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.backends.store.writer import Writer

_ROWS_AT_A_TIME = 2048


def save(writer: Writer, rows: Sequence[dict[str, Any]]) -> None:
    upsert(writer.connection, memories, [row | {"corpus_id": writer.id} for row in rows])


def forget(writer: Writer, key: str) -> bool:
    named = (memories.c.corpus_id == writer.id, memories.c.key == key)
    return writer.connection.execute(delete(memories).where(*named)).rowcount > 0


def first(view: View, *conditions: ColumnElement[bool]) -> AnyRow | None:
    return view.connection.execute(view.rows(memories, *conditions).limit(1)).first()


def count(view: View, *conditions: ColumnElement[bool]) -> int:
    query = select(func.count()).where(memories.c.corpus_id == view.id, *conditions)
    return view.connection.execute(query).scalar_one()


def scan(view: View, *conditions: ColumnElement[bool]) -> Iterator[Sequence[AnyRow]]:
    """Yield the key, chunk and vector of each matching row, a few thousand at a time."""
    query = view.rows(memories, *conditions).with_only_columns(*memories.c["key", "chunk_id", "vector"])
    return view.connection.execute(query.execution_options(stream_results=True)).partitions(_ROWS_AT_A_TIME)


def metadata_of(view: View, keys: Sequence[str]) -> dict[str, Any]:
    query = view.rows(memories, memories.c.key.in_(keys)).with_only_columns(*memories.c["key", "metadata"])
    return dict(view.connection.execute(query).all())


def chunk_ids(view: View, document: AnyRow) -> list[int]:
    """Return the ids of a document's chunks, in reading order."""
    query = select(chunks.c.id).where(chunks.c.document_id == document.id).order_by(chunks.c.ordinal)
    return list(view.connection.scalars(query))
