"""The labelled question sets, each with its documents loaded as a collection of one store."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sourcebook import Sourcebook
from sourcebook.interfaces.evaluation import sets
from sourcebook.interfaces.evaluation.answers import holds_answer
from sourcebook.text.inline import visible_text

QUESTIONS = Path(__file__).parent / "questions"
REPOSITORY = Path(__file__).parent.parent
NOTES = 16
BORROWED = 2
NATURAL = {"fit": ("handbook", "runbooks"), "test": ("manual", "policies")}
BY_PEOPLE = ("clapnq-dev", "mtrag-un", "emanual", "or-sharc")
BY_PEOPLE_QUESTIONS, BY_PEOPLE_PASSAGES = 16, 200
XQUAD = {"fit": ("de",), "test": ("zh", "hi")}
XQUAD_PARAGRAPHS, XQUAD_QUESTIONS = 60, 48

Question = dict[str, Any]


class QuestionSet(NamedTuple):
    name: str
    book: Sourcebook
    questions: list[Question]


def question_sets(
    book: Sourcebook, data: Path, split: str, group: str, without: Collection[str] = ()
) -> Iterator[QuestionSet]:
    """Yield the sets of one group in the `fit` or `test` split. `data` is the folder of evaluation data.

    `without` names sets of `sets.json` to leave out, such as those whose documents are not installed.
    """
    if group == "natural":
        for name in NATURAL[split]:
            folder, documents = data / "natural" / name, book.collection(f"natural-{name}")
            documents.add(folder / "docs")
            yield QuestionSet(name, documents, list(sets.records(folder / "questions.jsonl")))
    elif group == "people":
        yield from (_by_people(book.collection(name), data / "qa" / name) for name in BY_PEOPLE)
    elif group == "xquad":
        yield from (_xquad(book, data / "qa" / f"xquad-{language}", split) for language in XQUAD[split])
    else:
        yield from _own_sets(book, data, split, without, written=group == "short")


def is_right(question: Question, doc_id: str, text: str) -> bool:
    """Return whether a quote is from a labelled document and holds a labelled phrase, where there are any."""
    in_document = doc_id.endswith(tuple(question.get("files", [""])))
    has_phrase = not question["answers"] or any(
        holds_answer(form, question["answers"]) for form in (text, visible_text(text))
    )
    return (
        question["answerable"] and in_document and doc_id in question.get("doc_ids", [doc_id]) and has_phrase
    )


def _own_sets(
    book: Sourcebook, data: Path, split: str, without: Collection[str], *, written: bool
) -> Iterator[QuestionSet]:
    for name, entry in json.loads((QUESTIONS / "sets.json").read_text("utf-8")).items():
        if entry["split"] != split or entry.get("written", False) != written or name in without:
            continue
        root = (data if entry["origin"] == "public-data" else REPOSITORY) / entry["root"]
        documents = book.collection(name)
        report = documents.add([root / file for file in entry["files"]])
        if report.failed:
            raise SystemExit(f"{report.failed[0].reason} The set {name} comes from {entry['origin']}.")
        yield QuestionSet(name, documents, [*_questions(name), *_borrowed(name)])


def _questions(name: str) -> list[Question]:
    return list(sets.records(QUESTIONS / f"{name}.jsonl"))


def _borrowed(name: str) -> Iterator[Question]:
    """For a note: a question from each of the next notes of its split, which are on other subjects."""
    kind, _, number = name.partition("-")
    for step in range(BORROWED if kind == "note" else 0):
        other = (int(number) + 2 * step + 1) % NOTES + 1
        question = [one for one in _questions(f"note-{other:02}") if one["answerable"]][step]
        yield question | {"answerable": False, "answers": []}


def _by_people(book: Sourcebook, folder: Path) -> QuestionSet:
    """Sample the questions that stand alone, and index their passages among an even spread of others.

    A quote counts as right if it is from a labelled passage.
    """
    alone = [
        question | {"answers": [], "doc_ids": question.get("doc_ids") or [question.get("doc_id")]}
        for question in sets.records(sets.require(folder, "queries.jsonl"))
        if question["answerable"] is not None and not question.get("history")
    ]
    questions = sets.spread(sorted(alone, key=lambda one: one["answerable"]), BY_PEOPLE_QUESTIONS)
    labelled = {doc_id for question in questions for doc_id in question["doc_ids"]}
    passages = list(sets.records(sets.require(folder, "corpus.jsonl")))
    kept = [one for one in passages if one["_id"] in labelled]
    others = [one for one in passages if one["_id"] not in labelled and one["text"].strip()]
    kept += sets.spread(others, BY_PEOPLE_PASSAGES - len(kept))
    for one in kept:
        book.put(one["_id"], one["text"], one["title"] or "")
    book.embed()
    return QuestionSet(folder.name, book, questions)


def _xquad(store: Sourcebook, folder: Path, split: str) -> QuestionSet:
    """Each split has half of the paragraphs. Every third is left out, which makes its questions uncovered."""
    first = XQUAD_PARAGRAPHS * (split == "test")
    paragraphs = list(sets.records(sets.require(folder, "corpus.jsonl")))[first : first + XQUAD_PARAGRAPHS]
    is_kept = {paragraph["_id"]: bool(at % 3) for at, paragraph in enumerate(paragraphs)}
    book = store.collection(folder.name)
    book.put_many({"doc_id": one["_id"], "text": one["text"]} for one in paragraphs if is_kept[one["_id"]])
    book.embed()
    questions = [
        question | {"answerable": is_kept[question["doc_id"]], "doc_ids": [question["doc_id"]]}
        for question in sets.records(sets.require(folder, "queries.jsonl"))
        if question["doc_id"] in is_kept
    ]
    return QuestionSet(folder.name, book, sets.spread(questions, XQUAD_QUESTIONS))
