"""One part of a question, with the passages retrieved for it."""

from dataclasses import dataclass

from sourcebook.answers.question import Question, understand
from sourcebook.search.engine import Engine
from sourcebook.search.ranking import Found, Ranking
from sourcebook.search.request import Request, Within
from sourcebook.text.terms import Word

RETRIEVED = 20


@dataclass(frozen=True, slots=True)
class Inquiry:
    typed: str
    question: Question
    """As it stands alone, with its typos repaired."""
    ranking: Ranking
    found: list[Found]
    """Best first, without contents pages or second copies of a text."""
    is_narrowed: bool
    """Whether only some of the documents were searched."""

    @property
    def missing_terms(self) -> list[str]:
        """The question's words that no document of the whole collection holds."""
        return [word.text for word in self.question.topic if self._is_missing(word)]

    def _is_missing(self, word: Word) -> bool:
        """An identifier must be held whole. Any other word counts as held if a part or a form of it is."""
        searched = {word.text} if word.is_identifier else set(word.terms) & set(self.ranking.query.terms)
        return bool(searched) and searched.isdisjoint(self.ranking.weights)


def retrieve(engine: Engine, typed: str, standalone: str, within: Within) -> Inquiry:
    # People put quotation marks round words that they half remember, so here they demand nothing.
    ranking = engine.rank(Request(standalone, RETRIEVED, rerank=True, within=within, phrases=False))
    distinct: dict[tuple[str, tuple[str, ...], str], Found] = {}
    for found in ranking.found:
        chunk = found.passage.chunk
        if not chunk.is_contents:
            distinct.setdefault((found.passage.stated_title, chunk.headings, chunk.text), found)
    is_narrowed = bool(within.filters or within.doc_id or within.source_prefix)
    return Inquiry(typed, understand(ranking.text), ranking, list(distinct.values()), is_narrowed)
