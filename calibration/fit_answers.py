"""Fits the weights and thresholds of `ask` on the fit split, and prints answers/quoting/weights.py.

    python calibration/fit_answers.py DATA WORK

DATA is the folder of public evaluation data. WORK keeps the store and the models' outputs between runs.
"""

import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from corpora import question_sets
from remembering import RememberingModels
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from sourcebook import Sourcebook
from sourcebook.answers.extractive.candidates import PASSAGES, Candidate, Topic, read_candidates
from sourcebook.answers.extractive.inquiry import retrieve
from sourcebook.answers.extractive.question import split_parts
from sourcebook.answers.extractive.signals import Features, choice_features, coverage_features
from sourcebook.interfaces.evaluation.answers import holds_answer
from sourcebook.search.request import Within

# Below the targets of 15% and 10%, to leave room for documents unlike these.
UNCOVERED_ANSWERED = 0.11
ANSWERABLE_NOT_COVERED = 0.07
# The span model was trained on SQuAD, so SQuAD must not drown the rest.
GROUP_WEIGHTS = {"real": 1.0, "written": 1.0, "squad": 0.4}
UNCOVERED_WEIGHT = 1.5
WRONG_QUOTE_WEIGHT = 0.3
"""An answerable question whose answer was not found says little about what coverage looks like."""
RIDGE = 0.2


@dataclass
class Example:
    """One part of one question."""

    set_name: str
    group: str
    answerable: bool
    topic: Topic
    candidates: list[Candidate]
    right: np.ndarray


def main(data: Path, work: Path) -> None:
    with (
        Sourcebook(work) as book,
        closing(RememberingModels(book.settings, work / "outputs.sqlite3")) as kept,
    ):
        book.models = kept
        examples = read_examples(book, data)
        offered = [choice_features(one.topic, one.candidates) for one in examples]
        choice = fit_choice(examples, [matrix(rows) for rows in offered])
        best = [int((matrix(rows) @ choice).argmax()) for rows in offered]
        chosen = [
            coverage_features(book.models, one.topic, one.candidates[at])
            for one, at in zip(examples, best, strict=True)
        ]
    answerable = np.array([one.answerable for one in examples])
    right = np.array([one.right[at] for one, at in zip(examples, best, strict=True)])
    weights = np.array([GROUP_WEIGHTS[one.group] for one in examples])
    weights *= np.where(answerable, np.where(right, 1, WRONG_QUOTE_WEIGHT), UNCOVERED_WEIGHT)
    features, names = matrix(chosen), np.array([one.set_name for one in examples])
    # Thresholds come from scores that each set got from weights fitted without it.
    scores = np.zeros(len(examples))
    for name in set(names):
        rest = names != name
        scores[~rest] = expit(features[~rest] @ fit_logistic(features[rest], answerable[rest], weights[rest]))
    real = np.array([one.group == "real" for one in examples])
    print('"""The fitted numbers of the answer decision, as `calibration/fit_answers.py` prints them."""\n')
    print("CHOICE =", named(offered[0][0], choice))
    print("COVERAGE =", named(chosen[0], fit_logistic(features, answerable, weights)))
    print(f"ANSWERED_FROM = {np.quantile(scores[real & ~answerable], 1 - UNCOVERED_ANSWERED):.2f}")
    print(f"UNCERTAIN_FROM = {np.quantile(scores[real & answerable], ANSWERABLE_NOT_COVERED):.2f}")


def read_examples(book: Sourcebook, data: Path) -> list[Example]:
    examples = []
    for name, group, documents, questions in question_sets(book, data, "fit"):
        engine = documents._engine
        for question in questions:
            parts = split_parts(question["text"])
            labels = (
                question["parts"] if len(question.get("parts", ())) == len(parts) else [question] * len(parts)
            )
            for (typed, standalone), label in zip(parts, labels, strict=True):
                inquiry = retrieve(engine, typed, standalone, Within())
                candidates = read_candidates(engine, inquiry.topic, inquiry.found[:PASSAGES])
                right = np.array([holds_answer(one.quote, label["answers"]) for one in candidates])
                examples.append(
                    Example(name, group, bool(label["answers"]), inquiry.topic, candidates, right)
                )
    return examples


def fit_choice(examples: list[Example], features: list[np.ndarray]) -> np.ndarray:
    """A softmax over each question's candidates, which should put its mass on the right ones."""
    usable = [(one, rows) for one, rows in zip(examples, features, strict=True) if one.right.any()]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = RIDGE * weights @ weights, 2 * RIDGE * weights
        for one, rows in usable:
            for sign, part in ((1, rows), (-1, rows[one.right])):
                scores = part @ weights
                mass = logsumexp(scores)
                total += sign * GROUP_WEIGHTS[one.group] * mass
                slope += sign * GROUP_WEIGHTS[one.group] * (np.exp(scores - mass) @ part)
        return total, slope

    return minimize(loss, np.zeros(features[0].shape[1]), jac=True, method="L-BFGS-B").x


def fit_logistic(features: np.ndarray, labels: np.ndarray, importance: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = features @ weights
        total = importance @ (np.logaddexp(0, scores) - labels * scores) + RIDGE / 2 * weights @ weights
        return total, features.T @ (importance * (expit(scores) - labels)) + RIDGE * weights

    return minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x


def matrix(rows: list[Features]) -> np.ndarray:
    return np.array([list(row.values()) for row in rows])


def named(features: Features, weights: np.ndarray) -> Features:
    return {name: round(float(weight), 2) for name, weight in zip(features, weights, strict=True)}


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
