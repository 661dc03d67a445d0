"""Keeps what was derived from a store's documents in this process's memory, and nowhere else."""

import threading
from collections.abc import Hashable
from typing import Any

MAX_SIZE = 100_000_000
"""In bytes, or in characters of the text that the values were derived from."""


class MemoryCache:
    """Drops the values that were used longest ago once it is full. Threads may share it."""

    def __init__(self) -> None:
        self._entries: dict[tuple[Hashable, Hashable], tuple[Any, int]] = {}
        self._size = 0
        self._lock = threading.Lock()

    def get(self, corpus: Hashable, key: Hashable) -> Any:
        """Return None if there is no such value."""
        with self._lock:
            if entry := self._entries.pop((corpus, key), None):
                self._entries[corpus, key] = entry
        return entry and entry[0]

    def values(self, corpus: Hashable) -> list[Any]:
        """Return a corpus's values, ending with the one that was used last."""
        with self._lock:
            return [value for key, (value, _) in self._entries.items() if key[0] == corpus]

    def put(self, corpus: Hashable, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            self._put((corpus, key), value, size)

    def grow(self, corpus: Hashable, key: Hashable, more: int) -> None:
        """Count a value as larger, if it is still kept."""
        with self._lock:
            if entry := self._entries.get((corpus, key)):
                self._put((corpus, key), entry[0], entry[1] + more)

    def forget(self, corpus: Hashable) -> None:
        with self._lock:
            for key in [key for key in self._entries if key[0] == corpus]:
                self._drop(key)

    def _put(self, key: tuple[Hashable, Hashable], value: object, size: int) -> None:
        size = min(size, MAX_SIZE // 2)  # Or the next small value would drop a huge one, at every request.
        self._drop(key)
        while self._entries and self._size + size > MAX_SIZE:
            self._drop(next(iter(self._entries)))
        self._entries[key] = value, size
        self._size += size

    def _drop(self, key: tuple[Hashable, Hashable]) -> None:
        self._size -= self._entries.pop(key, (None, 0))[1]
