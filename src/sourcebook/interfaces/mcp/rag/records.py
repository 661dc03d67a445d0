"""Documents and snapshots as `rag_*` callers see them."""

from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sourcebook.errors import NotFoundError
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.records import Entry, Snapshot

DOC_TYPES = ("vendor", "standard", "customer", "install-guide", "other")
SOURCE_KEY = "source_label"
"""The metadata key that holds where the caller says a document came from."""


class RagRecord(TypedDict):
    id: str
    kind: Literal["document", "snapshot"]
    title: str
    source: str
    doc_type: str
    version: str | None
    collection: str
    ingest_ts: str | None
    page_count: int | None
    chunk_count: int
    ingest_status: Literal["ready", "error"]
    error: str | None
    capture_ts: NotRequired[str]
    capture_devices: NotRequired[list[str]]
    capture_commands: NotRequired[list[str]]
    redaction_counts: NotRequired[dict[str, int]]
    age_human: NotRequired[str]
    stale: NotRequired[bool]


def record_of(entry: Entry, collection: str, snapshot: Snapshot | None = None) -> RagRecord:
    version = entry.metadata.get("version")
    record = RagRecord(
        id=entry.alias,
        kind="document",
        title=entry.title,
        source=_source_of(entry),
        doc_type=str(entry.metadata.get("doc_type", "other")),
        version=None if version is None else str(version),
        collection=collection,
        ingest_ts=entry.ingested_at,
        page_count=entry.page_count,
        chunk_count=entry.chunks,
        ingest_status="ready" if entry.doc_id else "error",
        error=entry.error,
    )
    if snapshot:
        record |= {
            "id": snapshot.snapshot_id,
            "kind": "snapshot",
            "source": snapshot.source,
            "capture_ts": snapshot.capture_ts,
            "capture_devices": snapshot.devices,
            "capture_commands": snapshot.commands,
            "redaction_counts": redaction_counts(snapshot),
            "age_human": snapshot.age,
            "stale": snapshot.stale,
        }
    return record


def redaction_counts(snapshot: Snapshot) -> dict[str, int]:
    """Return the counts of the ten types that these callers know, and of any other that was found."""
    from sourcebook.text.redaction import DEVICE_TYPES

    return {kind: count for kind, count in snapshot.redaction_counts.items() if count or kind in DEVICE_TYPES}


def snapshot_records(call: Call) -> list[tuple[Entry, RagRecord]]:
    return [
        (entry, record_of(entry, snapshot.collection, snapshot))
        for snapshot in call.book.snapshots()
        for entry in call.book.collection(snapshot.collection).inventory.of([snapshot.snapshot_id]).values()
    ]


def look_up(call: Call, document_id: str) -> tuple[Entry, RagRecord]:
    """Find a document, failed ingest or snapshot by its alias or id, or raise `NotFoundError`."""
    if entry := call.book.inventory.find(document_id):
        return entry, record_of(entry, call.book.inventory.collection)
    for entry, record in snapshot_records(call):
        if record["id"] == document_id:
            return entry, record
    raise NotFoundError(f"There is no document {document_id!r}. rag_list shows the ids.")


def _source_of(entry: Entry) -> str:
    source = str(entry.metadata.get(SOURCE_KEY) or "")
    if source or entry.source is None:
        return source or entry.doc_id or ""
    return Path(entry.source).name if Path(entry.source).is_absolute() else entry.source
