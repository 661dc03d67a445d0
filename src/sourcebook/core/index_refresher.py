"""What a server does beside its requests and jobs: keep its indexes current, and pace its embedding."""

import logging
import threading
import time

from sourcebook.backends.store import backlog
from sourcebook.backends.store.corpus import Store
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.errors import SourcebookError

POLL_SECONDS = 1.0
AFTER_COMMIT_SECONDS = 3.0
"""Under steady writes, a commit every second costs searches more than scoring the changes does."""
RETRY_SECONDS = 10.0
BUSY_REQUESTS_A_SECOND = 20
BUSY_SHARE = 0.05
"""The part of its time that embedding takes while requests come faster than that."""
_LONGEST_TURN_SECONDS = 3.0
_STOP_SECONDS = 5.0

log = logging.getLogger(__name__)


class Housekeeping:
    """Follows the catalog, so it sees other processes' writes. No job could: each host has its own files."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._stopping = threading.Event()
        self._requests = 0
        self._turn_began = time.monotonic(), 0
        """When the last batch of embedding began, and the count of requests then."""
        self._indexed: dict[CorpusKey, tuple[int, bool]] = {}
        self._thread = threading.Thread(target=self._follow, name="sourcebook-indexes", daemon=True)
        self._thread.start()

    def note_request(self) -> None:
        self._requests += 1

    def give_way(self) -> None:
        """Rest in proportion to the last batch of embedding, but only while the server stays busy."""
        since, requests = self._turn_began
        until = time.monotonic() + min(time.monotonic() - since, _LONGEST_TURN_SECONDS) * (1 / BUSY_SHARE - 1)
        while (now := time.monotonic()) < until:
            if self._requests - requests < BUSY_REQUESTS_A_SECOND * (now - since):
                break
            since, requests = now, self._requests
            if self._stopping.wait(min(POLL_SECONDS, until - now)):
                break
        self._turn_began = time.monotonic(), self._requests

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(_STOP_SECONDS)

    def _follow(self) -> None:
        pause = POLL_SECONDS
        while not self._stopping.wait(pause):
            try:
                pause = AFTER_COMMIT_SECONDS if self._update_indexes() else POLL_SECONDS
            except Exception as error:
                expected = isinstance(error, SourcebookError)
                log.warning("Upkeep pauses for %g s: %s", RETRY_SECONDS, error, exc_info=not expected)
                pause = RETRY_SECONDS

    def _update_indexes(self) -> bool:
        """Whether any was behind. One whose index server failed stays behind, for the next round."""
        now = backlog.indexed(self._store.database)
        behind = [key for key in now if now[key] != self._indexed.get(key)]
        for key in behind:
            if not self._stopping.is_set() and not self._store.corpus(key).update_indexes():
                self._indexed[key] = now[key]
        return bool(behind)
