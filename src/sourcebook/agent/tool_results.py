"""Turns a tool's result into a passage that can be cited, verified and quoted."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import regex
from pydantic_core import from_json

from sourcebook.agent.permissions import ServerTool
from sourcebook.agent.records import origin_of
from sourcebook.answers.extractive.quotations import cited
from sourcebook.answers.prompt_injection import without_instructions
from sourcebook.answers.relevance.judge import related_texts
from sourcebook.backends.models.registry import Models
from sourcebook.records import Answer, Hit, Location
from sourcebook.text.english import PAGE_REQUEST_WORDS
from sourcebook.text.passages import citation_of, pin_of
from sourcebook.text.terms import content_terms, stems
from sourcebook.text.units import units

if TYPE_CHECKING:
    from mcp import types

RESULT_CHARS = 20_000
RANKED_UNITS = 40
MAX_QUOTES = 3
WHOLE_RESULT_CHARS = 600
"""A live result this short is quoted whole."""
URL = regex.compile(r"https?://[^\s<>\"']*[^\s<>\"'.,;:!?)]")


def without_urls(question: str) -> str:
    """Remove URLs from a question, since their words would outweigh its real terms in a search."""
    bare = URL.sub("", question).strip()
    return bare if content_terms(bare) else question


def result_texts(result: "types.CallToolResult") -> list[str]:
    blocks = (getattr(getattr(block, "resource", block), "text", None) for block in result.content)
    texts = [text for text in blocks if text]
    return texts or ([json.dumps(result.structured_content)] if result.structured_content else [])


def result_hit(tool: ServerTool, arguments: dict[str, Any], text: str, ordinal: int) -> Hit:
    """Return the tool's result as a hit with a citation and a pin."""
    place = next((str(arguments[key]) for key in ("path", "uri", "url") if arguments.get(key)), None)
    # The id ends in the file's name, so that a draft can cite it by that name.
    name = f"{tool}/{place}" if place and tool.origin == "files" else str(tool)
    doc_id = regex.sub(r"[\[\]\n]", "_", name)
    return Hit(
        doc_id=doc_id,
        ordinal=ordinal,
        revision=0,
        citation=citation_of(doc_id, ordinal),
        pin=pin_of(doc_id, ordinal, text),
        title=place or str(tool),
        text=text,
        score=0.0,
        source=place,
        # A result often omits its subject: `status(service)` returns only `degraded`.
        headings=[str(value) for key, value in arguments.items() if key in _subjects(tool, arguments)],
        page=None,
        location=Location(),
        matched_terms=[],
        scope="global",
        metadata={"origin": "tool" if tool.origin == "documents" else tool.origin, "server": tool.server.id},
    )


def _subjects(tool: ServerTool, arguments: dict[str, Any]) -> set[str]:
    """Return the arguments that name the result's subject.

    Only single words count, since a model could otherwise write its own evidence into an argument.
    """
    named = {key for key, value in arguments.items() if regex.fullmatch(r"\pL[\w.-]*", str(value))}
    return named if tool.origin in ("live", "tool") else set()


def quote_relevant(models: Models, question: str, hits: list[Hit]) -> Answer | None:
    """Return an answer that quotes the relevant parts of these results, or None if none is relevant."""
    return _answer_quoting(
        [replace(hit, quote=quote) for hit in hits for quote in _relevant_quotes(models, question, hit)]
    )


def quote_whole(hit: Hit | None) -> Answer | None:
    """Return an answer that quotes the whole result of a call that the user asked for."""
    return _answer_quoting([replace(hit, quote=hit.text)] if hit else [])


def _answer_quoting(quoting: list[Hit]) -> Answer | None:
    paragraphs = dict.fromkeys(cited(hit.quote or "", f"[{hit.citation}]") for hit in quoting)
    return Answer("answered", "\n\n".join(paragraphs), quoting) if quoting else None


def _relevant_quotes(models: Models, question: str, hit: Hit) -> list[str]:
    text = without_instructions(hit.text)
    if origin_of(hit) in ("live", "tool") and len(text) <= WHOLE_RESULT_CHARS and text == hit.text:
        return [text]
    found = [unit for unit in units(text) if unit.kind not in ("heading", "header") and unit.text in hit.text]
    if origin_of(hit) == "web" and content_terms(URL.sub("", question)) <= stems(PAGE_REQUEST_WORDS):
        return [unit.text for unit in found[:MAX_QUOTES]]
    question = without_urls(question)
    wanted = content_terms(question)
    found = sorted(found, key=lambda unit: -len(wanted & content_terms(unit.plain)))[:RANKED_UNITS]
    if not found:
        return []
    kept = [found[at] for at in related_texts(models, question, [unit.plain for unit in found])[:MAX_QUOTES]]
    return [unit.text for unit in sorted(kept, key=lambda unit: unit.start)]


def readable(text: str) -> str:
    """Reformat JSON as one line for each record, which the gate and people read more easily."""
    try:
        value = from_json(text) if text.lstrip().startswith(("{", "[")) else text
    except ValueError:
        return text
    return "\n\n".join(_records(value, ""))


def _records(value: Any, name: str) -> Iterator[str]:
    lead = f"{name}: " if name else ""
    if isinstance(value, list):
        for item in value:
            yield from _records(item, name)
    elif isinstance(value, dict):
        nested = {key: item for key, item in value.items() if isinstance(item, dict | list) and item}
        if plain := [f"{key}: {item}" for key, item in value.items() if key not in nested]:
            yield lead + "; ".join(plain)
        for key, item in nested.items():
            yield from _records(item, f"{name} {key}".strip())
    else:
        yield f"{lead}{value}"
