"""Reads of one corpus's counts and documents, all from one snapshot of the catalog."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, and_, bindparam, or_, select

from sourcebook.backends.store.conditions import LAST_CHARACTER, conditions_of, is_among, starts_with
from sourcebook.backends.store.focus import Focus, Viewpoint, focus_on
from sourcebook.backends.store.limit import Extent, Limit
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.paths import as_stored, project_of
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.rows import (
    CorpusKey,
    Selection,
    prefix_of,
)
from sourcebook.backends.store.schema import corpora, documents, embedding_models
from sourcebook.errors import NotFoundError
from sourcebook.records import Where
from sourcebook.text.limits import check_text, normal_id

AnyRow = Row[*tuple[Any, ...]]
T = TypeVar("T")

CHANGED = and_(documents.c.corpus_id == bindparam("corpus"), documents.c.seq > bindparam("seq"))
_CHARS_AN_ITEM = 100
# Statements on the path of every search are built once: building one costs more than running it.
_CORPUS = PreparedQuery(
    select(corpora, *embedding_models.c["name", "fingerprint"])
    .outerjoin(embedding_models, embedding_models.c.id == corpora.c.model_id)
    .where(*(corpora.c[name] == bindparam(name) for name in CorpusKey._fields))
)
_LIVE_DOCUMENT = select(documents).where(
    documents.c.corpus_id == bindparam("corpus"), documents.c.doc_id == bindparam("doc"), ~documents.c.deleted
)
_CHANGES = select(documents.c.id, documents.c.chunks).where(CHANGED)


class ModelName(NamedTuple):
    name: str
    fingerprint: str


class DocumentView:
    """Reads one corpus's documents. One that has never been written reads as empty.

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
        self.model = ModelName(row.name, row.fingerprint) if row and row.fingerprint else None
        """The model that made this corpus's vectors."""
        self.fingerprint = self.model.fingerprint if self.model else None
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
        outside = (source.is_(None), source < prefix, source > prefix + LAST_CHARACTER)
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

    def changes(self, seq: int) -> dict[int, int]:
        """Return the documents written or deleted after `seq`, each with the number of chunks it has now."""
        if seq >= self.seq:
            return {}
        return dict(self.connection.execute(_CHANGES, {"corpus": self.id, "seq": seq}).all())
