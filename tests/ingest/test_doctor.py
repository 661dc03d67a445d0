"""What `doctor` finds, and what `--repair` mends."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from support.embedders import Hashing
from support.folders import found, kinds, open_book, write
from support.pdfs import PROSE, Sheet, photograph, text_pdf

from sourcebook.backends.models.registry import Models
from sourcebook.backends.store import corpus


@pytest.fixture
def book(read_here, book, docs, monkeypatch):
    """A store of two files, on a machine that needs no local model."""
    monkeypatch.setattr(Models, "_configured", lambda self: [])
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "beta"}))
    return book


def test_changed_files_and_pending_vectors_are_found_and_repaired(book, docs):
    assert book.doctor().healthy
    book.put("note", "gamma")
    write(docs, {"a.txt": "delta"})
    (docs / "b.txt").unlink()
    for health in (book.doctor(), book.doctor()):
        assert (health.healthy, health.repaired) == (False, [])
        assert kinds(health.problems) == ["changed_file", "changed_file", "pending_vectors"]
    health = book.doctor(repair=True)
    assert (health.healthy, len(health.repaired), found(book, "delta beta")) == (True, 3, ["docs/a.txt"])


def test_what_repair_cannot_mend_stays_listed(book, docs, store):
    write(docs, {"a.txt": bytes(range(256)), "scan.pdf": Sheet().picture(photograph(text_pdf(PROSE))).data()})
    with open_book(store, ocr=False) as reopened:
        health = reopened.doctor(repair=True)
    assert (kinds(health.problems), kinds(health.notes), health.repaired) == (["failed_file"], ["unread"], [])


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE terms SET chunks = 7",
        "UPDATE corpora SET tokens = 0",
        "DELETE FROM vectors",
        "DELETE FROM originals",
        "DELETE FROM chunks WHERE text = 'alpha'",
    ],
)
def test_an_inconsistent_catalog_is_mended(book, store, harm):
    def state():
        return [(hit.citation, hit.score) for hit in book.search("alpha beta").items], book.original(
            "docs/a.txt"
        )

    before = state()
    with closing(sqlite3.connect(store / "catalog.sqlite3")) as connection, connection:
        connection.execute(harm)
    assert "inconsistent_catalog" in kinds(book.doctor().problems)
    assert book.doctor(repair=True).healthy
    assert state() == before


def test_a_lost_index_is_reported_and_rebuilt(book, store, monkeypatch):
    monkeypatch.setattr(corpus, "INDEX_FROM_CHUNKS", 0)
    book.put_many({"doc_id": str(n), "chunks": ["x"] * corpus.MAX_LAG} for n in range(2))
    book.sync()
    shutil.rmtree(store / "index")
    with open_book(store) as reopened:
        assert kinds(reopened.doctor().problems) == ["index_lag", "index_lag"]
        assert reopened.doctor(repair=True).healthy


def test_a_damaged_file_is_reported_and_left_untouched(book, store):
    book.close()
    file = store / "catalog.sqlite3"
    with closing(sqlite3.connect(file)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'chunks_by_digest'")
        [(size,)] = connection.execute("PRAGMA page_size")
    damaged = bytearray(file.read_bytes())
    damaged[(page - 1) * size : page * size] = b"\xff" * size
    file.write_bytes(damaged)
    with open_book(store) as reopened:
        assert kinds(reopened.doctor(repair=True).problems) == ["damaged_catalog"]
    assert file.read_bytes() == damaged


def test_a_changed_model_is_left_to_reindex(book, store):
    with open_book(store, Hashing(seed=1)) as changed:
        assert kinds(changed.doctor(repair=True).problems) == ["model_changed"]
    assert book.doctor().healthy


def test_missing_models_are_named(store, tmp_path):
    absent = {f"{role}_model": str(tmp_path / role) for role in ("rerank", "entailment")}
    with open_book(store, offline=True, **absent) as book:
        problems = book.doctor().problems
    assert {(gap.kind, gap.source) for gap in problems} == {("model_unavailable", p) for p in absent.values()}
