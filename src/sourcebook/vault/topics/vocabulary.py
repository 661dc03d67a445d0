"""The key under which the inflections of a word are merged, and the keys too general to be a topic."""

import re
from functools import lru_cache

from sourcebook.text.english import GENERIC_NOUNS, MODIFIERS, WEEKDAYS
from sourcebook.text.terms import fold, stem

_WORD = re.compile(r"[^\W_]+")
_ENDINGS = re.compile(r"(?:ies|ie)$|(?:(?<=ss|ch|sh|us)|(?<=x))es?$|(?<![siu])s$")


@lru_cache(maxsize=100_000)
def word_key(word: str) -> str:
    """Return one key for singular and plural. A stemmer would also merge `operator` with `operation`."""
    folded = fold(word)
    if not folded.isascii():
        return stem(folded)
    if word[:-1].isupper() and len(word) > 2:
        return folded.removesuffix("s") if word[-1] == "s" else folded
    return _ENDINGS.sub(lambda end: "y" * (end[0][0] == "i"), folded) if len(folded) > 3 else folded


def key_of(text: str) -> str:
    """Return the keys of a text's words, separated by spaces."""
    return " ".join(map(word_key, _WORD.findall(text)))


KINDS_OF_TEXT = frozenset(
    key_of("checklist FAQ guide guideline handbook manual policy procedure process runbook rule").split()
)
_PARTS_OF_A_TEXT = key_of("afterwards meaning plan prerequisite requirement scope todo").split()
_HOW_OFTEN = ("hourly", "daily", "nightly", "weekly", "monthly", "quarterly", "yearly", "annual")
GENERIC = KINDS_OF_TEXT.union(
    _PARTS_OF_A_TEXT, _HOW_OFTEN, map(word_key, GENERIC_NOUNS | WEEKDAYS | MODIFIERS)
)
"""A topic needs at least one word that is not among these."""
