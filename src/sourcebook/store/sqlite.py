"""The catalog as a file in the store's folder."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from sourcebook.errors import StoreError
from sourcebook.store.database import BUSY_SECONDS, CATALOG_FILE, Database, no_store

_ADVICE = {
    "SQLITE_FULL": "Free some disk space and retry; nothing already stored was lost.",
    "SQLITE_READONLY": "Make the store's folder and files writable, or choose another with --store.",
    "SQLITE_CANTOPEN": "Check that the store's folder exists and that you may read and write it.",
    "SQLITE_BUSY": f"Another process has held it for over {BUSY_SECONDS} s. Retry when that one is done.",
    "SQLITE_CORRUPT": "Restore the file from a backup, or move it away and add the documents again.",
    "SQLITE_NOTADB": "Restore the file from a backup, or move it away and add the documents again.",
}


class Sqlite(Database):
    is_shared = False
    choose_another = "Choose another folder with --store."

    def __init__(self, folder: Path, *, create: bool) -> None:
        file = folder / CATALOG_FILE
        if not create and not file.exists():
            raise no_store(folder, "name one with --store")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"Cannot create the store {folder}: {error.strerror}. {self.choose_another}"
            ) from error
        # SQLite's busy handler sleeps and polls; threads of one process queue here instead.
        self._write_lock = threading.RLock()
        engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            pool_use_lifo=True,  # The connection used last has the warmest page cache.
        )
        event.listen(engine, "connect", _configure)
        # A file without tables is one that another process has just begun to create.
        super().__init__(engine, folder, str(file), create=True)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._write_lock, self._connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def scrub(self) -> bool:
        with self._connect() as connection:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]

    def damage(self) -> list[str]:
        with self.read() as connection:
            found = connection.exec_driver_sql("PRAGMA integrity_check(10)").scalars()
            return [finding for finding in found if finding != "ok"]

    def server_bytes(self) -> int:
        return 0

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
                    if "locked" not in str(error.orig) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    for pragma in (
        "synchronous=FULL",
        "secure_delete=ON",
        "foreign_keys=ON",
        "cache_size=-32000",
        "journal_size_limit=67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")
