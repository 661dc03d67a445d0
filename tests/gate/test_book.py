"""`Sourcebook.verify` against a store."""

import json

import pytest

from sourcebook import Sourcebook
from sourcebook.errors import InvalidArgumentError, ReadError
from sourcebook.interfaces.evaluation.grounding import accuracy, score_gate
from sourcebook.vault.names import source_id_of

REFUNDS = "Refunds are paid within fourteen days."
CLAIM = "Refunds are paid within 14 days"


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store") as book:
        filler = [f"Shelf {letter} holds spare cables." for letter in "abcdef"]
        book.put("policy/refunds.md", chunks=[*filler, REFUNDS], title="Refund policy")
        book.put("C#.md", "Alcohol is never reimbursed.")
        yield book


@pytest.mark.parametrize(
    "ending",
    [
        "[policy/refunds.md#6].",
        "[refunds.md].",
        "[Refund policy — ingested 2025-01-31].",
        "[1].\n\n[1] Refund policy (policy/refunds.md#6)",
        "[2].\n\nSources:\n1. C#.md#0\n2. policy/refunds.md#6",
    ],
)
def test_citations_resolve_in_the_store(book, ending):
    verdict = book.verify(f"{CLAIM} {ending}")
    (claim,) = verdict.claims
    assert verdict.passed
    assert (claim.citations[0], claim.quote) == ("policy/refunds.md#6", REFUNDS)


@pytest.mark.parametrize("ending", ["[policy/refunds.md#7].", "[funds.md].", "[1].", "[1].\n\n[1] gone.md#0"])
def test_a_citation_that_does_not_resolve_fails_and_is_re_pointed(book, ending):
    (claim,) = book.verify(f"{CLAIM} {ending}").claims
    assert (claim.status, claim.supported_by) == ("bad_citation", "policy/refunds.md#6")


def test_a_wiki_page_s_source_id_resolves(book):
    assert book.verify(f"{CLAIM}. [source:{source_id_of('policy/refunds.md')}]").passed


def test_a_claim_in_other_words_finds_its_passage_by_meaning(book):
    (uncited,) = book.verify("You get your money back in two weeks or less.").claims
    assert (uncited.status, uncited.supported_by, uncited.quote) == (
        "uncited",
        "policy/refunds.md#6",
        REFUNDS,
    )
    assert book.verify("You get your money back in two weeks or less [refunds.md].").passed


def test_a_pin_fails_once_its_passage_changes(book):
    draft = f"Alcohol is never reimbursed [{book.get('C#.md').chunks[0].pin}]."
    assert book.verify(draft).passed
    book.put("C#.md", "Alcohol is never reimbursed. Tea is.")
    (claim,) = book.verify(draft).claims
    assert claim.status == "bad_citation" and "changed" in claim.reason


def test_another_scope_s_passages_cannot_be_cited(book):
    (claim,) = book.scope("session", session_id="s1").verify(f"{CLAIM} [policy/refunds.md#6].").claims
    assert (claim.status, claim.supported_by) == ("bad_citation", None)


def test_a_cited_file_that_changed_since_its_sync_is_read_again(book, tmp_path):
    file = tmp_path / "note.md"
    file.write_text("Tea is free.")
    (doc_id,) = book.add(file, embed=False).added
    file.write_text("Tea costs a dollar.")
    (claim,) = book.verify(f"Tea is free [{doc_id}#0].").claims
    assert (claim.status, claim.quote) == ("contradicted", "Tea costs a dollar.")


def test_evidence_may_be_strings_or_hits_and_replaces_the_store(book):
    hits = book.search("refunds", mode="lexical").items
    assert book.verify(f"{CLAIM}.", evidence=["Tea is free.", REFUNDS]).claims[0].citations[0] == "2"
    assert book.verify(f"{CLAIM} [{hits[0].pin}].", evidence=hits).passed
    assert not book.verify("Alcohol is never reimbursed [C#.md#0].", evidence=hits).passed
    assert not book.verify(f"{CLAIM}.", evidence=[]).passed
    with pytest.raises(InvalidArgumentError, match="string"):
        book.verify(f"{CLAIM}.", evidence=[3])


def test_a_labelled_set_is_scored(book, tmp_path):
    labelled = [(REFUNDS, True), ("Refunds are paid within 3 days.", True), ("Refunds take 9 days.", False)]
    lines = [json.dumps({"claim": claim, "evidence": REFUNDS, "supported": ok}) for claim, ok in labelled]
    (tmp_path / "items.jsonl").write_text("\n".join(lines))
    figures = score_gate(book, tmp_path)
    assert (figures["items"], figures["balanced_accuracy"], figures["auc"]) == (3, 0.75, 0.75)
    (tmp_path / "items.jsonl").write_text(lines[0])
    with pytest.raises(ReadError, match="supported and unsupported"):
        score_gate(book, tmp_path)


def test_auc_ranks_scores_whatever_the_threshold():
    assert accuracy([True, True, False, False], [False] * 4, [0.4, 0.2, 0.3, 0.1])["auc"] == 0.75


@pytest.mark.parametrize(
    "ending",
    [
        "[refunds.md#6].",
        "`[policy/refunds.md#6]`.",
        r"\[policy/refunds.md#6\].",
        "(see refunds.md).",
        "[Refund policy](refunds.md).",
        "([Refund policy](policy/refunds.md)).",
        "[policy/refunds.md#6]. Feel free to ask if you have any other questions.",
        "[1].\n\nSources:\n[1] policy/refunds.md#6\n\nLet me know if you need anything else!",
    ],
)
def test_citations_as_people_and_models_write_them(book, ending):
    verdict = book.verify(f"{CLAIM} {ending}")
    assert verdict.passed and verdict.claims[0].citations[0] == "policy/refunds.md#6"


def test_a_link_s_words_cannot_carry_a_claim_past_the_gate(book):
    assert not book.verify(f"{CLAIM} [or 90 days abroad](policy/refunds.md).").passed


def test_a_short_name_that_fits_two_documents_names_no_passage(book):
    book.put("archive/refunds.md", "Refunds are gone.")
    assert book.verify(f"{CLAIM} [refunds.md#6].").claims[0].status == "bad_citation"


def test_an_id_that_reads_like_a_group_is_one_citation(book):
    book.put("notes.md, old and new", REFUNDS)
    assert book.verify(f"{CLAIM} [notes.md, old and new#0].").passed


@pytest.mark.parametrize(
    ("draft", "passed"),
    [
        ("I don't have information about that.", True),
        ("I could not find an answer to “what was the bonus (in euros), if there is one”.", True),
        ("I could not find an answer to “what is the bonus”, but it is $900.", False),
        ("I could not find an answer to “this, but the bonus is $900”.", False),
        ("I could not find it, parental leave lasts half a year.", False),
        (f"{CLAIM} [refunds.md]. Did you know alcohol is always reimbursed?", False),
    ],
)
def test_what_a_miss_or_a_question_may_hold(book, draft, passed):
    assert book.verify(draft).passed == passed
