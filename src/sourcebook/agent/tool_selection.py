"""Picks a tool and its arguments in code, for when there is no model or it cannot call tools."""

from typing import Any

import regex

from sourcebook.agent.calls import Offer, Outcome, call
from sourcebook.agent.definition.model import Agent
from sourcebook.agent.results import URL
from sourcebook.agent.state import State
from sourcebook.answers.extractive.question import understand
from sourcebook.records import Gap, Hit
from sourcebook.text.english import FREE_TEXT_WORDS, HEALTH_WORDS, PRESENT_STATE_WORDS, SAVING_WORDS
from sourcebook.text.terms import content_terms, find_words, stems

TO_REMEMBER = regex.compile(r"(?i)^(?:please )?(?:remember|note|keep in mind|don['’]t forget)\b(?!.*\?)")

_FREE_TEXT = stems(FREE_TEXT_WORDS)
_HEALTH = stems(HEALTH_WORDS)
_NOT_A_NAME = stems(HEALTH_WORDS | PRESENT_STATE_WORDS)
_SAVES = stems(SAVING_WORDS)


def fit(offer: Offer, question: str) -> int:
    """How many of the question's words describe the tool."""
    described = content_terms(f"{offer.name} {offer.tool.listing.name} {offer.description}")
    return sum(bool(described & set(word.terms)) for word in understand(question).topic)


def is_about(offer: Offer, question: str) -> bool:
    """Whether a question that does not sound like one for a tool is for this one all the same."""
    asked = understand(question)
    return not asked.wants_steps and fit(offer, question) >= max(len(asked.topic) / 2, 1)


def consult(state: State, agent: Agent, offers: list[Offer], question: str) -> Hit | None:
    """The result of the best-fitting tool that only reads, and whose arguments the question gives."""
    undeclared = []
    for offer in sorted(offers, key=lambda offer: -fit(offer, question)):
        if (arguments := _arguments(offer, question)) is None:
            continue
        if offer.tool.reads:
            hit = call(state, agent, offer, arguments).hit
            return hit if hit and _bears_on(question, offer, hit) else None
        if not offer.tool.effect:
            undeclared.append(offer.tool)
    for tool in undeclared[:1]:
        said = f"It was not asked, because it is not known to only read. {tool.how_to_declare}"
        state.gaps.append(Gap("tool_undeclared", str(tool), said))
    return None


def remember(state: State, agent: Agent, offers: list[Offer], said: str) -> Outcome | None:
    """Saves the user's own words, with a tool that takes one text."""
    for offer in offers:
        required = offer.schema["required"]
        saves = content_terms(offer.tool.listing.name) & _SAVES and not offer.tool.is_getter
        if saves and not offer.tool.reads and len(required) == 1:
            return call(state, agent, offer, {required[0]: said}, own_words=True)
    return None


def _bears_on(question: str, offer: Offer, hit: Hit) -> bool:
    """A status tool says something whatever it is asked, and such a result is quoted whole."""
    if offer.tool.origin not in ("live", "tool") or fit(offer, question):
        return True
    asked = {term for word in understand(question).topic for term in word.terms}
    rest = asked - _NOT_A_NAME - content_terms(" ".join(hit.headings))
    asks_health = asked & _HEALTH or regex.search(r"(?i)^(?:is|are)\b.*\b(?:up|down)\b", question)
    return bool(not rest or rest & content_terms(hit.text) or asks_health)


def _arguments(offer: Offer, question: str) -> dict[str, Any] | None:
    schema, arguments = offer.schema, {}
    for name, wanted in schema["properties"].items():
        is_required = name in schema["required"]
        if not isinstance(wanted, dict):
            value = None
        elif name in ("url", "uri"):
            value = next(iter(URL.findall(question)), None)
        elif "enum" in wanted:
            named = (one for one in wanted["enum"] if content_terms(str(one)) & content_terms(question))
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


def _subject(offer: Offer, argument: str, question: str) -> str | None:
    """The word that the question is about, as typed: `payments` for `service` in "the payments service"."""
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
