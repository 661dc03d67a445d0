"""Runs one attempt at a job, and records its result, retry or failure."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from sourcebook.backends.store import jobs, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.jobs import Lease, LeaseLostError
from sourcebook.core.book import Sourcebook
from sourcebook.core.jobs.inputs import Sealer
from sourcebook.core.sanitizer import Sanitizer
from sourcebook.core.services import Services
from sourcebook.errors import ModelError, ServerError, SourcebookError, StoreError
from sourcebook.ingest.dispatch import add_sources
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.ingest.uploads import add_upload
from sourcebook.records import IngestReport, Progress

FIRST_RETRY_SECONDS = 2.0
"""The pause doubles with each attempt."""
MODEL_RETRY_SECONDS = 60.0
INDEX_RETRY_SECONDS = 5.0
_REPORT_SECONDS = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class JobExecutor:
    """`may_embed` is called before each batch of an embed job. It may block, or return false to stop."""

    book: Sourcebook
    lease: Lease
    sealer: Sealer
    may_embed: Callable[[], bool]

    def run(self) -> None:
        """Run the job. If even its outcome cannot be saved, the lease expires and it is tried again."""
        try:
            self._run()
        except LeaseLostError:
            log.warning("The job %s has passed to another process.", self.lease.row.job_id)
        except StoreError as error:
            log.warning("Cannot record the outcome of the job %s: %s", self.lease.row.job_id, error)

    def _run(self) -> None:
        job = self.lease.row
        if job.attempts > self.book.settings.job_attempts:
            self._set_aside("The process that ran it died or stalled.", ServerError.code)
            return
        try:
            {jobs.EMBED: self._embed, jobs.INDEX: self._index}.get(job.kind, self._read)()
        except LeaseLostError:
            raise
        except (StoreError, ModelError) as error:
            log.warning("The job %s failed: %s", job.job_id, error)
            self._retry(str(error), error.code)
        except SourcebookError as error:  # The input is at fault, and would be again.
            self._end("failed", error=self.lease.problem(str(error), error.code))
        except Exception as error:
            log.exception("The job %s failed.", job.job_id)
            self._retry(
                f"It failed with {type(error).__name__}; the server's log says why.", ServerError.code
            )

    def _read(self) -> None:
        job = self.lease.row
        request = self.sealer.unpack(job.kind, self.lease.input())
        services = self._services.for_request(self._reporter())
        if job.source.startswith(jobs.REREAD_PREFIX):  # Safe to repeat at any time, so it needs no lease.
            book = self.book.with_services(services)
            self._end_read(book.reindex(request.doc_id, passwords=request.passwords))
            return
        self.lease.embeds = request.embed

        def work(pipeline: Pipeline) -> None:
            if request.url:
                add_sources(pipeline, request.url, request.labels, request.scope_token, site=request.site)
            else:
                add_upload(pipeline, jobs.shown(job.source), request.data, request.labels)

        report = services.ingest.run(work, embed=request.embed, passwords=request.passwords, lease=self.lease)
        self._end_read(_with_earlier(report, job.report or {}))

    def _embed(self) -> None:
        """Embed the job's chunks. A model that fails on every text costs the job no attempt."""
        backlog = self._services.embedding
        try:
            backlog.embed(self.lease.chunks, self.may_embed)
        except ModelError as error:
            if backlog.is_model_usable():
                raise
            log.warning("A corpus is not being embedded for now: %s", error)
            self.lease.put_back(MODEL_RETRY_SECONDS)
            return
        if backlog.size(self.lease.chunks):
            self.lease.put_back(0)
        else:
            self._end("done")

    def _index(self) -> None:
        if gaps := self._corpus.update_indexes(shared_only=True):
            log.warning("An index is not being updated for now: %s", gaps[0].message)
            self.lease.put_back(INDEX_RETRY_SECONDS)
        else:
            self._end("done")

    def _retry(self, reason: str, code: str) -> None:
        job = self.lease.row
        if job.attempts < self.book.settings.job_attempts:
            pause = FIRST_RETRY_SECONDS * 2 ** (job.attempts - 1)
            self.lease.put_back(pause, self.lease.problem(reason, code))
        else:
            self._set_aside(reason, code)

    def _set_aside(self, reason: str, code: str) -> None:
        """Give the job up. A source that was never stored is marked failed, so searches report a gap."""
        job, attempts = self.lease.row, self.book.settings.job_attempts
        verdict = f"Its job was set aside after {attempts} attempt{'s' * (attempts > 1)}."
        log.error("%s %s: %s %s", job.kind, job.source or job.job_id, verdict, reason)
        source = job.source
        unstored = source and not source.startswith(jobs.REREAD_PREFIX) and not job.report
        with self._corpus.write() as writer:
            if unstored and not self.lease.overtaken(writer, [source]):
                state = sources.named(writer, [source]).get(source, sources.Source(source))
                sources.save(
                    writer, replace(state, error=f"{verdict} Send it again.", error_code=jobs.SET_ASIDE)
                )
            problem = self.lease.problem(f"{verdict} {reason}", code)
            self.lease.end(writer.connection, jobs.SET_ASIDE, error=problem, attempts=attempts)

    def _end_read(self, report: IngestReport) -> None:
        """End a read, as failed only if nothing came of it. A crawl that lost some pages lists them."""
        # The server that is asked for the report may not know this machine's or this corpus's folders.
        report = Sanitizer(self._corpus).ingest_report(report)
        problems = report.failed or report.skipped
        if problems and not (report.added or report.updated or report.unchanged or report.removed):
            self._end("failed", report=asdict(report), error=asdict(problems[0]))
        else:
            self._end("done", report=asdict(report))

    def _end(self, status: str, **state: Any) -> None:
        with self.lease.database.write() as connection:
            self.lease.end(connection, status, **{"report": None, "error": None} | state)

    def _reporter(self) -> Progress:
        reported = 0.0

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal reported
            if done in (0, total) or time.monotonic() - reported > _REPORT_SECONDS:
                reported = time.monotonic()
                self.lease.note(stage=stage, done=done, total=total)

        return progress

    @property
    def _services(self) -> Services:
        return self.book.services.on(self.lease.key).limited(jobs.limit_of(self.lease.row))

    @property
    def _corpus(self) -> Corpus:
        return self._services.corpus


def _with_earlier(report: IngestReport, earlier: dict[str, list[str]]) -> IngestReport:
    """Add what earlier attempts committed, which this attempt found unchanged."""
    written = {doc_id for ids in earlier.values() for doc_id in ids}
    lists: dict[str, Any] = {
        name: sorted({*ids, *set(getattr(report, name)) - written}) for name, ids in earlier.items()
    }
    return replace(report, unchanged=sorted(set(report.unchanged) - written), **lists)
