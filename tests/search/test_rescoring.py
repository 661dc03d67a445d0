"""The rescoring model's vectors are kept in the store, which changes speed and nothing else."""

import sqlite3
import threading
import time
from contextlib import closing

import pytest
from sqlalchemy import event

from sourcebook import Sourcebook
from sourcebook.backends.models.embedding import Rescorer
from sourcebook.backends.models.registry import Models
from sourcebook.backends.store import vectors
from sourcebook.core import poller, rescoring_filler
from sourcebook.errors import StoreError
from sourcebook.search import rescoring

NOTES = {
    "alcohol": "Alcohol is never reimbursed.",
    "badge": "Wear your badge in the building.",
    "bikes": "Bicycles go in the basement.",
    "dogs": "Dogs are welcome on Mondays.",
    "keys": "Return your keys when you leave.",
    "mail": "Parcels wait at reception.",
    "plants": "The plants are watered weekly.",
    "printer": "The printer is on the second floor.",
}
FILLER = "Storing rescoring vectors"
QUERY = "can I expense a beer"


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store") as book:
        book.put_many({"doc_id": name, "text": text} for name, text in NOTES.items())
        book.embed()
        yield book


def count(book, rows):
    with closing(sqlite3.connect(book.path / "catalog.sqlite3")) as catalog:
        return catalog.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def rescoring_vectors(book):
    return count(book, "vectors WHERE id NOT IN (SELECT vector_id FROM chunks)")


def threads_named(name):
    return [thread for thread in threading.enumerate() if thread.name == name]


def wait_until_all_are_stored(book):
    deadline = time.monotonic() + 60
    while rescoring_vectors(book) < len(NOTES):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def ranked(book):
    return [(hit.doc_id, hit.score) for hit in book.search(QUERY, 8, rerank=True).items]


def test_a_second_search_reads_the_stored_vectors_and_ranks_alike(book, monkeypatch):
    first = ranked(book)
    wait_until_all_are_stored(book)
    monkeypatch.setattr(Rescorer, "embed", lambda _, texts: pytest.fail("embedded again") if texts else [])
    assert ranked(book) == first and first[0][0] == "alcohol"


def test_a_vector_is_deleted_with_the_last_passage_that_has_its_text(book):
    ranked(book)
    wait_until_all_are_stored(book)
    book.put("copy", NOTES["dogs"])
    book.delete("dogs")
    assert rescoring_vectors(book) == len(NOTES)
    book.delete("copy")
    book.put("keys", "Keep your keys.")
    book.embed()
    assert rescoring_vectors(book) == len(NOTES) - 2


def test_removing_a_document_during_a_change_of_model_leaves_none_of_its_vectors(book):
    ranked(book)
    wait_until_all_are_stored(book)
    with book.services.corpus.write() as writer:
        vectors.adopt_model(writer, "another", "another")
    book.remove("dogs")
    assert count(book, "vectors") == 2 * (len(NOTES) - 1)


def test_searches_neither_wait_for_a_writer_nor_queue_up_behind_it(book):
    with book.services.corpus.write():
        assert ranked(book)[0][0] == ranked(book)[0][0] == "alcohol" and rescoring_vectors(book) == 0
        assert len(threads_named("sourcebook-saving")) == 1
    wait_until_all_are_stored(book)


def test_a_read_only_caller_stores_none(book, monkeypatch):
    monkeypatch.setattr(rescoring, "SAVE_WAIT_SECONDS", 60)
    found = ranked(book.handle(reread=False))
    assert rescoring_vectors(book) == 0
    assert ranked(book) == found and rescoring_vectors(book) == len(NOTES)


@pytest.mark.parametrize("refusal", ["query_only=ON", "max_page_count=1"])
def test_a_read_only_or_full_store_is_searched_alike(book, monkeypatch, refusal):
    monkeypatch.setattr(rescoring, "SAVE_WAIT_SECONDS", 60)
    expected, engine = ranked(book.handle(reread=False)), book.services.store.database._engine
    event.listen(engine, "checkout", lambda connection, *_: connection.execute(f"PRAGMA {refusal}"))
    assert ranked(book) == expected and rescoring_vectors(book) == 0


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(rescoring_filler, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(rescoring_filler, "REST_SECONDS", 0)


def test_reindexing_keeps_the_vectors(
    book,
):
    ranked(book)
    wait_until_all_are_stored(book)
    book.reindex()
    assert rescoring_vectors(book) == len(NOTES)


def test_the_filler_closes_while_it_waits_for_a_writer(book, monkeypatch, eager):
    monkeypatch.setattr(poller, "CLOSE_WAIT_SECONDS", 0.02)
    saving, save = threading.Event(), rescoring._save
    monkeypatch.setattr(rescoring, "_save", lambda *given: saving.set() or save(*given))
    with book.services.corpus.write(), closing(rescoring_filler.RescoringFiller(book.services)):
        assert saving.wait(60)
        [thread] = threads_named(FILLER)
    thread.join()


def test_watching_stores_the_vectors_before_any_search(book, monkeypatch, eager):
    monkeypatch.setattr(poller, "CLOSE_WAIT_SECONDS", 60)
    with closing(book.watch(stop=threading.Event())) as reports:
        next(reports)
        wait_until_all_are_stored(book)
    assert not threads_named(FILLER)


def test_the_filler_loads_no_model_if_nothing_is_missing(book, monkeypatch):
    ranked(book)
    wait_until_all_are_stored(book)
    monkeypatch.setattr(Models, "rescorer", lambda *_, **__: pytest.fail("loaded"))
    with closing(rescoring_filler.RescoringFiller(book.services)) as filler:
        filler.poll()
        filler.poll()


def test_the_filler_reports_a_full_store_and_tries_again(book, monkeypatch, caplog, eager):
    def refuse_once(*_):
        monkeypatch.setattr(rescoring, "_save", save)
        raise StoreError("The disk is full.")

    save = rescoring._save
    monkeypatch.setattr(rescoring, "_save", refuse_once)
    monkeypatch.setattr(poller, "RETRY_SECONDS", 0)
    with closing(rescoring_filler.RescoringFiller(book.services)):
        wait_until_all_are_stored(book)
    assert f"{FILLER} failed, and will be tried again: The disk is full." in caplog.text
