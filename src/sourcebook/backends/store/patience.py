"""Lets a search write to the store without waiting for another writer."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sourcebook.backends.store.database import Database

BRIEF_SECONDS = 0.25
"""Enough for another request's small commit."""

patience: ContextVar[float | None] = ContextVar("patience", default=None)
"""If set, the seconds after which a write stops waiting for its turn and raises `StoreError`."""


@contextmanager
def without_waiting(database: Database) -> Iterator[None]:
    """Make the block's writes fail if the store is busy. If it is already, fail before any work is done."""
    token = patience.set(BRIEF_SECONDS)
    try:
        with database.write():
            pass
        yield
    finally:
        patience.reset(token)
