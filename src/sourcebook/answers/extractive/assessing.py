"""Marks the hits of a search by whether `ask` would answer from them."""

from dataclasses import replace

from sourcebook.answers.extractive.candidates import read_candidates, topic_of
from sourcebook.answers.extractive.decision import best_of_each_passage, weigh
from sourcebook.answers.extractive.question import understand
from sourcebook.errors import ModelError
from sourcebook.records import SearchResult
from sourcebook.search.engine import Engine, model_gap
from sourcebook.search.request import Request


def assessed_search(engine: Engine, request: Request) -> SearchResult:
    """A hit that was not judged (past the reranked ones, or for want of a model) has low confidence."""
    ranking = engine.rank(replace(request, rerank=True))
    result = engine.result(request, ranking)
    topic = topic_of(understand(ranking.text), ranking)
    judged = [f for f in ranking.found if f.relevance is not None and not f.passage.chunk.is_contents]
    sure: set[int] = set()
    try:
        if not any(gap.source == "models" for gap in ranking.gaps):
            best = best_of_each_passage(weigh(engine.models, topic, read_candidates(engine, topic, judged)))
            sure = {chunk_id for chunk_id, choice in best.items() if choice.status == "answered"}
    except ModelError as error:
        result.gaps.append(model_gap("The hits were not judged.", error))
    flags = (found.passage.id not in sure for found in ranking.found)
    return replace(result, items=[replace(hit, low_confidence=next(flags)) for hit in result.items])
