"""Scores `ask` on the test split, through the public API, by group of sets and by set.

    python calibration/score_answers.py DATA WORK

DATA is the folder of public evaluation data. WORK keeps the store between runs.
"""

import sys
from collections import defaultdict
from pathlib import Path

from corpora import question_sets

from sourcebook import Sourcebook
from sourcebook.interfaces.evaluation.answers import QuestionOutcome, outcomes, summarise


def main(data: Path, work: Path) -> None:
    groups: defaultdict[str, list[QuestionOutcome]] = defaultdict(list)
    with Sourcebook(work) as book:
        for name, group, documents, questions in question_sets(book, data, "test"):
            found = outcomes(documents, questions)
            groups[group] += found
            if group == "real":
                report(name, found)
    for group, found in groups.items():
        report(f"all {group}", found)


def report(name: str, found: list[QuestionOutcome]) -> None:
    scores = {key: round(value, 3) for key, value in summarise(found).items() if value is not None}
    print(name, *(f"{key}={value}" for key, value in scores.items()), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
