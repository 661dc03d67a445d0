"""Finds the documents that may hold a table, and reads their text without the rest of each passage."""

from collections.abc import Sequence

from sqlalchemy import select

from sourcebook.backends.store.database import batches
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.rows import LARGE_CHUNKS
from sourcebook.backends.store.schema import chunks, documents
from sourcebook.backends.store.view import AnyRow, View

_KEY = "documents with tables"


def documents_with_tables(view: View, cache: MemoryCache) -> list[AnyRow]:
    """Return the documents in focus that are large or have a line of a Markdown table, in id order.

    Only the documents written since the last call are scanned.
    """
    seq, ids = cache.get(view.key, _KEY) or (0, frozenset())
    if seq != view.seq:
        seq, ids = (seq, ids - view.changes(seq).keys()) if seq < view.seq else (0, frozenset())
        has_row = select(chunks.c.id).where(
            chunks.c.document_id == documents.c.id, chunks.c.text.like("%| %|%") | chunks.c.text.like("%|-%")
        )
        may_have_row = (documents.c.chunks >= LARGE_CHUNKS) | has_row.exists()  # SQL cannot read the first.
        query = select(documents.c.id).where(
            documents.c.corpus_id == view.id, documents.c.seq > seq, may_have_row
        )
        ids = ids.union(view.connection.scalars(query))
        cache.put(view.key, _KEY, (view.seq, ids), len(ids))
    found = (row for batch in batches(ids) for row in view.documents(documents.c.id.in_(batch)))
    return sorted(found, key=lambda row: row.doc_id)


def passage_texts(view: View, document: AnyRow) -> Sequence[AnyRow]:
    """Return the id, text, headings and page of each passage of a document, in order."""
    query = select(*chunks.c["id", "text", "headings", "page"]).where(chunks.c.document_id == document.id)
    return view.connection.execute(query.order_by(chunks.c.ordinal)).all()
