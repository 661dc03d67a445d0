"""A replica keeps what a filter selects. That must change no result, whoever writes."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle
from random import Random

import pytest
from support.corpora import WORDS, document, put_all, ranking
from support.embedders import Hashing

from sourcebook import Sourcebook
from sourcebook.backends.store import corpus
from sourcebook.backends.store.indexes import kept_filters
from sourcebook.backends.store.indexes.opensearch_cluster import Cluster
from sourcebook.backends.store.indexes.pgvector import PgvectorIndex
from sourcebook.records import AnyOf
from sourcebook.settings import load_settings

QUERY = " ".join(WORDS[3:40:9])
FILTERS = [{"group": 1}, {"group": AnyOf([1, 2])}, {"group>=": 2}, {"group!=": 0}, {"group": 99}]


@pytest.fixture
def books(tmp_path, database_url, opensearch, monkeypatch):
    """Two replicas, and an embedded store with the same 800 passages."""
    monkeypatch.setattr(corpus, "INDEX_FROM_CHUNKS", 100)
    monkeypatch.setattr(kept_filters, "KEYWORDS_FROM_SEARCHES", 2)
    servers = {"database_url": database_url, "opensearch_url": opensearch.url}
    with ExitStack() as stack:
        opened = [
            stack.enter_context(
                Sourcebook(tmp_path / name, settings=load_settings(**urls), embedder=Hashing())
            )
            for name, urls in (("reader", servers), ("writer", servers), ("embedded", {}))
        ]
        for book in opened[1:]:
            put_all(book, (document(Random(number), number) for number in range(80)))
            book.embed()
        yield opened


def results(book):
    return [
        ranking(book.search(QUERY, 100, mode=mode, filters=filters))
        for filters, other in zip(FILTERS, cycle(("semantic", "lexical")))
        for mode in ("hybrid", other)
    ]


def test_the_next_search_sees_another_replicas_write(books):
    reader, *writers = books
    assert results(reader) == results(writers[-1])
    for change in (
        lambda book: book.put("new", QUERY, metadata={"group": 1}),
        lambda book: book.embed(),  # Moves the watermark.
        lambda book: book.put("new", QUERY, metadata={"group": 2}),
        lambda book: book.delete("doc-0001"),
        lambda book: book.embed(),
        lambda book: book.remove("new"),
    ):
        for writer in writers:
            change(writer)
        assert results(reader) == results(writers[-1])


def test_vectors_of_the_old_model_are_not_used_after_another_replica_changed_it(books):
    reader, *writers = books
    results(reader)
    with ExitStack() as stack:
        writer, embedded = (
            stack.enter_context(Sourcebook(book.path, settings=book.settings, embedder=Hashing(16)))
            for book in writers
        )
        writer.reindex(), embedded.reindex()
        reader = reader.with_services(replace(reader.services, models=writer.models))
        assert results(reader) == results(embedded)


def test_filters_that_overlap_read_each_vector_once(books, monkeypatch):
    read, quantise = [], kept_filters.quantise
    monkeypatch.setattr(kept_filters, "quantise", lambda rows: read.extend(rows) or quantise(rows))
    results(books[0]), results(books[0])
    assert len(read) == 600


@pytest.mark.parametrize(("most", "is_kept"), [(200, True), (199, False)])
def test_a_filter_that_recurs_is_searched_without_opensearch(books, monkeypatch, most, is_kept):
    asked, search = [], Cluster.search
    monkeypatch.setattr(Cluster, "search", lambda *given: asked.append(1) or search(*given))
    monkeypatch.setattr(kept_filters, "MAX_CHUNKS", most)
    for query, is_asked in ((QUERY, True), (f'"{WORDS[1]} {WORDS[0]}" {WORDS[30]}', not is_kept)):
        asked.clear()
        ours, theirs = (book.search(query, 10, filters={"group": 1}) for book in books[::2])
        assert (len(ours.items) > 0, bool(asked)) == (True, is_asked)
    assert ranking(ours) == ranking(theirs)


def test_a_filter_past_the_memory_bound_walks_the_graph(books, monkeypatch):
    walks, nearest = [], PgvectorIndex.nearest
    monkeypatch.setattr(PgvectorIndex, "nearest", lambda *given: walks.append(1) or nearest(*given))
    monkeypatch.setattr(kept_filters, "MAX_VECTOR_BYTES", 200 * len(Hashing()([QUERY])[0]))
    for groups, is_walked in (([1], False), ([1, 2], True)):
        assert len(books[0].search(QUERY, 10, mode="semantic", filters={"group": AnyOf(groups)}).items) == 10
        assert bool(walks) is is_walked
