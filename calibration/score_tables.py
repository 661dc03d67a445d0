"""Scores computed answers and the gate's table checks, through the public API.

    python calibration/score_tables.py everyday fitting|more_fitting|held_out
    python calibration/score_tables.py wtq DATA train|dev [SAMPLE]
    python calibration/score_tables.py tabfact DATA fitting|held_out [SAMPLE]

DATA is the folder of public evaluation data. SAMPLE draws that many items with a fixed seed.
Quoting takes most of the time of `wtq`, and changes no value. To skip it, set SOURCEBOOK_RERANK_MODEL to an
empty folder.
"""

import gzip
import importlib
import json
import math
import random
import re
import sys
import tempfile
import zlib
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

from tables.business import write_csv

from sourcebook import Sourcebook
from sourcebook.text.terms import fold

DATE_FORMS = ("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y")


def is_right(value: Any, expected: Any) -> bool:
    """Compare an answer's value with an everyday question's, where order and a list of one do not matter."""
    if isinstance(expected, dict):
        pairs = isinstance(value, list) and all(isinstance(pair, list) for pair in value)
        return pairs and len(value) == len(expected) and all(is_right(v, expected.get(k)) for k, v in value)
    if isinstance(expected, list):
        values = value if isinstance(value, list) else [value]
        return sorted(map(str, values)) == sorted(map(str, expected))
    if isinstance(expected, date):
        return value in [expected.strftime(form) for form in DATE_FORMS]
    if isinstance(expected, int | float) and isinstance(value, int | float):
        return math.isclose(value, expected, abs_tol=0.005)
    return bool(value == expected)


def matches_wtq(value: Any, answers: list[str]) -> bool:
    """Compare as WikiTableQuestions does: as sets, numbers by value, text without case, quotes or remarks."""

    def normal(item: Any) -> str | float:
        text = re.sub(r"(?<=\S)(?: \([^)]*\)|\[[^\]]*\]|[*†‡#+]+)+$", "", " ".join(fold(str(item)).split()))
        number = re.fullmatch(r"[$£€]?(-?\d*\.?\d+)(?:st|nd|rd|th|%| [a-z]+)?", text)
        return round(float(number[1]), 4) if number else re.sub(r"[–—]", "-", text).strip('"“”.')

    return set(map(normal, value if isinstance(value, list) else [value])) == set(map(normal, answers))


def everyday(work: Path, part: str) -> None:
    questions = importlib.import_module(f"tables.{part}")
    (work / "files").mkdir()
    questions.write(work / "files")
    counts: Counter[str] = Counter()
    with Sourcebook(work / "store") as book:
        book.add(work / "files")
        for question, expected in questions.QUESTIONS:
            answer = book.ask(question)
            shows_rows = answer.status == "answered" and any(
                "|" in (hit.quote or "") for hit in answer.citations
            )
            if expected is None:
                outcome = "wrong" if shows_rows else "rightly not computed"
            else:
                declined = "wrong" if answer.status == "answered" else "declined"
                outcome = "right" if is_right(answer.value, expected) else declined
            counts[outcome] += 1
            if outcome in ("wrong", "declined"):
                print(f"{outcome}: {question} {answer.text[:160]!r}")
    print(f"{counts.total()} questions: {dict(counts)}")


def wtq(work: Path, data: str, split: str, sample: str = "") -> None:
    folder = Path(data, "tables", "wtq")
    tables = {table["_id"]: table for table in _lines(folder / "tables.jsonl.gz")}
    questions = _sampled([one for one in _lines(folder / "questions.jsonl") if one["split"] == split], sample)
    counts: Counter[str] = Counter()
    with Sourcebook(work / "store") as store:
        for question in questions:
            table, book = tables[question["table"]], store.collection(question["table"])
            if not book.get("table.csv", include_chunks=False).found:
                write_csv(work / "table.csv", [table["header"], *table["rows"]])
                book.add_bytes("table.csv", (work / "table.csv").read_bytes(), embed=False)
            answer = book.ask(question["text"])
            if answer.value is not None:
                counts["right" if matches_wtq(answer.value, question["answers"]) else "wrong"] += 1
            elif answer.status == "answered":
                quoted = fold(" ".join(hit.quote or "" for hit in answer.citations))
                holds = all(fold(part) in quoted for part in question["answers"])
                counts["quoted rows that hold the answer" if holds else "quoted other rows"] += 1
    print(f"{len(questions)} questions: {dict(counts)}")
    right, wrong = counts["right"], counts["wrong"]
    print(f"right {right / len(questions):.3f}, precision {right / (right + wrong):.3f}")


def tabfact(work: Path, data: str, part: str, sample: str = "") -> None:
    items = _lines(Path(data, "grounding", "tabfact", "items.jsonl.gz"))
    half = [item for item in items if zlib.crc32(item["group"].encode()) % 2 == (part == "held_out")]
    with Sourcebook(work / "store") as book:
        counts = Counter(
            (item["supported"], book.verify(item["claim"], [item["evidence"]]).passed)
            for item in _sampled(half, sample)
        )
    passed, caught = (
        counts[is_true, is_true] / (counts[is_true, True] + counts[is_true, False])
        for is_true in (True, False)
    )
    print(f"{counts.total()} claims: true ones passed {passed:.3f}, false ones caught {caught:.3f}")
    print(f"balanced accuracy {(passed + caught) / 2:.3f}")


def _lines(path: Path) -> list[dict[str, Any]]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return list(map(json.loads, data.splitlines()))


def _sampled(items: list[dict[str, Any]], size: str) -> list[dict[str, Any]]:
    return random.Random(13).sample(items, int(size)) if size else items


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"everyday": everyday, "wtq": wtq, "tabfact": tabfact}[sys.argv[1]](Path(scratch), *sys.argv[2:])
