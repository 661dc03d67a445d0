"""Runs a search: finds candidates, fuses and reranks them, and notes what could not be searched."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from sourcebook.backends.models.registry import Models
from sourcebook.backends.store import gaps, sources, vectors
from sourcebook.backends.store.corpus import Corpus, SearchSnapshot
from sourcebook.backends.store.rows import Selection, terms_among
from sourcebook.backends.store.view import View
from sourcebook.errors import IndexUnavailableError, ModelError
from sourcebook.records import Gap, Hit, SearchResult
from sourcebook.search import pool, spelling
from sourcebook.search.hits import hit_of
from sourcebook.search.lexical import Bm25, match
from sourcebook.search.model_check import check_model
from sourcebook.search.ranking import Found, Ranking
from sourcebook.search.request import Request
from sourcebook.search.reranking import CONSIDERED, RERANKED, rerank
from sourcebook.search.scores import Scores, at_least, in_order
from sourcebook.search.selection import selection_of
from sourcebook.text.query import Query, parse_query

if TYPE_CHECKING:
    from sourcebook.backends.models.vectors import Embedder

MAX_REFRESHES = 5
"""How often one search starts over because its best passages came from files that had changed."""


class Freshness(Protocol):
    """Brings changed files up to date before they are cited, or withholds them."""

    withheld: dict[str, Gap]

    @property
    def gaps(self) -> list[Gap]: ...

    def check(self, files: Iterable[sources.Source]) -> set[str]: ...


class Engine:
    """Searches one corpus for one request.

    With `freshness`, a changed file's old text is never returned. Without it, a gap names such a file.
    `embed_backlog` is called if a search by meaning finds chunks that have no vector yet.
    Without `may_write`, that is not called, and the rescoring vectors that it computes are not stored.
    """

    def __init__(
        self,
        corpus: Corpus,
        models: Models,
        embed_backlog: Callable[[vectors.IdRange | None], None],
        freshness: Freshness | None,
        *,
        may_write: bool,
    ) -> None:
        self.corpus = corpus
        self.models = models
        self.freshness = freshness
        self._embed_backlog = embed_backlog
        self._may_write = may_write

    def changed_files(self) -> list[Gap]:
        """Return a gap for each file that this request has found to be out of date or out of reach."""
        return self.freshness.gaps if self.freshness else []

    def search(self, request: Request) -> SearchResult:
        return self.result(request, self.rank(request))

    def result(self, request: Request, ranking: Ranking) -> SearchResult:
        end = request.offset + request.top_k
        return SearchResult(
            items=[self.hit(found, ranking.query) for found in ranking.found],
            terms=[word.text for word in ranking.typed.words],
            total=ranking.total,
            scanned=ranking.scanned,
            corpus_chunks=ranking.corpus_chunks,
            next_offset=end if end < ranking.total else None,
            corrections=ranking.corrections,
            gaps=ranking.gaps,
        )

    def hit(self, found: Found, query: Query) -> Hit:
        matched = query.found_in(terms_among(query.terms, found.passage.terms))
        hit = hit_of(found.passage, self.corpus.key.scope, found.score, matched)
        logit = found.relevance
        return hit if logit is None else replace(hit, relevance=1 / (1 + math.exp(-logit)))

    def rank(self, request: Request) -> Ranking:
        """Rank one page of passages.

        If the vectors cannot be used, a hybrid search falls back to keywords and adds a gap, while a semantic
        search raises the error.
        """
        try:
            ranking = self._first_stage(request)
        except (ModelError, IndexUnavailableError) as error:
            if request.mode != "hybrid":
                raise
            ranking = self._first_stage(replace(request, mode="lexical"))
            source = "models" if isinstance(error, ModelError) else "vector index"
            ranking.gaps.insert(0, Gap(error.code, source, f"Searched by keyword only. {error}"))
        if request.rerank:
            ranking = self._reranked(ranking, request)
        shown = {found.passage.source for found in ranking.found}
        files = (file for name, file in ranking.files.items() if name in shown)
        changed = self.freshness.gaps if self.freshness else gaps.changed_gaps(files)
        ranking.gaps[:] = gaps.bounded([*ranking.gaps, *changed])
        return ranking

    def _first_stage(self, request: Request) -> Ranking:
        """Rank without the reranker, and start again whenever a top passage's file has changed."""
        if not self.freshness:
            return self._rank_without(request, ())
        for _ in range(MAX_REFRESHES):
            ranking = self._rank_without(request, self.freshness.withheld)
            outdated = self.freshness.check(ranking.files.values())
            if not outdated:
                break
        current = [one for one in ranking.found if one.passage.source not in outdated]
        is_partial = ranking.is_partial or bool(outdated or self.freshness.withheld)
        return replace(ranking, found=current, is_partial=is_partial)

    def _rank_without(self, request: Request, withheld: Collection[str]) -> Ranking:
        by_meaning = request.mode != "lexical"

        def rank(reading: SearchSnapshot, backlog: vectors.Backlog) -> Ranking:
            embedder = self.models.embedder() if by_meaning and reading.view.chunk_count else None
            return _rank(reading, request, embedder, withheld, backlog)

        def backlog_in(view: View) -> vectors.Backlog:
            if not (by_meaning and vectors.pending_count(view)):
                return vectors.Backlog()
            return vectors.backlog_of(view, selection_of(view, request.within).documents)

        def rank_unless_pending(reading: SearchSnapshot) -> Ranking | vectors.Backlog:
            backlog = backlog_in(reading.view)
            return backlog if backlog.size and self._may_write else rank(reading, backlog)

        outcome = self.corpus.search(rank_unless_pending, with_vectors=by_meaning)
        if isinstance(outcome, Ranking):
            return outcome
        self._embed_backlog(outcome.span)
        return self.corpus.search(lambda reading: rank(reading, backlog_in(reading.view)), with_vectors=True)

    def _reranked(self, ranking: Ranking, request: Request) -> Ranking:
        found = ranking.found
        try:
            found = rerank(self.corpus, self.models, ranking, may_write=self._may_write)
        except ModelError as error:
            ranking.gaps.insert(0, model_gap("Not reranked.", error))
        total = ranking.total
        if request.min_score is not None:
            found = [item for item in found if item.score >= request.min_score]
            total = len(found)
        return replace(ranking, found=found[request.offset : request.offset + request.top_k], total=total)


def _rank(
    reading: SearchSnapshot,
    request: Request,
    embedder: "Embedder | None",
    withheld: Collection[str],
    backlog: vectors.Backlog,
) -> Ranking:
    view, within = reading.view, request.within
    text, corrections = request.query, dict[str, str]()
    query = typed = parse_query(text, phrases=request.phrases)
    bm25 = Bm25(view, query)
    if request.correct and len(bm25.weights) < len(query.terms):
        quoted = {term for run in typed.phrases for term in run}
        text, corrections = spelling.repair(reading, text, quoted | bm25.weights.keys())
    if corrections:
        query = parse_query(text, phrases=request.phrases)
        bm25 = Bm25(view, query)
    selection = selection_of(view, within, withheld)
    end = request.offset + request.top_k
    if embedder and query.words:
        check_model(view, embedder)
        best = _pooled(reading, request, bm25, selection, embedder, text, backlog.share)
        scanned = len(best)
        if request.min_score is not None and not request.rerank:
            best = at_least(best, request.min_score)
        total = len(best)
    elif request.rerank:
        best, _, scanned = match(reading, bm25, selection, pool.POOL)
        top, total = max(best.values(), default=0.0), len(best)
        best = {chunk_id: score / top for chunk_id, score in best.items()}
    else:
        best, total, scanned = match(reading, bm25, selection, end, request.min_score)
    if request.rerank:
        ids = list(
            in_order(reading, best, max(end, CONSIDERED) if request.min_score is None else 2 * pool.POOL)
        )
        coverage = bm25.coverage(view.postings(ids[:RERANKED]))
    else:
        ids, coverage = list(in_order(reading, best, end))[request.offset :], 0.0
    passages = view.passages(ids)
    standing = gaps.standing_gaps(view, within.doc_id, within.source_prefix)
    return Ranking(
        text=text,
        query=query,
        typed=typed,
        found=[Found(passage, best[passage.id]) for passage in passages],
        total=total,
        scanned=scanned,
        corpus_chunks=view.size()[1],
        weights=bm25.weights,
        coverage=coverage,
        has_identifier=bm25.has_identifier,
        corrections=corrections,
        gaps=[*reading.gaps, *standing, *pending_gaps(view, backlog.size)],
        files=sources.named(view, {passage.source for passage in passages if passage.source}),
        is_partial=bool(backlog.size) or any(gap.kind == "incomplete" for gap in standing),
    )


def _pooled(
    reading: SearchSnapshot,
    request: Request,
    bm25: Bm25,
    selection: Selection,
    embedder: "Embedder",
    text: str,
    pending: float,
) -> Scores:
    from sourcebook.search.semantic import Cosines

    cosines = Cosines(reading, embedder.embed_query(text), selection)
    if request.mode == "hybrid":
        return pool.by_both(reading, bm25, cosines, selection, request.fusion, pending)
    return pool.by_meaning(reading, bm25, cosines, selection)


def pending_gaps(view: View, count: int | None = None) -> list[Gap]:
    """Return a gap if some passages have no vector yet. By default, all those in focus are counted."""
    count = vectors.pending_in_focus(view) if count is None else count
    message = f"{count:,} passages have no vector yet and are found only by keyword. Run `sourcebook sync`."
    return [Gap("pending_vectors", view.key.collection, message)] if count else []


def model_gap(consequence: str, error: ModelError) -> Gap:
    """Return the gap for a failed model. `consequence` is a sentence on what the result lacks."""
    return Gap(error.code, "models", f"{consequence} {error}")
