"""Models that read two texts together and classify the pair: relevance and entailment."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from sourcebook.backends.models.encoder import Encoder
from sourcebook.backends.models.runtime import Floats
from sourcebook.backends.models.tokens import Input, windows

# So that a sentence cut by the end of one window is whole in the next.
OVERLAP = 64
LABELS = ("entailment", "neutral", "contradiction")


def _logits(encoder: Encoder, groups: Sequence[Sequence[Input]]) -> list[Floats]:
    """For each group of inputs, a row of logits an input. All groups share one trip to the pool."""
    rows = iter(encoder.run([one for group in groups for one in group], lambda outputs, _: outputs[0]))
    return [np.stack([next(rows) for _ in group]) for group in groups]


def beside(other: Sequence[int], length: int, room: int) -> list[slice]:
    """Windows over `length` tokens that each fit in `room` together with `other`."""
    left = room - len(other)
    return windows(length, left, min(OVERLAP, left // 4))


class Reranker:
    def __init__(self, encoder: Encoder) -> None:
        if encoder.output_shapes()[0] != (1,):
            raise encoder.wrong_kind("a cross-encoder with one relevance score", "RERANK_MODEL")
        self._encoder = encoder
        self.multilingual = encoder.multilingual

    def score(self, query: str, passages: Sequence[str]) -> Floats:
        """A relevance logit a passage. Text too long for one call scores as its best window."""
        tokens = self._encoder.tokens
        room = tokens.room(tokens.window, paired=True)
        asked = tokens.encode(query)
        parts = [asked[window] for window in windows(len(asked), room // 2)]
        groups = [
            [tokens.pair(part, ids[window]) for part in parts for window in beside(part, len(ids), room)]
            for ids in map(tokens.encode, passages)
        ]
        return np.array([logits.max() for logits in _logits(self._encoder, groups)], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Reading:
    """How an entailment model read a pair: three probabilities, and what they were computed from."""

    entailment: float
    neutral: float
    contradiction: float
    state: Floats
    """The last hidden state of the first token; empty for a publisher's graph, which does not give it."""
    model: str
    """The SHA-256 of the model's weights."""


class Entailment:
    def __init__(self, encoder: Encoder) -> None:
        columns = {str(label).lower(): int(at) for at, label in encoder.config.get("id2label", {}).items()}
        if set(columns) != set(LABELS) or encoder.output_shapes()[0] != (len(LABELS),):
            raise encoder.wrong_kind(f"a classifier with the labels {', '.join(LABELS)}", "ENTAILMENT_MODEL")
        self._encoder = encoder
        self.multilingual = encoder.multilingual
        self._columns = [columns[label] for label in LABELS]

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each premise and hypothesis: the probabilities of entailment, neutral and contradiction."""
        rows = [(one.entailment, one.neutral, one.contradiction) for one in self.read(pairs)]
        return np.array(rows, dtype=np.float32).reshape(len(pairs), len(LABELS))

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        """Read each premise with its hypothesis.

        A long premise is judged by its least neutral window, a long hypothesis by its least entailed part.
        """
        parts = [self._inputs(premise, hypothesis) for premise, hypothesis in pairs]
        inputs = [one for groups in parts for group in groups for one in group]
        readings = iter(self._encoder.run(inputs, lambda outputs, _: self._reading(*outputs)))

        def least_neutral(group: list[Input]) -> Reading:
            return min(islice(readings, len(group)), key=lambda reading: reading.neutral)

        return [min(map(least_neutral, groups), key=lambda reading: reading.entailment) for groups in parts]

    def _inputs(self, premise: str, hypothesis: str) -> list[list[Input]]:
        tokens = self._encoder.tokens
        room = tokens.room(tokens.window, paired=True)
        given, claimed = tokens.encode(premise), tokens.encode(hypothesis)
        parts = [claimed[window] for window in windows(len(claimed), max(room // 2, room - len(given)))]
        return [[tokens.pair(given[at], part) for at in beside(part, len(given), room)] for part in parts]

    def _reading(self, logits: Floats, *others: Floats) -> Reading:
        odds = np.exp(logits - logits.max())[self._columns]
        entailment, neutral, contradiction = (odds / odds.sum()).tolist()
        state = others[0] if others else np.empty(0, np.float32)
        return Reading(entailment, neutral, contradiction, state, self._encoder.weight_hash)
