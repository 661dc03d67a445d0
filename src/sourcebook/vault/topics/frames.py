"""A sentence as what it is about, apart from what it says of it: its figures, days and polarity."""

import re
from functools import lru_cache

from sourcebook.answers.gate.lexicon import MODALS, NEGATORS
from sourcebook.answers.gate.measures import CARDINALS, SCALES, measure_named
from sourcebook.text.terms import Word, stem, words
from sourcebook.vault.topics.vocabulary import BREAKS, GENERIC, VERBS, WEEKDAYS

MIN_WORDS = 4

# Each denies the word that it maps to.
_OPPOSITES = {"optional": "required", "disabled": "enabled"} | dict.fromkeys(
    ("forbidden", "prohibited", "banned", "disallowed"), "allowed"
)
_SAME = _OPPOSITES | {"permitted": "allowed", "mandatory": "required", "compulsory": "required"}
_DENIALS = NEGATORS - {"none"} | {"cannot", *_OPPOSITES}
_VAGUE = {stem(word) for word in GENERIC | VERBS | BREAKS}
_AUXILIARY = re.compile(r" (?:is|are|was|were|has|have|can|may|must|should|will|does|do) ")
# A pronoun, a condition or a bare "default" makes the subject depend on the sentences around.
_DEPENDENT = re.compile(
    r"(?i)^(?:it|its|they|their|that|such|both|otherwise|also|but|then|here|there|by default|in that)\b"
    r"|\b(?:this|these|those|if|when|unless|example|e\.g|above|below|following)\b|: "
)


def frame_of(sentence: str) -> str:
    """Its terms, sorted. Empty for a sentence that cannot be judged alone, such as `The default is 5`."""
    if sentence[-1] != "." or sentence.count(" ") < MIN_WORDS - 1 or _DEPENDENT.search(sentence):
        return ""
    subject = _terms(_AUXILIARY.split(sentence, 1)[0])
    terms = set() if subject <= _VAGUE else _terms(sentence)
    return " ".join(sorted(terms)) if len(terms) > 1 else ""


def _terms(text: str) -> set[str]:
    return set().union(*map(_terms_of_word, words(text)))


def is_denial(sentence: str) -> bool:
    return sum(w.text.endswith("n't") or w.text in _DENIALS for w in words(sentence)) % 2 == 1


def days_in(sentence: str) -> set[str]:
    return {word.text.removesuffix("s") for word in words(sentence)} & WEEKDAYS


@lru_cache(maxsize=100_000)
def _terms_of_word(word: Word) -> tuple[str, ...]:
    text = word.text
    is_figure = text[:1].isdigit() or text in CARDINALS or text in SCALES or measure_named(text)
    if word.is_stop or is_figure or text.endswith(("n't", "cannot")) or text.removesuffix("s") in WEEKDAYS:
        return ()
    terms = (stem(_SAME[text]),) if text in _SAME else word.sequence
    return tuple(term for term in terms if term not in NEGATORS | MODALS)
