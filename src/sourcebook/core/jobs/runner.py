"""Takes jobs from the catalog and runs them: in a server beside its requests, or alone as a worker."""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import suppress

from sourcebook.backends.store import backlog, jobs
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.jobs import EMBED, INDEX, READ, Lease
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.core.book import Sourcebook
from sourcebook.core.jobs.executor import JobExecutor
from sourcebook.core.jobs.inputs import ReadRequest, Sealer
from sourcebook.core.jobs.throttle import EmbeddingThrottle
from sourcebook.errors import InvalidArgumentError, SourcebookError
from sourcebook.ingest.raw_text import is_opaque, shows_secrets
from sourcebook.ingest.secret_scan import SecretScanner
from sourcebook.records import Job

POLL_SECONDS = 1.0
CONCURRENCY = {READ: 2, EMBED: 1, INDEX: 1}

log = logging.getLogger(__name__)


class JobRunner:
    """Runs the jobs of the given kinds, if any. Namespaces take turns, and each has one of a kind at a time.

    Its threads are daemons, so that a job that outlasts `close` cannot keep the process alive.
    """

    def __init__(
        self, book: Sourcebook, kinds: Collection[str], throttle: EmbeddingThrottle | None = None
    ) -> None:
        self._book, self._kinds, self._throttle = book, kinds, throttle or EmbeddingThrottle()
        self._database = book.services.store.database
        book.services.store.quotas.serves_tokens = True  # Only servers and workers have a runner.
        self._sealer = Sealer(book.settings, book.path)
        self._running: dict[tuple[str, str], Lease] = {}
        """The running jobs, by kind and namespace."""
        self._last_started: dict[tuple[str, str], float] = {}
        self._indexed: dict[CorpusKey, backlog.IndexState] = {}
        self._renewed = time.monotonic()
        self._wake = threading.Event()
        self._stop_by: float | None = None
        self._dispatcher = threading.Thread(target=self._dispatch, name="sourcebook-jobs", daemon=True)
        if kinds:
            self._dispatcher.start()

    def submit(self, corpus: Corpus, source: str, request: ReadRequest) -> Job:
        """Queue a read in the catalog, where it survives a restart. Input that holds secrets is sealed."""
        secret = bool(request.passwords or request.labels.get("redact") or request.url not in (None, source))
        shares_key = not self._database.is_shared or bool(self._book.settings.job_key)
        if request.data and not secret:
            # A file that may hold a secret is sealed too, as long as every worker can then still read it.
            unsure = is_opaque(request.data) or bool(SecretScanner(corpus, self._book.settings).patterns)
            secret = (unsure and shares_key) or shows_secrets(source, request.data)
        if secret and not shares_key and READ not in self._kinds:
            raise InvalidArgumentError(
                "Secrets and files to redact can wait for a worker only under encryption. The server's "
                "operator must give every server and worker the same SOURCEBOOK_JOB_KEY."
            )
        kind, data = self._sealer.pack(request, secret=secret)
        with corpus.write() as writer:
            job = jobs.add_read(writer, kind, source, data)
        self._wake.set()
        return job

    def close(self) -> None:
        """Take no more jobs, give those under way `shutdown_timeout` seconds, and put the rest back."""
        self._stop_by = time.monotonic() + self._book.settings.shutdown_timeout
        self._wake.set()
        if self._kinds:
            self._dispatcher.join()
        for lease in list(self._running.values()):
            with suppress(SourcebookError):  # It has just ended, or else its lease will run out.
                lease.put_back(0)

    def _dispatch(self) -> None:
        failure = ""
        while not self._is_done():
            try:
                self._renew()
                for kind in self._kinds if self._stop_by is None else ():
                    self._start_due(kind)
                failure = ""
            except Exception as error:
                if str(error) != failure:
                    log.warning(
                        "Cannot take jobs: %s", error, exc_info=not isinstance(error, SourcebookError)
                    )
                failure = str(error)
            self._wake.wait(min(POLL_SECONDS, self._book.settings.job_lease / 4))
            self._wake.clear()

    def _is_done(self) -> bool:
        return self._stop_by is not None and (not self._running or time.monotonic() >= self._stop_by)

    def _may_embed(self) -> bool:
        self._throttle.wait()
        return self._stop_by is None

    def _renew(self) -> None:
        seconds, began = self._book.settings.job_lease, time.monotonic()
        if began - self._renewed > seconds / 4:
            for lease in list(self._running.values()):
                lease.renew(seconds)
            self._renewed = began

    def _start_due(self, kind: str) -> None:
        room = CONCURRENCY[kind] - sum(running == kind for running, _ in list(self._running))
        if not room:
            return
        self._plan(kind)
        kinds = self._sealer.kinds() if kind == READ else [kind]
        due = [(kind, namespace) for namespace in jobs.namespaces_due(self._database, kinds)]
        idle = sorted(
            (slot for slot in due if slot not in self._running), key=lambda s: self._last_started.get(s, 0)
        )
        for slot in idle[:room]:
            if lease := jobs.take(self._database, kinds, slot[1], self._book.settings.job_lease):
                self._running[slot], self._last_started[slot] = lease, time.monotonic()
                threading.Thread(target=self._run, args=[slot], name="sourcebook-job", daemon=True).start()

    def _plan(self, kind: str) -> None:
        """Queue embed and index jobs from the catalog's state, so that no writer can forget to."""
        if kind == EMBED:
            backlog.plan_embedding(self._database)
        elif kind == INDEX:
            now = backlog.indexed(self._database)
            backlog.plan_indexing(self._database, (key for key in now if now[key] != self._indexed.get(key)))
            self._indexed = now

    def _run(self, slot: tuple[str, str]) -> None:
        try:
            JobExecutor(self._book, self._running[slot], self._sealer, self._may_embed).run()
        finally:
            del self._running[slot]
            if slot[0] != INDEX or self._stop_by:  # Under steady writes, one index update a poll is enough.
                self._wake.set()
