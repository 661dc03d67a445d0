"""The `rag_*` tools that store something: a file, an upload, web pages, or a snapshot."""

import base64
from pathlib import Path
from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sourcebook.errors import InvalidArgumentError
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.rag.envelope import TOOLS, Envelope, failure, success
from sourcebook.interfaces.mcp.rag.records import DOC_TYPES, SOURCE_KEY, RagRecord, look_up, redaction_counts
from sourcebook.interfaces.mcp.tools import OR_ITS_JSON
from sourcebook.records import Gap, Intake, LinkedPage, Upload

UPLOAD_SOURCE = "slack:attachment"

_QUESTIONS = {
    "vendor": "What configuration does {title} recommend?",
    "standard": "What does {title} require?",
    "customer": "What does {title} say about the customer's design?",
    "install-guide": "What are the installation steps in {title}?",
    "other": "What does {title} cover?",
}

DocType = Annotated[str, Field(description=f"From what the user said: {', '.join(DOC_TYPES)}.")]


class RagIngested(TypedDict):
    document_id: str
    title: str
    doc_type: str
    source: str
    page_count: int | None
    chunk_count: int
    collection: str
    ingest_ts: str | None
    deduplicated: bool
    reindexed: bool
    example_question: NotRequired[str]
    message: NotRequired[str]
    gaps: list[Gap]


class Preview(TypedDict):
    url: str
    title: str | None
    content_type: str
    linked_pages: list[LinkedPage]
    truncated: bool
    scope_token: str | None
    message: NotRequired[str]


class Crawled(TypedDict):
    pages: list[Envelope[RagIngested]]
    ingested: int
    failed: int


class RagSnapshot(TypedDict):
    snapshot_id: str
    collection: str
    chunk_count: int
    capture_ts: str
    redaction_counts: dict[str, int]
    total_redactions: int
    message: str


@TOOLS.tool("adds", "local")
def rag_ingest(
    call: Call,
    file_path: str,
    doc_type: DocType = "other",
    title: str | None = None,
    version: str | None = None,
    source: str | None = None,
) -> Envelope[RagIngested]:
    """Store a local file. Report its title, type, pages, chunks, collection and `example_question`, and say
    if it was a duplicate or a replacement."""
    path = call.roots.confine(file_path)
    metadata = {SOURCE_KEY: source} if source else None
    return _take(call, path, doc_type, title=title, version=version, metadata=metadata)[0]


@TOOLS.tool("adds")
def rag_ingest_base64(
    call: Call,
    filename: str,
    content_base64: str,
    doc_type: DocType = "other",
    title: str | None = None,
    version: str | None = None,
) -> Envelope[RagIngested]:
    """Store an attached file, given in base64. Report it as for rag_ingest."""
    try:
        data = base64.b64decode("".join(content_base64.split()), validate=True)
    except ValueError as error:
        raise InvalidArgumentError(
            f"content_base64 is not valid base64 ({error}). Encode it again."
        ) from error
    upload, metadata = Upload(filename, data), {SOURCE_KEY: UPLOAD_SOURCE}
    return _take(call, upload, doc_type, title=title, version=version, metadata=metadata)[0]


@TOOLS.tool("adds", open_world=True)
def rag_ingest_url(
    call: Call,
    url: str,
    mode: Annotated[str, Field(description="`preview` stores nothing; `ingest` stores.")] = "preview",
    include_linked: bool = False,
    scope_token: str | None = None,
    doc_type: DocType = "other",
    title: str | None = None,
) -> Envelope[Preview | Crawled]:
    """Preview or store a web page. To store its linked pages too: preview, show the user the list and whether
    it was `truncated`, offer the single page as well, and only on their word ingest with `include_linked` and
    the `scope_token`."""
    if mode == "preview":
        return success(_preview(call, url))
    if mode != "ingest":
        raise InvalidArgumentError(f"mode must be preview or ingest, not {mode[:80]!r}.")
    pages = _take(call, url, doc_type, (scope_token or "") if include_linked else None, title=title)
    ingested = sum(page["success"] for page in pages)
    return success(Crawled(pages=pages, ingested=ingested, failed=len(pages) - ingested))


@TOOLS.tool("adds")
def rag_snapshot(
    call: Call,
    label: str,
    content: str,
    source_description: str,
    devices: Annotated[list[str] | None, OR_ITS_JSON] = None,
    commands: Annotated[list[str] | None, OR_ITS_JSON] = None,
    capture_ts: str | None = None,
) -> Envelope[RagSnapshot]:
    """Save live output in a collection of its own, with secrets redacted. Only when the user has asked or
    confirmed, never on your own. Afterwards give every redaction count."""
    saved = call.book.snapshot(
        label,
        content,
        source_description,
        devices=devices or (),
        commands=commands or (),
        captured_at=capture_ts or None,
    )
    total = sum(saved.redaction_counts.values())
    return success(
        RagSnapshot(
            snapshot_id=saved.snapshot_id,
            collection=saved.collection,
            chunk_count=saved.chunks,
            capture_ts=saved.capture_ts,
            redaction_counts=redaction_counts(saved),
            total_redactions=total,
            message=f"Saved. Secrets redacted: {total:,}. Search it with collection={saved.collection}.",
        )
    )


def ingested(
    record: RagRecord, gaps: list[Gap], *, duplicate: bool = False, reindexed: bool = False
) -> RagIngested:
    result = RagIngested(
        document_id=record["id"],
        title=record["title"],
        doc_type=record["doc_type"],
        source=record["source"],
        page_count=record["page_count"],
        chunk_count=record["chunk_count"],
        collection=record["collection"],
        ingest_ts=record["ingest_ts"],
        deduplicated=duplicate,
        reindexed=reindexed,
        gaps=gaps,
    )
    if duplicate:
        result["message"] = f"These bytes are already stored as {record['title']!r}. Nothing was changed."
    else:
        template = _QUESTIONS.get(record["doc_type"], _QUESTIONS["other"])
        result["example_question"] = template.format(title=record["title"])
    return result


def _take(
    call: Call, given: Path | str | Upload, doc_type: str, scope_token: str | None = None, **labels: Any
) -> list[Envelope[RagIngested]]:
    kind = doc_type.strip().lower()
    outcomes, gaps = call.book.take_in(
        given, scope_token, require_model=True, doc_type=kind if kind in DOC_TYPES else "other", **labels
    )
    return [_envelope(call, outcome, gaps) for outcome in outcomes]


def _envelope(call: Call, outcome: Intake, gaps: list[Gap]) -> Envelope[RagIngested]:
    if problem := outcome.problem:
        return failure(problem.code, f"{problem.source}: {problem.reason}")
    entry, record = look_up(call, outcome.doc_id or "")
    own = [gap for gap in gaps if gap.affects(entry.source)]
    status = outcome.status
    return success(ingested(record, own, duplicate=status == "duplicate", reindexed=status == "replaced"))


def _preview(call: Call, url: str) -> Preview:
    found = call.book.preview(url)
    preview = Preview(
        url=found.url,
        title=found.title,
        content_type=found.content_type,
        linked_pages=found.linked_pages,
        truncated=found.truncated,
        scope_token=found.scope_token,
    )
    if found.message:
        preview["message"] = found.message
    return preview
