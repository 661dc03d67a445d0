"""Scores `ask` and `low_confidence` through the public API, by set and by group of sets.

    python calibration/score_answers.py DATA WORK GROUP... [--split fit] [--limit N] [--without SET...]

DATA is the folder of evaluation data. WORK keeps the store and the models' outputs between runs.
The groups are `natural`, `manuals`, `short`, `people` and `xquad`; the last needs SOURCEBOOK_MULTILINGUAL=1.
`--timed` measures latency instead, for which every model must really run. Give it an empty WORK.
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from corpora import Question, is_right, question_sets
from remembering import remembered_outputs

from sourcebook import Sourcebook
from sourcebook.answers.extractive.answer import LONGEST_ANSWER
from sourcebook.interfaces.evaluation.sets import spread

TIMED = 15
ANSWERABLE = ("right", "wrong", "uncertain", "not_covered", "top three", "flagged")
UNCOVERED = ("answered", "uncertain", "not_covered", "flagged")


def score(book: Sourcebook, arguments: argparse.Namespace, group: str) -> None:
    total = Counter[tuple[bool, str]]()
    for name, documents, questions in question_sets(
        book, arguments.data, arguments.split, group, arguments.without
    ):
        counts = Counter(
            (question["answerable"], outcome)
            for question in spread(questions, arguments.limit)
            for outcome in ("asked", *outcomes(documents, question))
        )
        if group != "short":
            report(name, counts)
        total += counts
    report(f"all {group}", total)


def outcomes(book: Sourcebook, question: Question) -> list[str]:
    answer = book.ask(question["text"])
    hits = book.search(question["text"], 3, assess=True).items
    if not question["answerable"]:
        return [answer.status, *["flagged"] * all(hit.low_confidence for hit in hits)]
    quoted = any(is_right(question, hit.doc_id, hit.quote or "") for hit in answer.citations)
    verdict = "right" if quoted and len(answer.text) <= LONGEST_ANSWER else "wrong"
    found = [hit for hit in hits if is_right(question, hit.doc_id, hit.text)]
    return [
        verdict if answer.status == "answered" else answer.status,
        *["top three"] * bool(found),
        *["flagged"] * (bool(found) and all(hit.low_confidence for hit in found)),
    ]


def report(name: str, counts: Counter[tuple[bool, str]]) -> None:
    for answerable, label, columns in ((True, "answerable", ANSWERABLE), (False, "uncovered", UNCOVERED)):
        if asked := counts[answerable, "asked"]:
            shares = (f"{column} {counts[answerable, column] / asked:.0%}" for column in columns)
            print(f"{name}, {asked} {label}: {', '.join(shares)}", flush=True)


def measure_latency(book: Sourcebook, arguments: argparse.Namespace, group: str) -> None:
    """Time each question twice: before its passages have their rescoring vectors, and after."""
    for name, documents, questions in question_sets(
        book, arguments.data, arguments.split, group, arguments.without
    ):
        first, *texts = [question["text"] for question in spread(questions, arguments.limit or TIMED)]
        documents.ask(first)
        calls = {"ask": documents.ask, "search_knowledge": partial(documents.graded_search, top_k=3)}
        for at, (label, call) in enumerate(calls.items()):
            for state in ("first time", "vectors stored"):
                time_calls(f"{name}, {label}, {state}", call, texts[at::2])


def time_calls(label: str, call: Callable[[str], object], texts: list[str]) -> None:
    wall, processor = [], []
    for text in texts:
        started = time.perf_counter(), time.process_time()
        call(text)
        wall.append(time.perf_counter() - started[0])
        processor.append(time.process_time() - started[1])
    print(f"{label}: median {statistics.median(wall):.2f} s, {statistics.median(processor):.2f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("groups", nargs="+")
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, help="questions a set, evenly spread")
    parser.add_argument("--without", nargs="+", default=(), help="sets of sets.json to leave out")
    parser.add_argument("--timed", action="store_true")
    given = parser.parse_args()
    with Sourcebook(given.work) as store:
        for chosen in given.groups:
            if given.timed:
                measure_latency(store, given, chosen)
            else:
                with remembered_outputs(given.work):
                    score(store, given, chosen)
