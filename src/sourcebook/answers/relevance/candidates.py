"""Picks what a passage offers for a question: its best excerpts, and what they need from its neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import regex

from sourcebook.answers.prompt_injection import without_instructions
from sourcebook.answers.question import Question
from sourcebook.answers.relevance.excerpts import Excerpt, continues, excerpts
from sourcebook.backends.store.rows import Passage
from sourcebook.backends.store.view import View
from sourcebook.search.engine import Engine
from sourcebook.search.ranking import Found
from sourcebook.text.inline import visible_text
from sourcebook.text.marks import QUOTED, is_hidden
from sourcebook.text.passages import context_of, name_of
from sourcebook.text.tables import split_row
from sourcebook.text.terms import Word, content_terms, words

MAX_EXCERPTS = 8
"""Of a passage with more excerpts, those that share most words with the question are scored."""
CANDIDATE_CHARS = 600
"""No further excerpt of a passage is added past this length."""
SLACK, FACT_SLACK, ROW_SLACK = 2.0, 0.5, 0.3
"""How many of the reranker's logits a further excerpt may trail the best. Another row is another subject."""
SURE_FROM = 1.5
"""From this logit on, the best excerpt is trusted to hold a single fact that was asked for."""
READ_CHARS = 1000
"""The most text that a model is given to read."""
NEIGHBOURS = 4

_REMEDY_HEADING = regex.compile(
    r"(?i)\W*(?:mitigat|remed|resol[uv]|fix|solution|workaround|recovery|steps|procedure"
    r"|what to do|how to fix)"
)


class Piece(NamedTuple):
    passage: Passage
    excerpt: Excerpt


@dataclass(frozen=True, slots=True)
class Candidate:
    """What would be quoted if this passage were taken as the answer."""

    found: Found
    best: Excerpt
    pieces: list[Piece]
    """In reading order."""
    text: str
    """The pieces as a model reads them."""
    lacks_name: bool
    """Whether the question has a name, identifier, code or year that the passage is not about."""

    @property
    def is_secondary(self) -> bool:
        """Whether it is from a hidden sheet, slide or row, or from the earlier mail that a reply quotes."""
        opening = self.best.units[0].text
        first_cell = opening.strip("| ").partition("|")[0]
        return QUOTED in opening or any(map(is_hidden, [*self.found.passage.chunk.headings, first_cell]))


def gather_candidates(engine: Engine, question: Question, found: list[Found]) -> list[Candidate]:
    """Return a candidate for each passage that has any text."""
    cut = [(item, its) for item in found if (its := _worth_scoring(question, item.passage))]
    texts = [_model_input(item.passage, [excerpt]) for item, its in cut if len(its) > 1 for excerpt in its]
    logits = iter(engine.models.reranker().score(question.text, texts).tolist())
    gathered = []
    with engine.corpus.read() as view:
        for item, its in cut:
            scores = {excerpt: next(logits) if len(its) > 1 else 0.0 for excerpt in its}
            best = max(scores, key=scores.__getitem__)
            pieces = [Piece(item.passage, excerpt) for excerpt in _chosen(question, scores)]
            pieces = _completed(view, question, pieces)
            text = _model_input(item.passage, [piece.excerpt for piece in pieces])
            text = _with_file_name(question, item.passage, text)
            gathered.append(Candidate(item, best, pieces, text, _lacks_name(view, question, pieces)))
    return gathered


def _model_input(passage: Passage, chosen: list[Excerpt]) -> str:
    headings = [*passage.chunk.headings[-2:], *(excerpt.heading for excerpt in chosen)]
    body = " ".join(excerpt.plain for excerpt in chosen)
    return f"{context_of(passage.title, headings)}\n{body[:READ_CHARS]}".strip()


def _worth_scoring(question: Question, passage: Passage) -> list[Excerpt]:
    in_force = (excerpt for excerpt in excerpts(passage.chunk.text) if excerpt.plain)
    held = {excerpt: question.held_by(content_terms(excerpt.plain)) for excerpt in in_force}
    named = [row for row in held if row.is_row and _is_named(row, question, held[row])]
    # The models barely tell `web-01` from `web-02`, so a row that the question names rules out the others.
    kept = [
        excerpt
        for excerpt in held
        if not excerpt.is_row or excerpt in named or not any(held[excerpt] < held[row] for row in named)
    ]
    return sorted(kept, key=lambda excerpt: -len(held[excerpt]))[:MAX_EXCERPTS]


def _is_named(row: Excerpt, question: Question, held: set[Word]) -> bool:
    """Return whether the question names a cell: by a name, or by plain words if the row holds them all."""
    cells = split_row(visible_text(row.units[0].text))
    if any(cells[1:]) and held.issuperset(question.topic) and _is_among(cells[0], question.topic):
        return True
    return any(_is_among(cell, question.anchors) for cell in cells)


def _is_among(cell: str, wanted: tuple[Word, ...]) -> bool:
    """A bare number does not count: a year may be a column's name, and an amount may match by chance."""
    names = {word.text for word in wanted}
    return any(map(str.isalpha, cell)) and all(word.text in names for word in words(cell))


def _chosen(question: Question, scores: dict[Excerpt, float]) -> list[Excerpt]:
    best, *others = sorted(scores, key=lambda excerpt: -scores[excerpt])
    chosen = [best]
    slack = FACT_SLACK if question.wants_fact and scores[best] >= SURE_FROM else SLACK
    for excerpt in others:
        is_close = scores[excerpt] >= scores[best] - (ROW_SLACK if excerpt.is_row else slack)
        fits = sum(one.length for one in [*chosen, excerpt]) <= CANDIDATE_CHARS
        is_named = excerpt.is_row and _is_named(excerpt, question, set())
        if ((is_close or is_named) and fits) or (question.wants_steps and excerpt.has_steps):
            chosen.append(excerpt)
    return sorted(chosen, key=lambda excerpt: excerpt.start)


def _completed(view: View, question: Question, pieces: list[Piece]) -> list[Piece]:
    """Add the start and the rest of a list that spans passages, and the remedy of a described problem."""
    passage = pieces[0].passage
    first, last = passage.ordinal - NEIGHBOURS, passage.ordinal + NEIGHBOURS
    nearby = [
        other
        for other in view.passages_of(passage.doc_id, first, last)
        if other.revision == passage.revision and without_instructions(other.chunk.text) == other.chunk.text
    ]
    section = {other.ordinal: other for other in nearby if other.chunk.headings == passage.chunk.headings}
    pieces = [*reversed(list(_run_on(section, pieces[0], -1))), *pieces, *_run_on(section, pieces[-1], 1)]
    if question.wants_remedy and (remedy := _remedy(passage, nearby)):
        pieces += (Piece(remedy, excerpt) for excerpt in excerpts(remedy.chunk.text))
    return pieces


def _run_on(section: dict[int, Passage], piece: Piece, step: int) -> Iterator[Piece]:
    """Yield the excerpts that the chunker cut off from this one, going forwards or backwards."""
    own_edge, other_edge = (-1, 0) if step > 0 else (0, -1)
    while piece.excerpt == excerpts(piece.passage.chunk.text)[own_edge]:
        other = section.get(piece.passage.ordinal + step)
        if other is None or not (its := excerpts(other.chunk.text)):
            return
        if not continues(*[piece.excerpt, its[other_edge]][::step]):
            return
        yield (piece := Piece(other, its[other_edge]))


def _remedy(passage: Passage, nearby: list[Passage]) -> Passage | None:
    """Return the next section under the same heading that says what to do, if this one does not."""
    headings = passage.chunk.headings
    if not headings or _REMEDY_HEADING.match(headings[-1]):
        return None
    later = (other for other in nearby if other.ordinal > passage.ordinal and other.chunk.headings)
    return next(
        (
            other
            for other in later
            if other.chunk.headings[:-1] in (headings, headings[:-1])
            and _REMEDY_HEADING.match(other.chunk.headings[-1])
        ),
        None,
    )


def _lacks_name(view: View, question: Question, pieces: list[Piece]) -> bool:
    """A report need not name its company in each passage, so a plain name may be anywhere in the document."""
    terms = {term for piece in pieces for term in piece.passage.terms.split()}
    plain = {term for word in question.names if word.text.isalpha() for term in word.terms}
    held = question.held_by(terms | view.terms_in(pieces[0].passage.doc_id, plain))
    return not held.issuperset(question.names)


def _with_file_name(question: Question, passage: Passage, text: str) -> str:
    """Start the text with the file's name, if only that says whose report or which manual it is."""
    file_name = name_of(passage.doc_id)
    unsaid = set(question.names) - question.held_by(content_terms(text))
    return f"{file_name} > {text}" if unsaid & question.held_by(content_terms(file_name)) else text
