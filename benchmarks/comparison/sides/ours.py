"""Sourcebook, through its public API and with its default settings."""

from typing import Any

from comparison.sides import common
from sourcebook import Sourcebook

_CHUNKS_A_DOCUMENT = 100


def _texts(book: Sourcebook, query: str, mode: str = "hybrid") -> list[str]:
    result = book.search(query, common.TOP, mode=mode)
    if gap := next((gap for gap in result.gaps if gap.kind != "unread"), None):
        raise SystemExit(gap.message)
    return [hit.text for hit in result.items]


def ingest(folder: str, store: str, query: str) -> int:
    with Sourcebook(store) as book:
        book.add(folder)
        _texts(book, query)
        return book.stats().chunks


def search(store: str, queries: list[str]) -> list[list[str]]:
    with Sourcebook(store) as book:
        return [_texts(book, query) for query in queries]


def resync(store: str, query: str, **_: str) -> dict[str, Any]:
    with Sourcebook(store) as book:
        _texts(book, query)
        return common.timed(lambda: (book.sync(), _texts(book, query))[1])


def embed(texts: list[str]) -> dict[str, Any]:
    from sourcebook.models.registry import Models
    from sourcebook.settings import Settings

    embedder = Models(Settings()).embedder()
    embedder.embed_passages(texts[:8])
    return common.timed(lambda: embedder.embed_passages(texts).tolist())


def _with_vectors(store: str, known: dict[str, Any]) -> Sourcebook:
    """Vectors are looked up, as they are for the peers. A store tells functions apart by the probes."""
    from sourcebook.models.external import PROBES

    probes = dict(zip(PROBES, known.values(), strict=False))
    return Sourcebook(store, embedder=lambda texts: [probes.get(text) or known[text] for text in texts])


def build(corpus: str, size: int, store: str) -> None:
    known, vectors = common.query_vectors(corpus), common.vectors(corpus)
    with _with_vectors(store, known) as book:
        for start, texts in common.chunks(corpus, size):
            book.put_many(
                {"doc_id": str(start + at), "chunks": texts[at : at + _CHUNKS_A_DOCUMENT]}
                for at in range(0, len(texts), _CHUNKS_A_DOCUMENT)
            )
            known.clear()
            known.update(zip(texts, vectors[start:], strict=False))
            book.embed()


def top(corpus: str, store: str, queries: list[str], mode: str) -> list[dict[str, Any]]:
    with _with_vectors(store, common.query_vectors(corpus)) as book:
        return common.timed_searches(lambda query: _texts(book, query, mode), queries)


def recall(corpus: str, store: str, exact: dict[str, list[int]]) -> float:
    with _with_vectors(store, common.query_vectors(corpus)) as book:
        results = [book.search(query, common.TOP, mode="semantic") for query in exact]
    found = [[int(hit.doc_id) + hit.ordinal for hit in result.items] for result in results]
    return common.recall(found, list(exact.values()))
