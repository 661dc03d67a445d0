"""Wipes the text that a delete leaves in the catalog's log and in files made from the document."""

from collections.abc import Collection, Iterator
from itertools import chain

from sqlalchemy import select

from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.derived_files import Derivations
from sourcebook.backends.store.schema import documents
from sourcebook.errors import StoreError
from sourcebook.records import Gap
from sourcebook.text.limits import normal_id


def wipe(corpus: Corpus, rewritten: Collection[str] = ()) -> list[Gap]:
    """Wipe every deleted document, and the earlier text of the `rewritten` ones. A gap says what remains."""
    corpus.database.cache.forget(corpus.key)
    derivations = Derivations(corpus.database.folder, corpus.key)
    return derivations.erase(chain(rewritten, _deleted_ids(corpus))) + _scrub_log(corpus)


def was_deleted(corpus: Corpus, doc_id: str) -> bool:
    """Whether the corpus once held a document with this id, and holds none now."""
    with corpus.read() as view:
        query = select(documents.c.deleted).filter_by(corpus_id=view.id, doc_id=normal_id(doc_id))
        return bool(view.connection.scalar(query))


def _deleted_ids(corpus: Corpus) -> Iterator[str]:
    with corpus.read() as view:
        query = select(documents.c.doc_id).where(documents.c.corpus_id == view.id, documents.c.deleted)
        yield from view.connection.scalars(query)


def _scrub_log(corpus: Corpus) -> list[Gap]:
    message = "Another process is reading, so deleted text stays in the write-ahead log until it closes."
    try:
        if corpus.database.scrub():
            return []
    except StoreError as error:  # What was deleted stays deleted, so the caller must get its report.
        message = f"Deleted text may stay in the catalog's files. {error}"
    return [Gap("not_purged", corpus.database.location, message)]
