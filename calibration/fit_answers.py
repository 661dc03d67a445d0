"""Fits the weights and thresholds of the judgement on the fit split, for answers/relevance/weights.py.

    python calibration/fit_answers.py DATA WORK

DATA is the folder of evaluation data. WORK keeps the store and the models' outputs between runs.
With SOURCEBOOK_MULTILINGUAL=1 it fits the multilingual weights, on XQuAD.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpora import is_right, question_sets
from remembering import remembered_outputs
from scipy.optimize import minimize
from scipy.special import expit

from sourcebook import Sourcebook
from sourcebook.answers.extractive.inquiry import retrieve
from sourcebook.answers.relevance.judge import NO_GROUND_TO_DENY, Features, probability, read, relatedness
from sourcebook.answers.relevance.weights import Weights
from sourcebook.interfaces.evaluation.sets import spread
from sourcebook.search.request import Within
from sourcebook.search.reranking import model_texts

QUESTIONS_A_SET = {"natural": None, "manuals": 28, "short": 30}
PASSAGES = 3
UNCOVERED_ANSWERED, ANSWERABLE_DENIED, RIGHT_HITS_FLAGGED = 0.07, 0.04, 0.07
UNLABELLED_WEIGHT = 0.4
"""Another passage than the labelled one often answers too, so it is weak evidence of a wrong answer."""
LOWEST_ANSWER_THRESHOLD = 0.45
"""A wrong answer is worse than an uncertain one."""
HIGHEST_DENIAL_THRESHOLD = 0.13
"""XQuAD's questions share their passages' words, so a threshold set on them would deny harder ones."""
RIDGE = 1.0


class Example(NamedTuple):
    """One question, with the features of its first passages and whether each one's excerpts are right."""

    group: str
    answerable: bool
    features: list[Features]
    right: list[bool]
    relatedness: float | None
    """That of the right passage, if it is among them."""


def read_examples(book: Sourcebook, data: Path) -> Iterator[Example]:
    groups = {"xquad": None} if book.settings.multilingual else QUESTIONS_A_SET
    for group, limit in groups.items():
        for _, documents, questions in question_sets(book, data, "fit", group):
            engine = documents.services.engine()
            for question in spread([one for one in questions if "parts" not in one], limit):
                inquiry = retrieve(engine, question["text"], question["text"], Within())
                judgements = read(engine, inquiry.question, inquiry.found[:PASSAGES], inquiry.found)
                right = [
                    any(
                        is_right(question, passage.doc_id, passage.chunk.text[excerpt.start : excerpt.end])
                        for passage, excerpt in judgement.candidate.pieces
                    )
                    for judgement in judgements
                ]
                labelled = [
                    found
                    for found in inquiry.found[:PASSAGES]
                    if found.relevance is not None
                    and is_right(question, found.passage.doc_id, found.passage.chunk.text)
                ]
                logits = [found.relevance for found in labelled]
                scores = relatedness(engine.models, inquiry.question.text, model_texts(labelled), logits)
                features = [judgement.features for judgement in judgements]
                yield Example(group, question["answerable"], features, right, max(scores, default=None))


def fit(examples: list[Example]) -> Features:
    """Fit a logistic model for "these excerpts are right"."""
    rows = np.array([list(features.values()) for one in examples for features in one.features])
    labels = np.array([right for one in examples for right in one.right])
    importance = np.array(
        [UNLABELLED_WEIGHT if one.answerable and not right else 1 for one in examples for right in one.right]
    )

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = rows @ weights
        total = importance @ (np.logaddexp(0, scores) - labels * scores) + RIDGE / 2 * weights @ weights
        return total, rows.T @ (importance * (expit(scores) - labels)) + RIDGE * weights

    fitted = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    return dict(zip(examples[0].features[0], fitted.round(2).tolist(), strict=True))


def main(data: Path, work: Path) -> None:
    with Sourcebook(work) as book, remembered_outputs(work):
        examples = [example for example in read_examples(book, data) if example.features]
    weights = fit(examples)

    def confidence(example: Example, **changed: float) -> float:
        return max(probability(weights, features | changed) for features in example.features)

    # The two lower thresholds are set on the hardest questions, which are the ones at risk.
    hardest = [one for one in examples if one.group == examples[0].group and one.answerable]
    answering = np.quantile(
        [confidence(one) for one in examples if not one.answerable], 1 - UNCOVERED_ANSWERED
    )
    denial = np.quantile([confidence(one, **NO_GROUND_TO_DENY) for one in hardest], ANSWERABLE_DENIED)
    thresholds = (
        max(answering, LOWEST_ANSWER_THRESHOLD),
        min(denial, HIGHEST_DENIAL_THRESHOLD),
        np.quantile([one.relatedness for one in hardest if one.relatedness is not None], RIGHT_HITS_FLAGGED),
    )
    print(Weights(weights, *(round(float(threshold), 3) for threshold in thresholds)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
