"""The thread behind each piece of upkeep that a long-running process does."""

import logging
import threading
from abc import ABC, abstractmethod

from sourcebook.backends.models.scheduler import requester
from sourcebook.errors import SourcebookError

RETRY_SECONDS = 10.0
CLOSE_WAIT_SECONDS = 2.0
"""Enough to finish a step. A thread that waits for a writer, a server or a model is left behind."""

log = logging.getLogger(__name__)


class Poller(ABC):
    """Calls `poll` every so many seconds until it is closed. A failure is logged, and tried again.

    Its thread is a daemon, which is safe as each write is a transaction.
    """

    def __init__(self, work: str, seconds: float) -> None:
        """`work` names the thread and starts its warnings. With 0 `seconds`, it never runs."""
        self.stopping = threading.Event()
        self._work, self._seconds = work, seconds
        self._thread = threading.Thread(target=self._run, name=work, daemon=True)
        self._thread.start()

    @abstractmethod
    def poll(self) -> None:
        """Do what is due, and return early once `stopping` is set."""

    def close(self) -> None:
        self.stopping.set()
        self._thread.join(CLOSE_WAIT_SECONDS)

    def _run(self) -> None:
        requester.set(self._work)  # So that a question never waits in line behind its model calls.
        pause, reported = self._seconds, None
        while pause and not self.stopping.wait(pause):
            try:
                self.poll()
                pause, reported = self._seconds, None
            except Exception as error:
                if str(error) != reported and not self.stopping.is_set():
                    is_bug = not isinstance(error, SourcebookError)
                    log.warning("%s failed, and will be tried again: %s", self._work, error, exc_info=is_bug)
                pause, reported = max(self._seconds, RETRY_SECONDS), str(error)
