"""A handle on one corpus of a server. Results are the library's own records."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from sourcebook.client.documents import DocumentHandle, restriction
from sourcebook.client.embedding import EmbeddingConfig
from sourcebook.client.handle import HasTransport
from sourcebook.client.jobs import JobHandle
from sourcebook.client.semantic import SemanticKnowledge
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import (
    Answer,
    Exchange,
    Resolution,
    SearchResult,
    SqlResult,
    TableInfo,
    TableListing,
    Verdict,
)
from sourcebook.text.limits import (
    DEFAULT_SQL_ROWS,
    LIMITS,
    check_count,
    check_history,
    check_name,
    check_text,
)


class Knowledge(DocumentHandle, JobHandle):
    """A handle on one corpus of a server. Invalid arguments raise `ValueError` before any request.

    Args:
        client_factory: Returns the client. It is called for each request, so the client may be made later.
        normalize: Whether to send text, titles and queries as Unicode NFC. Ids and metadata never change.
    """

    @classmethod
    def for_client(cls, client: HasTransport, normalize: bool = True) -> Self:
        """Return a handle that uses `client`. `normalize` is as for the constructor."""
        return cls(lambda: client, normalize)

    def semantic(self, config: EmbeddingConfig) -> SemanticKnowledge:
        """Return a handle that searches this corpus with vectors from the provider in `config`."""
        return SemanticKnowledge(self, config)

    @staticmethod
    async def search_across(
        sources: Iterable[DocumentHandle | SemanticKnowledge], query: str, top_k: int = 5, **options: Any
    ) -> SearchResult:
        """Return the best hits of several corpora, whose scores are only roughly comparable.

        Args:
            sources: The handles to search. Among equal scores, the earlier handle's hits come first.
            query: The words to look for.
            top_k: The most hits to return.
            options: Further parameters of `search`, except `offset`.
        """
        check_count("top_k", top_k, 1, LIMITS["top_k"])
        if options.get("offset"):  # Each corpus would skip that many, and the best hits would be lost.
            raise InvalidArgumentError("`search_across` has no pages. Raise `top_k` instead of `offset`.")
        results = await asyncio.gather(*(source.search(query, top_k, **options) for source in sources))
        merged = SearchResult([], [], 0, 0, 0, None, {}, [])
        for result in results:
            merged = replace(
                result,
                # The sort is stable, and each result is in order already.
                items=sorted(merged.items + result.items, key=lambda hit: -hit.score)[:top_k],
                total=merged.total + result.total,
                scanned=merged.scanned + result.scanned,
                corpus_chunks=merged.corpus_chunks + result.corpus_chunks,
                next_offset=None,
                corrections=result.corrections | merged.corrections,
                gaps=merged.gaps + result.gaps,
            )
        return merged

    async def ask(
        self,
        question: str,
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        *,
        history: Sequence[Exchange] = (),
    ) -> Answer:
        """Answer a question from the documents with citations, or say that they do not cover it.

        Args:
            question: The question, in plain language.
            filters: Metadata values that a passage must have.
            doc_id: Limits the search to this document.
            history: The earlier exchanges of the conversation, oldest first, for a follow-up question.
        """
        earlier = [{"question": one.question, "answer": one.answer} for one in check_history(history)]
        body = {"question": self.checked_query(question), "history": earlier or None} | restriction(
            filters, doc_id
        )
        return await self.request("knowledge/ask", body, Answer)

    async def verify(self, draft: str, evidence: Iterable[str] | None = None) -> Verdict:
        """Check each claim of a draft against the passage that it cites.

        Args:
            draft: The text to check. It is never normalized, since the claims' offsets point into it.
            evidence: Texts to check against, in place of the stored passages.
        """
        texts = [evidence] if isinstance(evidence, str) else evidence
        body = {"draft": draft, "evidence": None if texts is None else list(texts)}
        return await self.request("knowledge/verify", body, Verdict)

    async def tables(self, doc_id: str | None = None) -> list[TableInfo]:
        """Return the tables that `sql` can query, with their typed columns and a few values.

        Args:
            doc_id: Only the tables of this document.
        """
        body = {"doc_id": None if doc_id is None else check_name("doc_id", doc_id)}
        return (await self.request("knowledge/tables", body, TableListing)).items

    async def sql(self, query: str, max_rows: int = DEFAULT_SQL_ROWS) -> SqlResult:
        """Run a query over the tables. A query that SQLite refuses raises `QueryError`.

        Args:
            query: One SELECT statement, in SQLite's dialect.
            max_rows: The most rows to return. The result says whether there were more.
        """
        body = {
            "query": self._normal(check_text("The query", query, LIMITS["sql_chars"])),
            "max_rows": check_count("max_rows", max_rows, 1, LIMITS["sql_rows"]),
        }
        return await self.request("knowledge/sql", body, SqlResult)

    async def resolve(self, pin: str, quote: str | None = None) -> Resolution:
        """Return whether a pinned passage still stands, and where it is now.

        Args:
            pin: The `pin` of a hit.
            quote: Words taken from that passage, to look for if the passage itself has changed.
        """
        return await self.request("knowledge/resolve", {"pin": pin, "quote": quote}, Resolution)
