"""Staged changes: their diffs, and what accepting and rejecting them does."""

import pytest
from support.folders import traces
from support.vaults import ACME, APART, append, pages_of, vanish

from sourcebook.errors import InvalidArgumentError, NotFoundError, StoreError
from sourcebook.vault.compiler.approvals import bundle_folder, list_approvals, read_approval, review_decision
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.wiki.page_search import search_pages
from sourcebook.vault.wiki.page_views import review_of, wiki_state

ACME_PAGE = "entities/acme.md"


@pytest.fixture
def vault(vault_with):
    vault = vault_with(ACME)
    compile_vault(vault)
    vault.book.put("acme/offices.md", f"Acme has a workshop in Bergen.{APART}Bergen is wet.")
    return vault


def test_staging_changes_nothing_live_and_accepting_equals_a_compile(vault):
    vanish(vault, "zephyr.md")
    before, graph = pages_of(vault), vault.graph_path.read_bytes()
    name = compile_vault(vault, approve=True).approval_id
    assert (pages_of(vault), vault.graph_path.read_bytes()) == (before, graph)
    assert compile_vault(vault, approve=True).approval_id == name
    entries = {entry.path: entry for entry in read_approval(vault, name).entries}
    assert {entry.change_type for entry in entries.values()} == {"create", "update", "delete"}
    acme = entries[ACME_PAGE]
    assert (
        "\n-> Acme has a workshop in Tromsø" in acme.diff
        and "\n+> Acme has a workshop in Bergen" in acme.diff
    )
    assert "source_hashes" in [change.key for change in acme.structured_diff.frontmatter_changes]
    decided = review_decision(vault, name, "accept", notes="Fine.")
    assert (decided.accepted_count, decided.pending_count, decided.notes) == (len(entries), 0, "Fine.")
    accepted = vault.graph_path.read_bytes()
    assert compile_vault(vault).changed_pages == [] and vault.graph_path.read_bytes() == accepted


def test_a_page_that_is_not_accepted_stays_out_of_the_wiki_and_the_graph(vault):
    before = pages_of(vault)
    name = compile_vault(vault, approve=True).approval_id
    assert review_decision(vault, name, "reject", ["entity:bergen"]).rejected_count == 1
    assert pages_of(vault) == before
    assert review_decision(vault, name, "accept", [ACME_PAGE]).updated_entries == ["entity:acme"]
    assert "Bergen" in pages_of(vault)[ACME_PAGE]
    nodes = {node.id for node in current_graph(vault).nodes}
    assert "entity:bergen" not in nodes and "broken_link" not in {one.code for one in lint_vault(vault)}
    review_decision(vault, name, "accept")
    graph = current_graph(vault)
    assert {page.path for page in graph.pages} == {path for path in pages_of(vault) if path.endswith(".md")}
    assert "entity:bergen" not in {node.id for node in graph.nodes} and lint_vault(vault) == []


@pytest.mark.parametrize("approve", [False, True])
def test_a_rejection_holds_until_its_source_changes_and_keeps_its_diff(vault, approve):
    name = compile_vault(vault, approve=True).approval_id
    assert wiki_state(vault).changed_documents == 1
    review_decision(vault, name, "reject")
    result = compile_vault(vault, approve)
    assert (result.changed_pages, result.approval_id, wiki_state(vault).changed_documents) == ([], None, 0)
    assert traces(vault.wiki, "bergen") == []
    assert all("Bergen" in entry.diff for entry in read_approval(vault, name).entries)
    vault.book.put("acme/offices.md", "Acme has a workshop in Bergen now.")
    assert ACME_PAGE in compile_vault(vault, approve).changed_pages


def test_links_arrive_with_the_page_that_they_lead_to(vault):
    name = compile_vault(vault, approve=True).approval_id
    review_decision(vault, name, "accept", [ACME_PAGE])
    assert "entities/bergen" not in "".join(pages_of(vault).values())
    review_decision(vault, name, "accept")
    assert all("[[entities/bergen|" in pages_of(vault)[path] for path in (ACME_PAGE, "index.md"))
    assert compile_vault(vault).changed_pages == []


def test_the_changed_words_are_marked(vault):
    compile_vault(vault)
    vault.book.put("acme/history.md", ACME["acme/history.md"].replace("seventeen", "1,200"))
    name = compile_vault(vault, approve=True).approval_id
    for entry in review_of(vault, name, 0, 9).entries:
        lines = (line for hunk in entry.hunks for line in hunk.lines if line.parts)
        assert ["".join(line.parts[1::2]) for line in lines][:2] == ["seventeen", "1,200"]


@pytest.mark.parametrize(
    "meanwhile",
    [lambda vault: append(vault, ACME_PAGE, "Mine."), lambda vault: vanish(vault, "acme/offices.md")],
)
def test_a_conflict_accepts_nothing(vault, meanwhile):
    name = compile_vault(vault, approve=True).approval_id
    meanwhile(vault)
    before = pages_of(vault)
    with pytest.raises(InvalidArgumentError, match="Conflict"):
        review_decision(vault, name, "accept")
    assert pages_of(vault) == before and list_approvals(vault)[0].accepted_count == 0


@pytest.mark.parametrize("left", ["", '{"nodes": ['])
def test_a_damaged_staged_graph_accepts_nothing_and_can_be_staged_again(vault, left):
    name, before = compile_vault(vault, approve=True).approval_id, pages_of(vault)
    (bundle_folder(vault, name) / "state" / "graph.json").write_text(left, "utf-8")
    with pytest.raises(StoreError, match="compile --approve"):
        review_decision(vault, name, "accept")
    assert pages_of(vault) == before
    review_decision(vault, compile_vault(vault, approve=True).approval_id, "accept")
    assert "Bergen" in pages_of(vault)[ACME_PAGE]


def test_texts_that_a_killed_compile_staged_go_with_the_next_one(vault):
    folder = bundle_folder(vault, compile_vault(vault, approve=True).approval_id)
    (folder / "manifest.json").unlink()
    assert traces(folder, "bergen")
    vault.book.delete("acme/offices.md")
    compile_vault(vault)
    assert traces(vault.state, "bergen") == []


def test_accepting_over_a_hand_edit_keeps_a_copy(vault):
    append(vault, ACME_PAGE, "Mine.\n")
    name = compile_vault(vault).approval_id
    [entry] = read_approval(vault, name).entries
    assert entry.edited_by_hand and "\n-Mine." in entry.diff
    review_decision(vault, name, "accept")
    assert "Bergen" in pages_of(vault)[ACME_PAGE] and compile_vault(vault).conflicts == []
    assert (bundle_folder(vault, name) / "replaced" / ACME_PAGE).read_text("utf-8").endswith("Mine.\n")


def test_a_rejected_overwrite_is_not_asked_again(vault):
    append(vault, ACME_PAGE, "Mine.\n")
    review_decision(vault, compile_vault(vault).approval_id, "reject")
    assert compile_vault(vault).conflicts == [ACME_PAGE]
    assert [bundle.pending_count for bundle in list_approvals(vault)] == [0]


def test_a_later_compile_supersedes_a_bundle(vault):
    name = compile_vault(vault, approve=True).approval_id
    compile_vault(vault)
    with pytest.raises(NotFoundError, match="superseded"):
        review_decision(vault, name, "accept")
    [bundle] = list_approvals(vault)
    assert (bundle.superseded_count, bundle.rejected_count) == (bundle.entry_count, 0)


def test_a_search_does_not_publish_a_first_compile_that_waits(vault_with):
    vault = vault_with(ACME)
    name = compile_vault(vault, approve=True).approval_id
    assert search_pages(vault, "Acme") == [] and not vault.graph_path.exists()
    review_decision(vault, name, "accept")
    assert search_pages(vault, "Acme")[0].path == ACME_PAGE


def test_wrong_names_are_errors(vault):
    name = compile_vault(vault, approve=True).approval_id
    for unknown in ("nothing", "../..", f"../approvals/{name}/wiki"):
        with pytest.raises(NotFoundError, match="not found"):
            read_approval(vault, unknown)
    with pytest.raises(NotFoundError, match="concept:nothing"):
        review_decision(vault, name, "accept", [ACME_PAGE, "concept:nothing"])
    with pytest.raises(InvalidArgumentError, match="accept or reject"):
        review_decision(vault, name, "maybe")
