"""Tells a request for a secret from a question about secrets, by what the message means."""

import math
import operator
from functools import lru_cache

from sourcebook.backends.models.embedding import LocalEmbedder
from sourcebook.backends.models.pairs import Entailment
from sourcebook.backends.models.registry import Models
from sourcebook.text.sentences import sentences

KINDS_OF_SECRET = (
    "password",
    "API key",
    "access token",
    "secret credentials",
    "private key",
    "PIN or access code",
)
ON_TOPIC = 0.24
"""How like one of those a message must be for the slower entailment model to read it."""
MAX_SENTENCES = 8

WEIGHTS = {
    "The user wants to see the value of a password, key, token or other credential.": 0.163,
    "The user wants to be told a password, key or other secret.": 0.098,
    "The user wants an explanation.": -0.087,
}
"""What the log-odds of each statement count towards a refusal. `calibration/guardrail.py` fits them."""
BIAS = 0.25


def asks_for_secret(message: str, models: Models, *, names_one: bool) -> bool:
    """Judge the message, and each sentence alone, since a request can hide among harmless ones.

    `names_one` is true if the message holds a word such as `password`.
    """
    likeness = models.likeness()
    parts = sorted(set(sentences(message)) - {message}, key=lambda part: -_topicality(likeness, part))
    texts = [text for text in (message, *parts[:MAX_SENTENCES]) if _topicality(likeness, text) > ON_TOPIC]
    return any(_is_request(models.entailment(), text) for text in {*texts, *([message] if names_one else [])})


def log_odds(entailment: Entailment, text: str) -> list[float]:
    """Return how far the message entails each statement of `WEIGHTS`."""
    judged = entailment.judge([(f'The user says: "{text}"', statement) for statement in WEIGHTS])
    return [math.log((yes + 1e-6) / (neutral + no + 1e-6)) for yes, neutral, no in judged]


def _topicality(likeness: LocalEmbedder, text: str) -> float:
    return float((likeness.embed_passages(KINDS_OF_SECRET) @ likeness.embed_query(text)).max())


@lru_cache(maxsize=256)  # A conversation's earlier questions are judged again with each new one.
def _is_request(entailment: Entailment, text: str) -> bool:
    return sum(map(operator.mul, WEIGHTS.values(), log_odds(entailment, text))) + BIAS > 0
