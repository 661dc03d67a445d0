"""Splits a question into parts, rewrites each to stand alone, and chooses the source for each."""

import json
from dataclasses import dataclass, replace
from typing import Literal, cast

import regex

from sourcebook.agent import direct_answers
from sourcebook.agent.definition.model import AgentNode
from sourcebook.agent.retrieval import is_faithful, names_snapshot
from sourcebook.agent.run_state import RunState
from sourcebook.agent.tool_calls import can_search, server_tools
from sourcebook.agent.tool_selection import REMEMBER_REQUEST, match_count
from sourcebook.answers.follow_ups import Standalone, standalone
from sourcebook.answers.question import MAX_PARTS, split_parts, understand
from sourcebook.backends.models.chat import Turn
from sourcebook.text.terms import content_terms

Route = Literal["direct", "documents", "memory", "live"]

_ROUTE_DESCRIPTIONS: dict[Route, str] = {
    "documents": "anything about this organisation, its rules, systems or files. Choose this when unsure.",
    "memory": "what the user told you in the past, or asks you to remember.",
    "live": "the present state of a running system, or something to do to one.",
    "direct": "only small talk and general knowledge.",
}
_INSTRUCTIONS = """\
Choose where the answer to the question is to be found. Do not answer it.
{sources}
{topics}
Reply with one line for each fact to look up, at most {most}, in the form `source: search query`.
Each query must make sense without the conversation. Example:
documents: notice period for contractors"""

_LINE = regex.compile(r"(?im)^\W*(?:\d\W+)?(direct|documents|memory|live)\b[*`]*(?:[ \t]*:(.*)|\W*$)")
_YES_OR_NO = regex.compile(r"(?i)^\W*(yes|no)\b()")
"""Small models often reply as if they had been asked whether the documents are needed."""
_ALIASES = {"yes": "documents", "no": "direct"}
_MEMORY = regex.compile(
    r"""(?ix)\b(?:you\ (?:remember|recall)|(?:in|from)\ (?:your\ )?memory|last\ (?:time|session|conversation)
    | (?:I|we)\ (?:told|said|mentioned|asked|discussed|decided|agreed|talked|prefer)
    | did\ (?:I|we)\ (?:tell|say|mention|ask|discuss|decide|agree|talk|choose)
    | my\ (?:preferred|favou?rite|preferences?|name))\b"""
)
_THIS_MOMENT = r"right\ now|at\ (?:the|this)\ moment|as\ we\ speak|(?:live|current)\ (?:status|state)"
_ONLY_LIVE = regex.compile(rf"(?ix)\b(?:{_THIS_MOMENT})\b")
_LIVE = regex.compile(
    rf"""(?ix)\b(?:{_THIS_MOMENT}|currently|now|status\ of|status(?=\W*$)
    | (?<=^(?:is|are)\b.*)(?:up|down|healthy|running|online|offline|degraded|reachable)(?=\W*$))\b"""
)
_PRESENT = regex.compile(r"(?i)\b(?:current|today|latest)\b")
_WANTS_ADVICE = regex.compile(
    r"(?i)\bwhat (?:do|should|can|must) (?:I|we)\b|\b(?:runbook|handbook|policy|documents?|docs)\b"
)
_TELL_ME = regex.compile(r"(?i)(?<=^|\band (?:also )?)(?:please |can you )?(?:tell|show) me (?=wh\w+ |how )")
_AND_WHETHER = regex.compile(r"(?i),? and (?:also )?(?:check )?(whether\b[^?]*?)[.?]?$")
_BEFORE_QUESTION = regex.compile(r"(?<=[.!:])\s+")


@dataclass(frozen=True, slots=True)
class QuestionPart:
    typed: str
    """The text as the user typed it."""
    question: str
    """The text rewritten so that it can be understood without the conversation."""
    route: Route = "documents"
    queries: tuple[str, ...] = ()
    """The model's search queries. One is a rewrite, and several are sub-queries."""
    follow_up: Standalone | None = None
    """It may name a document to search first."""


def route_question(state: RunState, question: str) -> list[QuestionPart]:
    """Return the parts of the question, each with its route."""
    root, parts = state.definition.root, []
    for at, (typed, alone) in enumerate(_split(question)):
        rewritten = Standalone(alone) if at else standalone(typed, state.history)
        part = QuestionPart(typed, rewritten.question, follow_up=rewritten)
        if part.question != typed:
            state.trace.note("rewrite", root.id, f"Read as: {part.question}", question=part.question)
        with state.trace.step("route", root.id) as step:
            routed, decider = _route(state, root, part)
            step.summary = f"{' and '.join(each.route for each in routed)}, chosen by {decider}"
            step.detail = {"route": ",".join(each.route for each in routed), "by": decider}
        parts += routed
    return parts


def _split(question: str) -> list[tuple[str, str]]:
    """Return each part as typed and standing alone. “Tell me where X is and whether Y is up” has two."""
    parts = split_parts(_AND_WHETHER.sub(r"? \1?", _TELL_ME.sub("", question.strip())))
    return parts if len(parts) > 1 else [(question, question)]


def _route(state: RunState, root: AgentNode, part: QuestionPart) -> tuple[list[QuestionPart], str]:
    """Return the routed parts, and whether a `rule` or the `model` chose the route."""
    definition = state.definition
    if direct_answers.calculate(part.typed) or direct_answers.greeting(part.typed, definition.name, ()):
        return [replace(part, route="direct")], "rule"
    roles = {server.role for server in definition.servers.values()}
    routes: list[Route] = ["documents", "direct"]
    routes += ["memory"] if "memory" in roles else []
    routes += ["live"] if roles & {"live", None} else []
    # Words borrowed from another part must not send “is it up right now” to the store.
    by_rule = _route_by_rule(state, part.typed if _ONLY_LIVE.search(part.typed) else part.question, routes)
    queries = _route_by_model(state, root, part, routes)
    has_source = by_rule != "documents" and by_rule in routes
    if (
        "direct" in queries
        and by_rule != "direct"
        and (has_source or _is_for_documents(state, part.question))
    ):
        del queries["direct"]
    # Whatever the model thinks, live state never comes from the store.
    if not queries or (by_rule == "live" and "documents" in queries and "live" not in queries):
        return [replace(part, route=by_rule)], "rule"
    if len(queries) == 1 or not all(queries.values()):
        route = next(iter(queries))
        return [replace(part, route=route, queries=tuple(queries[route]))], "model"
    return [
        QuestionPart(part.typed, texts[0], route, tuple(texts[1:])) for route, texts in queries.items()
    ], "model"


def _route_by_rule(state: RunState, question: str, routes: list[Route]) -> Route:
    root = state.definition.root
    if not (can_search(state) or root.skills or root.children or state.definition.reads_memory):
        return "direct"
    if "memory" in routes and (_MEMORY.search(question) or REMEMBER_REQUEST.match(question)):
        return "memory"
    asked = _BEFORE_QUESTION.split(question)[-1]
    if understand(question).wants_steps or _WANTS_ADVICE.search(question) or names_snapshot(question):
        return "documents"
    if "live" not in routes:
        return "live" if _ONLY_LIVE.search(asked) else "documents"
    # "The current meal limit" is in the documents, and "the current queue depth" may be too.
    is_live = _LIVE.search(asked) or (_PRESENT.search(asked) and _names_live_tool(state, asked))
    return "live" if is_live else "documents"


def _names_live_tool(state: RunState, question: str) -> bool:
    servers = (server for server in state.definition.servers.values() if server.role in ("live", None))
    bare = _PRESENT.sub("", question)
    return any(match_count(offer, bare) for server in servers for offer in server_tools(state, server))


def _route_by_model(
    state: RunState, root: AgentNode, part: QuestionPart, routes: list[Route]
) -> dict[Route, list[str]]:
    """Return the model's queries by route. The result is empty without a model or a clear reply."""
    topics = " ".join(state.definition.topics)
    instructions = _INSTRUCTIONS.format(
        sources="\n".join(f"- {route}: {_ROUTE_DESCRIPTIONS[route]}" for route in routes),
        topics=f"The documents cover: {topics}" if topics else "",
        most=MAX_PARTS,
    )
    before = [exchange.question for exchange in state.history]
    asked = json.dumps({"earlier_questions": before, "question": part.question}, ensure_ascii=False)
    reply = state.reply(root.model, instructions, Turn("user", asked), temperature=0, brief=True)
    queries: dict[Route, list[str]] = {}
    user_terms = content_terms(" ".join([*before, part.question]))
    lines = _LINE.findall(reply or "") or _YES_OR_NO.findall(reply or "")
    for name, query in lines[:MAX_PARTS]:
        route = cast("Route", _ALIASES.get(name.lower(), name.lower()))
        if route in routes:
            query = query.strip(' \t\r`"*')
            # A small model repeats the example, or what it reads in the topics.
            is_on_topic = is_faithful(query, asked) and content_terms(query) & user_terms
            queries.setdefault(route, []).extend([query] if is_on_topic else [])
    return queries


def _is_for_documents(state: RunState, question: str) -> bool:
    """Return whether the documents should answer a question that the model wanted to answer directly."""
    if regex.search(r"(?i)\b(?:our|we)\b", question):
        return True
    return any(not hit.low_confidence for hit in state.book.search(question, 3, assess=True).items)
