"""Asks models what the words of a question mean, where the table does not spell them."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from sourcebook.answers.tables.questions.fields import Field, spaced
from sourcebook.answers.tables.questions.mentions import Reading, UnclearError
from sourcebook.answers.tables.questions.vocabulary import MEASURE_VERBS, key_of

if TYPE_CHECKING:
    from sourcebook.backends.models.registry import Models

SAME_MEANING = 0.9
"""The least probability of entailment."""
USUAL_WORDS = 0.2
"""This is enough for a word that usually goes with an amount, as "sold" does with units."""

_QUESTION_WORD = re.compile(r"(?i)\b(?:how many|how much|which|what(?!.?s\b| (?:is|are|was|were)\b))\b")
_AFTER_DO = re.compile(r"(?i)(?<!much )\b(?:do|does|did)\b(?!.*\b(?:have|get|make|take)\b)(?: \S+){1,2} $")
_WHO = re.compile(r"(?i)^who\b(?! (?:is|are|was|were)\b)")


class RefusedError(UnclearError):
    """The entailment model finds that a question says more than a reading of it."""


class Judge:
    """Loads each model only when it is first needed, and gives it each text once."""

    def __init__(self, models: "Models") -> None:
        self._embed = cache(lambda text: models.likeness().embed_query(text))
        self._entailment = cache(lambda *pair: models.entailment().judge([pair])[0, 0])

    def similarity(self, word: str, texts: Sequence[str]) -> list[float]:
        """Return the cosine between a word and each of some texts."""
        return [float(self._embed(word) @ self._embed(text.lower())) for text in texts]

    def confirm(self, reading: Reading, used: list[Field]) -> None:
        """Raise `RefusedError` unless a question follows from what a reading makes of it.

        The premise names only the columns that the query uses. Beside a Payout, "settled" would follow too.
        """
        title = " ".join(reading.schema.title).lower()
        for noun in reading.mentions if title else ():
            if noun.kind == "rows" and noun.is_guess:
                premise = f"We have 57 {title}, each with its {_names(reading.schema.fields)}."
                if (
                    self._entailment(premise, f"We have 57 {noun.text}{'s' * (not noun.is_plural)}.")
                    < SAME_MEANING
                ):
                    raise RefusedError(unmatched([noun.text]))
        if not (ignored := reading.ignored):
            return
        columns = _names([*used, *(one for one in reading.schema.fields if one in reading.conditioned)])
        context = f"A list of {title or 'entries'} gives the {columns or 'name'} of each."
        premise = _statement(_as_understood(reading), f"Sam is the {_names(used[:1])} with")
        amounts = {one.field for one in reading.mentions if one.kind == "amount" and one not in ignored}
        is_usual = amounts and all(
            one.field in amounts or key_of(one.text) in MEASURE_VERBS for one in ignored
        )
        least = USUAL_WORDS if is_usual else SAME_MEANING
        if self._entailment(f"{context} {premise}", _statement(reading.text, "Sam")) < least:
            raise RefusedError(unmatched([one.text for one in ignored]))


def unmatched(words: Sequence[str]) -> UnclearError:
    return UnclearError(f"Nothing in the table matches {', '.join(f'“{word}”' for word in words[:4])}.")


def _names(fields: Sequence[Field]) -> str:
    return ", ".join(dict.fromkeys(spaced(field.name).lower() for field in fields[:12]))


def _as_understood(reading: Reading) -> str:
    """Return a question without the words that are ignored, and with the table's own for those guessed."""
    text = reading.text
    for part in (one for one in reading.parts if one.is_guess or one in reading.ignored):
        own = part.cells[0] if part.cells else _names([part.field]) if part.field else "entries"
        around = re.split(rf"(?<!\w){re.escape(part.text)}(?!\w)", text, maxsplit=1)
        is_main_verb = _AFTER_DO.search(around[0]) and len(reading.ignored) == 1
        text = ("have" * bool(is_main_verb) if part in reading.ignored else own).join(around)
    return text


def _statement(question: str, who: str) -> str:
    """The model was trained on statements, so "how many guests stayed" becomes "some guests stayed"."""
    text = _QUESTION_WORD.sub("some", " ".join(question.split())).strip(" ?!.,")
    text = _WHO.sub(lambda _: who, text)
    return f"{text[:1].upper()}{text[1:]}."
