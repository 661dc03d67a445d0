"""Brings the rows of older formats up to date, in a catalog or from an archive."""

import json
import time
from collections import Counter

from sqlalchemy import Connection, delete, func, insert, or_, select, update

from sourcebook.backends.store.rows import ROW_BYTES, UPLOAD_PREFIX, numbered
from sourcebook.backends.store.schema import (
    MEMORY_SIZE,
    admissions,
    chunks,
    corpora,
    documents,
    memories,
    namespaces,
    originals,
    properties,
    remotes,
    sources,
)
from sourcebook.text.limits import normal_id

_USUAL_CHUNK_BYTES = 1000


def upgrade_rows(connection: Connection) -> None:
    _move_admissions(connection)
    _compose_ids(connection)
    _compose_upload_names(connection)


def follow_urls(connection: Connection) -> None:
    """Make each stored web page a source of its own, so that `sync` refreshes it."""
    is_url = or_(sources.c.source.startswith("http://"), sources.c.source.startswith("https://"))
    is_stored = (documents.c.corpus_id == sources.c.corpus_id) & (documents.c.doc_id == sources.c.doc_id)
    pages = select(sources.c.corpus_id, sources.c.source, documents.c.ingested_at).join(documents, is_stored)
    blank = {"kind": "page", "name": "", "labels": {}, "state": {}, "broken": {}, "complete": True}
    for corpus_id, url, read_at in connection.execute(pages.where(is_url)).all():
        own = {"corpus_id": corpus_id, "url": url, "synced_at": read_at, "tried_at": time.time()}
        connection.execute(insert(remotes), blank | own)
        connection.execute(update(sources).filter_by(corpus_id=corpus_id, source=url).values(root=url))


def estimate_use(connection: Connection) -> None:
    """Give each document a size, and each namespace their sum. Reading every chunk would take too long."""
    original = select(func.length(originals.c.data)).where(originals.c.id == documents.c.original_id)
    in_chunks = documents.c.chunks * (ROW_BYTES + _USUAL_CHUNK_BYTES)
    size = ROW_BYTES + in_chunks + func.coalesce(original.scalar_subquery(), 0)
    connection.execute(update(documents).where(~documents.c.deleted).values(size=size))
    of_passages = select(chunks.c.document_id, func.sum(MEMORY_SIZE)).join_from(memories, chunks)
    for document_id, more in connection.execute(of_passages.group_by(chunks.c.document_id)).all():
        connection.execute(update(documents).filter_by(id=document_id).values(size=documents.c.size + more))
    used: Counter[str] = Counter()
    for table, bytes_, counts in (
        (documents, documents.c.size, ~documents.c.deleted),
        (memories, MEMORY_SIZE, memories.c.chunk_id.is_(None)),
    ):
        sums = select(corpora.c.namespace, func.sum(bytes_)).where(corpora.c.id == table.c.corpus_id, counts)
        used.update({name: int(total) for name, total in connection.execute(sums.group_by("namespace"))})
    for name, total in used.items():
        connection.execute(insert(namespaces), {"namespace": name, "used": total})


def _move_admissions(connection: Connection) -> None:
    """Move admissions to their table from the properties named `admitted:CORPUS:FOLDER`."""
    admitted = properties.c.key.startswith("admitted:")
    for key, paths in connection.execute(select(properties).where(admitted)).all():
        _, corpus_id, folder = key.split(":", 2)
        for path in json.loads(paths):
            connection.execute(
                insert(admissions), {"corpus_id": int(corpus_id), "folder": folder, "name": path}
            )
    connection.execute(delete(properties).where(admitted))


def _compose_ids(connection: Connection) -> None:
    """Normalise ids to NFC. If two then collide, the one that was not NFC gets a number."""
    rows = connection.execute(select(*documents.c["corpus_id", "doc_id"])).all()
    taken = {(corpus_id, doc_id) for corpus_id, doc_id in rows}
    for corpus_id, old in rows:
        if (wanted := normal_id(old)) != old:
            new = next(doc_id for doc_id in numbered(wanted) if (corpus_id, doc_id) not in taken)
            taken.add((corpus_id, new))
            for table in (documents, sources):
                connection.execute(
                    update(table).filter_by(corpus_id=corpus_id, doc_id=old).values(doc_id=new)
                )


def _compose_upload_names(connection: Connection) -> None:
    """Normalise the names of uploads to NFC, so that the next upload still replaces the stored one."""
    uploads = select(*sources.c["corpus_id", "source"]).where(sources.c.source.startswith(UPLOAD_PREFIX))
    taken = {(corpus_id, name) for corpus_id, name in connection.execute(uploads)}
    for corpus_id, old in sorted(taken):
        if (corpus_id, new := normal_id(old)) not in taken:
            taken.add((corpus_id, new))
            for table in (documents, sources):
                connection.execute(
                    update(table).filter_by(corpus_id=corpus_id, source=old).values(source=new)
                )
