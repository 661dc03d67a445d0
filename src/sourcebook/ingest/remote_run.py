"""A remote source's part in a sync. Unless all of it could be seen, nothing of it is deleted."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from sourcebook.backends.store import remotes, sources
from sourcebook.backends.store.rows import HELD_OUT
from sourcebook.backends.store.sources import Source
from sourcebook.backends.store.writer import TIME_FORMAT, Writer
from sourcebook.errors import FetchError, SourcebookError, StoreError, TooLargeError
from sourcebook.ingest.addresses import UnavailableError
from sourcebook.ingest.connectors.followed import Followed
from sourcebook.ingest.connectors.protocol import BrokenError, Connector, SkippedError
from sourcebook.ingest.items import IngestItem, summary_of
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.ingest.syncing import Run
from sourcebook.records import Problem
from sourcebook.text.credential_rules import is_credentials_file

MAX_FAILURES_IN_A_ROW = 5
MAX_BROKEN_KEPT = 1000
_HELD_OUT = "It was removed, and is held out. Add its URL, or drop its source and add that again."


class RemoteRun(Run):
    def __init__(self, pipeline: Pipeline, connector: Connector, followed: Followed) -> None:
        super().__init__(pipeline, connector, complete=followed.remote.complete)
        self._followed, self._url, self._is_add = followed, followed.remote.url, followed.given is not None
        self._stored = list(followed.known)
        self._present: set[str] = set()
        self._fetched: list[str] = []
        self._reached: set[str] = set()
        self._broken: dict[str, str] = {}
        self._failures_in_a_row = 0
        if not self.listing.items:
            raise FetchError(summary_of(self._url, self.listing.failed) or self._nothing_listed)

    def wanted(self) -> Iterator[IngestItem]:
        items, progress = self.listing.items, self.pipeline.progress or (lambda *_: None)
        for done, item in enumerate(items):
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                self._fail(f"It kept failing, so {len(items) - done:,} more items were not tried.")
                break
            progress("Fetching", done, len(items))
            if self._is_ours(item):
                self._present.add(item.source)
                yield item
        progress("Fetching", len(items), len(items))

    def fetch(self, item: IngestItem) -> IngestItem | None:
        was_read = item.source in self._reached
        try:
            fetched = self.connector.fetch(item)
        except StoreError:
            raise
        except SourcebookError as error:
            self._note(item, error, was_read=was_read)
            return None
        self._failures_in_a_row = 0
        if fetched.source != item.source:  # It has moved.
            self._present.discard(item.source)
            if not self._is_ours(fetched):
                return None
            self._present.add(fetched.source)
        self._reached.add(fetched.source)
        if not fetched.kind and self.pipeline.skip_if_unchanged(fetched):
            return None
        self._fetched.append(fetched.source)
        return self._with_earlier_labels(fetched, item.known)

    def gone(self) -> list[str]:
        if not self._present and not self.listing.failed:
            self._fail(self._nothing_listed)
        return [] if self.listing.failed else [name for name in self._stored if name not in self._present]

    def record(self, writer: Writer, *, complete: bool) -> None:
        if not complete:
            remotes.mark(writer, self._url, complete=False)
            return
        error, now = summary_of(self._url, self.listing.failed), datetime.now(UTC).strftime(TIME_FORMAT)
        untried = {
            name: why for name, why in self._followed.remote.broken.items() if name not in self._reached
        }
        broken = dict(list(((untried if error else {}) | self._broken).items())[:MAX_BROKEN_KEPT])
        success = {} if error else {"synced_at": now, "state": self.listing.state}
        remotes.mark(writer, self._url, complete=True, error=error, broken=broken, **success)
        remotes.admit_items(writer, self._url, list(self._present))
        if self._is_add:
            remotes.forget_empty_pages(writer, self._fetched)
            if not sources.of_root(writer, self._url):  # A mistyped address would fail every later sync.
                remotes.forget(writer, self._url)

    def _with_earlier_labels(self, item: IngestItem, redirected: Source | None) -> IngestItem:
        """Give a new item the labels of the page that moved there, or of a vanished one with its bytes."""
        if item.known or not item.file or not (redirected or self._unlisted):
            return item
        earlier = redirected or self._unlisted.get(hashlib.sha256(item.load()).hexdigest())
        if earlier is None:
            return item
        hidden = {"redact": item.redact, "credentials": is_credentials_file(earlier.source)}
        labels = earlier.labels | {label: True for label, applies in hidden.items() if applies}
        return replace(item, file=replace(item.file, labels=labels))

    @cached_property
    def _unlisted(self) -> dict[str | None, Source]:
        """The stored items that the source no longer lists, by content hash."""
        listed, known = {item.source for item in self.listing.items}, self._followed.known.values()
        return {one.content_hash: one for one in known if one.doc_id and one.source not in listed}

    def _is_ours(self, item: IngestItem) -> bool:
        """Return whether to read it. What two sources hold is refreshed by the one that `add` read last."""
        known = item.known
        if known is None or known.root is None or (item.file and item.file.on_request):
            return True
        if known.recipe == HELD_OUT:
            self.listing.skipped.append(Problem(item.source, _HELD_OUT))
        elif self._is_add or known.root == self._url:
            return True
        self._present.add(item.source)
        return False

    def _note(self, item: IngestItem, error: SourcebookError, *, was_read: bool) -> None:
        self._failures_in_a_row = self._failures_in_a_row + 1 if isinstance(error, UnavailableError) else 0
        problem = Problem(item.source, str(error), error.code)
        if was_read:  # A redirect led to it before its own turn came.
            return
        is_stored = bool(item.known and item.known.doc_id)
        if isinstance(error, SkippedError):
            self.listing.skipped.append(Problem(item.source, str(error)))
        elif isinstance(error, BrokenError) or (isinstance(error, TooLargeError) and not is_stored):
            # Sites have broken links for good. They fail the `add`, and not every sync after it.
            self._broken[item.source] = problem.reason
            (self.pipeline.report.failed if self._is_add else self.listing.skipped).append(problem)
        else:
            self.listing.failed.append(problem)
            return
        self._present.discard(item.source)

    def _fail(self, reason: str) -> None:
        self.listing.failed.append(Problem(self._url, reason, FetchError.code))

    @property
    def _nothing_listed(self) -> str:
        return f"{self._url} has nothing to read. Check the address."
