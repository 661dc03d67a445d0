"""`rag_search`."""

import time
from typing import Annotated, NotRequired

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.rag.envelope import TOOLS, Envelope, success
from sourcebook.interfaces.mcp.rag.records import record_of
from sourcebook.interfaces.mcp.size_limits import clipped, fitting
from sourcebook.interfaces.mcp.tools import OR_ITS_JSON
from sourcebook.records import Gap, GradedHit, Snapshot, SubQuery, Where
from sourcebook.text.limits import LIMITS
from sourcebook.text.passages import context_of


class RagFilters(BaseModel):
    """Exact matches, all of which must hold. The times are ISO 8601 and inclusive."""

    model_config = ConfigDict(extra="forbid")

    doc_type: str | None = None
    document_id: str | None = None
    title: str | None = None
    ingested_after: str | None = None
    ingested_before: str | None = None


class RagHit(TypedDict):
    chunk_text: str
    score: float
    chunk_id: str
    document_id: str
    title: str
    source: str
    doc_type: str
    section: str | None
    page: int | None
    ingest_ts: str | None
    low_confidence: bool
    citation: str
    stale: bool
    link: NotRequired[str]
    capture_ts: NotRequired[str]
    age_human: NotRequired[str]
    device: NotRequired[str]
    command: NotRequired[str]
    staleness_notice: NotRequired[str]


class RagResults(TypedDict):
    results: list[RagHit]
    corpus_empty: bool
    collection: str
    latency_ms: int
    round: int
    budget_spent: bool
    gaps: list[Gap]
    message: NotRequired[str]


@TOOLS.tool("reads")
def rag_search(
    call: Call,
    query: str,
    k: Annotated[int, Field(ge=1)] = 5,
    collection: str = "documents",
    filters: Annotated[RagFilters | None, OR_ITS_JSON] = None,
    round: Annotated[int | None, Field(description="1 for a sub-query's first search, then 2, 3.")] = None,
    sub_query_id: Annotated[str | None, Field(description="The same for each round of a sub-query.")] = None,
) -> Envelope[RagResults]:
    """Search the stored documents, or a snapshot by its `collection`; never for live state. One fact a query.
    `low_confidence` hits are not answer material: reword and retry until `budget_spent`, then admit the gap.
    Repeat `citation` unchanged beside each claim."""
    call.book.wait_for_sync()
    started = time.perf_counter()
    collection = collection.strip() or "documents"
    book, wanted = call.book.collection(collection), filters or RagFilters()
    named = book.inventory.find(wanted.document_id) if wanted.document_id else None
    doc_id = (named.doc_id if named else None) or wanted.document_id or None
    where = Where(**{key: value for key, value in wanted if value and key != "document_id"})
    result = book.graded_search(
        query,
        min(k, LIMITS["top_k"]),
        doc_id,
        None if where == Where() else where,
        SubQuery(sub_query_id, round),
    )
    from_snapshot = any(item.hit.notice for item in result.items)
    snapshots = {one.snapshot_id: one for one in book.snapshots()} if from_snapshot else {}
    hits = fitting(_hit(item, collection, snapshots.get(item.hit.doc_id)) for item in result.items)
    data = RagResults(
        results=hits,
        corpus_empty=result.corpus_chunks == 0,
        collection=collection,
        latency_ms=int((time.perf_counter() - started) * 1000),
        round=result.round,
        budget_spent=result.round > call.settings.max_rounds,
        gaps=result.gaps,
    )
    if message := _message(data, len(result.items), call.settings.max_rounds):
        data["message"] = message
    return success(data)


def _message(data: RagResults, found: int, max_rounds: int) -> str:
    notes = [gap.message for gap in data["gaps"] if gap.kind == "incomplete"]
    if data["corpus_empty"] and not notes:
        notes.append(f"The collection {data['collection']!r} is empty. Offer to ingest a document.")
    if len(data["results"]) < found:
        notes.append(f"Only {len(data['results']):,} of {found:,} hits fit. Narrow the query or the filters.")
    if data["budget_spent"]:
        notes.append(
            f"The budget of {max_rounds} rounds for this sub-query is spent. "
            "Stop searching: answer from what you have, and say what is missing."
        )
    return " ".join(notes)


def _hit(item: GradedHit, collection: str, snapshot: Snapshot | None) -> RagHit:
    hit, record = item.hit, record_of(item.entry, collection, snapshot)
    title, section = record["title"], hit.headings[-1] if hit.headings else None
    place = (f" §{section}" if section else "") + (f" p.{hit.page}" if hit.page else "")
    shown = RagHit(
        chunk_text=f"{context_of(title, hit.headings)}\n\n{clipped(hit.text)}",
        score=hit.score,
        chunk_id=f"chunk_{record['id']}_{hit.ordinal}",
        document_id=record["id"],
        title=title,
        source=record["source"],
        doc_type=record["doc_type"],
        section=section,
        page=hit.page,
        ingest_ts=record["ingest_ts"],
        low_confidence=bool(hit.low_confidence),
        citation=f"[{title}{place} — ingested {(record['ingest_ts'] or '').partition('T')[0]}]",
        stale=bool(snapshot and snapshot.stale),
    )
    if hit.link:
        shown["link"] = hit.link
    if snapshot:
        shown |= {
            "capture_ts": snapshot.capture_ts,
            "age_human": snapshot.age,
            "device": ",".join(snapshot.devices),
            "command": ",".join(snapshot.commands),
            "staleness_notice": hit.notice or snapshot.age,
        }
    return shown
