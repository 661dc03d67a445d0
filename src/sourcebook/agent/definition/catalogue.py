"""A workspace's files by id, and its skills with their references resolved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath
from typing import Any, Generic

from sourcebook.agent.definition import schemas
from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.model import (
    Composed,
    ModelChoice,
    Problem,
    Prompted,
    Server,
    Skill,
    Strategy,
    ToolCall,
)
from sourcebook.agent.definition.problems import problem
from sourcebook.agent.definition.source import S, Source

MAX_SKILL_PARTS = 100
_COMPOSES = ("implementation", "composes")


@dataclass
class Catalogue(Generic[S]):
    """`ids` includes those of faulty files, so that one fault is not reported again at each reference."""

    ids: set[str] = field(default_factory=set)
    valid: dict[str, tuple[Source, S]] = field(default_factory=dict)


def read_kind(folder: Folder, kind: str, schema: type[S], problems: list[Problem]) -> Catalogue[S]:
    catalogue: Catalogue[S] = Catalogue()
    key = "name" if kind == "topology" else "id"
    paths: dict[str, str] = {}
    for path in folder.of_kind(kind):
        if path.count("/") > 2:
            problems.append(problem("workspace.deep-nesting", "It is over one folder deep.", path))
        source = Source.read(folder, path, problems)
        metadata = source.parsed.data.get("metadata") if source else None
        name = str((isinstance(metadata, dict) and metadata.get(key)) or PurePosixPath(path).stem)
        catalogue.ids.add(name)
        if source and (spec := checked_as(source, kind, schema)):
            if paths.setdefault(name, path) != path:
                source.report(f"{kind}.duplicate-id", f"{paths[name]} is `{name}` too.", ("metadata", key))
            catalogue.valid.setdefault(name, (source, spec))
    return catalogue


def checked_as(source: Source, kind: str, schema: type[S]) -> S | None:
    expected = kind.capitalize()
    if (given := source.parsed.data.get("kind", expected)) != expected:
        said = f"`kind` is {str(given)[:80]}, but a file here must be of the kind {expected}."
        source.report("workspace.kind-mismatch", said, ("kind",))
        return None
    return source.checked(schema)


def model_choice(*layers: schemas.ModelSpec) -> ModelChoice:
    """Later layers win, key by key."""
    keys = set(schemas.ModelSpec.model_fields)
    given: dict[str, Any] = {}
    for layer in layers:
        given |= layer.model_dump(include=keys, exclude_unset=True)
    return ModelChoice(**given)


def in_order(needs: Mapping[str, Sequence[str]]) -> tuple[list[str], list[str]]:
    """The keys, each after those it needs; or else no keys and a cycle among them."""
    sorter = TopologicalSorter(dict.fromkeys(needs, ()))  # Added first, so that ties keep their order.
    for name, needed in needs.items():
        sorter.add(name, *(one for one in needed if one in needs))
    try:
        return list(sorter.static_order()), []
    except CycleError as error:
        return [], error.args[1][::-1]


def resolve_skills(
    catalogue: Catalogue[schemas.SkillFile], servers: Mapping[str, Server] | None
) -> dict[str, Skill]:
    """`servers` is None when workspace.yaml is faulty, so that they are unknown."""
    needs: dict[str, list[str]] = {}
    for name, (source, spec) in catalogue.valid.items():
        _check_skill(source, spec, catalogue.ids, servers)
        how = spec.implementation
        needs[name] = how.composes if isinstance(how, schemas.Composition) else []
    order, cycle = in_order(needs)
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
        made = _implementation(spec, skills)
        skills[name] = Skill(name, spec.metadata.description, made, spec.category, spec.inputs, spec.outputs)
    return skills


def _check_skill(
    source: Source, spec: schemas.SkillFile, ids: set[str], servers: Mapping[str, Server] | None
) -> None:
    how = spec.implementation
    if spec.category == "decision" and "reasoning" not in (spec.outputs or {}).get("properties", {}):
        source.report("skill.missing-reasoning", "A decision must give its `reasoning`.", ("outputs",))
    if spec.category != "decision" and spec.outputs:
        source.report_no_effect(("outputs",))
    if isinstance(how, schemas.McpTool) and servers is not None:
        source.refers("skill.unknown-server", "server", how.server, servers, ("implementation", "server"))
        if how.arguments and how.server in servers and servers[how.server].searches_store(how.tool):
            source.report_no_effect(("implementation", "arguments"))
    if spec.inputs and isinstance(how, schemas.McpTool):
        source.report_no_effect(("inputs",))
    if isinstance(how, schemas.Composition):
        for index, part in enumerate(how.composes):
            source.refers("skill.unknown-skill", "skill", part, ids, (*_COMPOSES, index))
        if how.strategy != _strategy(spec, how):
            source.report_no_effect(("implementation", "strategy"), how.strategy)


def _implementation(spec: schemas.SkillFile, skills: dict[str, Skill]) -> ToolCall | Prompted | Composed:
    how = spec.implementation
    if isinstance(how, schemas.McpTool):
        return ToolCall(how.server, how.tool, how.arguments)
    if isinstance(how, schemas.LlmPrompt):
        return Prompted(how.prompt, model_choice(how.model))
    parts = tuple(skills[part] for part in how.composes if part in skills)
    return Composed(parts, _strategy(spec, how))


def _strategy(spec: schemas.SkillFile, how: schemas.Composition) -> Strategy:
    """Only verdicts can be put to a vote."""
    votes = how.strategy == "parallel-consensus" and spec.category == "decision"
    return "parallel-consensus" if votes else "sequential"
