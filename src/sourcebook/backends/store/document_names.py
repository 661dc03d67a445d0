"""Finds documents by their names, or those of the files inside them, without reading their text."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from sqlalchemy import Text, cast, or_, select

from sourcebook.backends.store.database import batches
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.schema import chunks, documents
from sourcebook.backends.store.view import AnyRow, View


def documents_named(
    view: View, cache: MemoryCache, names_of: Callable[[str], Iterable[str]], wanted: Iterable[str]
) -> list[AnyRow]:
    """Return the documents in focus to whose id `names_of` gives a wanted name, in id order."""
    seq, by_name = cache.get(view.key, names_of) or (None, dict[str, list[int]]())
    if seq != view.seq:
        by_name, ids = defaultdict(list), select(*documents.c["id", "doc_id"]).filter_by(corpus_id=view.id)
        for document, doc_id in view.connection.execute(ids):
            for name in names_of(doc_id):
                by_name[name].append(document)
        cache.put(view.key, names_of, (view.seq, by_name), 100 * len(by_name))
    chosen = {document for name in wanted for document in by_name.get(name, ())}
    found = (row for batch in batches(chosen) for row in view.documents(documents.c.id.in_(batch)))
    return sorted(found, key=lambda row: row.doc_id)


def holders_of(view: View, cache: MemoryCache, formats: frozenset[str]) -> frozenset[str]:
    """Return the ids of the documents that have one of these formats, or hold a file that has.

    Such a file stands under a heading with its name. Only the documents written since the last call are
    scanned, so some may no longer qualify.
    """
    seq, found = cache.get(view.key, formats) or (0, frozenset[str]())
    if seq != view.seq:
        headings = cast(chunks.c.headings, Text)
        is_inside = select(chunks.c.id).where(
            chunks.c.document_id == documents.c.id,
            headings.contains("."),  # Most have none, and are spared the other tests.
            or_(*(headings.icontains(f'.{name}"') for name in formats)),
        )
        is_named = (documents.c.doc_id.iendswith(f".{name}") for name in formats)
        query = select(documents.c.doc_id).where(
            documents.c.corpus_id == view.id,
            documents.c.seq > (seq if seq < view.seq else 0),
            or_(documents.c.format.in_(formats), *is_named, is_inside.exists()),
        )
        found = found.union(view.connection.scalars(query))
        cache.put(view.key, formats, (view.seq, found), 100 * len(found))
    return frozenset(found)
