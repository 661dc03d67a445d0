"""The key under which the inflections of a word are merged, and the keys too general to be a topic."""

import re
from functools import lru_cache

from sourcebook.text.english import GENERIC_NOUNS, MODIFIERS, WEEKDAYS
from sourcebook.text.terms import fold, stem

_ENDINGS = re.compile(r"(?:ies|ie)$|(?:(?<=ss|ch|sh|us)|(?<=x))es?$|(?<![siu])s$")


@lru_cache(maxsize=100_000)
def word_key(word: str) -> str:
    """Return one key for singular and plural. A stemmer would also merge `operator` with `operation`."""
    folded = fold(word).replace("-", " ")
    if not folded.isascii():
        return stem(folded)
    if word[:-1].isupper() and len(word) > 2:
        return folded.removesuffix("s") if word[-1] == "s" else folded
    return _ENDINGS.sub(lambda end: "y" * (end[0][0] == "i"), folded) if len(folded) > 3 else folded


GENERIC = frozenset(map(word_key, GENERIC_NOUNS | WEEKDAYS | MODIFIERS))
"""A key phrase needs at least one word that is not among these."""
