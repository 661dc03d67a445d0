"""Finds documents by something that is derived from their ids, without reading any other row."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from sqlalchemy import select

from sourcebook.backends.store.database import batches
from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.schema import documents
from sourcebook.backends.store.view import AnyRow, View


def documents_named(
    view: View, cache: MemoryCache, names_of: Callable[[str], Iterable[str]], wanted: Iterable[str]
) -> list[AnyRow]:
    """Return the documents in focus to whose id `names_of` gives a wanted name, in id order."""
    seq, by_name = cache.get(view.key, names_of) or (None, {})
    if seq != view.seq:
        by_name, ids = defaultdict(list), select(*documents.c["id", "doc_id"]).filter_by(corpus_id=view.id)
        for document, doc_id in view.connection.execute(ids):
            for name in names_of(doc_id):
                by_name[name].append(document)
        cache.put(view.key, names_of, (view.seq, by_name), 100 * len(by_name))
    chosen = {document for name in wanted for document in by_name.get(name, ())}
    found = (row for batch in batches(chosen) for row in view.documents(documents.c.id.in_(batch)))
    return sorted(found, key=lambda row: row.doc_id)
