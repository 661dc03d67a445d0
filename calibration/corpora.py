"""The labelled question sets, each with its documents loaded as a collection of one store."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sourcebook import Sourcebook
from sourcebook.backends.store.database import batches
from sourcebook.interfaces.evaluation import sets

QUESTIONS = Path(__file__).parent / "questions"
REPOSITORY = Path(__file__).parent.parent
NOTES = 16
BORROWED = 4
SQUAD_QUESTIONS = {"fit": 80, "test": 100}
"""Of each kind: answerable, and about an article that was left out."""


class QuestionSet(NamedTuple):
    name: str
    group: str
    """`real` documents, small ones `written` for the purpose, or `squad`."""
    book: Sourcebook
    questions: list[dict[str, Any]]


def question_sets(book: Sourcebook, data: Path, split: str) -> Iterator[QuestionSet]:
    """The sets of the `fit` or `test` split. `data` is the folder of public evaluation data."""
    for name, entry in json.loads((QUESTIONS / "sets.json").read_text("utf-8")).items():
        if entry["split"] != split:
            continue
        root = (data if entry["origin"] == "public-data" else REPOSITORY) / entry["root"]
        documents = book.collection(name)
        report = documents.add([root / file for file in entry["files"]])
        if report.failed:
            raise SystemExit(f"{report.failed[0].reason} The set {name} comes from {entry['origin']}.")
        group = "written" if entry.get("written") else "real"
        yield QuestionSet(name, group, documents, [*_questions(name), *_borrowed(name)])
    yield _squad(book.collection("squad"), data / "qa" / "squad2-dev", split)


def _questions(name: str) -> list[dict[str, Any]]:
    return list(sets.records(QUESTIONS / f"{name}.jsonl"))


def _borrowed(name: str) -> Iterator[dict[str, Any]]:
    """For a note: a question from each of the next notes of its split, which are on other subjects."""
    kind, _, number = name.partition("-")
    for step in range(BORROWED if kind == "note" else 0):
        other = (int(number) + 2 * step + 1) % NOTES + 1
        question = [one for one in _questions(f"note-{other:02}") if one["answerable"]][step]
        yield question | {"answerable": False, "answers": []}


def _squad(book: Sourcebook, folder: Path, split: str) -> QuestionSet:
    """Every third article is left out of the index. The two splits ask about alternate articles."""
    paragraphs = list(sets.records(sets.require(folder, "corpus.jsonl")))
    number = {name: at for at, name in enumerate(sorted({_article(p["_id"]) for p in paragraphs}))}
    if not book.stats().documents:
        for batch in batches((p for p in paragraphs if number[_article(p["_id"])] % 3), 100):
            book.put_many({"doc_id": p["_id"], "text": p["text"], "title": p["title"]} for p in batch)
    book.embed()
    indexed, left_out = [], []
    for question in sets.records(sets.require(folder, "queries.jsonl")):
        at = number[_article(question["doc_id"])]
        if question["answerable"] and at % 2 == (split == "test"):
            if at % 3:
                indexed.append(question)
            else:
                left_out.append(question | {"answerable": False, "answers": []})
    count = SQUAD_QUESTIONS[split]
    return QuestionSet("squad", "squad", book, sets.spread(indexed, count) + sets.spread(left_out, count))


def _article(doc_id: str) -> str:
    return doc_id.rpartition("#")[0]
