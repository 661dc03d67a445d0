from random import Random

import pytest
from support.corpora import WORDS, document, put_all
from support.embedders import Hashing

from sourcebook import Sourcebook
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import AnyOf

every_mode = pytest.mark.parametrize("mode", ["lexical", "semantic", "hybrid"])
QUERY = f"{WORDS[0]} {WORDS[6]}"


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Sourcebook(tmp_path_factory.mktemp("store"), embedder=Hashing()) as book:
        put_all(book, (document(Random(number % 12), number) for number in range(24)))  # Each text twice.
        book.put("weak", f"{WORDS[0]} " + "filler " * 100, metadata={"rare": True})
        yield book


@every_mode
def test_a_filter_applies_before_ranking(filled, mode):
    assert "weak#0" not in filled.search(QUERY, 100, mode=mode).citations()
    assert filled.search(QUERY, mode=mode, filters={"rare": True}).citations() == ["weak#0"]
    assert filled.search(QUERY, mode=mode, doc_id="weak").citations() == ["weak#0"]
    assert filled.search(QUERY, mode=mode, doc_id="weak", filters={"group": 1}).items == []
    assert filled.search(QUERY, mode=mode, doc_id="absent").items == []


@every_mode
@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"v": 1}, ["list", "number"]),
        ({"v": 1.0}, ["list", "number"]),
        ({"v": "1"}, ["string"]),
        ({"v": True}, ["flag"]),
        ({"v": None}, ["null"]),
        ({"v": [1]}, ["list"]),
        ({"v": (1.0,)}, ["list"]),
        ({"v": {1: 2, "b": 3}}, []),
        ({"v": AnyOf([1, "1"])}, ["list", "number", "string"]),
        ({"v": "chunk", "team": "ops"}, ["overlaid"]),
        ({"v": "document"}, []),
        ({"v": 1, "team": "ops"}, []),
        ({"V": 1}, []),
    ],
)
def test_filters_match_exactly_with_chunk_metadata_on_top(typed_values, mode, filters, expected):
    assert [hit.doc_id for hit in typed_values.search("pump", mode=mode, filters=filters).items] == expected


@pytest.fixture(scope="module")
def typed_values(filled):
    book = filled.collection("typed")
    values = {"number": 1, "string": "1", "flag": True, "null": None, "list": [1]}
    book.put_many({"doc_id": name, "text": "pump", "metadata": {"v": v}} for name, v in values.items())
    chunk = {"text": "pump", "metadata": {"v": "chunk"}}
    book.put("overlaid", chunks=[chunk], metadata={"v": "document", "team": "ops"})
    return book


def test_scanned_and_total_count_before_and_after_filtering(filled):
    everything = filled.search(QUERY, 1000, mode="lexical")
    kept = [hit for hit in everything.items if hit.metadata.get("group") == 2]
    result = filled.search(QUERY, 3, mode="lexical", filters={"group": 2})
    assert (result.scanned, result.total, result.corpus_chunks) == (len(everything.items), len(kept), 241)
    assert result.items == kept[:3]


@every_mode
def test_min_score_is_inclusive_and_counts_as_a_filter(filled, mode):
    everything = filled.search(QUERY, 1000, mode=mode)
    floor = everything.items[8].score
    result = filled.search(QUERY, 1000, mode=mode, min_score=floor)
    assert result.items == [hit for hit in everything.items if hit.score >= floor]
    assert (result.total, result.scanned) == (len(result.items), everything.scanned)


@pytest.mark.parametrize(
    "options", [{"mode": "lexical"}, {"mode": "semantic"}, {"mode": "hybrid"}, {"fusion": "rank"}]
)
def test_pages_joined_equal_one_search(filled, options):
    whole = filled.search(QUERY, 1000, **options).items
    assert whole == sorted(whole, key=lambda hit: (-hit.score, hit.doc_id, hit.ordinal))
    joined, offset = [], 0
    while offset is not None:
        page = filled.search(QUERY, 33, offset, **options)
        assert page.total == len(whole)
        joined, offset = joined + page.items, page.next_offset
    assert joined == whole
    assert filled.search(QUERY, offset=5000, **options).items == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"query": None}, "string"),
        ({"query": "x" * 4097}, "4,096"),
        ({"top_k": 0}, "top_k"),
        ({"top_k": 1001}, "top_k"),
        ({"offset": -1}, "offset"),
        ({"mode": "fuzzy"}, "hybrid, lexical, semantic"),
        ({"min_score": float("nan")}, "min_score"),
        ({"filters": ["a"]}, "filters"),
        ({"filters": {"a": object()}}, "filters"),
        ({"filters": {"a": AnyOf("ops")}}, "list of values"),
    ],
)
def test_bad_arguments_are_refused_by_name(filled, arguments, words):
    with pytest.raises(InvalidArgumentError, match=words):
        filled.search(**{"query": "x"} | arguments)
