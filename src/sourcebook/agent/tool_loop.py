"""Lets a model call tools until it writes a reply or meets a limit. pydantic-ai runs the loop."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import regex
from pydantic_core import from_json

from sourcebook.agent.definition.model import AgentNode
from sourcebook.agent.run_state import RunState
from sourcebook.backends.models.chat import Chat, ChatRefusedError, PromptTooLongError, wait_for
from sourcebook.backends.models.reasoning import without_reasoning
from sourcebook.errors import ChatError
from sourcebook.records import Gap

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models.function import AgentInfo

IDLE_TURNS = 3
"""The loop stops once this many turns in a row have brought no new result."""


@dataclass(frozen=True)
class FunctionTool:
    """A Python function that is offered to the model as a tool."""

    name: str
    description: str
    schema: Mapping[str, Any]
    run: Callable[[dict[str, Any]], str]


class _StoppedError(Exception):
    """The tool loop reached a limit."""


def run_tool_loop(
    state: RunState, agent: AgentNode, instructions: str, prompt: str, functions: Sequence[FunctionTool]
) -> str | None:
    """Return the model's reply after its tool calls, or None if it gave none.

    It may still reply without tools.
    """
    chat = state.chat(agent.model)
    if not chat or not functions:
        return None
    from pydantic_ai.exceptions import AgentRunError

    try:
        return wait_for(lambda: _Loop(state, agent, chat).run(instructions, prompt, functions))
    except PromptTooLongError as error:
        state.gaps.append(Gap("limit_reached", agent.id, f"Its tool calls were stopped. {error}"))
    except ChatRefusedError:
        message = "Its server refused the request with tools, so it wrote from what was retrieved for it."
        state.gaps.append(Gap("tools_unused", "chat model", message))
    except ChatError as error:
        state.give_up(agent.model, error)
    except _StoppedError as error:
        state.gaps.append(Gap("limit_reached", agent.id, f"Its tool calls were stopped: {error}."))
    except AgentRunError:
        state.gaps.append(Gap("tools_unused", "chat model", "Its replies or tool calls could not be read."))
    return None


@dataclass
class _Loop:
    state: RunState
    agent: AgentNode
    chat: Chat
    idle_turns: int = 0
    _replies: dict[str, str] = field(default_factory=dict)

    async def run(self, instructions: str, prompt: str, functions: Sequence[FunctionTool]) -> str:
        import pydantic_ai
        from pydantic_ai.models.function import FunctionModel

        pydantic_ai.BANNER_ENABLED = False  # The banner also checks for updates over the network.
        named = {regex.sub(r"[^A-Za-z0-9_-]", "_", tool.name)[:64]: tool for tool in functions}
        tools = [
            pydantic_ai.Tool.from_schema(
                self._without_repeats(tool), name, tool.description, dict(tool.schema), sequential=True
            )
            for name, tool in named.items()
        ]
        loop_agent = pydantic_ai.Agent(
            FunctionModel(self._turn), instructions=instructions, tools=tools, retries=2
        )
        result = await loop_agent.run(prompt, usage_limits=pydantic_ai.UsageLimits(request_limit=None))
        return without_reasoning(result.output)

    async def _turn(self, messages: list["ModelMessage"], info: "AgentInfo") -> "ModelResponse":
        state, definition = self.state, self.state.definition
        limits = {
            "SOURCEBOOK_MAX_TOOL_TURNS": (state.steps[self.agent.id], state.settings.max_tool_turns),
            "max_steps_per_agent": (state.steps[self.agent.id], definition.max_steps_per_agent),
            "max_steps_per_run": (state.steps.total(), definition.max_steps_per_run),
        }
        for name, (taken, limit) in limits.items():
            if limit is not None and taken >= limit:
                raise _StoppedError(f"{name} is {limit}")
        if self.idle_turns > IDLE_TURNS:
            raise _StoppedError("they brought nothing new")
        self.idle_turns += 1
        state.steps[self.agent.id] += 1
        state.model_calls += 1
        response = await self.chat.request(messages, info.model_request_parameters)
        if surplus := response.tool_calls[state.settings.max_tools_per_turn :]:
            message = "Calls beyond the limit for one turn were dropped. Raise SOURCEBOOK_MAX_TOOLS_PER_TURN."
            state.gaps.append(Gap("limit_reached", self.agent.id, message))
        for call in response.tool_calls:
            call.args = _parse_arguments(call.args)
        dropped = set(map(id, surplus))
        return replace(response, parts=[part for part in response.parts if id(part) not in dropped])

    def _without_repeats(self, function: FunctionTool) -> Callable[..., str]:
        """Wrap a tool so that a repeated call is not made again."""

        def run(**arguments: Any) -> str:
            key = json.dumps([function.name, arguments], sort_keys=True)
            if key in self._replies:
                return "You have made this call already. Use its result, and answer."
            reply = function.run(arguments)
            if reply not in self._replies.values():
                self.idle_turns = 0
            self._replies[key] = reply
            return reply

        return run


def _parse_arguments(written: object) -> dict[str, Any]:
    """Parse a call's arguments. Anything but a JSON object counts as none, so the tool says what it needs."""
    try:
        value = from_json(written, allow_inf_nan=False) if isinstance(written, str) else written
    except (ValueError, TypeError):
        return {}
    return value if isinstance(value, dict) else {}
