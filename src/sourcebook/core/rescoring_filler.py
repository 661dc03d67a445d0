"""A long-running process's background thread that stores the rescoring vectors before a search needs them."""

import time
from contextlib import suppress

import psutil

from sourcebook.backends.store import rescoring_vectors
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.core.poller import Poller
from sourcebook.core.services import Services
from sourcebook.errors import ModelError
from sourcebook.search import rescoring
from sourcebook.search.reranking import RERANKED

POLL_SECONDS = 10.0
REST_SECONDS = 2.0
"""Between two passages on a busy machine. One takes about a twentieth of that."""
SIZES = range(RERANKED + 1, 20_001)
"""In chunks. A smaller corpus is never rescored, and a larger one would keep a core busy for hours."""


class RescoringFiller(Poller):
    """Fills each corpus of the store once it has stopped changing. It downloads no model."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._seen: dict[CorpusKey, int] = {}
        self._filled: dict[CorpusKey, int] = {}
        self._checked = _clocks()
        super().__init__("Storing rescoring vectors", POLL_SECONDS)

    def poll(self) -> None:
        store, before = self._services.store, self._seen
        self._seen = rescoring_vectors.embedded_corpora(store.database, SIZES)
        for key, change in self._seen.items():
            if change == before.get(key) != self._filled.get(key) and not self.stopping.is_set():
                with suppress(ModelError):  # It may not be downloaded yet. A search that needs it says so.
                    self._fill(store.corpus(key))
                    self._filled[key] = change

    def _fill(self, corpus: Corpus) -> None:
        with corpus.read() as view:
            is_whole = rescoring_vectors.is_whole(view, self._services.models.rescorer_name)
        if not is_whole and (rescorer := self._services.models.rescorer(download=False)):
            rescoring.fill(corpus, rescorer, self._may_continue)

    def _may_continue(self) -> bool:
        """Rest unless the machine has had a core to spare besides this thread's. Any process counts."""
        (began, spare_before), (now, spare) = self._checked, _clocks()
        self._checked = now, spare
        is_busy = spare - spare_before < (min(psutil.cpu_count() or 1, 2) - 0.5) * (now - began)
        return not self.stopping.wait(REST_SECONDS if is_busy else 0)


def _clocks() -> tuple[float, float]:
    """Return the time, and the processor time that nothing but this thread has wanted."""
    return time.monotonic(), psutil.cpu_times().idle + time.thread_time()
