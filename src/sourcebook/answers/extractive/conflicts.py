"""Finds a second source that answers the same question differently, and orders the two by date."""

import math
from itertools import groupby, pairwise
from typing import NamedTuple

from sourcebook.answers.extractive.quotations import Quotation
from sourcebook.answers.question import Question
from sourcebook.answers.relevance.candidates import Candidate
from sourcebook.answers.relevance.judge import Judgement
from sourcebook.backends.models.registry import Models
from sourcebook.text.contradictions import compare_statements
from sourcebook.text.english import NEGATORS
from sourcebook.text.filters import DATE
from sourcebook.text.periods import Period, date_line, period_of
from sourcebook.text.quantities import find_quantities
from sourcebook.text.terms import content_terms, stems, words
from sourcebook.text.units import Unit

LEAST_SHARED_WORDS = 0.5
SURE_CONTRADICTION = 0.9
_NEGATOR_TERMS = stems(NEGATORS)


class Rival(NamedTuple):
    judgement: Judgement
    disputes: bool
    """False when it may speak of another case, such as another office or plan."""


def rival_of(models: Models, question: Question, judgements: list[Judgement]) -> Rival | None:
    """Return a passage that answers as well as the best one does, and says otherwise."""
    best, *others = judgements
    ours = _key_unit(question, best.candidate)
    for other in (other for other in others if other.answers and not other.candidate.lacks_name):
        theirs = _key_unit(question, other.candidate)
        elsewhere = other.candidate.found.passage.doc_id != best.candidate.found.passage.doc_id
        # Sections of one document differ on purpose far more often than by mistake.
        same_case = elsewhere and not _other_subject(ours.plain, theirs.plain)
        as_specific = _share(question, other.candidate.text) >= _share(question, best.candidate.text)
        # With fewer of the question's words, it takes the reranker's yes to show that the matter is the same.
        in_other_words = same_case and (other.candidate.found.relevance or 0.0) > 0
        is_candidate = in_other_words or (as_specific and (elsewhere or _restates(ours, theirs)))
        if is_candidate and _disagree(models, question, ours.plain, theirs.plain):
            return Rival(other, same_case)
    return None


def newer_first(quoted: list[Quotation]) -> list[Quotation]:
    """Order the quotations of disagreeing sources by date. Undated ones come last, and ties stay in order."""
    return sorted(quoted, key=lambda one: date.order if (date := _date_of(one)) else -math.inf, reverse=True)


def with_dates(quoted: list[Quotation]) -> list[str]:
    """Return the quotations' paragraphs, each document's under its date, unless none has one."""
    paragraphs, is_dated = [], any(map(_date_of, quoted))
    for (_, lead), own in groupby(
        quoted, key=lambda one: (one.passage.doc_id, date_line(one.passage.metadata.get(DATE)))
    ):
        first, *rest = (quotation.paragraph for quotation in own)
        paragraphs += [f"{lead}\n\n{first}" if is_dated else first, *rest]
    return paragraphs


def _date_of(quotation: Quotation) -> Period | None:
    return period_of(quotation.passage.metadata.get(DATE))


def _key_unit(question: Question, candidate: Candidate) -> Unit:
    """Return the sentence, item or row of the best excerpt that holds most of the question."""
    return max(candidate.best.units, key=lambda unit: _share(question, unit.plain))


def _restates(first: Unit, second: Unit) -> bool:
    """Whether two sentences are the same but for their figures or a negation."""
    return first.kind != "row" and _wording(first.plain) == _wording(second.plain)


def _share(question: Question, text: str) -> float:
    return len(question.held_by(content_terms(text))) / max(len(question.topic), 1)


def _other_subject(first: str, second: str) -> bool:
    """Whether each puts a word of its own before the same word: `Paris office` and `Berlin office`."""
    return bool(_qualified(first, second) & _qualified(second, first))


def _qualified(text: str, other: str) -> set[str]:
    figures = {term for quantity in find_quantities(text) for term in content_terms(quantity.text)}
    own = _wording(text) - _wording(other) - figures
    return {
        word.text
        for before, word in pairwise(words(text))
        if own.intersection(before.terms) and _wording(word.text) - figures
    }


def _disagree(models: Models, question: Question, first: str, second: str) -> bool:
    ours, theirs = _wording(first), _wording(second)
    alike = len(ours & theirs) >= LEAST_SHARED_WORDS * min(len(ours), len(theirs))
    both_to_the_point = all(_share(question, text) >= LEAST_SHARED_WORDS for text in (first, second))
    if not (alike or both_to_the_point):
        return False
    if (comparison := compare_statements(first, second)) != "unknown":
        return comparison != "consistent"
    readings = models.entailment().read([(first, second), (second, first)])
    return all(reading.contradiction > SURE_CONTRADICTION for reading in readings)


def _wording(text: str) -> set[str]:
    return {term for term in content_terms(text) if not term[0].isdigit()} - _NEGATOR_TERMS
