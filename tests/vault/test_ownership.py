"""The vault writes only in folders that it made."""

import shutil
import subprocess

import pytest
from support.folders import ids, open_book, write
from support.vaults import ACME

from sourcebook.errors import InvalidArgumentError
from sourcebook.vault import Vault
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.graph.graphml import export_graphml
from sourcebook.vault.lint import lint_vault

MINE = {
    "wiki/index.md": "Acme is our firm.",
    "wiki/log.md": "On Monday we sold an anvil.",
    "wiki/concepts/anvil.md": "An anvil is heavy.",
    "state/graph.json": "{}",
    "state/analyses/q3.json": "[]",
}


@pytest.fixture
def book(tmp_path):
    with open_book(tmp_path / ".sourcebook") as opened:
        opened.put("zephyr.md", ACME["zephyr.md"])
        yield opened


def files_in(root):
    paths = (path for name in ("wiki", "state") for path in (root / name).rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_text() for path in paths}


def test_the_users_folders_are_left_alone_and_their_documents_stay(book, tmp_path):
    book.add(write(tmp_path, MINE) / "wiki", embed=False)
    before = ids(book)
    assert len(current_graph(Vault(book, tmp_path)).sources) == 4
    compile_vault(Vault(book, tmp_path)), lint_vault(Vault(book, tmp_path))
    book.sync(embed=False)
    assert ids(book) == before
    book.remove("zephyr.md")
    assert files_in(tmp_path) == MINE

    shutil.rmtree(tmp_path / "state")
    vault = Vault(book, tmp_path)
    assert (vault.wiki.name, vault.state.name) == ("sourcebook-wiki", "sourcebook-state")


def test_a_followed_folder_is_the_users_even_while_empty(book, tmp_path):
    (tmp_path / "wiki").mkdir()
    assert Vault(book, tmp_path).wiki.name == "wiki"
    book.add(tmp_path / "wiki", embed=False)
    assert Vault(book, tmp_path).wiki.name == "sourcebook-wiki"


def test_with_both_names_taken_the_error_names_the_setting(book, tmp_path):
    write(tmp_path, {"wiki": "A file.", "sourcebook-wiki/a.md": "Mine."})
    with pytest.raises(InvalidArgumentError, match="SOURCEBOOK_VAULT_OUT"):
        Vault(book, tmp_path)


def test_its_own_folders_are_known_without_their_markers_and_a_users_log_is_kept(book, tmp_path):
    compile_vault(Vault(book, tmp_path))
    for marker in tmp_path.glob("*/.sourcebookignore"):
        marker.unlink()
    write(tmp_path, {"wiki/log.md": "My diary."})
    book.put("acme.md", ACME["acme/history.md"])
    vault = Vault(book, tmp_path)
    assert (vault.wiki.name, vault.state.name) == ("wiki", "state")
    assert compile_vault(vault).changed_pages and (vault.wiki / "log.md").read_text() == "My diary."


def test_its_folders_are_private_and_git_leaves_the_caches_out(book, tmp_path):
    compile_vault(vault := Vault(book, tmp_path))
    assert vault.wiki.stat().st_mode & 0o777 == vault.state.stat().st_mode & 0o777 == 0o700
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=vault.state)
    assert listed.split() == [b".gitignore", b".sourcebookignore", b"graph.json"]


def test_an_export_replaces_only_an_earlier_export(book, tmp_path):
    graph = current_graph(Vault(book, tmp_path))
    for _ in range(2):
        export_graphml(graph, tmp_path / "graph.graphml")
    with pytest.raises(InvalidArgumentError, match="Choose another name"):
        export_graphml(graph, write(tmp_path, {"notes.md": "Mine."}) / "notes.md")
    assert (tmp_path / "notes.md").read_text() == "Mine."
