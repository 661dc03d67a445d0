import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.embedders import Hashing

from sourcebook import Sourcebook

DOCUMENTS = {
    "game": "今天玩成语接龙游戏",
    "rerun": "重跑gen-itgc后",
    "dec-54": "DEC-0054 chose the queue. It replaces a long list of older decisions about the broker.",
    "dec-55": "DEC-0055 chose the cache.",
    "code": "Call atomic_write_json to save.",
    "port-1": "Gi0/0/1 carries 192.0.2.0/24.",
    "port-2": "Gi0/1/0 carries 192.0.0.2/24.",
    "policy:refunds": "A refund is paid in 14 days, less fees.",
    "policy:baggage": "Baggage fees depend on the price of the ticket.",
    "timers": "The hold time is negotiated.",
    "meeting": "It is time to hold the meeting.",
    "russian": "Договор подписан вчера.",
}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Sourcebook(tmp_path_factory.mktemp("store"), embedder=Hashing()) as book:
        book.put_many({"doc_id": doc_id, "text": text} for doc_id, text in DOCUMENTS.items())
        yield book


def found(book, query, **options):
    return [hit.doc_id for hit in book.search(query, **{"mode": "lexical"} | options).items]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("成语", "game"),
        ("成语接龙", "game"),
        ("itgc", "rerun"),
        ("DEC-0054", "dec-54"),
        ('"DEC-0054"', "dec-54"),
        ("dec 0055", "dec-55"),
        ("atomic_write_json", "code"),
        ("atomic write json", "code"),
        ("Gi0/0/1", "port-1"),
        ("gi0/1/0", "port-2"),
        ("192.0.2.0/24", "port-1"),
        ("192.0.0.2", "port-2"),
        ("NOT refund -days", "policy:refunds"),
    ],
)
def test_identifiers_and_unspaced_scripts_are_found(filled, query, first):
    assert found(filled, query)[0] == first


def test_terms_are_reported_unstemmed(filled):
    result = filled.search("refund fees", mode="lexical")
    assert (result.terms, result.citations()[0]) == (["refund", "fees"], "policy:refunds#0")
    assert [hit.matched_terms for hit in result.items] == [["fees", "refund"], ["fees"]]


@pytest.mark.parametrize(
    ("query", "doc_id", "matched"),
    [
        ("DEC-0054", "dec-54", ["dec-0054"]),
        ("DEC-0054", "dec-55", ["dec"]),
        ("Gi0/0/1", "port-2", ["0", "1", "gi", "gi0"]),
        ("192.0.2.0", "port-1", ["192.0.2.0"]),
        ("ticketPrices", "policy:baggage", ["prices", "ticket"]),
        ("成语词典", "game", ["成语"]),
        ("成语接龙", "game", ["成语接龙"]),
        ("договоры", "russian", ["договоры"]),
    ],
)
def test_matched_terms_name_only_what_the_passage_holds(filled, query, doc_id, matched):
    assert filled.search(query, mode="lexical", doc_id=doc_id).items[0].matched_terms == matched


@pytest.mark.parametrize("mode", ["lexical", "semantic", "hybrid"])
def test_a_quoted_phrase_must_be_there_in_order(filled, mode):
    assert found(filled, '"hold time"', mode=mode) == ["timers"]
    assert found(filled, 'negotiated "time to hold"', mode=mode) == ["meeting"]
    assert found(filled, '"hold unicorn"', mode=mode) == []


def test_a_title_is_searched_but_no_phrase_runs_into_it(book):
    book.put("a", "The fox is red", title="Animal guide")
    assert found(book, "animals") == found(book, '"animal guide"') == ["a"]
    assert found(book, '"red animal"') == []


@given(st.text() | st.lists(st.sampled_from([*"\"'()*:^-+\\%_|“”\x00 ", "AND", "hold", "成语"])).map("".join))
@example("fees " * 800)
@example("\u0301")
def test_any_string_is_a_query(filled, query):
    for mode in ("lexical", "hybrid"):
        result = filled.search(query, mode=mode)
        assert len(result.items) == min(5, result.total)
        assert result.corpus_chunks == len(DOCUMENTS)


@pytest.mark.parametrize("query", ["", "  ", "?!", '""'])
def test_a_query_without_words_finds_nothing(filled, query):
    result = filled.search(query)
    assert (result.items, result.terms, result.total, result.gaps) == ([], [], 0, [])


@pytest.mark.parametrize(
    ("typed", "meant", "first"),
    [
        ("bagage", "baggage", "policy:baggage"),
        ("reufnd", "refund", "policy:refunds"),
        ("Negociated", "negotiated", "timers"),
        ("tickett", "ticket", "policy:baggage"),
        ("догвор", "договор", "russian"),
    ],
)
def test_a_typo_is_repaired_and_reported(filled, typed, meant, first):
    result = filled.search(typed, mode="lexical")
    assert (result.corrections, result.terms) == ({typed.lower(): meant}, [typed.lower()])
    assert result.items[0].doc_id == first
    assert found(filled, typed, correct=False) == []


@pytest.mark.parametrize(
    "query", ["prime", "DEC-0056", "0056", "atomic_write_jsn", "ITGD", '"bagage"', "bgage"]
)
def test_real_words_identifiers_quotations_and_two_edits_are_not_repaired(filled, query):
    assert filled.search(query, mode="lexical").corrections == {}


@pytest.mark.parametrize(
    ("text", "query", "corrections"),
    [
        ("We may decline a claim.", "claim dedline", {"dedline": "deadline"}),
        (
            "We decline.|The deadline is May.|Do decline.",
            "dedline",
            {"dedline": "deadline"},
        ),
        ("Leave is paid.", "sick leeve", {"leeve": "leave"}),
        ("The first large order.", "Wie lange ist die Frist?", {}),
        ("Each document is kept.", "dónde está el documento de la empresa", {}),
        ("Die Hand ist an der Leine.", "Darf der Hund ins Büro?", {}),
        ("Reisekosten werden erstattet.", "Wer zahlt die Reisekostn?", {"reisekostn": "reisekosten"}),
        ("Run kubectl for an etcd rollback.", "os kubectl etcd rollbak", {"rollbak": "rollback"}),
    ],
)
def test_repair_takes_the_likeliest_word_and_spares_other_languages(book, text, query, corrections):
    book.put("a", chunks=text.split("|"))
    assert book.search(query, mode="lexical").corrections == corrections


def test_repair_follows_what_the_documents_hold_now(book):
    book.put("a", "baggage")
    book.put("b", "bagage")
    assert found(book, "bagage") == ["b"]
    book.delete("b")
    assert found(book, "bagage") == ["a"]
    book.delete("a")
    assert book.search("bagage", mode="lexical").corrections == {}
