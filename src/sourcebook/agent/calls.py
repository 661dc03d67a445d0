"""The one way to an MCP tool. Every call, whoever chose it, passes the same checks here."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import jsonschema
import regex
from referencing import Registry
from referencing.exceptions import Unresolvable

from sourcebook.agent import results
from sourcebook.agent.definition.model import SEARCH_TOOLS, Agent, Server, Skill, ToolCall
from sourcebook.agent.permissions import Tool
from sourcebook.agent.state import State
from sourcebook.errors import MissingExtraError, ServerError, SourcebookError
from sourcebook.records import Gap, Hit

LOGGED_ARGUMENT = regex.compile(r"\S{0,80}")


@dataclass(frozen=True)
class Offer:
    """A tool as an agent has it: under a skill's name, perhaps with some arguments fixed."""

    name: str
    description: str
    tool: Tool
    fixed: dict[str, Any] = field(default_factory=dict)

    @property
    def schema(self) -> dict[str, Any]:
        """Of the arguments that are left to choose."""
        schema = self.tool.listing.input_schema
        properties = {key: value for key, value in self.tool.properties.items() if key not in self.fixed}
        required = [key for key in schema.get("required", ()) if key not in self.fixed]
        return {**schema, "type": "object", "properties": properties, "required": required}


@dataclass(frozen=True, slots=True)
class Outcome:
    status: str
    """`ok`, `empty`, `failed`, `invalid`, `denied` or `pending`."""
    text: str = ""
    """The tool's own text, or why there is none."""
    hit: Hit | None = None


def is_search(state: State, skill: Skill) -> bool:
    """Such a skill runs in this process, where its rounds are counted, unless each call must be confirmed."""
    how = skill.implementation
    if not isinstance(how, ToolCall):
        return False
    server = state.definition.servers[how.server]
    return server.searches_store(how.tool) and server.tier(how.tool) != "strict"


def search_of(state: State, agent: Agent) -> str | None:
    """The agent's search of the store as `server:tool`, if it has one."""
    if state.definition.format == "markdown":
        return f"documents:{SEARCH_TOOLS[0]}"
    searches = (
        leaf.implementation for skill in agent.skills for leaf in skill.leaves() if is_search(state, leaf)
    )
    return next((f"{how.server}:{how.tool}" for how in searches if isinstance(how, ToolCall)), None)


def can_search(state: State) -> bool:
    return any(search_of(state, agent) for agent in state.definition.root.walk())


def tools_of(state: State, server: Server) -> list[Tool]:
    """Those that this caller may use. A server that cannot be reached is a gap."""
    token = state.token
    if token and server.is_sourcebook:
        return []  # They reach the operator's own files and namespace.
    if server.id not in state.listings:
        try:
            listed = state.provider_of(server).tools(server, state.tool_seconds)
        except (ServerError, MissingExtraError) as error:
            state.gaps.append(Gap(error.code, server.id, str(error)))
            listed = []
        state.listings[server.id] = [Tool(server, listing) for listing in listed]
    return [tool for tool in state.listings[server.id] if tool.reads or not (token and token.read_only)]


def offer_of(state: State, skill: Skill, how: ToolCall) -> Offer | None:
    server = state.definition.servers[how.server]
    for tool in tools_of(state, server):
        if tool.listing.name == how.tool:
            return Offer(skill.id, skill.description, tool, dict(how.arguments))
    if not state.token and (listed := state.listings[server.id]):
        names = ", ".join(tool.listing.name for tool in listed)
        said = f"The skill {skill.id} names the tool {how.tool}, but the server has only: {names}."
        state.gaps.append(Gap("unknown_tool", server.id, said))
    return None


def plain_offers(state: State, server: Server) -> list[Offer]:
    """Each of a server's tools, under a name made from its own."""
    return [
        Offer(f"{server.id}_{tool.listing.name}", tool.listing.description or "", tool)
        for tool in tools_of(state, server)
    ]


def call(
    state: State, agent: Agent, offer: Offer, chosen: dict[str, Any], *, own_words: bool = False
) -> Outcome:
    """`own_words` says that the call saves to memory what the user typed, and nothing else."""
    tool, arguments = offer.tool, chosen | offer.fixed
    if refusal := _refusal(state, tool, arguments, own_words):
        said = f"{tool}: {refusal.status}"
        state.trace.note("tool.called", agent.id, said, **_detail(tool, chosen), outcome=refusal.status)
        return refusal
    if reason := tool.confirmation_reason(arguments, own_words=own_words):
        pending = state.confirmations.hold(tool, arguments, reason, state.owner)
        if all(replace(pending, confirmation_id=one.confirmation_id) != one for one in state.pending):
            state.pending.append(pending)
            state.trace.note("confirmation", agent.id, f"{tool} waits. {reason}", **_detail(tool, chosen))
        return Outcome("pending", "Not done: a person has been asked to confirm it. Do not call it again.")
    key = json.dumps([str(tool), arguments], sort_keys=True)
    if key in state.read:
        return Outcome("ok", *state.read[key])
    outcome = execute(state, agent, tool, arguments)
    if not tool.reads:
        state.read.clear()
    elif outcome.hit:
        state.read[key] = outcome.text, outcome.hit
    return outcome


def execute(state: State, agent: Agent, tool: Tool, arguments: dict[str, Any]) -> Outcome:
    """For a call that is allowed."""
    with state.trace.step("tool.called", agent.id, **_detail(tool, arguments)) as step:
        outcome = _executed(state, tool, arguments)
        size = f", {len(outcome.hit.text):,} characters" if outcome.hit else ""
        step.summary = f"{tool}: {outcome.status}{size}"
        step.detail |= {"outcome": outcome.status, "pins": [outcome.hit.pin] if outcome.hit else []}
    return outcome


def schema_fault(value: Any, schema: Any) -> str | None:
    try:
        # An empty registry, so that a `$ref` in a server's schema is never fetched.
        jsonschema.validate(value, dict(schema), registry=Registry())
    except jsonschema.ValidationError as error:
        return error.message[:200]
    except (jsonschema.SchemaError, Unresolvable):
        return "the schema itself is not valid"
    return None


def _executed(state: State, tool: Tool, arguments: dict[str, Any]) -> Outcome:
    provider = state.provider_of(tool.server)
    try:
        result = provider.call(tool.server, tool.listing.name, arguments, state.tool_seconds)
    except SourcebookError as error:
        state.listings[tool.server.id] = []  # The next run starts it afresh.
        state.gaps.append(Gap(error.code, tool.server.id, str(error)))
        return Outcome("failed", str(error))
    texts = results.texts_of(result)
    raw, text = "\n".join(texts), "\n\n".join(map(results.readable, texts)).strip()
    if result.is_error or text.startswith("ERROR: "):
        state.gaps.append(Gap("tool_failed", str(tool), text[:300] or "It gave no reason."))
        return Outcome("failed", text[:300])
    if not text:
        return Outcome("empty", "It returned no text.")
    if len(text) > results.RESULT_CHARS:
        said = f"Only the first {results.RESULT_CHARS:,} of its {len(text):,} characters were read."
        state.gaps.append(Gap("truncated", str(tool), said))
    state.seen.add(tool.origin)
    state.results += 1
    return Outcome("ok", raw, results.hit_of(tool, arguments, text[: results.RESULT_CHARS], state.results))


def _refusal(state: State, tool: Tool, arguments: dict[str, Any], own_words: bool) -> Outcome | None:
    if tool.is_forbidden:
        said = "Its server is `readonly`, and `effects` does not list it as `read`."
    elif (
        not tool.reads
        and not own_words
        and (
            (tool.origin == "memory" and state.seen & {"documents", "files"})
            or (tool.origin == "documents" and "memory" in state.seen)
        )
    ):
        said = "Memory and the documents never write to each other."
    elif not state.listings.get(tool.server.id):
        return Outcome("failed", "Its server has failed.")
    elif fault := schema_fault(arguments, tool.listing.input_schema):
        return Outcome("invalid", f"Wrong arguments: {fault}.")
    else:
        return None
    state.gaps.append(Gap("tool_denied", str(tool), said))
    return Outcome("denied", said)


def _detail(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """More than a word may be a passage or an answer, which the log must not hold."""
    logged = {
        key: value if LOGGED_ARGUMENT.fullmatch(str(value)) else f"({len(str(value)):,} characters)"
        for key, value in arguments.items()
        if key in tool.properties
    }
    return {"server": tool.server.id, "tool": tool.listing.name, "arguments": logged}
