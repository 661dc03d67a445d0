"""The indexes in the store's folder: the contract, and what can happen to their files."""

import json
import shutil
from random import Random

import pytest
from support.corpora import WORDS, document, passage, put_all, ranking
from support.embedders import Hashing
from support.harms import delete, garble, truncate
from support.index_contract import DOCUMENTS, Contract, expected, fill, positions, results, without_index

from sourcebook import Sourcebook
from sourcebook.backends.store import corpus
from sourcebook.backends.store.database import CATALOG_FILE
from sourcebook.backends.store.indexes import int8_scan, inverted_search, parallel_map, segment
from sourcebook.backends.store.rows import Selection, facet
from sourcebook.records import AnyOf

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


def test_segments_of_any_size_change_no_result(book, tmp_path, monkeypatch):
    monkeypatch.setattr(segment, "MAX_ROWS", 256)
    random, documents = Random(4), dict(DOCUMENTS)
    book.services.corpus.update_indexes(rebuild=True)
    for edits in (1, 2, 9, 1):
        edited = {n: document(random, n) for n in random.sample(range(130), edits)}
        documents |= edited
        put_all(book, edited.values())
        book.embed()
    assert 5 < len(list(book.path.glob("index/*/keywords/*/*"))) < 10
    assert results(book) == without_index(tmp_path / "plain", documents)


def test_long_repetitive_and_empty_chunks_are_indexed_as_they_are_scored(tmp_path, monkeypatch):
    chunks = ["ha " * 70_000 + "ho hum", "ha ha ho", "ho ha ho ha", "?!", "hum 成语接龙 ho", "ho"]
    queries = ["ha hum", '"ha ho hum"', '"ha ha" ho', '"ho ha ho"', '"成语" "ho"', '"ho unheard"', '"ho"']

    def found():
        return [ranking(book.search(query, 10, mode="lexical")) for query in queries]

    with Sourcebook(tmp_path, embedder=Hashing()) as book:
        book.put("a", chunks=chunks)
        scored = found()
        monkeypatch.setattr(corpus, "INDEX_FROM_CHUNKS", 0)
        book.services.corpus.update_indexes(with_vectors=False)
        assert len(positions(book)) == 1
        assert found() == scored
        book.put("b", chunks=["?!"])
        scored = found()
        monkeypatch.setattr(inverted_search, "_MERGE_RATIO", 0)
        book.services.corpus.update_indexes(with_vectors=False)
        assert found() == scored
    assert [total for _, total, _ in scored] == [4, 1, 2, 1, 1, 0, 5]


def of_an_earlier_format(path):
    state = json.loads(path.read_text())
    state.pop("files", None)
    path.write_text(json.dumps(state | {"checksums": [0, 0]}))


def mistype(path):
    path.write_text('{"generation": 5, "seq": 0, "segments": 3}')


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("*", delete),
        ("*", truncate),
        ("*.arrays", garble),
        ("*.arrays", truncate),
        ("*.arrays", delete),
        ("*.f32", garble),
        ("*.u32", garble),
        ("*.json", of_an_earlier_format),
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
