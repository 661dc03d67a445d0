"""On real documents, a cluster ranks as the embedded store does.

Embedding all of SciFact takes minutes, so only the judged documents and every tenth other one are kept,
unless SCIFACT=all.
"""

import hashlib
import os
import shelve
import statistics

import pytest

from sourcebook import Sourcebook
from sourcebook.backends.models.registry import Models
from sourcebook.interfaces.evaluation import sets
from sourcebook.interfaces.evaluation.measures import measure
from sourcebook.settings import load_settings


@pytest.fixture(scope="module")
def scifact(shared_data):
    return shared_data / "retrieval" / "scifact"


@pytest.fixture(scope="module")
def queries(scifact):
    return {str(query["_id"]): query["text"] for query in sets.records(scifact / "queries.jsonl")}


@pytest.fixture(scope="module")
def documents(scifact):
    judged = {name for grades in sets.judgements(scifact).values() for name in grades}
    step = 1 if os.environ.get("SCIFACT") == "all" else 10
    return [
        {"doc_id": str(one["_id"]), "title": one["title"], "text": one["text"]}
        for at, one in enumerate(sets.records(sets.require(scifact, "corpus.jsonl")))
        if at % step == 0 or str(one["_id"]) in judged
    ]


@pytest.fixture(scope="module")
def embedder(queries, pytestconfig):
    """The default model. Its vectors are made once, and kept in pytest's cache."""
    model, asked = Models(load_settings()).embedder(), set(queries.values())
    file = pytestconfig.cache.mkdir("scifact") / hashlib.sha256(model.fingerprint.encode()).hexdigest()
    with shelve.open(str(file)) as made:

        def embed(texts):
            new = [text for text in texts if text not in made]
            made.update({text: model.embed_query(text) for text in new if text in asked})
            if passages := [text for text in new if text not in asked]:
                made.update(zip(passages, model.embed_passages(passages), strict=True))
            return [made[text] for text in texts]

        yield embed


def test_keyword_rankings_are_equal_and_hybrid_quality_is_level(
    scifact, documents, queries, embedder, tmp_path, database_url, opensearch
):
    grades = sets.judgements(scifact)

    def outcome(name, **settings):
        with Sourcebook(tmp_path / name, settings=load_settings(**settings), embedder=embedder) as book:
            for first in range(0, len(documents), 100):
                book.put_many(documents[first : first + 100])
            assert book.stats().chunks > 1000  # A smaller corpus is in no index.
            book.embed()
            lexical = [book.search(text, 20, mode="lexical") for text in queries.values()]
            hybrid = {query: book.search(queries[query], 50) for query in grades}
        assert not any(result.gaps for result in (*lexical, *hybrid.values()))
        ranked = {query: list(dict.fromkeys(hit.doc_id for hit in r.items)) for query, r in hybrid.items()}
        return lexical, statistics.fmean(measure(ranked[query], grades[query])["nDCG@10"] for query in grades)

    local_results, local_ndcg = outcome("embedded")
    results, ndcg = outcome("cluster", database_url=database_url, opensearch_url=opensearch.url)
    print(f"Hybrid nDCG@10: {local_ndcg:.4f} embedded, {ndcg:.4f} on the cluster")
    assert results == local_results
    assert local_ndcg > 0.7
    assert ndcg == pytest.approx(local_ndcg, abs=0.005)
