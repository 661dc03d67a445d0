"""Checks the catalog's statistics and references against the chunks, and repairs them."""

from collections import Counter
from collections.abc import Iterator

from sqlalchemy import exists, func, or_, select, update

from sourcebook.backends.store import term_counts
from sourcebook.backends.store.schema import chunks, documents, originals, sources, vectors
from sourcebook.backends.store.view import View
from sourcebook.backends.store.writer import Writer
from sourcebook.text.terms import BREAK

_VECTOR_IS_LOST = (chunks.c.vector_id.is_not(None), ~exists().where(vectors.c.id == chunks.c.vector_id))
_IS_INCOMPLETE = or_(
    documents.c.chunks
    != select(func.count()).where(chunks.c.document_id == documents.c.id).scalar_subquery(),
    documents.c.original_id.is_not(None) & ~exists().where(originals.c.id == documents.c.original_id),
)


def faults(view: View) -> Iterator[str]:
    holding: Counter[str] = Counter()
    count = tokens = 0
    for posting in view.postings_since(-1):
        holding.update(set(posting.terms.split()) - {BREAK})
        count, tokens = count + 1, tokens + posting.length
    stored = term_counts.of_corpus(view.connection, view.id)
    counted = (len(View(view.connection, view.key).documents()), count, tokens, holding)
    if counted != (view.document_count, view.chunk_count, view.token_count, stored):
        yield "The ranking statistics do not match the passages."
    if lost := view.connection.scalar(
        select(func.count()).where(chunks.c.corpus_id == view.id, *_VECTOR_IS_LOST)
    ):
        yield f"{lost:,} passages have lost their vectors."
    for document in view.documents(_IS_INCOMPLETE):
        yield f"{document.doc_id!r} has lost passages or its original, and must be read or put again."


def repair(writer: Writer) -> None:
    """Recount the statistics, and mark incomplete documents so that the next sync reads them again."""
    writer.recount()
    for document in writer.documents(_IS_INCOMPLETE):
        for table in (documents, sources):
            its = update(table).where(table.c.corpus_id == writer.id, table.c.doc_id == document.doc_id)
            writer.connection.execute(its.values(recipe=None))
    lost = update(chunks).where(chunks.c.corpus_id == writer.id, *_VECTOR_IS_LOST)
    writer.connection.execute(lost.values(vector_id=None))
