"""What a kind of source must do for `sync` to follow it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from sourcebook.errors import FetchError
from sourcebook.ingest.items import IngestItem
from sourcebook.records import Problem

DOWNLOAD_TIMEOUTS = 20
"""A download may take this many times `fetch_timeout`."""


@dataclass(slots=True)
class Listing:
    items: list[IngestItem] = field(default_factory=list)
    """Each with its version, if that is known without a fetch. A crawl appends to it as it finds links."""
    skipped: list[Problem] = field(default_factory=list)
    failed: list[Problem] = field(default_factory=list)
    """What could not be listed. Whatever it held is unknown, not gone."""
    state: dict[str, Any] = field(default_factory=dict)
    """Kept for the next sync, if this one succeeds."""


class Connector(Protocol):
    def list(self) -> Listing:
        """Say what the source holds now. Raise `FetchError` if it cannot be asked."""

    def fetch(self, item: IngestItem) -> IngestItem:
        """Return a listed item ready to load. If it proves to be the stored version, it has no `kind`."""


class SkippedError(FetchError):
    """A listed item is not to be read, so an earlier version of it is removed."""


class BrokenError(FetchError):
    """The source works, but does not have an item that it lists."""


def bytes_of(data: bytes) -> Callable[[], bytes]:
    return lambda: data
