"""A sentence as what it is about, apart from what it says of it: its figures, days and polarity."""

import re
from functools import lru_cache

from sourcebook.answers.gate.lexicon import MODALS, NEGATORS
from sourcebook.answers.gate.measures import CARDINALS, SCALES, measure_named
from sourcebook.text.terms import Word, stem, words
from sourcebook.vault.topics.vocabulary import BREAKS, GENERIC, VERBS, WEEKDAYS

_OPPOSED = (
    ("allow permit", "forbidden prohibited banned disallowed"),
    ("require mandatory compulsory", "optional"),
    ("enable", "disabled"),
)
_SAME = {stem(word): stem(yes.split()[0]) for yes, no in _OPPOSED for word in f"{yes} {no}".split()}
_DENIALS = NEGATORS | {"cannot", *(word for _, no in _OPPOSED for word in no.split())}
_VAGUE = {stem(word) for word in GENERIC | VERBS | BREAKS}
_AUXILIARY = re.compile(r" (?:is|are|was|were|has|have|can|may|must|should|will|does|do) ")
# A pronoun, a condition or a bare "default" makes the subject depend on the sentences around.
_DEPENDENT = re.compile(
    r"(?i)^(?:it|its|they|their|that|such|both|otherwise|also|but|then|here|there|by default|in that)\b"
    r"|\b(?:this|these|those|if|when|unless|example|e\.g|above|below|following)\b|: "
)


def frame_of(sentence: str) -> str:
    """Its terms, sorted. Empty for a sentence that cannot be judged alone, such as `The default is 5`."""
    if sentence[-1] not in ".。" or _DEPENDENT.search(sentence):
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
    return tuple(_SAME.get(term, term) for term in word.sequence if term not in NEGATORS | MODALS)
