"""One part of a question, with the passages retrieved for it."""

from dataclasses import dataclass

from sourcebook.answers.extractive.candidates import Topic, topic_of
from sourcebook.answers.extractive.question import understand
from sourcebook.search.engine import RERANK_DEPTH, Engine, Found, Ranking
from sourcebook.search.request import Request, Within


@dataclass(frozen=True, slots=True)
class Inquiry:
    typed: str
    topic: Topic
    ranking: Ranking
    found: list[Found]
    """Best first, without contents pages or second copies of a text."""


def retrieve(engine: Engine, typed: str, standalone: str, within: Within) -> Inquiry:
    # People put quotation marks round words that they half remember, so here they demand nothing.
    ranking = engine.rank(Request(standalone, RERANK_DEPTH, rerank=True, within=within, phrases=False))
    distinct: dict[tuple[str, tuple[str, ...], str], Found] = {}
    for found in ranking.found:
        chunk = found.passage.chunk
        if not chunk.is_contents:
            distinct.setdefault((found.passage.stated_title, chunk.headings, chunk.text), found)
    return Inquiry(typed, topic_of(understand(ranking.text), ranking), ranking, list(distinct.values()))
