"""Fits the weights and thresholds of the judgement on the fit split, for answers/relevance/weights.py.

    python calibration/fit_answers.py DATA WORK [SET...]

DATA is the folder of evaluation data. WORK keeps the store and the models' outputs between runs.
Each SET of sets.json is left out. With SOURCEBOOK_MULTILINGUAL=1 it fits the multilingual weights, on XQuAD.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from corpora import Question, is_right, question_sets
from remembering import remembered_outputs
from scipy.optimize import minimize
from scipy.special import expit

from sourcebook import Sourcebook
from sourcebook.answers.extractive.answer import quoted_answer
from sourcebook.answers.extractive.inquiry import Inquiry, retrieve
from sourcebook.answers.relevance import judge
from sourcebook.answers.relevance.judge import NO_GROUND_TO_DENY, Features, Judgement, probability
from sourcebook.answers.relevance.weights import ENGLISH, Weights
from sourcebook.interfaces.evaluation.sets import spread
from sourcebook.search.engine import Engine
from sourcebook.search.request import Within

GROUPS = {"natural": (None, 3), "manuals": (28, 2), "short": (30, 2)}
"""How many questions of each set are asked, and how many passages are read for each. The hardest is first."""
MULTILINGUAL_GROUPS = {"xquad": (None, 3)}
UNCOVERED_ANSWERED, ANSWERED_WRONGLY, ANSWERABLE_DENIED, RIGHT_HITS_FLAGGED = 0.07, 0.04, 0.01, 0.05
"""The shares of errors that the thresholds allow on the fit split. Other documents will have more."""
UNLABELLED_WEIGHT = 0.4
"""Another passage than the labelled one often answers too, so it is weak evidence of a wrong answer."""
TRIED_THRESHOLDS = np.arange(0.3, 1, 0.01)
RIDGE = 1.0


class Example(NamedTuple):
    """One question, with the judgements of its first passages."""

    group: str
    question: Question
    engine: Engine
    inquiry: Inquiry
    judgements: list[Judgement]

    def is_answer(self, judgement: Judgement) -> bool:
        return any(
            is_right(self.question, passage.doc_id, passage.chunk.text[excerpt.start : excerpt.end])
            for passage, excerpt in judgement.candidate.pieces
        )


def read_examples(book: Sourcebook, data: Path, without: list[str]) -> Iterator[Example]:
    for group, (limit, passages) in (MULTILINGUAL_GROUPS if book.settings.multilingual else GROUPS).items():
        for _, documents, questions in question_sets(book, data, "fit", group, without):
            engine = documents.services.engine()
            for question in spread([one for one in questions if "parts" not in one], limit):
                inquiry = retrieve(engine, question["text"], question["text"], Within())
                if read := judge.read(engine, inquiry.question, inquiry.found[:passages], inquiry.found):
                    yield Example(group, question, engine, inquiry, read)


def fit(examples: list[Example], names: list[str]) -> Features:
    """Fit a logistic model for "these excerpts are right"."""
    pairs = [(one, judgement) for one in examples for judgement in one.judgements]
    rows = np.array([[judgement.features[name] for name in names] for _, judgement in pairs])
    labels = np.array([one.is_answer(judgement) for one, judgement in pairs])
    importance = np.where([one.question["answerable"] for one, _ in pairs] & ~labels, UNLABELLED_WEIGHT, 1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = rows @ weights
        total = importance @ (np.logaddexp(0, scores) - labels * scores) + RIDGE / 2 * weights @ weights
        return total, rows.T @ (importance * (expit(scores) - labels)) + RIDGE * weights

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(zip(names, fitted.round(2).tolist(), strict=True))


def answer_threshold(examples: list[Example], weights: Features) -> float:
    """Return the lowest at which few uncovered questions are answered, and few of the hardest wrongly."""
    with patch.object(judge, "_weights", lambda _: Weights(weights, TRIED_THRESHOLDS[0], 0.0, 0.0)):
        answers = [quoted_answer(one.engine, [one.inquiry]) for one in examples]
    confidence = np.array([answer.parts[0].confidence for answer in answers])
    answerable = np.array([one.question["answerable"] for one in examples])
    hardest = answerable & [one.group == examples[0].group for one in examples]
    right = np.array(
        [
            any(is_right(one.question, hit.doc_id, hit.quote or "") for hit in answer.citations)
            for one, answer in zip(examples, answers, strict=True)
        ]
    )
    return next(
        float(threshold)
        for threshold in TRIED_THRESHOLDS
        if (confidence >= threshold)[~answerable].mean() <= UNCOVERED_ANSWERED
        and ((confidence >= threshold) & ~right)[hardest].mean() <= ANSWERED_WRONGLY
    )


def denial_threshold(hardest: list[Example], weights: Features) -> float:
    covered = [
        max(probability(weights, judgement.features | NO_GROUND_TO_DENY) for judgement in one.judgements)
        for one in hardest
    ]
    return float(np.quantile(covered, ANSWERABLE_DENIED))


def related_threshold(hardest: list[Example]) -> float:
    scores = []
    for one in hardest:
        found = (judgement.candidate.found for judgement in one.judgements)
        if right := [f for f in found if is_right(one.question, f.passage.doc_id, f.passage.chunk.text)]:
            scores.append(max(judge.relatedness(one.engine.models, one.inquiry.question.text, right)))
    return float(np.quantile(scores, RIGHT_HITS_FLAGGED))


def main(data: Path, work: Path, without: list[str]) -> None:
    with Sourcebook(work) as book, remembered_outputs(work):
        examples = list(read_examples(book, data, without))
        weights = fit(examples, list(examples[0].judgements[0].weights.features))
        hardest = [one for one in examples if one.group == examples[0].group and one.question["answerable"]]
        denial, related = denial_threshold(hardest, weights), related_threshold(hardest)
        if book.settings.multilingual:
            # XQuAD's questions share their passages' words, so thresholds set on them would deny harder ones.
            denial, related = min(denial, ENGLISH.not_covered_below), min(related, ENGLISH.related_from)
        thresholds = answer_threshold(examples, weights), denial, related
    print(Weights(weights, *(round(threshold, 3) for threshold in thresholds)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
