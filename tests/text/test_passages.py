"""What the default embedder reads of a passage."""

import pytest

from sourcebook import Sourcebook
from sourcebook.text.passages import condensed_text, model_text

TABLE = "| Plan | Price (monthly) |\n|---|---|\n| Basic | $4.50 |"


def read(text, title="", headings=()):
    return " ".join(condensed_text(title, headings, text).split())


@pytest.mark.parametrize(
    "text",
    [
        'Staff who travel (by rail or by air) may claim a "day rate" for each full day away from home.',
        "Use the // operator when you want the quotient of two numbers to be rounded down.",
        "",
    ],
)
def test_prose_is_read_as_it_is(text):
    assert condensed_text("Travel policy", (), text) == model_text("Travel policy", (), text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TABLE, "Plan Price monthly Basic $4.50"),
        ("```\n>>> os.path.join('a', [b])\n```", "os.path.join a b"),
        ("work_mem: 4MB; read-only, isn't set.", "work_mem 4MB read-only isn't set"),
        ("| `x // y` | C++, 5% |", "x // y C++ 5%"),
        ("Größe ........ 12", "Größe 12"),
    ],
)
def test_code_and_tables_keep_their_words_names_numbers_and_operators(text, expected):
    assert read(text) == expected


def test_the_nearest_heading_stays_whole_and_the_rest_adds_only_new_words():
    headings = ("Leave", "4 Paid leave", "4.2 Leave for parents")
    assert read("Ask first", "Leave | Acme handbook", headings) == (
        "Acme handbook Paid 4.2 Leave for parents Ask first"
    )


def test_only_the_default_embedder_reads_a_passage_condensed(tmp_path):
    given = []

    def embedder(texts):
        given.extend(texts)
        return [[1.0, len(text)] for text in texts]

    with Sourcebook(tmp_path / "own", embedder=embedder) as book:
        book.put("table", TABLE)
        book.embed()
    assert model_text("", (), TABLE) in given

    with Sourcebook(tmp_path / "default") as book:
        book.put_many([{"doc_id": "table", "text": TABLE}, {"doc_id": "words", "text": read(TABLE)}])
        first, second = book.search("what does the basic plan cost", mode="semantic").items
    assert first.score == pytest.approx(second.score)
    assert {first.text, second.text} == {TABLE, read(TABLE)}
