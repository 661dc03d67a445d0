"""The Sourcebook facade: the one API that every interface translates to."""

from __future__ import annotations

import builtins
import copy
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from sourcebook.backends.models.registry import EmbedFunction, Models
from sourcebook.backends.store.corpus import Corpus, Store
from sourcebook.backends.store.focus import Viewpoint
from sourcebook.backends.store.rows import SNAPSHOT_ID_PREFIX, CorpusKey, prefix_of, scope_owner
from sourcebook.backends.store.search_log import SearchLog
from sourcebook.backends.store.tokens import Tokens
from sourcebook.core import health
from sourcebook.core.freshness import FreshnessCheck
from sourcebook.core.ingest_service import Upkeep
from sourcebook.core.inventory import Inventory
from sourcebook.ingest import puts
from sourcebook.ingest.items import labels_of
from sourcebook.ingest.paths import resolve
from sourcebook.records import (
    Answer,
    BatchResult,
    Document,
    DocumentPage,
    DocumentSummary,
    Fusion,
    Gap,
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
    Stats,
    Upload,
    UrlPreview,
    Verdict,
    Where,
)
from sourcebook.search import lookup
from sourcebook.search.engine import Engine
from sourcebook.search.pins import resolve_pin
from sourcebook.search.request import Request, Within
from sourcebook.settings import Settings, default_store, load_settings
from sourcebook.text.limits import LIMITS, check_name, check_text
from sourcebook.text.passages import parse_citation
from sourcebook.text.put_checks import check_revision

if TYPE_CHECKING:
    from sourcebook.backends.store.archive import Archived
    from sourcebook.search.memory import VectorMemory

PathLike = str | os.PathLike[str]

log = logging.getLogger(__name__)


class Sourcebook:
    """A handle on one corpus of a store. Threads may share it, and processes may share the store.

    `path` is created if absent, unless `create` is false; without one, the store is found as the command
    line finds it.
    `embedder` replaces the embedding model with a function from texts to vectors.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        namespace: str = "default",
        collection: str = "documents",
        settings: Settings | None = None,
        embedder: EmbedFunction | None = None,
        progress: Progress | None = None,
        create: bool = True,
    ) -> None:
        self.settings = settings or load_settings()
        self.path: Path = resolve(default_store(self.settings) if path is None else path)
        self.models = Models(self.settings, embedder, progress)
        self._key = CorpusKey(
            check_name("namespace", namespace), "global", "", check_name("collection", collection)
        )
        self._progress = progress
        self._store = Store(self.path, self.settings, create=create)
        self._owns_store = True
        self._rereads = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closing a handle made by `scope` or `collection` leaves the store open."""
        if self._owns_store:
            self._store.close()

    def scope(
        self,
        name: Scope,
        *,
        session_id: str | None = None,
        actor_id: str | None = None,
        root_id: str | None = None,
    ) -> Self:
        """The same API on another corpus: `global`, `session`, `actor` or `workflow` (by `root_id`)."""
        owner = scope_owner(name, session_id=session_id, actor_id=actor_id, root_id=root_id)
        return self._on(self._key._replace(scope=name, owner=owner))

    def namespace(self, name: str) -> Self:
        """The same API on another namespace of the open store."""
        return self._on(self._key._replace(namespace=check_name("namespace", name)))

    def collection(self, name: str) -> Self:
        """The same API on another collection of this scope."""
        return self._on(self._key._replace(collection=check_name("collection", name)))

    def focus(self, folder: PathLike, *, shared: bool = False) -> Self:
        """The same corpus, showing only this folder and what is added through a handle with its focus.

        With `shared`, only the other followed folders are left out.
        """
        other = self._on(self._key)
        other._store = self._store.focused(Viewpoint(str(resolve(folder)), shared))
        return other

    def handle(
        self, progress: Progress | None = None, *, wait_for_models: bool = True, reread: bool = True
    ) -> Self:
        """Return a per-request copy. `progress` is its progress callback.

        With `wait_for_models` false, calls do not wait for model downloads. With `reread` false, a changed
        file is never read again to answer a question; its text is withheld instead.
        """
        other = self._on(self._key)
        other._rereads = self._rereads and reread
        other._progress, other.models = progress, self.models.handle(progress, wait_for_models)
        return other

    def add(
        self,
        source: PathLike | Iterable[PathLike],
        embed: bool = True,
        *,
        title: str | None = None,
        doc_type: str | None = None,
        version: str | None = None,
        metadata: Metadata | None = None,
        redact: bool | None = None,
        passwords: Sequence[str] = (),
        scope_token: str | None = None,
    ) -> IngestReport:
        """Read a file, folder or URL, or several. Paths are remembered for `sync`, with these labels.

        A file that cannot be read is in `failed`. A missing path or refused URL raises if it is the only
        source. With the `scope_token` of a `preview`, a URL's linked pages are added too.
        """
        from sourcebook.ingest.dispatch import add_sources

        labels = labels_of(title, doc_type, version, metadata, redact)
        return self._upkeep.ingest(
            lambda run: add_sources(run, source, labels, scope_token), embed=embed, passwords=passwords
        )

    def add_bytes(
        self, name: str, data: bytes, embed: bool = True, *, passwords: Sequence[str] = (), **labels: Any
    ) -> IngestReport:
        """Read an uploaded file, replacing an earlier upload of that name. Labels are as for `add`."""
        from sourcebook.ingest.web import add_upload

        given = labels_of(**labels)
        return self._upkeep.ingest(
            lambda run: add_upload(run, name, data, given), embed=embed, passwords=passwords
        )

    def take_in(
        self, source: Path | str | Upload, scope_token: str | None = None, **labels: Any
    ) -> tuple[builtins.list[Intake], builtins.list[Gap]]:
        """Like `add` for a file, URL or upload, but it follows nothing and stores no second copy."""
        from sourcebook.ingest.intake import take_in

        outcomes, given = builtins.list[Intake](), labels_of(**labels)
        report = self._upkeep.ingest(
            lambda run: outcomes.extend(take_in(run, source, given, scope_token)), embed=True, passwords=()
        )
        return outcomes, report.gaps

    def preview(self, url: str) -> UrlPreview:
        """A page's same-site links, with the token that lets `add` crawl exactly those. Stores nothing."""
        from sourcebook.ingest.crawl import preview
        from sourcebook.ingest.fetch import Fetcher
        from sourcebook.ingest.web import scope_key

        with Fetcher(self.settings) as fetcher:
            key = scope_key(self._corpus, self.settings)
            return preview(fetcher, url, key, self.settings.crawl_max_pages)

    def sync(self, embed: bool = True, *, passwords: Sequence[str] = ()) -> IngestReport:
        """Follow the adds, edits, renames and deletes under every remembered path."""
        from sourcebook.ingest.folders import sync_all

        return self._upkeep.ingest(sync_all, embed=embed, passwords=passwords)

    def watch(
        self, embed: bool = True, *, passwords: Sequence[str] = (), stop: threading.Event | None = None
    ) -> Iterator[IngestReport]:
        """Sync now and after every change, yielding each report, until `stop` is set."""
        from sourcebook.ingest.watch import wake_ups

        for _ in wake_ups(self._corpus, stop or threading.Event()):
            yield self.sync(embed, passwords=passwords)

    def reindex(
        self, doc_id: str | None = None, embed: bool = True, *, passwords: Sequence[str] = ()
    ) -> IngestReport:
        """Read the kept originals again, embed with the configured model, and rebuild the indexes."""
        from sourcebook.ingest.originals import reread

        if embed and doc_id is None:
            self._upkeep.re_embed()
        report = self._upkeep.ingest(
            lambda run: reread(run, doc_id), embed=embed, passwords=passwords, force=True
        )
        if doc_id is None:
            self._corpus.update_indexes(rebuild=True)
        return report

    def snapshot(
        self,
        label: str,
        content: str,
        source: str = "",
        *,
        devices: Sequence[str] = (),
        commands: Sequence[str] = (),
        captured_at: str | datetime | None = None,
    ) -> Snapshot:
        """Save live output, secrets redacted, in a new collection. Search it through `collection`."""
        from sourcebook.ingest import snapshots

        capture = snapshots.Capture(label, content, source, devices, commands, captured_at)
        return snapshots.take(self._store, self._key, self.settings, capture)

    def snapshots(self) -> builtins.list[Snapshot]:
        """Newest first."""
        from sourcebook.ingest import snapshots

        return snapshots.listed(self._store, self._key, self.settings)

    def put(
        self,
        doc_id: str,
        text: str | None = None,
        title: str = "",
        metadata: Metadata | None = None,
        expected_revision: int | None = None,
        *,
        chunks: Sequence[Mapping[str, Any] | str] | None = None,
        chunk_size: int | None = None,
        chunk_overlap: int | None = None,
    ) -> PutResult:
        """Write a whole document. `expected_revision` 0 only creates; N only replaces revision N."""
        item = {"doc_id": doc_id, "text": text, "chunks": chunks, "title": title, "metadata": metadata}
        options = {
            "chunk_size": chunk_size,
            "chunk_overlap": chunk_overlap,
            "expected_revision": expected_revision,
        }
        return self.put_many([item | options]).items[0]

    def put_many(self, documents: Iterable[Mapping[str, Any]]) -> BatchResult:
        """Up to 100 documents, with the keys of `put`, written all or nothing."""
        return puts.put_many(self._corpus, documents)

    def update(
        self,
        doc_id: str,
        *,
        title: str | None = None,
        doc_type: str | None = None,
        version: str | None = None,
        metadata: Metadata | None = None,
    ) -> PutResult:
        """Change a document's labels; in `metadata`, None drops a key. Citations stay as they are."""
        return puts.relabel(
            self._corpus, check_name("doc_id", doc_id), labels_of(title, doc_type, version, metadata)
        )

    def embed(self) -> int:
        """Finish the pending vectors. Returns how many texts the model had to embed."""
        return self._upkeep.embed()

    def delete(self, doc_id: str, expected_revision: int | None = None) -> bool:
        """Delete a document with its vectors and original. False if there was none."""
        with self._corpus.write() as writer:
            deleted = writer.delete(check_name("doc_id", doc_id), check_revision(expected_revision))
        if deleted:
            self._wipe()
        return deleted

    def delete_prefix(self, prefix: str) -> int:
        """Delete, all or nothing, the documents whose ids start with `prefix`. Returns how many."""
        if count := puts.delete_prefix(self._corpus, prefix):
            self._wipe()
        return count

    def remove(self, target: PathLike | Iterable[PathLike]) -> IngestReport:
        """Delete documents, snapshots or all that came from a path, and wipe them from the index files."""
        from sourcebook.ingest.removal import remove

        return remove(self._store, self._key, target)

    def get(self, doc_id: str, include_chunks: bool = True) -> Document:
        """An absent document has `found` false."""
        with self._corpus.read() as view:
            return lookup.get_document(view, doc_id, include_chunks)

    def list(self, prefix: str = "", cursor: str | None = None, limit: int = 100) -> DocumentPage:
        """One page of summaries in id order; pass `next_cursor` for the next."""
        with self._corpus.read() as view:
            return lookup.list_documents(view, prefix, cursor, limit)

    def documents(self, prefix: str = "") -> Iterator[DocumentSummary]:
        """Every summary, in id order."""
        page = self.list(prefix, limit=LIMITS["list_limit"])
        yield from page.items
        while page.next_cursor is not None:
            page = self.list(prefix, page.next_cursor, LIMITS["list_limit"])
            yield from page.items

    def read(self, citation: str, neighbours: int = 0) -> builtins.list[Hit]:
        """A cited passage, with up to `neighbours` passages on each side."""
        with self._current(citation).read() as view:
            return lookup.read_passage(view, citation, neighbours)

    def original(self, doc_id: str) -> bytes:
        """The bytes that a document was read from."""
        from sourcebook.ingest.originals import original_of

        return original_of(self._corpus, doc_id)

    def resolve(self, pin: str, quote: str | None = None) -> Resolution:
        """Whether a pinned passage, or else the words that `quote` took from it, still stands, and where."""
        freshness = self._freshness()
        freshness.check_document(_document_of(pin))
        while not freshness.withheld:
            with self._holder(pin).read() as view:
                resolution = resolve_pin(view, pin, quote)
            if not (resolution.citation and freshness.check_document(_document_of(resolution.citation))):
                return replace(resolution, gaps=freshness.gaps)
        return Resolution("changed", None, gaps=freshness.gaps)

    def stats(self) -> Stats:
        return health.stats(self._store, self._corpus)

    def doctor(self, repair: bool = False) -> Health:
        return health.examine(self._upkeep, repair=repair)

    def export_archive(self, file: IO[bytes]) -> Archived:
        """Write the whole store, with every namespace, to a binary stream."""
        from sourcebook.backends.store import archive

        return archive.write(self._store.database, file, self._progress)

    def import_archive(self, file: IO[bytes]) -> Archived:
        """Fill a new store from what `export_archive` wrote, whole or not at all, and index it."""
        from sourcebook.backends.store import archive, backlog

        contents = archive.read(self._store.database, file, self.settings.max_doc_mb, self._progress)
        for key in backlog.indexed(self._store.database):
            contents.gaps.extend(self._store.corpus(key).update_indexes())
        return contents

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
        folder: PathLike | None = None,
        fusion: Fusion = "score",
        correct: bool = True,
        assess: bool = False,
        where: Where | None = None,
        refresh: bool = False,
    ) -> SearchResult:
        """Rank passages. Filters, `doc_id`, `folder` and `where` apply before ranking.

        `correct` repairs typos. `assess` reranks, and sets each hit's `low_confidence`. A hit's file that
        has changed since the last sync is named in `gaps`; `refresh` reads it again instead, as `ask` does.
        """
        within = replace(_within(filters, doc_id, folder), where=where)
        request = Request(query, top_k, offset, mode, rerank, within, min_score, fusion, correct)
        engine = self._engine if refresh else Engine(self._corpus, self.models)
        if assess:
            from sourcebook.answers.extractive.assessing import assessed_search

            return assessed_search(engine, request)
        return engine.search(request)

    def ask(
        self,
        question: str,
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        *,
        folder: PathLike | None = None,
    ) -> Answer:
        """Answer from the documents with citations, or say that they do not."""
        from sourcebook.answers.ask import ask

        return ask(self._engine, self.settings, question, _within(filters, doc_id, folder))

    def verify(self, draft: str, evidence: Iterable[str | Hit] | None = None) -> Verdict:
        """Check each claim of a draft against the passage it cites, or else against `evidence`."""
        from sourcebook.answers.sources import verify_draft
        from sourcebook.ingest import snapshots

        return verify_draft(self._engine, draft, evidence, lambda: snapshots.corpora(self._store, self._key))

    @property
    def key(self) -> CorpusKey:
        """The namespace, scope and collection that this handle reads and writes."""
        return self._key

    @property
    def location(self) -> str:
        """Where the documents are: the store's folder, or its database's URL without the password."""
        database = self._store.database
        return database.location if database.is_shared else str(self.path)

    @property
    def vectors(self) -> VectorMemory:
        """This corpus's memory of vectors that the caller supplies."""
        from sourcebook.search.memory import VectorMemory

        return VectorMemory(self._corpus)

    @property
    def inventory(self) -> Inventory:
        """Entries and their aliases, outlines, pages and followed folders."""
        return Inventory(self._store, self._corpus)

    @property
    def search_log(self) -> SearchLog:
        return SearchLog(self._store.database, self._key.namespace)

    @property
    def tokens(self) -> Tokens:
        """The bearer tokens of the whole store."""
        return Tokens(self._store.database)

    @property
    def _corpus(self) -> Corpus:
        return self._store.corpus(self._key)

    @property
    def _engine(self) -> Engine:
        return Engine(self._corpus, self.models, self._freshness())

    @property
    def _upkeep(self) -> Upkeep:
        return Upkeep(self._corpus, self.models, self.settings, self._progress)

    def _freshness(self) -> FreshnessCheck:
        return FreshnessCheck(self._corpus, self._upkeep.sync_files if self._rereads else None)

    def _current(self, citation: str) -> Corpus:
        """The corpus that a citation points into, with the cited document brought up to date."""
        self._freshness().require_current(_document_of(citation))
        return self._holder(citation)

    def _wipe(self) -> None:
        """A delete returns no report, so what could not be wiped is logged."""
        from sourcebook.backends.store.erasure import wipe

        for gap in wipe(self._corpus):
            log.warning("%s: %s", gap.source, gap.message)

    def _holder(self, citation: str) -> Corpus:
        """The corpus that a citation points into: a snapshot's is in a collection of its own."""
        if isinstance(citation, str) and citation.startswith(SNAPSHOT_ID_PREFIX):
            from sourcebook.ingest import snapshots

            return snapshots.holder(self._store, self._key, citation.partition("#")[0]) or self._corpus
        return self._corpus

    def _on(self, key: CorpusKey) -> Self:
        other = copy.copy(self)
        other._key, other._owns_store = key, False
        return other


def _within(filters: Mapping[str, Any] | None, doc_id: str | None, folder: PathLike | None) -> Within:
    return Within(filters, doc_id, None if folder is None else prefix_of(resolve(folder)))


def _document_of(citation: str) -> str:
    parsed = parse_citation(check_text("The citation", citation).strip())
    return parsed[0] if parsed else citation
