"""Lists and calls MCP tools. Every call passes the same checks, whether a model or our code chose it."""

import json
from dataclasses import dataclass, field
from typing import Any

import jsonschema
import regex
from referencing import Registry
from referencing.exceptions import Unresolvable

from sourcebook.agent import tool_results
from sourcebook.agent.definition.model import SEARCH_TOOLS, AgentNode, Server, Skill, ToolCall
from sourcebook.agent.logs import masked
from sourcebook.agent.permissions import ServerTool
from sourcebook.agent.run_state import RunState
from sourcebook.errors import MissingExtraError, ServerError, SourcebookError
from sourcebook.records import Gap, Hit

LOGGED_ARGUMENT = regex.compile(r"\S{0,80}")
_MAY_HAVE_RUN = "No reply came, so the call may have taken effect. Check that before you ask for it again."


@dataclass(frozen=True)
class OfferedTool:
    """A tool that an agent may call, under a skill's name and perhaps with some arguments fixed."""

    name: str
    description: str
    tool: ServerTool
    fixed: dict[str, Any] = field(default_factory=dict)

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of the arguments that are not fixed."""
        schema = self.tool.listing.input_schema
        properties = {key: value for key, value in self.tool.properties.items() if key not in self.fixed}
        required = [key for key in schema.get("required", ()) if key not in self.fixed]
        return {**schema, "type": "object", "properties": properties, "required": required}


@dataclass(frozen=True, slots=True)
class ToolOutcome:
    status: str
    """`ok`, `empty`, `failed`, `invalid`, `denied`, `pending`, or `unknown` if its reply was lost."""
    text: str = ""
    """The text that the tool returned, or the reason why there is none."""
    hit: Hit | None = None


def is_search(state: RunState, skill: Skill) -> bool:
    """Return whether the skill is a store search that runs in this process, where rounds are counted.

    A search with the `strict` permission goes through its server instead, so that each call is confirmed.
    """
    impl = skill.implementation
    if not isinstance(impl, ToolCall):
        return False
    server = state.definition.servers[impl.server]
    return server.searches_store(impl.tool) and server.tier(impl.tool) != "strict"


def search_tool_name(state: RunState, agent: AgentNode) -> str | None:
    """Return the name of the agent's store search as `server:tool`, or None if it has none."""
    if state.definition.format == "markdown":
        return f"documents:{SEARCH_TOOLS[0]}"
    searches = (
        leaf.implementation for skill in agent.skills for leaf in skill.leaves() if is_search(state, leaf)
    )
    return next((f"{impl.server}:{impl.tool}" for impl in searches if isinstance(impl, ToolCall)), None)


def can_search(state: RunState) -> bool:
    return any(search_tool_name(state, agent) for agent in state.definition.root.walk())


def allowed_tools(state: RunState, server: Server) -> list[ServerTool]:
    """Return the server's tools that this caller may use. An unreachable server is recorded as a gap."""
    token = state.token
    if token and server.is_sourcebook:
        return []  # Its tools would reach the operator's own files and namespace.
    if server.id not in state.listings:
        try:
            listed = state.provider_of(server).tools(server, state.tool_seconds)
        except (ServerError, MissingExtraError) as error:
            state.gaps.append(Gap(error.code, server.id, str(error)))
            listed = []
        state.listings[server.id] = [ServerTool(server, listing) for listing in listed]
    return [tool for tool in state.listings[server.id] if tool.reads or not (token and token.read_only)]


def tool_for_skill(state: RunState, skill: Skill, impl: ToolCall) -> OfferedTool | None:
    """Return the tool that a skill names, or None if this caller cannot use it."""
    server = state.definition.servers[impl.server]
    for tool in allowed_tools(state, server):
        if tool.listing.name == impl.tool:
            return OfferedTool(skill.id, skill.description, tool, dict(impl.arguments))
    if not state.token and (listed := state.listings[server.id]):
        names = ", ".join(tool.listing.name for tool in listed)
        message = f"The skill {skill.id} names the tool {impl.tool}, but the server has only: {names}."
        state.gaps.append(Gap("unknown_tool", server.id, message))
    return None


def server_tools(state: RunState, server: Server) -> list[OfferedTool]:
    """Return each of a server's tools, named `<server>_<tool>`."""
    return [
        OfferedTool(f"{server.id}_{tool.listing.name}", tool.listing.description or "", tool)
        for tool in allowed_tools(state, server)
    ]


def call(
    state: RunState,
    agent: AgentNode,
    offer: OfferedTool,
    chosen: dict[str, Any],
    *,
    saves_user_text: bool = False,
) -> ToolOutcome:
    """Check a tool call, then make it, refuse it or hold it for confirmation.

    `saves_user_text` is true if the call saves to memory what the user typed, and nothing else.
    """
    tool, arguments = offer.tool, chosen | offer.fixed
    if refusal := _refusal(state, tool, arguments, saves_user_text):
        summary = f"{tool}: {refusal.status}"
        state.trace.note(
            "tool.called", agent.id, summary, **_trace_detail(tool, chosen), outcome=refusal.status
        )
        return refusal
    if reason := tool.confirmation_reason(arguments, saves_user_text=saves_user_text):
        may_quote = _may_quote(state, tool, chosen)
        pending = state.waiting_calls.hold(
            tool, arguments, reason, state.definition.id, state.trace.run_id, may_quote=may_quote
        )
        if pending not in state.pending:
            state.pending.append(pending)
            state.trace.note(
                "confirmation", agent.id, f"{tool} waits. {reason}", **_trace_detail(tool, chosen)
            )
        return ToolOutcome(
            "pending", "Not done: a person has been asked to confirm it. Do not call it again."
        )
    key = json.dumps([str(tool), arguments], sort_keys=True)
    if key in state.cached_reads:
        return ToolOutcome("ok", *state.cached_reads[key])
    outcome = execute(state, agent, tool, arguments)
    if not tool.reads:
        state.cached_reads.clear()
    elif outcome.hit:
        state.cached_reads[key] = outcome.text, outcome.hit
    return outcome


def execute(state: RunState, agent: AgentNode, tool: ServerTool, arguments: dict[str, Any]) -> ToolOutcome:
    """Make a call that is already allowed, and record it in the trace."""
    with state.trace.step("tool.called", agent.id, **_trace_detail(tool, arguments)) as step:
        outcome = _call_server(state, tool, arguments)
        size = f", {len(outcome.hit.text):,} characters" if outcome.hit else ""
        step.summary = f"{tool}: {outcome.status}{size}"
        step.detail |= {"outcome": outcome.status, "pins": [outcome.hit.pin] if outcome.hit else []}
    return outcome


def schema_error(value: Any, schema: Any) -> str | None:
    """Return why `value` does not match the JSON Schema, or None if it matches."""
    try:
        # An empty registry, so that a `$ref` in a server's schema is never fetched.
        jsonschema.validate(value, dict(schema), registry=Registry())
    except jsonschema.ValidationError as error:
        return error.message[:200]
    except (jsonschema.SchemaError, Unresolvable):
        return "the schema itself is not valid"
    return None


def _call_server(state: RunState, tool: ServerTool, arguments: dict[str, Any]) -> ToolOutcome:
    provider = state.provider_of(tool.server)
    try:
        result = provider.call(tool.server, tool.listing.name, arguments, state.tool_seconds)
    except SourcebookError as error:
        state.listings[tool.server.id] = []  # The next run starts it afresh.
        is_lost = isinstance(error, ServerError) and not tool.reads
        message = f"{_MAY_HAVE_RUN} {error}" if is_lost else str(error)
        state.gaps.append(Gap(error.code, tool.server.id, message))
        return ToolOutcome("unknown" if is_lost else "failed", message)
    texts = tool_results.result_texts(result)
    raw, text = "\n".join(texts), "\n\n".join(map(tool_results.readable, texts)).strip()
    if result.is_error or text.startswith("ERROR: "):
        state.gaps.append(Gap("tool_failed", str(tool), text[:300] or "It gave no reason."))
        return ToolOutcome("failed", text[:300])
    if not text:
        return ToolOutcome("empty", "It returned no text.")
    if len(text) > tool_results.RESULT_CHARS:
        message = f"Only the first {tool_results.RESULT_CHARS:,} of its {len(text):,} characters were read."
        state.gaps.append(Gap("truncated", str(tool), message))
    state.origins_read.add(tool.origin)
    state.result_count += 1
    return ToolOutcome(
        "ok",
        raw,
        tool_results.result_hit(tool, arguments, text[: tool_results.RESULT_CHARS], state.result_count),
    )


def _refusal(
    state: RunState, tool: ServerTool, arguments: dict[str, Any], saves_user_text: bool
) -> ToolOutcome | None:
    """Return the outcome of a call that must not be made, or None if it may go ahead."""
    if tool.is_forbidden:
        message = "Its server is `readonly`, and `effects` does not list it as `read`."
    elif (
        not tool.reads
        and not saves_user_text
        and (
            (tool.origin == "memory" and state.origins_read & {"documents", "files"})
            or (tool.origin == "documents" and "memory" in state.origins_read)
        )
    ):
        message = "Memory and the documents never write to each other."
    elif not state.listings.get(tool.server.id):
        return ToolOutcome("failed", "Its server has failed.")
    elif error_text := schema_error(arguments, tool.listing.input_schema):
        return ToolOutcome("invalid", f"Wrong arguments: {error_text}.")
    else:
        return None
    state.gaps.append(Gap("tool_denied", str(tool), message))
    return ToolOutcome("denied", message)


def _may_quote(state: RunState, tool: ServerTool, chosen: dict[str, Any]) -> bool:
    """Return whether an argument has a word that is neither the user's nor in the tool's schema."""
    typed = " ".join([state.question, *(one.question for one in state.history), str(tool.properties)])
    values = (str(value) for value in chosen.values() if not isinstance(value, bool | None))
    return any(masked(value, typed) != value for value in values)


def _trace_detail(tool: ServerTool, arguments: dict[str, Any]) -> dict[str, Any]:
    """Describe a call for the trace. Arguments of several words are omitted, since they may be passages."""
    logged = {
        key: value if LOGGED_ARGUMENT.fullmatch(str(value)) else f"({len(str(value)):,} characters)"
        for key, value in arguments.items()
        if key in tool.properties
    }
    return {"server": tool.server.id, "tool": tool.listing.name, "arguments": logged}
