"""The MCP request handlers: they list a caller's tools, and run them off the event loop."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from sourcebook.errors import RateLimitError, SourcebookError
from sourcebook.interfaces.mcp import toolsets
from sourcebook.interfaces.mcp.caller import Call, Caller
from sourcebook.interfaces.mcp.progress import Relay
from sourcebook.interfaces.mcp.resources import resource_handlers
from sourcebook.interfaces.mcp.tools import RegisteredTool, text_block
from sourcebook.interfaces.thread_pool import ThreadPool

Context = ServerRequestContext[Any, Any]

READING_THREADS = 16
WRITING_THREADS = 4
QUIET_SECONDS = 2
"""A reading tool sends heartbeats only once it has taken this long."""
PROMPT = types.Prompt(
    name="answer_from_documents",
    description="Answer a question from the documents, with a checked citation for each claim.",
    arguments=[types.PromptArgument(name="question", description="What to find out.", required=True)],
)

MODEL_HOSTS = ("claude-code", "claude-ai", "codex", "cursor", "gemini-cli", "opencode", "visual studio code")
"""Clients that hand a result to a model. Given structured content, several show it that and drop the text."""

_NAMES: dict[tuple[str, ...], str] = {("rag",): "rag-mcp", ("vault",): "swarmvault"}
"""A set that is served alone takes the name of the server it replaces."""

log = logging.getLogger(__name__)


def build_server(
    caller_of: Callable[[Any], Caller], tool_sets: Sequence[str], max_waiting: float = math.inf
) -> Server[Any]:
    """Build the server. `caller_of` is given each message's HTTP request, or None over stdio."""
    handlers = _Handlers(caller_of, tool_sets, max_waiting)
    return Server(
        _NAMES.get(tuple(tool_sets), "sourcebook"),
        version=version("sourcebook"),
        instructions=handlers.rules,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
        **resource_handlers(caller_of, handlers.resources),
    )


class _Handlers:
    def __init__(
        self, caller_of: Callable[[Any], Caller], tool_sets: Sequence[str], max_waiting: float
    ) -> None:
        sets = toolsets.load(tool_sets)
        self.rules = "\n".join(dict.fromkeys(line for one in sets for line in one.rules.splitlines()))
        self.resources = [resource for one in sets for resource in one.resources]
        self._caller_of = caller_of
        self._tools = [
            (tool, replace(tool, name=f"{name}_{tool.name}"))
            for name, one in zip(toolsets.parse(tool_sets), sets, strict=True)
            for tool in one.tools
        ]
        # Separate pools, so that no number of ingests leaves a search without a thread.
        self._readers = ThreadPool(READING_THREADS, max_waiting, abandon=True)
        self._writers = ThreadPool(WRITING_THREADS, max_waiting, abandon=True)

    async def list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        offered = self._offered(self._caller_of(context.request), context)
        return types.ListToolsResult(tools=[tool.listing for tool in offered.values()])

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        caller = self._caller_of(context.request)
        offered = self._offered(caller, context)
        if params.name not in offered:
            message = f"There is no tool {params.name[:80]!r} here. The tools are: {', '.join(offered)}."
            return types.CallToolResult(content=[text_block(message)], is_error=True)
        tool = offered[params.name]
        relay, writes = Relay(), tool.effect != "reads"
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(relay.forward, context.session.report_progress, 0 if writes else QUIET_SECONDS)
            try:
                result = await (self._writers if writes else self._readers).run(
                    lambda: _run(tool, Call(caller, relay if writes else None), params.arguments or {})
                )
            except RateLimitError as error:
                result = tool.fail(error)
            tasks.cancel_scope.cancel()
        return result

    async def list_prompts(self, _context: Context, _: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[PROMPT])

    async def get_prompt(self, _: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        question = (params.arguments or {}).get("question", "").strip()
        if params.name != PROMPT.name or not question:
            raise MCPError(types.INVALID_PARAMS, f"The one prompt is {PROMPT.name}, and it needs a question.")
        text = f"Answer the question below by these rules.\n\n{self.rules}\n\nQuestion: {question}"
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text_block(text))])

    def _offered(self, caller: Caller, context: Context) -> dict[str, RegisteredTool]:
        """Return the caller's tools by name. In a clash, the earlier set's name prefixes its tool."""
        offered = [pair for pair in self._tools if pair[0].is_offered_to(caller)]
        last = {tool.name: tool for tool, _ in offered}
        named = (tool if last[tool.name] is tool else renamed for tool, renamed in offered)
        text_only = _wants_text_only(caller, context)
        return {tool.name: tool.text_only if text_only else tool for tool in named}


def _wants_text_only(caller: Caller, context: Context) -> bool:
    if caller.settings.mcp_text_only is not None:
        return caller.settings.mcp_text_only
    client = context.session.client_params
    return client is not None and client.client_info.name.lower().startswith(MODEL_HOSTS)


def _run(tool: RegisteredTool, call: Call, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        return tool.run(call, arguments)
    except Exception as error:
        log.exception("The tool %s crashed.", tool.name)
        reason = (
            f"{tool.name} failed unexpectedly ({type(error).__name__}). The server's log has the details."
        )
        return tool.fail(SourcebookError(reason))
