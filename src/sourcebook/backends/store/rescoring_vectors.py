"""The rescoring model's vectors: a cache in the table of vectors, which no chunk links to.

Each is kept for as long as its text has a vector from the main embedder, and is deleted with that.
"""

from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, and_, exists, insert, select

from sourcebook.backends.store.database import Database
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.backends.store.schema import chunks, corpora, embedding_models, vectors
from sourcebook.backends.store.vectors import model_id
from sourcebook.backends.store.view import View
from sourcebook.backends.store.writer import Writer


def stored(view: View, fingerprint: str, chunk_ids: Sequence[int]) -> dict[int, bytes]:
    """Return the vector of each of these chunks that has one."""
    query = select(chunks.c.id, vectors.c.vector).where(_is_its_vector(view, _has(fingerprint)))
    return {row.id: row.vector for row in view.connection.execute(query.where(chunks.c.id.in_(chunk_ids)))}


def lacking(view: View, fingerprint: str) -> list[int]:
    """Return the chunks of the corpus that could have a vector, and have none."""
    query = select(chunks.c.id).where(chunks.c.corpus_id == view.id, _lacks_one(view, fingerprint))
    return list(view.connection.scalars(query))


def is_whole(view: View, name: str) -> bool:
    """Return whether a model of this name has given each chunk a vector. Its fingerprint takes loading it."""
    has_one = exists().where(_is_its_vector(view, embedding_models.c.name == name))
    query = select(chunks.c.id).where(chunks.c.corpus_id == view.id, ~has_one)
    return view.connection.scalar(query.limit(1)) is None


def save(writer: Writer, name: str, fingerprint: str, made: Mapping[int, bytes]) -> None:
    """Store vectors by chunk id. A chunk that was deleted while it was being embedded leaves none."""
    query = select(chunks.c.id, chunks.c.text_hash).where(chunks.c.id.in_(made))
    found = writer.connection.execute(query.where(_lacks_one(writer, fingerprint)))
    if new := {row.text_hash: made[row.id] for row in found}:
        key = {"namespace": writer.key.namespace, "model_id": model_id(writer, name, fingerprint)}
        rows = [key | {"text_hash": text_hash, "vector": vector} for text_hash, vector in new.items()]
        writer.connection.execute(insert(vectors), rows)


def embedded_corpora(database: Database, sizes: range) -> dict[CorpusKey, int]:
    """Return the latest change of each corpus that has one of these sizes and no pending chunk."""
    is_pending = exists().where(chunks.c.vector_id.is_(None), chunks.c.corpus_id == corpora.c.id)
    query = select(corpora.c.seq, *corpora.c[*CorpusKey._fields]).where(~is_pending)
    with database.read() as connection:
        rows = connection.execute(query.where(corpora.c.chunks.between(sizes[0], sizes[-1])))
        return {CorpusKey(*key): seq for seq, *key in rows}


def _lacks_one(view: View, fingerprint: str) -> ColumnElement[bool]:
    return and_(chunks.c.vector_id.is_not(None), ~exists().where(_is_its_vector(view, _has(fingerprint))))


def _has(fingerprint: str) -> ColumnElement[bool]:
    return embedding_models.c.fingerprint == fingerprint


def _is_its_vector(view: View, is_the_model: ColumnElement[bool]) -> ColumnElement[bool]:
    return and_(
        vectors.c.namespace == view.key.namespace,
        vectors.c.model_id.in_(select(embedding_models.c.id).where(is_the_model)),
        vectors.c.text_hash == chunks.c.text_hash,
    )
