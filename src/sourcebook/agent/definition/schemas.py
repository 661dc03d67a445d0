"""The models that validate each kind of agent file and produce its JSON Schema.

The docstrings of these models are published as the descriptions in those schemas.
"""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt, model_validator

from sourcebook.agent.definition.model import DEFAULT_RETRIES, AgentRole, Tier
from sourcebook.text.limits import LIMITS, check_name

ID_PATTERN = r"^[a-z][a-z0-9-]*$"
VERSION_PATTERN = r"^\d+\.\d+\.\d+$"
NO_EFFECT = "Accepted, and has no effect."


def _parts(value: object, pointer: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(value, dict):
        yield pointer, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(item, f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}")


def _checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"it is not a JSON Schema at {error.json_path}: {error.message[:200]}") from error
    except (OverflowError, RecursionError) as error:
        raise ValueError("it holds a `pattern` that is too large") from error
    # A validator would download any other reference, or fail on it in the middle of a run.
    parts = dict(_parts(schema, "#"))
    for part in parts.values():
        for reference in (part.get("$ref"), part.get("$dynamicRef")):
            if isinstance(reference, str) and reference not in parts:
                raise ValueError(
                    f"`$ref: {reference[:80]}` must name a part of this schema, as #/$defs/NAME does"
                )
    return schema


Id = Annotated[str, Field(pattern=ID_PATTERN, max_length=64)]
Version = Annotated[str, Field(pattern=VERSION_PATTERN)]
Words = Annotated[str, Field(pattern=r"\S")]
JsonSchema = Annotated[dict[str, Any], AfterValidator(_checked_schema), Field(description="A JSON Schema.")]
Inert = Annotated[Any, Field(description=NO_EFFECT)]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, data: object) -> object:
        """Treat null as an absent key, since a list that is all commented out parses as null.

        `output_schema` is the exception: there, null turns the default schema off.
        """
        if not isinstance(data, dict):
            return data
        droppable = cls.model_fields.keys() - {"output_schema"}
        return {key: value for key, value in data.items() if value is not None or key not in droppable}


class OpenSpec(Spec):
    """Further keys are legal, and have no effect."""

    model_config = ConfigDict(extra="allow")


class ModelSpec(OpenSpec):
    provider: str | None = None
    name: str | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: PositiveInt | None = None
    options: dict[str, Any] = Field(default={}, description="Further fields of the chat request.")


class PromptSpec(OpenSpec):
    system: str = ""
    persona: str = ""


class Provenance(Spec):
    authored_by: Literal[
        "human", "authored_by_swarm", "derived_from_template", "imported_from_registry", "vendor_published"
    ]
    version: Version
    authored_date: str | None = None
    registry: str | None = None
    vendor: str | None = None


class ServerSpec(Spec):
    """An MCP server. `${VAR}` is expanded in `command`, `endpoint`, `env` and `cwd`."""

    id: Id
    transport: Literal["stdio", "http"]
    command: list[str] = Field(default=[], description="For stdio: the program, then its arguments.")
    endpoint: str = Field(default="", description="For http: the URL.")
    env: dict[str, str] = {}
    cwd: str = ""
    role: Literal["memory", "live", "web"] | None = Field(default=None, description="What it is a source of.")
    permission: Tier = "cautious"
    permission_overrides: dict[str, Tier] = Field(default={}, description="A tier for each named tool.")
    effects: dict[str, str] = Field(
        default={}, description="What each tool does. One whose entry is `read` needs no confirmation."
    )

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        needed = "command" if self.transport == "stdio" else "endpoint"
        if not getattr(self, needed):
            raise ValueError(f"a server whose transport is {self.transport} needs `{needed}`")
        return self


class BindingConfig(OpenSpec):
    max_retries: int = Field(
        default=DEFAULT_RETRIES, ge=0, le=20, description="How often an answer is rewritten."
    )


class BindingSpec(Spec):
    """When a decision skill judges."""

    id: Id
    trigger: Literal["pre_input", "post_output", "checkpoint", "pre_synthesis"]
    scope: str = Field(default="*", description="* or agent ids, separated by commas.")
    required: bool = Field(default=True, description="If false, the verdict is only logged.")
    enabled: bool = True
    config: BindingConfig = Field(default_factory=BindingConfig)


class Limits(Spec):
    max_steps_per_agent: PositiveInt | None = None
    max_steps_per_run: PositiveInt | None = None
    max_cost_per_run_usd: Inert = None


class TopologyGovernance(Spec):
    decision_skills: list[BindingSpec] = []


class Governance(TopologyGovernance):
    provider: Literal["mock", "agt", "custom"]
    limits: Limits = Field(default_factory=Limits)


class WorkspaceMetadata(Spec):
    id: Id
    name: Words
    description: str = ""


class Metadata(Spec):
    id: Id
    name: Words
    description: str = Field(min_length=10)


class TopologyMetadata(Spec):
    name: Id
    version: Version
    description: str = ""


class Artifact(Spec):
    api_version: Literal["swarmkit/v1"] = Field(alias="apiVersion")


class GuardrailKeys(Spec):
    """Which questions are refused before any model call."""

    guardrails: list[Words] = Field(default=[], description="Terms to refuse, besides the default ones.")
    guardrail_exceptions: list[Words] = Field(
        default=[], description="Phrases in which a term is harmless, besides the default ones."
    )
    default_guardrails: bool = Field(
        default=True, description="If false, the default terms and exceptions do not apply."
    )
    refusal: Words | None = None


class WorkspaceFile(GuardrailKeys, Artifact):
    """workspace.yaml: the servers, and the rules for every topology."""

    kind: Literal["Workspace"]
    metadata: WorkspaceMetadata
    mcp_servers: list[ServerSpec] = []
    governance: Governance = Field(default_factory=lambda: Governance(provider="mock"))
    organisation: Inert = None
    team: Inert = None
    identity: Inert = None
    model_providers: Inert = None
    credentials: Inert = None
    storage: Inert = None
    context_compression: Inert = None
    planning: Inert = None
    synthesis: Inert = None
    server: Inert = None


class Traits(Spec):
    """What an archetype gives its agents, and an agent may override."""

    model: ModelSpec = Field(default_factory=ModelSpec)
    prompt: PromptSpec = Field(default_factory=PromptSpec)
    skills: list[Id] = []
    output_schema: JsonSchema | None = None
    iam: Inert = None


class ArchetypeFile(Artifact):
    """A reusable kind of agent: its model, prompt and skills."""

    kind: Literal["Archetype"]
    metadata: Metadata
    role: AgentRole
    defaults: Traits
    provenance: Provenance
    executor: Inert = None


class McpTool(Spec):
    type: Literal["mcp_tool"]
    server: Id
    tool: Words
    arguments: dict[str, Any] = Field(default={}, description="Fixed arguments, which win over the model's.")


class LlmPrompt(Spec):
    type: Literal["llm_prompt"]
    prompt: Words
    model: ModelSpec = Field(default_factory=ModelSpec)


class Composition(Spec):
    type: Literal["composed"]
    composes: list[Id] = Field(min_length=1)
    strategy: str = Field(default="sequential", description="sequential or parallel-consensus.")


class SkillFile(Artifact):
    """Something an agent can do: call a tool, ask a model, or run other skills."""

    kind: Literal["Skill"]
    metadata: Metadata
    category: Literal["capability", "decision", "coordination", "persistence"]
    implementation: McpTool | LlmPrompt | Composition = Field(discriminator="type")
    inputs: JsonSchema | None = None
    outputs: JsonSchema | None = None
    provenance: Provenance
    iam: Inert = None
    constraints: Inert = None
    audit: Inert = None


class AgentSpec(Traits):
    """One agent of a topology."""

    id: Id
    role: AgentRole
    archetype: Id | None = None
    skills_additional: list[Id] = []
    children: list["AgentSpec"] = []
    depends_on: list[Id] = Field(default=[], description="Siblings that must finish first.")


class Agents(Spec):
    root: AgentSpec


class TopologyFile(Artifact):
    """A tree of agents that can be run."""

    kind: Literal["Topology"]
    metadata: TopologyMetadata
    agents: Agents
    governance: TopologyGovernance = Field(default_factory=TopologyGovernance)
    runtime: Inert = None
    artifacts: Inert = None
    intent_monitoring: Inert = None


class OfferedServer(ServerSpec):
    """An MCP server of a Markdown agent."""

    tools: list[Words] | None = Field(
        default=None, description="The tools to enable. Default: all but `fetch`."
    )


class AgentsFrontmatter(GuardrailKeys):
    """The settings at the top of AGENTS.md."""

    collection: Annotated[str, AfterValidator(lambda name: check_name("it", name))] | None = None
    top_k: Annotated[int, Field(ge=1, le=LIMITS["top_k"])] | None = None
    mcp_servers: list[OfferedServer] = []


class SkillFrontmatter(OpenSpec):
    """The settings at the top of a SKILL.md."""

    name: str = ""
    description: str = Field(default="", description="The topics for which the documents are searched.")


class SoulFrontmatter(OpenSpec):
    """SOUL.md needs no frontmatter."""


KINDS: dict[str, type[Spec]] = {
    "workspace": WorkspaceFile,
    "archetype": ArchetypeFile,
    "skill": SkillFile,
    "topology": TopologyFile,
    "soul": SoulFrontmatter,
    "agents": AgentsFrontmatter,
    "markdown-skill": SkillFrontmatter,
}


@cache
def json_schema(kind: str) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | KINDS[kind].model_json_schema()
