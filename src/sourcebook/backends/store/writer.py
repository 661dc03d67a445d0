"""Writes to one corpus, inside one transaction. Statistics and the change log move with the chunks."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, text, update

from sourcebook.backends.store import absences
from sourcebook.backends.store.database import batches, lock, upsert
from sourcebook.backends.store.focus import Viewpoint, admit, focus_on
from sourcebook.backends.store.limit import Limit
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.quota import Quota, Quotas, size_of
from sourcebook.backends.store.rows import (
    HELD_OUT,
    PLAIN_FIELDS,
    PUT_PREFIX,
    CorpusKey,
    NewDocument,
    encode_spans,
    facets_of,
    join_terms,
)
from sourcebook.backends.store.schema import (
    UNFINISHED,
    admissions,
    chunks,
    corpora,
    documents,
    embedding_models,
    jobs,
    originals,
    overtaken,
    remotes,
    roots,
    sources,
    terms,
    vectors,
)
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.errors import ConflictError, InvalidArgumentError
from sourcebook.records import PutResult
from sourcebook.text.chunking import CHUNKER_VERSION, NewChunk
from sourcebook.text.inline import links_in, visible_text
from sourcebook.text.limits import normal_id
from sourcebook.text.passages import context_of, digest_of, model_text, name_of
from sourcebook.text.terms import BREAK, index_terms

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"

_Analysed = dict[tuple[tuple[str, ...], str], str]
"""Stored terms by a chunk's headings and text."""

_DOCUMENT = select(documents).where(
    documents.c.corpus_id == bindparam("corpus"), documents.c.doc_id == bindparam("doc")
)
_ORIGINAL = select(originals.c.id).where(
    originals.c.namespace == bindparam("namespace"), originals.c.content_hash == bindparam("content_hash")
)
_KNOWN_VECTOR = select(vectors.c.id).where(
    vectors.c.namespace == bindparam("namespace"),
    vectors.c.model_id == bindparam("model"),
    vectors.c.text_hash == bindparam("hash"),
)
_INSERT_CHUNK = insert(chunks).values(text_hash=bindparam("hash"), vector_id=_KNOWN_VECTOR.scalar_subquery())
# One statement for all of a write's terms: sent as rows, they cost more than the rest of the write.
_ADD_TERMS = {
    dialect: text(
        "INSERT INTO terms (corpus_id, term, chunks) "
        f"SELECT :corpus, key, CAST(value AS bigint) FROM {pairs} WHERE true "
        "ON CONFLICT (corpus_id, term) DO UPDATE SET chunks = terms.chunks + excluded.chunks"
    )
    for dialect, pairs in (
        ("sqlite", "json_each(:changes)"),
        ("postgresql", "json_each_text(CAST(:changes AS json))"),
    )
}
_NEWEST_JOB = select(func.max(jobs.c.id)).where(
    UNFINISHED, jobs.c.corpus_id == bindparam("corpus"), jobs.c.source != ""
)
_TOMBSTONE = {column.name: None for column in documents.c if column.nullable} | {"deleted": True, "chunks": 0}


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def chunk_terms(document: NewDocument, chunk: NewChunk) -> list[str]:
    """Return a chunk's index terms. They include its file's name, which is often all that identifies it."""
    name = name_of(document.doc_id) if document.source else ""
    # Addresses come last, so that a phrase runs on through a link.
    addresses = " ".join(link.address for link in links_in(chunk.text))
    context = context_of(document.title, chunk.headings)
    return index_terms(visible_text(chunk.text), context, name * (name != document.title), addresses)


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
        self._term_changes: Counter[str] = Counter()
        self._released_vectors: set[int] = set()
        self._released_texts: set[bytes] = set()
        self._released_originals: set[int] = set()

    def put(self, document: NewDocument, expected_revision: int | None = None) -> PutResult:
        """Replace the whole document. Chunks whose text has been embedded before get that vector at once."""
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
        size = size_of(document)
        self.quota.charge(size - (old.size if old and not old.deleted else 0))
        self.seq += 1
        self.document_count += 1
        revision = old.revision + 1 if old else 1
        values = self._document_values(document) | {"revision": revision, "seq": self.seq, "size": size}
        analysed = self._analysed(old, document)
        if old:
            self._release(old)
            self.connection.execute(update(documents).where(documents.c.id == old.id), values)
            document_id = old.id
        else:
            document_id = self.connection.execute(
                insert(documents).returning(documents.c.id), values
            ).scalar_one()
        for batch in batches(enumerate(document.chunks), 1000):
            rows = [self._chunk_values(document, document_id, at, chunk, analysed) for at, chunk in batch]
            self.connection.execute(_INSERT_CHUNK, rows)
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
        changes = sorted(
            (term, change) for term, change in self._term_changes.items() if change and term != BREAK
        )
        if changes:
            values = {"corpus": self.id, "changes": json.dumps(dict(changes), ensure_ascii=False)}
            self.connection.execute(_ADD_TERMS[self.connection.dialect.name], values)
        for gone in batches(term for term, change in changes if change < 0):
            self.connection.execute(
                delete(terms).where(terms.c.corpus_id == self.id, terms.c.term.in_(gone), terms.c.chunks <= 0)
            )
        self.quota.save()
        self._drop_released_vectors()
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

    def recount(self) -> None:
        """Recompute the statistics from the chunks."""
        self.connection.execute(delete(terms).where(terms.c.corpus_id == self.id))
        self._term_changes.clear()
        self.document_count = len(View(self.connection, self.key).documents())
        self.chunk_count = self.token_count = 0
        for posting in self.postings_since(-1):
            self._count(posting.terms.split(), +1)

    def _drop_released_vectors(self) -> None:
        """A text's rescoring vector, which no chunk links to, goes with its main one.

        A pending chunk may have unlinked vectors too, from before a change of model.
        """
        drop = delete(vectors).where(~exists().where(chunks.c.vector_id == vectors.c.id))
        # Naming every model lets the database use the index, in which the model comes before the hash.
        any_model = vectors.c.model_id.in_(select(embedding_models.c.id))
        for ids in batches(self._released_vectors):
            gone = self.connection.scalars(drop.where(vectors.c.id.in_(ids)).returning(vectors.c.text_hash))
            self._released_texts.update(gone)
        for hashes in batches(self._released_texts):
            of_those = (vectors.c.namespace == self.key.namespace, vectors.c.text_hash.in_(hashes))
            self.connection.execute(drop.where(any_model, *of_those))

    def _row(self, doc_id: str) -> AnyRow | None:
        """Return the document's row, even if it is marked as deleted."""
        return self.connection.execute(_DOCUMENT, {"corpus": self.id, "doc": doc_id}).first()

    def _analysed(self, old: AnyRow | None, document: NewDocument) -> _Analysed:
        """Return the old chunks' stored terms, so that an edit need not recompute the unchanged ones."""
        alike = (document.title, document.source, CHUNKER_VERSION)
        if old is None or (old.title, old.source, old.chunker) != alike:
            return {}
        stored = select(*chunks.c["headings", "text", "terms"]).where(chunks.c.document_id == old.id)
        return {(tuple(row.headings), row.text): row.terms for row in self.connection.execute(stored)}

    def _release(self, old: AnyRow) -> None:
        if old.deleted:
            return
        self.document_count -= 1
        if old.original_id:
            self._released_originals.add(old.original_id)
        its_chunks = delete(chunks).where(chunks.c.document_id == old.id)
        removed = its_chunks.returning(*chunks.c["terms", "vector_id", "text_hash"])
        for stored_terms, vector_id, text_hash in self.connection.execute(removed):
            self._count(stored_terms.split(), -1)
            if vector_id:
                self._released_vectors.add(vector_id)
            else:
                self._released_texts.add(text_hash)

    def _count(self, held: list[str], sign: int) -> None:
        self.chunk_count += sign
        self.token_count += sign * len(held)
        (self._term_changes.update if sign > 0 else self._term_changes.subtract)(set(held))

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
        key = {"namespace": self.key.namespace, "content_hash": content_hash(data)}
        known: int | None = self.connection.scalar(_ORIGINAL, key)
        return known or self.connection.scalar(
            insert(originals).returning(originals.c.id), key | {"data": data}
        )

    def _chunk_values(
        self, document: NewDocument, document_id: int, ordinal: int, chunk: NewChunk, analysed: _Analysed
    ) -> dict[str, Any]:
        stored = analysed.get((tuple(chunk.headings), chunk.text))
        held = chunk_terms(document, chunk) if stored is None else stored.split()
        self._count(held, +1)
        embedded = model_text(document.stated_title, chunk.headings, chunk.text)
        return {
            "namespace": self.key.namespace,
            "model": self.model_id,
            "hash": hashlib.sha256(embedded.encode()).digest()[:16],
            "corpus_id": self.id,
            "document_id": document_id,
            "ordinal": ordinal,
            "digest": digest_of(chunk.text),
            "is_contents": chunk.is_contents,
            "page": chunk.page,
            "facets": facets_of(document.metadata | chunk.metadata),
            "length": len(held),
            "terms": join_terms(held),
            "text": chunk.text,
            "headings": chunk.headings,
            "spans": encode_spans(chunk.spans),
            "metadata": chunk.metadata,
        }
