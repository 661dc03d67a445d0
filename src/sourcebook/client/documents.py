"""Writes, reads and searches the documents of one corpus on a server."""

import unicodedata
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from typing import Any

from sourcebook.client.handle import Handle, HasTransport
from sourcebook.records import (
    BatchResult,
    Document,
    DocumentPage,
    DocumentSummary,
    Hit,
    Metadata,
    Mode,
    PutResult,
    SearchResult,
    Stats,
)
from sourcebook.text.limits import LIMITS, check_count, check_metadata, check_name, check_text
from sourcebook.text.put_checks import Put, check_batch, check_revision
from sourcebook.text.splitting import DEFAULT_SIZE, chunk_text


class DocumentHandle(Handle):
    """The calls of `Knowledge` on which `SemanticKnowledge` builds."""

    def __init__(self, client_factory: Callable[[], HasTransport], normalize: bool = True) -> None:
        super().__init__(client_factory)
        self._normalize = normalize

    async def put(
        self,
        doc_id: str,
        text: str | None = None,
        title: str = "",
        metadata: Metadata | None = None,
        expected_revision: int | None = None,
        *,
        chunks: Sequence[Mapping[str, Any] | str] | None = None,
        chunk_size: int | None = None,
        chunk_overlap: int | None = None,
    ) -> PutResult:
        """Create or replace a document, from either `text` or `chunks`.

        Args:
            doc_id: The document's id.
            text: Its text, which the server cuts as `chunk_text` does.
            title: Its title.
            metadata: Values to store with it, for filters.
            expected_revision: If given, raises `ConflictError` unless the document has this revision. 0 means
                that it must not exist yet.
            chunks: Passages to store as they are: texts, or mappings with `text`, `page` and `metadata`.
            chunk_size: The most characters in a chunk of `text`. The default is 1,000.
            chunk_overlap: The most characters that neighbouring chunks share. The default is 100.
        """
        item = {"doc_id": doc_id, "text": text, "chunks": chunks, "title": title, "metadata": metadata}
        cuts = {"chunk_size": chunk_size, "chunk_overlap": chunk_overlap}
        [put] = check_batch([item | cuts | {"expected_revision": expected_revision}])
        return await self.request("knowledge/put", self._body_of(put), PutResult)

    async def put_many(self, documents: Iterable[Mapping[str, Any]]) -> BatchResult:
        """Write several documents, all or nothing.

        Args:
            documents: Up to 100 mappings, whose keys are the parameters of `put`.
        """
        body = {"documents": [self._body_of(put) for put in check_batch(documents)]}
        return await self.request("knowledge/put-batch", body, BatchResult)

    async def get(self, doc_id: str, include_chunks: bool = True) -> Document:
        """Return a document. Its `found` is false if there is none.

        Args:
            doc_id: The document's id.
            include_chunks: Whether to return its passages too.
        """
        body = {"doc_id": check_name("doc_id", doc_id), "include_chunks": include_chunks}
        return await self.request("knowledge/get", body, Document)

    async def delete(self, doc_id: str, expected_revision: int | None = None) -> bool:
        """Delete a document, and return whether it existed.

        Args:
            doc_id: The document's id.
            expected_revision: If given, raises `ConflictError` unless the document has this revision.
        """
        body = {
            "doc_id": check_name("doc_id", doc_id),
            "expected_revision": check_revision(expected_revision),
        }
        return (await self.request("knowledge/delete", body, dict[str, bool]))["deleted"]

    async def delete_prefix(self, prefix: str) -> int:
        """Delete all documents whose ids start with `prefix` in one step, and return their number."""
        body = {"prefix": check_name("prefix", prefix)}
        return (await self.request("knowledge/delete-prefix", body, dict[str, int]))["deleted"]

    async def list(
        self,
        prefix: str | None = "",
        cursor: str | None = None,
        limit: int = 100,
        filters: Mapping[str, Any] | None = None,
    ) -> DocumentPage:
        """Return one page of document summaries, in id order.

        Args:
            prefix: Lists only the ids that start with this.
            cursor: The `next_cursor` of the previous page.
            limit: The most summaries on the page.
            filters: Conditions on metadata, as for `search`.
        """
        body: dict[str, Any] = {
            "prefix": prefix,
            "cursor": cursor,
            "limit": check_count("limit", limit, 1, LIMITS["list_limit"]),
        }
        if filters:
            body["filters"] = check_metadata("filters", filters)
        return await self.request("knowledge/list", body, DocumentPage)

    async def documents(
        self, prefix: str | None = "", page_size: int = 100
    ) -> AsyncIterator[DocumentSummary]:
        """Yield every document's summary, in id order.

        Args:
            prefix: Lists only the ids that start with this.
            page_size: How many summaries each request fetches.
        """
        cursor = None
        while True:
            page = await self.list(prefix, cursor, page_size)
            for summary in page.items:
                yield summary
            if (cursor := page.next_cursor) is None:
                return

    async def stats(self) -> Stats:
        """Return the size of the corpus and the server's limits."""
        return await self.request("knowledge/stats", {}, Stats)

    async def search(
        self,
        query: str,
        top_k: int = 5,
        offset: int = 0,
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        min_score: float | None = None,
        *,
        mode: Mode = "lexical",
        rerank: bool = False,
        correct: bool = False,
    ) -> SearchResult:
        """Return the passages that match a query best.

        Args:
            query: The words to look for. Words in quotation marks must occur as a phrase.
            top_k: The most hits to return.
            offset: How many of the best hits to skip.
            filters: Conditions on metadata, such as `{"tags": "db", "date>=": "2025-01"}`.
            doc_id: Limits the search to this document.
            min_score: The lowest score to accept.
            mode: `lexical` ranks by BM25, `semantic` by the server's embeddings, and `hybrid` by both.
            rerank: Whether the server's cross-encoder reorders the best hits.
            correct: Whether to repair misspelt words.
        """
        body = {
            "query": self.checked_query(query),
            "top_k": check_count("top_k", top_k, 1, LIMITS["top_k"]),
            "offset": check_count("offset", offset, 0),
            "min_score": min_score,
            "mode": mode,
            "rerank": rerank,
            "correct": correct,
        }
        return await self.request("knowledge/search", body | restriction(filters, doc_id), SearchResult)

    async def search_all(
        self, query: str, page_size: int = 100, max_results: int = 10_000, **options: Any
    ) -> AsyncIterator[Hit]:
        """Yield the hits of one ranking, fetching them page by page.

        Args:
            query: The words to look for.
            page_size: How many hits each request fetches.
            max_results: The most hits to yield.
            options: Further parameters of `search`.
        """
        check_count("page_size", page_size, 1, LIMITS["top_k"])
        check_count("max_results", max_results, 0)
        offset: int | None = 0
        while offset is not None and offset < max_results:
            page = await self.search(query, min(page_size, max_results - offset), offset, **options)
            for hit in page.items:
                yield hit
            offset = page.next_offset

    def checked_query(self, text: str) -> str:
        """Return the query `text` as it is sent, or raise if it is too long."""
        return self._normal(check_text("The query", text, LIMITS["query_chars"]))

    def _normal(self, text: str) -> str:
        return unicodedata.normalize("NFC", text) if self._normalize else text

    def _body_of(self, put: Put) -> dict[str, Any]:
        body = {name: getattr(put, name) for name in Put.__slots__} | {"title": self._normal(put.title)}
        if put.chunks is not None:
            return body | {"chunks": [c._asdict() | {"text": self._normal(c.text)} for c in put.chunks]}
        chunk_text("", put.chunk_size or DEFAULT_SIZE, put.chunk_overlap)  # Refuses too wide an overlap.
        return body | {"text": self._normal(put.text or "")}


def restriction(filters: Mapping[str, Any] | None, doc_id: str | None) -> dict[str, Any]:
    """Return the request fields that limit a search to some metadata or to one document."""
    return {
        "filters": check_metadata("filters", filters) or None,
        "doc_id": None if doc_id is None else check_name("doc_id", doc_id),
    }
