"""The facade's methods that put questions to the documents."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sourcebook.backends.store.rows import prefix_of
from sourcebook.core import questions
from sourcebook.core.facade.handles import HandleMethods
from sourcebook.core.graded_search import graded_search
from sourcebook.ingest.paths import PathLike, resolve
from sourcebook.records import (
    Answer,
    Exchange,
    Fusion,
    GradedResult,
    GrepResult,
    Hit,
    Mode,
    Resolution,
    SearchResult,
    SubQuery,
    Verdict,
    Where,
)
from sourcebook.search.request import Request, Within


class QuestionMethods(HandleMethods):
    def search(
        self,
        query: str,
        top_k: int = 5,
        offset: int = 0,
        mode: Mode = "hybrid",
        rerank: bool = False,
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        min_score: float | None = None,
        *,
        folder: PathLike | None = None,
        fusion: Fusion = "score",
        correct: bool = True,
        assess: bool = False,
        where: Where | None = None,
        refresh: bool = False,
        log: bool = False,
    ) -> SearchResult:
        """Return the passages that best match a query. Every condition applies before ranking.

        Args:
            query: Words, identifiers or a "quoted phrase".
            top_k: How many passages to return.
            offset: How many of the best to skip.
            mode: Rank by keyword (`lexical`, which loads no model), by meaning (`semantic`), or by both.
            rerank: Refine the order with the cross-encoder.
            filters: Only passages with this metadata. `AnyOf` matches any of several values.
            doc_id: Only passages of this document.
            min_score: Leave out passages that score lower.
            folder: Only passages of the files under this folder.
            fusion: Whether `hybrid` combines its two rankings by `score` or by `rank`.
            correct: Repair typos from the documents' vocabulary.
            assess: Rerank, and set each hit's `low_confidence`.
            where: Only documents with this title, type, time of ingest or prefix of the id.
            refresh: Read a hit's file again if it has changed, as `ask` does. Otherwise `gaps` names it.
            log: Count this search in the retrieval statistics, which writes to the store.
        """
        started = time.perf_counter()
        within = Within(filters, doc_id, _prefix_of(folder), where)
        request = Request(query, top_k, offset, mode, rerank, within, min_score, fusion, correct)
        result = questions.search(self.services, request, assess=assess, refresh=refresh)
        if not log:
            return result
        _, unlogged = questions.log_search(self.services, result.items, started, SubQuery())
        return replace(result, gaps=result.gaps + unlogged)

    def graded_search(
        self,
        query: str,
        top_k: int,
        doc_id: str | None = None,
        where: Where | None = None,
        log_as: SubQuery | None = None,
        filters: Mapping[str, Any] | None = None,
    ) -> GradedResult:
        """Search for an agent: without duplicates, with scores from 0 to 1, and with weak hits flagged.

        Args:
            query: Words, identifiers or a "quoted phrase".
            top_k: How many distinct passages to return.
            doc_id: Only passages of this document.
            where: Only documents with this title, type, time of ingest or prefix of the id.
            log_as: Count this search in the retrieval statistics, as a round of this sub-query.
            filters: Only passages with this metadata.
        """
        request = Request(query, top_k, within=Within(filters, doc_id, where=where))
        return graded_search(self.services, request, log_as)

    def grep(
        self,
        pattern: str,
        *,
        literal: bool = False,
        ignore_case: bool | None = None,
        context: int = 0,
        prefix: str = "",
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        folder: PathLike | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> GrepResult:
        """Return the lines that match a pattern, in the order of the documents' ids. It loads no model.

        Args:
            pattern: A regular expression in RE2's syntax. A space also matches a line break.
            literal: Take the pattern as plain text.
            ignore_case: By default, case matters only if the pattern has a capital letter.
            context: How many lines to add on each side of a match.
            prefix: Only documents whose ids start with this.
            filters: Only passages with this metadata.
            doc_id: Only this document.
            folder: Only the files under this folder.
            limit: How many matches to return. With 0 they are only counted.
            offset: How many to skip.
        """
        from sourcebook.core.grep import grep
        from sourcebook.search.grep import GrepRequest

        request = GrepRequest(pattern, literal, ignore_case, context, limit, offset)
        where = Where(prefix=prefix) if prefix else None
        return grep(self.services, request, Within(filters, doc_id, _prefix_of(folder), where))

    def ask(
        self,
        question: str,
        filters: Mapping[str, Any] | None = None,
        doc_id: str | None = None,
        *,
        folder: PathLike | None = None,
        history: Sequence[Exchange] = (),
        on_text: Callable[[str], object] | None = None,
    ) -> Answer:
        """Answer from the documents with citations, or say that they do not cover the question.

        Args:
            question: The question, which may have several parts, or ask for a summary or a comparison.
            filters: Use only passages with this metadata.
            doc_id: Use only this document.
            folder: Use only the files under this folder.
            history: The conversation so far, oldest first, for a follow-up. The last six exchanges are used.
            on_text: Called with each piece of the answer's text once it is checked. Together they are `text`.
        """
        within = Within(filters, doc_id, _prefix_of(folder))
        return questions.ask(self.services, question, within, history, on_text)

    def verify(self, draft: str, evidence: Iterable[str | Hit] | None = None) -> Verdict:
        """Check each claim of a draft against the passage that it cites.

        Args:
            draft: The text to check, with citations such as `[on-call.md#2]`.
            evidence: Texts or hits to check against in place of the store. Citations are then optional.
        """
        return questions.verify(self.services, draft, evidence)

    def resolve(self, pin: str, quote: str | None = None) -> Resolution:
        """Return whether a pinned passage is still in the documents, and where.

        Args:
            pin: A hit's `pin`, such as `on-call.md#2~9f2c1a7e`.
            quote: Words from the passage, to look for if the text around them has changed.
        """
        return questions.resolve(self.services, pin, quote)


def _prefix_of(folder: PathLike | None) -> str | None:
    return None if folder is None else prefix_of(resolve(folder))
