"""Coordinates a question: runs the search, hands the hits to `answers`, and completes the gaps."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sourcebook.core.freshness import document_of
from sourcebook.core.gaps import RequestGaps
from sourcebook.core.services import Services
from sourcebook.records import Answer, Exchange, Gap, Hit, Resolution, SearchResult, SubQuery, Verdict
from sourcebook.search.pins import resolve_pin
from sourcebook.search.request import Request, Within


def search(services: Services, request: Request, *, assess: bool, refresh: bool) -> SearchResult:
    gaps = RequestGaps(services, request.within)
    engine = services.engine(refresh=refresh)
    if not assess:
        return gaps.add_to_search(engine.search(request))
    from sourcebook.answers.relevance import judge

    ranking, related = judge.assess(engine, engine.rank(replace(request, rerank=True)))
    result = engine.result(request, ranking)
    hits = [replace(hit, low_confidence=not sure) for hit, sure in zip(result.items, related, strict=True)]
    return gaps.add_to_search(replace(result, items=hits))


def log_search(
    services: Services, hits: list[Hit], started: float, sub_query: SubQuery
) -> tuple[int, list[Gap]]:
    """Record a search that began at `started`. Return its round, and a gap if the log is not written."""
    latency_ms = (time.perf_counter() - started) * 1000
    log = services.search_log
    number = log.record(hits, latency_ms, sub_query.id, sub_query.round)
    return number, [Gap("not_logged", "search log", str(error))] if (error := log.failure) else []


def ask(
    services: Services,
    question: str,
    within: Within,
    history: Sequence[Exchange],
    on_text: Callable[[str], object] | None,
) -> Answer:
    from sourcebook.answers.ask import check_question, compose_answer

    check_question(question)
    gaps = RequestGaps(services, within)
    answer = compose_answer(services.engine(), services.settings, question, within, history, on_text)
    return gaps.add_to_answer(answer, found_passages=bool(answer.citations or answer.closest))


def verify(services: Services, draft: str, evidence: Iterable[str | Hit] | None) -> Verdict:
    from sourcebook.answers.sources import verify_draft
    from sourcebook.ingest import snapshots

    gaps, engine = RequestGaps(services), services.engine()
    verdict = verify_draft(engine, draft, evidence, lambda: snapshots.corpora(services.store, services.key))
    return verdict if evidence is not None else gaps.add_to_verdict(verdict, engine.changed_files())


def resolve(services: Services, pin: str, quote: str | None) -> Resolution:
    """Follow a pin, and start again if the document that it leads to turns out to have changed."""
    gaps, freshness = RequestGaps(services), services.freshness()
    freshness.check_document(document_of(pin))
    while not freshness.withheld:
        with services.corpus_of(pin).read() as view:
            resolution = resolve_pin(view, pin, quote)
        if not (resolution.citation and freshness.check_document(document_of(resolution.citation))):
            return replace(resolution, gaps=gaps.with_sync(freshness.gaps))
    return Resolution("changed", None, gaps=gaps.with_sync(freshness.gaps))
