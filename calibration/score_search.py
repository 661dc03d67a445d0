"""Scores search on a set in the BEIR layout, apart for the queries that chose the fusion settings.

    python calibration/score_search.py SET WORK [MODE...]

The settings in search/pool.py and search/fusion.py were chosen on the first, third, fifth... queries of
SciFact and Cranfield. WORK keeps the vectors between runs, and may be a `sourcebook eval --store`.
"""

import sys
from pathlib import Path

from sourcebook.interfaces.evaluation import sets
from sourcebook.interfaces.evaluation.retrieval import score_search
from sourcebook.interfaces.evaluation.runs import book_for, load_corpus


def main(folder: Path, work: Path, modes: list[str]) -> None:
    grades = sets.judgements(folder)
    queries = [(one["_id"], one["text"]) for one in sets.records(sets.require(folder, "queries.jsonl"))]
    with book_for(folder, work, None) as book:
        load_corpus(book, folder)
        book.embed()
        for mode in modes:
            halves = [dict(queries[first::2]) for first in (0, 1)]
            fit, held_out = (score_search(book, mode, half, grades) for half in halves)
            for measure in ("nDCG@10", "R@100"):
                scores = [fit[measure] or 0.0, held_out[measure] or 0.0]
                overall = sum(score * len(half) for score, half in zip(scores, halves, strict=True)) / len(
                    queries
                )
                print(
                    f"{mode} {measure}: all {overall:.3f}, fit {scores[0]:.3f}, held out {scores[1]:.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or ["lexical", "semantic", "hybrid"])
