"""The indexes in the store's folder: the contract, and what can happen to their files."""

import shutil
from random import Random

import pytest
from support.corpora import WORDS, document, passage, put_all
from support.embedders import Hashing
from support.harms import delete, garble, truncate
from support.index_contract import DOCUMENTS, Contract, expected, fill, positions, results, without_index

from sourcebook import Sourcebook
from sourcebook.backends.store.database import CATALOG_FILE
from sourcebook.backends.store.indexes import int8_scan, parallel_map
from sourcebook.backends.store.rows import Selection, facet
from sourcebook.records import AnyOf
from sourcebook.search.lexical import Bm25
from sourcebook.text.query import parse_query

__all__ = ["expected"]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    with Sourcebook(tmp_path_factory.mktemp("indexed"), embedder=Hashing()) as book:
        fill(book)
    return book.path


@pytest.fixture
def book(template, tmp_path):
    with Sourcebook(shutil.copytree(template, tmp_path / "store"), embedder=Hashing()) as opened:
        yield opened


class TestContract(Contract):
    pass


def test_a_scan_that_is_split_over_threads_changes_no_result(book, expected, monkeypatch):
    monkeypatch.setattr(parallel_map, "_ROWS_A_PART", 100)
    monkeypatch.setattr(parallel_map, "_THREADS_FROM_ROWS", 100)
    monkeypatch.setattr(int8_scan, "_STRIDE", 3)
    monkeypatch.setattr(parallel_map, "usable_cores", lambda: 3)
    assert results(book) == expected


def test_a_filter_used_again_follows_the_writes_since(book, expected, tmp_path):
    assert results(book) == expected
    before = positions(book)
    moved = {n: DOCUMENTS[n] | {"metadata": {"group": 3 - n % 4}} for n in range(8)}
    put_all(book, moved.values())
    assert results(book) == without_index(tmp_path / "plain", DOCUMENTS | moved)
    assert positions(book) == before


def test_a_filter_from_a_later_snapshot_hides_nothing_from_an_earlier_one(book):
    selection, query = Selection(((facet("group", 3),),)), book.models.embedder().embed_query(WORDS[0])
    index = book.services.corpus._vectors.pin()
    with book.services.corpus.read() as earlier:
        book.delete("doc-0003")
        with book.services.corpus.read() as later:
            fewer, _ = index.scan(later, query, selection)(10_000)
        found, _ = index.scan(earlier, query, selection)(10_000)
        assert len(found) == len(fewer) + 10 and found == earlier.selected_ids(selection)


def test_a_word_in_every_chunk_of_a_large_corpus_scores_within_its_bound(tmp_path):
    """At this size, tantivy's single precision takes 0.12% off the word's weight."""
    with Sourcebook(tmp_path, embedder=Hashing()) as book:
        put_all(book, ({"doc_id": doc_id, "chunks": ["acme"] * 3491} for doc_id in "abcdefghi"))
        [keywords] = book.services.corpus._followers(with_vectors=False)
        keywords.update()
        with book.services.corpus.read() as view:
            bm25 = Bm25(view, parse_query("acme"))
            found = keywords.pin().candidates(view, bm25.weights, (), Selection(), 1)
            assert bm25.score(*view.postings(found.ids)) <= found.ceiling


def mistype(path):
    path.write_text('{"generation": 5, "seq": 0, "segments": 3}')


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("*", delete),
        ("*", truncate),
        ("*.idx", garble),
        ("*.pos", garble),
        ("*.fast", garble),
        ("*.fieldnorm", garble),
        ("*.idx", truncate),
        ("meta.json", garble),
        ("*.json", mistype),
        ("*.i8", garble),
        ("*.i64", garble),
        ("*.i64", truncate),
    ],
)
def test_a_damaged_index_changes_no_result_and_is_rebuilt(book, expected, pattern, harm):
    book.search(WORDS[0])  # The files are mapped when the harm is done.
    before = positions(book)
    for path in [path for path in (book.path / "index").rglob(pattern) if path.is_file()]:
        harm(path)
    assert results(book) == expected
    assert len(positions(book)) == 2
    assert positions(book) != before


def test_an_index_that_cannot_be_written_changes_no_result(book, expected, caplog):
    shutil.rmtree(book.path / "index")
    (book.path / "index").touch()
    assert results(book) == expected
    assert "Cannot write the keyword index" in caplog.text


def test_a_catalog_restored_from_a_backup_disowns_the_newer_index(book, template, tmp_path):
    random = Random(3)
    put_all(book, (document(random, number) for number in range(30)))
    book.embed()
    book.close()
    shutil.copy(template / CATALOG_FILE, book.path)
    added = {number: {"doc_id": f"new-{number}", "text": passage(random)} for number in range(200, 240)}
    with Sourcebook(book.path, embedder=Hashing()) as restored:
        put_all(restored, added.values())
        assert results(restored) == without_index(tmp_path / "plain", DOCUMENTS | added)


@pytest.mark.parametrize("mode", ["lexical", "semantic", "hybrid"])
def test_a_filter_may_list_thousands_of_values(book, mode):
    few, many = (
        book.search(WORDS[2], mode=mode, filters={"group": AnyOf([1, 2, *range(100, 100 + more)])})
        for more in (0, 2000)
    )
    assert few.items
    assert (many.items, many.total) == (few.items, few.total)
