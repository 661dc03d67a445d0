"""Each token has its own memory and servers, and the local operator keeps theirs."""

import sys
from dataclasses import replace

import psutil
import pytest
from support import tool_servers
from support.processes import environment

from sourcebook import Sourcebook
from sourcebook.records import Token

ANN, BOB = (Token(name, "default", False, "", "") for name in ("ann", "bob"))
REGION = "What did I say my preferred region is?"


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store") as opened:
        yield opened


def test_each_token_has_its_own_memory(support, server, calls, book):
    frontmatter = {"mcp_servers": [server("memory", role=None)]}
    support(frontmatter, book=book).run("Remember that my preferred region is ap-south", token=ANN)
    runner = support(frontmatter, book=book)
    assert "ap-south" in runner.run(REGION, token=ANN).text
    assert runner.run(REGION, token=BOB).text == "I found nothing about this in memory."
    assert calls == [] and book.search("preferred region").items == []
    operators = runner.run(REGION).text
    assert "eu-west" in operators and "ap-south" not in operators


def test_a_workspaces_memory_skills_use_the_tokens_own_memory(workspace, server, calls, book):
    skills = {"look-back": {"type": "mcp_tool", "server": "memory", "tool": "recall"}}
    runner = workspace({"skills": ["search", "look-back"]}, skills, [server("memory")], book=book)
    runner.run("Remember that my preferred region is ap-south", token=ANN)
    runner.run("Remember that my preferred region is us-east", token=replace(ANN, read_only=True))
    recalled = runner.run(REGION, token=ANN).text
    assert "ap-south" in recalled and "us-east" not in recalled and calls == []


def test_a_memory_server_that_is_told_the_caller_is_used(support, server, book):
    declared = server("memory")
    declared["endpoint"] += "?user=${SOURCEBOOK_CALLER}"
    assert "eu-west" in support({"mcp_servers": [declared]}, book=book).run(REGION, token=ANN).text


def test_each_token_has_its_own_process_up_to_a_limit(support, tmp_path, book, monkeypatch):
    monkeypatch.setattr("sourcebook.agent.connections.MAX_TOKEN_SESSIONS", 1)
    command = [sys.executable, "-P", tool_servers.__file__, str(tmp_path / "pid-${SOURCEBOOK_CALLER}")]
    env = {name: value for name, value in environment().items() if name.startswith("PYTHON")}
    env["DEPTH"] = "${SOURCEBOOK_CALLER}'s"
    declared = {"id": "q", "transport": "stdio", "command": command, "env": env}
    runner = support({"mcp_servers": [declared]}, book=book)
    for token in (ANN, BOB):
        assert f"{token.id}'s jobs" in runner.run("What is in the mail queue right now?", token=token).text
    running = [psutil.pid_exists(int((tmp_path / f"pid-{name}").read_text())) for name in ("ann", "bob")]
    assert running == [False, True]


@pytest.mark.parametrize("arguments", [["--tools", "authoring"], ["--namespace", "private"]])
def test_a_token_gets_no_tool_of_a_server_that_runs_as_the_operator(support, model, chat, book, arguments):
    declared = {"id": "own", "transport": "stdio", "command": ["sourcebook", "mcp", *arguments]}
    runner = support({"mcp_servers": [declared]}, book=book, **model("I could not find this."))
    runner.run("Where are the backups?", token=ANN)
    assert [tool["function"]["name"] for tool in chat.requests[-1]["tools"]] == ["search-knowledge"]


def test_a_read_only_token_does_not_make_the_store_read_a_changed_file(support, book, tmp_path):
    policy = tmp_path / "meals.md"
    policy.write_text("The meal limit is $60 a day.")
    book.add(policy, embed=False)
    policy.write_text("The meal limit is $75 for each day.")
    runner = support({}, book=book)
    refused = runner.run("What is the meal limit?", token=replace(ANN, read_only=True))
    assert "$" not in refused.text and "$60" in book.get("meals.md").chunks[0].text
    assert "$75" in runner.run("What is the meal limit?", token=ANN).text
