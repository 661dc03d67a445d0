"""Finds a second source that answers the same question differently."""

from itertools import pairwise
from typing import NamedTuple

from sourcebook.answers.extractive.candidates import Candidate, Topic, context
from sourcebook.answers.extractive.decision import Choice, best_of_each_passage
from sourcebook.backends.models.registry import Models
from sourcebook.text.contradictions import compare_statements
from sourcebook.text.english import NEGATORS
from sourcebook.text.quantities import find_quantities
from sourcebook.text.terms import content_terms, stems, words

LEAST_SHARED_WORDS = 0.5
RELEVANCE_SLACK = 3.0
"""A rival may trail the best excerpt by this many of the cross-encoder's logits."""
SURE_CONTRADICTION = 0.9
_CONTRADICTION = 2
_NEGATOR_TERMS = stems(NEGATORS)


class Rival(NamedTuple):
    choice: Choice
    disputes: bool
    """False when it may speak of another case, such as another office or plan."""


def rival_of(choices: list[Choice]) -> Rival | None:
    """The best excerpt of another document, or a twin in its own, that would answer and says otherwise."""
    best, *others = best_of_each_passage(choices).values()
    ours = best.candidate
    beside = [one for one in choices if one is not best and one.candidate.source is ours.source]
    for choice in (*others, *beside):
        theirs = choice.candidate
        elsewhere = theirs.source.found.passage.doc_id != ours.source.found.passage.doc_id
        # One company's revenue is not disputed by a report that never names that company.
        as_specific = theirs.source.document_terms >= ours.source.document_terms
        close = theirs.relevance > ours.relevance - RELEVANCE_SLACK
        if not (as_specific and close and (elsewhere or _restates(ours, theirs))):
            continue
        # Sections of one document differ on purpose far more often than by mistake.
        same_case = elsewhere and not _other_subject(ours.excerpt.unit.plain, theirs.excerpt.unit.plain)
        if (
            (same_case or _share(best.topic, theirs) >= _share(best.topic, ours))
            and _disagree(best.models, best.topic, ours, theirs)
            # The span model marks one place in a passage, so a twin there never scores as an answer.
            and (theirs.source is ours.source or choice.status == "answered")
        ):
            return Rival(choice, same_case)
    return None


def _restates(one: Candidate, other: Candidate) -> bool:
    """Whether two sentences are the same but for their figures or a negation."""
    first, second = one.excerpt.unit, other.excerpt.unit
    return first.kind != "row" and _wording(first.plain) == _wording(second.plain)


def _share(topic: Topic, candidate: Candidate) -> float:
    said = f"{context(candidate.source.found.passage)} {candidate.excerpt.unit.plain}"
    return topic.share(content_terms(said))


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


def _disagree(models: Models, topic: Topic, one: Candidate, other: Candidate) -> bool:
    first, second = one.excerpt.unit.plain, other.excerpt.unit.plain
    ours, theirs = _wording(first), _wording(second)
    alike = len(ours & theirs) >= LEAST_SHARED_WORDS * min(len(ours), len(theirs))
    both_to_the_point = all(
        topic.share(content_terms(text)) >= LEAST_SHARED_WORDS for text in (first, second)
    )
    if not (alike or both_to_the_point):
        return False
    if (comparison := compare_statements(first, second)) != "unknown":
        return comparison != "consistent"
    return bool(
        models.entailment().judge([(first, second), (second, first)])[:, _CONTRADICTION].min()
        > SURE_CONTRADICTION
    )


def _wording(text: str) -> set[str]:
    return {term for term in content_terms(text) if not term[0].isdigit()} - _NEGATOR_TERMS
