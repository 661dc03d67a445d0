"""A server's background thread that refreshes remote sources on their schedule."""

import logging
from functools import partial

from sourcebook.backends.store import remotes
from sourcebook.core.poller import Poller
from sourcebook.core.services import Services

POLL_SECONDS = 30.0

log = logging.getLogger(__name__)


class SourceRefresher(Poller):
    """Serves every corpus of the store, or of one `namespace`. Vectors are left to the server's embedding.

    A refresh that is cut off resumes at its next turn.
    """

    def __init__(self, services: Services, namespace: str | None = None) -> None:
        self._services, self._namespace = services, namespace
        self._seconds = services.settings.refresh_minutes * 60
        super().__init__("Refreshing sources", min(POLL_SECONDS, self._seconds))

    def poll(self) -> None:
        for key, url in remotes.due(self._services.store.database, self._seconds):
            if self.stopping.is_set() or self._namespace not in (None, key.namespace):
                continue
            from sourcebook.ingest.remote_sources import refresh

            ingest = self._services.on(key).ingest
            if claimed := ingest.claim([url]):
                for problem in ingest.run(partial(refresh, followed=claimed), embed=False).failed[:1]:
                    log.warning("Refreshing %s: %s", problem.source, problem.reason)
