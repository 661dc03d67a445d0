from concurrent.futures import ThreadPoolExecutor

import pytest
from support.agent_files import archetype, copy_example, decision, skill, topology, workspace, write

from sourcebook.agent.definition import DefinitionError, load
from sourcebook.agent.definition.editor import (
    EditConflictError,
    delete_file,
    list_files,
    merge_file,
    read_file,
    save_file,
)
from sourcebook.errors import ForbiddenError, InvalidArgumentError, NotFoundError, OutsideRootsError

WORKSPACE = workspace("""
    mcp_servers:
      - id: ops
        transport: stdio
        command: [ops-server, --level, 1.10]
        env: {KEY: "${OPS_KEY}"}
        permission: strict
        permission_overrides: {go: open, purge: open, shell: open, peek: cautious, halt: cautious}
        effects: {look: read, halt: write}
      - {id: notes, transport: http, endpoint: "http://127.0.0.1:1/mcp", role: memory}
    """)
FILES = {
    "workspace.yaml": WORKSPACE,
    "archetypes/clerk.yaml": archetype("clerk", "{skills: [restart]}"),
    "skills/look.yaml": skill("look", "{type: mcp_tool, server: ops, tool: look}"),
    "skills/restart.yaml": skill("restart", "{type: mcp_tool, server: ops, tool: go, arguments: {on: test}}"),
    "skills/purge.yaml": decision("purge", "{type: mcp_tool, server: ops, tool: purge}"),
    "skills/both.yaml": skill("both", "{type: composed, composes: [look, purge]}"),
    "topologies/main.yaml": topology("{id: lead, role: root, archetype: clerk}"),
    "topologies/wide.yaml": topology("{id: lead, role: root, skills: [purge]}", name="wide"),
}
SERVER = "mcp_servers: [{id: x, transport: stdio, command: [anything]}]"


@pytest.fixture
def desk(tmp_path):
    return write(tmp_path, FILES)


@pytest.fixture
def support(tmp_path):
    return copy_example("support-agent", tmp_path)


def save(folder, path, text):
    version = read_file(folder, path).version if (folder / path).exists() else None
    return save_file(folder, path, text=text, version=version)


def bound(name):
    return f"governance: {{provider: mock, decision_skills: [{{id: {name}, trigger: pre_input}}]}}\n"


def test_saving_every_file_as_data_keeps_its_meaning(desk):
    before = load(desk, "main")
    assert {file.path for file in list_files(desk)} == set(FILES)
    for file in list_files(desk):
        draft = read_file(desk, file.path)
        assert save_file(desk, file.path, data=draft.data, version=draft.version).data == draft.data
    after = load(desk, "main")
    assert (after.root, after.servers) == (before.root, before.servers)
    assert after.servers["ops"].command == ("ops-server", "--level", "1.10")


def test_a_form_changes_the_persona_and_guardrails(support):
    soul, rules = read_file(support, "agent/SOUL.md"), read_file(support, "agent/AGENTS.md")
    assert {"body", "guardrails"} <= rules.schema["properties"].keys()
    save_file(support, soul.path, data={"body": "**Name:** Ada"}, version=soul.version)
    save_file(support, rules.path, data=rules.data | {"guardrails": ["salary"]}, version=rules.version)
    save(support, "agent/skills/tax/SKILL.md", "---\nname: tax\ndescription: Tax forms.\n---\nLook it up.")
    agent = load(support)
    assert (agent.name, agent.guardrails.terms[-1], agent.topics[-1]) == ("Ada", "salary", "Tax forms.")


def test_an_invalid_edit_is_refused_with_its_line(desk):
    with pytest.raises(DefinitionError) as refusal:
        save(desk, "archetypes/clerk.yaml", archetype("clerk", "{skills: [lok]}"))
    assert [(one.code, one.line) for one in refusal.value.problems] == [("archetype.unknown-skill", 5)]
    assert (desk / "archetypes/clerk.yaml").read_text() == FILES["archetypes/clerk.yaml"]


def test_a_broken_file_can_be_read_and_mended(support):
    write(support, {"agent/AGENTS.md": "---\ntop_k: [\n---\n"})
    draft = read_file(support, "agent/AGENTS.md")
    assert (draft.data, draft.problems[0].code) == (None, "workspace.yaml-parse")
    assert save(support, draft.path, "---\ntop_k: 3\n---\n").problems == ()


def test_one_of_several_saves_from_a_version_wins(support):
    version = read_file(support, "agent/SOUL.md").version
    with ThreadPoolExecutor() as pool:
        saves = [
            pool.submit(save_file, support, "agent/SOUL.md", text=text, version=version) for text in "abc"
        ]
    assert sorted(isinstance(one.exception(), EditConflictError) for one in saves) == [False, True, True]
    with pytest.raises(EditConflictError, match="exists already"):
        save_file(support, "agent/SOUL.md", text="d", version=None)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("workspace.yaml", WORKSPACE.replace("ops-server", "other")),
        ("workspace.yaml", WORKSPACE.replace("1.10", "1.1")),
        ("workspace.yaml", WORKSPACE.replace("OPS_KEY", "OTHER_KEY")),
        ("workspace.yaml", WORKSPACE.replace(":1/", ":2/")),
        ("workspace.yaml", WORKSPACE.replace("permission: strict", "<<: {permission: open}")),
        ("workspace.yaml", WORKSPACE.replace("look: read", "look: read, purge: read")),
        ("workspace.yaml", WORKSPACE.replace("role: memory", "role: live")),
        ("workspace.yaml", WORKSPACE + "  - {id: x, transport: stdio, command: [anything]}"),
        ("workspace.yaml", WORKSPACE + bound("purge")),
        ("workspace.yaml", WORKSPACE + bound("memory-writer")),
        ("skills/restart.yaml", skill("restart", "{type: mcp_tool, server: ops, tool: shell}")),
        ("skills/restart.yaml", skill("restart", "{type: mcp_tool, server: ops, tool: fetch}")),
        ("skills/restart.yaml", skill("restart", "{type: mcp_tool, server: ops, tool: peek}")),
        ("skills/restart.yaml", skill("restart", "{type: mcp_tool, server: ops, tool: go}")),
        ("archetypes/clerk.yaml", archetype("clerk", "{skills: [both]}")),
        ("archetypes/clerk.yaml", archetype("clerk", "{model: {provider: openrouter}}")),
        (
            "topologies/main.yaml",
            topology("{id: a, role: root, children: [{id: b, role: worker, skills: [purge]}]}"),
        ),
        ("topologies/main.yaml", topology(name="other")),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_an_edit_gains_no_power(desk, path, text):
    with pytest.raises(ForbiddenError, match="on the disk"):
        save(desk, path, text)
    assert {file.path: (desk / file.path).read_text() for file in list_files(desk)} == FILES


@pytest.mark.parametrize("tool", ["stop", "halt"])
def test_a_skill_may_take_another_tool_that_needs_confirmation(desk, tool):
    save(desk, "skills/restart.yaml", skill("restart", f"{{type: mcp_tool, server: ops, tool: {tool}}}"))
    assert load(desk, "main").root.skills[0].implementation.tool == tool


def test_only_a_file_that_the_agent_can_do_without_is_deleted(desk):
    def delete(path, version=None):
        delete_file(desk, path, version=version or read_file(desk, path).version, served="main")

    with pytest.raises(DefinitionError, match="no skill `restart`"):
        delete("skills/restart.yaml")
    with pytest.raises(EditConflictError):
        delete("skills/both.yaml", "older")
    for needed in ("workspace.yaml", "topologies/main.yaml"):
        with pytest.raises(InvalidArgumentError, match="cannot be deleted"):
            delete(needed)
    delete("skills/both.yaml"), delete("topologies/wide.yaml")
    assert FILES.keys() - {file.path for file in list_files(desk)} == {
        "skills/both.yaml",
        "topologies/wide.yaml",
    }


def test_two_edits_are_combined_and_an_overlap_must_be_settled(support):
    path, base = "agent/SOUL.md", "One.\nTwo.\nThree.\n"
    write(support, {path: "One.\nTwo.\nTheirs.\n"})
    assert merge_file(support, path, base, text=f"Mine.\n{base}").merged == "Mine.\nOne.\nTwo.\nTheirs.\n"
    both = merge_file(support, path, base, data={"body": "One.\nTwo.\nMine.\n"})
    assert "Mine." in both.merged and "Theirs." in both.merged
    with pytest.raises(DefinitionError, match=r"SOUL.md:3: \[workspace.unmerged"):
        save_file(support, path, text=both.merged, version=both.version)


def test_tools_that_only_read_may_be_handed_out(desk):
    save(desk, "skills/think.yaml", skill("think"))
    save(desk, "archetypes/clerk.yaml", archetype("clerk", "{skills: [look, think]}"))
    assert [one.id for one in load(desk, "main").root.skills] == ["look", "think"]


@pytest.mark.parametrize("head", [SERVER, f'"mcp\\x5fservers"{SERVER[11:]}', "collection: private"])
def test_frontmatter_gains_no_power(support, head):
    with pytest.raises(ForbiddenError):
        save(support, "agent/AGENTS.md", f"\ufeff---\r\n{head}\r\n---\r\n")


def test_servers_in_a_body_or_another_file_are_only_text(support):
    text = f"---\n{SERVER}\n---\n"
    version = read_file(support, "agent/AGENTS.md").version
    save_file(support, "agent/AGENTS.md", data={"body": text}, version=version)
    save(support, "agent/SOUL.md", text)
    with pytest.raises(DefinitionError, match="duplicate-file"):
        save(support, "agent/AGENTS.MD", text)
    assert load(support).servers == {}


def test_links_are_no_way_in_or_out(support, tmp_path):
    (support / "agent/AGENTS.md").unlink()
    (support / "agent/AGENTS.md").symlink_to("SOUL.md")
    (support / "agent/skills/out").symlink_to(tmp_path)
    with pytest.raises(ForbiddenError):
        save(support, "agent/SOUL.md", f"---\n{SERVER}\n---\n")
    with pytest.raises(OutsideRootsError):
        save(support, "agent/skills/out/SKILL.md", "Text.")


@pytest.mark.parametrize(
    "path",
    ["workspace.yaml", "servers/run.py", "../agent/SOUL.md", "agent/skills/../SKILL.md", "Agent/SOUL.md"],
)
def test_only_the_agents_own_files_are_written(support, path):
    with pytest.raises(OutsideRootsError):
        save_file(support, path, text=workspace(SERVER), version=None)


def test_wrong_calls_name_the_cause(desk):
    with pytest.raises(NotFoundError):
        read_file(desk, "skills/absent.yaml")
    with pytest.raises(InvalidArgumentError, match="either"):
        save_file(desk, "skills/absent.yaml", version=None)


def test_a_private_file_stays_private(desk):
    (desk / "workspace.yaml").chmod(0o600)
    mode = (desk / "workspace.yaml").stat().st_mode
    save(desk, "workspace.yaml", WORKSPACE.replace("Desk", "Counter"))
    assert ((desk / "workspace.yaml").stat().st_mode, load(desk, "main").name) == (mode, "Counter")
