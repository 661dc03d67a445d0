"""A corpus's keywords in the OpenSearch index that all the corpora of a store share.

Each chunk carries the number of the change that wrote it, and searches ignore those past the watermark. Each
feed adds a marker with a random name, which the watermark repeats. After every search, the marker must be
there and the chunks must number what the snapshot says, so a search cannot miss one unnoticed.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from sqlalchemy import select

from sourcebook.backends.store.database import Database
from sourcebook.backends.store.indexes.opensearch_cluster import PAGE, Cluster, Json
from sourcebook.backends.store.indexes.protocols import (
    FLOAT32_ERROR,
    Candidates,
    KeywordSearcher,
    OutOfStepError,
)
from sourcebook.backends.store.indexes.remote import RemoteIndex, Watermark
from sourcebook.backends.store.indexes.tail import Tail
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.rows import CorpusKey, Selection
from sourcebook.backends.store.schema import chunks, documents
from sourcebook.backends.store.view import View
from sourcebook.text.bm25 import K1

STEP_CHUNKS = 25_000
"""About how many are fed before the watermark moves: what a kill can cost."""
_BULK_CHUNKS = 2500
_SCORED_TERMS = 400
"""OpenSearch takes 1,024 clauses a query."""
_ENTRIES = (
    select(documents.c.seq, *chunks.c["id", "document_id", "facets", "terms"])
    .join_from(documents, chunks, chunks.c.document_id == documents.c.id)
    .execution_options(stream_results=True)
)


class OpenSearchSearcher(KeywordSearcher):
    def __init__(self, cluster: Cluster, mark: Watermark, cache: MemoryCache) -> None:
        self._cluster, self._mark, self._cache = cluster, mark, cache
        self.seq = mark.seq
        self.tail = Tail(mark.seq)

    def candidates(
        self,
        view: View,
        weights: Mapping[str, float],
        phrases: Sequence[Sequence[str]],
        selection: Selection,
        limit: int,
    ) -> Candidates:
        return self.candidates_while(lambda: None, view, weights, phrases, selection, limit)

    def candidates_while(
        self,
        meanwhile: Callable[[], object],
        view: View,
        weights: Mapping[str, float],
        phrases: Sequence[Sequence[str]],
        selection: Selection,
        limit: int,
    ) -> Candidates:
        if selection:
            from sourcebook.backends.store.indexes.kept_filters import selected_keywords  # It needs NumPy.

            if kept := selected_keywords(self._cache, view, self.seq, selection):
                return kept.candidates(view, weights, phrases, Selection(), limit)
        filters: list[Json] = [{"match_phrase": {"terms": " ".join(phrase)}} for phrase in phrases]
        filters += [{"terms": {"facets": group}} for group in selection.facets]
        if selection.without:
            filters.append({"bool": {"must_not": {"terms": {"facets": selection.without}}}})
        if selection.documents is not None:
            filters.append(_of_documents(selection.documents))
        changes = self.tail.changes(view)
        query = self._within(changes, *filters)
        query["bool"] |= {"should": _scored(weights, view.mean_length), "minimum_should_match": 1}
        search = partial(self._best, query, limit, changes, view.chunk_count)
        # A pool of its own, since a shared one would hang in a forked process.
        with ThreadPoolExecutor(1) as pool:
            try:
                found = pool.submit(search)
            except RuntimeError:  # Python starts no thread once the main one has ended.
                return search()
            meanwhile()
            return found.result()

    def _best(self, query: Json, limit: int, changes: dict[int, int], chunk_count: int) -> Candidates:
        """Return the best chunks. OpenSearch rounds lengths down, so its scores are upper bounds.

        It runs in another thread, and so must not read the catalog.
        """
        body = {"query": query, "sort": ["_score", "chunk"], "stored_fields": "_none_"}
        first = self._cluster.search(body | {"size": min(limit, PAGE), "track_total_hits": True})["hits"]
        matching, page = first["total"]["value"], first["hits"]
        ranked = [hit["sort"] for hit in page]
        while page and (missing := min(limit, matching) - len(ranked)) > 0:
            following = body | {"size": min(missing, PAGE), "search_after": ranked[-1]}
            page = self._cluster.search(following)["hits"]["hits"]
            ranked += [hit["sort"] for hit in page]
        self.confirm(changes, chunk_count)
        bounds = [score * FLOAT32_ERROR for score, _ in ranked]
        return Candidates([chunk_id for _, chunk_id in ranked], bounds, matching)

    def confirm(self, changes: dict[int, int], chunk_count: int) -> None:
        """Check that the index matches the snapshot. OpenSearch caches the answer until the next write."""
        held, expected = self._count(self._within(changes)), chunk_count - sum(changes.values())
        if held != expected:
            raise OutOfStepError(f"OpenSearch holds {held:,} of {expected:,} passages.")

    def confirm_marker(self) -> None:
        self._count(self._within((), {"exists": {"field": "marker"}}))

    def _count(self, query: Json) -> int:
        by_marker = {"markers": {"terms": {"field": "marker", "size": 100}}}
        answer = self._cluster.search(
            {"query": query, "size": 0, "track_total_hits": True, "aggs": by_marker}
        )
        markers = [bucket["key"] for bucket in answer["aggregations"]["markers"]["buckets"]]
        if self._mark.state["marker"] not in markers:
            raise OutOfStepError("The OpenSearch index is not the one that the catalog last fed.")
        return int(answer["hits"]["total"]["value"]) - len(markers)

    def _within(self, excluded: Iterable[int], *filters: Json) -> Json:
        fed = [{"term": {"corpus": self._mark.corpus_id}}, {"range": {"seq": {"lte": self.seq}}}]
        return {"bool": {"filter": [*fed, *filters], "must_not": _of_documents(excluded)}}


class OpenSearchIndex(RemoteIndex[OpenSearchSearcher]):
    NAME = "OpenSearch"

    def __init__(self, database: Database, key: CorpusKey, folder: Path, cluster: Cluster) -> None:
        super().__init__(database, key, folder)
        self._cluster = cluster

    def _searcher(self, mark: Watermark) -> OpenSearchSearcher:
        return OpenSearchSearcher(self._cluster, mark, self._database.cache)

    def update(self, view: View, pinned: OpenSearchSearcher | None) -> bool:
        if pinned:
            pinned.confirm_marker()  # A new marker would hide that the index had been rolled back.
        else:
            self._cluster.create()
        since = pinned.seq if pinned else 0
        changed, until = _next_step(view, since)
        self._remove(view.id, since, changed if pinned else [])
        step = (documents.c.corpus_id == view.id, documents.c.seq > since, documents.c.seq <= until)
        for rows in view.connection.execute(_ENTRIES.where(*step)).partitions(_BULK_CHUNKS):
            self._cluster.write({f"{view.id}-{row.id}": _entry(view.id, *row) for row in rows})
        marker = secrets.token_hex(8)
        self._cluster.write({marker: {"corpus": view.id, "seq": until, "marker": marker}})
        self._cluster.refresh()
        with self._database.write() as connection:
            self._advance(connection, Watermark(view.id, until, {"marker": marker}))
        return until == view.seq

    def probe(self) -> None:
        self._cluster.exists()

    def verify(self, view: View, pinned: OpenSearchSearcher | None) -> None:
        if self._cluster.exists():
            self._cluster.refresh()  # A copy that is only late must not pass for one that has lost chunks.
        if pinned:
            pinned.confirm(pinned.tail.changes(view), view.chunk_count)

    def _remove(self, corpus_id: int, since: int, changed: list[int]) -> None:
        """Delete the changed documents, and anything past the watermark, as a killed update or a restore
        leaves.
        """
        old_markers = [{"exists": {"field": "marker"}}, {"range": {"seq": {"lt": since}}}]
        past = {"range": {"seq": {"gt": since}}}
        unwanted = [past, {"bool": {"filter": old_markers}}, _of_documents(changed)]
        corpus = {"term": {"corpus": corpus_id}}
        self._cluster.delete({"bool": {"filter": corpus, "should": unwanted, "minimum_should_match": 1}})


def _next_step(view: View, since: int) -> tuple[list[int], int]:
    """Return the documents that changed next, and the number of the last of those changes."""
    log = view.rows(documents, documents.c.seq > since).with_only_columns(*documents.c["id", "seq", "chunks"])
    changed, size = [], 0
    for document_id, seq, count in view.connection.execute(
        log.order_by(documents.c.seq).limit(STEP_CHUNKS)
    ).all():
        changed.append(document_id)
        size += max(count, 1)
        if size >= STEP_CHUNKS:
            return changed, seq
    return changed, view.seq


def _entry(corpus_id: int, seq: int, chunk_id: int, document_id: int, facets: str, terms: str) -> Json:
    place = {"corpus": corpus_id, "seq": seq, "chunk": chunk_id, "document": document_id}
    return place | {"facets": facets.split(), "terms": terms}


def _of_documents(ids: Iterable[int]) -> Json:
    return {"terms": {"document": sorted(ids)}}


def _scored(weights: Mapping[str, float], mean_length: float) -> list[Json]:
    """Return the scoring clauses. Terms past `_SCORED_TERMS` share one, which gives their upper bound."""
    terms = sorted(weights, key=lambda term: -weights[term])
    clauses: list[Json] = [
        {
            "function_score": {
                "query": {"term": {"terms": {"value": term, "boost": mean_length}}},
                "weight": weights[term],
            }
        }
        for term in terms[:_SCORED_TERMS]
    ]
    if rest := terms[_SCORED_TERMS:]:
        most = (K1 + 1) * sum(weights[term] for term in rest)
        clauses.append({"constant_score": {"filter": {"terms": {"terms": rest}}, "boost": most}})
    return clauses
