"""A long-running process's background thread that stores the rescoring vectors before a search needs them."""

import threading
from collections.abc import Callable
from contextlib import suppress

from sourcebook.backends.store import rescoring_vectors
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.core.services import Services
from sourcebook.errors import SourcebookError
from sourcebook.search import rescoring
from sourcebook.search.reranking import RERANKED

POLL_SECONDS = 10.0
CLOSE_WAIT_SECONDS = 2.0
"""Enough to finish a passage. A thread that waits for a writer, or loads the model, is left behind."""
SIZES = range(RERANKED + 1, 20_001)
"""In chunks. A smaller corpus is never rescored, and a larger one would keep a core busy for hours."""


class RescoringFiller:
    """Fills each corpus of the store once it has stopped changing. It downloads no model."""

    def __init__(self, services: Services, pause: Callable[[], None] = lambda: None) -> None:
        """`pause` is called before each passage, so that a busy server can slow the work down."""
        self._services, self._pause = services, pause
        self._stopping = threading.Event()
        self._seen: dict[CorpusKey, int] = {}
        self._filled: dict[CorpusKey, int] = {}
        self._thread = threading.Thread(target=self._follow, name="sourcebook-rescoring", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(CLOSE_WAIT_SECONDS)

    def _follow(self) -> None:
        while not self._stopping.wait(POLL_SECONDS):
            with suppress(SourcebookError):  # A search that needs the model or the store reports the fault.
                self._fill()

    def _fill(self) -> None:
        store, before = self._services.store, self._seen
        self._seen = rescoring_vectors.embedded_corpora(store.database, SIZES)
        for key, change in self._seen.items():
            is_due = change == before.get(key) != self._filled.get(key) and not self._stopping.is_set()
            if is_due and (rescorer := self._services.models.rescorer(download=False)):
                rescoring.fill(store.corpus(key), rescorer, self._may_continue)
                self._filled[key] = change

    def _may_continue(self) -> bool:
        self._pause()
        return not self._stopping.is_set()
