"""Rewrites a follow-up so that it stands alone, from the question and the answer before it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from sourcebook.answers.question import (
    KINDS_OF_TEXT,
    PRONOUN,
    completed,
    split_parts,
    understand,
    with_subject,
)
from sourcebook.records import Exchange
from sourcebook.text.limits import check_history, check_text
from sourcebook.text.passages import parse_citation
from sourcebook.text.tables import split_row
from sourcebook.text.terms import content_terms, find_words, words
from sourcebook.text.units import units

REMEMBERED_EXCHANGES = 6
EXCHANGE_CHARS = 4000
MAX_TOPIC_WORDS = 3
"""A question that names more than this has a subject of its own."""

_PRONOUN_FOR_SUBJECT = regex.compile(rf"{PRONOUN.pattern}|\b(?:this|those|these|one)\W*$")
_ELLIPSIS = regex.compile(r"(?i)^(?:and,? )?(?:(?:what|how) about )?(?=(?:for|in|on|at|during|if|when)\b)")
_ANOTHER = regex.compile(r"(?i)(?:(?:and,? )?(?:what|how) about|and) (?:the |an? |my |our )?(.+?)\W*")
_IS_FULL_QUESTION = regex.compile(r"(?i)^when \w+ |, |\b(?:how|what|where|which|who|why)\b")
_THIS_THING = regex.compile(r"(?i)\b(?:this|that|the same) (\w+)")
_OPENER = regex.compile(r"(?i)^(?:and|also|so|then),? ")
_MARKER = regex.compile(r"\[([^\[\]\n]+)\](?!\()")


class Standalone(NamedTuple):
    question: str
    doc_id: str | None = None
    """The document that the last answer came from, if the question refers back to that."""
    is_about_document: bool = False
    """Whether only that document tells which contract or policy is meant, so that no other may answer."""


def recent(history: Sequence[Exchange]) -> list[Exchange]:
    """Return as much of a conversation as is remembered."""
    return [
        Exchange(*(check_text("The history", text)[:EXCHANGE_CHARS] for text in (one.question, one.answer)))
        for one in check_history(history)[-REMEMBERED_EXCHANGES:]
    ]


def standalone(question: str, history: Sequence[Exchange]) -> Standalone:
    """Complete a follow-up. Any other question is returned as it is."""
    if not history:
        return Standalone(question)
    earlier, first = standalone(history[-1].question, history[:-1]).question, split_parts(question)[0][0]
    # Later parts borrow from the first.
    rewritten = _completed(first, earlier, history[-1].answer)
    return rewritten._replace(question=question.replace(first, rewritten.question, 1))


def _completed(question: str, earlier: str, answer: str) -> Standalone:
    is_short = len(understand(question).topic) <= MAX_TOPIC_WORDS
    opening = _ELLIPSIS.match(question)
    rest = question[opening.end() :] if opening and opening.end() else ""
    if rest and is_short and not _IS_FULL_QUESTION.search(rest):
        return Standalone(f"{earlier.rstrip('?. ')} {rest}")
    if (other := _ANOTHER.fullmatch(question)) and is_short and (asked := _asked_of(other[1], earlier)):
        return Standalone(asked)
    alone = _OPENER.sub("", question)
    doc_id = _cited_document(answer)
    if any(content_terms(thing) & KINDS_OF_TEXT for thing in _THIS_THING.findall(alone)):
        return Standalone(alone, doc_id, is_about_document=True)
    if not (is_short and _PRONOUN_FOR_SUBJECT.search(alone)):
        return Standalone(alone)
    name = _row_name(answer)
    rewritten = with_subject(alone, name) if name else completed(alone, understand(earlier))
    borrowed = content_terms(rewritten) - content_terms(alone)
    return Standalone(rewritten, doc_id, bool(borrowed) and borrowed <= KINDS_OF_TEXT)


def _asked_of(subject: str, earlier: str) -> str | None:
    """Put a new subject in place of the earlier question's, if they end alike or both are names."""
    new, old = understand(f"about {subject}"), understand(earlier)
    if not new.topic or len(new.topic) < len(words(subject)):  # It is more than a noun phrase.
        return None
    topic = [(start, end, word) for start, end, word in find_words(earlier) if word in old.topic]
    for (start, before, _), (after, end, word) in pairwise(topic):
        if len(new.topic) > 1 and word.sequence == new.topic[-1].sequence and earlier[before:after] == " ":
            return f"{earlier[:start]}{subject}{earlier[end:]}"
    names = [(start, end) for start, end, word in topic if word in old.names]
    is_one_name = names and all(earlier[one[1] : other[0]] == " " for one, other in pairwise(names))
    if is_one_name and new.names == new.topic:
        return f"{earlier[: names[0][0]]}{subject}{earlier[names[-1][1] :]}"
    return None


def _row_name(answer: str) -> str:
    """Return the first cell of the one table row that an answer quotes, if that is a name."""
    names = {split_row(unit.text)[0] for unit in units(answer) if unit.kind == "row"}
    name = names.pop() if len(names) == 1 else ""
    return name if name[:1].isalpha() else ""


def _cited_document(answer: str) -> str | None:
    documents = {parsed[0] for marker in _MARKER.findall(answer) if (parsed := parse_citation(marker))}
    return documents.pop() if len(documents) == 1 else None
