"""Has the models read the best passages, excerpt by excerpt, against a question."""

from dataclasses import dataclass
from itertools import accumulate, zip_longest

from sourcebook.answers.extractive.excerpts import Excerpt, excerpts
from sourcebook.answers.extractive.question import Question
from sourcebook.backends.store.rows import Passage
from sourcebook.search.engine import Engine, Found, Ranking
from sourcebook.text.bm25 import idf
from sourcebook.text.passages import context_of
from sourcebook.text.tables import split_row
from sourcebook.text.terms import Word, content_terms, words
from sourcebook.text.units import Unit

PASSAGES = 6
SPAN_PASSAGES = 4
EXCERPTS_OF_A_PASSAGE = 10
"""Those that share most with the question, where a passage has more."""
NO_SPAN = -12.0
READ_CHARS = 1500


@dataclass(frozen=True, slots=True)
class Topic:
    """A question, with how telling each of its words is in the corpus."""

    question: Question
    weights: dict[Word, float]
    missing: tuple[Word, ...]
    """The words that no document holds."""
    corpus_chunks: int

    def share(self, terms: set[str] | frozenset[str]) -> float:
        """The share of the topic, by weight, that some text holds."""
        total = sum(self.weights.values())
        return (
            sum(weight * held(word, terms) for word, weight in self.weights.items()) / total if total else 0.0
        )


@dataclass(frozen=True, slots=True)
class Source:
    """A passage that was read."""

    found: Found
    terms: frozenset[str]
    document_terms: frozenset[str]
    """The terms of the question's anchors that occur anywhere in the passage's document."""
    span_margin: float


@dataclass(frozen=True, slots=True)
class Candidate:
    source: Source
    excerpt: Excerpt
    relevance: float
    holds_span: bool

    @property
    def quote(self) -> str:
        return self.source.found.passage.chunk.text[self.excerpt.start : self.excerpt.end]


def held(word: Word, terms: set[str] | frozenset[str] | dict[str, float]) -> float:
    """1 if the word is there, 0 if not; for `read-only` or a run of characters, the share of its parts."""
    is_identifier = any(character.isdigit() or character == "_" for character in word.text)
    if word.text in word.extras and is_identifier:
        return float(word.text in terms)
    halves = [term for term in word.extras if term != word.text]
    return max(
        sum(term in terms for term in parts) / len(parts) for parts in (word.sequence, halves) if parts
    )


def topic_of(question: Question, ranking: Ranking) -> Topic:
    unknown = idf(0, ranking.corpus_chunks)
    known = ranking.weights
    missing = tuple(word for word in question.topic if held(word, known) <= 0.5)
    weights = {word: max(known.get(term, 0.0) for term in word.terms) for word in question.topic}
    return Topic(question, weights | dict.fromkeys(missing, unknown), missing, ranking.corpus_chunks)


def read_candidates(engine: Engine, topic: Topic, found: list[Found]) -> list[Candidate]:
    """The excerpts of these passages, scored by the cross-encoder. The span model marks one in a passage."""
    if not found:
        return []
    question, models = topic.question, engine.models
    passages = [item.passage for item in found]
    cut = [(context(passage), _excerpts(topic, passage)) for passage in passages]
    alone = [f"{above}\n{e.lead} {e.unit.plain}"[:READ_CHARS] for above, its in cut for e in its]
    relevance = iter(models.reranker().score(question.text, alone).tolist())
    lines = [[f"{above}.", *(e.unit.plain[:READ_CHARS] for e in its)] for above, its in cut]
    spans = models.span_finder().find(question.text, [" ".join(its) for its in lines[:SPAN_PASSAGES]])
    names = {term for word in question.anchors for term in word.terms}
    with engine.corpus.read() as view:
        named = {doc_id: view.terms_in(doc_id, names) for doc_id in {passage.doc_id for passage in passages}}
    candidates = []
    for item, span, read, (_, its) in zip_longest(found, spans, lines, cut):
        margin = max(span.margin, NO_SPAN) if span else NO_SPAN
        source = Source(item, frozenset(item.passage.terms.split()), named[item.passage.doc_id], margin)
        ends = list(accumulate(len(line) + 1 for line in read))
        for index, excerpt in enumerate(its):
            # A span in the heading points at the first thing said under it.
            holds = span is not None and (ends[index] if index else 0) <= span.start < ends[index + 1]
            candidates.append(Candidate(source, excerpt, next(relevance), holds))
    return candidates


def _excerpts(topic: Topic, passage: Passage) -> list[Excerpt]:
    found = _without_other_rows(topic, excerpts(passage.chunk.text, wants_steps=topic.question.wants_steps))
    best = sorted(found, key=lambda excerpt: -topic.share(content_terms(excerpt.unit.plain)))
    return sorted(best[:EXCERPTS_OF_A_PASSAGE], key=lambda excerpt: excerpt.unit.start)


def _without_other_rows(topic: Topic, found: list[Excerpt]) -> list[Excerpt]:
    """Where the question names a row, the others that add none of its words go.

    The models barely tell `web-01` from `web-02`, and would quote either.
    """
    rows = {one.unit: content_terms(one.unit.plain) for one in found if one.unit.kind == "row"}
    asked = {row: {word for word in topic.weights if held(word, terms) == 1} for row, terms in rows.items()}
    named = [row for row in rows if _is_named(row, topic.question, asked[row])]
    others = {
        row
        for row in rows
        if row not in named and any(row.block == one.block and asked[row] < asked[one] for one in named)
    }
    return [one for one in found if one.unit not in others]


def _is_named(row: Unit, question: Question, asked: set[Word]) -> bool:
    """By a name in any cell; or by plain words in the first, if the row holds all else that is asked."""
    its = split_row(row.text)
    if any(its[1:]) and asked.issuperset(question.topic) and _is_among(its[0], question.topic):
        return True
    return any(_is_among(cell, question.anchors) for cell in its)


def _is_among(cell: str, wanted: tuple[Word, ...]) -> bool:
    """A bare number does not count: a year may be a column's name, and an amount may match by chance."""
    names = {word.text for word in wanted}
    return any(map(str.isalpha, cell)) and all(word.text in names for word in words(cell))


def context(passage: Passage) -> str:
    return context_of(passage.title, passage.chunk.headings[-2:])
