"""Finds the lines that match a pattern, in the order of the documents' ids."""

import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.stored_text import Listed
from sourcebook.backends.store.view import View
from sourcebook.readers import ReadOptions
from sourcebook.records import Gap, GrepMatch, GrepResult
from sourcebook.search.document_text import DocumentText, texts_of
from sourcebook.search.hits import hit_of
from sourcebook.text.limits import LIMITS, check_count
from sourcebook.text.patterns import Finder, compile_pattern, has_special_characters

MAX_LINE_CHARS = 400
"""A longer line is shown from `_LEAD_CHARS` before its match."""
_LEAD_CHARS = 150
_AS_TEXT = "Nothing matches it as a regular expression. These lines hold it as plain text."


@dataclass(frozen=True, slots=True)
class GrepRequest:
    pattern: str
    literal: bool
    ignore_case: bool | None
    context: int
    limit: int
    offset: int

    def __post_init__(self) -> None:
        check_count("context", self.context, 0, LIMITS["grep_context"])
        check_count("limit", self.limit, 0, LIMITS["top_k"])
        check_count("offset", self.offset, 0)
        self.finder()

    def finder(self) -> Finder:
        return compile_pattern(self.pattern, literal=self.literal, ignore_case=self.ignore_case)


def find_matches(
    view: View, request: GrepRequest, listed: list[Listed], selection: Selection, options: ReadOptions
) -> GrepResult:
    deadline = time.monotonic() + LIMITS["grep_seconds"]
    result = _scan(texts_of(view, listed, selection, options), request, deadline)
    if result.total or result.gaps or request.literal or not has_special_characters(request.pattern):
        return result
    # `$250` and `items[0]` are valid expressions, but whoever types them means the text.
    result = _scan(texts_of(view, listed, selection, options), replace(request, literal=True), deadline)
    return replace(result, notice=_AS_TEXT) if result.total else result


def _scan(texts: Iterable[DocumentText], request: GrepRequest, deadline: float) -> GrepResult:
    find, end = request.finder(), request.offset + request.limit
    most = request.offset + LIMITS["grep_matches"]
    items: list[GrepMatch] = []
    counts, total, gaps = Counter[str](), 0, []
    for document in texts:
        spans = []
        for span in islice(find(document.text), most - total):
            spans.append(span)
            if time.monotonic() > deadline:
                break
        if spans:
            items += _matches(document, spans[max(request.offset - total, 0) : max(end - total, 0)], request)
            counts[document.doc_id], total = len(spans), total + len(spans)
        if total == most or time.monotonic() > deadline:
            limit = f"{most:,} matches" if total == most else f"{LIMITS['grep_seconds']} seconds"
            message = f"The search stopped here, after {limit}. Narrow the pattern, or give a prefix."
            gaps.append(Gap("truncated", document.doc_id, message))
            break
    return GrepResult(items, total, dict(counts), end if request.limit and end < total else None, gaps)


def _matches(
    document: DocumentText, spans: list[tuple[int, int]], request: GrepRequest
) -> Iterator[GrepMatch]:
    """Yield the matches with their context. No line is given twice."""
    if not spans:
        return
    text, starts = document.text, document.line_starts
    firsts = [bisect_right(starts, start) - 1 for start, _ in spans]

    def lines(first: int, stop: int) -> list[str]:
        cut = (text[at : at + MAX_LINE_CHARS + 1].partition("\n")[0] for at in starts[first:stop])
        return [_shortened(line, 0) for line in cut]

    shown = 0
    for (start, end), first, following in zip(spans, firsts, [*firsts[1:], len(starts)], strict=True):
        passage, location = document.place(start)
        hit, below = hit_of(passage, "global"), bisect_right(starts, end)
        before = lines(max(first - request.context, shown), first)
        shown = min(below + request.context, following)
        yield GrepMatch(
            doc_id=hit.doc_id,
            citation=hit.citation,
            pin=hit.pin,
            text=_shortened(text[starts[first] : end], start - starts[first]),
            before=before,
            after=lines(below, shown),
            headings=hit.headings,
            page=hit.page,
            location=location,
            notice=hit.notice,
        )


def _shortened(line: str, match: int) -> str:
    start = max(min(match - _LEAD_CHARS, len(line) - MAX_LINE_CHARS), 0)
    end = start + MAX_LINE_CHARS
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))
