"""The fitted numbers of the judgement, made with `calibration/fit_answers.py`."""

from typing import NamedTuple


class Weights(NamedTuple):
    features: dict[str, float]
    """Of a logistic model for "this passage answers the question"."""
    answered_from: float
    not_covered_below: float
    related_from: float
    """The relatedness below which a passage has `low_confidence`."""


ENGLISH = Weights(
    features={
        "bias": -0.48,
        "over_contradiction": 0.36,
        "over_neutral": 0.15,
        "behind_first": -0.17,
        "lead": 0.72,
        "lacks_name": -0.14,
    },
    answered_from=0.61,
    not_covered_below=0.105,
    related_from=0.192,
)
MULTILINGUAL = Weights(
    features={
        "bias": 0.31,
        "over_contradiction": 0.24,
        "over_neutral": 0.07,
        "relevance": 0.51,
        "behind_first": -0.8,
        "lacks_name": -0.94,
    },
    answered_from=0.45,
    not_covered_below=0.13,
    related_from=0.2,
)
