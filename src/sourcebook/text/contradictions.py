"""Compares two statements on one subject by their figures, weekdays and negations. It needs no model."""

import re
from functools import lru_cache
from itertools import product
from typing import Literal

from sourcebook.text.english import (
    CARDINALS,
    MODALS,
    NEGATIVE_ADJECTIVES,
    NEGATORS,
    SCALES,
    SYNONYMS,
    WEEKDAYS,
)
from sourcebook.text.measures import measure_named
from sourcebook.text.quantities import Quantity, find_quantities, unmatched
from sourcebook.text.terms import Word, stem, stems, words

Comparison = Literal["consistent", "contradictory", "different", "unknown"]

_NEGATIONS = NEGATORS - {"none"} | {"cannot", *NEGATIVE_ADJECTIVES}
_BASE_FORMS = NEGATIVE_ADJECTIVES | SYNONYMS
_POLARITY_TERMS = stems(NEGATORS | MODALS)
_BEFORE_A_LABEL = re.compile(
    r"(?:\b[A-Z]\w*|\b(?:version|release|section|chapter|page|step|level)s?) \(?$|\[$"
)


def compare_statements(first: str, second: str) -> Comparison:
    """Compare two statements that the caller takes to be about the same thing.

    - `contradictory`: they differ in one point only, which is a figure, the weekday or a negation.
    - `different`: figures differ, but perhaps because the cases do, as with "In 2022 we had 500 staff" and
      "In 2023 we had 600 staff".
    - `consistent`: they are the same, or both have figures and none of those conflict.
    - `unknown`: only their meaning could tell.
    """
    if first == second:
        return "consistent"
    if _differ_in_one_point(first, second):
        return "contradictory"
    ours, theirs = find_quantities(first), find_quantities(second)
    if not (ours and theirs):
        return "unknown"
    pairs = product(unmatched(ours, theirs), unmatched(theirs, ours))
    return "different" if any(a.comparable_to(b) for a, b in pairs) else "consistent"


def subject_terms(text: str) -> set[str]:
    """Return the terms that say what a statement is about: all but its figures, weekdays and negations."""
    return set().union(*map(_subject_terms_of, words(text)))


def _differ_in_one_point(first: str, second: str) -> bool:
    ours, theirs = _figures(first), _figures(second)
    only_ours, only_theirs = unmatched(ours, theirs), unmatched(theirs, ours)
    if _is_negated(first) != _is_negated(second):
        return not only_ours and not only_theirs and subject_terms(first) == subject_terms(second)
    days = _weekdays(first), _weekdays(second)
    if all(days) and days[0].isdisjoint(days[1]):
        return True
    if len(only_ours) != 1 or len(only_theirs) != 1:
        return False
    [a], [b] = only_ours, only_theirs
    return a.comparable_to(b) and not _is_label(a, first) and not _is_label(b, second)


def _figures(text: str) -> list[Quantity]:
    return [quantity for quantity in find_quantities(text) if not quantity.is_article]


def _is_label(figure: Quantity, text: str) -> bool:
    """Return whether the figure names something, as in `Section 4`, and measures nothing."""
    return not figure.measure and bool(_BEFORE_A_LABEL.search(text, 0, figure.start))


def _is_negated(text: str) -> bool:
    return sum(word.text.endswith("n't") or word.text in _NEGATIONS for word in words(text)) % 2 == 1


def _weekdays(text: str) -> set[str]:
    return {word.text.removesuffix("s") for word in words(text)} & WEEKDAYS


@lru_cache(maxsize=100_000)
def _subject_terms_of(word: Word) -> tuple[str, ...]:
    text = word.text
    is_figure = text[:1].isdigit() or text in CARDINALS or text in SCALES or measure_named(text)
    if word.is_stop or is_figure or text.endswith(("n't", "cannot")) or text.removesuffix("s") in WEEKDAYS:
        return ()
    terms = (stem(_BASE_FORMS[text]),) if text in _BASE_FORMS else word.sequence
    return tuple(term for term in terms if term not in _POLARITY_TERMS)
