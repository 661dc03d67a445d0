"""Compile: what it writes, and that it does so once, from the documents alone."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from support.folders import ids, open_book, traces, write
from support.vaults import ACME, APART, append, pages_of, vanish

from sourcebook.core.inventory import Inventory
from sourcebook.errors import InvalidArgumentError, OutsideRootsError, ReadError, StoreError
from sourcebook.text.inline import visible_text
from sourcebook.vault import Vault
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.markdown.markup import estimate_tokens, links_in, pins_in
from sourcebook.vault.markdown.page_file import parse, with_frontmatter
from sourcebook.vault.names import source_id_of
from sourcebook.vault.sources import ingest_input, list_sources


@pytest.fixture(scope="module")
def handbook(tmp_path_factory, handbook_folder):
    with open_book(tmp_path_factory.mktemp("store")) as opened:
        opened.add(handbook_folder)
        yield opened


@pytest.fixture
def book(tmp_path):
    with open_book(tmp_path / "store") as opened:
        yield opened


@pytest.fixture
def vault(vault_with):
    return vault_with(ACME)


def letters(text):
    return "".join(filter(str.isalnum, text))


def test_every_quotation_is_from_the_passage_that_it_pins(handbook, tmp_path):
    vault = Vault(handbook, tmp_path)
    compile_vault(vault)
    bodies = (parse(text)[1] for text in pages_of(vault).values())
    quotations = [block for body in bodies for block in body.split("\n\n") if block.startswith(">")]
    assert len(quotations) > 60
    for quotation in quotations:
        *lines, citation = quotation.splitlines()
        [passage] = handbook.read(*pins_in(citation))
        for line in lines:
            assert letters(line) in letters(visible_text(passage.text)), line
    assert lint_vault(vault) == []


def test_frontmatter_is_yaml_and_backlinks_answer_links(handbook, tmp_path):
    vault = Vault(handbook, tmp_path)
    compile_vault(vault)
    texts = {path: text for path, text in pages_of(vault).items() if path.endswith(".md")}
    fields = {path: yaml.safe_load(text.split("---\n")[1]) for path, text in texts.items()}
    assert {page.path for page in current_graph(vault).pages} == texts.keys()
    for path, text in texts.items():
        assert fields[path] == parse(text)[0]
        for target in links_in(text) if fields[path]["kind"] != "community_summary" else ():
            assert fields[path]["page_id"] in fields[target]["backlinks"]


def test_a_second_compile_writes_nothing_and_analyses_nothing(vault):
    def files():
        return {
            p: p.stat().st_mtime_ns
            for p in vault.out.glob("[ws]*/**/*")
            if p.is_file() and p.suffix != ".lock"
        }

    assert compile_vault(vault).changed_pages
    before = files()
    assert compile_vault(vault).changed_pages == []
    assert files() == before
    vault.book.put("zephyr.md", ACME["zephyr.md"].replace("spring", "autumn"))
    changed = compile_vault(vault).changed_pages
    assert "entities/project-zephyr.md" in changed and "entities/acme.md" not in changed
    analysed = [p.stem for p, time in files().items() if p.parent.name == "analyses" and time != before[p]]
    assert analysed == [source_id_of("zephyr.md")]


def test_compiling_step_by_step_equals_compiling_at_once(vault, tmp_path):
    compile_vault(vault)
    vault.book.put("beta.md", "Beta Labs buys anvils from Acme. Beta Labs is in Tromsø.")
    compile_vault(vault)
    vanish(vault, "zephyr.md")
    compile_vault(vault)
    fresh = Vault(vault.book, tmp_path / "fresh")
    compile_vault(fresh)
    assert pages_of(fresh).keys() == pages_of(vault).keys()
    assert [parse(text)[1] for _, text in sorted(pages_of(fresh).items())] == [
        parse(text)[1] for _, text in sorted(pages_of(vault).items())
    ]
    assert current_graph(fresh).nodes == current_graph(vault).nodes


def test_files_of_one_name_stay_apart_and_two_builds_are_identical(book, tmp_path):
    readme = "# Readme\n\n## Setup\n\nThe installer needs a {0} licence. Ask for a {0} licence early.\n"
    book.add(
        write(tmp_path / "docs", {"a/README.md": readme.format("gold"), "b/README.md": readme.format("tin")})
    )
    one, other = Vault(book, tmp_path / "one"), Vault(book, tmp_path / "other")
    compile_vault(one), compile_vault(other)
    pages = pages_of(one)
    assert pages == pages_of(other) and one.graph_path.read_bytes() == other.graph_path.read_bytes()
    for folder, own, foreign in (("a", "gold", "tin"), ("b", "tin", "gold")):
        page = pages[f"sources/{source_id_of(f'docs/{folder}/README.md')}.md"]
        assert f"{own} licence" in page and f"{foreign} licence" not in page
        assert f"Readme (docs/{folder}/README.md)" in pages["index.md"]


def test_a_deleted_source_leaves_no_trace_in_the_vault(vault):
    compile_vault(vault)
    assert "Tromsø" in pages_of(vault)["entities/acme.md"] and traces(vault.state, "walrus")
    vault.book.put("acme/history.md", ACME["acme/history.md"] + APART + "Acme is old.")
    vault.book.put("zephyr.md", ACME["zephyr.md"] + " The turbine is blue.")
    compile_vault(vault, approve=True)
    vanish(vault, "acme/offices.md", "zephyr.md")
    compile_vault(vault)
    assert "locksmith" in pages_of(vault)["entities/acme.md"]
    assert traces(vault.wiki, "zephyr") == traces(vault.wiki, "walrus") == []
    assert traces(vault.state, "walrus") == traces(vault.state, "spring") == []


def test_a_hand_edit_survives_and_is_reported_once_the_page_would_change(vault):
    compile_vault(vault)
    append(vault, "entities/acme.md", "\nMy own note.\n")
    append(vault, "entities/project-zephyr.md", "\nAnother note.\n")
    assert compile_vault(vault).conflicts == []
    vault.book.put("acme/offices.md", "Acme has a workshop in Bergen.")
    vault.book.delete("zephyr.md")
    result = compile_vault(vault)
    assert result.conflicts == ["entities/acme.md", "entities/project-zephyr.md"]
    assert all("note." in pages_of(vault)[path] for path in result.conflicts)
    assert compile_vault(vault).approval_id == result.approval_id is not None


def test_line_endings_are_no_edit_and_files_of_the_users_own_are_kept(vault):
    write(vault.wiki, {"index.md": "# Mine\n", "concepts/mine.md": "# Also mine\n"})
    assert compile_vault(vault).conflicts == ["index.md"]
    page = vault.wiki / "entities" / "acme.md"
    page.write_bytes(b"\xef\xbb\xbf" + page.read_bytes().replace(b"\n", b"\r\n"))
    vault.book.put("acme/offices.md", "Acme has a workshop in Bergen.")
    assert "entities/acme.md" in compile_vault(vault).changed_pages
    assert (pages_of(vault)["index.md"], pages_of(vault)["concepts/mine.md"]) == ("# Mine\n", "# Also mine\n")


def test_a_budget_trims_only_what_compile_can_write_again(handbook, tmp_path):
    vault = Vault(handbook, tmp_path)
    whole = compile_vault(vault).page_count
    write(vault.wiki, {"outputs/mine.md": "# Mine\n\nKeep this.\n"})
    before = pages_of(vault)
    assert compile_vault(vault, approve=True, max_tokens=6000).staged and pages_of(vault) == before
    stats = compile_vault(vault, max_tokens=6000).token_stats
    pages = {path: text for path, text in pages_of(vault).items() if path.endswith(".md")}
    assert 3000 < sum(map(estimate_tokens, pages.values())) <= 6000 < stats.estimated_tokens
    assert (stats.pages_kept, stats.pages_dropped) == (len(pages), whole + 1 - len(pages))
    graph = current_graph(vault)
    assert "outputs/mine.md" in pages and {page.path for page in graph.pages} == pages.keys()
    assert {node.page_id for node in graph.nodes} <= {None, *(page.id for page in graph.pages)}
    assert "broken_link" not in {finding.code for finding in lint_vault(vault)}
    assert compile_vault(vault, max_tokens=6000).changed_pages == []
    assert compile_vault(vault).page_count == whole + 1
    with pytest.raises(InvalidArgumentError, match="maxTokens"):
        compile_vault(vault, max_tokens=999)


def test_what_the_vault_wrote_is_never_evidence(book, tmp_path):
    root = write(
        tmp_path / "root",
        {
            "acme.md": ACME["zephyr.md"],
        },
    )
    book.add(root)
    vault = Vault(book, root)
    compile_vault(vault)
    write(vault.wiki, {"own.md": "A page of my own."})
    write(vault.wiki, {"outputs/answer.md": with_frontmatter({"kind": "output"}, "Acme is a planet.")})
    assert (book.sync().failed, book.add(root).failed) == ([], [])
    copy = shutil.copy(vault.wiki / "outputs" / "answer.md", tmp_path)
    for target in (vault.wiki / "entities", vault.wiki / "outputs" / "answer.md", copy):
        assert "never evidence" in book.add(target).failed[0].reason
    with pytest.raises(ReadError, match="never evidence"):
        ingest_input(vault, "wiki/index.md")
    assert ids(book) == ["root/acme.md", "root/wiki/own.md"]


def test_markup_in_a_document_stays_text(book, tmp_path):
    text = "Acme is <script>alert(1)</script> and [[secret|a link]] with ![x](http://example.org) #tag here."
    book.put("a]]b|c.md", text, title='x"\n---\nkind: [[y]] <b>')
    vault = Vault(book, tmp_path)
    compile_vault(vault)
    for path, page in pages_of(vault).items():
        if path.endswith(".md"):
            assert parse(page)[0]["checksum"] and "secret.md" not in links_in(page)
            assert "<" not in page.replace("\\<", "") and "![" not in page
    assert lint_vault(vault) == []


def test_compiles_at_once_agree_and_damaged_state_is_written_anew(vault):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: compile_vault(Vault(vault.book, vault.root)), range(4)))
    assert sum(bool(result.changed_pages) for result in results) == 1
    before = pages_of(vault)
    for path in [vault.graph_path, *vault.state.glob("analyses/*"), *vault.state.glob("retrieval/*")]:
        path.write_text("{ damaged")
    with pytest.raises(StoreError, match="sourcebook compile"):
        current_graph(vault)
    assert compile_vault(vault).changed_pages == [] and pages_of(vault) == before
    assert current_graph(vault).nodes


@pytest.mark.parametrize("meanwhile", [None, "The goal of Project Zephyr is a loud kite."])
def test_a_document_written_during_a_compile_is_not_taken_for_its_old_version(vault, monkeypatch, meanwhile):
    book, listed = vault.book, Inventory.versions

    def overtaken(inventory):
        versions = listed(inventory)
        monkeypatch.undo()
        book.put("zephyr.md", meanwhile) if meanwhile else book.delete("zephyr.md")
        return versions

    monkeypatch.setattr(Inventory, "versions", overtaken)
    assert [gap.source for gap in compile_vault(vault).gaps] == ["zephyr.md"]
    assert traces(vault.wiki, "kite") == []
    book.put("zephyr.md", ACME["zephyr.md"])
    assert compile_vault(vault).gaps == []
    assert "silent turbine" in pages_of(vault)["entities/project-zephyr.md"]


@pytest.mark.parametrize("approve", [False, True])
def test_drafts_that_a_killed_compile_left_go_with_the_next_one(vault, monkeypatch, approve):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", shutil.copyfile)
        compile_vault(vault, approve)
    assert {"wiki", "state", "entities", "analyses"} <= {one.parent.name for one in vault.out.rglob(".*.tmp")}
    compile_vault(vault)
    assert {one.parent.name for one in vault.out.rglob(".*.tmp")} <= {"sessions"}


def test_a_file_that_cannot_be_deleted_is_named(vault):
    (vault.state / "retrieval" / "fts-000.sqlite").mkdir(parents=True)
    with pytest.raises(StoreError, match=r"Cannot delete .*fts-000"):
        compile_vault(vault)


def test_nothing_is_written_through_a_link_that_leads_out(vault, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    vault.wiki.mkdir(parents=True)
    (vault.wiki / "entities").symlink_to(outside)
    with pytest.raises(OutsideRootsError):
        compile_vault(vault)
    assert list(outside.iterdir()) == []


def test_an_empty_store_compiles_and_unread_files_are_gaps(book, tmp_path):
    vault = Vault(book, tmp_path / "vault")
    assert compile_vault(vault).source_count == 0 and compile_vault(vault).changed_pages == []
    book.add(
        write(tmp_path / "docs", {"broken.pdf": b"%PDF-1.4 no", "go.mod": "module a", "a.py": "import b\n"})
    )
    result = compile_vault(vault)
    assert [gap.source for gap in result.gaps] == [str(tmp_path / "docs" / "broken.pdf")]
    assert f"code/{source_id_of('docs/a.py')}.md" in result.changed_pages


def test_ingest_input_sorts_files_and_redacts(book, tmp_path):
    vault = Vault(book, write(tmp_path / "root", {"a.md": "# Keys\n\nThe key is AKIAIOSFODNN7EXAMPLE.\n"}))
    first = ingest_input(vault, "a.md")
    [source] = first.created
    assert (source.title, source.source_kind, source.mime_type) == ("Keys", "markdown", "text/markdown")
    assert first.redactions[0].to_dict()["matches"] == [{"patternId": "aws_access_key_id", "count": 1}]
    assert ingest_input(vault, "a.md").unchanged == [source] == list_sources(vault)
    (vault.root / "copy.md").write_bytes((vault.root / "a.md").read_bytes())
    assert ingest_input(vault, "copy.md").unchanged == [source] == list_sources(vault)
    write(vault.root, {"a.md": "# Keys\n\nThere are none.\n"})
    [updated] = ingest_input(vault, "a.md").updated
    assert updated.source_id == source.source_id and updated.content_hash != source.content_hash
