"""How soon `sourcebook ask` answers from the shell, each figure beside its yardstick in the same run.

    python benchmarks/first_answer.py FOLDER QUESTIONS.jsonl [--later 5] [--accuracy 0]

The first answer is `ask --docs FOLDER` on an empty store, against `add FOLDER`, which embeds it all.
A later `ask` is a new process on the embedded store, against the same question put to a running process that
has answered others. Each has its own copy of the store, so both compute the same rescoring vectors.
`--accuracy N` puts N answerable questions to the store without vectors and to the one with them.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sourcebook import Sourcebook
from sourcebook.interfaces.evaluation.answers import holds_answer
from sourcebook.interfaces.evaluation.sets import records, spread
from sourcebook.text.inline import visible_text

OURS = [sys.executable, "-m", "sourcebook"]
WARM_UP = ["How do I get started?", "Which table lists the largest number of options?"]

Seconds = tuple[float, float]
"""On the clock, and of the processor."""


def timed(work: Callable[[], object]) -> Seconds:
    started, used = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - started, sum(os.times()[:4]) - used


def command(store: Path, *arguments: object) -> Any:
    line = [*OURS, *map(str, arguments), "--store", str(store), "--json"]
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)


def compare(label: str, ours: list[Seconds], yardstick: list[Seconds]) -> None:
    for at, clock in enumerate(("s", "CPU s")):
        one, other = (statistics.median(seconds[at] for seconds in side) for side in (ours, yardstick))
        print(f"{label}: {one:.2f} against {other:.2f} {clock}, a ratio of {one / other:.2f}", flush=True)


def first_answer(folder: Path, question: str, early: Path, whole: Path) -> None:
    answer: dict[str, Any] = {}
    first = timed(lambda: answer.update(command(early, "ask", question, "--docs", folder)))
    compare("First answer, against adding", [first], [timed(partial(command, whole, "add", folder))])
    stats = command(early, "stats")
    print(f"It was {answer['status']}, with {stats['pending_vectors']:,} of {stats['chunks']:,} pending.")


def later_answers(questions: list[str], whole: Path, scratch: Path) -> None:
    for_shell, for_process = (shutil.copytree(whole, scratch / name) for name in ("shell", "process"))
    with Sourcebook(for_process) as book:
        for question in WARM_UP:
            book.ask(question)
            command(for_shell, "ask", question)
        for state in ("new questions", "with their rescoring vectors stored"):
            pairs = [
                (timed(partial(command, for_shell, "ask", question)), timed(partial(book.ask, question)))
                for question in questions
            ]
            compare(f"Shell against warm, {state}", *map(list, zip(*pairs, strict=True)))


def accuracy(questions: list[dict[str, Any]], label: str, store: Path) -> None:
    outcomes = Counter[str]()
    with Sourcebook(store) as book:
        for question in questions:
            answer = book.ask(question["text"])
            quotes = [form for hit in answer.citations for form in (hit.quote, visible_text(hit.quote))]
            is_right = any(holds_answer(quote, question["answers"]) for quote in quotes)
            outcomes["right" if is_right else "wrong" if quotes else answer.status] += 1
    print(f"{label}, {len(questions)} answerable questions: {dict(outcomes)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--later", type=int, default=5, help="questions to time, evenly spread")
    parser.add_argument("--accuracy", type=int, default=0)
    options = parser.parse_args()
    questions = [question for question in records(options.questions) if question["answerable"]]
    subprocess.run([*OURS, "models", "pull"], check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        early, whole = scratch / "early", scratch / "whole"
        first_answer(options.folder, questions[0]["text"], early, whole)
        if options.later:
            later_answers([one["text"] for one in spread(questions, options.later)], whole, scratch)
        for label, store in {"No vectors": early, "All vectors": whole}.items() if options.accuracy else ():
            accuracy(spread(questions, options.accuracy), label, store)


if __name__ == "__main__":
    main()
