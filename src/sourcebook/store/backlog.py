"""Which corpora of a store, in any namespace, have upkeep to do."""

from sqlalchemy import exists, select

from sourcebook.store.corpus import INDEX_FROM_CHUNKS
from sourcebook.store.database import Database
from sourcebook.store.rows import CorpusKey
from sourcebook.store.schema import chunks, corpora, watermarks

_KEY = corpora.c[*CorpusKey._fields]
_INDEXED = select(corpora.c.seq, *_KEY).where(
    (corpora.c.chunks > INDEX_FROM_CHUNKS) | corpora.c.id.in_(select(watermarks.c.corpus_id))
)
_UNEMBEDDED = select(*_KEY).where(
    exists().where(chunks.c.vector_id.is_(None), chunks.c.corpus_id == corpora.c.id)
)


def indexed(database: Database) -> dict[CorpusKey, int]:
    """The corpora that have or need indexes, each with the number of its latest change."""
    with database.read() as connection:
        return {CorpusKey(*key): seq for seq, *key in connection.execute(_INDEXED)}


def unembedded(database: Database) -> list[CorpusKey]:
    with database.read() as connection:
        return [CorpusKey(*row) for row in connection.execute(_UNEMBEDDED)]
