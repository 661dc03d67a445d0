"""Scores `ask` on questions labelled with whether the documents answer them, and with what."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from sourcebook.core.book import Sourcebook
from sourcebook.errors import ModelError
from sourcebook.interfaces.evaluation.retrieval import latency
from sourcebook.records import AnswerStatus, Progress
from sourcebook.text.terms import fold


@dataclass(frozen=True, slots=True)
class QuestionOutcome:
    """What `ask` did with one question."""

    answerable: bool
    status: AnswerStatus
    right: bool
    """Whether a quote holds one of the labelled answers."""
    rank: int | None
    """The rank of the first right passage in a reranked search, if it is among the top five."""
    quoted_chars: int
    seconds: float


def holds_answer(text: str, answers: Iterable[str]) -> bool:
    """Return whether the text has one of the answers, comparing only letters and digits."""
    letters = _letters(text)
    return any(_letters(answer) in letters for answer in answers if _letters(answer))


def outcomes(
    book: Sourcebook, questions: Sequence[Mapping[str, Any]], progress: Progress | None = None
) -> list[QuestionOutcome]:
    """Ask each question. One is answerable if its `answerable` says so, or else if it has `answers`."""
    book.ask(questions[0]["text"])  # Loading the models is not a question's latency.
    found = []
    for done, question in enumerate(questions, 1):
        answers = question.get("answers") or ()
        answerable = bool(question.get("answerable", answers))
        started = time.perf_counter()
        answer = book.ask(question["text"])
        seconds = time.perf_counter() - started
        if failure := next((gap for gap in answer.gaps if gap.is_model_failure), None):
            raise ModelError(failure.message)
        quotes = [hit.quote or "" for hit in answer.citations]
        hits = book.search(question["text"], rerank=True).items if answerable else []
        rank = next((at for at, hit in enumerate(hits, 1) if holds_answer(hit.text, answers)), None)
        right = answerable and any(holds_answer(quote, answers) for quote in quotes)
        found.append(QuestionOutcome(answerable, answer.status, right, rank, sum(map(len, quotes)), seconds))
        if progress:
            progress("Asking", done, len(questions))
    return found


def summarise(found: Sequence[QuestionOutcome]) -> dict[str, float | None]:
    covered = [outcome for outcome in found if outcome.answerable]
    uncovered = [outcome for outcome in found if not outcome.answerable]
    return {
        "answerable": len(covered),
        "right_quote": _mean(o.right for o in covered),
        "wrong_quote": _mean(o.status == "answered" and not o.right for o in covered),
        "called_not_covered": _mean(o.status == "not_covered" for o in covered),
        "passage_first": _mean(o.rank == 1 for o in covered),
        "passage_top5": _mean(o.rank is not None for o in covered),
        "uncovered": len(uncovered),
        "uncovered_answered": _mean(o.status == "answered" for o in uncovered),
        "uncovered_not_covered": _mean(o.status == "not_covered" for o in uncovered),
        "quoted_chars": _mean(o.quoted_chars for o in found if o.status == "answered"),
    } | latency([outcome.seconds for outcome in found])


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return sum(listed) / len(listed) if listed else None


def _letters(text: str) -> str:
    return regex.sub(r"[\W_]+", "", fold(text))
