"""The tools that find and check: search, grep, ask, query tables and verify."""

from collections.abc import Sequence
from typing import Annotated, Any

from mcp import types
from pydantic import Field, WithJsonSchema

from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.core import in_words
from sourcebook.interfaces.mcp.core.results import (
    Answered,
    KnowledgeResults,
    LinesFound,
    TablesQueried,
    ToolVerdict,
    claim_of,
    match_of,
    passage_of,
)
from sourcebook.interfaces.mcp.core.toolset import TOOLS, UNFINISHED, Count, Filters, Number, Prefix, bounded
from sourcebook.interfaces.mcp.size_limits import clipped, fitting
from sourcebook.interfaces.mcp.tools import json_block, structured, text_block
from sourcebook.records import Exchange, Gap, Where
from sourcebook.text.filters import from_text
from sourcebook.text.limits import LIMITS

MAX_COPIES = 10
MAX_CITED_ROWS = 5

# Written out, because some clients cannot follow a `$ref`.
_TEXTS = {"question": {"type": "string"}, "answer": {"type": "string"}}
History = Annotated[
    Sequence[Exchange],
    WithJsonSchema(
        {"type": "array", "items": {"type": "object", "properties": _TEXTS, "required": [*_TEXTS]}}
    ),
]


def _as_array(found: Any) -> types.CallToolResult:
    """Put the bare array that existing callers parse in the first block, and any gaps in a second."""
    result = structured(found)
    result.content = [json_block(found["results"])]
    if found["gaps"]:
        lines = (f"- {gap.source}: {gap.message}" for gap in found["gaps"])
        result.content.append(text_block("\n".join(["This result may be incomplete:", *lines])))
    return result


@TOOLS.tool("reads", present=_as_array, in_words=in_words.of_search)
def search_knowledge(
    call: Call, query: str, limit: Number = 3, prefix: Prefix = "", filters: Filters = None
) -> KnowledgeResults:
    """Search the user's documents by keyword and meaning; best passage first. Ask for one fact a query, in
    the documents' own terms. A `low_confidence` hit is not answer material: reword, 3 rounds at most, then
    admit the miss. Cite a hit by its `citation`, verbatim, in brackets."""
    where = Where(prefix=prefix) if prefix else None
    result = call.book.graded_search(
        query, min(limit, LIMITS["top_k"]), where=where, filters=from_text(filters or {})
    )
    # Some passage is always the nearest in meaning, even to nonsense.
    matched = any(item.hit.matched_terms or not item.hit.low_confidence for item in result.items)
    passages = []
    for item in result.items if matched else ():
        passages.append(passage_of(call, item.hit))
        if item.copies:
            passages[-1]["also_in"] = item.copies[:MAX_COPIES]
    shown, cut = bounded(passages)
    gaps = result.gaps + cut
    return KnowledgeResults(results=shown, incomplete=any(gap.kind in UNFINISHED for gap in gaps), gaps=gaps)


@TOOLS.tool("reads", in_words=in_words.of_matches)
def grep(
    call: Call,
    pattern: str,
    literal: bool = False,
    ignore_case: Annotated[bool | None, Field(description="Default: unless it has a capital.")] = None,
    context: Annotated[int, Field(ge=0, le=LIMITS["grep_context"], description="Lines on each side.")] = 0,
    prefix: Prefix = "",
    filters: Filters = None,
    limit: Annotated[int, Field(ge=0, description="0 gives only each document's count.")] = 50,
    offset: Count = 0,
) -> LinesFound:
    """Find every line that matches a regular expression (RE2) or `literal` text, in all documents, PDFs and
    sheets included. Use it for identifiers, error codes and exact phrases, also ones that wrap over a line.
    Each match has its line or page, and a citation."""
    result = call.book.grep(
        pattern,
        literal=literal,
        ignore_case=ignore_case,
        context=context,
        prefix=prefix,
        filters=from_text(filters or {}),
        limit=min(limit, LIMITS["top_k"]),
        offset=offset,
    )
    matches = fitting(map(match_of, result.items))
    more = offset + len(matches) if len(matches) < len(result.items) else result.next_offset
    found = LinesFound(
        matches=matches, total=result.total, documents=len(result.counts), next_offset=more, gaps=result.gaps
    )
    if not limit:
        found["counts"] = dict(fitting(sorted(result.counts.items(), key=lambda pair: -pair[1])))
        if len(found["counts"]) < len(result.counts):
            message = f"Only the {len(found['counts']):,} highest counts fit. Give a prefix for the others."
            found["gaps"] = [*result.gaps, Gap("truncated", "result", message)]
    if result.notice:
        found["notice"] = result.notice
    return found


@TOOLS.tool("reads", in_words=in_words.of_answer)
def ask(call: Call, question: str, history: History = ()) -> Answered:
    """Answer a question from the user's documents, or summarise or compare them, with checked citations. Only
    the status `answered` is an answer. On `uncertain`, judge `closest` yourself or search again; on
    `not_covered`, tell the user so. For a follow-up, give the earlier exchanges, with their citations."""
    answer = call.book.ask(question, history=history)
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


@TOOLS.tool("reads", in_words=in_words.of_verdict)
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
