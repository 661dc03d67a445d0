"""Rewrites a follow-up so that it stands alone, from the question and the answer before it."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from sourcebook.agent.records import Exchange
from sourcebook.answers.question import completed, understand, with_subject
from sourcebook.text.passages import parse_citation
from sourcebook.text.tables import split_row
from sourcebook.text.units import units

MAX_TOPIC_WORDS = 3
"""A question that names more than this has a subject of its own."""

_REFERS_BACK = regex.compile(r"(?i)\b(?:it|its|they|them|their|(?:that|this|those|these|one)(?=\W*$))\b")
_ELLIPSIS = regex.compile(r"(?i)^(?:and,? )?(?:(?:what|how) about )?(?=(?:for|in|on|at|during|if|when)\b)")
_IS_FULL_QUESTION = regex.compile(r"(?i)^when \w+ |, |\b(?:how|what|where|which|who|why)\b")
_OPENER = regex.compile(r"(?i)^(?:and|also|so|then),? ")
_LAST_MARKER = regex.compile(r"(?m)\[([^\[\]\n]+)\]\.?$")


class Standalone(NamedTuple):
    question: str
    doc_id: str | None = None
    """The document that the last answer came from, if the question refers back to that."""


def standalone(question: str, history: Sequence[Exchange]) -> Standalone:
    """Complete a follow-up. Any other question is returned as it is."""
    if not history:
        return Standalone(question)
    earlier, answer = standalone(history[-1].question, history[:-1]).question, history[-1].answer
    is_short = len(understand(question).topic) <= MAX_TOPIC_WORDS
    opening = _ELLIPSIS.match(question)
    rest = question[opening.end() :] if opening and opening.end() else ""
    if rest and is_short and not _IS_FULL_QUESTION.search(rest):
        return Standalone(f"{earlier.rstrip('?. ')} {rest}")
    alone = _OPENER.sub("", question)
    if not (is_short and _REFERS_BACK.search(alone)):
        return Standalone(alone)
    name = _row_name(answer)
    rewritten = with_subject(alone, name) if name else completed(alone, understand(earlier))
    return Standalone(rewritten, _cited_document(answer))


def _row_name(answer: str) -> str:
    """Return the first cell of the one table row that an answer quotes, if that is a name."""
    names = {split_row(unit.text)[0] for unit in units(answer) if unit.kind == "row"}
    name = names.pop() if len(names) == 1 else ""
    return name if name[:1].isalpha() else ""


def _cited_document(answer: str) -> str | None:
    documents = {parsed[0] for marker in _LAST_MARKER.findall(answer) if (parsed := parse_citation(marker))}
    return documents.pop() if len(documents) == 1 else None
