import sys

import pytest
from support.agent_files import EXAMPLES, archetype, decision, skill, topology, workspace, write

from sourcebook.agent.definition import DefinitionError, load, validate
from sourcebook.agent.definition.model import FINDINGS_SCHEMA, ModelChoice, ToolCall

BASE = {"workspace.yaml": workspace(), "topologies/main.yaml": topology()}
OURS = (sys.executable, "-P", "-m", "sourcebook", "mcp")


def team(*children):
    return topology(f"{{id: lead, role: root, children: [{', '.join(children)}]}}")


def servers(*entries):
    return workspace(f"mcp_servers: [{', '.join(entries)}]")


def stdio(command, more="", name="one"):
    return f"{{id: {name}, transport: stdio, command: [{command}], {more}}}"


def bindings(*entries, provider="provider: mock, "):
    return f"governance: {{{provider}decision_skills: [{', '.join(entries)}]}}"


def composed(name, *parts):
    return skill(name, f"{{type: composed, composes: [{', '.join(parts)}]}}")


def test_the_librarian_example():
    agent = load(EXAMPLES / "librarian")
    assert [one.id for one in agent.root.skills] == ["search-knowledge", "read-csv", "list-files"]
    assert [one.role for one in agent.servers.values()] == ["documents", "files"]
    assert (agent.docs, agent.notices) == (EXAMPLES.resolve() / "handbook", ())


def test_an_agent_overrides_its_archetype_key_by_key(tmp_path):
    defaults = "{model: {name: m, temperature: 0.2}, prompt: {system: Sort., persona: Dry.}, skills: [a]}"
    files = {
        **{f"skills/shared/{name}.yml": skill(name) for name in "ab"},
        "archetypes/clerk.yaml": archetype("clerk", defaults, "worker"),
        "topologies/main.yaml": team(
            "{id: last, role: leader, archetype: clerk, skills: [], depends_on: [more, other]}",
            "{id: more, role: worker, archetype: clerk, skills_additional: [b], model: {temperature: 0}}",
            "{id: other, role: worker, archetype: clerk, skills: [b], prompt: {persona: Warm.}, "
            "output_schema: null}",
        ),
    }
    more, other, last = load(write(tmp_path, BASE | files)).root.children
    assert [[one.id for one in agent.skills] for agent in (more, other, last)] == [["a", "b"], ["b"], []]
    assert (more.model, other.prompt) == (ModelChoice(name="m", temperature=0), "Sort.\n\nWarm.")
    assert [agent.output_schema for agent in (more, other, last)] == [FINDINGS_SCHEMA, None, None]


def test_a_topology_adds_to_and_replaces_the_workspaces_bindings(tmp_path):
    shared = [f"{{id: {name}, trigger: post_output}}" for name in ("a", "b", "c", "memory-writer")]
    own = (
        "{id: b, trigger: pre_input, required: false, scope: 'lead, aide', config: {max_retries: 1}}",
        "{id: c, trigger: post_output, enabled: false}",
    )
    files = {
        **{f"skills/{name}.yaml": decision(name) for name in "abc"},
        "workspace.yaml": servers(stdio("notes", "role: memory")) + bindings(*shared),
        "topologies/main.yaml": team("{id: aide, role: worker}") + bindings(*own, provider=""),
    }
    agent = load(write(tmp_path, files))
    assert [
        (one.skill.id, one.trigger, one.scope, one.required, one.max_retries) for one in agent.bindings
    ] == [
        ("a", "post_output", (), True, 4),
        ("b", "pre_input", ("lead", "aide"), False, 1),
    ]
    assert (agent.reads_memory, agent.writes_memory, agent.notices) == (False, True, ())


def test_a_composed_skill_holds_its_parts(tmp_path):
    files = {
        "workspace.yaml": servers(stdio("serve")),
        "skills/a.yaml": skill("a", "{type: mcp_tool, server: one, tool: get, arguments: {day: 2027-01-05}}"),
        "skills/all.yaml": composed("all", "a"),
        "topologies/main.yaml": topology("{id: lead, role: root, skills: [all]}"),
    }
    [part] = load(write(tmp_path, files)).root.skills[0].implementation.parts
    assert part.implementation == ToolCall("one", "get", {"day": "2027-01-05"})


def test_a_servers_words_are_expanded_and_otherwise_kept_as_written(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM", "blue")
    more = "env: {A: '${TEAM}-${NEVER_SET}', B: no}, permission_overrides: {drop: strict}"
    agent = load(write(tmp_path, BASE | {"workspace.yaml": servers(stdio("run, 0755, 3.10, true", more))}))
    server = agent.servers["one"]
    assert (server.command, server.env) == (("run", "0755", "3.10", "true"), {"A": "blue-", "B": "no"})
    assert (server.cwd, server.tier("get"), server.tier("drop")) == (tmp_path, "cautious", "strict")
    assert [one.code for one in agent.notices] == ["server.unset-variable"] and "blue" not in repr(agent)


@pytest.mark.parametrize(
    ("command", "becomes", "role"),
    [
        ("swarmkit, docs-reader, --workspace, a", (*OURS, "--tools", "reader", "--root", "a"), "files"),
        ("uv, run, swarmkit, docs-reader", (*OURS, "--tools", "reader"), "files"),
        ("swarmkit, knowledge-server", (*OURS, "--tools", "authoring"), None),
        ("python3.12, -m, sourcebook, mcp", OURS, "documents"),
        ("sourcebook, mcp, --store=other", (*OURS, "--store=other"), None),
        ("docker, run, sourcebook, mcp", ("docker", "run", "sourcebook", "mcp"), None),
        ("python, servers/find.py", (*OURS, "--read-only", "--docs", "knowledge/docs"), "documents"),
        ("python, servers/own.py", ("python", "servers/own.py"), None),
    ],
)
def test_known_commands_become_our_own(tmp_path, command, becomes, role):
    scripts = {"servers/find.py": "def search_knowledge(): KNOWLEDGE_DIR", "servers/own.py": "def other(): 1"}
    server = load(write(tmp_path, BASE | scripts | {"workspace.yaml": servers(stdio(command))})).servers[
        "one"
    ]
    assert (server.command, server.role) == (becomes, role)


def test_a_second_folder_is_not_answered_from_the_first(tmp_path):
    both = servers(*(stdio("sourcebook, mcp", f"env: {{KNOWLEDGE_DIR: {name}}}", name) for name in "ab"))
    agent = load(write(tmp_path, BASE | {"workspace.yaml": both}))
    assert (agent.docs, [one.role for one in agent.servers.values()]) == (tmp_path / "a", ["documents", None])


def test_one_of_several_topologies_must_be_named(tmp_path):
    write(tmp_path, BASE | {"topologies/b.yaml": topology(name="night")})
    assert load(tmp_path, "night").topology == "night"
    for name in (None, "day"):
        with pytest.raises(DefinitionError, match="Name one of: main, night"):
            load(tmp_path, name)


MAIN, SKILL = "topologies/main.yaml", "skills/a.yaml"
PROBLEMS = [
    ("workspace.yaml-parse", {SKILL: "kind: [Skill"}),
    ("workspace.unreadable", {SKILL: bytes(range(256)) * 4}),
    ("workspace.kind-mismatch", {SKILL: archetype("a")}),
    ("workspace.deep-nesting", {"skills/x/y/a.yaml": skill("a")}),
    ("workspace.duplicate-file", {"workspace.yml": workspace()}),
    ("schema.unknown-key", {"workspace.yaml": workspace("mcp_server: []")}),
    ("schema.missing-key", {SKILL: skill("a", "{type: mcp_tool, server: one}")}),
    ("schema.invalid-value", {SKILL: skill("Not_an_id")}),
    *(
        ("schema.invalid-value", {SKILL: skill("a", more=f"inputs: {{{schema}}}")})
        for schema in ("$ref: other.json", "$ref: '#/$defs/a'", "pattern: 'a{99999999999999999999}'")
    ),
    ("schema.invalid-value", {MAIN: topology("{id: a, role: root, model: {temperature: 2.5}}")}),
    ("schema.invalid-value", {"workspace.yaml": servers("{id: one, transport: http}")}),
    ("archetype.duplicate-id", {f"archetypes/{name}.yaml": archetype("a") for name in "ab"}),
    ("archetype.unknown-skill", {"archetypes/a.yaml": archetype("a", "{skills: [b]}")}),
    ("skill.duplicate-id", {f"skills/{name}.yaml": skill("a") for name in "ab"}),
    ("skill.unknown-server", {SKILL: skill("a", "{type: mcp_tool, server: one, tool: get}")}),
    ("skill.unknown-skill", {SKILL: composed("a", "b")}),
    ("skill.composition-cycle", {SKILL: composed("a", "a")}),
    ("skill.composition-cycle", {SKILL: composed("a", "b"), "skills/b.yaml": composed("b", "a")}),
    ("workspace.too-large", {SKILL: composed("a", *"b" * 100), "skills/b.yaml": skill("b")}),
    ("skill.missing-reasoning", {SKILL: skill("a", category="decision")}),
    ("server.duplicate-id", {"workspace.yaml": servers(stdio("a"), stdio("b"))}),
    ("topology.duplicate-id", {"topologies/other.yaml": topology()}),
    ("agent.duplicate-id", {MAIN: team("{id: lead, role: worker}")}),
    ("agent.unknown-archetype", {MAIN: topology("{id: a, role: root, archetype: b}")}),
    ("agent.unknown-skill", {MAIN: topology("{id: a, role: root, skills_additional: [b]}")}),
    ("agent.wrong-role", {MAIN: topology("{id: a, role: worker, output_schema: null}")}),
    ("agent.unknown-dependency", {MAIN: team("{id: a, role: worker, depends_on: [lead]}")}),
    ("agent.dependency-cycle", {MAIN: team("{id: a, role: worker, depends_on: [a]}")}),
    ("binding.unknown-skill", {"workspace.yaml": workspace(bindings("{id: a, trigger: pre_input}"))}),
    (
        "binding.not-a-decision",
        {"workspace.yaml": workspace(bindings("{id: a, trigger: pre_input}")), SKILL: skill("a")},
    ),
    ("binding.inactive", {"workspace.yaml": workspace(bindings("{id: memory-reader, trigger: pre_input}"))}),
    (
        "binding.unknown-agent",
        {
            "workspace.yaml": workspace(bindings("{id: a, trigger: pre_input, scope: b}")),
            SKILL: decision("a"),
        },
    ),
    *(
        (
            "key.no-effect",
            {
                "workspace.yaml": servers(stdio("sourcebook, mcp")),
                SKILL: skill("a", f"{{type: mcp_tool, server: one, tool: search_knowledge, {fixed}}}", more),
            },
        )
        for fixed, more in (("arguments: {limit: 9}", ""), ("", "inputs: {type: object}"))
    ),
    ("workspace.ignored-file", {"triggers/nightly.yaml": "kind: Trigger"}),
    ("workspace.ignored-file", {"agent/SOUL.md": "**Name:** Ada"}),
]


@pytest.mark.parametrize(("code", "files"), PROBLEMS, ids=[code for code, _ in PROBLEMS])
def test_one_fault_gives_one_coded_problem(tmp_path, code, files):
    report = validate(write(tmp_path, BASE | files))
    [found] = report.errors + report.notices
    assert (
        (found.code, report.valid) == (code, not report.errors) and found.file in files and found.suggestion
    )


def test_a_folder_without_an_agent(tmp_path):
    assert validate(tmp_path).errors[0].code == "workspace.missing-workspace-yaml"
    assert validate(tmp_path / ("long" * 100)).errors[0].code == "workspace.not-found"


def test_every_legal_key_without_an_effect_is_reported(tmp_path):
    keys = "organisation team identity model_providers credentials storage "
    keys += "context_compression planning synthesis server"
    rules = bindings(
        "{id: a, trigger: checkpoint, config: {mood: calm}}",
        provider="provider: agt, limits: {max_cost_per_run_usd: 1}, ",
    )
    files = {
        "workspace.yaml": workspace("".join(f"{key}: {{a: 1}}\n" for key in keys.split()) + rules),
        "archetypes/a.yaml": archetype("a", "{iam: {}, model: {top_p: 1}}") + "executor: {}",
        SKILL: decision("a") + "constraints: {}\naudit: {}",
        MAIN: topology(more="runtime: {}\nartifacts: {}\nintent_monitoring: {}"),
    }
    assert {one.message.split("`")[1].split(".")[-1] for one in load(write(tmp_path, files)).notices} == {
        *keys.split(),
        *("trigger: checkpoint", "mood", "provider: agt", "max_cost_per_run_usd", "iam", "top_p", "executor"),
        *("constraints", "audit", "runtime", "artifacts", "intent_monitoring"),
    }
