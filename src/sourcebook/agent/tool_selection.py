"""Chooses a tool and its arguments by rule, for when there is no model or it cannot call tools."""

from typing import Any

import regex

from sourcebook.agent.definition.model import AgentNode
from sourcebook.agent.run_state import RunState
from sourcebook.agent.tool_calls import OfferedTool, ToolOutcome, call
from sourcebook.agent.tool_results import URL
from sourcebook.answers.question import understand
from sourcebook.records import Gap, Hit
from sourcebook.text.english import FREE_TEXT_WORDS, HEALTH_WORDS, PRESENT_STATE_WORDS, SAVING_WORDS
from sourcebook.text.terms import content_terms, find_words, stems

REMEMBER_REQUEST = regex.compile(r"(?i)^(?:please )?(?:remember|note|keep in mind|don['’]t forget)\b(?!.*\?)")

_FREE_TEXT = stems(FREE_TEXT_WORDS)
_HEALTH = stems(HEALTH_WORDS)
_NOT_A_NAME = stems(HEALTH_WORDS | PRESENT_STATE_WORDS)
_SAVES = stems(SAVING_WORDS)


def match_count(offer: OfferedTool, question: str) -> int:
    """Return how many of the question's topic words occur in the tool's name or description."""
    described = content_terms(f"{offer.name} {offer.tool.listing.name} {offer.description}")
    return sum(bool(described & set(word.terms)) for word in understand(question).topic)


def is_about(offer: OfferedTool, question: str) -> bool:
    """Return whether the tool matches at least half of the question's topic words."""
    asked = understand(question)
    return not asked.wants_steps and match_count(offer, question) >= max(len(asked.topic) / 2, 1)


def call_best_tool(state: RunState, agent: AgentNode, offers: list[OfferedTool], question: str) -> Hit | None:
    """Call the best-matching read-only tool whose arguments the question provides, and return its result."""
    undeclared = []
    for offer in sorted(offers, key=lambda offer: -match_count(offer, question)):
        if (arguments := _infer_arguments(offer, question)) is None:
            continue
        if offer.tool.reads:
            hit = call(state, agent, offer, arguments).hit
            return hit if hit and _is_relevant(question, offer, hit) else None
        if not offer.tool.effect:
            undeclared.append(offer.tool)
    for tool in undeclared[:1]:
        message = f"It was not asked, because it is not known to only read. {tool.how_to_declare}"
        state.gaps.append(Gap("tool_undeclared", str(tool), message))
    return None


def remember(state: RunState, agent: AgentNode, offers: list[OfferedTool], text: str) -> ToolOutcome | None:
    """Save the user's words with a memory tool that takes a single text. Return None if there is none."""
    for offer in offers:
        required = offer.schema["required"]
        saves = content_terms(offer.tool.listing.name) & _SAVES and not offer.tool.is_getter
        if saves and not offer.tool.reads and len(required) == 1:
            return call(state, agent, offer, {required[0]: text}, saves_user_text=True)
    return None


def _is_relevant(question: str, offer: OfferedTool, hit: Hit) -> bool:
    """Return whether a result is relevant. A status tool returns something whatever it is asked."""
    if offer.tool.origin not in ("live", "tool") or match_count(offer, question):
        return True
    asked = {term for word in understand(question).topic for term in word.terms}
    rest = asked - _NOT_A_NAME - content_terms(" ".join(hit.headings))
    asks_health = asked & _HEALTH or regex.search(r"(?i)^(?:is|are)\b.*\b(?:up|down)\b", question)
    return bool(not rest or rest & content_terms(hit.text) or asks_health)


def _infer_arguments(offer: OfferedTool, question: str) -> dict[str, Any] | None:
    schema, arguments = offer.schema, {}
    for name, wanted in schema["properties"].items():
        is_required = name in schema["required"]
        if not isinstance(wanted, dict):
            value = None
        elif name in ("url", "uri"):
            value = next(iter(URL.findall(question)), None)
        elif "enum" in wanted:
            named = (
                option for option in wanted["enum"] if content_terms(str(option)) & content_terms(question)
            )
            value = next(named, None)
        elif wanted.get("type", "string") != "string":
            value = None
        elif content_terms(name) & _FREE_TEXT or name == "q":
            value = question
        else:
            value = _subject(offer, name, question) if is_required else None
        if value is not None:
            arguments[name] = value
        elif is_required:
            return None
    return arguments


def _subject(offer: OfferedTool, argument: str, question: str) -> str | None:
    """Return the subject as typed: `payments` for the argument `service` in "the payments service"."""
    known = _NOT_A_NAME | content_terms(f"{offer.tool.listing.name} {argument}")
    asked = understand(question)
    named = [word for word in asked.anchors or asked.topic if not known & set(word.terms)]
    written = {word: question[start:end] for start, end, word in find_words(question)}
    beside = [
        word
        for word in named
        if regex.search(
            rf"(?i)\b{regex.escape(written[word])} {regex.escape(argument.split('_')[0])}\b", question
        )
    ]
    named = (
        beside or [word for word in named if not content_terms(offer.description) & set(word.terms)] or named
    )
    return written[named[0]] if len(named) == 1 else None
