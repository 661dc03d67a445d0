"""The changes that a keyword index lacks, read once for all the searches between two writes."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from sourcebook.backends.store.rows import Posting
from sourcebook.backends.store.view import View

_KEPT_CHUNKS = 1000

T = TypeVar("T")


class Tail:
    """Caches what was written after the change `since`, for as long as the catalog's `seq` stays the same."""

    def __init__(self, since: int) -> None:
        self._since = since
        self._changes: dict[int, dict[int, int]] = {}
        self._postings: dict[int, list[Posting]] = {}

    def changes(self, view: View) -> dict[int, int]:
        """Return the changed documents, each with the number of chunks it has now."""
        return _kept(self._changes, view, lambda: view.changes(self._since))

    def postings(self, view: View) -> Iterable[Posting]:
        if sum(self.changes(view).values()) > _KEPT_CHUNKS:
            return view.postings_since(self._since)
        return _kept(self._postings, view, lambda: list(view.postings_since(self._since)))


def _kept(latest: dict[int, T], view: View, read: Callable[[], T]) -> T:
    value = latest.get(view.seq)
    if value is None:
        latest.clear()
        value = latest[view.seq] = read()
    return value
