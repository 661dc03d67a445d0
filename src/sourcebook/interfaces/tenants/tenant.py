"""All that a remote caller can do with a store.

A method of `Sourcebook` is out of a caller's reach until it is written here. Each one runs inside the access
guard, takes no path on the server, and sanitizes its result unless that type cannot hold one.
"""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sourcebook.agent.runner import Runner
from sourcebook.core.book import Sourcebook
from sourcebook.core.health import CachedStoreFaults, examine
from sourcebook.core.jobs.runner import JobRunner
from sourcebook.core.sanitizer import Sanitizer
from sourcebook.errors import ForbiddenError, NotFoundError
from sourcebook.interfaces.tenants.access_control import LOCAL, AccessGuard
from sourcebook.interfaces.tenants.agent import TenantAgent
from sourcebook.interfaces.tenants.browsing import TenantInventory, TenantSearchLog, TenantViewer
from sourcebook.interfaces.tenants.jobs import TenantJobs
from sourcebook.interfaces.tenants.vectors import TenantVectors
from sourcebook.records import (
    Answer,
    BatchResult,
    Document,
    DocumentPage,
    Excerpt,
    Exchange,
    Fusion,
    Gap,
    GradedResult,
    GrepResult,
    Health,
    Hit,
    IngestReport,
    Intake,
    Metadata,
    Mode,
    Progress,
    PutResult,
    Resolution,
    Scope,
    SearchResult,
    Snapshot,
    SourceStatus,
    SqlResult,
    Stats,
    SubQuery,
    TableInfo,
    Token,
    Upload,
    UrlPreview,
    Verdict,
    Where,
)
from sourcebook.text.limits import DEFAULT_SQL_ROWS

_URL = re.compile(r"(?i)https?://")


class Tenant:
    """One token's view of the store. A method without a docstring is as in `Sourcebook`."""

    def __init__(
        self, book: Sourcebook, token: Token, runner: JobRunner, store_faults: CachedStoreFaults
    ) -> None:
        self.token, self.settings = token, book.settings
        services = book.services.for_token(token)
        self._book, self._runner, self._store_faults = book.with_services(services), runner, store_faults
        self._guard = AccessGuard(token, services)

    # Other handles, all in the same namespace.

    def scope(self, name: Scope, **owner: str | None) -> Tenant:
        return self._on(self._book.scope(name, **owner))

    def collection(self, name: str) -> Tenant:
        return self._on(self._book.collection(name))

    def handle(
        self, progress: Progress | None = None, *, wait_for_models: bool = True, reread: bool = True
    ) -> Tenant:
        return self._on(self._book.handle(progress, wait_for_models=wait_for_models, reread=reread))

    @property
    def inventory(self) -> TenantInventory:
        return TenantInventory(self._guard)

    @property
    def search_log(self) -> TenantSearchLog:
        return TenantSearchLog(self._guard)

    @property
    def vectors(self) -> TenantVectors:
        return TenantVectors(self._guard)

    @property
    def viewer(self) -> TenantViewer:
        return TenantViewer(self._guard)

    @property
    def jobs(self) -> TenantJobs:
        return TenantJobs(self._guard, self._runner)

    def agent(self, runner: Runner) -> TenantAgent:
        """Return the served agent, which answers from its own collection in this namespace."""
        collection = runner.definition.collection
        book = self._book.collection(collection) if collection else self._book
        return TenantAgent(AccessGuard(self.token, book.services), runner)

    # Reading.

    def search(
        self,
        query: str,
        top_k: int = 5,
        offset: int = 0,
        mode: Mode = "hybrid",
        rerank: bool = False,
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        min_score: float | None = None,
        *,
        fusion: Fusion = "score",
        correct: bool = True,
        assess: bool = False,
        where: Where | None = None,
        refresh: bool = False,
        log: bool = False,
    ) -> SearchResult:
        with self._guard.reading() as sanitize:
            result = self._book.search(
                query,
                top_k,
                offset,
                mode,
                rerank,
                filters,
                doc_id,
                min_score,
                fusion=fusion,
                correct=correct,
                assess=assess,
                where=where,
                refresh=refresh,
                log=log,
            )
            return sanitize.search_result(result)

    def graded_search(
        self,
        query: str,
        top_k: int,
        doc_id: str | None = None,
        where: Where | None = None,
        log_as: SubQuery | None = None,
        filters: Mapping[str, Any] | None = None,
    ) -> GradedResult:
        with self._guard.reading() as sanitize:
            result = self._book.graded_search(query, top_k, doc_id, where, log_as, filters)
            return sanitize.graded_result(result)

    def grep(
        self,
        pattern: str,
        *,
        literal: bool = False,
        ignore_case: bool | None = None,
        context: int = 0,
        prefix: str = "",
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> GrepResult:
        with self._guard.reading() as sanitize:
            result = self._book.grep(
                pattern,
                literal=literal,
                ignore_case=ignore_case,
                context=context,
                prefix=prefix,
                filters=filters,
                doc_id=doc_id,
                limit=limit,
                offset=offset,
            )
            return sanitize.grep_result(result)

    def ask(
        self,
        question: str,
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        *,
        history: Sequence[Exchange] = (),
        on_text: Callable[[str], object] | None = None,
    ) -> Answer:
        with self._guard.reading() as sanitize:
            return sanitize.answer(
                self._book.ask(question, filters, doc_id, history=history, on_text=on_text)
            )

    def verify(self, draft: str, evidence: Iterable[str] | None = None) -> Verdict:
        with self._guard.reading() as sanitize:
            return sanitize.verdict(self._book.verify(draft, evidence))

    def tables(self, doc_id: str | None = None) -> builtins.list[TableInfo]:
        with self._guard.reading():
            return self._book.tables(doc_id)

    def sql(self, query: str, max_rows: int = DEFAULT_SQL_ROWS) -> SqlResult:
        with self._guard.reading() as sanitize:
            return sanitize.sql_result(self._book.sql(query, max_rows))

    def resolve(self, pin: str, quote: str | None = None) -> Resolution:
        with self._guard.reading() as sanitize:
            return sanitize.resolution(self._book.resolve(pin, quote))

    def get(self, doc_id: str, include_chunks: bool = True) -> Document:
        with self._guard.reading() as sanitize:
            return sanitize.document(self._book.get(doc_id, include_chunks))

    def list(
        self,
        prefix: str = "",
        cursor: str | None = None,
        limit: int = 100,
        filters: Mapping[str, Any] | None = None,
    ) -> DocumentPage:
        with self._guard.reading() as sanitize:
            return sanitize.document_page(self._book.list(prefix, cursor, limit, filters))

    def read(self, citation: str, neighbours: int = 0) -> builtins.list[Hit]:
        with self._guard.reading() as sanitize:
            return sanitize.hits(self._book.read(citation, neighbours))

    def read_document(
        self,
        doc_id: str,
        section: str | None = None,
        start_line: int | None = None,
        end_line: int | None = None,
    ) -> builtins.list[Excerpt]:
        with self._guard.reading():
            return self._book.read_document(doc_id, section, start_line, end_line)

    def original(self, doc_id: str) -> bytes:
        """Return a document's bytes. As for its passages, a changed file is first read again or refused."""
        with self._guard.reading():
            self._book.services.freshness().require_current(doc_id)
            return self._book.original(doc_id)

    def snapshots(self) -> builtins.list[Snapshot]:
        with self._guard.reading() as sanitize:
            return [sanitize.snapshot(snapshot) for snapshot in self._book.snapshots()]

    def sources(self) -> builtins.list[SourceStatus]:
        with self._guard.reading() as sanitize:
            return [sanitize.source_status(status) for status in self._book.sources()]

    def stats(self) -> Stats:
        with self._guard.reading() as sanitize:
            return sanitize.stats(self._book.stats())

    def doctor(self) -> Health:
        """Report problems, reusing a recent check of the catalog file and the models. It repairs nothing."""
        with self._guard.reading() as sanitize:
            return sanitize.health(examine(self._book.services, repair=False, check_store=self._store_faults))

    def wait_for_sync(self) -> builtins.list[Gap]:
        with self._guard.reading() as sanitize:
            return sanitize.gaps(self._book.wait_for_sync())

    # Writing.

    def put_many(self, documents: Iterable[Mapping[str, Any]]) -> BatchResult:
        with self._guard.writing():
            return self._book.put_many(documents)

    def update(
        self,
        doc_id: str,
        *,
        title: str | None = None,
        doc_type: str | None = None,
        version: str | None = None,
        metadata: Metadata | None = None,
    ) -> PutResult:
        with self._guard.writing():
            return self._book.update(
                doc_id, title=title, doc_type=doc_type, version=version, metadata=metadata
            )

    def delete(self, doc_id: str, expected_revision: int | None = None) -> bool:
        with self._guard.writing():
            return self._book.delete(doc_id, expected_revision)

    def delete_prefix(self, prefix: str) -> int:
        with self._guard.writing():
            return self._book.delete_prefix(prefix)

    def remove(self, target: str) -> IngestReport:
        """Remove one document, snapshot, or source that failed. The name is never tried as a path."""
        with self._guard.writing() as sanitize:
            if (name := self._removable().get(target)) is None:
                raise NotFoundError(
                    f"There is no document {target!r}. Listing the documents shows their ids."
                )
            return sanitize.ingest_report(self._book.remove(name))

    def drop_source(self, source: str) -> IngestReport:
        """Drop a source, named as `sources` shows it. A token drops only what a token can add."""
        with self._guard.fetching() as sanitize:
            if self.token != LOCAL and not _URL.match(source):
                raise ForbiddenError("Only the server's operator can drop a folder, repository or bucket.")
            if not (named := self._sources_shown_as(source, sanitize)):
                raise NotFoundError(f"There is no source {source!r}. Listing the sources shows their names.")
            return sanitize.ingest_report(self._book.drop_source(named[0]))

    def add(self, source: str, *, title: str | None = None) -> IngestReport:
        """Add an http(s) URL."""
        with self._guard.fetching() as sanitize:
            return sanitize.ingest_report(self._book.add(_require_url(source), title=title))

    def add_bytes(self, name: str, data: bytes, *, title: str | None = None) -> IngestReport:
        with self._guard.writing() as sanitize:
            return sanitize.ingest_report(self._book.add_bytes(name, data, title=title))

    def take_in(
        self, source: Path | str | Upload, scope_token: str | None = None, **labels: Any
    ) -> tuple[builtins.list[Intake], builtins.list[Gap]]:
        """Store an upload or an http(s) URL. A path is refused."""
        with self._guard.writing() if isinstance(source, Upload) else self._guard.fetching() as sanitize:
            allowed = source if isinstance(source, Upload) else _require_url(source)
            outcomes, gaps = self._book.take_in(allowed, scope_token, **labels)
            return [sanitize.intake(outcome) for outcome in outcomes], sanitize.gaps(gaps)

    def preview(self, url: str, *, site: bool = False) -> UrlPreview:
        """List a page's links. It stores nothing, but only a caller that may write can have a URL fetched."""
        with self._guard.fetching():
            return self._book.preview(url, site=site)

    def reindex(self, doc_id: str) -> IngestReport:
        with self._guard.writing() as sanitize:
            return sanitize.ingest_report(self._book.reindex(doc_id))

    def snapshot(
        self,
        label: str,
        content: str,
        source: str = "",
        *,
        devices: Sequence[str] = (),
        commands: Sequence[str] = (),
        captured_at: str | None = None,
    ) -> Snapshot:
        with self._guard.writing() as sanitize:
            saved = self._book.snapshot(
                label, content, source, devices=devices, commands=commands, captured_at=captured_at
            )
            return sanitize.snapshot(saved)

    def _on(self, book: Sourcebook) -> Tenant:
        return Tenant(book, self.token, self._runner, self._store_faults)

    def _sources_shown_as(self, name: str, sanitize: Sanitizer) -> builtins.list[str]:
        return [one.source for one in self._book.sources() if sanitize.source_status(one).source == name]

    def _removable(self) -> dict[str, str]:
        """Map what a caller may name to what is removed. A failed file goes by its alias, never its path."""
        names = {}
        for collection in {self._book.key.collection, *self._book.inventory.collections()}:
            for entry in self._book.collection(collection).inventory.entries():
                if entry.doc_id:
                    names[entry.doc_id] = entry.doc_id
                elif entry.source:
                    names.setdefault(entry.alias, entry.source)
                    if not Path(entry.source).is_absolute():
                        names[entry.source] = entry.source
        return names


def _require_url(source: object) -> str:
    if not isinstance(source, str) or not _URL.match(source):
        raise ForbiddenError("A remote caller can add an http(s) URL or upload a file, not name a path.")
    return source
