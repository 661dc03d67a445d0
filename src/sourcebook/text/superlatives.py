"""Finds words such as "cheapest" or "latest", which ask for the row with the greatest or least value."""

from typing import NamedTuple

import regex

from sourcebook.text.tables import ColumnKind


class Superlative(NamedTuple):
    """Words that ask for an extreme, the kinds of column they can refer to, and which extreme it is."""

    pattern: regex.Pattern[str]
    kinds: tuple[ColumnKind, ...]
    is_greatest: bool


def _superlative(words: str, kinds: tuple[ColumnKind, ...], *, is_greatest: bool) -> Superlative:
    return Superlative(regex.compile(rf"(?i)\b(?:{words})\b"), kinds, is_greatest)


_AMOUNTS: tuple[ColumnKind, ...] = ("money", "time", "number")
# The specific ones come first, so that "most expensive" is not read as "most".
_SUPERLATIVES = (
    _superlative(r"most (?:expensive|costly)|dearest|priciest", ("money",), is_greatest=True),
    _superlative(r"least (?:expensive|costly)|cheapest", ("money",), is_greatest=False),
    _superlative(r"most recent(?:ly)?|latest|newest|last(?=\W*$| to )", ("date",), is_greatest=True),
    _superlative(r"earliest|soonest|oldest|first(?=\W*$| to |, | and )", ("date",), is_greatest=False),
    _superlative(r"longest", ("time", "number"), is_greatest=True),
    _superlative(r"shortest", ("time", "number"), is_greatest=False),
    _superlative(r"highest|largest|biggest|greatest|(?<!at )most", _AMOUNTS, is_greatest=True),
    _superlative(r"lowest|smallest|fewest|(?<!at )least", _AMOUNTS, is_greatest=False),
)


def find_superlative(text: str) -> Superlative | None:
    """Return the most specific superlative in a text."""
    return next((one for one in _SUPERLATIVES if one.pattern.search(text)), None)
