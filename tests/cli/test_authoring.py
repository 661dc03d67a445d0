import re

import pytest
from support.agent_files import EXAMPLES, archetype, topology, workspace, write

from sourcebook.agent.definition import load


@pytest.mark.parametrize(("format", "docs"), [("markdown", "docs"), ("yaml", "knowledge/docs")])
def test_init_writes_an_agent_with_nothing_to_report(cli, tmp_path, format, docs):
    assert "sourcebook run 'my desk' --input" in cli("init", "my desk", "--format", format).out
    report = cli("validate", "my desk", "--json").json
    assert (report["valid"], report["format"], report["notices"]) == (True, format, [])
    assert [path.name for path in load("my desk").docs.iterdir()] == ["welcome.md"]
    assert load("my desk").docs == tmp_path / "my desk" / docs


@pytest.mark.parametrize("taken", ["agent/SOUL.md", "workspace.yml", "skills/read-csv.yaml", "topologies"])
def test_init_writes_nothing_over_or_beside_what_is_there(cli, tmp_path, taken):
    write(tmp_path, {taken: "Mine."})
    outcome = cli("init", "--format", "yaml")
    assert outcome.code == 2 and taken in outcome.err
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["Mine."]


def test_examples_writes_only_what_is_missing(cli, tmp_path, handbook_folder):
    write(tmp_path, {"examples/handbook/security.md": "Mine."})
    assert cli("examples").code == 0 and "written: 0" in cli("examples").out
    handbook = tmp_path / "examples" / "handbook"
    assert (handbook / "security.md").read_text() == "Mine."
    assert (handbook / "vendors.csv").read_bytes() == (handbook_folder / "vendors.csv").read_bytes()
    assert cli("validate", "examples/librarian").code == 0


def test_init_puts_no_sample_among_existing_documents(cli, tmp_path):
    write(tmp_path, {"docs/fees.md": "The fee is $5."})
    assert cli("init").code == 0
    assert [path.name for path in (tmp_path / "docs").iterdir()] == ["fees.md"]


def test_validate_gives_each_problem_a_code_place_and_fix(cli, tmp_path):
    files = {
        "workspace.yaml": workspace("storage: {audit: sqlite}"),
        "archetypes/clerk.yaml": archetype("clerk"),
        "topologies/main.yaml": topology("{id: lead, role: root, archetype: clark}"),
    }
    write(tmp_path, files)
    outcome = cli("validate")
    assert outcome.code == 1
    assert outcome.out.splitlines() == [
        "topologies/main.yaml:4: error [agent.unknown-archetype] There is no archetype `clark`.",
        "  Did you mean `clerk`?",
        "workspace.yaml:4: notice [key.no-effect] `storage` has no effect.",
        "  It can be removed.",
        "Not valid. Errors: 1.",
    ]
    assert set(cli("validate", "--json").json["errors"][0]) == {
        "code",
        "message",
        "file",
        "line",
        "suggestion",
        "keys",
    }
    write(tmp_path, {"topologies/main.yaml": topology()})
    outcome = cli("validate")
    assert outcome.code == 0 and "`storage`" in outcome.out and "topologies: main" in outcome.out


def test_the_manuals_commands_and_files_work(cli, tmp_path):
    page = (EXAMPLES.parent / "docs" / "agent-files.md").read_text()
    commands = re.findall(r"(?m)^sourcebook (.*)", page)
    assert [cli(*command.split()).code for command in commands] == [0] * 4
    for text, path in re.findall(r"(?ms)^```yaml\n(# ([\w./-]+).*?)^```", page):
        is_markdown = path.endswith(".md")
        write(tmp_path, {f"helper/{path}": f"---\n{text}---\n"} if is_markdown else {f"desk/{path}": text})
    helper, team = load("helper"), load("desk", "team")
    assert helper.servers["web"].offers("fetch") and (helper.notices, team.notices) == ((), ())
    assert [binding.skill.id for binding in team.bindings] == ["grounding-check", "on-topic"]
