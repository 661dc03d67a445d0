"""The manual's commands, run as they stand. Those of moving.md get the folders that the other tools leave."""

import io
import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support.folders import write
from support.manual import PAGES, ROOT, blocks

FEES = "# Fees\n\nA refund is paid within 14 days of the request."
THEN = "2025-03-01T09:30:00.000Z"
# `[NAME=$(][echo TEXT | ]sourcebook ARGUMENTS[)]`
COMMAND = re.compile(r"(?:(\w+)=\$\()?(?:echo '(.*)' \| )?sourcebook (.*?)(?(1)\))(?: +# (.*))?")
NEEDS_MORE_THAN_FILES = re.compile(r"^(serve|watch|worker)\b|://|FOLDER")
# Tests of the agents run the first two.
RUN_ELSEWHERE = ("docs/agent-files.md", "docs/agents.md", "docs/moving.md", "docs/faults.md")


def runnable(text):
    found = (COMMAND.fullmatch(line.strip()) for line in text.splitlines())
    return [one.groups("") for one in found if one and not NEEDS_MORE_THAN_FILES.search(one[3])]


@pytest.fixture
def checkout(tmp_path, handbook_folder):
    shutil.copytree(handbook_folder, tmp_path / "examples" / "handbook")
    shutil.copytree(ROOT / "src" / "sourcebook" / "text", tmp_path / "src" / "sourcebook" / "text")
    write(tmp_path, {"src/sourcebook/__init__.py": "'''A part of it.'''"})


@pytest.mark.usefixtures("checkout")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in RUN_ELSEWHERE and runnable("\n".join(blocks(page, "sh")))]
)
def test_a_pages_commands_work_in_order_and_print_what_it_shows(page, cli, monkeypatch):
    variables = {}
    for block, shown in re.findall(r"(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", PAGES[page]):
        for name, piped, arguments, comment in runnable(block):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
            done = cli(*(variables.get(word, word) for word in shlex.split(arguments)))
            variables[f"${name}"] = done.out.strip()
            assert done.code == comment.startswith("exits with 1"), (arguments, done)
            assert (done.out or done.err) and not re.match("No (passage|module|path)", done.out), arguments
        assert not shown or done.out == shown


@pytest.mark.usefixtures("checkout", "cli")
def test_the_library_example_runs(capsys):
    exec(blocks("docs/library.md", "python")[0], {})
    assert capsys.readouterr().out.splitlines() == [
        "policy:refunds#0 current",
        "answered Refunds are paid within 14 days. [policy:refunds#0]",
        "True",
    ]


@pytest.mark.usefixtures("cli")
def test_the_conversation_example_runs(capsys):
    exec(blocks("docs/chat.md", "python")[0], {})
    assert "owned by Ines" in capsys.readouterr().out


@pytest.fixture
def follow(cli, monkeypatch, tmp_path):
    """Runs a section's commands in a folder, without models, and gives what each of Sourcebook's printed."""
    monkeypatch.setenv("SOURCEBOOK_OFFLINE", "true")
    for role in ("EMBEDDING", "RERANK", "LIKENESS", "ENTAILMENT"):
        monkeypatch.setenv(f"SOURCEBOOK_{role}_MODEL", str(tmp_path / "absent"))

    def run(heading, folder):
        monkeypatch.chdir(folder)
        printed = {}
        block = re.search(rf"(?s)## From {heading}\n.*?```sh\n(.*?)```", PAGES["docs/moving.md"])[1]
        for line in block.splitlines():
            program, *arguments = (word.replace("~", str(tmp_path)) for word in shlex.split(line))
            if program == "sourcebook":
                done = printed[arguments[0]] = cli(*arguments)
                assert done.code == 0, (line, done)
            else:
                subprocess.run([program, *arguments], check=True)
        return printed

    return run


def test_from_rag_mcp(follow, cli, tmp_path):
    old = tmp_path / ".openclaw" / "rag"
    write(old, {"sources/doc_0123456789ab/fees.md": FEES, "rag.db": "theirs", "bm25/documents": "theirs"})
    entry = follow("NetClaw's rag-mcp", tmp_path)["mcp"].json["mcpServers"]["sourcebook"]
    store = entry["args"][entry["args"].index("--store") + 1]
    assert "14 days" in cli("search", "refund", "--mode", "lexical", "--store", store).out
    assert (old / "rag.db").read_text() == (old / "bm25" / "documents").read_text() == "theirs"


def test_from_swarmvault(follow, cli, tmp_path):
    def page(kind, text):
        return f"---\npage_id: {kind}:old\nkind: {kind}\ntitle: Old\nsource_ids:\n  - fees-0a1b\n---\n{text}"

    ids = ("seedNodeIds", "seedPageIds", "visitedNodeIds", "visitedEdgeIds", "hyperedgeIds", "pageIds")
    walk = {key: [] for key in (*ids, "communities", "matches")}
    kept = {"title": "Old", "goal": "Cut the refund time", "createdAt": THEN, "artifactPath": "/gone/a.json"}
    item = {
        "id": "page:a",
        "kind": "page",
        "title": "Fees",
        "reason": "search",
        "score": 92,
        "excerpt": "Old",
    }
    pack = kept | {"id": "pack", "format": "markdown", "budgetTokens": 8000, "items": [item]}
    pack["graphQuery"] = walk | {"question": "refund", "traversal": "bfs", "summary": ""}
    task = kept | {"id": "task", "status": "active", "updatedAt": THEN, "contextPackIds": ["pack"]}
    task["decisions"] = [{"id": "decision:1", "text": "Ask Finance first", "createdAt": THEN}]
    write(
        tmp_path / "vault",
        {
            "swarmvault.config.json": '{"providers": {"local": {"type": "heuristic"}}}',
            "raw/sources/fees-0a1b.md": FEES,
            "wiki/index.md": page("index", "The old index."),
            "wiki/outputs/refunds.md": page("output", "Two weeks."),
            "wiki/insights/idea.md": "Pay sooner.",
            "wiki/context/pack.md": "The pack.",
            "wiki/memory/tasks/task.md": "The task.",
            "state/approvals/compile-1/manifest.json": "{}",
            "state/context-packs/pack.json": json.dumps(pack),
            "state/memory/tasks/task.json": json.dumps(task),
        },
    )
    assert "Cut the refund time" in follow("SwarmVault", tmp_path / "vault")["task"].out
    resumed = cli("task", "resume", "task").out
    assert "Ask Finance first" in resumed and "Fees" in resumed
    assert cli("compile", "--json").json["conflicts"] == [] == cli("review", "--json").json
    assert "stale_page wiki/outputs/refunds.md" in cli("lint").out


def test_from_swarmkit(follow, tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "librarian", tmp_path / "workspace")
    theirs = iter(["[python, servers/search.py]", "[swarmkit, docs-reader, --workspace, knowledge/docs]"])
    workspace = re.sub(r"\[sourcebook, .*", lambda _: next(theirs), (folder / "workspace.yaml").read_text())
    write(folder, {"workspace.yaml": workspace, "knowledge/docs/meals.md": "The meal limit is $65 a day."})
    printed = follow("SwarmKit", folder)
    assert "server.translated" in printed["validate"].out and "$65" in printed["run"].out
    assert "What is the meal limit?" in printed["logs"].out


def test_from_aria(follow, tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "support-agent", tmp_path / "aria")
    run = follow("Aria", folder)["run"]
    assert "docs/runbooks.md#" in run.out and "guardrail: passed" in run.err
