"""Questions as people ask them, judged by the real models."""

import pytest

from sourcebook import Sourcebook
from sourcebook.settings import MULTILINGUAL_MODELS, load_settings

RUNBOOK = """\
# DiskAlmostFull

## Meaning

The data volume is more than 90% full.

## Impact

Writes will soon fail.

## Mitigation

Delete old archives with `logctl prune`, or grow the volume.
"""


def quotes(hits):
    return " ".join(hit.quote for hit in hits)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Can I expense a beer?", "Alcohol"),
        ("how do I get paid back for something I bought for work", "claim"),
    ],
)
def test_a_question_in_other_words_is_not_denied_and_its_passage_is_quoted(handbook, question, words):
    answer = handbook.ask(question)
    assert answer.status != "not_covered" and words in answer.text
    hits = handbook.search(question, 3, assess=True).items
    assert any(words in hit.text and not hit.low_confidence for hit in hits)


def test_an_uncertain_reply_quotes_its_closest_excerpts(handbook):
    answer = handbook.ask("What was the mileage rate in 2019?")
    assert (answer.status, answer.citations) == ("uncertain", [])
    assert len(answer.closest) >= 2 and len(answer.text) < 1500
    for hit in answer.closest:
        assert hit.quote in hit.text and hit.quote in answer.text and f"[{hit.citation}]" in answer.text
    assert handbook.verify(answer.text).passed


def test_how_to_fix_quotes_the_remedy(empty):
    empty.add_bytes("disk.md", RUNBOOK.encode())
    assert "logctl prune" in quotes(empty.ask("How do I fix a full data volume?").citations)


def test_a_rule_comes_with_its_exception(empty):
    empty.put("pets", "Dogs are allowed in the office.\n\nHowever, none may come in on Fridays.")
    assert "Fridays" in quotes(empty.ask("Can I bring my dog to work?").citations)


def test_a_list_that_spans_passages_comes_whole(empty):
    items = [f"- The {ordinal} Monday of May" for ordinal in ("first", "second", "third", "fourth")]
    empty.put("days", chunks=["\n".join(["The office is closed on:", "", *items[:2]]), "\n".join(items[2:])])
    said = empty.ask("When is the office closed?").text
    assert all(item in said for item in items)


def test_only_words_that_no_document_holds_are_called_missing(empty):
    empty.put("rota", "The on-call engineer restarts web-01.")
    empty.put("pets", "Dogs are welcome.")
    answer = empty.ask("on-call web-02 zebra", doc_id="pets")
    assert answer.missing_terms == ["web-02", "zebra"]
    assert answer.status == "not_covered" and "within your selection" in answer.text


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Die Elternzeit dauert zwanzig Wochen und wird voll bezahlt.", "How much is a parking permit?"),
        ("Parental leave lasts twenty weeks.", "Wie viel kostet ein Parkausweis für einen Monat?"),
    ],
)
def test_english_models_deny_nothing_in_another_language(empty, text, question):
    empty.put("leave", text)
    assert empty.ask(question).status == "uncertain"


def test_one_setting_selects_multilingual_models_and_a_named_model_still_wins(monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_MULTILINGUAL", "1")
    settings = load_settings(rerank_model="mine")
    assert settings.model_dump(include=set(MULTILINGUAL_MODELS)) == MULTILINGUAL_MODELS | {
        "rerank_model": "mine"
    }


def test_a_missing_rescoring_model_is_a_gap_and_no_denial(handbook, tmp_path):
    settings = load_settings(offline=True, rescoring_model=str(tmp_path / "absent"))
    with Sourcebook(handbook.path, settings=settings) as book:
        answer = book.ask("my hamster has escaped")
    assert answer.status == "uncertain" and "model_unavailable" in [gap.kind for gap in answer.gaps]


def test_struck_out_words_and_a_hidden_sheet_give_way(empty):
    empty.add_bytes("old.md", b"# Draft [hidden]\n\nA parking permit costs 20 euros a month.")
    price = "A parking permit costs {} euros a month"
    empty.put("new", f"~~{price.format(25)} [struck out]~~.\n\n{price.format(30)}.")
    answer = empty.ask("How much does a parking permit cost?")
    assert "30 euros" in answer.text and "20 euros" not in answer.text and "25 euros" not in answer.text
