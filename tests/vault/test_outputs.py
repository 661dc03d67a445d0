import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support.manual import blocks

from sourcebook import Sourcebook
from sourcebook.records import Answer, Gap
from sourcebook.settings import load_settings
from sourcebook.vault import Vault
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.markdown.markup import links_in, pins_in
from sourcebook.vault.markdown.page_file import parse
from sourcebook.vault.names import source_id_of
from sourcebook.vault.outputs import texts
from sourcebook.vault.outputs.figures import chart_of
from sourcebook.vault.outputs.saving import query_vault
from sourcebook.vault.outputs.svg import draw_answer, draw_chart
from sourcebook.vault.packs.builder import build_context_pack, read_context_pack
from sourcebook.vault.wiki.page_reader import read_page

QUESTION = "How long does a refund take?"
HOSTILE = '<script>a</script> ]]> <!-- _class: x --> ![b](c) [[index]] & "\x0b"\n\n---\n\n# Big'
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    root = tmp_path_factory.mktemp("outputs")
    with Sourcebook(root / ".sourcebook", settings=load_settings(root=root)) as book:
        book.put("a.pdf", "A refund takes 10 days.", title="Shop")
        book.put("b.pdf", "A refund takes 30 days.", title="Market")
        yield Vault(book)


@pytest.fixture(scope="module")
def quoting(vault_with):
    """Stores a passage, and gives the answer that quotes it: whole, or the line with `part` in it."""
    book = vault_with({"other": "Text."}).book

    def answer(text, part=None, title=""):
        book.put("t", chunks=[text], title=title)
        quote = next(line for line in text.split("\n") if part in line) if part else text
        return book, Answer("answered", f"{quote}\n\n[t#0]", [replace(book.read("t#0")[0], quote=quote)])

    return answer


@pytest.mark.parametrize("form", ["markdown", "report", "slides", "chart", "image"])
def test_each_format_cites_the_selected_file_alone(vault, form):
    output = query_vault(vault, QUESTION, form=form, doc_id="a.pdf")
    page = Path(output.saved_path).read_text("utf-8")
    files = {asset.role: (vault.wiki / asset.path).read_text("utf-8") for asset in output.output_assets}
    everything = "".join([output.to_json(), page, *files.values()])
    assert "10 days" in output.answer and "30 days" not in everything
    assert pins_in(page) == output.pins and output.citations == [source_id_of("a.pdf")]
    assert parse(page)[0].get("marp", False) == ("marp: true" in output.answer) == (form == "slides")
    assert files.keys() == ({"primary", "manifest"} if form in ("chart", "image") else set())
    if files:
        drawn = " ".join(ElementTree.fromstring(files["primary"]).itertext())
        assert "Shop" in drawn and ("10 days" in drawn) == (form == "image")
        assert json.loads(files["manifest"])["question"] == QUESTION


def test_saving_overwrites_nothing_and_may_be_declined(vault):
    first, second = (query_vault(vault, "What is a prime number?") for _ in range(2))
    assert (first.status, first.citations, second.saved_page_id) == (
        "not_covered",
        [],
        f"{first.saved_page_id}-2",
    )
    before = sorted(vault.wiki.rglob("*"))
    unsaved = query_vault(vault, "What is a prime number?", save=False, form="image")
    assert (unsaved.saved, unsaved.saved_path, unsaved.output_assets) == (False, None, [])
    assert sorted(vault.wiki.rglob("*")) == before


def test_a_saved_answer_and_a_pack_outlive_their_source_but_not_as_evidence(vault):
    question = "When does the boathouse lease end?"
    vault.book.put("c.md", "The boathouse lease ends in March.")
    saved, pack = query_vault(vault, question), build_context_pack(vault, "boathouse lease").pack
    vault.book.delete("c.md")
    compile_vault(vault)
    assert "March" not in query_vault(vault, question, save=False).to_json()
    flagged = {one.page_path for one in lint_vault(vault) if one.code == "broken_pin"}
    for path in (saved.saved_path, pack.markdown_path):
        page = read_page(vault, Path(path).relative_to(vault.wiki).as_posix())
        assert "March" in page.content and page.frontmatter["freshness"] == "stale" and path in flagged
    assert "stale" in [item.freshness for item in read_context_pack(vault, pack.id).items]


def test_a_pack_outlasts_a_rename_a_rewording_and_the_wrong_store(vault_with):
    vault = vault_with({"a.md": "The kiln is hot.", "b.md": "The kiln is blue."})
    page = Path(build_context_pack(vault, "kiln").markdown_path)
    before = page.read_text("utf-8")
    compile_vault(Vault(vault_with({}).book, vault.root))
    vault.book.put("moved.md", "The kiln is hot."), vault.book.delete("a.md")
    vault.book.put("b.md", "The kiln is red.")
    compile_vault(vault)
    assert page.read_text("utf-8") == before
    assert read_page(vault, f"context/{page.name}").frontmatter["freshness"] == "stale"


@pytest.mark.parametrize(
    ("question", "rows", "expected"),
    [
        ("price of b", "Item|Stock|Price a|3|$1.5k b|4|$900", {"a": 1500, "b": 900}),
        ("wait of b", "Item|Wait a|2_weeks b|7_days c|n/a", {"a": 2, "b": 1}),
        ("profit b", "Item|2023|2024 a|1|2 b|(1,200)|$300", {"2023": -1200, "2024": 300}),
        ("sales b", "Year|Sales|Note 2023|5%|a 2024|-2.5%|b", {"2023": 5, "2024": -2.5}),
        # Nothing here is a series of figures, so the chart is of the evidence.
        ("due b", "Item|Due a|2027-03-31 b|2027-06-15", {"t": 1}),
        ("limit b", "Item|Limit a|Up_to_$500 b|$501_to_$5,000", {"t": 1}),
        ("value b", "Item|Value a|5_days b|$20", {"t": 1}),
        ("version b", "Item|Version a|1.2.3 b|10.0.1", {"t": 1}),
    ],
)
def test_a_chart_has_the_tables_own_figures_or_none(quoting, question, rows, expected):
    header, *body = (f"| {row.replace('_', ' ').replace('|', ' | ')} |" for row in rows.split())
    book, answer = quoting("\n".join([header, "|---" * (header.count("|") - 1) + "|", *body]), " b ")
    chart = chart_of(book, question, answer)
    assert {bar.label: bar.value for bar in chart.bars} == expected
    drawn = ElementTree.fromstring(draw_chart(question, chart).finish())
    widths = [float(bar.get("width")) for bar in list(drawn.iter(f"{SVG}rect"))[1:]]
    scale = widths[0] / abs(chart.bars[0].value)
    assert widths == pytest.approx([abs(value) * scale for value in expected.values()], abs=0.2)


def test_users_text_stays_text_in_every_format(quoting):
    table = "| <b>Name</b> | Size |\n|---|---|\n| <img src=x> \\| [[y]] | 1 |\n| </text><script/> | 2 |"
    book, answer = quoting(f"{HOSTILE}\n\n{table}\n\n- <i>item</i>\n\n~~~\n```\n<u>\n~~~", title=HOSTILE[:60])
    answer = replace(answer, gaps=[Gap("unread", HOSTILE, HOSTILE)])
    for form, rules in ((texts.page_body, 0), (texts.report, 0), (texts.slides, 3)):
        text = form(HOSTILE, answer)
        html = MarkdownIt().enable("table").render(text)
        assert (html.count("<h1>"), html.count("<hr")) == (1, rules) and "<td>2</td>" in html
        assert not any(tag in html for tag in ("<script", "<img", "<!--", "<b>", "<i>", "<u>"))
        assert all(path.startswith("sources/") for path in links_in(text))
    for drawing in (draw_answer(HOSTILE, answer), draw_chart(HOSTILE, chart_of(book, "size", answer))):
        drawn = ElementTree.fromstring(drawing.finish())
        assert {one.tag.removeprefix(SVG) for one in drawn.iter()} == {"svg", "title", "rect", "text"}
        assert "</text><script/>" in " ".join(drawn.itertext())


def test_a_written_answer_is_pinned_statement_by_statement(quoting):
    [hit] = quoting("One. Two.")[1].citations
    written = Answer("answered", "One [t#0]. Two [t#0][t#0]. So.", [hit], written_by="m")
    assert [(one.text, len(one.hits)) for one in texts.statements(written)] == [
        ("One.", 1),
        ("Two.", 1),
        ("So.", 0),
    ]


def test_the_documented_example_saves_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Sourcebook() as book:
        book.put("expenses", "The meal limit is $60 a day.")
    names = {}
    exec(blocks("docs/packs.md", "python")[0], names)
    assert names["result"].status == "answered"
    assert "$60 a day" in (tmp_path / "wiki/outputs/what-is-the-meal-limit.md").read_text("utf-8")
