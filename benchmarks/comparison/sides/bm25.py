"""bm25s with its numba back end, and the index and texts in memory."""

from typing import Any

import bm25s
import Stemmer

from comparison.sides import common

_TOKENS = {"stopwords": "en_plus", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}


def _texts(corpus: str, size: int) -> list[str]:
    return [text for _, texts in common.chunks(corpus, size) for text in texts]


def build(corpus: str, size: int, store: str) -> None:
    index = bm25s.BM25(k1=1.2, backend="numba")
    index.index(bm25s.tokenize(_texts(corpus, size), **_TOKENS), show_progress=False)
    index.save(store)


def top(corpus: str, store: str, queries: list[str]) -> list[dict[str, Any]]:
    index = bm25s.BM25.load(store)
    texts = _texts(corpus, index.scores["num_docs"])

    def search(query: str) -> list[str]:
        words = bm25s.tokenize(query, return_ids=False, **_TOKENS)
        return [texts[at] for at in index.retrieve(words, k=common.TOP, show_progress=False).documents[0]]

    return common.timed_searches(search, queries)
