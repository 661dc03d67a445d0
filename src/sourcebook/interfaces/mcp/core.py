"""The default tools: search, ask, query tables, verify, read, list, add and status."""

from pathlib import PureWindowsPath
from typing import Annotated, Any

from mcp import types
from pydantic import Field

from sourcebook.errors import InvalidArgumentError, SourcebookError
from sourcebook.interfaces.mcp import rules
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.core_results import (
    Added,
    Answered,
    DocumentListing,
    KnowledgeResults,
    ListedDocument,
    PassagesRead,
    Status,
    TablesQueried,
    ToolPassage,
    ToolVerdict,
    claim_of,
    passage_of,
    source_of,
)
from sourcebook.interfaces.mcp.size_limits import MAX_RESULT_CHARS, clipped, fitting
from sourcebook.interfaces.mcp.tools import ToolSet, json_block, structured, text_block
from sourcebook.readers import formats
from sourcebook.records import DocumentSummary, Gap, Heading, IngestReport
from sourcebook.text.limits import LIMITS

TOOLS = ToolSet(rules.CORE)

MAX_NEIGHBOURS = 10
MAX_COPIES = 10
MAX_CITED_ROWS = 5
MAX_NAMED = 20
"""Ids or problems of one kind in an ingest's report."""
BRIEF_OUTLINE = 12
_UNFINISHED = ("incomplete", "pending_vectors")


def _as_array(found: Any) -> types.CallToolResult:
    """Put the bare array that existing callers parse in the first block, and any gaps in a second."""
    result = structured(found)
    result.content = [json_block(found["results"])]
    if found["gaps"]:
        lines = (f"- {gap.source}: {gap.message}" for gap in found["gaps"])
        result.content.append(text_block("\n".join(["This result may be incomplete:", *lines])))
    return result


@TOOLS.tool("reads", present=_as_array)
def search_knowledge(call: Call, query: str, limit: Annotated[int, Field(ge=1)] = 3) -> KnowledgeResults:
    """Search the user's documents by keyword and meaning; best passage first. Ask for one fact a query, in
    the documents' own terms. A `low_confidence` hit is not answer material: reword, 3 rounds at most, then
    admit the miss. Cite a hit by its `citation`, verbatim, in brackets."""
    result = call.book.graded_search(query, min(limit, LIMITS["top_k"]))
    # Some passage is always the nearest in meaning, even to nonsense.
    matched = any(item.hit.bears_on_query() for item in result.items)
    passages = []
    for item in result.items if matched else ():
        passages.append(passage_of(call, item.hit))
        if item.copies:
            passages[-1]["also_in"] = item.copies[:MAX_COPIES]
    shown, cut = _bounded(passages)
    gaps = result.gaps + cut
    return KnowledgeResults(results=shown, incomplete=any(gap.kind in _UNFINISHED for gap in gaps), gaps=gaps)


@TOOLS.tool("reads")
def ask(call: Call, question: str) -> Answered:
    """Answer a question from the user's documents, with checked citations. Only the status `answered` is an
    answer. On `uncertain`, judge `closest` yourself or search again; on `not_covered`, tell the user so."""
    answer = call.book.ask(question)
    # A computed answer may cite many rows. Its text names their passages, which `read_passage` opens.
    cited = answer.citations if answer.value is None else answer.citations[:MAX_CITED_ROWS]
    answered = Answered(
        status=answer.status,
        text=answer.text,
        citations=[passage_of(call, hit) for hit in cited],
        closest=[passage_of(call, hit) for hit in answer.closest],
        missing_terms=answer.missing_terms,
        gaps=answer.gaps,
    )
    if answer.value is not None:
        answered["value"] = answer.value
    return answered


@TOOLS.tool("reads")
def query_tables(call: Call, query: str | None = None, doc_id: str | None = None) -> TablesQueried:
    """Run a read-only SQLite SELECT over the tables in the user's documents: for totals, counts, rankings and
    joins, which search cannot give. Without a `query`, list the tables (of `doc_id`) with their columns and a
    few values. Dates are ISO text. Add the column `_citation` to cite a row."""
    if not query:
        tables = call.book.tables(doc_id)
        shown = fitting(tables)
        message = f"{len(shown):,} of {len(tables):,} tables fit. Give a `doc_id` for the others."
        return TablesQueried(tables=shown, gaps=[Gap("truncated", "result", message)] * (shown != tables))
    result = call.book.sql(query)
    rows = fitting([clipped(one) if isinstance(one, str) else one for one in row] for row in result.rows)
    return TablesQueried(
        columns=result.columns,
        rows=rows,
        truncated=result.truncated or len(rows) < len(result.rows),
        tables=result.tables,
        notes=result.notes,
        gaps=result.gaps,
    )


@TOOLS.tool("reads")
def verify_answer(call: Call, draft: str) -> ToolVerdict:
    """Check your draft before you show it: each claim against the passage it cites, such as
    [handbook/on-call.md#2]. Fix or drop every claim that is `unsupported`, `contradicted`, `uncited` or
    `bad_citation`: `quote` is what the source says, and `supported_by` a passage to cite instead."""
    verdict = call.book.verify(draft)
    claims = [claim_of(claim) for claim in verdict.claims if claim.status != "not_a_claim"]
    gaps = list(verdict.gaps)
    if len(fitting(claims)) < len(claims):
        claims = fitting(claim for claim in claims if "reason" in claim)
        message = (
            f"Of {len(verdict.claims):,} claims, {len(claims):,} that fail are shown. Verify it in parts."
        )
        gaps.append(Gap("truncated", "result", message))
    return ToolVerdict(passed=verdict.passed, claims=claims, gaps=gaps)


@TOOLS.tool("reads")
def read_passage(
    call: Call, citation: str, neighbours: Annotated[int, Field(ge=0, le=MAX_NEIGHBOURS)] = 1
) -> PassagesRead:
    """Read the passage that a citation or pin names, with `neighbours` passages on each side."""
    call.book.wait_for_sync()
    name = citation.strip()
    hits = call.book.read(name[1:-1] if name[:1] + name[-1:] == "[]" else name, neighbours)
    passages, cut = _bounded([passage_of(call, hit) for hit in hits])
    return PassagesRead(
        passages=passages, gaps=call.book.get(hits[0].doc_id, include_chunks=False).gaps + cut
    )


@TOOLS.tool("reads")
def read_page(call: Call, doc_id: str, page: Annotated[int, Field(ge=1)]) -> PassagesRead:
    """Read one page of a document that has pages, counting from 1."""
    call.book.wait_for_sync()
    named = call.book.inventory.find(doc_id)
    doc_id = (named and named.doc_id) or doc_id
    passages, cut = _bounded([passage_of(call, hit) for hit in call.book.inventory.page(doc_id, page)])
    return PassagesRead(passages=passages, gaps=call.book.get(doc_id, include_chunks=False).gaps + cut)


@TOOLS.tool("reads")
def list_documents(
    call: Call, prefix: str = "", cursor: str | None = None, limit: Annotated[int, Field(ge=1)] = 25
) -> DocumentListing:
    """List the documents whose ids start with `prefix`, each with its outline. Give one document's id as the
    prefix for its whole outline, and `next_cursor` as the cursor for more."""
    unfinished = call.book.wait_for_sync()
    page = call.book.list(prefix, cursor, min(limit, LIMITS["list_limit"]))

    def listed(item: DocumentSummary) -> ListedDocument:
        headings = call.book.inventory.outline(item.doc_id)
        whole = item.doc_id == prefix or len(page.items) == 1
        outline = fitting(headings if whole else _topmost(headings), MAX_RESULT_CHARS // 2)
        shown = ListedDocument(
            doc_id=item.doc_id,
            title=item.title,
            source=source_of(call, item.source, item.doc_id),
            passages=item.chunks,
            page_count=item.page_count,
            outline=outline,
        )
        if len(outline) < len(headings):
            shown["headings_left_out"] = len(headings) - len(outline)
        return shown

    documents = fitting(map(listed, page.items))
    more = documents[-1]["doc_id"] if len(documents) < len(page.items) else page.next_cursor
    return DocumentListing(documents=documents, next_cursor=more, gaps=unfinished)


@TOOLS.tool("adds", "local", open_world=True)
def add_document(
    call: Call,
    source: Annotated[str, Field(description="A file, folder or URL; with `text`, a name like notes.md.")],
    text: str | None = None,
    title: str | None = None,
) -> Added:
    """Add a file, folder, web page or text when the user asks. The same source replaces its earlier version.
    Tell the user what was added, failed or skipped."""
    if text is None and "://" not in source:
        return _added(call.local_book.add(call.roots.confine(source), title=title))
    return add_text_or_url(call, source, text, title)


@TOOLS.tool("adds", "remote", name="add_document", open_world=True)
def add_text_or_url(
    call: Call,
    source: Annotated[str, Field(description="An http(s) URL; with `text`, a name like notes.md.")],
    text: str | None = None,
    title: str | None = None,
) -> Added:
    """Add a web page or text when the user asks. The same source replaces its earlier version. Tell the user
    what was added or failed."""
    if text is not None:
        return _added(call.book.add_bytes(_upload_name(source), text.encode(), title=title))
    if not source.lower().startswith(("http://", "https://")):
        raise InvalidArgumentError(f"{source[:200]!r} is not an http(s) URL. Give one, or the `text` itself.")
    return _added(call.book.add(source, title=title))


@TOOLS.tool("reads")
def status(call: Call) -> Status:
    """How much is stored, whether indexing is still running, and the `gaps`: what could not be read, and so
    cannot be found. Check it before you tell the user that the documents do not cover something."""
    stats = call.book.stats()
    return Status(
        documents=stats.documents,
        passages=stats.chunks,
        pending_vectors=stats.pending_vectors,
        embedding_model=stats.embedding_model,
        indexing=any(gap.kind in _UNFINISHED for gap in stats.gaps),
        read_only=call.caller.read_only,
        other_folders_left_out=call.book.inventory.folders_left_out(),
        gaps=stats.gaps,
    )


def _upload_name(source: str) -> str:
    """Make a relative name with a readable extension. Its folders keep it apart from its namesakes."""
    path = PureWindowsPath(source)
    name = "/".join(part for part in path.parts if part not in (path.anchor, ".."))
    return name if path.suffix[1:].lower() in formats() else f"{name}.md"


def _bounded(passages: list[ToolPassage]) -> tuple[list[ToolPassage], list[Gap]]:
    shown = fitting(passages)
    if len(shown) == len(passages):
        return shown, []
    message = (
        f"{len(shown):,} of {len(passages):,} passages fit. The next is {passages[len(shown)]['citation']}."
    )
    return shown, [Gap("truncated", "result", message)]


def _topmost(headings: list[Heading]) -> list[Heading]:
    kept = set(sorted(headings, key=lambda heading: heading.level)[:BRIEF_OUTLINE])
    return [heading for heading in headings if heading in kept]


def _added(report: IngestReport) -> Added:
    kinds = ("added", "updated", "unchanged", "removed", "failed", "skipped")
    counts = {kind: len(getattr(report, kind)) for kind in kinds}
    if report.failed and not (report.added or report.updated or report.unchanged or report.removed):
        reasons = [f"{problem.source}: {problem.reason}" for problem in report.failed[:MAX_NAMED]]
        raise SourcebookError("\n".join([f"Nothing was added; {counts['failed']:,} failed.", *reasons]))
    return Added(
        counts=counts,
        added=report.added[:MAX_NAMED],
        updated=report.updated[:MAX_NAMED],
        unchanged=report.unchanged[:MAX_NAMED],
        removed=report.removed[:MAX_NAMED],
        failed=report.failed[:MAX_NAMED],
        skipped=report.skipped[:MAX_NAMED],
        gaps=report.gaps,
    )
