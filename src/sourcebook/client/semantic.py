"""Search by meaning with the caller's own embeddings, which the server keeps beside the passages."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from sourcebook.client.documents import DocumentHandle
from sourcebook.client.embedding import EmbeddingConfig
from sourcebook.errors import ConflictError, InvalidArgumentError
from sourcebook.records import BatchResult, Hit, Mode, PutResult, Scope, SearchResult
from sourcebook.text.limits import LIMITS, check_choice, check_count
from sourcebook.text.query import parse_query

RANK_CONSTANT = 60
POOL = 100
"""How many hits each side of a hybrid search gives. It is fixed, so that all pages share one ranking."""


class SemanticKnowledge:
    """A handle that embeds what it writes, and searches by those vectors.

    The server deletes a document's vectors when any client replaces or deletes the document.

    Args:
        knowledge: The `Knowledge` handle on the corpus.
        config: The embedding provider, and the index that holds its vectors.
    """

    def __init__(self, knowledge: DocumentHandle, config: EmbeddingConfig) -> None:
        self.knowledge = knowledge
        self.config = config
        self._index = {"index": config.index_name, "model": config.model}

    def scope(self, name: Scope, **ids: str | None) -> Self:
        """Return a handle on another scope. `name` and `ids` are as for `Knowledge.scope`."""
        return type(self)(self.knowledge.scope(name, **ids), self.config)

    async def put(self, doc_id: str, *arguments: Any, **options: Any) -> PutResult:
        """Write a document and embed it. The parameters are those of `Knowledge.put`.

        If the provider fails, the document stays stored, and `reindex` embeds it later.
        """
        result = await self.knowledge.put(doc_id, *arguments, **options)
        await self._embed(doc_id)
        return result

    async def put_many(self, documents: Iterable[Mapping[str, Any]]) -> BatchResult:
        """Write `documents` as `Knowledge.put_many` does, and embed each of them."""
        result = await self.knowledge.put_many(documents)
        for item in result.items:
            await self._embed(item.doc_id)
        return result

    async def delete(self, doc_id: str, expected_revision: int | None = None) -> bool:
        """Delete a document and its vectors. The parameters are those of `Knowledge.delete`."""
        return await self.knowledge.delete(doc_id, expected_revision)

    async def reindex(self, prefix: str = "") -> int:
        """Embed the documents whose ids start with `prefix`, and return their number of passages."""
        return sum([await self._embed(summary.doc_id) async for summary in self.knowledge.documents(prefix)])

    async def search(
        self,
        query: str,
        top_k: int = 5,
        offset: int = 0,
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        min_score: float | None = None,
        *,
        mode: Mode = "hybrid",
    ) -> SearchResult:
        """Return the passages that match a query best. Those without a vector are counted in `gaps`.

        Args:
            query: The text to look for.
            top_k: The most hits to return.
            offset: How many of the best hits to skip.
            filters: Metadata values that a passage must have.
            doc_id: Limits the search to this document.
            min_score: The lowest score to accept.
            mode: `lexical` scores by BM25, `semantic` by cosine, and `hybrid` by reciprocal rank fusion.
        """
        check_choice("mode", mode, Mode)
        if not isinstance(min_score, int | float | None):
            raise InvalidArgumentError(f"min_score must be a number, not {min_score!r}.")
        words = parse_query(self.knowledge.checked_query(query)).words
        if mode == "lexical" or not words:
            return await self.knowledge.search(query, top_k, offset, filters, doc_id, min_score)
        end = check_count("offset", offset, 0) + check_count("top_k", top_k, 1, LIMITS["top_k"])
        if mode == "semantic":
            # Counting the hits above `min_score` takes all of them.
            depth = LIMITS["top_k"] if min_score is not None else min(end, LIMITS["top_k"])
            result = await self._nearest(query, depth, filters, doc_id)
            hits, total = result.items, min(result.total, LIMITS["top_k"])
        else:
            lexical, result = await asyncio.gather(
                self.knowledge.search(query, POOL, 0, filters, doc_id),
                self._nearest(query, POOL, filters, doc_id),
            )
            hits = _fuse(lexical.items, result.items)
            total = len(hits)
            result = replace(result, scanned=total, gaps=list(dict.fromkeys(lexical.gaps + result.gaps)))
        if min_score is not None:
            hits = [hit for hit in hits if hit.score >= min_score]
            total = len(hits)
        terms = [word.text for word in words]
        return replace(
            result, items=hits[offset:end], terms=terms, total=total, next_offset=end if end < total else None
        )

    async def _nearest(
        self, query: str, top_k: int, filters: Mapping[str, Any] | None, doc_id: str | None
    ) -> SearchResult:
        [vector] = await self.config.embed([self.knowledge.checked_query(query)], as_queries=True)
        body = {"vector": vector, "top_k": top_k, "filters": filters, "doc_id": doc_id}
        return await self.knowledge.request("vectors/search-passages", self._index | body, SearchResult)

    async def _embed(self, doc_id: str) -> int:
        """Embed the chunks as the server stored them, so that vectors and citations always agree."""
        document = await self.knowledge.get(doc_id)
        texts, size, done = [chunk.text for chunk in document.chunks], self.config.batch_size, 0
        body = self._index | {"doc_id": doc_id, "revision": document.revision}
        # A conflict means that a newer revision was stored meanwhile, and its writer embeds that one.
        with suppress(ConflictError):
            while done < len(texts):
                batch = {"first_ordinal": done, "vectors": await self.config.embed(texts[done : done + size])}
                reply = await self.knowledge.request("vectors/set-passages", body | batch, dict[str, int])
                done += reply["stored"]
        return done


def _fuse(lexical: list[Hit], semantic: list[Hit]) -> list[Hit]:
    """Merge two rankings by reciprocal rank, keeping only the newest revision of each document."""
    newest = {hit.doc_id: hit.revision for hit in sorted(lexical + semantic, key=lambda hit: hit.revision)}
    scores: defaultdict[str, float] = defaultdict(float)
    hits: dict[str, Hit] = {}
    for side in (lexical, semantic):
        for rank, hit in enumerate((hit for hit in side if hit.revision == newest[hit.doc_id]), 1):
            scores[hit.citation] += 1 / (RANK_CONSTANT + rank)
            hits.setdefault(hit.citation, hit)
    fused = [replace(hit, score=scores[citation]) for citation, hit in hits.items()]
    return sorted(fused, key=lambda hit: (-hit.score, hit.doc_id, hit.ordinal))
