"""Finds the corpora, in any namespace, that need embedding or indexing, and queues jobs for them."""

from collections.abc import Iterable

from sqlalchemy import Exists, exists, select

from sourcebook.backends.store import jobs
from sourcebook.backends.store.corpus import INDEX_FROM_CHUNKS
from sourcebook.backends.store.database import Database, lock
from sourcebook.backends.store.purges import LAST_PURGE
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.backends.store.schema import UNFINISHED, chunks, corpora, watermarks
from sourcebook.backends.store.schema import jobs as queue
from sourcebook.backends.store.view import View

CHUNKS_A_JOB = 256

_PENDING = chunks.c.vector_id.is_(None)
_IS_CLAIMED = exists().where(
    UNFINISHED | ((queue.c.status == jobs.SET_ASIDE) & (queue.c.kind == jobs.EMBED)),
    queue.c.corpus_id == chunks.c.corpus_id,
    chunks.c.id.between(queue.c.first_chunk, queue.c.last_chunk),
)
_INDEXED = select(
    corpora.c.seq,
    exists().where(_PENDING, chunks.c.corpus_id == corpora.c.id),
    LAST_PURGE,
    *corpora.c[*CorpusKey._fields],
).where(
    (corpora.c.chunks > INDEX_FROM_CHUNKS)
    | corpora.c.id.in_(select(watermarks.c.corpus_id))
    | LAST_PURGE.is_not(None)
)

IndexState = tuple[int, bool, str | None]
"""A corpus's latest change, whether vectors are pending, and its last purge. Its indexes follow all three."""


def _has_queued(kind: str) -> Exists:
    return exists().where(queue.c.status == "queued", queue.c.kind == kind, queue.c.corpus_id == corpora.c.id)


_UNEMBEDDED = select(corpora.c.id, corpora.c.namespace).where(
    ~_has_queued(jobs.EMBED), exists().where(_PENDING, chunks.c.corpus_id == corpora.c.id, ~_IS_CLAIMED)
)


def indexed(database: Database) -> dict[CorpusKey, IndexState]:
    """Return the state of each corpus that has or needs indexes."""
    with database.read() as connection:
        rows = connection.execute(_INDEXED)
        return {CorpusKey(*key): (seq, pending, purge) for seq, pending, purge, *key in rows}


def plan_embedding(database: Database) -> None:
    """Queue one job for each corpus that has none queued, over pending chunks that no other job has."""
    with database.read() as connection:
        if connection.execute(_UNEMBEDDED.limit(1)).first() is None:
            return
    with database.write() as connection:
        lock(connection, "planning")
        for corpus_id, namespace in connection.execute(_UNEMBEDDED).all():
            free = select(chunks.c.id).where(_PENDING, chunks.c.corpus_id == corpus_id, ~_IS_CLAIMED)
            if ids := connection.scalars(free.order_by(chunks.c.id).limit(CHUNKS_A_JOB)).all():
                jobs.add(connection, jobs.EMBED, namespace, corpus_id, first_chunk=ids[0], last_chunk=ids[-1])


def plan_indexing(database: Database, keys: Iterable[CorpusKey]) -> None:
    """Queue one job for each of these corpora that has none queued."""
    for key in keys:
        with database.write() as connection:
            lock(connection, "planning")
            corpus_id = View(connection, key).id
            if not connection.scalar(
                select(_has_queued(jobs.INDEX)).select_from(corpora).filter_by(id=corpus_id)
            ):
                jobs.add(connection, jobs.INDEX, key.namespace, corpus_id)
