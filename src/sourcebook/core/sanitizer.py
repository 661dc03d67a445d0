"""Removes the server's paths and internal failures from the results and errors sent to a remote caller."""

import logging
import os
import sys
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import TypeVar

from sourcebook.backends.store import remotes, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.errors import (
    ChatError,
    ConflictError,
    IndexUnavailableError,
    ModelChangedError,
    ModelError,
    SourcebookError,
    StoreError,
)
from sourcebook.records import (
    Answer,
    Document,
    DocumentPage,
    Entry,
    Gap,
    GradedResult,
    GrepResult,
    Health,
    Hit,
    IngestReport,
    Intake,
    Job,
    Problem,
    Resolution,
    SearchResult,
    Snapshot,
    SourceStatus,
    SqlResult,
    Stats,
    Verdict,
)
from sourcebook.settings import Settings

AnyAnswer = TypeVar("AnyAnswer", bound=Answer)

_SERVER_FAILURES = {
    StoreError.code: "The server cannot use its store. Its log says why.",
    IndexUnavailableError.code: "The server cannot use one of its indexes. Its log says why.",
    ModelError.code: "The server cannot use one of its models. Its log says why.",
    ChatError.code: "The server cannot use its chat model. Its log says why.",
    ModelChangedError.code: "The server's embedding model has changed. Its operator must reindex.",
    "damaged_catalog": "The server's catalog is damaged. Its operator must run `sourcebook doctor`.",
    "damaged_index": "An index is damaged. The server's operator must run `sourcebook doctor --repair`.",
}
"""By error code or gap kind, the text that replaces a message about the server itself."""
_CONSEQUENCE_FIRST = ("models", "chat model", "indexes", "keyword index", "vector index")
"""The sources of the gaps whose first sentence only says what became of the request, and so is kept."""

log = logging.getLogger(__name__)


def hide_server_failure(error: SourcebookError) -> SourcebookError:
    """Log a failure of the server itself and return it without its cause. Return any other unchanged."""
    if error.code not in _SERVER_FAILURES:
        return error
    log.warning("%s", error)
    return type(error)(_SERVER_FAILURES[error.code])


def without_model_folders(settings: Settings) -> Settings:
    """Return settings fit for display, in which a model given as a folder has only the folder's name."""
    folders = {key: value for key, value in settings if key.endswith("_model") and _is_path(value)}
    return settings.model_copy(update={key: PurePath(path).name for key, path in folders.items()})


class Sanitizer:
    """Has one method for each type of result, which returns a copy that is safe to send.

    A file of the operator's is named as in its `doc_id`: from the added folder down. The causes that are
    hidden go to the log, unless `log_causes` is false.
    """

    def __init__(self, corpus: Corpus, *, log_causes: bool = True) -> None:
        self._corpus, self._log_causes = corpus, log_causes

    def error(self, error: SourcebookError) -> SourcebookError:
        if error.code in _SERVER_FAILURES or isinstance(error, ConflictError):
            return hide_server_failure(error)
        try:
            message = self.text(str(error))
        except StoreError as failure:  # Without the list of added folders, the message is not safe.
            return hide_server_failure(failure)
        return error if message == str(error) else type(error)(message)

    def gaps(self, gaps: list[Gap]) -> list[Gap]:
        return [self.gap(gap) for gap in gaps]

    def gap(self, gap: Gap) -> Gap:
        message = self._message(gap.kind, gap.message)
        if gap.kind in _SERVER_FAILURES and gap.source in _CONSEQUENCE_FIRST:
            message = f"{self.text(gap.message.partition('. ')[0])}. {message}"
        return replace(gap, source=self._name(gap.source), message=message)

    def problem(self, problem: Problem) -> Problem:
        reason = self._message(problem.code, problem.reason)
        return replace(problem, source=self._name(problem.source), reason=reason)

    def hits(self, hits: list[Hit]) -> list[Hit]:
        return [self.hit(hit) for hit in hits]

    def hit(self, hit: Hit) -> Hit:
        return replace(hit, source=hit.doc_id, link=None) if _is_path(hit.source) else hit

    def search_result(self, result: SearchResult) -> SearchResult:
        return replace(result, items=self.hits(result.items), gaps=self.gaps(result.gaps))

    def graded_result(self, result: GradedResult) -> GradedResult:
        items = [replace(one, hit=self.hit(one.hit), entry=self.entry(one.entry)) for one in result.items]
        return replace(result, items=items, gaps=self.gaps(result.gaps))

    def grep_result(self, result: GrepResult) -> GrepResult:
        return replace(result, gaps=self.gaps(result.gaps))

    def answer(self, answer: AnyAnswer) -> AnyAnswer:
        citations, closest = self.hits(answer.citations), self.hits(answer.closest)
        return replace(answer, citations=citations, closest=closest, gaps=self.gaps(answer.gaps))

    def verdict(self, verdict: Verdict) -> Verdict:
        return replace(verdict, gaps=self.gaps(verdict.gaps))

    def sql_result(self, result: SqlResult) -> SqlResult:
        return replace(result, gaps=self.gaps(result.gaps))

    def resolution(self, resolution: Resolution) -> Resolution:
        return replace(resolution, gaps=self.gaps(resolution.gaps))

    def document(self, document: Document) -> Document:
        source = self._source(document.source, document.doc_id)
        return replace(document, source=source, gaps=self.gaps(document.gaps))

    def document_page(self, page: DocumentPage) -> DocumentPage:
        items = [replace(item, source=self._source(item.source, item.doc_id)) for item in page.items]
        return replace(page, items=items)

    def entry(self, entry: Entry) -> Entry:
        return replace(
            entry,
            source=self._source(entry.source, entry.doc_id),
            error=entry.error and self.text(entry.error),
            unread=[self.text(message) for message in entry.unread],
        )

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, source=self._name(snapshot.source))

    def source_status(self, status: SourceStatus) -> SourceStatus:
        error, broken = status.error and self.text(status.error), list(map(self.problem, status.broken))
        return replace(status, source=self._name(status.source), error=error, broken=broken)

    def stats(self, stats: Stats) -> Stats:
        """The size on disk is dropped, since it covers every namespace."""
        model = stats.embedding_model and self._name(stats.embedding_model)
        return replace(stats, embedding_model=model, disk_bytes=None, gaps=self.gaps(stats.gaps))

    def health(self, health: Health) -> Health:
        repaired = [self.text(line) for line in health.repaired]
        return replace(
            health, problems=self.gaps(health.problems), notes=self.gaps(health.notes), repaired=repaired
        )

    def ingest_report(self, report: IngestReport) -> IngestReport:
        return replace(
            report,
            failed=[self.problem(problem) for problem in report.failed],
            skipped=[self.problem(problem) for problem in report.skipped],
            gaps=self.gaps(report.gaps),
        )

    def intake(self, intake: Intake) -> Intake:
        problem = intake.problem and self.problem(intake.problem)
        return replace(intake, source=self._name(intake.source), problem=problem)

    def job(self, job: Job) -> Job:
        quiet = Sanitizer(self._corpus, log_causes=False)  # The job logged them once; it is polled often.
        return replace(
            job,
            source=self._name(job.source),
            report=job.report and quiet.ingest_report(job.report),
            error=job.error and quiet.problem(job.error),
        )

    def text(self, text: str) -> str:
        """Shorten every path in a message that lies in an added folder or in one of the server's own."""
        if os.sep in text:
            for path, name in self._replacements:
                text = text.replace(path, name)
        return text

    def _source(self, source: str | None, doc_id: str | None) -> str | None:
        return (doc_id or self._name(source)) if source and _is_path(source) else source

    def _name(self, source: str) -> str:
        if source == self._corpus.database.location:
            return "catalog"
        if not _is_path(source):
            return source
        shortened = self.text(source)
        return PurePath(shortened).name if _is_path(shortened) else shortened

    def _message(self, code: str, message: str) -> str:
        if code not in _SERVER_FAILURES:
            return self.text(message)
        if self._log_causes:
            log.warning("%s", message)
        return _SERVER_FAILURES[code]

    @cached_property
    def _replacements(self) -> list[tuple[str, str]]:
        """Each folder's path and what replaces it, longest first, since one may lie inside another."""
        server = (self._corpus.database.folder, tempfile.gettempdir(), sys.prefix, Path.home())
        names = {f"{folder}{os.sep}": "" for folder in server}
        with self._corpus.limited(None).read() as view:
            names |= {root.path: root.name for root in sources.all_roots(view)}
            for remote in remotes.all_remotes(view):
                if _is_path(remote.url):
                    names |= {remote.url: remote.name, remote.url.partition("#")[0] + "#path=": remote.name}
        pairs = (pair for pair in names.items() if pair[0].strip(os.sep))
        return sorted(pairs, key=lambda pair: -len(pair[0]))


def _is_path(source: object) -> bool:
    return isinstance(source, str) and (os.path.isabs(source) or source.startswith("git+file:"))  # noqa: PTH117
