"""A server's background thread that refreshes remote sources on their schedule."""

import logging
import threading
from functools import partial

from sourcebook.backends.store import remotes
from sourcebook.core.services import Services
from sourcebook.errors import SourcebookError

POLL_SECONDS = 30.0

log = logging.getLogger(__name__)


class SourceRefresher:
    """Serves every corpus of the store, or of one `namespace`. Vectors are left to the server's embedding.

    Its thread is a daemon: a refresh that is cut off resumes at its next turn.
    """

    def __init__(self, services: Services, namespace: str | None = None) -> None:
        self._services, self._namespace = services, namespace
        self._seconds = services.settings.refresh_minutes * 60
        self._stopping = threading.Event()
        if self._seconds:
            threading.Thread(target=self._follow, name="sourcebook-sources", daemon=True).start()

    def close(self) -> None:
        self._stopping.set()

    def _follow(self) -> None:
        while not self._stopping.wait(min(POLL_SECONDS, self._seconds)):
            try:
                self._refresh_due()
            except Exception as error:
                if not self._stopping.is_set():
                    log.warning(
                        "A refresh failed: %s", error, exc_info=not isinstance(error, SourcebookError)
                    )

    def _refresh_due(self) -> None:
        for key, url in remotes.due(self._services.store.database, self._seconds):
            if self._stopping.is_set() or self._namespace not in (None, key.namespace):
                continue
            from sourcebook.ingest.remote_sources import refresh

            ingest = self._services.on(key).ingest
            if claimed := ingest.claim([url]):
                for problem in ingest.run(partial(refresh, followed=claimed), embed=False).failed[:1]:
                    log.warning("Refreshing %s: %s", problem.source, problem.reason)
