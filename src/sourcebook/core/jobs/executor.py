"""One attempt at a job: the work of each kind, and what becomes of the job when that fails."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from sourcebook.backends.store import jobs, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.jobs import Lease, LeaseLostError
from sourcebook.core.book import Sourcebook
from sourcebook.core.ingest_service import Upkeep
from sourcebook.core.jobs.inputs import Sealer
from sourcebook.errors import ModelError, ServerError, SourcebookError, StoreError
from sourcebook.ingest.dispatch import add_sources
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.ingest.web import add_upload
from sourcebook.interfaces.tenants.sanitizer import Veil
from sourcebook.records import IngestReport, Progress
from sourcebook.search import embedding

FIRST_RETRY_SECONDS = 2.0
"""Doubles with each attempt."""
MODEL_RETRY_SECONDS = 60.0
INDEX_RETRY_SECONDS = 5.0
_REPORT_SECONDS = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Attempt:
    """`may_embed` is asked before each batch of an embed job. It may hold that up, or end the attempt."""

    book: Sourcebook
    lease: Lease
    sealer: Sealer
    may_embed: Callable[[], bool]

    def run(self) -> None:
        """If not even the outcome can be saved, the lease runs out and another attempt follows."""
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
        if job.source.startswith(jobs.REREAD_PREFIX):  # Safe to repeat at any time, so it needs no lease.
            book = self.book._on(self.lease.key).handle(self._reporter())
            self._end_read(book.reindex(request.doc_id, passwords=request.passwords))
            return
        self.lease.embeds = request.embed

        def work(pipeline: Pipeline) -> None:
            if request.url:
                add_sources(pipeline, request.url, request.labels, request.scope_token)
            else:
                add_upload(pipeline, jobs.shown(job.source), request.data, request.labels)

        upkeep = Upkeep(self._corpus, self.book.models, self.book.settings, self._reporter())
        report = upkeep.ingest(work, embed=request.embed, passwords=request.passwords, lease=self.lease)
        self._end_read(_with_earlier(report, job.report or {}))

    def _embed(self) -> None:
        """While the model fails on every text, the job is not to blame, and keeps its attempts."""
        corpus, models = self._corpus, self.book.models
        try:
            while self.may_embed():
                if embedding.embed_batch(corpus, models.embedder(), self.lease.chunks)[0] < embedding.BATCH:
                    self._end("done")
                    return
            self.lease.put_back(0)
        except ModelError as error:
            if embedding.is_usable(corpus, models):
                raise
            log.warning("A corpus is not being embedded for now: %s", error)
            self.lease.put_back(MODEL_RETRY_SECONDS)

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
        """A file or URL that was never stored joins the failed ones, so that searches state the gap."""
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
        """It fails if nothing came of it. A crawl that lost some pages is done, and lists them."""
        report = Veil(self._corpus).over(report)  # Here, since it may be asked for through another corpus.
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
    def _corpus(self) -> Corpus:
        return self.book._store.corpus(self.lease.key)


def _with_earlier(report: IngestReport, earlier: dict[str, list[str]]) -> IngestReport:
    """What an earlier attempt committed looks unchanged to this one."""
    written = {doc_id for ids in earlier.values() for doc_id in ids}
    lists: dict[str, Any] = {
        name: sorted({*ids, *set(getattr(report, name)) - written}) for name, ids in earlier.items()
    }
    return replace(report, unchanged=sorted(set(report.unchanged) - written), **lists)
