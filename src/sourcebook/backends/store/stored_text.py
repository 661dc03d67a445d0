"""Reads the text of many documents, a batch at a time and without the rest of each passage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import select

from sourcebook.backends.store.database import batches
from sourcebook.backends.store.rows import Selection
from sourcebook.backends.store.schema import chunks, documents, originals
from sourcebook.backends.store.view import AnyRow, View

_DOCUMENTS_A_BATCH = 200
_CHUNKS_A_BATCH = 5000


class Listed(NamedTuple):
    id: int
    doc_id: str
    chunks: int
    source: str | None
    format: str | None
    original_id: int | None


def selected_documents(view: View, selection: Selection) -> list[Listed]:
    """Return the documents that have a selected chunk, in id order."""
    query = view.rows(documents, ~documents.c.deleted).with_only_columns(*documents.c[*Listed._fields])
    selection &= view.within_limit
    wanted = selection.documents
    if selection.tests_chunks:
        rows = view.connection.execute(
            view.rows(chunks).with_only_columns(*chunks.c["document_id", "facets"])
        )
        wanted = frozenset(at for at, facets in rows if selection.admits(at, facets))
    listed = map(Listed._make, view.connection.execute(query.order_by(documents.c.doc_id)).all())
    return [one for one in listed if wanted is None or one.id in wanted]


def in_batches(listed: Sequence[Listed]) -> Iterator[list[Listed]]:
    """Yield runs of documents that are small enough to hold in memory together."""
    for run in batches(listed, _DOCUMENTS_A_BATCH):
        first = size = 0
        for end, document in enumerate(run, 1):
            size += document.chunks
            if size >= _CHUNKS_A_BATCH or end == len(run):
                yield run[first:end]
                first, size = end, 0


def originals_of(view: View, listed: Sequence[Listed]) -> dict[int | None, bytes]:
    """Return the bytes of these documents by their `original_id`."""
    wanted = originals.c.id.in_({one.original_id for one in listed if one.original_id is not None})
    return dict(view.connection.execute(select(*originals.c["id", "data"]).where(wanted)).all())


def chunk_rows(view: View, listed: Sequence[Listed], selection: Selection) -> dict[int, list[AnyRow]]:
    """Return each document's selected chunks in order. Only text that was put comes with its `spans`."""
    found = defaultdict(list)
    columns = chunks.c["document_id", "facets", "ordinal", "text"]
    for is_put in {one.source is None for one in listed}:
        ids = [one.id for one in listed if (one.source is None) == is_put]
        query = select(*columns, *[chunks.c.spans] * is_put).where(chunks.c.document_id.in_(ids))
        for row in view.connection.execute(query.order_by(chunks.c.document_id, chunks.c.ordinal)).all():
            if selection.admits(row[0], row[1]):
                found[row[0]].append(row)
    return found
