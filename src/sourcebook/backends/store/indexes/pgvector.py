"""A corpus's vectors in a table of their own beside the catalog, at half precision, under an HNSW index.

The table and its watermark commit together, and a search reads it in the same snapshot as the catalog.
"""

import json
import secrets
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from sourcebook.backends.store import vectors
from sourcebook.backends.store.database import lock
from sourcebook.backends.store.indexes.hnsw import HnswIndex, HnswSearcher
from sourcebook.backends.store.indexes.protocols import OutOfStepError
from sourcebook.backends.store.indexes.remote import Watermark
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.vectors import Batch, ready_after
from sourcebook.backends.store.view import View
from sourcebook.errors import IndexUnavailableError

_MAX_DIMENSION = 4000
"""The most that pgvector indexes. A longer vector is found by its start, and scored whole."""
_REBUILD_AT_NEW_SHARE = 0.5
"""Building a graph costs a fraction of inserting its rows one by one."""
_EXTENSION = "FROM pg_extension WHERE extname = 'vector'"
# A host may add to the number, as in 0.8.0.google-3.
_VERSION = text(f"SELECT regexp_match(extversion, '([0-9]+)[.]([0-9]+)')::int[] {_EXTENSION}")
# A database has the extension once, and often in another schema than the catalog's.
_REACH_ITS_SCHEMA = (
    "(SELECT set_config('search_path', "
    f"current_setting('search_path') || ', ' || extnamespace::regnamespace, true) {_EXTENSION})"
)
_TABLES = text("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename ~ :pattern")
# The planner takes a distance for a cheap operator, and would often sort the whole table.
_WALK_THE_GRAPH = (
    "set_config('enable_sort', 'off', true), set_config('hnsw.ef_search', '{breadth:d}', true), "
    "set_config('hnsw.iterative_scan', 'relaxed_order', true), "
    "set_config('hnsw.max_scan_tuples', '100000', true), set_config('hnsw.scan_mem_multiplier', '8', true)"
)


class PgvectorIndex(HnswIndex):
    NAME = "pgvector"

    def nearest(
        self, view: View, mark: Watermark, query: NDArray[np.float32], selection: Selection, limit: int
    ) -> dict[int, float]:
        values: dict[str, Any] = {"query": json.dumps(query[:_MAX_DIMENSION].tolist()), "limit": limit}
        conditions = ["chunk > 0"]
        for number, group in enumerate(selection.facets):
            conditions.append(f"string_to_array(facets, ' ') && CAST(:facets{number} AS text[])")
            values[f"facets{number}"] = list(group)
        if selection.documents is not None:
            conditions.append("document = ANY(CAST(:documents AS bigint[]))")
            values["documents"] = list(selection.documents)
        search = (
            f"SELECT chunk, embedding <#> CAST(:query AS halfvec) AS distance FROM {mark.state['table']} "
            f"WHERE {' AND '.join(conditions)} ORDER BY distance LIMIT :limit"
        )
        with self._explained():
            walk = _WALK_THE_GRAPH.format(breadth=min(limit, 1000))
            _confirm(view.connection, mark, _REACH_ITS_SCHEMA, walk)
            rows = view.connection.execute(text(search), values).all()
            view.connection.exec_driver_sql("SET LOCAL enable_sort TO DEFAULT")
        return {chunk_id: -distance for chunk_id, distance in rows}

    def update(self, view: View, pinned: HnswSearcher | None) -> bool:
        if pinned and _has_outgrown(view, pinned.last_id):
            pinned = None
        if pinned is None:
            self.probe()
        with self._database.write() as connection, self._explained():
            connection.exec_driver_sql(f"SELECT {_REACH_ITS_SCHEMA}")
            state = _extend(connection, view, pinned) if pinned else _build(connection, view)
            if state:
                self._advance(connection, Watermark(view.id, view.seq, state))
        if state is None:
            self.clear()
        return True

    def _count(self, view: View, mark: Watermark) -> int:
        with self._explained():
            return int(
                view.connection.exec_driver_sql(
                    f"SELECT count(embedding) FROM {mark.state['table']}"
                ).scalar_one()
            )

    def probe(self) -> None:
        """Create the extension if it is missing, since only trying shows whether this user may."""
        with self._database.write() as connection, self._explained():
            if (version := connection.scalar(_VERSION)) is None:
                lock(connection, "extension")
                connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
                version = connection.scalar(_VERSION)
        if version < [0, 8]:
            raise self._failure("the extension is too old")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, psycopg.Error) as error:
            cause = getattr(error, "orig", error)
            if isinstance(cause, psycopg.errors.UndefinedTable):
                raise OutOfStepError("The pgvector table has been dropped.") from error
            raise self._failure(str(cause).partition("\n")[0]) from error

    def _failure(self, reason: str) -> IndexUnavailableError:
        return IndexUnavailableError(
            f"pgvector in {self._database.location} failed: {reason.rstrip('.')}. It needs version 0.8 or "
            "later there, and an administrator to have run `CREATE EXTENSION vector` in the database."
        )


def _has_outgrown(view: View, last_id: int) -> bool:
    stop = vectors.first_pending_id(view)
    ready = vectors.count_to(view, stop - 1) if stop else view.chunk_count
    return ready > vectors.count_to(view, last_id) * (1 + _REBUILD_AT_NEW_SHARE)


def _confirm(connection: Connection, mark: Watermark, *settings: str) -> None:
    """Check for the table's marker row, which tells an emptied table from a small one.

    The `settings` are expressions that are evaluated in the same round trip.
    """
    marker = f"EXISTS (SELECT FROM {mark.state['table']} WHERE document = 0)"
    if not connection.exec_driver_sql(f"SELECT {', '.join((marker, *settings))}").scalar():
        raise OutOfStepError("The pgvector table has been emptied.")


def _build(connection: Connection, view: View) -> dict[str, Any] | None:
    """Build a new table while searches use the old one. Return its state, or None if there are no vectors."""
    old = connection.scalars(_TABLES, {"pattern": f"^nearest_{view.id}_[0-9a-f]{{8}}$"}).all()
    batches, state = ready_after(view, 0), None
    if first := next(batches, None):
        table = f"nearest_{view.id}_{secrets.token_hex(4)}"
        dimension = min(first.matrix.shape[1], _MAX_DIMENSION)
        connection.exec_driver_sql(
            f"CREATE TABLE {table} "
            f"(chunk bigint, document bigint, facets text, embedding halfvec({dimension}));"
            f"ALTER TABLE {table} ALTER embedding SET STORAGE PLAIN;"
            f"INSERT INTO {table} (chunk, document) VALUES (0, 0)"
        )
        last_id = _copy(connection, table, chain([first], batches))
        connection.exec_driver_sql(
            f"CREATE INDEX ON {table} (document);"
            f"CREATE INDEX ON {table} USING hnsw (embedding halfvec_ip_ops); ANALYZE {table} (document)"
        )
        state = {"table": table, "last_id": last_id, "fingerprint": view.fingerprint}
    for name in old:
        connection.exec_driver_sql(f"DROP TABLE {name}")
    return state


def _extend(connection: Connection, view: View, pinned: HnswSearcher) -> dict[str, Any]:
    _confirm(connection, pinned.mark)
    table = pinned.mark.state["table"]
    stale = text(f"DELETE FROM {table} WHERE document = ANY(CAST(:changed AS bigint[]))")
    connection.execute(stale, {"changed": list(view.changes(pinned.seq))})
    last_id = _copy(connection, table, ready_after(view, pinned.last_id))
    return pinned.mark.state | {"last_id": last_id or pinned.last_id}


def _copy(connection: Connection, table: str, batches: Iterable[Batch]) -> int | None:
    """Copy vectors into the table, and return the last chunk's id."""
    driver: Any = connection.connection.driver_connection
    last_id = None
    with driver.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["int8", "int8", "bytea", "bytea"])  # Binary COPY takes each value's bytes on trust.
        for batch in batches:
            halves = batch.matrix[:, :_MAX_DIMENSION].astype(">f2")
            header = struct.pack(">HH", halves.shape[1], 0)
            for last_id, document, facets, row in zip(*batch[:3], halves, strict=True):
                copy.write_row((last_id, document, facets.encode(), header + row.tobytes()))
    return last_id
