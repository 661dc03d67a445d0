"""Tells English from other languages, because the default models and the dictionary know no other."""

from functools import cache
from typing import TYPE_CHECKING

from sourcebook.text.english import FOREIGN_FUNCTION_WORDS, STOP_WORDS
from sourcebook.text.terms import find_words

if TYPE_CHECKING:
    from spellchecker import SpellChecker

LEAST_LETTERS = 12
"""A shorter text gives too little to go on: `k8s ksm` is not a foreign language."""
ENGLISH_SHARE = 0.5


def is_foreign(text: str) -> bool:
    """Return whether most of the text is not English. Names, code and numbers do not count."""
    written = (text[start:end] for start, end, _ in find_words(text))
    plain = [word for word in written if word == word.lower() and (word.isalpha() or not word.isascii())]
    # A letter of another script is surer evidence than a Latin one, and often a whole word.
    weights = {word: sum(1 if letter.isascii() else 4 for letter in word) for word in plain}
    english = sum(weight for word, weight in weights.items() if is_english(word.replace("’", "'")))
    total = sum(weights.values())
    return (total >= LEAST_LETTERS and english < ENGLISH_SHARE * total) or has_foreign_grammar(text)


def has_foreign_grammar(text: str) -> bool:
    """Return whether the text's function words are another language's. Typos and jargon cannot sway this."""
    written = [text[start:end].lower() for start, end, _ in find_words(text)]
    # `die` is English too and `os` an abbreviation, so it takes two of that kind.
    foreign = sum(
        2 if len(word) > 2 and not is_english(word) else 1
        for word in written
        if word in FOREIGN_FUNCTION_WORDS
    )
    return foreign > max(sum(word in STOP_WORDS for word in written), 1)


def is_english(word: str) -> bool:
    return word in _dictionary()


def english_frequency(word: str) -> int:
    """Return how often the word occurs in the texts that the dictionary was made from."""
    return _dictionary()[word]


@cache
def _dictionary() -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker(distance=1)
