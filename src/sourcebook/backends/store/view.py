"""Reads of one corpus's chunks and term statistics, all from one snapshot of the catalog."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice

from sqlalchemy import ColumnElement, bindparam, func, or_, select, true

from sourcebook.backends.store import term_counts
from sourcebook.backends.store.database import batches
from sourcebook.backends.store.document_view import CHANGED, AnyRow, DocumentView
from sourcebook.backends.store.limit import TermCounts
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.rows import (
    PLAIN_FIELDS,
    NewDocument,
    Passage,
    Posting,
    Selection,
    decode_spans,
    join_terms,
)
from sourcebook.backends.store.schema import chunks, documents, originals, terms
from sourcebook.text.blocks import Unread
from sourcebook.text.chunking import NewChunk
from sourcebook.text.limits import normal_id

__all__ = ["AnyRow", "View", "outline_of", "unread_of"]

_ROWS_A_FETCH = 1000
_JOINED = chunks.join(documents, chunks.c.document_id == documents.c.id)
_POSTINGS = select(
    *(documents.c.doc_id if f == "doc_id" else chunks.c[f] for f in Posting._fields)
).select_from(_JOINED)
_PASSAGES = select(
    *chunks.c["id", "ordinal", "is_contents", "page", "terms", "text", "headings", "spans", "metadata"],
    *documents.c["doc_id", "revision", "title", "stated_title", "source", "captured_at", "link"],
    documents.c.metadata.label("document_metadata"),
).select_from(_JOINED)
# Statements on the path of every search are built once: building one costs more than running it.
_POSTINGS_BY_ID = PreparedQuery(_POSTINGS, chunks.c.id)
_PASSAGES_BY_ID = PreparedQuery(_PASSAGES, chunks.c.id)
_FREQUENCIES = PreparedQuery(
    select(terms.c.term, terms.c.chunks).where(terms.c.corpus_id == bindparam("corpus")), terms.c.term
)
_HOLDER = (
    select(chunks.c.id)
    .select_from(_JOINED)
    .where(documents.c.corpus_id == bindparam("corpus"), documents.c.doc_id == bindparam("doc"))
    .where(func.instr(chunks.c.terms, bindparam("needle")) > 0)
    .limit(1)
)
_CHANGED_POSTINGS = _POSTINGS.where(CHANGED).execution_options(stream_results=True)


class View(DocumentView):
    """Reads one corpus's documents, chunks and term statistics."""

    @cached_property
    def _own_terms(self) -> TermCounts | None:
        if (extent := self.focus.extent) is None:
            return None
        count = partial(TermCounts, self.connection, extent, self._cache, self.key)
        return self.derived(("terms", self.limit), lambda _since, _old: (count(), len(extent.documents)))

    @property
    def ranked_size(self) -> tuple[int, int]:
        """The number of chunks that the term statistics are of, and of the tokens in them."""
        if self.focus.extent and self._own_terms:
            return self.focus.extent.chunk_count, self._own_terms.tokens
        return self.chunk_count, self.token_count

    @property
    def mean_length(self) -> float:
        chunk_count, token_count = self.ranked_size
        return token_count / max(chunk_count, 1)

    def passages(self, ids: Sequence[int]) -> list[Passage]:
        """Return the passages with these chunk ids, in the same order."""
        rows, extent = _PASSAGES_BY_ID.of(self.connection, ids), self.focus.extent
        found = {
            row.id: _passage(row) for row in rows if not extent or self.focus.shows(row.source, row.doc_id)
        }
        return [found[chunk_id] for chunk_id in ids]

    def passages_of(self, doc_id: str, first: int = 0, last: int | None = None) -> list[Passage]:
        query = _PASSAGES.where(documents.c.corpus_id == self.id, documents.c.doc_id == normal_id(doc_id))
        query = query.where(chunks.c.ordinal >= first, true() if last is None else chunks.c.ordinal <= last)
        rows = self.connection.execute(query.order_by(chunks.c.ordinal))
        return [_passage(row) for row in rows if self.focus.shows(row.source, row.doc_id)]

    def places_of(self, digest: str) -> list[tuple[str, int]]:
        """Return the id and ordinal of each passage whose text has a pin's hash."""
        query = select(documents.c.doc_id, chunks.c.ordinal).select_from(_JOINED).where(self._in_focus)
        rows = self.connection.execute(query.where(chunks.c.corpus_id == self.id, chunks.c.digest == digest))
        return sorted((doc_id, ordinal) for doc_id, ordinal in rows)

    def original(self, document: AnyRow) -> bytes | None:
        query = select(originals.c.data).where(originals.c.id == document.original_id)
        data: bytes | None = self.connection.scalar(query)
        return data

    def chunks_of(self, document: AnyRow) -> list[NewChunk]:
        rows = self.connection.execute(
            select(chunks).where(chunks.c.document_id == document.id).order_by(chunks.c.ordinal)
        )
        return [_chunk(row) for row in rows]

    def copy_of(self, document: AnyRow) -> NewDocument:
        """Return a stored document in the form that would write it again."""
        return replace(
            outline_of(document), chunks=self.chunks_of(document), original=self.original(document)
        )

    def postings_since(self, seq: int) -> Iterator[Posting]:
        """Yield the chunks of the documents written after the change `seq`."""
        if seq < self.seq:
            rows = self.connection.execute(_CHANGED_POSTINGS, {"corpus": self.id, "seq": seq})
            for batch in rows.partitions(_ROWS_A_FETCH):
                yield from map(Posting._make, batch)

    def postings(self, ids: Iterable[int]) -> list[Posting]:
        """Return those of the chunks that still exist."""
        return [Posting._make(row) for row in _POSTINGS_BY_ID.of(self.connection, ids)]

    def selected_ids(self, selection: Selection, *, after: int = 0, limit: int | None = None) -> list[int]:
        """Return the ids of the selected chunks above `after`; with a `limit`, any that many of them."""
        query = select(chunks.c.id).where(chunks.c.id > after)
        selection &= self.within_limit
        parts: Iterable[ColumnElement[bool]] = [chunks.c.corpus_id == self.id]
        if selection.documents is not None:
            parts = map(chunks.c.document_id.in_, batches(selection.documents))
        if selection.is_intricate:
            labelled = query.add_columns(*chunks.c["document_id", "facets"])
            rows = chain.from_iterable(self.connection.execute(labelled.where(part)) for part in parts)
            return [at for at, document, held in rows if selection.admits(document, held)][:limit]
        query = query.where(*(or_(False, *map(chunks.c.facets.contains, g)) for g in selection.facets))
        found = (self.connection.scalars(query.where(part).limit(limit)).all() for part in parts)
        return list(islice(chain.from_iterable(found), limit))

    def frequencies(self, wanted: Collection[str]) -> dict[str, int]:
        """Return how many chunks hold each term. Terms that none holds are left out."""
        held = dict(_FREQUENCIES.of(self.connection, wanted, corpus=self.id))
        held = term_counts.corrected(self.connection, self.id, held, wanted)
        return self._own_terms.frequencies(held) if self._own_terms else held

    def terms_in(self, doc_id: str, wanted: Collection[str]) -> frozenset[str]:
        """Return those of the terms that occur anywhere in one document."""
        if (held := term_counts.held_by(self.connection, self.id, doc_id, wanted)) is not None:
            return held
        key = {"corpus": self.id, "doc": doc_id}
        return frozenset(
            t for t in wanted if self.connection.scalar(_HOLDER, key | {"needle": join_terms([t])})
        )

    def vocabulary_size(self) -> tuple[int, int]:
        """Return the number of distinct terms, and of postings."""
        if self._own_terms:
            return self._own_terms.size()
        if not term_counts.is_settled(self.connection, self.id):
            counts = term_counts.of_corpus(self.connection, self.id)
            return len(counts), sum(counts.values())
        query = select(func.count(), func.coalesce(func.sum(terms.c.chunks), 0))
        distinct, postings = self.connection.execute(query.where(terms.c.corpus_id == self.id)).one()
        return distinct, int(postings)


def outline_of(document: AnyRow) -> NewDocument:
    """Return a stored document without its chunks and its original."""
    plain = {name: getattr(document, name) for name in PLAIN_FIELDS}
    return NewDocument(chunks=(), unread=unread_of(document), **plain)


def unread_of(document: AnyRow) -> list[Unread]:
    return [Unread(**part) for part in document.unread or ()]


def _chunk(row: AnyRow) -> NewChunk:
    return NewChunk(
        row.text, tuple(row.headings), row.page, decode_spans(row.spans), row.is_contents, row.metadata
    )


def _passage(row: AnyRow) -> Passage:
    return Passage(
        row.id,
        row.doc_id,
        row.ordinal,
        row.revision,
        row.title,
        row.stated_title,
        row.source,
        row.captured_at,
        row.document_metadata | row.metadata,
        _chunk(row),
        row.terms,
        row.link,
    )
