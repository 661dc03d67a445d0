"""Converts stored passages into the records that callers see."""

from dataclasses import replace
from datetime import UTC, datetime

from sourcebook.backends.store.rows import Passage
from sourcebook.records import Chunk, Hit, Location, Scope
from sourcebook.text.ages import staleness_notice
from sourcebook.text.chunking import locate
from sourcebook.text.passages import citation_of, pin_of


def chunk_of(passage: Passage) -> Chunk:
    chunk = passage.chunk
    return Chunk(
        ordinal=passage.ordinal,
        citation=citation_of(passage.doc_id, passage.ordinal),
        pin=pin_of(passage.doc_id, passage.ordinal, chunk.text),
        text=chunk.text,
        page=chunk.page,
        headings=list(chunk.headings),
        location=locate(chunk.spans),
        metadata=chunk.metadata,
    )


def hit_of(passage: Passage, scope: Scope, score: float = 0.0, matched_terms: list[str] | None = None) -> Hit:
    chunk, location = passage.chunk, locate(passage.chunk.spans)
    return Hit(
        doc_id=passage.doc_id,
        ordinal=passage.ordinal,
        revision=passage.revision,
        citation=citation_of(passage.doc_id, passage.ordinal),
        pin=pin_of(passage.doc_id, passage.ordinal, chunk.text),
        title=passage.title,
        text=chunk.text,
        score=score,
        source=passage.source,
        headings=list(chunk.headings),
        page=chunk.page,
        location=location,
        matched_terms=matched_terms or [],
        scope=scope,
        metadata=passage.metadata,
        notice=staleness_notice(passage.captured_at, datetime.now(UTC)) if passage.captured_at else None,
        link=_link_to(passage, location),
    )


def quoting(hit: Hit, passage: Passage, start: int, end: int) -> Hit:
    """Return the hit with a part of its text as the quote, and located there."""
    location = locate(passage.chunk.spans, start, end)
    return replace(hit, quote=hit.text[start:end], location=location, link=_link_to(passage, location))


def _link_to(passage: Passage, location: Location) -> str | None:
    if passage.link is None:
        return None
    address, _, line_mark = passage.link.partition(" ")
    return f"{address}{line_mark}{location.line}" if location.line and not location.file else address
