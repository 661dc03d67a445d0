"""Finds the words of a passage that answer a question, with a model trained to say when none do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sourcebook.backends.models.encoder import Encoder
from sourcebook.backends.models.pairs import beside
from sourcebook.backends.models.runtime import Floats
from sourcebook.backends.models.tokens import Input, windows

# The length that SQuAD models are trained on.
WINDOW = 384
LONGEST_ANSWER = 40
NO_TEXT_MARGIN = -100.0


@dataclass(frozen=True, slots=True)
class AnswerSpan:
    """`passage[start:end]`, and by how many logits the model prefers it to "no answer"."""

    start: int
    end: int
    margin: float


class SpanFinder:
    def __init__(self, encoder: Encoder) -> None:
        trained = any("QuestionAnswering" in name for name in encoder.config.get("architectures") or ())
        if not trained or len(encoder.output_shapes()) != 2:
            raise encoder.wrong_kind("an extractive question-answering model", "SPAN_MODEL")
        self._encoder = encoder

    def find(self, question: str, passages: Sequence[str]) -> list[AnswerSpan]:
        """The best span of each passage, over all its windows. A blank passage gets an empty span."""
        tokens = self._encoder.tokens
        room = tokens.room(min(WINDOW, tokens.window), paired=True)
        asked = tokens.encode(question.strip())
        parts = [asked[window] for window in windows(len(asked), room // 2)]
        places, inputs = [], []
        for row, passage in enumerate(passages):
            ids, offsets = tokens.encode_with_offsets(passage)
            for part in parts if ids else ():
                for window in beside(part, len(ids), room):
                    places.append((row, offsets[window]))
                    inputs.append(tokens.pair(part, ids[window]))
        best = [AnswerSpan(0, 0, NO_TEXT_MARGIN)] * len(passages)
        found = self._encoder.run(inputs, _best_tokens)
        for (row, offsets), (first, last, margin) in zip(places, found, strict=True):
            if margin > best[row].margin:
                best[row] = AnswerSpan(offsets[first][0], offsets[last][1], margin)
        return best


def _best_tokens(outputs: list[Floats], call: Input) -> tuple[int, int, float]:
    """The first and last token of the best span within the passage, and its margin."""
    starts, ends = (logits.ravel() for logits in outputs)
    scores = starts[call.start : call.end, None] + ends[None, call.start : call.end]
    allowed = np.tril(np.triu(np.ones(scores.shape, dtype=bool)), LONGEST_ANSWER - 1)
    first, last = divmod(int(np.where(allowed, scores, -np.inf).argmax()), len(scores))
    return first, last, float(scores[first, last] - starts[0] - ends[0])
