"""Indexes a workspace's files by id, and resolves the references between its skills."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath
from typing import Any, Generic

from sourcebook.agent.definition import schemas
from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.model import (
    ComposedSkill,
    DefinitionProblem,
    ModelChoice,
    PromptSkill,
    Server,
    Skill,
    Strategy,
    ToolCall,
)
from sourcebook.agent.definition.problems import problem
from sourcebook.agent.definition.source_file import S, SourceFile

MAX_SKILL_PARTS = 100
_COMPOSES = ("implementation", "composes")


@dataclass
class Catalogue(Generic[S]):
    """The files of one kind.

    `ids` includes invalid files, so that references to them raise no more errors.
    """

    ids: set[str] = field(default_factory=set)
    valid: dict[str, tuple[SourceFile, S]] = field(default_factory=dict)


def read_kind(folder: Folder, kind: str, schema: type[S], problems: list[DefinitionProblem]) -> Catalogue[S]:
    """Read and validate every file of one kind, adding what is wrong to `problems`."""
    catalogue: Catalogue[S] = Catalogue()
    key = "name" if kind == "topology" else "id"
    paths: dict[str, str] = {}
    for path in folder.of_kind(kind):
        if path.count("/") > 2:
            problems.append(problem("workspace.deep-nesting", "It is over one folder deep.", path))
        source = SourceFile.read(folder, path, problems)
        metadata = source.parsed.data.get("metadata") if source else None
        name = str((isinstance(metadata, dict) and metadata.get(key)) or PurePosixPath(path).stem)
        catalogue.ids.add(name)
        if source and (spec := validate_kind(source, kind, schema)):
            if paths.setdefault(name, path) != path:
                source.report(f"{kind}.duplicate-id", f"{paths[name]} is `{name}` too.", ("metadata", key))
            catalogue.valid.setdefault(name, (source, spec))
    return catalogue


def validate_kind(source: SourceFile, kind: str, schema: type[S]) -> S | None:
    """Validate a file's `kind` and its schema. Return None if either is wrong."""
    expected = kind.capitalize()
    if (given := source.parsed.data.get("kind", expected)) != expected:
        message = f"`kind` is {str(given)[:80]}, but a file here must be of the kind {expected}."
        source.report("workspace.kind-mismatch", message, ("kind",))
        return None
    return source.validate(schema)


def model_choice(*layers: schemas.ModelSpec) -> ModelChoice:
    """Merge model settings key by key. A later layer overrides an earlier one."""
    keys = set(schemas.ModelSpec.model_fields)
    given: dict[str, Any] = {}
    for layer in layers:
        given |= layer.model_dump(include=keys, exclude_unset=True)
    return ModelChoice(**given)


def topological_order(needs: Mapping[str, Sequence[str]]) -> tuple[list[str], list[str]]:
    """Sort keys so that each follows its dependencies. Return `(order, [])`, or `([], cycle)` on a cycle."""
    sorter = TopologicalSorter(dict.fromkeys(needs, ()))  # Added first, so that ties keep their order.
    for name, needed in needs.items():
        sorter.add(name, *(other for other in needed if other in needs))
    try:
        return list(sorter.static_order()), []
    except CycleError as error:
        return [], error.args[1][::-1]


def resolve_skills(
    catalogue: Catalogue[schemas.SkillFile], servers: Mapping[str, Server] | None
) -> dict[str, Skill]:
    """Build every valid skill. `servers` is None if workspace.yaml is invalid, so they are unknown."""
    needs: dict[str, list[str]] = {}
    for name, (source, spec) in catalogue.valid.items():
        _check_skill(source, spec, catalogue.ids, servers)
        impl = spec.implementation
        needs[name] = impl.composes if isinstance(impl, schemas.Composition) else []
    order, cycle = topological_order(needs)
    if cycle:
        source, _ = catalogue.valid[cycle[0]]
        source.report("skill.composition-cycle", f"It contains itself: {' > '.join(cycle)}.", _COMPOSES)
    skills: dict[str, Skill] = {}
    sizes: dict[str, int] = {}
    for name in order:
        source, spec = catalogue.valid[name]
        sizes[name] = 1 + sum(sizes.get(part, 0) for part in needs[name])
        if sizes[name] > MAX_SKILL_PARTS:
            source.report("workspace.too-large", f"It runs over {MAX_SKILL_PARTS} skills in all.", _COMPOSES)
            continue
        implementation = _implementation(spec, skills)
        skills[name] = Skill(
            name, spec.metadata.description, implementation, spec.category, spec.inputs, spec.outputs
        )
    return skills


def _check_skill(
    source: SourceFile, spec: schemas.SkillFile, ids: set[str], servers: Mapping[str, Server] | None
) -> None:
    impl = spec.implementation
    if spec.category == "decision" and "reasoning" not in (spec.outputs or {}).get("properties", {}):
        source.report("skill.missing-reasoning", "A decision must give its `reasoning`.", ("outputs",))
    if spec.category != "decision" and spec.outputs:
        source.report_no_effect(("outputs",))
    if isinstance(impl, schemas.McpTool) and servers is not None:
        source.check_reference(
            "skill.unknown-server", "server", impl.server, servers, ("implementation", "server")
        )
        if impl.arguments and impl.server in servers and servers[impl.server].searches_store(impl.tool):
            source.report_no_effect(("implementation", "arguments"))
    if spec.inputs and isinstance(impl, schemas.McpTool):
        source.report_no_effect(("inputs",))
    if isinstance(impl, schemas.Composition):
        for index, part in enumerate(impl.composes):
            source.check_reference("skill.unknown-skill", "skill", part, ids, (*_COMPOSES, index))
        if impl.strategy != _strategy(spec, impl):
            source.report_no_effect(("implementation", "strategy"), impl.strategy)


def _implementation(
    spec: schemas.SkillFile, skills: dict[str, Skill]
) -> ToolCall | PromptSkill | ComposedSkill:
    impl = spec.implementation
    if isinstance(impl, schemas.McpTool):
        return ToolCall(impl.server, impl.tool, impl.arguments)
    if isinstance(impl, schemas.LlmPrompt):
        return PromptSkill(impl.prompt, model_choice(impl.model))
    parts = tuple(skills[part] for part in impl.composes if part in skills)
    return ComposedSkill(parts, _strategy(spec, impl))


def _strategy(spec: schemas.SkillFile, impl: schemas.Composition) -> Strategy:
    """Return how a composed skill runs. Only decision skills can vote, so others run in sequence."""
    votes = impl.strategy == "parallel-consensus" and spec.category == "decision"
    return "parallel-consensus" if votes else "sequential"
