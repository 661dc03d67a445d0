"""Reorders the best passages of a search with two models that are too slow to run on a whole corpus."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sourcebook.backends.models.registry import Models
from sourcebook.backends.store.corpus import Corpus
from sourcebook.search import rescoring
from sourcebook.search.ranking import Found, Ranking
from sourcebook.text.inline import visible_text
from sourcebook.text.passages import model_text

if TYPE_CHECKING:
    from sourcebook.backends.models.embedding import Rescorer

CONSIDERED, RESCORED, RERANKED = 60, 40, 6
"""Of the passages considered, the rescoring model takes the best, and the cross-encoder the best of those."""
RESCORED_BELOW = 0.8
"""Rescoring is skipped where keywords cover this much of the query, since it then changes little."""
COSINE_WEIGHT = 20.0
"""For a query that keywords do not cover at all. It falls in step with what they cover."""
LENGTH_IN_SCORE, LENGTH_IN_COSINE = 0.15, 0.035
"""A passage's vector is diluted by its other sentences, so a stub would outrank the passage that answers.

These make up for that, for each unit of the length's logarithm.
"""
SHORTEST, LONGEST = 60, 900
LOGIT_WEIGHT = 0.4


def rerank(corpus: Corpus, models: Models, ranking: Ranking, *, may_write: bool) -> list[Found]:
    """Add each model's opinion to the scores. On its own, either orders worse than the sum does."""
    found = ranking.found
    if ranking.coverage < RESCORED_BELOW and len(found) > RERANKED and (rescorer := models.rescorer()):
        found = _rescored(corpus, rescorer, ranking, may_write)
    read = with_relevance(models, ranking.text, found[:RERANKED])
    return _boosted(read + found[RERANKED:], [LOGIT_WEIGHT * (item.relevance or 0.0) for item in read])


def _rescored(corpus: Corpus, rescorer: "Rescorer", ranking: Ranking, may_write: bool) -> list[Found]:
    found = ranking.found
    found = _boosted(found, [LENGTH_IN_SCORE * _log_length(item) for item in found[:CONSIDERED]])
    passages = [item.passage for item in found[:RESCORED]]
    cosines = rescoring.cosines(corpus, rescorer, ranking.text, passages, may_write=may_write)
    read = [replace(item, cosine=cosine) for item, cosine in zip(found, cosines, strict=False)]
    # An embedder barely tells one identifier from the next, so it then gets its least weight.
    weight = COSINE_WEIGHT * (1 - (RESCORED_BELOW if ranking.has_identifier else ranking.coverage))
    boosts = [weight * ((item.cosine or 0.0) + LENGTH_IN_COSINE * _log_length(item)) for item in read]
    return _boosted(read + found[RESCORED:], boosts)


def _log_length(found: Found) -> float:
    return math.log(min(max(len(visible_text(found.passage.chunk.text)), SHORTEST), LONGEST))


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
