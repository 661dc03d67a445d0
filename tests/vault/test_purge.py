"""A purged document leaves no text in the store or in what the vault generated. Saved work stays."""

import shutil

import pytest
from support.folders import open_book, traces, write
from support.vaults import ACME, APART, append, pages_of
from typer.testing import CliRunner

from sourcebook.interfaces.cli import app
from sourcebook.vault import Vault
from sourcebook.vault.compiler.approvals import list_approvals, review_decision
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.health import doctor_vault
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.names import source_id_of
from sourcebook.vault.packs.builder import build_context_pack
from sourcebook.vault.wiki.page_reader import read_page
from sourcebook.vault.wiki.page_search import search_pages

MARKER = "quokkat"
DEAL = "docs/deal.md"
DOCS = {
    "deal.md": "# Quokkat Deal\n\nAcme is buying Quokkat Labs. Quokkat Labs has quokkat sensors. "
    f"Refunds are paid within 30 days.{APART}Quokkat Labs is small.\n",
    "firm.md": f"Acme was founded by a locksmith.{APART}Acme sells anvils. Refunds are paid within 10 days.",
    "zephyr.md": ACME["zephyr.md"],
}


@pytest.fixture
def vault(tmp_path):
    project = tmp_path / "project"
    with open_book(project / ".sourcebook", rerank_enabled=False) as book:
        book.add(write(project / "docs", DOCS), embed=False)
        yield Vault(book, project)


def left_of(text, project):
    """The files that hold `text`, apart from the documents themselves."""
    return [name for folder in (".sourcebook", "wiki", "state") for name in traces(project / folder, text)]


def labels(vault):
    return {node.label for node in current_graph(vault).nodes if node.type == "entity"}


@pytest.mark.parametrize(
    "purge",
    [
        lambda book: book.remove(DEAL),
        lambda book: book.delete(DEAL),
        lambda book: book.delete_prefix("docs/d"),
    ],
    ids=["remove", "delete", "delete_prefix"],
)
def test_no_byte_of_a_purged_document_is_left(vault, purge):
    review_decision(vault, compile_vault(vault, approve=True).approval_id, "accept")
    assert [one.code for one in lint_vault(vault)] == ["contradiction"]
    assert search_pages(vault, MARKER) and "Quokkat Labs" in labels(vault)
    vault.book.put("more.md", "Acme has a workshop in Bergen.")
    compile_vault(vault, approve=True)
    assert {"graph.json", "manifest.json", "fts-000.sqlite", "index.md"} <= {*left_of(MARKER, vault.root)}

    purge(vault.book)
    assert left_of(MARKER, vault.root) == left_of("within 30", vault.root) == []
    assert "entities/project-zephyr.md" in pages_of(vault)

    acme = read_page(vault, "entities/acme.md").content
    assert "locksmith" in acme and "Bergen" not in acme, "what waited for a review was published"
    assert labels(vault) == {"Acme", "Project Zephyr"} and left_of(MARKER, vault.root) == []


def test_a_first_compile_that_waits_for_a_review_still_waits(vault):
    compile_vault(vault, approve=True)
    vault.book.delete(DEAL)
    assert labels(vault) == set() and left_of(MARKER, vault.root) == []
    review_decision(vault, list_approvals(vault)[0].approval_id, "accept")
    assert labels(vault) == {"Acme", "Project Zephyr"}


def test_a_redacted_version_erases_the_earlier_one(vault):
    keys = write(vault.root / "docs", {"keys.md": "Acme has a router.\n\nThe password = Hunter2Quux is set."})
    vault.book.add(keys, embed=False)
    compile_vault(vault)
    assert traces(vault.state, "Hunter2Quux")
    vault.book.add(keys, embed=False, redact=True)
    assert left_of("Hunter2Quux", vault.root) == []
    assert "has a router" in read_page(vault, "entities/acme.md").content


def test_a_wiki_is_restored_healthy_and_within_its_budget(vault):
    compile_vault(vault, max_tokens=1000)
    vault.book.delete(DEAL)
    assert doctor_vault(vault).ok and lint_vault(vault) == []
    assert compile_vault(vault, max_tokens=1000).changed_pages == [] != compile_vault(vault).changed_pages


def test_saved_work_and_hand_edits_stay_and_are_flagged(vault):
    compile_vault(vault)
    pack = build_context_pack(vault, "Who builds sensors?")
    append(vault, "entities/acme.md", "\nMy own note.\n")
    before = pages_of(vault)
    vault.book.delete(DEAL)
    saved = ["entities/acme.md", f"context/{pack.pack.id}.md"]
    assert {path: text for path, text in pages_of(vault).items() if MARKER in text} == {
        path: before[path] for path in saved if MARKER in before[path]
    }
    assert pages_of(vault)["entities/acme.md"].endswith("My own note.\n")
    found = lint_vault(vault)
    assert {one.page_path for one in found if one.code == "broken_pin"} == {
        str(vault.wiki / p) for p in saved
    }
    assert any(pack.artifact_path in one.message for one in found)
    assert "is buying" not in read_page(vault, "entities/acme.md").content
    assert {hit.path: hit.freshness for hit in search_pages(vault, "sensors")}[saved[1]] == "stale"


def test_a_delete_of_what_the_wiki_never_used_erases_nothing(vault):
    compile_vault(vault)
    before = pages_of(vault)
    for book, doc_id in ((vault.book, "scratch"), (vault.book.namespace("other"), DEAL)):
        book.put(doc_id, "A passing note.")
        assert book.delete(doc_id)
    assert pages_of(vault) == before and vault.graph_path.exists()


def test_a_copied_project_purges_its_own_wiki_and_never_the_originals(vault, tmp_path):
    outside = Vault(vault.book, tmp_path / "outside")
    compile_vault(vault), compile_vault(outside)
    before = pages_of(vault), pages_of(outside)
    vault.book.close()
    copy = shutil.copytree(vault.root, tmp_path / "copy")
    with open_book(copy / ".sourcebook") as book:
        book.delete(DEAL)
    assert left_of(MARKER, copy) == []
    assert (pages_of(vault), pages_of(outside)) == before

    with open_book(vault.root.rename(tmp_path / "moved") / ".sourcebook") as book:
        book.delete(DEAL)
    assert left_of(MARKER, tmp_path / "moved") == traces(outside.root, MARKER) == []


def test_a_wiki_that_the_store_has_no_record_of_is_known_once_it_is_read(vault):
    compile_vault(vault)
    shutil.rmtree(vault.book.path / "derived")
    assert read_page(vault, f"sources/{source_id_of(DEAL)}.md").title == "Quokkat Deal"
    vault.book.delete(DEAL)
    assert left_of(MARKER, vault.root) == []


def test_an_ingest_command_erases_a_secret_from_a_wiki_that_the_store_has_no_record_of(vault, monkeypatch):
    keys = write(vault.root / "docs", {"keys.md": "Acme has a router.\n\nThe password = Hunter2Quux is set."})
    vault.book.add(keys, embed=False)
    compile_vault(vault)
    shutil.rmtree(vault.book.path / "derived")
    monkeypatch.chdir(vault.root)
    assert CliRunner().invoke(app, ["add", "docs/keys.md", "--redact", "--no-embed"]).exit_code == 0
    assert left_of("Hunter2Quux", vault.root) == []
    assert "has a router" in pages_of(vault)["entities/acme.md"]


def test_another_namespace_does_not_take_over_a_wiki_that_the_store_has_no_record_of(vault, monkeypatch):
    compile_vault(vault)
    shutil.rmtree(vault.book.path / "derived")
    monkeypatch.chdir(vault.root)
    for command in (["sync", "--namespace", "other", "--no-embed"], ["remove", DEAL]):
        assert CliRunner().invoke(app, command).exit_code == 0
    assert left_of(MARKER, vault.root) == []
