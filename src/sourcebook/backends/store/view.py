"""Reads of one corpus, all from one snapshot of the catalog."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, and_, bindparam, func, or_, select, true

from sourcebook.backends.store.conditions import conditions_of, is_among
from sourcebook.backends.store.database import batches
from sourcebook.backends.store.focus import Focus, Viewpoint, focus_on
from sourcebook.backends.store.limit import Extent, Limit, TermCounts
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.paths import as_stored, project_of
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.rows import (
    PLAIN_FIELDS,
    CorpusKey,
    NewDocument,
    Passage,
    Posting,
    Selection,
    decode_spans,
    join_terms,
    prefix_of,
)
from sourcebook.backends.store.schema import chunks, corpora, documents, embedding_models, originals, terms
from sourcebook.errors import NotFoundError
from sourcebook.records import Where
from sourcebook.text.blocks import Unread
from sourcebook.text.chunking import NewChunk
from sourcebook.text.limits import check_text, normal_id

AnyRow = Row[*tuple[Any, ...]]
T = TypeVar("T")

_LAST_CHARACTER = "\U0010ffff"
_ROWS_A_FETCH = 1000
_CHARS_AN_ITEM = 100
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
_CORPUS = PreparedQuery(
    select(corpora).where(*(corpora.c[name] == bindparam(name) for name in CorpusKey._fields))
)
_MODEL = PreparedQuery(select(embedding_models).where(embedding_models.c.id == bindparam("id")))
_LIVE_DOCUMENT = select(documents).where(
    documents.c.corpus_id == bindparam("corpus"), documents.c.doc_id == bindparam("doc"), ~documents.c.deleted
)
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
_CHANGED = and_(documents.c.corpus_id == bindparam("corpus"), documents.c.seq > bindparam("seq"))
_CHANGES = select(documents.c.id, documents.c.chunks).where(_CHANGED)
_CHANGED_POSTINGS = _POSTINGS.where(_CHANGED).execution_options(stream_results=True)


def starts_with(column: ColumnElement[str], prefix: str) -> ColumnElement[bool]:
    """Match a prefix by a range. Unlike LIKE, that is case-sensitive, has no wildcards and uses an index."""
    return and_(column >= prefix, column < prefix + _LAST_CHARACTER) if prefix else true()


class View:
    """Reads one corpus. One that has never been written reads as empty.

    With a `viewpoint`, documents are looked up and selected within its `focus`. Term statistics stay whole.
    A `limit` narrows the focus, and the term statistics too. Only the change log and the counts that are
    attributes, which the indexes follow, are always of the whole corpus.
    """

    def __init__(
        self,
        connection: Connection,
        key: CorpusKey,
        viewpoint: Viewpoint | None = None,
        limit: Limit | None = None,
        cache: MemoryCache | None = None,
    ) -> None:
        self.connection = connection
        self.key = key
        self.limit = limit
        self._cache = cache or MemoryCache()
        row = _CORPUS.first(connection, **key._asdict())
        self.id: int = row.id if row else 0
        self.model_id: int | None = row.model_id if row else None
        self.seq: int = row.seq if row else 0
        self.document_count: int = row.documents if row else 0
        self.chunk_count: int = row.chunks if row else 0
        self.token_count: int = row.tokens if row else 0
        self.focus = focus_on(connection, self.id, viewpoint) if viewpoint else Focus()
        if limit:
            self.focus = replace(self.focus, extent=self._extent_of(limit))

    def derived(self, name: Hashable, update: Callable[[int, T | None], tuple[T, int]]) -> T:
        """Return a value that is cached until the corpus changes.

        `update` gets a change number and the value as of then, and returns today's with its number of items.
        """
        seq, value = self._cache.get(self.key, name) or (0, None)
        if value is None or seq != self.seq:
            value, items = update(seq, value) if seq < self.seq else update(0, None)
            self._cache.put(self.key, name, (self.seq, value), (items + 1) * _CHARS_AN_ITEM)
        return value

    def _extent_of(self, limit: Limit) -> Extent:
        def update(since: int, old: Extent | None) -> tuple[Extent, int]:
            extent = (old or Extent(limit)).updated(self.connection, self.id, since)
            return extent, len(extent.documents)

        return self.derived(("extent", limit), update)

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

    @property
    def within_limit(self) -> Selection:
        return Selection(documents=self.focus.extent.ids if self.focus.extent else None)

    def rows(self, table: Table, *conditions: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
        """Select this corpus's rows of a table."""
        return select(table).where(table.c.corpus_id == self.id, *conditions)

    def path_starts_with(self, column: ColumnElement[str], prefix: str) -> ColumnElement[bool]:
        """Match a path prefix. The project's paths are stored relative, so one above it takes two ranges."""
        project = project_of(self.connection.dialect)
        if project.folder is None:
            return starts_with(column, prefix)
        return or_(*(starts_with(as_stored(column), stored) for stored in project.prefixes(prefix)))

    @cached_property
    def hides_documents(self) -> bool:
        """Whether any document lies outside the focus. Each test is one look into an index."""
        if self.focus.extent and len(self.focus.extent.ids) < self.document_count:
            return True
        if self.focus.viewpoint is None:
            return False
        source = as_stored(documents.c.source)
        prefix = project_of(self.connection.dialect).stored(prefix_of(self.focus.viewpoint.folder))
        live = self.rows(documents, ~documents.c.deleted).with_only_columns(documents.c.id).limit(1)
        outside = (source.is_(None), source < prefix, source > prefix + _LAST_CHARACTER)
        return any(self.connection.scalar(live.where(test)) for test in outside)

    @property
    def _in_focus(self) -> ColumnElement[bool]:
        dialect, extent = self.connection.dialect, self.focus.extent
        seen = self.focus.condition(self.id, project_of(dialect))
        return seen & is_among(extent.ids, dialect.name) if extent else seen

    def document(self, doc_id: str) -> AnyRow | None:
        row = self.connection.execute(_LIVE_DOCUMENT, {"corpus": self.id, "doc": normal_id(doc_id)}).first()
        return row if row and self.focus.shows(row.source, row.doc_id) else None

    def existing_document(self, doc_id: str) -> AnyRow:
        row = self.document(doc_id)
        if row is None:
            raise NotFoundError(f"There is no document {doc_id!r}. `sourcebook list` shows the ids.")
        return row

    def documents(self, *conditions: ColumnElement[bool], limit: int | None = None) -> Sequence[AnyRow]:
        """Return the documents that are not deleted, in id order."""
        query = self.rows(documents, ~documents.c.deleted, self._in_focus, *conditions)
        return self.connection.execute(query.order_by(documents.c.doc_id).limit(limit)).all()

    def size(self) -> tuple[int, int]:
        """Return the number of documents in focus, and of their chunks."""
        if not self.hides_documents:
            return self.document_count, self.chunk_count
        query = self.rows(documents, ~documents.c.deleted, self._in_focus)
        counts = self.connection.scalars(query.with_only_columns(documents.c.chunks)).all()
        return len(counts), sum(counts)

    def page_of_documents(
        self, prefix: str, after: str | None, limit: int | None, *conditions: ColumnElement[bool]
    ) -> Sequence[AnyRow]:
        return self.documents(
            starts_with(documents.c.doc_id, normal_id(prefix)),
            documents.c.doc_id > normal_id(after or ""),
            *conditions,
            limit=limit,
        )

    def document_ids(
        self, doc_id: str | None, source_prefix: str | None, where: Where | None = None
    ) -> frozenset[int] | None:
        """Return the row ids of the documents that meet every condition, or None if that is all of them."""
        if doc_id is None and source_prefix is None and where is None and not self.hides_documents:
            return None
        if (doc_id, source_prefix, where, self.focus.viewpoint) == (None, None, None, None):
            return self.within_limit.documents
        stated = conditions_of(where, self.connection.dialect.name)
        conditions = (~documents.c.deleted, self._in_focus, *stated)
        query = self.rows(documents, *conditions).with_only_columns(documents.c.id)
        if doc_id is not None:
            query = query.where(documents.c.doc_id == normal_id(doc_id))
        if where and where.prefix:
            query = query.where(
                starts_with(documents.c.doc_id, normal_id(check_text("prefix", where.prefix)))
            )
        if source_prefix is not None:
            query = query.where(self.path_starts_with(documents.c.source, source_prefix))
        found = frozenset(self.connection.execute(query).scalars())
        return None if len(found) == self.document_count else found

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
        return NewDocument(
            chunks=self.chunks_of(document),
            original=self.original(document),
            unread=unread_of(document),
            **{name: getattr(document, name) for name in PLAIN_FIELDS},
        )

    def holds(self, document: NewDocument) -> bool:
        """Return whether writing this document would change nothing."""
        row = self.document(document.doc_id)
        return row is not None and self.copy_of(row) == document

    def changes(self, seq: int) -> dict[int, int]:
        """Return the documents written or deleted after `seq`, each with the number of chunks it has now."""
        if seq >= self.seq:
            return {}
        return dict(self.connection.execute(_CHANGES, {"corpus": self.id, "seq": seq}).all())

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

    def frequencies(self, wanted: Iterable[str]) -> dict[str, int]:
        """Return how many chunks hold each term. Terms that none holds are left out."""
        held = dict(_FREQUENCIES.of(self.connection, wanted, corpus=self.id))
        return self._own_terms.frequencies(held) if self._own_terms else held

    def terms_in(self, doc_id: str, wanted: Iterable[str]) -> frozenset[str]:
        """Return those of the terms that occur anywhere in one document."""
        key = {"corpus": self.id, "doc": doc_id}
        return frozenset(
            t for t in wanted if self.connection.scalar(_HOLDER, key | {"needle": join_terms([t])})
        )

    def vocabulary_size(self) -> tuple[int, int]:
        """Return the number of distinct terms, and of postings."""
        if self._own_terms:
            return self._own_terms.size()
        query = select(func.count(), func.coalesce(func.sum(terms.c.chunks), 0))
        distinct, postings = self.connection.execute(query.where(terms.c.corpus_id == self.id)).one()
        return distinct, int(postings)

    @cached_property
    def model(self) -> AnyRow | None:
        """The name and fingerprint of the model that made this corpus's vectors."""
        row: AnyRow | None = _MODEL.first(self.connection, id=self.model_id)
        return row

    @property
    def fingerprint(self) -> str | None:
        return self.model.fingerprint if self.model else None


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
