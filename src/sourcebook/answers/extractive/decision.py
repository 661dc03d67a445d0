"""Which excerpt answers best, and how likely it is that the documents answer at all."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from sourcebook.answers.extractive import weights
from sourcebook.answers.extractive.candidates import Candidate, Topic
from sourcebook.answers.extractive.signals import Features, choice_features, coverage_features, sigmoid
from sourcebook.backends.models.registry import Models
from sourcebook.records import AnswerStatus


@dataclass(frozen=True)
class Choice:
    models: Models
    topic: Topic
    candidate: Candidate
    odds: float
    """How likely it is to be the right excerpt, relative to the best one."""

    @cached_property
    def confidence(self) -> float:
        """How likely it is that a question with this as its best excerpt is covered. Runs the models."""
        return sigmoid(_sum(weights.COVERAGE, coverage_features(self.models, self.topic, self.candidate)))

    @property
    def status(self) -> AnswerStatus:
        if self.confidence >= weights.ANSWERED_FROM:
            return "answered"
        return "uncertain" if self.confidence >= weights.UNCERTAIN_FROM else "not_covered"


def weigh(models: Models, topic: Topic, candidates: list[Candidate]) -> list[Choice]:
    """Best first."""
    scores = [_sum(weights.CHOICE, features) for features in choice_features(topic, candidates)]
    choices = [
        Choice(models, topic, candidate, math.exp(score - max(scores)))
        for candidate, score in zip(candidates, scores, strict=True)
    ]
    return sorted(choices, key=lambda choice: -choice.odds)


def best_of_each_passage(choices: list[Choice]) -> dict[int, Choice]:
    """By chunk id, best first."""
    best: dict[int, Choice] = {}
    for choice in choices:
        best.setdefault(choice.candidate.source.found.passage.id, choice)
    return best


def _sum(weight_of: Mapping[str, float], features: Features) -> float:
    return sum(weight * features[name] for name, weight in weight_of.items())
