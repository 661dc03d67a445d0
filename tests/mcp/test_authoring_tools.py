import json

import jsonschema
import pytest
import yaml
from support.agent_files import copy_example, workspace, write
from support.mcp_client import launch

from sourcebook.agent.definition import load


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    """Started as a workspace's `swarmkit knowledge-server` is."""
    folder = tmp_path_factory.mktemp("authoring") / "work"
    write(folder.parent, {"private/workspace.yaml": workspace()})
    (copy_example("librarian", folder) / "link.yaml").symlink_to(folder.parent / "private/workspace.yaml")
    server = "---\nmcp_servers: [{id: k, transport: stdio, command: [swarmkit, knowledge-server]}]\n---"
    command = load(write(folder / "helper", {"AGENTS.md": server})).servers["k"].command
    with launch(command, folder) as session:
        yield session
    assert not (folder / ".sourcebook").exists()


def listed(author, tool, **arguments):
    return json.loads(author.text(tool, **arguments))


def test_every_tool_only_reads(author):
    tools = author.tools()
    assert set(tools) == {
        *("search_docs", "list_schemas", "get_schema", "get_design_note", "list_reference_skills"),
        *("validate_workspace", "get_error_reference", "read_workspace_file"),
    }
    assert all(tool.annotations.read_only_hint for tool in tools.values())


def test_search_ranks_and_bounds_its_hits(author):
    hits = listed(author, "search_docs", query="What do the permission tiers mean?", max_results=50)
    scores = [int(hit["score"]) for hit in hits]
    assert hits[0]["file"] == "docs/agent-files.md" and "permission" in hits[0]["snippet"]
    assert scores == sorted(scores, reverse=True) and all(len(hit["snippet"]) <= 300 for hit in hits)
    assert listed(author, "search_docs", query="permission tiers", min_score=scores[0] + 99) == []
    assert listed(author, "search_docs", query="?!") == []


@pytest.mark.parametrize(
    ("domain", "query", "file"),
    [("schema", "depends_on", "schemas/topology"), ("design", "layers", "docs/architecture.md")],
)
def test_search_keeps_to_a_domain(author, domain, query, file):
    hits = listed(author, "search_docs", query=query, domain=domain)
    assert {hit["domain"] for hit in hits} == {domain} and file in [hit["file"] for hit in hits]


def test_the_schemas_accept_the_example_and_refuse_a_stray_key(author):
    assert {"archetype", "skill", "topology", "workspace"} <= set(listed(author, "list_schemas"))
    for path in (author.folder / "librarian").rglob("*.yaml"):
        data = yaml.safe_load(path.read_text())
        checker = jsonschema.Draft202012Validator(author.call("get_schema", artifact_type=data["kind"]))
        assert checker.is_valid(data) and not checker.is_valid(data | {"stray": 1})


def test_pages_skills_and_codes_are_looked_up(author):
    note = author.call("get_design_note", slug="architecture")
    assert note["frontmatter"] == {"title": "Architecture"} and "## Layers" in note["content"]
    skills = {skill["id"]: skill for skill in listed(author, "list_reference_skills")}
    assert (skills["read-csv"]["server"], skills["read-csv"]["tool"]) == ("docs-reader", "read_csv")
    assert "archetypes/" in author.call("get_error_reference", code="agent.unknown-archetype")["fix"]
    assert set(author.call("get_error_reference", code="other")) == {"code", "description", "fix"}


def test_a_workspace_is_checked_and_read(author):
    report = author.call("validate_workspace", path="librarian")
    assert (report["valid"], report["workspace_id"], report["topologies"]) == (True, "library", ["librarian"])
    assert author.call("validate_workspace", path="absent")["errors"][0]["code"] == "workspace.not-found"
    file = author.call("read_workspace_file", workspace="librarian", file_path="workspace.yaml")
    assert file == {
        "path": "workspace.yaml",
        "content": (author.folder / "librarian/workspace.yaml").read_text(),
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("get_schema", {"artifact_type": "other"}, "topology"),
        ("get_design_note", {"slug": "../README"}, "architecture"),
        ("validate_workspace", {"path": "../private"}, "outside"),
        ("read_workspace_file", {"workspace": "../private", "file_path": "workspace.yaml"}, "outside"),
        ("read_workspace_file", {"workspace": "librarian", "file_path": "../helper/AGENTS.md"}, "outside"),
        ("read_workspace_file", {"workspace": "librarian", "file_path": "link.yaml"}, "outside"),
        ("read_workspace_file", {"workspace": "librarian", "file_path": "absent"}, "absent"),
    ],
)
def test_a_failure_is_an_ordinary_result(author, tool, arguments, said):
    result = author.call(tool, **arguments)
    assert list(result) == ["error"] and said in result["error"]


def test_a_file_name_that_is_not_utf8_does_not_end_the_session(author):
    folder = write(author.folder / "latin", {"workspace.yaml": workspace(), "skills/caf\udce9.yaml": "a: ["})
    assert author.call("validate_workspace", path=str(folder))["errors"][0]["file"] == "skills/caf\ufffd.yaml"
