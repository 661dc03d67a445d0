"""The one definition that Markdown agents and YAML workspaces both load into."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Format = Literal["markdown", "yaml"]
AgentRole = Literal["root", "leader", "worker"]
Tier = Literal["open", "cautious", "strict", "readonly"]
Trigger = Literal["pre_input", "post_output"]
Strategy = Literal["sequential", "parallel-consensus"]
ServerRole = Literal["documents", "files", "memory", "live", "web"]
"""What a server is a source of. `documents` is the store's own search; `files` reads files as they are."""

CALLER = "SOURCEBOOK_CALLER"
"""The variable in a server's declaration that stands for the id of the token that is asking."""
# The running installation, whatever is on PATH. -P keeps the agent's own folder off the import path.
SOURCEBOOK_MCP = (sys.executable, "-P", "-m", "sourcebook", "mcp")
FETCH_TOOL = "fetch"
SEARCH_TOOLS = ("search_knowledge", "rag_search")
DEFAULT_REFUSAL = "I can't help with that request."
DEFAULT_RETRIES = 4
FINDINGS: Mapping[str, Any] = {
    "type": "object",
    "required": ["findings"],
    "properties": {
        "findings": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["fact", "source"],
                "properties": {
                    "fact": {"type": "string"},
                    "source": {"type": "string"},
                    "confidence": {"enum": ["observed", "inferred"]},
                },
            },
        },
        "not_found": {"type": "array", "items": {"type": "string"}},
        "raw_data": {"type": "object"},
    },
}
"""A worker's output schema, unless it names another."""


def one_text(name: str) -> dict[str, Any]:
    """The schema of a tool that takes a single string."""
    return {"type": "object", "properties": {name: {"type": "string"}}, "required": [name]}


@dataclass(frozen=True, slots=True)
class Problem:
    """An error, or a notice about something legal that has no effect. `file` is relative to the agent."""

    code: str
    message: str
    file: str
    line: int | None
    suggestion: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        return f"{self.place}: [{self.code}] {self.message} {self.suggestion}"


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """What is unset falls back to the chat settings. `options` are extra fields of the request."""

    provider: str | None = None
    name: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One tool of one server. `arguments` are fixed: they win over the model's."""

    server: str
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Prompted:
    prompt: str
    model: ModelChoice = ModelChoice()


@dataclass(frozen=True, slots=True)
class Composed:
    parts: tuple["Skill", ...]
    strategy: Strategy = "sequential"


@dataclass(frozen=True, slots=True)
class Skill:
    """The model sees it as a tool called `id`. `inputs` and `outputs` are JSON Schemas."""

    id: str
    description: str
    implementation: ToolCall | Prompted | Composed
    category: str = "capability"
    inputs: Mapping[str, Any] | None = None
    outputs: Mapping[str, Any] | None = None

    def leaves(self) -> list["Skill"]:
        """Itself, or if it is composed, the skills that do its work."""
        how = self.implementation
        return [leaf for part in how.parts for leaf in part.leaves()] if isinstance(how, Composed) else [self]


@dataclass(frozen=True, slots=True)
class Agent:
    """`prompt` is the whole system prompt. `children` come after the siblings that they depend on."""

    id: str
    role: AgentRole = "root"
    description: str = ""
    prompt: str = ""
    model: ModelChoice = ModelChoice()
    skills: tuple[Skill, ...] = ()
    output_schema: Mapping[str, Any] | None = None
    children: tuple["Agent", ...] = ()
    depends_on: tuple[str, ...] = ()

    def walk(self) -> Iterator["Agent"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, slots=True)
class Server:
    """An MCP server. Variables are expanded already, so `env` and `endpoint` may hold secrets."""

    id: str
    transport: Literal["stdio", "http", "notes"]
    """`notes` is the built-in memory of a token, and is never declared."""
    role: ServerRole | None = None
    command: tuple[str, ...] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: Path | None = None
    endpoint: str = field(default="", repr=False)
    permission: Tier = "cautious"
    permission_overrides: Mapping[str, Tier] = field(default_factory=dict)
    effects: Mapping[str, str] = field(default_factory=dict)
    tools: tuple[str, ...] | None = ()
    """The tools that the root agent may call without a skill. None is all of them but `fetch`."""
    owner: str = ""
    """The id of the token that this copy of the server is for, or "" for the local operator."""

    @property
    def is_sourcebook(self) -> bool:
        """Such a server runs as the local operator, with their files and store."""
        return self.command[: len(SOURCEBOOK_MCP)] == SOURCEBOOK_MCP

    def tier(self, tool: str) -> Tier:
        return self.permission_overrides.get(tool, self.permission)

    def searches_store(self, tool: str) -> bool:
        """Such a tool is answered in this process, without starting the server."""
        return self.role == "documents" and tool in SEARCH_TOOLS

    def offers(self, tool: str) -> bool:
        return tool != FETCH_TOOL if self.tools is None else tool in self.tools


@dataclass(frozen=True, slots=True)
class Binding:
    """A decision skill and when it judges. One that is not `required` only logs its verdict."""

    skill: Skill
    trigger: Trigger
    scope: tuple[str, ...] = ()
    """Agent ids; none is every agent."""
    required: bool = True
    max_retries: int = DEFAULT_RETRIES

    def covers(self, agent: Agent) -> bool:
        return not self.scope or agent.id in self.scope


@dataclass(frozen=True, slots=True)
class Guardrails:
    """A question that holds one of `terms`, outside any of `exceptions`, gets `refusal`."""

    terms: tuple[str, ...] = ()
    exceptions: tuple[str, ...] = ()
    refusal: str = DEFAULT_REFUSAL


@dataclass(frozen=True, slots=True)
class Definition:
    """An agent that is ready to run. `name` is the speaker's label, and `topics` what the documents cover."""

    format: Format
    directory: Path
    id: str
    name: str
    root: Agent
    topology: str | None = None
    servers: Mapping[str, Server] = field(default_factory=dict)
    bindings: tuple[Binding, ...] = ()
    reads_memory: bool = False
    writes_memory: bool = False
    guardrails: Guardrails = Guardrails()
    topics: tuple[str, ...] = ()
    docs: Path | None = None
    collection: str | None = None
    top_k: int | None = None
    max_steps_per_agent: int | None = None
    max_steps_per_run: int | None = None
    notices: tuple[Problem, ...] = ()
