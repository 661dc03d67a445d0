"""Reads a YAML workspace into one definition for each topology."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sourcebook.agent.definition import schemas
from sourcebook.agent.definition.catalogue import (
    model_choice,
    read_kind,
    resolve_skills,
    topological_order,
    validate_kind,
)
from sourcebook.agent.definition.folder import Folder, is_folder
from sourcebook.agent.definition.guardrails import read_guardrails
from sourcebook.agent.definition.model import (
    FINDINGS_SCHEMA,
    AgentNode,
    Binding,
    Definition,
    DefinitionProblem,
    Guardrails,
    Server,
)
from sourcebook.agent.definition.servers import read_servers, searched_folder
from sourcebook.agent.definition.source_file import SourceFile
from sourcebook.agent.definition.syntax import Keys
from sourcebook.settings import KNOWLEDGE_DIR

_MEMORY_READER, _MEMORY_WRITER = "memory-reader", "memory-writer"


class WorkspaceReader:
    """Reads a workspace, continuing past errors. `definitions` is usable only if no error was reported."""

    def __init__(self, folder: Folder, problems: list[DefinitionProblem]) -> None:
        path = folder.single("workspace", problems)
        source = SourceFile.read(folder, path, problems) if path else None
        self.spec = validate_kind(source, "workspace", schemas.WorkspaceFile) if source else None
        self._root = folder.root
        self._servers: dict[str, Server] = {}
        if source and self.spec:
            self._servers = read_servers(source, self.spec.mcp_servers, folder.root)

        self.archetypes = read_kind(folder, "archetype", schemas.ArchetypeFile, problems)
        self.skills = read_kind(folder, "skill", schemas.SkillFile, problems)
        self._skills = resolve_skills(self.skills, self._servers if self.spec else None)
        for file, archetype in self.archetypes.valid.values():
            self._check_skills(file, "archetype", archetype.defaults.skills, ("defaults", "skills"))

        topologies = read_kind(folder, "topology", schemas.TopologyFile, problems)
        if source and not topologies.ids:
            source.report("workspace.no-topology", "There is no topology, so there is nothing to run.")
        roots: dict[str, AgentNode] = {}
        for name, (file, topology) in topologies.valid.items():
            [roots[name]] = self._agents(file, [(("agents", "root"), topology.agents.root)], set())
            if roots[name].output_schema:
                file.report_no_effect(("agents", "root", "output_schema"))
            self._check_bindings(file, topology.governance, [roots[name]])

        self.definitions: dict[str, Definition] = {}
        if source and self.spec:
            self._check_bindings(source, self.spec.governance, list(roots.values()))
            if self.spec.governance.provider != "mock":
                source.report_no_effect(("governance", "provider"), self.spec.governance.provider)
            docs = self._docs(source)
            for name, (_, topology) in topologies.valid.items():
                self.definitions[name] = self._definition(self.spec, topology, roots[name], docs)

    def _docs(self, source: SourceFile) -> Path | None:
        searched, usual = searched_folder(self._servers), self._root / KNOWLEDGE_DIR
        if searched and not is_folder(searched):
            source.report("docs.missing", f"There is no folder {searched}.", ("mcp_servers",))
        return searched or (usual if usual.is_dir() else None)

    def _definition(
        self,
        workspace: schemas.WorkspaceFile,
        topology: schemas.TopologyFile,
        root: AgentNode,
        docs: Path | None,
    ) -> Definition:
        own = topology.governance.decision_skills
        replaced = {spec.id for spec in own}
        inherited = [spec for spec in workspace.governance.decision_skills if spec.id not in replaced]
        enabled = [spec for spec in (*inherited, *own) if spec.enabled]
        built_in = {spec.id for spec in enabled if self._has_memory} - self.skills.ids
        # SwarmKit's format has no guardrails, so a workspace that names none of their keys refuses nothing.
        is_guarded = workspace.model_fields_set & schemas.GuardrailKeys.model_fields.keys()
        return Definition(
            format="yaml",
            directory=self._root,
            id=workspace.metadata.id,
            name=workspace.metadata.name,
            root=root,
            topology=topology.metadata.name,
            servers=self._servers,
            bindings=tuple(self._bindings(enabled)),
            reads_memory=_MEMORY_READER in built_in,
            writes_memory=_MEMORY_WRITER in built_in,
            guardrails=read_guardrails(workspace) if is_guarded else Guardrails(),
            docs=docs,
            max_steps_per_agent=workspace.governance.limits.max_steps_per_agent,
            max_steps_per_run=workspace.governance.limits.max_steps_per_run,
        )

    @property
    def _has_memory(self) -> bool:
        return any(server.role == "memory" for server in self._servers.values())

    def _bindings(self, specs: list[schemas.BindingSpec]) -> Iterator[Binding]:
        for spec in specs:
            if spec.id in self._skills and spec.trigger in ("pre_input", "post_output"):
                skill = self._skills[spec.id]
                yield Binding(skill, spec.trigger, _scope(spec), spec.required, spec.config.max_retries)

    def _check_bindings(
        self, file: SourceFile, rules: schemas.TopologyGovernance, roots: list[AgentNode]
    ) -> None:
        agents = {agent.id for root in roots for agent in root.walk()}
        for index, spec in enumerate(rules.decision_skills):
            keys = ("governance", "decision_skills", index)
            if spec.id in {_MEMORY_READER, _MEMORY_WRITER} - self.skills.ids:
                if spec.enabled and self.spec and not self._has_memory:
                    file.report("binding.inactive", f"`{spec.id}` is inactive: no server is a memory.", keys)
                for key in sorted(spec.model_fields_set & {"scope", "required"}):
                    file.report_no_effect((*keys, key))
                continue
            file.check_reference("binding.unknown-skill", "skill", spec.id, self.skills.ids, (*keys, "id"))
            if spec.id in self._skills and self._skills[spec.id].category != "decision":
                file.report("binding.not-a-decision", f"`{spec.id}` is not a decision skill.", (*keys, "id"))
            if spec.trigger not in ("pre_input", "post_output"):
                file.report_no_effect((*keys, "trigger"), spec.trigger)
            for name in _scope(spec):
                file.check_reference("binding.unknown-agent", "agent", name, agents, (*keys, "scope"))

    def _check_skills(self, file: SourceFile, owner: str, names: list[str], keys: Keys) -> None:
        for index, name in enumerate(names):
            file.check_reference(f"{owner}.unknown-skill", "skill", name, self.skills.ids, (*keys, index))

    def _agents(
        self, file: SourceFile, siblings: Sequence[tuple[Keys, schemas.AgentSpec]], seen: set[str]
    ) -> list[AgentNode]:
        """Build sibling agents in dependency order. `seen` holds the ids found so far in the topology."""
        needs = {spec.id: spec.depends_on for _, spec in siblings}
        order, cycle = topological_order(needs)
        agents = []
        for keys, spec in siblings:
            if (spec.role == "root") == bool(seen):
                file.report("agent.wrong-role", f"`{spec.id}` cannot be a {spec.role}.", (*keys, "role"))
            if spec.id in seen:
                file.report("agent.duplicate-id", f"Another agent is `{spec.id}` too.", (*keys, "id"))
            seen.add(spec.id)
            for name in spec.depends_on:
                file.check_reference(
                    "agent.unknown-dependency", "sibling", name, needs, (*keys, "depends_on")
                )
            if cycle[:1] == [spec.id]:
                message = f"It waits for itself: {' > '.join(cycle)}."
                file.report("agent.dependency-cycle", message, (*keys, "depends_on"))
            agents.append(self._agent(file, keys, spec, seen))
        return sorted(agents, key=lambda agent: order.index(agent.id)) if order else agents

    def _agent(self, file: SourceFile, keys: Keys, spec: schemas.AgentSpec, seen: set[str]) -> AgentNode:
        base, description = schemas.Traits(), ""
        if name := spec.archetype:
            file.check_reference(
                "agent.unknown-archetype", "archetype", name, self.archetypes.ids, (*keys, "archetype")
            )
            if name in self.archetypes.valid:
                _, archetype = self.archetypes.valid[name]
                base, description = archetype.defaults, archetype.metadata.description
        for key in ("skills", "skills_additional"):
            self._check_skills(file, "agent", getattr(spec, key), (*keys, key))
        skills = [*(spec if "skills" in spec.model_fields_set else base).skills, *spec.skills_additional]
        prompt = base.prompt.model_dump() | spec.prompt.model_dump(exclude_unset=True)
        outputs = [
            traits.output_schema for traits in (spec, base) if "output_schema" in traits.model_fields_set
        ]
        children = [((*keys, "children", index), child) for index, child in enumerate(spec.children)]
        return AgentNode(
            id=spec.id,
            role=spec.role,
            description=description,
            prompt=f"{prompt['system'].strip()}\n\n{prompt['persona']}".strip(),
            model=model_choice(base.model, spec.model),
            skills=tuple(self._skills[name] for name in dict.fromkeys(skills) if name in self._skills),
            output_schema=next(iter(outputs), FINDINGS_SCHEMA if spec.role == "worker" else None),
            children=tuple(self._agents(file, children, seen)),
            depends_on=tuple(spec.depends_on),
        )


def _scope(spec: schemas.BindingSpec) -> tuple[str, ...]:
    names = tuple(spec.scope.replace(",", " ").split())
    return () if "*" in names else names
