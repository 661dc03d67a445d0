"""Measures the nDCG, recall and latency of one search mode through the public API."""

import statistics
import time
from collections.abc import Mapping
from typing import Any

from sourcebook.core.book import Sourcebook
from sourcebook.errors import ModelError
from sourcebook.interfaces.evaluation.measures import measure
from sourcebook.records import Progress

MODES: dict[str, dict[str, Any]] = {
    "lexical": {"mode": "lexical"},
    "semantic": {"mode": "semantic"},
    "hybrid": {"mode": "hybrid"},
    "reranked": {"mode": "hybrid", "rerank": True},
}
_PASSAGES = 200


def score_search(
    book: Sourcebook,
    mode: str,
    queries: Mapping[str, str],
    grades: Mapping[str, Mapping[str, int]],
    progress: Progress | None = None,
) -> dict[str, float | None]:
    """Run each query. A document ranks where its best passage does, and finding nothing scores 0."""
    book.search(next(iter(queries.values())), **MODES[mode])  # Loading a model is not a query's latency.
    scores, seconds = [], []
    for done, (query_id, text) in enumerate(queries.items(), 1):
        started = time.perf_counter()
        result = book.search(text, _PASSAGES, **MODES[mode])
        seconds.append(time.perf_counter() - started)
        if failure := next((gap for gap in result.gaps if gap.is_model_failure), None):
            raise ModelError(failure.message)
        scores.append(measure(list(dict.fromkeys(hit.doc_id for hit in result.items)), grades[query_id]))
        if progress:
            progress(f"Searching ({mode})", done, len(queries))
    return {name: statistics.fmean(one[name] for one in scores) for name in scores[0]} | latency(seconds)


def latency(seconds: list[float]) -> dict[str, float | None]:
    ordered = sorted(seconds)
    return {"p50_ms": 1000 * statistics.median(ordered), "p95_ms": 1000 * ordered[int(0.95 * len(ordered))]}
