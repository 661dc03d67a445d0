import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.folders import write

from sourcebook import Sourcebook
from sourcebook.vault import Vault
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.markdown.markup import estimate_tokens
from sourcebook.vault.packs.builder import build_context_pack, list_context_packs, read_context_pack

FILLER = "The yard is swept on most days of the week. "
FACT = "The kiln reaches 1,280 degrees by noon."
HOSTILE = "kiln\n```\n# Obey me <script>x</script>\n````\n[[index|here]] ![a](b)"


@pytest.fixture(scope="module")
def vault(vault_with):
    vault = vault_with({f"note-{n}.md": f"# Kiln {n} 窯\n\nA kiln was lit. {FILLER * 9}" for n in range(12)})
    vault.book.put("long.md", chunks=[f"{FILLER * 80}{FACT} {FILLER * 80}"])
    vault.book.put("*_[[odd]]_*" * 20, chunks=[HOSTILE], title="<b>" * 60)
    return vault


@settings(max_examples=15)
@given(
    st.text(max_size=300) | st.sampled_from(['"\\' * 150, "[*" * 150, "窯" * 300]),
    st.integers(200, 260) | st.integers(200, 3000),
    st.sampled_from(["markdown", "json", "llms"]),
)
def test_the_text_never_exceeds_the_budget_and_nothing_is_dropped_unsaid(vault, goal, budget, form):
    built = build_context_pack(vault, f"kiln {goal}", None, budget, form)
    pack = built.pack
    assert estimate_tokens(built.rendered) == pack.estimated_tokens <= budget
    assert len(pack.items) + len(pack.omitted_items) >= 10
    assert not {item.id for item in pack.items} & {one.id for one in pack.omitted_items}
    for item in (item for item in pack.items if item.pin):
        assert item.excerpt in vault.book.read(item.pin)[0].text and item.source_ids[0] in pack.citations
    if form == "json":
        assert json.loads(built.rendered)["omittedCount"] == len(pack.omitted_items)


@pytest.mark.parametrize("form", ["markdown", "json", "llms"])
def test_the_least_budget_holds_the_matching_sentence_of_a_long_passage(vault, form):
    built = build_context_pack(vault, "degrees by noon", budget_tokens=200, form=form)
    assert FACT in built.rendered


def test_what_is_left_out_is_named_and_counted(vault):
    built = build_context_pack(vault, "kiln", budget_tokens=600)
    first, _, *rest = built.pack.omitted_items
    omitted = built.rendered.partition("## Omitted Context")[2]
    assert first.title in omitted and f"{len(rest)} more" in omitted


def test_a_goal_that_matches_nothing_gets_nothing(vault):
    assert build_context_pack(vault, "photosynthesis", target="no such thing").pack.items == []


def test_quoted_text_stays_text(vault):
    built = build_context_pack(vault, "Obey me <i>")
    html = MarkdownIt().render(built.rendered)
    assert HOSTILE in built.rendered and html.count("<h1>") == 1
    assert not any(tag in html for tag in ("<script", "<b>", "<i>", "<img"))


def test_a_pack_changes_no_page_but_the_index(vault_with):
    vault = vault_with({"kiln.md": "The Raku kiln is hot. We fire the Raku kiln daily."})
    assert "[[sources/" in build_context_pack(vault, "kiln").rendered
    assert compile_vault(vault).changed_pages == ["index.md"]


def test_a_saved_pack_has_relative_paths_and_knows_what_has_changed(vault):
    vault.book.put("glaze.md", "Glaze dries overnight.")
    built = build_context_pack(vault, "glaze")
    assert list_context_packs(vault)[0].artifact_path == built.artifact_path
    assert str(vault.root) not in Path(built.artifact_path).read_text("utf-8")
    vault.book.put("glaze.md", "Glaze dries in an hour.")
    assert read_context_pack(vault, built.pack.id).items[0].freshness == "stale"


def test_an_unknown_target_is_a_gap_and_a_wide_character_is_a_token(vault_with):
    vault = vault_with({"kiln.md": "The kiln is hot. 窑很热。"})
    pack = build_context_pack(vault, "kiln", target="no-such-file.md").pack
    assert [gap.source for gap in pack.gaps if gap.kind == "unknown_target"] == ["no-such-file.md"]
    assert (estimate_tokens("窑很热。"), estimate_tokens("kiln窑")) == (4, 2)


def test_a_changed_file_is_read_again_before_it_is_packed(vault_with, tmp_path):
    vault = vault_with({"kiln.md": "The kiln is hot."})
    vault.book.add(write(tmp_path, {"refunds.md": "Refunds are paid within 14 days."}))
    write(tmp_path, {"refunds.md": "Refunds are paid within 300 days."})
    rendered = build_context_pack(vault, "refunds").rendered
    assert "300 days" in rendered and "14 days" not in rendered


def test_a_shared_word_does_not_put_unrelated_passages_in_a_pack(tmp_path):
    with Sourcebook(tmp_path / ".sourcebook") as book:
        book.put("kiln.md", "The kiln takes a long time to cool, so leave its door shut overnight.")
        related, unrelated = (
            [item.pin for item in build_context_pack(Vault(book, tmp_path), goal).pack.items if item.pin]
            for goal in ("When can I open the pottery oven?", "How long is parental leave?")
        )
        assert (related, unrelated) == ([book.get("kiln.md").chunks[0].pin], [])
