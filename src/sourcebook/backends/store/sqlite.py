"""The catalog as a file in the store's folder."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, NullPool, create_engine, event
from sqlalchemy.exc import DBAPIError

from sourcebook.backends.store.database import BUSY_SECONDS, CATALOG_FILE, Database, no_store
from sourcebook.backends.store.folder_lock import folder_lock
from sourcebook.backends.store.patience import patience
from sourcebook.backends.store.privacy import protect_store
from sourcebook.backends.store.sources import stamp_of
from sourcebook.errors import StoreError, os_errors_as

SCRUB_SECONDS = 10
_SCRUB_TURN_SECONDS = 0.2
_OLDEST_SQLITE = (3, 35)
"""The first with `RETURNING`."""
_CANNOT_SHARE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR_SHM")
"""How a read fails if it cannot make the two files through which it would keep in step with writers."""
_ADVICE = {
    "SQLITE_FULL": "Free some disk space and retry; nothing already stored was lost.",
    # Also what a quota gives, and a disk too full for the write-ahead log's index.
    "SQLITE_IOERR": "Check the free disk space, any quota and the disk itself, and retry; "
    "nothing already stored was lost.",
    "SQLITE_READONLY": "Make the store's folder and files writable, or choose another with --store.",
    "SQLITE_CANTOPEN": "Check that the store's folder exists, and that it and its files are writable.",
    "SQLITE_BUSY": f"Another process has held it for over {BUSY_SECONDS} s. Retry when that one is done.",
    "SQLITE_CORRUPT": "Restore the file from a backup, or move it away and add the documents again.",
    "SQLITE_NOTADB": "Restore the file from a backup, or move it away and add the documents again.",
}


class _BusyError(StoreError):
    """Another process held the write lock for as long as this one would wait."""


class Sqlite(Database):
    is_shared = False
    choose_another = "Choose another folder with --store."

    def __init__(self, folder: Path, *, create: bool) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and a store needs "
                f"{'.'.join(map(str, _OLDEST_SQLITE))} or later. Use a newer Python, or update SQLite."
            )
        file = self._file = folder / CATALOG_FILE
        with os_errors_as(
            StoreError, f"{'create' if create else 'open'} the store {folder}", self.choose_another
        ):
            if not create and not file.exists():
                raise no_store(folder, "name one with --store")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Waiting for the folder's lock means polling it; threads of one process queue here instead.
        self._thread_lock = threading.RLock()
        engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            pool_use_lifo=True,  # The connection used last has the warmest page cache.
        )
        event.listen(engine, "connect", _configure)
        self._without_locks = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True, isolation_level=None),
            poolclass=NullPool,  # A connection that was kept would never notice a change.
        )
        # A file without tables is one that another process has just begun to create.
        super().__init__(engine, folder, str(file), create=True)
        protect_store(folder)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(self._connect())
            except StoreError as error:
                connection = stack.enter_context(self._read_without_locks(error))
            driver: Any = connection.connection.driver_connection
            driver.execute("BEGIN")  # The pool ends it.
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._exclusive_access(BUSY_SECONDS), self._connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def scrub(self) -> bool:
        """Empty the write-ahead log in short attempts, since a checkpoint that waits blocks every writer."""
        deadline = time.monotonic() + SCRUB_SECONDS
        with self._connect() as connection:
            connection.detach()  # Its short timeout must not go back to the pool.
            connection.exec_driver_sql(f"PRAGMA busy_timeout={_SCRUB_TURN_SECONDS * 1000:.0f}")
            while True:
                with suppress(_BusyError), self._exclusive_access(_SCRUB_TURN_SECONDS):
                    if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                        return True
                if time.monotonic() > deadline:
                    return False
                time.sleep(_SCRUB_TURN_SECONDS)

    def damage(self) -> list[str]:
        with self.read() as connection:
            found = connection.exec_driver_sql("PRAGMA integrity_check(10)").scalars()
            return [finding for finding in found if finding != "ok"]

    def server_bytes(self) -> int:
        return 0

    @contextmanager
    def _exclusive_access(self, seconds: float) -> Iterator[None]:
        """Keep every other thread and process from writing or checkpointing.

        Before SQLite 3.51.3, a checkpoint that races another connection's write can corrupt the file (the
        "WAL-reset bug"), and SQLite's own write lock does not cover checkpoints. The automatic one runs
        inside `COMMIT`, and so under this lock. The one on closing runs only if no other connection is open.
        """
        brief = patience.get()
        with ExitStack() as stack:
            try:
                if not self._thread_lock.acquire(timeout=brief or -1):
                    raise TimeoutError
                stack.callback(self._thread_lock.release)
                stack.enter_context(folder_lock(self.folder, brief or seconds))
            except TimeoutError as error:
                advice = "Another write is under way. Retry shortly." if brief else _ADVICE["SQLITE_BUSY"]
                raise _BusyError(f"The catalog {self._file} is locked. {advice}") from error
            except OSError as error:
                advice = _ADVICE["SQLITE_CANTOPEN"]
                raise StoreError(f"The catalog {self._file} failed: {error.strerror}. {advice}") from error
            yield

    @contextmanager
    def _read_without_locks(self, refusal: StoreError) -> Iterator[Connection]:
        """Read from a full or read-only disk. While the log is empty, the file alone is current."""
        cause, stamp = getattr(refusal.__cause__, "sqlite_errorname", ""), self._stamp()
        if not (cause.startswith(_CANNOT_SHARE) and stamp and self._log_is_empty()):
            raise refusal
        try:
            with self._connect(self._without_locks) as connection:
                yield connection
        finally:
            if self._stamp() != stamp:  # Whatever was read, or raised, may come of a mix of two states.
                raise StoreError(f"Another process wrote to {self._file} while this one read it. Retry.")

    def _stamp(self) -> str | None:
        with suppress(OSError):
            return stamp_of(self._file.stat())
        return None

    def _log_is_empty(self) -> bool:
        with suppress(FileNotFoundError):
            return not Path(f"{self._file}-wal").stat().st_size
        return True

    def _explain(self, error: BaseException) -> str:
        name = getattr(error, "sqlite_errorname", "")
        advice = next((text for code, text in _ADVICE.items() if name.startswith(code)), None)
        return f"{error}. {advice or 'Run `sourcebook doctor`.'}"

    def _prepare(self) -> None:
        # Changing the journal mode ignores the busy timeout, and processes often create a store together.
        deadline = time.monotonic() + BUSY_SECONDS
        with self._connect() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                    return
                except DBAPIError as error:
                    name = getattr(error.orig, "sqlite_errorname", "")
                    if not name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    for pragma in (
        "synchronous=FULL",
        "fullfsync=ON",  # On macOS, a plain fsync leaves the data in the drive's cache.
        "secure_delete=ON",
        "foreign_keys=ON",
        "cache_size=-32000",
        "journal_size_limit=67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")
