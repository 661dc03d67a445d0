"""Reading, searching, linting and checking a wiki, also while it is behind the store."""

import pytest
from support.folders import write
from support.vaults import ACME, append, vanish

from sourcebook.errors import NotFoundError
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.health import doctor_retrieval, doctor_vault, rebuild_retrieval
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.markdown.markup import cite
from sourcebook.vault.names import source_id_of
from sourcebook.vault.storage import page_index
from sourcebook.vault.wiki.page_reader import list_pages, read_page, workspace_info
from sourcebook.vault.wiki.page_search import search_pages


@pytest.fixture
def vault(vault_with):
    vault = vault_with(ACME)
    compile_vault(vault)
    return vault


def paths(vault, query, **options):
    return [hit.path for hit in search_pages(vault, query, 25, **options)]


def codes(vault):
    return {(one.code, (one.related_page_ids or [""])[0]) for one in lint_vault(vault)}


def failing(vault):
    return {check.id: check.status for check in doctor_vault(vault).checks if check.status != "ok"}


def test_a_deleted_source_is_not_served_even_before_the_next_compile(vault):
    vanish(vault, "zephyr.md", "acme/offices.md")
    with pytest.raises(NotFoundError, match="Page not found"):
        read_page(vault, "entities/project-zephyr.md")
    acme = read_page(vault, "entities/acme.md")
    assert acme.frontmatter["freshness"] == "stale" and "locksmith" in acme.content
    assert "Tromsø" not in acme.content and "Zephyr" not in read_page(vault, "index.md").content
    assert paths(vault, "Zephyr turbine Tromsø") == []
    assert "Project Zephyr" not in [node.label for node in current_graph(vault).nodes]
    assert not any("Zephyr" in page.title for page in list_pages(vault))


def test_search_ranks_the_named_page_first_and_marks_the_words(vault):
    [first, *others] = search_pages(vault, "project zephyr")
    assert first.page_id == "entity:project-zephyr" and "[Zephyr]" in first.snippet
    assert others and all(first.rank <= hit.rank < 0 for hit in others)
    assert paths(vault, "locksmiht") == paths(vault, "locksmiths") != []
    assert paths(vault, 'NOT "( * -') == []


def test_search_reads_a_sources_whole_text_and_a_saved_page_at_once(vault):
    vault.book.put("run.md", "The script is short enough to read.\n\n```\nfrobnicate_all --now\n```")
    compile_vault(vault)
    write(vault.wiki, {"outputs/mine.md": "# Mine\n\n今天玩成语接龙游戏 with DEC-0054."})
    assert paths(vault, "frobnicate_all") == [f"sources/{source_id_of('run.md')}.md"]
    assert paths(vault, "成语") == paths(vault, "DEC-0054") == ["outputs/mine.md"]
    assert "[成语]" in search_pages(vault, "成语")[0].snippet
    assert workspace_info(vault).page_count == len(current_graph(vault).pages) + 1


def test_a_search_within_one_document_shows_no_other(vault):
    hits = search_pages(vault, "Acme", 25, doc_id="acme/history.md")
    assert hits and all("Tromsø" not in read_page(vault, hit.path).content for hit in hits)


def test_nothing_outside_the_wiki_is_read(vault, tmp_path):
    secret = write(tmp_path / "outside", {"secret.md": "The password is swordfish."}) / "secret.md"
    (vault.wiki / "link.md").symlink_to(secret)
    (vault.wiki / "folder").symlink_to(secret.parent)
    for path in (
        "link.md",
        "folder/secret.md",
        "../../outside/secret.md",
        str(secret),
        "../state/graph.json",
    ):
        with pytest.raises(NotFoundError):
            read_page(vault, path)
    assert paths(vault, "swordfish") == []


def test_lint_follows_sources_pins_and_edits(vault):
    assert codes(vault) == set()
    [kept, lost] = (vault.book.get(name).chunks[0].pin for name in ("acme/history.md", "zephyr.md"))
    write(vault.wiki, {"notes/mine.md": f"Old {cite(kept)}\n\nGone {cite(lost)}\n\n[[nowhere]] [[acme]]"})
    write(
        vault.wiki,
        {"outputs/alone.md": "---\npage_id: output:alone\nkind: output\n---\n## Claims\n\n- Said.\n"},
    )
    append(vault, "index.md", "Mine.\n")
    vanish(vault, "zephyr.md")
    vault.book.put("acme/history.md", chunks=["A new opening.", ACME["acme/history.md"]])
    vault.book.put("new.md", "Nothing much.")
    assert codes(vault) >= {
        ("stale_page", "entity:project-zephyr"),
        ("stale_page", "entity:acme"),
        ("broken_pin", "insight:notes/mine"),
        ("moved_pin", "insight:notes/mine"),
        ("broken_link", "insight:notes/mine"),
        ("uncited_claims", "output:alone"),
        ("orphan_page", "output:alone"),
        ("edited_page", "index"),
        ("uncompiled", ""),
    }
    assert ("stale_page", f"source:{source_id_of('acme/offices.md')}") not in codes(vault)


def test_a_changed_schema_file_makes_pages_stale_until_the_next_compile(vault):
    vault.schema_path.write_text("Write briefly.")
    assert ("stale_page", "entity:acme") in codes(vault)
    compile_vault(vault)
    assert codes(vault) == set()


def test_before_a_compile(vault_with):
    vault = vault_with(ACME)
    assert codes(vault) == {("graph_missing", "")}
    assert failing(vault)["graph"] == "error" and doctor_vault(vault).recommendations[0].priority == "high"
    with pytest.raises(NotFoundError, match="compile"):
        rebuild_retrieval(vault)
    assert not vault.wiki.exists()


def test_doctor_finds_each_fault_and_repairs_the_index(vault):
    assert doctor_vault(vault).ok
    for damage in (lambda path: path.unlink(), lambda path: path.write_text("junk" * 999)):
        damage(page_index.path_of(vault))
        assert failing(vault) == {"retrieval": "warning"} and doctor_retrieval(vault).actions == ["rebuild"]
        assert doctor_vault(vault, repair=True).repaired == ["retrieval"] and doctor_vault(vault).ok
    vanish(vault, "zephyr.md")
    compile_vault(vault, approve=True)
    assert failing(vault) == {"review": "warning", "watch": "warning"}
