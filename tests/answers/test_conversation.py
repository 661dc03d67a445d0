"""Summaries, comparisons and follow-up questions."""

import pytest

from sourcebook import Sourcebook
from sourcebook.answers.follow_ups import standalone
from sourcebook.answers.overviews import subjects_of
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Exchange

CONTRACTS = {
    "lifts": "This contract renews in March. The contract is owned by Ines. The notice period is 30 days.",
    "windows": "This contract renews in May. The contract is owned by Omar. The notice period is 60 days.",
    "plants": "This contract renews in June. The notice period is 90 days.",
}


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    with Sourcebook(tmp_path_factory.mktemp("contracts")) as book:
        for name, text in CONTRACTS.items():
            book.put(name, text, title=name.title())
        yield book


def documents(answer):
    return list(dict.fromkeys(hit.doc_id for hit in answer.citations))


@pytest.mark.parametrize(
    ("question", "subjects"),
    [
        ("Could you summarize the leave policy in three sentences?", ["the leave policy"]),
        ("What are the key points of on-call.md?", ["on-call.md"]),
        ("Compare the fees of Acme and Globex Labs.", ["the fees for Acme", "the fees for Globex Labs"]),
        ("How does Acme differ from Globex in terms of fees?", ["fees for Acme", "fees for Globex"]),
        ("What is the difference between soft and hard limits?", ["soft limits", "hard limits"]),
        ("Summarise the differences between SEV1 and SEV2", ["SEV1", "SEV2"]),
        ("How do I compare two snapshots?", []),
        ("Who writes the summary of an incident?", []),
        ("What is the notice about?", ["the notice"]),
    ],
)
def test_what_is_asked_for(question, subjects):
    assert subjects_of(question) == subjects


def test_a_summary_quotes_the_sections_of_the_named_document(handbook):
    answer = handbook.ask("Summarise the on-call policy")
    assert (answer.status, documents(answer)) == ("answered", ["handbook/on-call.md"])
    assert len({tuple(hit.headings) for hit in answer.citations}) >= 3 and len(answer.text) < 1500
    assert all(hit.quote in answer.text for hit in answer.citations) and handbook.verify(answer.text).passed


def test_a_summary_of_what_is_not_there_is_a_miss(handbook):
    assert handbook.ask("Summarise the parental leave policy").status != "answered"
    assert "which document" in handbook.ask("Summarise this document").text


def test_a_summary_keeps_to_the_filter(empty):
    chunks = [
        {"text": "Visitors sign in at the desk.", "metadata": {"for": "all"}},
        {"text": "The code is 4711."},
    ]
    empty.put_many([{"doc_id": "visitors", "chunks": chunks}])
    assert (
        empty.ask("Summarise this document", {"for": "all"}).text
        == "Visitors sign in at the desk. [visitors#0]"
    )


def test_a_summary_leaves_out_settings_and_stray_figures(empty):
    empty.add_bytes("visitors.md", b"---\nowner: IT\n---\nVisitors sign in at the desk.\n\n# Page\n\n1\n")
    assert [hit.quote for hit in empty.ask("Summarise visitors.md").citations] == [
        "Visitors sign in at the desk."
    ]


def test_a_side_that_is_quoted_with_the_other_is_not_called_missing(empty):
    said = "Contractor accounts expire after 90 days. Employee accounts expire on the last working day."
    empty.put("contractors", said)
    assert empty.ask("Compare contractor accounts with employee accounts").text == f"{said} [contractors#0]"


def test_a_comparison_quotes_each_side(contracts):
    answer = contracts.ask("Compare the notice periods of Lifts and Windows")
    assert documents(answer) == ["lifts", "windows"] and "30 days" in answer.text and "60 days" in answer.text
    assert documents(contracts.ask("Compare the plants contract with the lifts contract")) == [
        "plants",
        "lifts",
    ]


def test_a_comparison_of_rows_quotes_both(handbook):
    answer = handbook.ask("What is the difference between SEV1 and SEV3?")
    assert [hit.quote.split()[1] for hit in answer.citations] == ["SEV1", "SEV3"]


@pytest.mark.parametrize(
    ("earlier", "answer", "read_as", "doc_id"),
    [
        (
            "Which contract renews in September?",
            "| Vendor | Renewal |\n|---|---|\n| Graphotter | 2027-09-01 |\n\n[vendors.csv#0]",
            "Who owns Graphotter?",
            "vendors.csv",
        ),
        (
            "When does the cleaning contract renew?",
            "In May. [cleaning.md#2]",
            "Who owns cleaning contract?",
            "cleaning.md",
        ),
    ],
)
def test_a_follow_up_takes_its_subject_from_the_last_exchange(earlier, answer, read_as, doc_id):
    assert standalone("Who owns it?", [Exchange(earlier, answer)])[:2] == (read_as, doc_id)


@pytest.mark.parametrize(
    ("earlier", "question", "read_as"),
    [
        ("Who owns Globex Labs?", "And Acme?", "Who owns Acme?"),
        ("How do I rotate API keys?", "What about SSH keys?", "How do I rotate SSH keys?"),
        ("Can Ines approve Acme invoices?", "What about Omar?", "What about Omar?"),
        ("Who owns Acme?", "And who pays?", "who pays?"),
        ("When does the freeze start?", "How long does that last?", "How long does freeze last?"),
    ],
)
def test_a_follow_up_is_completed_only_where_its_place_is_clear(earlier, question, read_as):
    assert standalone(question, [Exchange(earlier, "")]).question == read_as


def test_a_follow_up_is_asked_of_the_contract_last_cited(contracts):
    def asked(question, cited):
        return contracts.ask(
            question, history=[Exchange("When does the contract renew?", f"Soon. [{cited}#0]")]
        )

    assert (
        documents(asked("Who owns it?", "windows"))
        == documents(asked("Summarise that document", "windows"))
        == ["windows"]
    )
    assert not {"lifts", "windows"} & set(documents(asked("Who owns it?", "plants")))
    assert documents(asked("When does the Lifts contract renew?", "windows"))[0] == "lifts"


def test_a_history_of_another_shape_is_refused(contracts):
    with pytest.raises(InvalidArgumentError, match="Exchange"):
        contracts.ask("Who owns it?", history=["When does it renew?"])
