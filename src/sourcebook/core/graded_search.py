"""The search that agents use: no duplicates, scores from 0 to 1, and a flag on each weak hit."""

import time
from dataclasses import replace

from sourcebook.answers.relevance.judge import COSINE_FLOOR
from sourcebook.core import questions
from sourcebook.core.inventory import Inventory
from sourcebook.core.services import Services
from sourcebook.records import GradedHit, GradedResult, SubQuery
from sourcebook.search.request import Request
from sourcebook.text.limits import LIMITS

_COSINES_WANTED = 200


def graded_search(services: Services, request: Request, log_as: SubQuery | None) -> GradedResult:
    """Score each hit by the reranker, or by its cosine without one, and never above the hit before it."""
    started, settings, count = time.perf_counter(), services.settings, request.top_k
    inventory = Inventory(services.store, services.corpus)
    while True:
        result = questions.search(services, request, assess=settings.rerank_enabled, refresh=True)
        distinct = inventory.without_copies(result.items)
        if len(distinct) >= count or result.next_offset is None or request.top_k == LIMITS["top_k"]:
            break
        request = replace(request, top_k=min(request.top_k * 4, LIMITS["top_k"]))
    scores = {hit.pin: hit.relevance or 0.0 for hit in result.items}
    floor = settings.relevance_floor
    if not settings.rerank_enabled:
        floor = COSINE_FLOOR if floor is None else floor
        if scores and not any(gap.is_model_failure for gap in result.gaps):
            by_meaning = replace(request, top_k=_COSINES_WANTED, mode="semantic")
            nearest = services.engine(refresh=False).search(by_meaning)
            scores |= {hit.pin: max(hit.score, 0.0) for hit in nearest.items}
    items, score = [], 1.0
    for hit, entry, copies in distinct[:count]:
        score = round(min(score, scores[hit.pin]), 4)
        flagged = hit.low_confidence if floor is None else score < floor
        items.append(GradedHit(replace(hit, score=score, low_confidence=flagged), entry, copies))
    if log_as is None:
        return GradedResult(items, result.corpus_chunks, result.gaps)
    number, unlogged = questions.log_search(services, [item.hit for item in items], started, log_as)
    return GradedResult(items, result.corpus_chunks, result.gaps + unlogged, number)
