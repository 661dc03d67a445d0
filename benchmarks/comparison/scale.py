"""The rows about searching many chunks. Every side is given the same chunks, vectors and questions."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from comparison import texts
from comparison.report import Row
from comparison.workspace import Workspace

SIDES = ("ours", "lance", "fts5", "bm25")
RECALL = 0.99
_ROUNDS = 3
_LARGE = 1_000_000
"""From this size on, hybrid search has a lower target."""
_SLOW_MS = 100
"""A side this slow has only one turn. That lasts long enough to even out the drift."""


class Scale:
    def __init__(self, work: Workspace, sizes: list[int]) -> None:
        self.work, self.sizes = work, sorted(sizes)
        self.asked = texts.questions("python", "postgresql")

    def prepare(self, sides: tuple[str, ...] = SIDES) -> None:
        for size in self.sizes:
            for side in sides:
                self._store(side, size)

    def hybrid(self) -> Iterator[Row]:
        for size in self.sizes:
            exact = texts.nearest(self._corpus(), size)
            tuned = self._call("lance", "tune", size, exact=exact, wanted=RECALL)
            recall = self._call("ours", "recall", size, exact=exact)
            (ours, our_quality), (peer, peer_quality) = self._in_turns(
                size, ours={"mode": "hybrid"}, lance={"effort": tuned["effort"]}
            )
            quality = (
                f"answer {our_quality:.2f} / {peer_quality:.2f}; recall {recall:.3f} / {tuned['recall']:.3f}"
            )
            name, target = f"LanceDB (ef {tuned['effort']})", 2 if size < _LARGE else 1.5
            yield Row(f"Hybrid top 10, {size:,} chunks", name, ours, peer, "ms", target, quality)

    def keyword(self) -> Iterator[Row]:
        for size in self.sizes:
            (ours, our_quality), *peers = self._in_turns(size, ours={"mode": "lexical"}, fts5={}, bm25={})
            targets = {"SQLite FTS5": 10, "bm25s": 0.5}
            for (name, target), (peer, peer_quality) in zip(targets.items(), peers, strict=True):
                quality = f"answer {our_quality:.2f} / {peer_quality:.2f}"
                yield Row(f"Keyword top 10, {size:,} chunks", name, ours, peer, "ms", target, quality)

    def _in_turns(self, size: int, **sides: dict[str, Any]) -> list[tuple[float, float]]:
        """Each side's best round. They take turns, since a machine's speed drifts."""
        best: dict[str, tuple[float, float]] = {}
        for _ in range(_ROUNDS):
            for side, options in sides.items():
                if side not in best or best[side][0] < _SLOW_MS:
                    turn = self._top(side, size, **options)
                    best[side] = min(turn, best.get(side, turn))
        return list(best.values())

    def _top(self, side: str, size: int, **options: Any) -> tuple[float, float]:
        """The median milliseconds, and the share of the questions answered."""
        searches = self._call(side, "top", size, queries=list(self.asked), **options)
        median = 1000 * statistics.median(search["seconds"] for search in searches)
        return median, texts.answered(self.asked, [search["result"] for search in searches])

    def _call(self, side: str, function: str, size: int, **options: Any) -> Any:
        return self.work.call(
            side, function, corpus=self._corpus(), store=self._store(side, size), **options
        ).result

    def _corpus(self) -> Path:
        write = partial(texts.write_corpus, size=self.sizes[-1], queries=list(self.asked))
        return self.work.prepared(f"corpus-{self.sizes[-1]}", write)

    def _store(self, side: str, size: int) -> Path:
        corpus = self._corpus()
        return self.work.prepared(
            f"{side}-{size}",
            lambda store: self.work.call(side, "build", corpus=corpus, size=size, store=store),
        )
