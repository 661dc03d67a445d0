"""The `rag_*` tools that list, count, relabel, delete and reindex."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.rag.envelope import TOOLS, Envelope, failure, success
from sourcebook.interfaces.mcp.rag.ingest import RagIngested, ingested
from sourcebook.interfaces.mcp.rag.records import DOC_TYPES, RagRecord, look_up, record_of, snapshot_records
from sourcebook.interfaces.mcp.size_limits import fitting
from sourcebook.records import Gap, Telemetry

SCHEMA_VERSION = 1

Confirmed = Annotated[bool, Field(description="True only after the user has said yes.")]


class RagRecords(TypedDict):
    documents: list[RagRecord]
    snapshots: list[RagRecord]
    next_offset: NotRequired[int]
    message: NotRequired[str]


class RagStats(TypedDict):
    document_count: int
    snapshot_count: int
    total_chunks: int
    disk_usage_bytes: int | None
    embedding_model: str
    reranker_model: str
    rerank_enabled: bool
    collections: list[str]
    schema_version: int
    telemetry: Telemetry
    gaps: list[Gap]


class Unconfirmed(TypedDict):
    deleted: NotRequired[bool]
    reindexed: NotRequired[bool]
    confirmation_required: bool
    message: str
    title: str
    chunk_count: NotRequired[int]


class RagDeleted(TypedDict):
    deleted: bool
    chunks_removed: int
    title: str
    gaps: list[Gap]


@TOOLS.tool("reads")
def rag_list(
    call: Call,
    kind: Literal["all", "documents", "snapshots"] = "all",
    offset: Annotated[int, Field(ge=0)] = 0,
) -> Envelope[RagRecords]:
    """List documents, failed ingests and snapshots, newest first. Offer to delete a `stale` snapshot."""
    notes = [gap.message for gap in call.book.wait_for_sync()]
    inventory, records = call.book.inventory, list[RagRecord]()
    if kind != "documents":
        records += (record for _, record in snapshot_records(call))
    if kind != "snapshots":
        records += (record_of(entry, inventory.collection) for entry in inventory.entries())
    shown = fitting(records[offset:])
    data = RagRecords(
        documents=[record for record in shown if record["kind"] == "document"],
        snapshots=[record for record in shown if record["kind"] == "snapshot"],
    )
    if (end := offset + len(shown)) < len(records):
        data["next_offset"] = end
        notes.append(f"{len(records) - end:,} more follow. Call again with offset={end}.")
    if notes:
        data["message"] = " ".join(notes)
    return success(data)


@TOOLS.tool("reads")
def rag_stats(call: Call) -> Envelope[RagStats]:
    """Counts, models, collections, search telemetry, and the `gaps`: what could not be read."""
    book, settings = call.book, call.settings
    stats, snapshots = book.stats(), book.snapshots()
    return success(
        RagStats(
            document_count=stats.documents,
            snapshot_count=len(snapshots),
            total_chunks=stats.chunks + sum(snapshot.chunks for snapshot in snapshots),
            # The store's size would tell one token's holder about the others' documents.
            disk_usage_bytes=stats.disk_bytes if call.caller.local else None,
            embedding_model=stats.embedding_model or settings.embedding_model,
            reranker_model=settings.rerank_model,
            rerank_enabled=settings.rerank_enabled,
            collections=sorted({"documents", *book.inventory.collections()}),
            schema_version=SCHEMA_VERSION,
            telemetry=book.search_log.telemetry(),
            gaps=stats.gaps,
        )
    )


@TOOLS.tool("adds")
def rag_update_metadata(
    call: Call,
    document_id: str,
    doc_type: Annotated[str | None, Field(description=f"One of {', '.join(DOC_TYPES)}.")] = None,
    title: str | None = None,
    version: str | None = None,
) -> Envelope[RagRecord]:
    """Change a document's type, title or version. What you leave out stays as it is."""
    entry, record = look_up(call, document_id)
    # Models fill an argument that they mean to leave out with "", which must not wipe the title.
    kind, title = (doc_type or "").strip().lower() or None, (title or "").strip() or None
    if kind not in (None, *DOC_TYPES):
        raise InvalidArgumentError(f"doc_type must be one of {', '.join(DOC_TYPES)}, not {doc_type!r}.")
    if entry.doc_id is None:
        raise NotFoundError(f"{record['title']!r} failed to ingest, so it has no labels. Ingest it again.")
    call.book.collection(record["collection"]).update(
        entry.doc_id, title=title, doc_type=kind, version=version
    )
    return success(look_up(call, document_id)[1])


@TOOLS.tool("destroys")
def rag_delete(
    call: Call, document_id: str, confirmed: Confirmed = False
) -> Envelope[Unconfirmed | RagDeleted]:
    """Delete a document or snapshot for good. Call it unconfirmed first, and show the user the message."""
    entry, record = look_up(call, document_id)
    title, chunks = record["title"], record["chunk_count"]
    if not confirmed:
        message = (
            f"This deletes {title!r} and its {chunks:,} chunks. If the user agrees, pass confirmed=true."
        )
        return success(
            Unconfirmed(
                deleted=False, confirmation_required=True, message=message, title=title, chunk_count=chunks
            )
        )
    report = call.book.remove(entry.doc_id or entry.source or "")
    return success(RagDeleted(deleted=True, chunks_removed=chunks, title=title, gaps=report.gaps))


@TOOLS.tool("destroys")
def rag_reindex(
    call: Call, document_id: str, confirmed: Confirmed = False
) -> Envelope[Unconfirmed | RagIngested]:
    """Rebuild a document's chunks from its stored original. Call it unconfirmed first, and ask the user."""
    entry, record = look_up(call, document_id)
    title = record["title"]
    if entry.doc_id is None or not entry.has_original:
        raise NotFoundError(f"The {record['kind']} {title!r} has no stored original to read again.")
    if not confirmed:
        message = f"This replaces the chunks of {title!r}. If the user agrees, pass confirmed=true."
        return success(Unconfirmed(reindexed=False, confirmation_required=True, message=message, title=title))
    report = call.book.reindex(entry.doc_id)
    if report.failed:
        return failure(report.failed[0].code, report.failed[0].reason)
    gaps = [gap for gap in report.gaps if gap.affects(entry.source)]
    return success(ingested(look_up(call, document_id)[1], gaps, reindexed=True))
