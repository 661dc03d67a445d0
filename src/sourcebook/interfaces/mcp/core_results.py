"""What the core tools return."""

from pathlib import Path
from typing import NotRequired

from typing_extensions import TypedDict

from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.size_limits import clipped
from sourcebook.records import AnswerStatus, Gap, Heading, Hit, Problem


class Passage(TypedDict):
    source: str
    heading: str
    text: str
    citation: str
    page: int | None
    doc_id: str
    title: str
    low_confidence: NotRequired[bool]
    quote: NotRequired[str]
    also_in: NotRequired[list[str]]


class Found(TypedDict):
    results: list[Passage]
    incomplete: bool
    gaps: list[Gap]


class Answered(TypedDict):
    status: AnswerStatus
    text: str
    citations: list[Passage]
    closest: list[Passage]
    missing_terms: list[str]
    gaps: list[Gap]


class Reading(TypedDict):
    passages: list[Passage]
    gaps: list[Gap]


class Listed(TypedDict):
    doc_id: str
    title: str
    source: str
    passages: int
    page_count: int | None
    outline: list[Heading]
    headings_left_out: NotRequired[int]


class Listing(TypedDict):
    documents: list[Listed]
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


def passage_of(call: Call, hit: Hit) -> Passage:
    shown = Passage(
        source=source_of(call, hit.source, hit.doc_id),
        heading=hit.headings[-1] if hit.headings else Path(hit.doc_id).stem,
        text=clipped(hit.text),
        citation=hit.citation,
        page=hit.page,
        doc_id=hit.doc_id,
        title=hit.title,
    )
    if hit.low_confidence is not None:
        shown["low_confidence"] = hit.low_confidence
    if hit.quote:
        shown["quote"] = clipped(hit.quote)
    return shown


def source_of(call: Call, source: str | None, doc_id: str) -> str:
    """A path as the file tools take it. Only the operator is shown where files lie."""
    if source is None or not Path(source).is_absolute():
        return source or doc_id
    if not call.caller.local:
        return doc_id
    path, base = Path(source), call.roots.base
    return path.relative_to(base).as_posix() if path.is_relative_to(base) and base != base.parent else source
