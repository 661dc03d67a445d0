"""A server's background thread that keeps its index files up to date with the catalog."""

from sourcebook.backends.store import backlog
from sourcebook.backends.store.corpus import Store
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.core.poller import Poller

POLL_SECONDS = 1.0
AFTER_COMMIT_SECONDS = 2.0
"""Under steady writes, a commit every second costs searches more than scoring the changes does."""


class IndexRefresher(Poller):
    """Polls the catalog for any process's writes. It is not a job, since each machine has its own files."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._indexed: dict[CorpusKey, backlog.IndexState] = {}
        super().__init__("Updating the indexes", POLL_SECONDS)

    def poll(self) -> None:
        """A corpus whose index server failed is tried again next time."""
        now = backlog.indexed(self._store.database)
        behind = [key for key in now if now[key] != self._indexed.get(key)]
        for key in behind:
            corpus = self._store.corpus(key)
            if not self.stopping.is_set() and not corpus.follow_purge() + corpus.update_indexes():
                self._indexed[key] = now[key]
        if behind:
            self.stopping.wait(AFTER_COMMIT_SECONDS)
