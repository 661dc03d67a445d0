"""The catalog's connection pool, its transactions and its format version, on SQLite or PostgreSQL."""

import hashlib
import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from sqlalchemy import Connection, Engine, Executable, Table, func, insert, inspect, select
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.paths import Project, use_project
from sourcebook.backends.store.schema import FORMAT_VERSION, properties
from sourcebook.backends.store.unwritten_searches import UnwrittenSearches
from sourcebook.errors import NotFoundError, StoreError

CATALOG_FILE = "catalog.sqlite3"
KEY_FILE = "job.key"
BUSY_SECONDS = 60
STALL_SECONDS = 45
"""PostgreSQL drops a lock's holder that is silent for this long, so that those who wait outlast it."""
_MAX_PARAMETERS = 10_000
# Alembic keeps its context in module globals.
_migrating = threading.Lock()

T = TypeVar("T")


def batches(values: Iterable[T], size: int = _MAX_PARAMETERS) -> Iterator[list[T]]:
    """Yield the values in lists that are short enough for an `IN` clause."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def lock(connection: Connection, name: str) -> None:
    """Wait for the other write transactions that took this name. On SQLite, every one waits anyway."""
    if connection.dialect.name == "postgresql":
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        patience = func.set_config("idle_in_transaction_session_timeout", f"{STALL_SECONDS}s", True)
        connection.execute(select(func.pg_advisory_xact_lock(number), patience))


def now(connection: Connection) -> float:
    """Return the database's time, since the clocks of the machines that use it may disagree."""
    if connection.dialect.name == "postgresql":
        return float(connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())
    return time.time()


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, replacing those that have the same primary key."""
    if rows:
        connection.execute(_upsert(connection.dialect.name, table), rows)


@cache
def _upsert(dialect: str, table: Table) -> Executable:
    statement: Any
    if dialect == "sqlite":
        statement, key = sqlite.insert(table), list[Any](table.primary_key)
    else:
        from sqlalchemy.dialects import postgresql

        from sourcebook.backends.store.long_keys import indexed_form

        statement, key = postgresql.insert(table), indexed_form(table.primary_key)
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    complete: Executable = (
        statement.on_conflict_do_update(index_elements=key, set_=values)
        if values
        else statement.on_conflict_do_nothing(index_elements=key)
    )
    return complete


def no_store(place: object, fix: str) -> NotFoundError:
    return NotFoundError(f"There is no store at {place}. Run `sourcebook add PATH` first, or {fix}.")


class Database(ABC):
    """A catalog's connections. It is safe to share between threads, and to open from many processes."""

    is_shared: ClassVar[bool]
    """Whether processes on other hosts, which cannot see `folder`, may be using it."""
    choose_another: ClassVar[str]

    def __init__(self, engine: Engine, folder: Path, location: str, *, create: bool) -> None:
        self.folder = folder
        self.location = location
        """The catalog's file, or its URL without the password."""
        self._engine, self._closed = engine, False
        self.cache = MemoryCache()
        self.unwritten_searches = UnwrittenSearches(self.write)
        self.project = Project()
        """What the catalog's paths are relative to. `Store` sets it."""
        try:
            self._migrate(create)
            wanted = select(properties).where(properties.c.key.in_(("identity", "secret")))
            with self.read() as connection:
                stored: dict[str, str] = dict(connection.execute(wanted).all())
        except (StoreError, NotFoundError):
            self.close()
            raise
        self.identity: str = stored["identity"]
        self.secret: bytes = bytes.fromhex(stored["secret"])

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """Open a read transaction, which sees one snapshot, taken at its first query."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """Open a write transaction, which is on disk when the block ends.

        To rely on what it reads, take a `lock`.
        """

    @abstractmethod
    def scrub(self) -> bool:
        """Wipe deleted text from the catalog's files in `folder`. Return false if readers kept them busy."""

    @abstractmethod
    def damage(self) -> list[str]:
        """Return what the database's own integrity check finds in those files."""

    @abstractmethod
    def server_bytes(self) -> int:
        """Return the space that the catalog takes outside `folder`."""

    @abstractmethod
    def _explain(self, error: BaseException) -> str:
        """Describe a driver's error, and what to do about it."""

    @abstractmethod
    def _prepare(self) -> None:
        """Get ready for a migration, outside its transaction."""

    def close(self) -> None:
        self.unwritten_searches.close()
        self._closed = True
        self.cache = MemoryCache()
        self._engine.dispose()

    @contextmanager
    def _connect(self, engine: Engine | None = None) -> Iterator[Connection]:
        if self._closed:
            raise StoreError(f"The store {self.folder} has been closed. Open a new Sourcebook.")
        try:
            with (engine or self._engine).connect() as connection:
                use_project(connection.dialect, self.project)
                yield connection
        except DBAPIError as error:
            cause = error.orig or error
            raise StoreError(f"The catalog {self.location} failed: {self._explain(cause)}") from cause

    def _migrate(self, create: bool) -> None:
        with self.read() as connection:
            version = self._version(connection)
        if version == FORMAT_VERSION:
            return
        if version is None and not create:
            raise no_store(self.location, "check SOURCEBOOK_DATABASE_URL")
        from sourcebook.backends.store import migrations

        self._prepare()
        with _migrating, self.write() as connection:
            lock(connection, "migration")
            if self._version(connection) == FORMAT_VERSION:  # Another process got there first.
                return
            migrations.upgrade(connection)
            if connection.execute(select(properties)).first() is None:
                rows = [{"key": key, "value": secrets.token_hex(16)} for key in ("identity", "secret")]
                connection.execute(insert(properties), rows)

    def _version(self, connection: Connection) -> str | None:
        """Return the catalog's format version, or None for an empty database."""
        tables = inspect(connection).get_table_names()
        if not tables:
            return None
        version: str = ""
        if "alembic_version" in tables:
            version = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() or ""
        if not version.isdecimal():
            raise StoreError(f"{self.location} is not a Sourcebook catalog. {self.choose_another}")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The store {self.location} has format {version}, written by a newer Sourcebook; this one "
                f"reads up to {FORMAT_VERSION}. It was left untouched. Upgrade Sourcebook to open it."
            )
        return version
