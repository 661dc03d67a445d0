"""Answers a request for a summary or a comparison, which no single passage answers, in quotations."""

from dataclasses import replace
from typing import NamedTuple

import regex

from sourcebook.answers.extractive.answer import QUOTED_CHARS, UNCERTAIN, quoted_answer
from sourcebook.answers.extractive.inquiry import Inquiry, retrieve
from sourcebook.answers.extractive.quotations import Quotation, cut_to, quotations, quoting_hit
from sourcebook.answers.key_sentences import key_sentences
from sourcebook.answers.question import KINDS_OF_TEXT, Question
from sourcebook.answers.relevance.candidates import Piece
from sourcebook.answers.relevance.excerpts import Excerpt, excerpts
from sourcebook.backends.store.rows import Passage
from sourcebook.errors import ModelError
from sourcebook.records import Answer, AnswerPart
from sourcebook.search.engine import Engine, model_gap
from sourcebook.search.ranking import Found
from sourcebook.search.request import Within
from sourcebook.search.selection import selection_of
from sourcebook.text.sentences import sentences
from sourcebook.text.tables import split_row
from sourcebook.text.terms import content_terms

_WHICH = "I could not tell which document to summarise. Give its title or file name."
_POLITELY = r"(?:please,?\ |(?:can|could|would)\ you\ |briefly\ |quickly\ )*"
_SUMMARY = regex.compile(
    rf"""(?ix){_POLITELY}(?:
        (?:summari[sz]e|sum\ up|recap|outline|tl;?dr:?(?:\ of)?)(?:\ (?P<subject>.+?))?
      | (?:(?:give|show|write|provide|I\ (?:need|want)|what(?:['’]s|\ is|\ are))\ (?:me\ |us\ )?)?
          (?:(?:an?|the)\ )?(?:(?:short|brief|quick)\ )?
          (?:summary|overview|gist|recap|tl;?dr|(?:key|main)\ (?:points|takeaways))
          \ (?:of|from|in)\ (?P<subject>.+?)
      | what(?:['’]s|\ is)\ (?P<subject>.+?)\ about
    )(?:,?\ (?:please|for\ me|briefly|in\ (?:a\ few|\w+)\ (?:words|sentences?|lines|bullets?(?:\ points)?)))*
    \W*"""
)
_COMPARISON = regex.compile(
    rf"""(?ix){_POLITELY}(?:
        (?:compare|contrast|compare\ and\ contrast)\ (?:(?P<aspect>.+?)\ between\ )?
          (?P<left>.+?)\ (?:with|to|against|and|vs\.?|versus)\ (?P<right>.+?)
      | (?:(?:what(?:['’]s|\ is|\ are)|explain)\ )?(?:the\ )?(?:main\ |key\ )?differences?
          \ (?:in\ (?P<aspect>.+?)\ )?between\ (?P<left>.+?)\ and\ (?P<right>.+?)
      | how\ (?:do|does|is|are)\ (?P<left>.+?)
          \ (?:(?:differ|different)\ from|compare\ (?:to|with))\ (?P<right>.+?)
      | how\ (?:do|are)\ (?P<left>.+?)\ and\ (?P<right>.+?)\ (?:differ|different|compare)
      | (?P<left>(?:\S+\ ){{0,3}}\S+)\ (?:vs\.?|versus)\ (?P<right>(?:\S+\ ){{0,3}}?\S+?)
    )(?:,?\ (?:in\ terms\ of|regarding|with\ respect\ to|when\ it\ comes\ to)\ (?P<aspect>.+?))?[.?!]*"""
)
_OF = regex.compile(r"(?i)(?P<aspect>.+) (?:of|for|in|under|at|on) (?P<side>.+)")
_STANDS_IN = regex.compile(r"(?i)(?:that|those|the ones?) (?:of|for|in) ")


class Overview(NamedTuple):
    answer: Answer
    inquiries: list[Inquiry]
    """One for the subject of a summary, or for each side of a comparison."""

    @property
    def inquiry(self) -> Inquiry | None:
        """What a written sentence must answer. None once there are quotations: all that they hold belongs."""
        return None if self.answer.citations else self.inquiries[0]


def overview(engine: Engine, question: str, within: Within) -> Overview | None:
    """Return None if the question asks for neither, or if comparing finds neither side.

    A subject that names a document or section gets its key sentences, one that names a table's row gets
    that, and any other what answers for it.
    """
    if not (subjects := subjects_of(question)):
        return None
    inquiries = [retrieve(engine, f"What about {one}?", f"What is {one}?", within) for one in subjects]
    try:
        sides = [_named(engine, inquiry, within, QUOTED_CHARS // len(subjects)) for inquiry in inquiries]
        if all(sides) and sides[0] not in sides[1:]:
            return Overview(_quoting(engine, question, inquiries, sides), inquiries)
    except ModelError as error:
        gap = model_gap("No key sentences were chosen.", error)
        return Overview(Answer("uncertain", UNCERTAIN, gaps=[gap]), inquiries)
    if len(subjects) == 1 and inquiries[0].found and _holds(KINDS_OF_TEXT, inquiries[0].question):
        return Overview(Answer("uncertain", _WHICH), inquiries)
    answer = quoted_answer(engine, inquiries)
    if side := _side_that_tells_both(inquiries, answer):
        answer = quoted_answer(engine, [side])
    return Overview(answer, inquiries) if answer.citations or len(subjects) == 1 else None


def subjects_of(question: str) -> list[str]:
    """Return what is to be summarised, or the two things to compare, each so that it stands alone."""
    question = " ".join(question.split())
    if sides := _COMPARISON.fullmatch(question):
        return _sides(sides["left"], _STANDS_IN.sub("", sides["right"]), sides["aspect"])
    summary = _SUMMARY.fullmatch(question)
    return subjects_of(summary["subject"] or "") or [summary["subject"] or "the document"] if summary else []


def _sides(left: str, right: str, aspect: str | None) -> list[str]:
    """Give both sides the words that they share: `the fees of A and B`, `the A and B fees`."""
    if not aspect and bool(_OF.fullmatch(left)) != bool(_OF.fullmatch(right)):
        if first := _OF.fullmatch(left):
            aspect, left = first["aspect"], first["side"]
        elif last := _OF.fullmatch(right):
            right, aspect = last["aspect"], last["side"]
    own = left.split()[left.lower().startswith("the ") :]
    # In `Acme and Globex Labs`, the capital shows that the last word is part of a name.
    if len(own) == 1 and not right.lower().startswith("the "):
        left = " ".join([left, *(word for word in right.split()[1:] if word.islower())])
    return [f"{aspect} for {side}" if aspect else side for side in (left, right)]


def _side_that_tells_both(inquiries: list[Inquiry], answer: Answer) -> Inquiry | None:
    """Return the only side that is answered, if its quotations have a sentence about the other one alone."""
    found = [one for one, part in zip(inquiries, answer.parts, strict=True) if part.status == "answered"]
    if (len(found), len(inquiries)) != (1, 2):
        return None
    other = next(one.question for one in inquiries if one is not found[0])
    said = (content_terms(one) for hit in answer.citations for one in sentences(hit.quote or ""))
    is_told = any(_holds(terms, other) and not _holds(terms, found[0].question) for terms in said)
    return found[0] if is_told else None


def _holds(terms: set[str], question: Question) -> bool:
    return question.held_by(terms) == set(question.topic)


def _named(engine: Engine, inquiry: Inquiry, within: Within, room: int) -> list[Quotation]:
    """Quote the document, section or table rows that the subject names, if any."""
    if passages := _named_passages(engine, inquiry, within):
        return key_sentences(engine.models, passages, room)
    rows = [
        Piece(found.passage, excerpt)
        for found in inquiry.found
        for excerpt in excerpts(found.passage.chunk.text)
        if excerpt.is_row and _names_row(inquiry.question, excerpt)
    ]
    shown, rest = cut_to(room, quotations(rows))
    return [] if rest else shown


def _names_row(question: Question, row: Excerpt) -> bool:
    """Whether the subject is the row's first cell, with at most some names of columns."""
    name = content_terms(split_row(row.units[0].text)[0])
    is_whole = _is_named(question, name | content_terms(row.header), is_only_document=False)
    return is_whole and bool(name) and name <= content_terms(question.text)


def _named_passages(engine: Engine, inquiry: Inquiry, within: Within) -> list[Passage]:
    """Return the passages of the document or section whose name holds the subject, the closest fit first."""
    question, passages = inquiry.question, [found.passage for found in inquiry.found]
    is_only_document = len({passage.doc_id for passage in passages}) == 1
    fits = [
        (depth, -len(question.held_by(terms)), len(content_terms(names[-1])), rank)
        for rank, passage in enumerate(passages)
        for depth in range(len(passage.chunk.headings) + 1)
        for names in [(passage.doc_id, passage.title, *passage.chunk.headings[:depth])]
        if _is_named(question, terms := content_terms(" ".join(names)), is_only_document)
    ]
    if not fits:
        return []
    depth, *_, rank = min(fits)
    doc_id, section = passages[rank].doc_id, passages[rank].chunk.headings[:depth]
    with engine.corpus.read() as view:
        allowed = set(view.selected_ids(selection_of(view, replace(within, doc_id=doc_id))))
        return [
            one
            for one in view.passages_of(doc_id)
            if one.id in allowed and one.chunk.headings[:depth] == section and not one.chunk.is_contents
        ]


def _is_named(question: Question, terms: set[str], is_only_document: bool) -> bool:
    """A title need not say what kind of text it heads, and `this document` names the only one there is."""
    return _holds(terms | KINDS_OF_TEXT, question) and (is_only_document or bool(question.held_by(terms)))


def _quoting(engine: Engine, question: str, inquiries: list[Inquiry], sides: list[list[Quotation]]) -> Answer:
    hits = [
        quoting_hit(
            engine.hit(Found(one.passage, 0.0), inquiry.ranking.query), one.passage, one.start, one.end
        )
        for inquiry, side in zip(inquiries, sides, strict=True)
        for one in side
    ]
    text = "\n\n".join(one.paragraph for side in sides for one in side)
    return Answer("answered", text, hits, parts=[AnswerPart(question, "answered", 1.0)])
