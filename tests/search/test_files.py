"""From a file to a hit, with the real models."""

import re
import shutil
import socket
from functools import partial

import pytest
from support import pdfs

from sourcebook import Sourcebook
from sourcebook.backends.models import hub
from sourcebook.errors import ModelError
from sourcebook.readers import format_of, read
from sourcebook.search.reranking import RERANKED
from sourcebook.settings import Settings
from sourcebook.text.chunking import chunk_blocks

SECTIONS = {
    "Introduction": "This memo describes how two routers exchange their routes with one another.",
    "Error Handling": "A speaker that meets a fault sends a notification and closes the connection.",
    "Timer Values": "The suggested default is ninety seconds, and an operator may change it.",
    "Security Considerations": "Sessions are protected with a key that both routers share.",
}
NUMBERED = [(f"{number}.  {name}", body) for number, (name, body) in enumerate(SECTIONS.items(), 1)]
CONTENTS = [f"{name} {'.' * 30} {page}" for page, (name, _) in enumerate(NUMBERED, 2)]


def paginated_memo():
    pages = ["Table of Contents\n\n" + "\n".join(f"   {line}" for line in CONTENTS)]
    pages += [f"{name}\n\n   {body}" for name, body in NUMBERED]
    return "\f\n".join(
        f"RFC 9999          Route Exchange          May 2020\n\n\n{page}\n\n\n"
        f"Routing Group          Informational          [Page {number}]\n"
        for number, page in enumerate(pages, 1)
    ).encode()


def manual():
    sheet = pdfs.Sheet().text(90, "Contents", font=pdfs.BOLD, size=16).lines(130, CONTENTS)
    for name, body in NUMBERED:
        sheet.turn_page().text(90, name, font=pdfs.BOLD, size=16).text(130, body)
    return sheet.data()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files") / "docs"
    folder.mkdir()
    (folder / "memo.txt").write_bytes(paginated_memo())
    (folder / "manual.pdf").write_bytes(manual())
    rows = "".join(f"part-{row},{row * 3},{row * 7}\n" for row in range(2, 302))
    (folder / "stock.csv").write_text("Part,Shelf,Price\n" + rows)
    (folder / "twice.csv").write_text("Part,Price,Price\n" + rows)
    (folder / "rates.md").write_text(
        "## Hotels\n\n| City | Limit |\n|---|---|\n| Oslo | 200 |\n\n"
        "## Meals\n\n| City | Limit |\n|---|---|\n| Lima | 40 |\n"
    )
    for company, revenue in (("Northwind", 12), ("Contoso", 31)):
        (folder / f"report-{revenue}.md").write_text(
            f"# {company} annual report\n\nWelcome.\n\n## Results\n\nTotal revenue was ${revenue} million.\n"
        )
    with Sourcebook(folder.parent / "store") as book:
        assert book.add(folder).failed == []
        yield book


@pytest.mark.parametrize("name", ["memo.txt", "manual.pdf"])
@pytest.mark.parametrize("options", [{"mode": "lexical"}, {"mode": "semantic"}, {}, {"rerank": True}])
def test_a_section_outranks_its_contents_line(library, name, options):
    hit = library.search("Timer Values", doc_id=f"docs/{name}", **options).items[0]
    assert (hit.page, "ninety seconds" in hit.text) == (4, True)
    assert "Timer Values" in hit.headings[-1]


def test_a_contents_line_is_still_searchable(library):
    assert 1 in [
        hit.page for hit in library.search("Timer Values", doc_id="docs/memo.txt", mode="lexical").items
    ]


@pytest.mark.parametrize(
    ("name", "header"), [("stock", "Part | Shelf | Price"), ("twice", "Part | Price | Price")]
)
def test_a_late_row_carries_the_column_names(library, name, header):
    hit = library.search("part-250", doc_id=f"docs/{name}.csv").items[0]
    assert hit.ordinal > 0
    assert header in hit.text
    assert "| part-250 | 750 | 1750 |" in hit.text


def test_each_table_names_its_own_heading(library):
    assert [library.search(city).items[0].headings for city in ("Oslo", "Lima")] == [["Hotels"], ["Meals"]]


@pytest.mark.parametrize(("company", "figure"), [("Northwind", "$12"), ("Contoso", "$31")])
def test_a_title_tells_two_reports_apart(library, company, figure):
    assert figure in library.search(f"What was {company}'s total revenue?").items[0].text


def test_a_paraphrase_is_found_by_meaning(library):
    question = "company earnings"
    assert library.search(question, mode="lexical").items == []
    assert "report" in library.search(question).items[0].doc_id


def test_reranked_pages_join_into_one_search(library):
    def citations(top_k, offset):
        return library.search("routers", top_k, offset, "lexical", rerank=True).citations()

    assert len(citations(10, 0)) == 4
    assert citations(3, 0) + citations(3, 3) == citations(10, 0)


@pytest.mark.parametrize("mode", ["lexical", "hybrid"])
def test_pages_and_a_score_floor_hold_past_the_reranked_hits(book, mode):
    book.put("pumps", chunks=[f"Pump {n}{' leaks' * (n % 4)}{' oil' * n}." for n in range(RERANKED + 6)])
    search = partial(book.search, "pump leaks", mode=mode, rerank=True)
    hits = search(top_k=50).items
    assert [hit.relevance is None for hit in hits] == [False] * RERANKED + [True] * 6
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert search(top_k=4, offset=RERANKED + 1).items == hits[RERANKED + 1 :][:4]
    page = search(top_k=9, offset=RERANKED - 2, min_score=hits[-3].score)
    assert (page.items, page.total, page.next_offset) == (hits[RERANKED - 2 : -2], len(hits) - 2, None)


def test_every_word_that_a_reader_returns_is_in_a_chunk(library, handbook_folder):
    files = [*handbook_folder.rglob("*.*"), *(library.path.parent / "docs").iterdir()]
    for path in files:
        parsed = read(path.read_bytes(), format_of(path.name))
        chunked = " ".join(chunk.text for chunk in chunk_blocks(parsed.blocks))
        words = set(re.findall(r"\w+", pdfs.all_text(parsed)))
        assert words
        assert words <= set(re.findall(r"\w+", chunked)), path


def test_a_hit_from_a_file_edited_since_its_sync_says_so(book, tmp_path):
    path = tmp_path / "note.md"
    path.write_text("The limit is ten.")
    book.add(path)
    assert book.search("limit").gaps == []
    path.write_text("The limit is twenty.")
    assert [(gap.kind, gap.source) for gap in book.search("limit").gaps] == [("changed_file", str(path))]


@pytest.mark.parametrize("truncated", [False, True])
def test_without_its_model_search_gives_labelled_keyword_results(tmp_path, truncated):
    model = tmp_path / "model"
    if truncated:
        real = hub.locate(Settings().embedding_model, Settings(), None).folder
        shutil.copytree(real, model, ignore=shutil.ignore_patterns("*.safetensors", "*.bin", "onnx"))
        with (real / "model.safetensors").open("rb") as weights:
            (model / "model.safetensors").write_bytes(weights.read(100_000))
    settings = Settings(
        embedding_model=str(model), rerank_model=str(model), model_cache=tmp_path / "cache", offline=True
    )
    with Sourcebook(tmp_path / "store", settings=settings) as book:
        book.put("a", "The hold time is ninety seconds.")
        assert book.search("hold", mode="lexical").gaps == []
        for options in ({}, {"mode": "lexical", "rerank": True}):
            result = book.search("hold", **options)
            assert (result.citations(), [gap.kind for gap in result.gaps]) == (["a#0"], ["model_unavailable"])
            assert "models pull" in result.gaps[0].message
        with pytest.raises(ModelError, match="models pull"):
            book.search("hold", mode="semantic")


def test_with_cached_models_nothing_needs_the_network(library, tmp_path, monkeypatch):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("the network is off")

    library.search("routers", rerank=True)
    monkeypatch.setattr("sourcebook.backends.models.registry._loaded", {})
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    with Sourcebook(tmp_path) as book:
        assert book.add(library.path.parent / "docs" / "rates.md").gaps == []
        result = book.search("accommodation in Norway", rerank=True)
    assert (result.items[0].headings, result.gaps, attempts) == (["Hotels"], [], [])


def test_sections_of_a_real_rfc_outrank_its_contents(book, shared_data):
    book.add(shared_data / "files" / "rfc" / "rfc4271.txt", embed=False)
    for name in ("KEEPALIVE Message Format", "Hold Timer Expired Error Handling", "BGP Version Negotiation"):
        assert name in book.search(name, mode="lexical").items[0].headings[-1]
