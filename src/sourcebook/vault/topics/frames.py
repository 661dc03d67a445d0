"""A sentence as what it is about, apart from what it says of it: its figures, days and polarity."""

import re
import zlib
from functools import lru_cache

from sourcebook.answers.gate.lexicon import MODALS, NEGATORS
from sourcebook.answers.gate.measures import CARDINALS, SCALES, measure_named
from sourcebook.text.terms import Word, stem, words
from sourcebook.vault.topics.vocabulary import WEEKDAYS

MIN_TERMS = 2
UNMATCHED = 0
"""The frame of a sentence that cannot be judged alone."""

_OPPOSED = (
    ("allow permit", "forbid forbidden prohibit ban disallow"),
    ("require mandatory compulsory", "optional"),
    ("enable", "disable"),
)
_SAME = {stem(word): stem(yes.split()[0]) for yes, no in _OPPOSED for word in f"{yes} {no}".split()}
_DENIALS = NEGATORS | {"cannot"} | {stem(word) for _, no in _OPPOSED for word in no.split()}
# A pronoun, a condition or a bare "default" makes the subject depend on the sentences around.
_DEPENDENT = re.compile(
    r"(?i)^(?:it|its|they|their|that|such|both|otherwise|also|but|then|here|there|(?:the|by) default)\b"
    r"|\b(?:this|these|those|if|when|unless|example|e\.g|above|below|following)\b|[?:]$"
)


def frame_of(sentence: str) -> int:
    """Equal for two sentences that differ in figures, days, polarity or word order alone."""
    if _DEPENDENT.search(sentence) or sentence[-1] not in ".。":
        return UNMATCHED
    terms = subject_terms(sentence)
    return zlib.crc32(" ".join(sorted(terms)).encode()) if len(terms) >= MIN_TERMS else UNMATCHED


def subject_terms(sentence: str) -> set[str]:
    return {term for word in words(sentence) for term in _subject_terms(word)}


def is_denial(sentence: str) -> bool:
    return (
        sum(w.text.endswith("n't") or not _DENIALS.isdisjoint(w.sequence) for w in words(sentence)) % 2 == 1
    )


def days_in(sentence: str) -> set[str]:
    return {word.text.removesuffix("s") for word in words(sentence)} & WEEKDAYS


@lru_cache(maxsize=100_000)
def _subject_terms(word: Word) -> tuple[str, ...]:
    text = word.text
    is_figure = text[:1].isdigit() or text in CARDINALS or text in SCALES or measure_named(text)
    if word.is_stop or is_figure or text.endswith(("n't", "cannot")) or text.removesuffix("s") in WEEKDAYS:
        return ()
    return tuple(_SAME.get(term, term) for term in word.sequence if term not in NEGATORS | MODALS)
