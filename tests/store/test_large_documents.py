"""A large document is stored in another form, and over several commits. Nothing that is read may differ."""

import io
from dataclasses import asdict
from functools import partial

import pytest
from sqlalchemy import func, select
from support.archives import exported
from support.embedders import Hashing
from support.large import count_as_large, orders

from sourcebook import Sourcebook
from sourcebook.backends.store import integrity, prepared_chunks, schema
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import LARGE_CHUNKS, NewDocument
from sourcebook.backends.store.writer import Writer
from sourcebook.settings import load_settings
from sourcebook.text.chunking import NewChunk


@pytest.fixture
def large_from(monkeypatch, read_here):
    large_from = partial(count_as_large, monkeypatch.setattr)
    large_from(5)
    return large_from


def embedded_store(path):
    return Sourcebook(path, embedder=Hashing(), settings=load_settings(database_url=None))


def seen(book):
    stats = asdict(book.stats())
    with book.services.corpus.read() as view:
        held = view.terms_in("orders.csv", {"ord-7", "ord-70", "ord-107", "zeppelin"})
        faults = list(integrity.faults(view))
    return {
        "scores": [
            [(hit.pin, hit.score, hit.location) for hit in book.search(query, mode="lexical").items]
            for query in ("ORD-7 paid", "ORD-107", "zeppelin ORD-70")
        ],
        "text": [(chunk.text, chunk.location) for chunk in book.get("orders.csv").chunks],
        "counts": [stats[name] for name in stats if name not in ("disk_bytes", "gaps", "path", "location")],
        "held": held,
        "faults": faults,
    }


def rows_in(book, table):
    with book.services.corpus.read() as view:
        return view.connection.scalar(select(func.count()).select_from(table))


STEPS = (
    lambda book: book.add_bytes("orders.csv", orders(0, 80), embed=False),
    lambda book: book.put("note", "The zeppelin ORD-7 was paid."),
    lambda book: book.add_bytes("orders.csv", orders(50, 130), embed=False),
    lambda book: book.update("orders.csv", title="Zeppelin orders"),
    lambda book: book.delete("orders.csv"),
)


@pytest.mark.parametrize("is_killed", [False, True], ids=["finished", "left to later writers"])
def test_it_reads_as_a_small_one_would(book, large_from, tmp_path_factory, monkeypatch, is_killed):
    if is_killed:
        monkeypatch.setattr(Corpus, "settle", lambda _: False)
    with embedded_store(tmp_path_factory.mktemp("plain")) as plain:
        for step in STEPS:
            step(book)
            found = seen(book)
            large_from(LARGE_CHUNKS)
            step(plain)
            assert found == seen(plain)
            large_from(5)
    assert bool(rows_in(book, schema.term_parts)) == is_killed


def test_later_writes_erase_what_a_killed_delete_left(book, large_from, monkeypatch):
    book.add_bytes("orders.csv", orders(0, 80))
    assert book.sql("SELECT count(*) FROM orders").rows[0][0] == 80
    with monkeypatch.context() as patch:
        patch.setattr(Corpus, "settle", lambda _: False)
        book.delete("orders.csv")
    tables = (schema.terms, schema.term_parts, schema.vectors, schema.released_vectors)
    left = [rows_in(book, table) for table in tables]
    assert all(left)
    assert book.export_archive(io.BytesIO()).rows["vectors"] == 0
    book.put("note", "A note.")
    assert rows_in(book, schema.term_parts) == left[1] - 1
    book.remove("note")
    assert [rows_in(book, table) for table in tables] == [0, 0, 0, 0]


def test_a_replacement_keeps_the_vectors_of_unchanged_passages(book, embedder, large_from):
    book.add_bytes("orders.csv", orders(0, 80))
    embedder.seen.clear()
    book.add_bytes("orders.csv", orders(0, 81))
    assert len(embedder.seen) == 1
    assert rows_in(book, schema.vectors) == book.stats().chunks


def test_an_archive_made_between_its_commits_is_whole(book, large_from, tmp_path_factory, monkeypatch):
    with embedded_store(tmp_path_factory.mktemp("source")) as source, monkeypatch.context() as patch:
        patch.setattr(Corpus, "settle", lambda _: False)
        source.add_bytes("orders.csv", orders(0, 80), embed=False)
        book.import_archive(io.BytesIO(exported(source)))
        assert seen(book) == seen(source)
    book.delete("orders.csv")
    assert rows_in(book, schema.terms) == 0


def test_one_from_an_older_format_is_deleted_and_repaired(book, large_from):
    large_from(LARGE_CHUNKS)
    for name in ("orders.csv", "more.csv"):
        book.add_bytes(name, orders(0, 80), embed=False)
    large_from(5)
    book.delete("more.csv")
    before = seen(book)
    with book.services.corpus.write() as writer:
        writer.recount()
    assert seen(book) == before and before["faults"] == []


def test_nothing_is_analysed_inside_the_lock(book, large_from, monkeypatch):
    put, is_prepared = Writer.put, []

    def watched(writer, document, *more):
        names = getattr(document.chunks, "names", None)
        is_prepared.append(names == prepared_chunks.names_of(document))
        return put(writer, document, *more)

    monkeypatch.setattr(Writer, "put", watched)
    for step in STEPS:
        step(book)
    assert is_prepared == [True] * 4


@pytest.mark.parametrize("start", [b"", b"\x89sourcebook-zstd\x00"], ids=["long", "like a compressed one"])
def test_an_original_comes_back_as_it_was(book, start):
    data = start + b"word " * (10 if start else 2**18)
    with book.services.corpus.write() as writer:
        writer.put(NewDocument("a", [NewChunk("word")], original=data))
    assert book.original("a") == data
