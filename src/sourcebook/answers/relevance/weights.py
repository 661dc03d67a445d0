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
        "bias": -0.16,
        "over_contradiction": 0.3,
        "over_neutral": 0.18,
        "behind_first": -1.45,
        "lacks_name": -0.62,
    },
    answered_from=0.45,
    not_covered_below=0.13,
    related_from=0.21,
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
