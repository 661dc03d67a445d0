"""LanceDB with its full-text index and an HNSW index over int8 vectors."""

from typing import Any

import lancedb
import pyarrow as pa
from lancedb.index import FTS, HnswSq

from comparison.sides import common

_EFFORTS = (20, 40, 80, 160, 320, 640, 1280)
_RESCORED = 2
"""Times the result count, from the full vectors. The int8 codes alone stop short of the recall wanted."""


def build(corpus: str, size: int, store: str) -> None:
    vectors = common.vectors(corpus)

    def batch(start: int, texts: list[str]) -> pa.RecordBatch:
        flat = vectors[start : start + len(texts)].ravel()
        rows = pa.FixedSizeListArray.from_arrays(flat, vectors.shape[1])
        return pa.record_batch({"id": range(start, start + len(texts)), "text": texts, "vector": rows})

    batches = (batch(*part) for part in common.chunks(corpus, size))
    table = lancedb.connect(store).create_table("chunks", batches, schema=batch(0, [""]).schema)
    table.create_index("text", config=FTS())
    table.create_index("vector", config=HnswSq(distance_type="cosine"))


def _limited(query: Any, effort: int) -> Any:
    return query.distance_type("cosine").ef(effort).refine_factor(_RESCORED).limit(common.TOP)


def tune(corpus: str, store: str, exact: dict[str, list[int]], wanted: float) -> dict[str, float]:
    """The lowest effort that gives the wanted recall, or else the highest."""
    table, vectors = lancedb.connect(store).open_table("chunks"), common.query_vectors(corpus)
    for effort in _EFFORTS:
        searches = (_limited(table.search(vectors[query]), effort) for query in exact)
        found = [search.select(["id", "_distance"]).to_arrow()["id"].to_pylist() for search in searches]
        if (recall := common.recall(found, list(exact.values()))) >= wanted:
            break
    return {"effort": effort, "recall": recall}


def top(corpus: str, store: str, queries: list[str], effort: int) -> list[dict[str, Any]]:
    table, vectors = lancedb.connect(store).open_table("chunks"), common.query_vectors(corpus)

    def search(query: str) -> list[str]:
        both = table.search(query_type="hybrid").vector(vectors[query]).text(query)
        return _limited(both, effort).select(["text"]).to_arrow()["text"].to_pylist()

    return common.timed_searches(search, queries)
