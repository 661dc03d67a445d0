"""A whole store as one stream of gzipped JSON lines, the same from either database: see docs/backup.md."""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, Any

from sqlalchemy import Connection, LargeBinary, Select, Table, func, insert, select
from sqlalchemy.exc import DataError, IntegrityError

from sourcebook.backends.store import schema, term_counts
from sourcebook.backends.store.compressed_columns import FileBytes
from sourcebook.backends.store.compression import compressor
from sourcebook.backends.store.database import Database, batches, upsert
from sourcebook.backends.store.migrations.rows import estimate_use, follow_urls, upgrade_rows
from sourcebook.backends.store.released_vectors import IS_RELEASED
from sourcebook.backends.store.relocation import adopt_files
from sourcebook.backends.store.rows import LARGE_CHUNKS
from sourcebook.backends.store.schema import (
    UNFINISHED,
    corpora,
    jobs,
    originals,
    properties,
    searches,
    tokens,
)
from sourcebook.errors import ReadError, StoreError, TooLargeError
from sourcebook.records import Gap, Progress

FORMAT, VERSION = "sourcebook-archive", 4
"""A change to the columns of `TABLES` needs a new version, and a way to read the rows of this one."""
_ADDED_IN = dict.fromkeys(
    ("documents.link", "documents.properties", "sources.properties", "tokens.prefixes", "tokens.tags"), 3
) | {"documents.size": 4}
"""The version that added a column to an older table. Rows from before it get the column's default."""
_VERSION_1_TABLES = (
    *(schema.embedding_models, corpora, originals, schema.vectors, schema.documents, schema.chunks),
    *(schema.terms, schema.memories, schema.roots, schema.sources, searches, tokens, properties),
)
_VERSION_2_TABLES = (*_VERSION_1_TABLES, schema.vanished, schema.held_out, schema.admissions)
_VERSION_3_TABLES = (*_VERSION_2_TABLES, schema.remotes)
TABLES = (*_VERSION_3_TABLES, schema.namespaces)
_TABLES_BY_VERSION = {1: _VERSION_1_TABLES, 2: _VERSION_2_TABLES, 3: _VERSION_3_TABLES, VERSION: TABLES}
_BATCH_ROWS, _BATCH_BYTES = 1000, 8 * 2**20
_HEADER_BYTES = 2**16
_ROW_BYTES = 64 * 2**20
"""Allowed on top of an original file's own size."""
_MALFORMED = (gzip.BadGzipFile, zlib.error, ValueError, TypeError, KeyError, OverflowError, RecursionError)


@dataclass(frozen=True, slots=True)
class Archived:
    """What an archive holds, by table."""

    rows: dict[str, int]
    unfinished_jobs: int = 0
    """Uploads and URLs that were still to be read when it was made, and are not in it."""
    gaps: list[Gap] = field(default_factory=list)
    """Index servers that an import could not fill. They catch up later."""


def write(database: Database, file: IO[bytes], progress: Progress | None) -> Archived:
    """Export the store from one snapshot, so that writers need not stop."""
    database.unwritten_searches.flush()
    with database.read() as connection, gzip.GzipFile("", "wb", 1, file, mtime=0) as stream:
        counts = {table.name: _count(connection, _rows(table)) for table in TABLES}
        unsettled = term_counts.unsettled_rows(connection)
        counts["terms"] += len(unsettled)
        waiting = _count(connection, select(jobs).where(UNFINISHED, jobs.c.source != ""))
        stream.write(
            _line({"format": FORMAT, "version": VERSION, "rows": counts, "unfinished_jobs": waiting})
        )
        done = 0
        for table in TABLES:
            stream.write(_line({"table": table.name, "columns": _columns(table)}))
            query = _rows(table).execution_options(yield_per=1 if table is originals else _BATCH_ROWS)
            more = batches(unsettled if table is schema.terms else (), _BATCH_ROWS)
            for batch in chain(connection.execute(query).partitions(), more):
                stream.write(b"".join(_line(tuple(row)) for row in batch))
                done += len(batch)
                if progress:
                    progress("Exporting", done, sum(counts.values()))
    return Archived(counts, waiting)


def read(database: Database, file: IO[bytes], max_doc_mb: float, progress: Progress | None) -> Archived:
    """Import an archive in one transaction, which commits only after the stream's checksum is verified."""
    with gzip.GzipFile("", "rb", fileobj=file) as stream:
        version, contents = _header(stream)
        lines = _lines(stream, int(max_doc_mb * 2**20 * 4 / 3) + _ROW_BYTES)
        with database.write() as connection:
            _claim(database, connection)
            try:
                _load(connection, lines, version, contents.rows, progress)
                if version == 1:
                    upgrade_rows(connection)
                if version < 3:
                    follow_urls(connection)
                if version < 4:
                    estimate_use(connection)
            except EOFError as error:
                raise _refusal("is cut short. Copy it or export it again") from error
            except TooLargeError:
                raise
            except (*_MALFORMED, DataError, IntegrityError) as error:
                raise _refusal("is damaged. Copy it or export it again") from error
            for corpus_id in connection.scalars(select(corpora.c.id)).all():
                term_counts.rebuild_parts(connection, corpus_id)
            adopt_files(connection, database, imported=True)
            _refresh_sequences(connection)
    with suppress(StoreError):
        database.scrub()  # The write-ahead log has grown to the store's size.
    return contents


def _columns(table: Table) -> list[str]:
    """Return the exported columns. Searches get new ids, since even an empty store may have logged some."""
    return [column.name for column in table.c if column is not searches.c.id]


def _rows(table: Table) -> Select[*tuple[Any, ...]]:
    query = select(*table.c[*_columns(table)])
    if table is properties:  # Each store keeps its own.
        return query.where(table.c.key.not_in(("identity", "secret", "project")))
    if table is schema.terms:
        return query.where(table.c.corpus_id.not_in(term_counts.UNSETTLED_CORPORA))
    if table is schema.vectors:
        query = query.where(~IS_RELEASED)
    return query.order_by(table.c.id) if "id" in table.c else query


def _count(connection: Connection, query: Select[*tuple[Any, ...]]) -> int:
    return connection.execute(select(func.count()).select_from(query.order_by(None).subquery())).scalar_one()


def _line(value: object) -> bytes:
    text = json.dumps(value, separators=(",", ":"), default=lambda data: base64.b64encode(data).decode())
    return text.encode() + b"\n"


def _refusal(fault: str) -> ReadError:
    return ReadError(f"The archive {fault}. Nothing was imported.")


def _header(stream: gzip.GzipFile) -> tuple[int, Archived]:
    try:
        header = json.loads(stream.readline(_HEADER_BYTES))
        if header["format"] == FORMAT and header["version"] > VERSION:
            raise _refusal(
                f"has version {header['version']}, written by a newer Sourcebook; this one reads up to "
                f"{VERSION}. Upgrade Sourcebook"
            )
        if header["format"] == FORMAT:
            tables = _TABLES_BY_VERSION[header["version"]]
            rows = {table.name: int(header["rows"][table.name]) for table in tables}
            return header["version"], Archived(rows, int(header["unfinished_jobs"]))
    except EOFError as error:
        raise _refusal("is cut short. Copy it or export it again") from error
    except _MALFORMED:
        pass
    raise _refusal("is damaged, or not a file that `sourcebook export` wrote. Give that file, still gzipped")


def _lines(stream: gzip.GzipFile, limit: int) -> Iterator[bytes]:
    while line := stream.readline(limit):
        if len(line) == limit:
            raise TooLargeError(
                "The archive holds too large a file. Raise SOURCEBOOK_MAX_DOC_MB. Nothing was imported."
            )
        yield line


def _claim(database: Database, connection: Connection) -> None:
    if database.is_shared:
        connection.exec_driver_sql("LOCK TABLE corpora IN EXCLUSIVE MODE")
    if connection.execute(select(corpora).limit(1)).first():
        raise StoreError(
            f"The store {database.location} is in use, and an archive goes only into a new one. "
            f"{database.choose_another}"
        )


def _load(
    connection: Connection,
    lines: Iterator[bytes],
    version: int,
    counts: dict[str, int],
    progress: Progress | None,
) -> None:
    done = 0
    for table in (table for table in TABLES if table.name in counts):
        names = [name for name in _columns(table) if _ADDED_IN.get(f"{table.name}.{name}", 1) <= version]
        if json.loads(_next(lines)) != {"table": table.name, "columns": names}:
            raise ValueError(f"The table {table.name} does not start where it should.")
        for batch in _batches(table, names, lines, counts[table.name]):
            if table is schema.chunks and connection.dialect.name == "sqlite":
                _compress_large(connection, batch)
            if table in (tokens, properties):  # The new store may have some already.
                upsert(connection, table, batch)
            else:
                connection.execute(insert(table), batch)
            done += len(batch)
            if progress:
                progress("Importing", done, sum(counts.values()))
    if next(lines, None):  # Reading to the end is what checks the checksum.
        raise ValueError("Something follows the last table.")


def _compress_large(connection: Connection, rows: list[dict[str, Any]]) -> None:
    ids, column = {row["document_id"] for row in rows}, schema.documents.c
    large = set(
        connection.scalars(select(column.id).where(column.id.in_(ids), column.chunks >= LARGE_CHUNKS))
    )
    pack = compressor()
    for row in (row for row in rows if row["document_id"] in large):
        plain = {"terms": row["terms"], "text": row["text"], "spans": json.dumps(row["spans"])}
        row.update({name: pack(str.encode(value)) for name, value in plain.items()})


def _next(lines: Iterator[bytes]) -> bytes:
    if line := next(lines, None):
        return line
    raise EOFError


def _batches(
    table: Table, names: list[str], lines: Iterator[bytes], count: int
) -> Iterator[list[dict[str, Any]]]:
    binary = [c.name for c in table.c if isinstance(c.type, LargeBinary | FileBytes)]
    batch, size = [], 0
    for number in range(1, count + 1):
        line = _next(lines)
        row = dict(zip(names, json.loads(line), strict=True))
        batch.append(row | {name: base64.b64decode(row[name], validate=True) for name in binary})
        size += len(line)
        if number == count or len(batch) == _BATCH_ROWS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0


def _refresh_sequences(connection: Connection) -> None:
    """Update PostgreSQL's id sequences and planner statistics, which a bulk load leaves behind."""
    if connection.dialect.name == "postgresql":
        for table in TABLES:
            if table.autoincrement_column is not None:
                sequence = func.pg_get_serial_sequence(table.name, "id")
                connection.execute(select(func.setval(sequence, func.max(table.c.id))))
            connection.exec_driver_sql(f"ANALYZE {table.name}")
