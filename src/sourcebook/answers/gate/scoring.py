"""Turns the entailment model's reading of a claim into the probability that the claim is supported.

The model was trained on logic puzzles: it lets a dropped condition pass, and objects to harmless rewording.
A linear layer over its last hidden state corrects for that. `calibration/fit_gate.py` fits the layer.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import regex

from sourcebook.answers.gate.passages import Excerpt, Sentence

if TYPE_CHECKING:
    from sourcebook.backends.models.pairs import Reading

LAYER_FILE = Path(__file__).with_name("layer.json")
SUREST = 0.9999
# A claim repeats a rule if this share of its words are the rule's.
RULE_SHARE = 0.6
# It keeps a condition if it has this share of the words that only the condition has.
CONDITION_SHARE = 0.3
_CONDITION = regex.compile(
    r"""(?ix)\b(?:
        (?:only\ )?(?:if|when|while|with(?=\ .{0,40}(?:approval|consent|permission))) | only\ after
      | unless | except | provided(?!\ (?:by|to|in|for|with)) | (?:as|so)\ long\ as | subject\ to
    )\b[^,;.()]+
    | (?<!,\ )\bwho\ [^,;.()]+?(?=\ (?:may|can|are|will|receive|get)\b)"""
)
_CLAUSE_BREAK = regex.compile(r";|, (?:and|but|whereas) ")
_QUALIFIER = regex.compile(
    r"""(?ix)\b(?:if|when\w*|unless|except|provided|long\ as|subject\ to|once|after|while|until|only|assuming
    |without|need\w*|requir\w+|some|sometimes|certain|depend\w*|in\ case|where)\b"""
)


@dataclass(frozen=True)
class Signals:
    """All that a claim's score is computed from."""

    reading: "Reading"
    likeness: float
    """The cosine between the claim and the excerpt that matches it best."""
    new_words: float
    """The share of the claim's words that its passages lack."""
    has_new_figure: bool
    drops_condition: bool

    def features(self) -> dict[str, float]:
        """Return the layer's inputs, other than the hidden state."""
        return {
            "bias": 1.0,
            "entailment": _log_odds(self.reading.entailment),
            "contradiction": _log_odds(self.reading.contradiction),
            "likeness": self.likeness,
            "new_words": self.new_words,
            "new_figure": float(self.has_new_figure),
            "dropped_condition": float(self.drops_condition),
        }


def support(signals: Signals) -> float:
    """Return the probability of support. The layer fits one model; any other is taken at its word."""
    layer, reading = _layer(), signals.reading
    if reading.model != layer["model"]:
        return 0.0 if signals.drops_condition else reading.entailment
    log_odds = float(reading.state @ layer["state"])
    log_odds += sum(layer["features"][name] * value for name, value in signals.features().items())
    return 1 / (1 + math.exp(-log_odds))


def dropped_condition(claim: Sentence, excerpt: Excerpt) -> str | None:
    """Return the condition of an excerpt whose rule the claim repeats with no trace of any condition."""
    if _QUALIFIER.search(claim.text):
        return None
    clause = max(_CLAUSE_BREAK.split(excerpt.text), key=lambda part: len(Sentence(part).terms & claim.terms))
    for match in _CONDITION.finditer(clause):
        rule = Sentence(excerpt.text.replace(match[0], " ")).terms
        condition = Sentence(match[0]).terms - rule
        repeats_rule = len(claim.terms & rule) >= RULE_SHARE * len(claim.terms)
        if repeats_rule and len(condition & claim.terms) < CONDITION_SHARE * len(condition):
            return match[0].strip()
    return None


@cache
def _layer() -> dict[str, Any]:
    layer: dict[str, Any] = json.loads(LAYER_FILE.read_bytes())
    return layer


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 1 - SUREST), SUREST)
    return math.log(bounded / (1 - bounded))
