"""The search log's newest entries, which a thread writes so that no search waits for the write lock."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

from sqlalchemy import Connection, insert

from sourcebook.backends.store.schema import searches
from sourcebook.errors import StoreError

_GATHER_SECONDS = 0.05
"""Entries that arrive within this time share a commit."""
_MOST_KEPT = 100_000
"""While the catalog cannot be written, entries past this many are dropped."""

Entry = dict[str, Any]


class UnwrittenSearches:
    def __init__(self, write: Callable[[], AbstractContextManager[Connection]]) -> None:
        self.failure: StoreError | None = None
        """Why the last attempt to write failed. The entries are kept for the next."""
        self.counting = threading.Lock()
        """Held from looking up a sub-query's last round until its next is added."""
        self._write, self._entries = write, list[Entry]()
        self._writing, self._closed, self._is_due = threading.Lock(), threading.Event(), False
        self._thread = ThreadPoolExecutor(1, "sourcebook-log")  # Python lets it finish before it exits.

    def add(self, entry: Entry) -> None:
        if len(self._entries) < _MOST_KEPT:
            self._entries.append(entry)
        if not self._is_due:
            self._is_due = True
            try:
                self._thread.submit(self._flush_soon)
            except RuntimeError:  # Python is exiting, and starts no more work.
                self._flush_soon()

    def newest_first(self) -> list[Entry]:
        """Return the entries. One leaves only after its commit, so look here before the table."""
        return self._entries[::-1]

    def flush(self) -> None:
        with self._writing:
            if entries := self._entries[:]:
                try:
                    with self._write() as connection:
                        connection.execute(insert(searches), entries)
                except StoreError as error:
                    self.failure = error
                else:
                    self.failure = None
                    del self._entries[: len(entries)]

    def close(self) -> None:
        self._closed.set()
        self._thread.shutdown()

    def _flush_soon(self) -> None:
        self._closed.wait(_GATHER_SECONDS)
        self._is_due = False
        self.flush()
