"""The vault's commands, run as its pages in the manual give them."""

import re
import shlex
import shutil
from pathlib import Path

import networkx as nx
import pytest

from sourcebook.records import Health
from sourcebook.vault.checkup import with_vault_checks

DOCS = Path(__file__).parents[2] / "docs"

pytestmark = pytest.mark.usefixtures("no_models")


def test_the_manuals_commands_run(cli, tmp_path, handbook_folder):
    shutil.copytree(handbook_folder, tmp_path / "examples/handbook")
    (tmp_path / "src/sourcebook/text").mkdir(parents=True)
    (tmp_path / "src/sourcebook/text/sentences.py").write_text("PEAK = 2")
    (tmp_path / "src/billing.py").write_text("import sourcebook.text.sentences")
    text = "".join((DOCS / name).read_text() for name in ("graph.md", "packs.md"))
    printed = {}
    for name, line in re.findall(r"(?m)^(?:(\w+)=\$\()?sourcebook (.*?)\)?$", text):
        arguments = [printed.get(word, word) for word in shlex.split(line, comments=True)]
        done = cli(*arguments)
        assert done.code == 0 and done.out.strip(), (line, done.err)
        printed[f"${name}"] = printed[" ".join(arguments[:2])] = done.out.strip()
        assert arguments[0] == "add" or cli(*arguments, "--json").json
    assert "src/billing.py\t1" in printed["graph blast"] and " → " in printed["graph path"]
    assert "## Included Context" in printed["context build"] and "## Decisions" in printed["task resume"]
    cli("graph", "export")
    assert len(nx.read_graphml(tmp_path / "graph.graphml")) == cli("graph", "--json").json["counts"]["nodes"]
    pack = cli("context", "--json").json[-1]["id"]
    assert cli("context", "show", pack).out.strip() == printed["context build"]
    assert "Outcome" in cli("task", "show", printed["$task"]).out and "completed" in cli("task").out


def test_review_and_lint(cli, book, tmp_path):
    assert cli("lint").code == 1 and "No change is pending" in cli("review", "accept").err
    bundle = cli("compile", "--approve", "--json").json["approvalId"]
    assert bundle in cli("review").out and "+# Fees" in cli("review", "show").out
    assert not (tmp_path / "wiki/index.md").exists()
    first = cli("review", "show", "--json").json["entries"][0]["nextPath"]
    assert "Accepted: 1." in cli("review", "accept", first).out
    assert "Pending: 0" in cli("review", "accept").out and cli("lint") == (0, "No findings.\n", "")

    [page] = (tmp_path / "wiki/sources").glob("fees-*.md")
    page.write_text(page.read_text() + "\nMine.\n")
    book.put("fees", "A refund takes a week.", title="Fees")
    assert f"warning stale_page wiki/sources/{page.name}" in cli("lint").out
    assert f"Edited by hand, so left as it is: sources/{page.name}" in cli("compile").out
    assert "Rejected: 1" in cli("review", "reject").out and "Mine." in page.read_text()


def test_doctor_checks_a_vault_where_there_is_one(cli, book, tmp_path):
    fine = Health(True, [], [], [])
    assert with_vault_checks(book, fine, repair=True) == fine and not (tmp_path / "state").exists()
    cli("compile")
    shutil.rmtree(tmp_path / "state/retrieval")
    done = cli("doctor")
    assert done.code == 1 and "Problem (vault_retrieval)" in done.out
    assert with_vault_checks(book, fine, repair=True) == Health(True, [], [], ["the vault's retrieval"])


def test_options_before_the_command_and_refusals(cli, book, tmp_path):
    assert "There are no tasks" in cli("--store", book.path, "task", "list").out
    assert "nowhere" in cli("--store", tmp_path / "nowhere", "task", "list").err
    assert cli("task", "--json", "list").json == []
    assert cli("graph", "node", "zzz") == (1, "", "Error: Could not resolve graph target: zzz\n")
    assert cli("context", "build", "a", "--budget", "199").code == 2


def test_remove_leaves_a_whole_wiki_without_the_document(cli, book, tmp_path):
    cli("compile")
    assert cli("remove", "fees").code == 0
    pages = {path.name: path.read_text() for path in (tmp_path / "wiki").rglob("*.md")}
    assert "timers" in pages["index.md"] and not any("refund" in text for text in pages.values())
