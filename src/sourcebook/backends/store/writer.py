"""Writes to one corpus, inside one transaction. Statistics and the change log move with the chunks."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, select, update

from sourcebook.backends.store import absences, released_vectors, term_counts
from sourcebook.backends.store.chunk_inserts import insert_chunks
from sourcebook.backends.store.database import batches, lock, upsert
from sourcebook.backends.store.focus import Viewpoint, admit, focus_on
from sourcebook.backends.store.limit import Limit
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.originals import Original
from sourcebook.backends.store.prepared_chunks import count_terms, names_of, prepare_chunks
from sourcebook.backends.store.quota import Quota, Quotas, size_of
from sourcebook.backends.store.rows import (
    HELD_OUT,
    LARGE_CHUNKS,
    PLAIN_FIELDS,
    PUT_PREFIX,
    CorpusKey,
    NewDocument,
)
from sourcebook.backends.store.schema import (
    UNFINISHED,
    admissions,
    chunks,
    corpora,
    documents,
    jobs,
    originals,
    overtaken,
    remotes,
    roots,
    sources,
    terms,
)
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.errors import ConflictError, InvalidArgumentError
from sourcebook.records import PutResult
from sourcebook.text.chunking import CHUNKER_VERSION
from sourcebook.text.limits import normal_id

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"

_DOCUMENT = select(documents).where(
    documents.c.corpus_id == bindparam("corpus"), documents.c.doc_id == bindparam("doc")
)
_ORIGINAL = select(originals.c.id).where(
    originals.c.namespace == bindparam("namespace"), originals.c.content_hash == bindparam("content_hash")
)
_NEWEST_JOB = select(func.max(jobs.c.id)).where(
    UNFINISHED, jobs.c.corpus_id == bindparam("corpus"), jobs.c.source != ""
)
_TOMBSTONE = {column.name: None for column in documents.c if column.nullable} | {"deleted": True, "chunks": 0}


def _check_revision(doc_id: str, old: AnyRow | None, expected: int | None) -> None:
    current = old.revision if old and not old.deleted else 0
    if expected is not None and expected != current:
        raise ConflictError(doc_id, current, expected)


class Writer(View):
    """A view that can also write. `finish` must run before the transaction commits.

    A namespace has one writer at a time. Change numbers and chunk ids therefore follow the order of commits,
    and a vector or an original cannot gain a reference in one corpus while it loses its last in another.
    """

    def __init__(
        self,
        connection: Connection,
        key: CorpusKey,
        quotas: Quotas,
        viewpoint: Viewpoint | None = None,
        limit: Limit | None = None,
        cache: MemoryCache | None = None,
    ) -> None:
        lock(connection, f"namespace:{key.namespace}")
        super().__init__(connection, key, viewpoint, limit, cache)
        self._cache = MemoryCache()  # What it derives from now on may never be committed.
        if not self.id:
            self.id = connection.execute(insert(corpora).returning(corpora.c.id), key._asdict()).scalar_one()
        self.quota = Quota(connection, key.namespace, quotas, tells_use=limit is None)
        self.overtaking: set[str] = set()
        """Sources that the jobs now queued must skip, or they would undo this write."""
        self.added_large = self.deleted_large = False
        """A large document leaves work that `settle_some` does a step at a time."""
        self._term_changes: Counter[str] = Counter()
        self._released_chunks: list[tuple[int | None, bytes]] = []
        self._released_originals: set[int] = set()

    def put(self, document: NewDocument, expected_revision: int | None = None) -> PutResult:
        """Replace the whole document. Unless `Corpus.prepare` has seen it, that work is done in the lock."""
        if limit := self.limit:
            may_take = limit.owns(document.doc_id) or self.document(document.doc_id)
            if not (may_take and limit.covers(document.doc_id, document.metadata)):
                raise limit.refusal()
        old = self._row(document.doc_id)
        if old and not old.deleted and not self.focus.shows(old.source, old.doc_id):
            raise InvalidArgumentError(f"Another project has the id {old.doc_id!r}. Choose another id.")
        if document.source is None:
            self.admit([PUT_PREFIX + document.doc_id])
        _check_revision(document.doc_id, old, expected_revision)
        compress = self.connection.dialect.name == "sqlite"
        prepared = prepare_chunks(document.chunks, names_of(document), compress=compress)
        size = size_of(document, prepared)
        self.quota.charge(size - (old.size if old and not old.deleted else 0))
        self.seq += 1
        self.document_count += 1
        revision = old.revision + 1 if old else 1
        values = self._document_values(document) | {"revision": revision, "seq": self.seq, "size": size}
        if old:
            self._release(old)
            self.connection.execute(update(documents).where(documents.c.id == old.id), values)
            document_id = old.id
        else:
            document_id = self.connection.execute(
                insert(documents).returning(documents.c.id), values
            ).scalar_one()
        insert_chunks(self, document_id, document.metadata, prepared)
        self.chunk_count += len(prepared)
        self.token_count += sum(row.length for row in prepared.rows)
        self._term_changes.update(prepared.term_counts)
        term_counts.add_later(self.connection, self.id, document_id, prepared.term_parts)
        self.added_large |= len(prepared) >= LARGE_CHUNKS
        return PutResult(document.doc_id, revision, len(document.chunks), created=not old or old.deleted)

    def delete(
        self, doc_id: str, expected_revision: int | None = None, *, keep_following: bool = False
    ) -> bool:
        """Delete a document, and return whether it existed.

        An absent one is no conflict, so it is safe to repeat. Its file loses its labels and is held out of
        later syncs, unless the caller is to `keep_following` it.
        """
        old = self.document(doc_id)
        if old is None:
            absences.erase_labels(self, normal_id(doc_id))
            return False
        _check_revision(doc_id, old, expected_revision)
        self.quota.charge(-old.size)
        self.seq += 1
        self._release(old)
        if old.source:
            self.overtaking.add(old.source)
        self.connection.execute(
            update(documents).where(documents.c.id == old.id), _TOMBSTONE | {"seq": self.seq}
        )
        its = delete(sources).filter_by(corpus_id=self.id, source=old.source)
        digest, root = self.connection.execute(its.returning(*sources.c["content_hash", "root"])).first() or (
            None,
            None,
        )
        if not keep_following:
            self.unfollow(old.source or PUT_PREFIX + old.doc_id)
            if digest:
                absences.erase_labels(self, old.doc_id, digest)
            if root:
                self.hold_out_of_remote(old.source, root)
        return True

    def admit(self, names: Iterable[str]) -> None:
        """Add paths, URLs or uploads to the focus permanently. Without a focus, this does nothing."""
        hidden = [name for name in names if not self.focus.shows(name)]
        if hidden and (viewpoint := self.focus.viewpoint):
            admit(self.connection, self.id, viewpoint.folder, hidden)
            self.focus = replace(focus_on(self.connection, self.id, viewpoint), extent=self.focus.extent)

    def unfollow(self, name: str) -> None:
        """Stop following a path or page, hold it out of the folders around it, and out of every focus."""
        self.connection.execute(delete(roots).filter_by(corpus_id=self.id, path=name))
        self.connection.execute(delete(remotes).filter_by(corpus_id=self.id, url=name, kind="page"))
        is_followed = exists().where(remotes.c.corpus_id == self.id, remotes.c.url == name)  # A site's start.
        self.connection.execute(
            delete(admissions).filter_by(corpus_id=self.id, name=name).where(~is_followed)
        )
        if os.path.isabs(name):  # noqa: PTH117 (it may be a URL)
            absences.hold_out(self, name)

    def hold_out_of_remote(self, source: str, root: str) -> None:
        """Keep syncs from reading a removed item again, if `root` is a remote that is still followed."""
        if self.connection.scalar(select(remotes.c.url).filter_by(corpus_id=self.id, url=root)):
            row = {"corpus_id": self.id, "source": source, "root": root, "labels": {}, "recipe": HELD_OUT}
            self.connection.execute(insert(sources), row)

    def finish(self) -> None:
        """Save the statistics, and delete the vectors and originals that lost their last reference."""
        term_counts.apply(self.connection, self.id, self._term_changes)
        self.quota.save()
        released_vectors.drop(self.connection, self.key.namespace, self._released_chunks)
        for ids in batches(self._released_originals):
            unused = ~exists().where(documents.c.original_id == originals.c.id)
            self.connection.execute(delete(originals).where(originals.c.id.in_(ids), unused))
        if self.overtaking and (newest := self.connection.scalar(_NEWEST_JOB, {"corpus": self.id})):
            rows = [{"corpus_id": self.id, "source": name, "before": newest + 1} for name in self.overtaking]
            upsert(self.connection, overtaken, rows)
        self.connection.execute(
            update(corpora).where(corpora.c.id == self.id),
            {
                "seq": self.seq,
                "documents": self.document_count,
                "chunks": self.chunk_count,
                "tokens": self.token_count,
                # With no vectors left to protect, an emptied corpus takes whichever model comes next.
                "model_id": self.model_id if self.chunk_count else None,
            },
        )

    def settle_some(self) -> bool:
        """Take one short step of the work that large documents left, and return whether there was any."""
        return term_counts.settle_one(self.connection, self.id) or released_vectors.settle_some(
            self.connection, self.key.namespace, self.id
        )

    def recount(self) -> None:
        """Recompute the statistics from the chunks."""
        self.connection.execute(delete(terms).where(terms.c.corpus_id == self.id))
        term_counts.rebuild_parts(self.connection, self.id)
        self.document_count = len(View(self.connection, self.key).documents())
        self.chunk_count, self.token_count = self._totals(chunks.c.corpus_id == self.id)
        self._term_changes = count_terms(posting.terms for posting in self.postings_since(-1))

    def _row(self, doc_id: str) -> AnyRow | None:
        """Return the document's row, even if it is marked as deleted."""
        return self.connection.execute(_DOCUMENT, {"corpus": self.id, "doc": doc_id}).first()

    def _release(self, old: AnyRow) -> None:
        if old.deleted:
            return
        self.document_count -= 1
        if old.original_id:
            self._released_originals.add(old.original_id)
        its = chunks.c.document_id == old.id
        if old.chunks >= LARGE_CHUNKS and term_counts.subtract_later(self.connection, old.id):
            self.deleted_large = True
            released_vectors.drop_later(self.connection, self.key.namespace, old.id)
            chunk_count, token_count = self._totals(its)
            self.connection.execute(delete(chunks).where(its))
        else:
            returned = chunks.c["terms", "length", "vector_id", "text_hash"]
            rows = self.connection.execute(delete(chunks).where(its).returning(*returned)).all()
            chunk_count, token_count = len(rows), sum(row.length for row in rows)
            self._term_changes.subtract(count_terms(row.terms for row in rows))
            self._released_chunks += ((row.vector_id, row.text_hash) for row in rows)
        self.chunk_count -= chunk_count
        self.token_count -= token_count

    def _totals(self, which: ColumnElement[bool]) -> tuple[int, int]:
        """Return the number of these chunks, and of the tokens in them."""
        count, tokens = self.connection.execute(
            select(func.count(), func.sum(chunks.c.length)).where(which)
        ).one()
        return count, int(tokens or 0)

    def _document_values(self, document: NewDocument) -> dict[str, Any]:
        return {name: getattr(document, name) for name in PLAIN_FIELDS} | {
            "corpus_id": self.id,
            "deleted": False,
            "chunks": len(document.chunks),
            "original_id": self._keep(document.original),
            "chunker": CHUNKER_VERSION,
            "unread": [asdict(part) for part in document.unread] or None,
            "ingested_at": document.ingested_at or datetime.now(UTC).strftime(TIME_FORMAT),
        }

    def _keep(self, data: bytes | None) -> int | None:
        if data is None:
            return None
        data = Original.of(data)
        key = {"namespace": self.key.namespace, "content_hash": data.digest}
        known: int | None = self.connection.scalar(_ORIGINAL, key)
        return known or self.connection.scalar(
            insert(originals).returning(originals.c.id), key | {"data": data}
        )
