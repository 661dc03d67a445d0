"""What every side does in the same way."""

import itertools
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOP = 10
BATCH = 10_000


def timed(work: Callable[[], Any]) -> dict[str, Any]:
    started = time.perf_counter()
    result = work()
    return {"seconds": time.perf_counter() - started, "result": result}


def timed_searches(search: Callable[[str], list[Any]], queries: list[str]) -> list[dict[str, Any]]:
    """One query at a time. A first pass, which does not count, brings the index into memory."""
    for query in queries:
        search(query)
    return [timed(lambda query=query: search(query)) for query in queries]


def chunks(corpus: str, size: int) -> Iterator[tuple[int, list[str]]]:
    """The first `size` texts in batches, each with the number of its first."""
    with Path(corpus, "chunks.txt").open(encoding="utf-8", newline="\n") as lines:
        for start in range(0, size, BATCH):
            yield start, [line[:-1] for line in itertools.islice(lines, min(BATCH, size - start))]


def vectors(corpus: str) -> Any:
    import numpy as np

    return np.load(Path(corpus, "vectors.npy"), mmap_mode="r")


def query_vectors(corpus: str) -> dict[str, list[float]]:
    return json.loads(Path(corpus, "queries.json").read_text())


def recall(found: list[list[int]], exact: list[list[int]]) -> float:
    return sum(len(set(a) & set(b)) for a, b in zip(found, exact, strict=True)) / sum(map(len, exact))
