"""Reorders the best passages of a search with two models that are too slow to run on a whole corpus."""

from collections.abc import Sequence
from dataclasses import replace

from sourcebook.backends.models.registry import Models
from sourcebook.search.ranking import Found, Ranking
from sourcebook.text.passages import model_text

RESCORED = 12
"""How many passages the rescoring model embeds."""
RERANKED = 6
"""How many of the best of those the cross-encoder then reads with the query."""
RESCORED_BELOW = 0.8
"""Rescoring is skipped where keywords cover this much of the query, since it then changes little."""
COSINE_WEIGHT = 4.0
LOGIT_WEIGHT = 0.4


def rerank(models: Models, ranking: Ranking) -> list[Found]:
    """Add each model's opinion to the scores. On its own, either orders worse than the sum does."""
    query, found = ranking.text, ranking.found
    if ranking.coverage < RESCORED_BELOW and len(found) > RERANKED and (rescorer := models.rescorer()):
        cosines = rescorer.cosines(query, model_texts(found[:RESCORED]))
        found = _boosted(found, [COSINE_WEIGHT * cosine for cosine in cosines])
    read = with_relevance(models, query, found[:RERANKED])
    return _boosted(read + found[RERANKED:], [LOGIT_WEIGHT * (item.relevance or 0.0) for item in read])


def with_relevance(models: Models, query: str, found: list[Found]) -> list[Found]:
    """Return the passages in the same order, each with the cross-encoder's logit."""
    unread = [item for item in found if item.relevance is None]
    logits = iter(models.reranker().score(query, model_texts(unread)).tolist() if unread else ())
    return [replace(item, relevance=next(logits)) if item.relevance is None else item for item in found]


def model_texts(found: list[Found]) -> list[str]:
    passages = (item.passage for item in found)
    return [model_text(passage.title, passage.chunk.headings, passage.chunk.text) for passage in passages]


def _boosted(found: list[Found], boosts: Sequence[float]) -> list[Found]:
    """Raise the first scores. Boosts count from the lowest, so that none falls below a later passage."""
    head = [
        item if item.passage.chunk.is_contents else replace(item, score=item.score + boost - min(boosts))
        for item, boost in zip(found, boosts, strict=False)
    ]
    head.sort(key=lambda item: (-item.score, item.passage.doc_id, item.passage.ordinal))
    return head + found[len(head) :]
