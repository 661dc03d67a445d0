"""Sourcebook, through its public API and with the settings of a base install."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from comparison.sides import common
from sourcebook import Sourcebook
from sourcebook.records import Hit
from sourcebook.settings import load_settings
from sourcebook.text.passages import model_text

_CHUNKS_A_DOCUMENT = 100


def _open(store: str) -> Sourcebook:
    """The development environment has the OCR extra, which neither a base install nor the peer has."""
    return Sourcebook(store, settings=load_settings(ocr=False))


def _hits(book: Sourcebook, query: str, mode: str) -> list[Hit]:
    result = book.search(query, common.TOP, mode=mode)
    if gap := next((gap for gap in result.gaps if gap.kind != "unread"), None):
        raise SystemExit(gap.message)
    return result.items


def _texts(book: Sourcebook, query: str) -> list[str]:
    return [hit.text for hit in _hits(book, query, "hybrid")]


def ingest(folder: str, store: str, query: str) -> int:
    with _open(store) as book:
        book.add(folder)
        _texts(book, query)
        return book.stats().chunks


def search(store: str, queries: list[str]) -> list[list[str]]:
    with _open(store) as book:
        return [_texts(book, query) for query in queries]


def resync(store: str, query: str, **_: str) -> dict[str, Any]:
    with _open(store) as book:
        book.search(query)  # Loads the model. It reports the edit as a gap.
        return common.timed(lambda: (book.sync(), _texts(book, query))[1])


def embed(texts: list[str]) -> dict[str, Any]:
    from sourcebook.backends.models.registry import Models

    embedder = Models(load_settings()).embedder()
    embedder.embed_passages(texts[:8])
    return common.timed(lambda: embedder.embed_passages(texts).tolist())


def _with_vectors(store: str, corpus: str, vector_of: Callable[[str], Any]) -> Sourcebook:
    """Vectors are looked up, as they are for the peers. A store tells functions apart by the probes."""
    from sourcebook.backends.models.external import PROBES

    probes = dict(zip(PROBES, common.query_vectors(corpus).values(), strict=False))
    return Sourcebook(store, embedder=lambda texts: [probes.get(text) or vector_of(text) for text in texts])


@contextmanager
def _searching(store: str, corpus: str, mode: str) -> Iterator[Callable[[str], list[Hit]]]:
    """A query keeps its vector when a typo in it is repaired."""
    vectors, asked = common.query_vectors(corpus), []

    def search(query: str) -> list[Hit]:
        asked.append(query)
        return _hits(book, query, mode)

    with _with_vectors(store, corpus, lambda _: vectors[asked[-1]]) as book:
        yield search


def build(corpus: str, size: int, store: str) -> None:
    known, vectors = {}, common.vectors(corpus)
    with _with_vectors(store, corpus, known.__getitem__) as book:
        for start, texts in common.chunks(corpus, size):
            book.put_many(
                {"doc_id": str(start + at), "chunks": texts[at : at + _CHUNKS_A_DOCUMENT]}
                for at in range(0, len(texts), _CHUNKS_A_DOCUMENT)
            )
            known.clear()
            known.update(zip((model_text("", (), text) for text in texts), vectors[start:], strict=False))
            book.embed()


def top(corpus: str, store: str, queries: list[str], mode: str) -> list[dict[str, Any]]:
    with _searching(store, corpus, mode) as search:
        return common.timed_searches(lambda query: [hit.text for hit in search(query)], queries)


def recall(corpus: str, store: str, exact: dict[str, list[int]]) -> float:
    with _searching(store, corpus, "semantic") as search:
        # The second pass, as for the timings: a process's first searches are never approximate.
        passes = common.timed_searches(search, list(exact))
    found = [[int(hit.doc_id) + hit.ordinal for hit in one["result"]] for one in passes]
    return common.recall(found, list(exact.values()))
