"""Inserts a document's chunks in the fastest way that each database has, since the write lock is held."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from sourcebook.backends.store.database import batches
from sourcebook.backends.store.prepared_chunks import ChunkRow, PreparedChunks
from sourcebook.backends.store.rows import facet
from sourcebook.backends.store.schema import vectors
from sourcebook.backends.store.view import View
from sourcebook.records import Metadata

_ROWS_A_STATEMENT = 500
_COLUMNS = ", ".join((*ChunkRow._fields, "corpus_id", "document_id", "ordinal", "facets", "vector_id"))
_PLACES = f"({', '.join('?' * (len(ChunkRow._fields) + 4))})"
_KNOWN_VECTOR = "SELECT id FROM vectors WHERE namespace = ? AND model_id = ? AND text_hash = column1"


def insert_chunks(view: View, document_id: int, metadata: Metadata, prepared: PreparedChunks) -> None:
    """Insert the chunks in order. One whose text has been embedded before gets that vector at once."""
    rows = _rows(view.id, document_id, metadata, prepared)
    if view.connection.dialect.name == "postgresql":
        _copy(view, rows, prepared)
        return
    # Many rows a statement: after each one, the driver must wait for Python's other threads.
    for batch in batches(rows, _ROWS_A_STATEMENT):
        given = f"VALUES {', '.join([_PLACES] * len(batch))}"
        view.connection.exec_driver_sql(
            f"INSERT INTO chunks ({_COLUMNS}) SELECT *, ({_KNOWN_VECTOR}) FROM ({given})",
            (view.key.namespace, view.model_id, *chain.from_iterable(batch)),
        )


def _rows(
    corpus_id: int, document_id: int, metadata: Metadata, prepared: PreparedChunks
) -> Iterator[tuple[Any, ...]]:
    shared = {key: facet(key, value) for key, value in metadata.items()}
    usual = " ".join(shared.values())
    for ordinal, row in enumerate(prepared.rows):
        own = prepared.own_facets.get(ordinal)
        yield (*row, corpus_id, document_id, ordinal, " ".join((shared | own).values()) if own else usual)


def _copy(view: View, rows: Iterator[tuple[Any, ...]], prepared: PreparedChunks) -> None:
    import psycopg

    from sourcebook.backends.store.postgres import without_nul

    known: dict[bytes, int] = {}
    of_model = select(*vectors.c["text_hash", "id"]).filter_by(
        namespace=view.key.namespace, model_id=view.model_id
    )
    for hashes in batches(row.text_hash for row in prepared.rows) if view.model_id else ():
        known.update(view.connection.execute(of_model.where(vectors.c.text_hash.in_(hashes))).all())
    json_columns = [ChunkRow._fields.index(name) for name in ("headings", "metadata", "spans")]
    driver: Any = view.connection.connection.driver_connection
    statement = f"COPY chunks ({_COLUMNS}) FROM STDIN"
    try:
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                values: list[Any] = [*row, known.get(row[0])]
                for at in json_columns:
                    values[at] = without_nul(values[at])
                copy.write_row(values)
    except psycopg.Error as error:
        raise DBAPIError(statement, None, error) from error
