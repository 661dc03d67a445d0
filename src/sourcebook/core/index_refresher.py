"""A server's background thread that keeps its index files up to date with the catalog."""

import logging
import threading

from sourcebook.backends.store import backlog
from sourcebook.backends.store.corpus import Store
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.errors import SourcebookError

POLL_SECONDS = 1.0
AFTER_COMMIT_SECONDS = 3.0
"""Under steady writes, a commit every second costs searches more than scoring the changes does."""
RETRY_SECONDS = 10.0
_STOP_SECONDS = 5.0

log = logging.getLogger(__name__)


class IndexRefresher:
    """Polls the catalog for any process's writes. It is not a job, since each machine has its own files."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._stopping = threading.Event()
        self._indexed: dict[CorpusKey, backlog.IndexState] = {}
        self._thread = threading.Thread(target=self._follow, name="sourcebook-indexes", daemon=True)
        self._thread.start()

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
                log.warning("Index updates pause for %g s: %s", RETRY_SECONDS, error, exc_info=not expected)
                pause = RETRY_SECONDS

    def _update_indexes(self) -> bool:
        """Return whether any corpus was behind. One whose index server failed is tried again next time."""
        now = backlog.indexed(self._store.database)
        behind = [key for key in now if now[key] != self._indexed.get(key)]
        for key in behind:
            corpus = self._store.corpus(key)
            if not self._stopping.is_set() and not corpus.follow_purge() + corpus.update_indexes():
                self._indexed[key] = now[key]
        return bool(behind)
