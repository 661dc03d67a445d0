"""The definition that both Markdown agents and YAML workspaces are loaded into."""

import hashlib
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
"""What a server provides. `documents` is the store's own search, and `files` reads raw files."""

CALLER = "SOURCEBOOK_CALLER"
"""The variable in a server's declaration that is replaced by the id of the calling token."""
# Runs this installation, regardless of PATH. -P keeps the agent's folder off the import path.
SOURCEBOOK_MCP = (sys.executable, "-P", "-m", "sourcebook", "mcp")
FETCH_TOOL = "fetch"
SEARCH_TOOLS = ("search_knowledge", "rag_search")
DEFAULT_REFUSAL = "I can't help with that request."
DEFAULT_RETRIES = 4
FINDINGS_SCHEMA: Mapping[str, Any] = {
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
"""The default output schema of a worker agent."""


def string_argument_schema(name: str) -> dict[str, Any]:
    """Return the JSON Schema of a tool that takes a single string argument."""
    return {"type": "object", "properties": {name: {"type": "string"}}, "required": [name]}


@dataclass(frozen=True, slots=True)
class DefinitionProblem:
    """An error, or a notice about a legal setting that has no effect. `file` is relative to the agent."""

    code: str
    message: str
    file: str
    line: int | None
    suggestion: str
    keys: tuple[str | int, ...] = ()
    """The path to the value within the file, if the problem is about one."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        return f"{self.place}: [{self.code}] {self.message} {self.suggestion}"


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """A chat model. Unset fields fall back to the settings, and `options` are extra request fields."""

    provider: str | None = None
    name: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A skill that calls one tool. `arguments` are fixed, and override those that the model gives."""

    server: str
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class PromptSkill:
    """A skill that sends a prompt to a chat model."""

    prompt: str
    model: ModelChoice = ModelChoice()


@dataclass(frozen=True, slots=True)
class ComposedSkill:
    """A skill that runs other skills."""

    parts: tuple["Skill", ...]
    strategy: Strategy = "sequential"


@dataclass(frozen=True, slots=True)
class Skill:
    """Something an agent can do, offered to the model as the tool `id`.

    `inputs` and `outputs` are schemas.
    """

    id: str
    description: str
    implementation: ToolCall | PromptSkill | ComposedSkill
    category: str = "capability"
    inputs: Mapping[str, Any] | None = None
    outputs: Mapping[str, Any] | None = None

    def leaves(self) -> list["Skill"]:
        """Return the skills that a composed skill is made of, or else this skill alone."""
        impl = self.implementation
        return (
            [leaf for part in impl.parts for leaf in part.leaves()]
            if isinstance(impl, ComposedSkill)
            else [self]
        )


@dataclass(frozen=True, slots=True)
class AgentNode:
    """One agent of a topology. `prompt` is its system prompt, and `children` are in dependency order."""

    id: str
    role: AgentRole = "root"
    description: str = ""
    prompt: str = ""
    model: ModelChoice = ModelChoice()
    skills: tuple[Skill, ...] = ()
    output_schema: Mapping[str, Any] | None = None
    children: tuple["AgentNode", ...] = ()
    depends_on: tuple[str, ...] = ()

    def walk(self) -> Iterator["AgentNode"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, slots=True)
class Server:
    """An MCP server. Variables are expanded already, so `env` and `endpoint` may hold secrets."""

    id: str
    transport: Literal["stdio", "http", "notes"]
    """`notes` is the built-in memory of a token. It cannot be declared in a file."""
    role: ServerRole | None = None
    command: tuple[str, ...] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: Path | None = None
    endpoint: str = field(default="", repr=False)
    permission: Tier = "cautious"
    permission_overrides: Mapping[str, Tier] = field(default_factory=dict)
    effects: Mapping[str, str] = field(default_factory=dict)
    tools: tuple[str, ...] | None = ()
    """The tools that the root agent may call without a skill. None means all except `fetch`."""
    owner: str = ""
    """The id of the token that this copy of the server is for, or "" for the local operator."""

    @property
    def address(self) -> str:
        """A digest of what is started or connected to, which is safe to store."""
        target = self.command, sorted(self.env.items()), self.cwd, self.endpoint
        return hashlib.sha256(repr(target).encode()).hexdigest()[:16]

    @property
    def is_sourcebook(self) -> bool:
        """Whether this is `sourcebook mcp`, which runs with the local operator's files and store."""
        return self.command[: len(SOURCEBOOK_MCP)] == SOURCEBOOK_MCP

    def tier(self, tool: str) -> Tier:
        return self.permission_overrides.get(tool, self.permission)

    def searches_store(self, tool: str) -> bool:
        """Return whether the tool is a store search, which runs without starting the server."""
        return self.role == "documents" and tool in SEARCH_TOOLS

    def offers(self, tool: str) -> bool:
        return tool != FETCH_TOOL if self.tools is None else tool in self.tools


@dataclass(frozen=True, slots=True)
class Binding:
    """A decision skill and when it runs. If it is not `required`, its verdict is only logged."""

    skill: Skill
    trigger: Trigger
    scope: tuple[str, ...] = ()
    """The ids of the agents that it applies to. Empty means every agent."""
    required: bool = True
    max_retries: int = DEFAULT_RETRIES

    def covers(self, agent: AgentNode) -> bool:
        return not self.scope or agent.id in self.scope


@dataclass(frozen=True, slots=True)
class Guardrails:
    """A question that contains one of `terms`, outside any of `exceptions`, is answered with `refusal`."""

    terms: tuple[str, ...] = ()
    exceptions: tuple[str, ...] = ()
    refusal: str = DEFAULT_REFUSAL
    secret_terms: tuple[str, ...] = ()
    """Those of `terms` that only name the subject. If there are any, requests for secrets are refused."""


@dataclass(frozen=True, slots=True)
class Definition:
    """An agent that is ready to run. `name` is its display name; `topics` says what the documents cover."""

    format: Format
    directory: Path
    id: str
    name: str
    root: AgentNode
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
    notices: tuple[DefinitionProblem, ...] = ()
    version: str = field(default="", compare=False)
    """A digest of the files that it was loaded from."""
