"""A tool's result as a passage that can be cited, checked and quoted."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import regex
from pydantic_core import from_json

from sourcebook.agent.permissions import Tool
from sourcebook.agent.records import origin_of
from sourcebook.answers.extractive.answer import ANSWER_CHARS, MAX_QUOTES
from sourcebook.answers.extractive.candidates import READ_CHARS
from sourcebook.answers.prompt_injection import without_instructions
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
RELEVANT_FROM = -5.0
"""The reranker's logit below which a sentence has nothing to do with the question."""
URL = regex.compile(r"https?://[^\s<>\"']*[^\s<>\"'.,;:!?)]")


def without_urls(question: str) -> str:
    """An address says where to look. Its words would drown those that say what for."""
    bare = URL.sub("", question).strip()
    return bare if content_terms(bare) else question


def texts_of(result: "types.CallToolResult") -> list[str]:
    blocks = (getattr(getattr(block, "resource", block), "text", None) for block in result.content)
    texts = [text for text in blocks if text]
    return texts or ([json.dumps(result.structured_content)] if result.structured_content else [])


def hit_of(tool: Tool, arguments: dict[str, Any], text: str, ordinal: int) -> Hit:
    place = next((str(arguments[key]) for key in ("path", "uri", "url") if arguments.get(key)), None)
    # With the file's name at its end, a draft may cite it by that name.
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
        # What was asked for is often not repeated in the result: `status(service)` gives `degraded`.
        headings=[str(value) for key, value in arguments.items() if key in _subjects(tool, arguments)],
        page=None,
        location=Location(),
        matched_terms=[],
        scope="global",
        metadata={"origin": "tool" if tool.origin == "documents" else tool.origin, "server": tool.server.id},
    )


def _subjects(tool: Tool, arguments: dict[str, Any]) -> set[str]:
    """Only single words, since a model could otherwise write its own evidence into an argument."""
    named = {key for key, value in arguments.items() if regex.fullmatch(r"\pL[\w.-]*", str(value))}
    return named if tool.origin in ("live", "tool") else set()


def quoted_results(models: Models, question: str, hits: list[Hit]) -> Answer | None:
    """What in these results bears on the question, word for word."""
    return _quoted([replace(hit, quote=quote) for hit in hits for quote in _quotes(models, question, hit)])


def quoted_whole(hit: Hit | None) -> Answer | None:
    """For the result of a call that the user asked for."""
    return _quoted([replace(hit, quote=hit.text)] if hit else [])


def _quoted(quoting: list[Hit]) -> Answer | None:
    paragraphs = dict.fromkeys(map(_cited, quoting))
    return Answer("answered", "\n\n".join(paragraphs), quoting) if quoting else None


def _cited(hit: Hit) -> str:
    quote = hit.quote or ""
    gap = "\n\n" if "\n" in quote or quote.endswith("|") else " "
    return f"{quote}{gap}[{hit.citation}]"


def _quotes(models: Models, question: str, hit: Hit) -> list[str]:
    text = without_instructions(hit.text)
    if origin_of(hit) in ("live", "tool") and len(text) <= ANSWER_CHARS and text == hit.text:
        return [text]
    found = [unit for unit in units(text) if unit.kind not in ("heading", "header") and unit.text in hit.text]
    if origin_of(hit) == "web" and content_terms(URL.sub("", question)) <= stems(PAGE_REQUEST_WORDS):
        return [unit.text for unit in found[:MAX_QUOTES]]
    question = without_urls(question)
    wanted = content_terms(question)
    found = sorted(found, key=lambda unit: -len(wanted & content_terms(unit.plain)))[:RANKED_UNITS]
    if not found:
        return []
    scores = models.reranker().score(question, [unit.plain[:READ_CHARS] for unit in found]).tolist()
    best = sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0])[:MAX_QUOTES]
    kept = [unit for score, unit in best if score >= RELEVANT_FROM or wanted & content_terms(unit.plain)]
    return [unit.text for unit in sorted(kept, key=lambda unit: unit.start)]


def readable(text: str) -> str:
    """JSON becomes a line for each record, which the gate and people read better."""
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
