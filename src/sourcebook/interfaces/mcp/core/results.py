"""What the core tools return."""

from pathlib import Path
from textwrap import shorten
from typing import NotRequired, cast

from typing_extensions import TypedDict

from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.size_limits import clipped
from sourcebook.records import (
    AnswerStatus,
    AnswerValue,
    CellValue,
    Claim,
    ClaimStatus,
    Document,
    Excerpt,
    Gap,
    GrepMatch,
    Heading,
    Hit,
    Location,
    Metadata,
    Problem,
    TableInfo,
    TableSource,
)

PASSED_CLAIM_CHARS = 40


class ToolPlace(TypedDict, total=False):
    line: int
    slide: int
    sheet: str
    row: int
    file: str
    message: int
    cell: int
    time: str


class ToolDocument(TypedDict):
    source: str
    doc_id: str
    title: str


class ToolExcerpt(ToolPlace):
    heading: str
    text: str
    citation: str
    page: int | None
    link: NotRequired[str]
    notice: NotRequired[str]


class ToolPassage(ToolDocument, ToolExcerpt):
    low_confidence: NotRequired[bool]
    quote: NotRequired[str]
    also_in: NotRequired[list[str]]


class KnowledgeResults(TypedDict):
    results: list[ToolPassage]
    incomplete: bool
    gaps: list[Gap]


class ToolMatch(ToolPlace):
    citation: str
    text: str
    page: NotRequired[int]
    heading: NotRequired[str]
    before: NotRequired[list[str]]
    after: NotRequired[list[str]]
    notice: NotRequired[str]


class LinesFound(TypedDict):
    matches: list[ToolMatch]
    total: int
    documents: int
    next_offset: int | None
    gaps: list[Gap]
    counts: NotRequired[dict[str, int]]
    notice: NotRequired[str]


class Answered(TypedDict):
    status: AnswerStatus
    text: str
    citations: list[ToolPassage]
    closest: list[ToolPassage]
    missing_terms: list[str]
    gaps: list[Gap]
    value: NotRequired[AnswerValue]


class TablesQueried(TypedDict):
    columns: NotRequired[list[str]]
    rows: NotRequired[list[list[CellValue]]]
    truncated: NotRequired[bool]
    tables: list[TableInfo] | list[TableSource]
    notes: NotRequired[list[str]]
    gaps: list[Gap]


class ToolClaim(TypedDict):
    """One claim of a draft. A claim that passes has only its opening words, its status and its citations."""

    text: str
    status: ClaimStatus
    citations: list[str]
    reason: NotRequired[str]
    quote: NotRequired[str]
    supported_by: NotRequired[str]
    score: NotRequired[float]
    start: NotRequired[int]
    end: NotRequired[int]


class ToolVerdict(TypedDict):
    passed: bool
    claims: list[ToolClaim]
    gaps: list[Gap]


class PassagesRead(TypedDict):
    passages: list[ToolPassage] | list[ToolExcerpt]
    gaps: list[Gap]
    document: NotRequired[ToolDocument]
    next_cursor: NotRequired[int]


class ListedDocument(TypedDict):
    doc_id: str
    title: str
    source: str
    passages: int
    page_count: int | None
    outline: list[Heading]
    headings_left_out: NotRequired[int]
    metadata: NotRequired[Metadata]


class DocumentListing(TypedDict):
    documents: list[ListedDocument]
    next_cursor: str | None
    gaps: list[Gap]


class Added(TypedDict):
    counts: dict[str, int]
    added: list[str]
    updated: list[str]
    unchanged: list[str]
    removed: list[str]
    failed: list[Problem]
    skipped: list[Problem]
    gaps: list[Gap]


class Status(TypedDict):
    documents: int
    passages: int
    pending_vectors: int
    embedding_model: str | None
    indexing: bool
    read_only: bool
    other_folders_left_out: int
    gaps: list[Gap]


def passage_of(call: Call, hit: Hit) -> ToolPassage:
    shown = cast("ToolPassage", {**document_of(call, hit), **excerpt_of(hit.doc_id, hit)})
    shown["text"] = clipped(hit.text)
    if hit.low_confidence is not None:
        shown["low_confidence"] = hit.low_confidence
    if hit.quote:
        shown["quote"] = clipped(hit.quote)
    if hit.link:
        shown["link"] = hit.link
    return shown


def excerpt_of(doc_id: str, excerpt: Excerpt | Hit) -> ToolExcerpt:
    shown = ToolExcerpt(
        heading=excerpt.headings[-1] if excerpt.headings else Path(doc_id).stem,
        text=excerpt.text,
        citation=excerpt.citation,
        page=excerpt.page,
    )
    shown.update(cast("ToolExcerpt", _place_of(excerpt.location)))
    if excerpt.notice:
        shown["notice"] = excerpt.notice
    return shown


def document_of(call: Call, document: Document | Hit) -> ToolDocument:
    source = source_of(call, document.source, document.doc_id)
    return ToolDocument(source=source, doc_id=document.doc_id, title=document.title)


def match_of(match: GrepMatch) -> ToolMatch:
    """Leave out every field that is empty."""
    heading = match.headings[-1] if match.headings else None
    optional = {name: getattr(match, name) for name in ("page", "before", "after", "notice")}
    given = {name: value for name, value in (optional | {"heading": heading}).items() if value}
    return cast(
        "ToolMatch", {"citation": match.citation, **_place_of(match.location), "text": match.text} | given
    )


def _place_of(location: Location) -> dict[str, object]:
    return {key: at for key in ToolPlace.__annotations__ if (at := getattr(location, key))}


def claim_of(claim: Claim) -> ToolClaim:
    shown = ToolClaim(text=claim.text, status=claim.status, citations=claim.citations)
    if claim.status == "supported":
        shown["text"] = shorten(claim.text, PASSED_CLAIM_CHARS, placeholder="…")
        return shown
    shown.update({"reason": claim.reason, "score": claim.score, "start": claim.start, "end": claim.end})
    if claim.quote:
        shown["quote"] = clipped(claim.quote)
    if claim.supported_by:
        shown["supported_by"] = claim.supported_by
    return shown


def source_of(call: Call, source: str | None, doc_id: str) -> str:
    """Return a path in the form that the file tools take. A remote caller gets the document's id."""
    if source is None or not Path(source).is_absolute():
        return source or doc_id
    if not call.caller.local:
        return doc_id
    path, base = Path(source), call.roots.base
    return path.relative_to(base).as_posix() if path.is_relative_to(base) and base != base.parent else source
