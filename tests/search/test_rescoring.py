"""The rescoring model's vectors are kept in the store, which changes speed and nothing else."""

import sqlite3
import threading
import time
from contextlib import closing

import pytest

from sourcebook import Sourcebook
from sourcebook.backends.models.embedding import Rescorer
from sourcebook.core import rescoring_filler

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
QUERY = "can I expense a beer"


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store") as book:
        book.put_many({"doc_id": name, "text": text} for name, text in NOTES.items())
        book.embed()
        yield book


def rescoring_vectors(book):
    with closing(sqlite3.connect(book.path / "catalog.sqlite3")) as catalog:
        unlinked = "SELECT count(*) FROM vectors WHERE id NOT IN (SELECT vector_id FROM chunks)"
        return catalog.execute(unlinked).fetchone()[0]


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


def test_a_search_does_not_wait_for_a_writer(book):
    with book.services.corpus.write():
        assert ranked(book)[0][0] == "alcohol" and rescoring_vectors(book) == 0
    wait_until_all_are_stored(book)


def test_watching_stores_the_vectors_before_any_search(book, monkeypatch):
    monkeypatch.setattr(rescoring_filler, "POLL_SECONDS", 0.02)
    with closing(book.watch(stop=threading.Event())) as reports:
        next(reports)
        wait_until_all_are_stored(book)
    assert "sourcebook-rescoring" not in [thread.name for thread in threading.enumerate()]
