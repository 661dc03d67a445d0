"""Deletes the vectors that lost their last chunk. Those of a large document are listed, and go in steps."""

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, exists, insert, select

from sourcebook.backends.store.database import batches
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.schema import chunks, embedding_models, released_vectors, vectors

_VECTORS_A_STEP = 2000
_IS_UNLINKED = ~exists().where(chunks.c.vector_id == vectors.c.id)
_DROP = delete(vectors).where(_IS_UNLINKED)
# Naming every model lets the database use the index, in which the model comes before the hash.
_OF_ANY_MODEL = vectors.c.model_id.in_(select(embedding_models.c.id))
IS_RELEASED = vectors.c.text_hash.in_(select(released_vectors.c.text_hash)) & _IS_UNLINKED
"""Whether a vector only waits to be deleted."""
_NEXT = PreparedQuery(
    select(*released_vectors.c["id", "vector_id", "text_hash"])
    .where(released_vectors.c.corpus_id == bindparam("corpus"))
    .order_by(released_vectors.c.id)
    .limit(_VECTORS_A_STEP)
)


def drop(connection: Connection, namespace: str, released: Iterable[tuple[int | None, bytes]]) -> None:
    """Delete what no chunk uses any more, given the vector id and text hash of each deleted chunk.

    A text's rescoring vector, which no chunk links to, goes with its main one. A pending chunk may have
    unlinked vectors too, from before a change of model.
    """
    for some in batches(released):
        texts = {text_hash for vector_id, text_hash in some if not vector_id}
        if ids := [vector_id for vector_id, _ in some if vector_id]:
            by_id = _DROP.where(vectors.c.id.in_(ids))
            texts.update(connection.scalars(by_id.returning(vectors.c.text_hash)))
        if texts:
            of_those = (vectors.c.namespace == namespace, vectors.c.text_hash.in_(texts))
            connection.execute(_DROP.where(_OF_ANY_MODEL, *of_those))


def drop_later(connection: Connection, namespace: str, document_id: int) -> None:
    """List the vectors of a document whose chunks are about to be deleted."""
    if connection.scalar(select(exists().where(vectors.c.namespace == namespace))):
        columns = ("corpus_id", "vector_id", "text_hash")
        its = select(*chunks.c[columns]).where(chunks.c.document_id == document_id)
        connection.execute(insert(released_vectors).from_select(columns, its))


def is_settled(connection: Connection, corpus_id: int) -> bool:
    return not _NEXT.all(connection, corpus=corpus_id)


def settle_some(connection: Connection, namespace: str, corpus_id: int) -> bool:
    """Delete some of the listed vectors, and return whether any were listed."""
    if rows := _NEXT.all(connection, corpus=corpus_id):
        drop(connection, namespace, ((row.vector_id, row.text_hash) for row in rows))
        done = (released_vectors.c.corpus_id == corpus_id, released_vectors.c.id <= rows[-1].id)
        connection.execute(delete(released_vectors).where(*done))
    return bool(rows)
