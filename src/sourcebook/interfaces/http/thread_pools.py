"""A thread pool for each kind of work, so that slow work never holds up a search."""

import math
import time

from sourcebook.backends.models.scheduler import requester
from sourcebook.interfaces.thread_pool import SerialFirstPool, ThreadPool
from sourcebook.records import Mode
from sourcebook.settings import Settings

QUICK_WAITING_FACTOR = 10
"""So many times more searches, reads and writes may wait than slow requests."""
_SHARED_SECONDS = 60


class ThreadPools:
    def __init__(self, settings: Settings) -> None:
        model_threads = max(2, settings.cores // 2)
        slow, quick = settings.max_waiting, settings.max_waiting * QUICK_WAITING_FACTOR
        self.reading = SerialFirstPool(8, quick)
        self.writing = ThreadPool(2, quick)
        self.scanning = ThreadPool(model_threads, quick)
        self.reranking = ThreadPool(model_threads, slow)
        # With a chat model, an answer mostly waits for it.
        self.answering = ThreadPool(16 if settings.chat_url else model_threads, slow)
        self.fetching = ThreadPool(8, slow)
        self.drawing = ThreadPool(model_threads, slow)
        self.checking = ThreadPool(1, slow)
        self.vault = ThreadPool(4, slow)
        self._last_searcher: str | None = None
        self._shared_until = -math.inf

    def searching(self, mode: Mode, rerank: bool) -> ThreadPool:
        """Choose a search's pool. Those by meaning run side by side, except while namespaces take turns."""
        if rerank:
            return self.reranking
        if self._last_searcher not in (None, requester.get()):
            self._shared_until = time.monotonic() + _SHARED_SECONDS
        self._last_searcher = requester.get()
        return self.reading if mode == "lexical" or time.monotonic() < self._shared_until else self.scanning
