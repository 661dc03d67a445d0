"""The core tools' results as a model reads them: the documents' words, with as few of ours as will do."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from sourcebook.interfaces.mcp.core.results import (
    Answered,
    DocumentListing,
    KnowledgeResults,
    LinesFound,
    ListedDocument,
    PassagesRead,
    ToolMatch,
    ToolPassage,
    ToolPlace,
    ToolVerdict,
)
from sourcebook.interfaces.mcp.tools import compact_json
from sourcebook.records import Gap, Location
from sourcebook.text.terms import fold


def of_search(found: KnowledgeResults) -> str:
    return _joined([*map(_hit, found["results"])] or ["No passage matches."], found["gaps"])


def of_answer(answer: Answered) -> str:
    """A passage that the answer's text quotes is only located."""
    unquoted = [one for one in answer["closest"] if f"[{one['citation']}]" not in answer["text"]]
    quoted = (one for one in (*answer["citations"], *answer["closest"]) if one not in unquoted)
    missing = ", ".join(answer["missing_terms"])
    parts = [
        f"{answer['status']}: {answer['text']}",
        "\n".join(dict.fromkeys(_label(one, one.get("link"), one.get("notice")) for one in quoted)),
        missing and f"Not in the documents: {missing}",
        *map(_hit, unquoted),
    ]
    return _joined(parts, answer["gaps"])


def of_passages(read: PassagesRead) -> str:
    parts = [
        f"{_label(one, one.get('link'), one.get('notice'))}\n{one['text'].strip(chr(10))}"
        for one in read["passages"]
    ]
    if cursor := read.get("next_cursor"):
        parts.append(f"There is more. Call again with cursor={cursor}.")
    return _joined(parts or ["There is no text there."], read["gaps"])


def of_matches(found: LinesFound) -> str:
    parts = [found.get("notice", "")]
    for _, run in groupby(found["matches"], lambda match: match["citation"]):
        first, *rest = run
        heading = first.get("heading", "")
        heading = "" if _letters(heading) in _letters(first["text"]) else heading
        label = _label({**first, "line": None, "row": None}, heading, first.get("notice"))
        parts.append("\n".join([label, *(line for match in (first, *rest) for line in _lines(match))]))
    parts += (f"{doc_id}: {count}" for doc_id, count in found.get("counts", {}).items())
    more = f" For more, pass offset={found['next_offset']}." if found["next_offset"] else ""
    if more or not found["matches"]:
        parts.append(f"Matching lines: {found['total']:,}. Documents: {found['documents']:,}.{more}")
    return _joined(["\n".join(filter(None, parts))], found["gaps"])


def of_verdict(verdict: ToolVerdict) -> str:
    failed = [claim for claim in verdict["claims"] if claim["status"] != "supported"]
    supported = len(verdict["claims"]) - len(failed)
    parts = [f"{'Passed' if verdict['passed'] else 'Failed'}. Supported claims: {supported}."]
    for claim in failed:
        details = (
            f"{name}: {claim.get(name)}" for name in ("reason", "quote", "supported_by") if name in claim
        )
        parts.append("\n".join([f"{claim['status']}: {claim['text']}", *details]))
    return _joined(parts, verdict["gaps"])


def of_listing(listing: DocumentListing) -> str:
    parts = ["\n".join(map(_document, listing["documents"])) or "No document matches."]
    if cursor := listing["next_cursor"]:
        parts.append(f"There are more. Call again with cursor={compact_json(cursor)}.")
    return _joined(parts, listing["gaps"])


def _joined(parts: Iterable[str], gaps: list[Gap]) -> str:
    return "\n\n".join(filter(None, [*parts, "\n".join(gap.describe() for gap in gaps)]))


def _label(place: Mapping[str, Any], *notes: str | None) -> str:
    location = Location(**{name: place.get(name) for name in ToolPlace.__annotations__})
    details = "; ".join(filter(None, [location.describe(place.get("page")), *notes]))
    return f"[{place['citation']}] {details}".rstrip()


def _hit(hit: ToolPassage) -> str:
    """Name the title, the heading and the source only where the id and the text do not show them."""
    shown = _letters(hit["doc_id"] + hit["text"][:200])
    names = (name for name in dict.fromkeys((hit["title"], hit["heading"])) if _letters(name) not in shown)
    notes = (
        " > ".join(names),
        hit.get("link") or (None if hit["doc_id"].endswith(hit["source"]) else hit["source"]),
        "low_confidence" if hit.get("low_confidence") else None,
        f"also in {', '.join(hit['also_in'])}" if "also_in" in hit else None,
        hit.get("notice"),
    )
    return f"{_label(hit, *notes)}\n{hit['text']}"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _lines(match: ToolMatch) -> Iterator[str]:
    number = f"row {match['row']}" if "row" in match else match.get("line", "")
    yield from (f"  {line}" for line in match.get("before", ()) if line)
    yield f"{number}: {match['text']}" if number else match["text"]
    yield from (f"  {line}" for line in match.get("after", ()) if line)


def _document(document: ListedDocument) -> str:
    facts = [
        document["title"],
        f"{document['page_count']} pages" if document["page_count"] else f"{document['passages']} passages",
        compact_json(document["metadata"]) if "metadata" in document else "",
    ]
    outline = [one for one in document["outline"] if one.text != document["title"]]
    headings = [f"{'#' * one.level} {one.text}" for one in outline]
    if left_out := document.get("headings_left_out"):
        headings.append(f"(and {left_out} more)")
    return f"{document['doc_id']} ({'; '.join(filter(None, facts))}) {' '.join(headings)}".rstrip()
