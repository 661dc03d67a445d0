"""The shortlist that a large vector index uses, on a corpus small enough for a test."""

import numpy as np
import pytest

from sourcebook import Sourcebook
from sourcebook.backends.store.indexes import int8, int8_scan, sketch

CHUNKS, QUERIES, DIMENSION = 4000, 20, 300
RNG = np.random.default_rng(0)
TOPICS = RNG.standard_normal((CHUNKS + QUERIES, 12)) @ RNG.standard_normal((12, DIMENSION))
VECTORS = {
    "topics": TOPICS,
    "all one way": TOPICS + 10 * RNG.standard_normal(DIMENSION),
    # A few large components decide each cosine, and the many small ones decide the bits.
    "misleading": RNG.standard_normal((CHUNKS + QUERIES, DIMENSION)) * np.r_[[20] * 6, [1] * (DIMENSION - 6)],
}


@pytest.mark.parametrize("kind", VECTORS)
def test_it_finds_the_neighbours_or_gives_way_to_a_full_scan(tmp_path, monkeypatch, kind):
    def embed(texts):
        return [VECTORS[kind][int(text) if text.isdecimal() else 0] for text in texts]

    def nearest():
        found = (book.search(str(CHUNKS + at), 10, mode="semantic") for at in range(QUERIES))
        return [result.citations() for result in found]

    full_scans = []
    with Sourcebook(tmp_path, embedder=embed) as book:
        book.put("all", chunks=list(map(str, range(CHUNKS))))
        book.embed()
        exact = nearest()
        monkeypatch.setattr(int8, "SKETCH_FROM_ROWS", CHUNKS)
        monkeypatch.setattr(int8, "SKETCH_FROM_SCANS", 0)
        monkeypatch.setattr(sketch, "_FIRST_ROWS", 4)
        monkeypatch.setattr(sketch, "_LARGEST_SHARE", 0.6)
        monkeypatch.setattr(sketch, "_ROWS_A_RESULT", 4)
        monkeypatch.setattr(sketch, "Scan", lambda *given: full_scans.append(1) or int8_scan.Scan(*given))
        assert nearest() == exact
        assert len(full_scans) == QUERIES if kind == "misleading" else len(full_scans) < QUERIES / 5
        book.put("later", chunks=[str(CHUNKS + at) for at in range(QUERIES)])
        book.embed()
        assert [found[0] for found in nearest()] == [f"later#{at}" for at in range(QUERIES)]
