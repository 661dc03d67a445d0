"""`/api/v2/library`: listing, relabelling and checking the documents of a corpus."""

from dataclasses import dataclass

from fastapi import Request
from pydantic import Field

from sourcebook.interfaces.http import bodies
from sourcebook.interfaces.http.operator_access import Operator, operator_of
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.interfaces.tenants.tenant import Tenant
from sourcebook.readers import formats
from sourcebook.records import (
    Entry,
    Health,
    IngestReport,
    Job,
    Metadata,
    PutResult,
    Snapshot,
    SourceStatus,
    Telemetry,
)
from sourcebook.text.limits import LIMITS

routes = router("/api/v2/library")


class EntriesBody(bodies.Scoped):
    containing: str = Field(default="", description="Text in the title or id, in any case.")
    offset: int = Field(default=0, ge=0)
    limit: int = Field(default=50, ge=1, le=LIMITS["list_limit"])


class UpdateBody(bodies.Scoped):
    doc_id: bodies.DocId
    title: str | None = None
    metadata: Metadata | None = Field(default=None, description="Merged in; null drops a key.")


class Reindex(bodies.Scoped):
    doc_id: bodies.DocId | None = Field(default=None, description="Every document, unless one is named.")
    passwords: list[str] = Field(default_factory=list)


class DropSource(bodies.Scoped):
    source: str = Field(min_length=1, description="As `sources` lists it.")


@dataclass(frozen=True)
class SourceList:
    items: list[SourceStatus]


@dataclass(frozen=True)
class Access:
    namespace: str
    read_only: bool
    operator: bool
    formats: list[str]
    max_doc_mb: float
    reranks: bool


@dataclass(frozen=True)
class Entries:
    items: list[Entry]
    total: int
    pins: dict[str, str]
    """The pin of each document's first passage, by its id."""


@dataclass(frozen=True)
class SnapshotList:
    items: list[Snapshot]
    pins: dict[str, str]
    """The pin of each snapshot's first passage, by its id."""


@dataclass(frozen=True)
class Labels:
    values: dict[str, list[str]]


@dataclass(frozen=True)
class HeldOut:
    paths: list[str]


@routes.post("/access")
async def access(caller: Requester, request: Request) -> Access:
    """Who the caller is, and what it may upload."""
    book = caller.tenant
    is_operator = operator_of(request) is not None
    return Access(
        book.token.namespace,
        book.token.read_only,
        is_operator,
        formats(),
        book.settings.max_doc_mb,
        book.settings.rerank_enabled,
    )


@routes.post("/entries")
async def entries(body: EntriesBody, caller: Requester) -> Entries:
    """The sources that failed, then the documents, newest first."""

    def listed(book: Tenant) -> Entries:
        found = book.inventory.entries(body.containing)
        items = found[body.offset : body.offset + body.limit]
        return Entries(
            items, len(found), book.viewer.first_pins(entry.doc_id for entry in items if entry.doc_id)
        )

    return await caller.read(body, listed)


@routes.post("/labels")
async def labels(body: bodies.Scoped, caller: Requester) -> Labels:
    """The values that the documents' metadata has, by key: what a filter can match."""
    return Labels(await caller.read(body, lambda book: book.inventory.labels()))


@routes.post("/held-out")
async def held_out(operator: Operator, caller: Requester) -> HeldOut:
    """For the operator: the files that were removed from followed folders, and that syncs leave out."""
    return HeldOut(list(map(str, await caller.pools.reading.run(operator.book.inventory.held_out))))


@routes.post("/sources")
async def sources(body: bodies.Scoped, caller: Requester) -> SourceList:
    """What is followed, each with its last success, its error and its broken items."""
    return await caller.read(body, lambda book: SourceList(book.sources()))


@routes.post("/drop-source")
async def drop_source(body: DropSource, caller: Requester) -> IngestReport:
    """Stop following a source, and delete its documents. A token can drop only web pages and sites."""
    return await caller.write(body, lambda book: book.drop_source(body.source))


@routes.post("/update")
async def update(body: UpdateBody, caller: Requester) -> PutResult:
    """Change a document's title or metadata. Its citations stay as they are."""
    return await caller.write(
        body, lambda book: book.update(body.doc_id, title=body.title, metadata=body.metadata)
    )


@routes.post("/reindex", status_code=202)
async def reindex(body: Reindex, caller: Requester) -> Job:
    """Start reading the kept originals again."""
    return await caller.write(body, lambda book: book.jobs.start_reindex(body.doc_id, body.passwords))


@routes.post("/snapshots")
async def snapshots(body: bodies.Scoped, caller: Requester) -> SnapshotList:
    """Newest first, each with its age."""

    def listed(book: Tenant) -> SnapshotList:
        items, pins = book.snapshots(), dict[str, str]()
        for snapshot in items:
            pins |= book.collection(snapshot.collection).viewer.first_pins([snapshot.snapshot_id])
        return SnapshotList(items, pins)

    return await caller.read(body, listed)


@routes.post("/telemetry")
async def telemetry(caller: Requester) -> Telemetry:
    """The namespace's retrieval statistics."""
    return await caller.pools.reading.run(caller.tenant.search_log.telemetry)


@routes.post("/doctor")
async def doctor(caller: Requester, request: Request) -> Health:
    """What `sourcebook doctor` finds in the caller's namespace. Only the operator is told of paths."""
    operator = operator_of(request)
    return await caller.pools.checking.run((operator.book if operator else caller.tenant).doctor)
