"""The catalog's vectors: one for each model and text in a namespace, however many chunks share it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import bindparam, delete, exists, func, insert, select, update

from sourcebook.backends.store.database import batches, lock
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.schema import chunks, documents, embedding_models, vectors
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.backends.store.writer import Writer
from sourcebook.text.passages import condensed_text, model_text

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Matrix = NDArray[np.float32]

IdRange = tuple[int, int]
"""The first and last of a run of chunk ids."""

_ROWS_A_FETCH = 4096
_IS_PENDING = (chunks.c.vector_id.is_(None), chunks.c.corpus_id == bindparam("corpus"))
_PENDING = select(*chunks.c["id", "document_id"]).where(*_IS_PENDING)
_PENDING_COUNT = PreparedQuery(select(func.count()).where(*_IS_PENDING))
_PENDING_COUNT_IN = PreparedQuery(
    select(func.count()).where(*_IS_PENDING, chunks.c.id.between(bindparam("first"), bindparam("last")))
)
_STORED = select(chunks.c.id, vectors.c.vector).join(vectors, vectors.c.id == chunks.c.vector_id)
_STORED_BY_ID = PreparedQuery(_STORED, chunks.c.id)
_WITH_PLACES = PreparedQuery(
    _STORED.add_columns(documents.c.doc_id, *chunks.c["ordinal", "is_contents"]).join(
        documents, documents.c.id == chunks.c.document_id
    ),
    chunks.c.id,
)
_AFTER = (chunks.c.corpus_id == bindparam("corpus"), chunks.c.id > bindparam("after"))
_STORED_AFTER = _STORED.where(*_AFTER).order_by(chunks.c.id).execution_options(stream_results=True)
_COUNT_AFTER = PreparedQuery(select(func.count()).where(*_AFTER))
_EXISTING = PreparedQuery(select(chunks.c.id).where(chunks.c.corpus_id == bindparam("corpus")), chunks.c.id)


class Batch(NamedTuple):
    """Chunks as a vector index takes them."""

    ids: Sequence[int]
    documents: Sequence[int]
    facets: Sequence[str]
    are_contents: Sequence[bool]
    matrix: "Matrix"


class Backlog(NamedTuple):
    """The chunks of some documents that have no vector."""

    size: int = 0
    share: float = 0.0
    """Of all the chunks of those documents."""
    span: IdRange | None = None
    """Their ids lie within it. None stands for the whole corpus."""


def pending_count(view: View, span: IdRange | None = None) -> int:
    if span:
        return int(_PENDING_COUNT_IN.first(view.connection, corpus=view.id, first=span[0], last=span[1])[0])
    return int(_PENDING_COUNT.first(view.connection, corpus=view.id)[0])


def backlog_of(view: View, document_ids: frozenset[int] | None) -> Backlog:
    """Describe what is pending in the documents with these row ids. None stands for all of them."""
    if document_ids is None:
        count = pending_count(view)
        return Backlog(count, count and count / view.chunk_count)
    rows = view.connection.execute(_PENDING, {"corpus": view.id})
    if not (ids := [chunk_id for chunk_id, document in rows if document in document_ids]):
        return Backlog()
    sums = (select(func.sum(documents.c.chunks)).where(documents.c.id.in_(b)) for b in batches(document_ids))
    total = sum(int(view.connection.scalar(query) or 0) for query in sums)
    return Backlog(len(ids), len(ids) / total, (min(ids), max(ids)))


def pending_in_focus(view: View) -> int:
    """Return how many chunks of the documents that the view shows have no vector."""
    return pending_count(view) and backlog_of(view, view.document_ids(None, None)).size


def pending_span(view: View, doc_ids: list[str]) -> IdRange | None:
    """Return the range of chunk ids that covers all the pending chunks of these documents."""
    theirs = select(documents.c.id).where(documents.c.corpus_id == view.id, documents.c.doc_id.in_(doc_ids))
    rows = view.connection.execute(
        select(*chunks.c["id", "vector_id"]).where(chunks.c.document_id.in_(theirs))
    )
    ids = [row.id for row in rows if row.vector_id is None]
    return (min(ids), max(ids)) if ids else None


def first_pending_id(view: View) -> int | None:
    query = select(func.min(chunks.c.id)).where(*_IS_PENDING)
    first: int | None = view.connection.scalar(query, {"corpus": view.id})
    return first


def pending(
    view: View, fingerprint: str, limit: int, span: IdRange | None, *, condensed: bool
) -> tuple[list[int], dict[bytes, str]]:
    """Return the oldest chunks that lack a vector, and by hash those of their texts that are new to the
    model.
    """
    query = select(*chunks.c["id", "text_hash", "headings", "text"], documents.c.stated_title)
    query = query.join(documents, documents.c.id == chunks.c.document_id).where(*_IS_PENDING)
    if span:
        query = query.where(chunks.c.id.between(*span))
    rows = view.connection.execute(query.order_by(chunks.c.id).limit(limit), {"corpus": view.id}).all()
    # By fingerprint, since a new corpus has no model yet and its namespace may have the vectors.
    model = select(embedding_models.c.id).where(embedding_models.c.fingerprint == fingerprint)
    known = set(
        view.connection.scalars(
            select(vectors.c.text_hash).where(
                vectors.c.namespace == view.key.namespace,
                vectors.c.model_id == model.scalar_subquery(),
                vectors.c.text_hash.in_([row.text_hash for row in rows]),
            )
        )
    )
    text_of = condensed_text if condensed else model_text
    texts = {
        r.text_hash: text_of(r.stated_title, r.headings, r.text) for r in rows if r.text_hash not in known
    }
    return [row.id for row in rows], texts


def attach(writer: Writer, chunk_ids: list[int], made: Mapping[bytes, bytes]) -> None:
    """Store new vectors and link the chunks. Text deleted while it was being embedded leaves no vector."""
    key = {"namespace": writer.key.namespace, "model_id": writer.model_id}
    alive = set(writer.connection.scalars(select(chunks.c.text_hash).where(chunks.c.id.in_(chunk_ids))))
    known = select(vectors.c.text_hash).filter_by(**key).where(vectors.c.text_hash.in_(made))
    if new := (made.keys() & alive) - set(writer.connection.scalars(known)):
        rows = [key | {"text_hash": text_hash, "vector": made[text_hash]} for text_hash in new]
        writer.connection.execute(insert(vectors), rows)
    match = select(vectors.c.id).filter_by(**key).where(vectors.c.text_hash == chunks.c.text_hash)
    writer.connection.execute(
        update(chunks).where(chunks.c.id.in_(chunk_ids)).values(vector_id=match.scalar_subquery())
    )


def model_id(writer: Writer, name: str, fingerprint: str) -> int:
    """Return the model's id, recording the model if it is new."""
    lock(writer.connection, "embedding models")
    known = select(embedding_models.c.id).where(embedding_models.c.fingerprint == fingerprint)
    new = insert(embedding_models).values(name=name, fingerprint=fingerprint).returning(embedding_models.c.id)
    return int(writer.connection.scalar(known) or writer.connection.execute(new).scalar_one())


def adopt_model(writer: Writer, name: str, fingerprint: str) -> None:
    """Make every chunk pending under another model. The old vectors stay until `drop_unused`."""
    writer.model_id = model_id(writer, name, fingerprint)
    linked = (chunks.c.corpus_id == writer.id, chunks.c.vector_id.is_not(None))
    writer.connection.execute(update(chunks).where(*linked).values(vector_id=None))


def drop_unused(writer: Writer, keep_model: str) -> None:
    """Delete the vectors that no chunk links to, except a chunk's from the model of this name."""
    own = vectors.c.namespace == writer.key.namespace
    linked = vectors.alias()
    texts = select(linked.c.text_hash).join(chunks, chunks.c.vector_id == linked.c.id)
    models = select(embedding_models.c.id).where(embedding_models.c.name == keep_model)
    is_kept = vectors.c.model_id.in_(models) & vectors.c.text_hash.in_(
        texts.where(linked.c.namespace == writer.key.namespace)
    )
    unused = ~exists().where(chunks.c.vector_id == vectors.c.id)
    writer.connection.execute(delete(vectors).where(own, unused, ~is_kept))


def count_after(view: View, after: int) -> int:
    def count(_since: int, _old: int | None) -> tuple[int, int]:
        return int(_COUNT_AFTER.first(view.connection, corpus=view.id, after=after)[0]), 1

    return view.derived(("chunks after", after), count)


def count_to(view: View, last_id: int) -> int:
    return view.chunk_count - count_after(view, last_id)


def existing(view: View, ids: Iterable[int]) -> list[int]:
    """Return those of the chunks that have not been deleted."""
    return [at for (at,) in _EXISTING.of(view.connection, ids, corpus=view.id)]


def ready_after(view: View, after: int) -> Iterator[Batch]:
    """Yield the chunks with ids above `after`, in order, up to the first that still lacks its vector."""
    query = _STORED_AFTER.add_columns(*chunks.c["document_id", "facets", "is_contents"])
    if stop := first_pending_id(view):
        query = query.where(chunks.c.id < stop)
    with view.connection.execute(query, {"corpus": view.id, "after": after}) as found:
        for rows in found.partitions(_ROWS_A_FETCH):
            ids, blobs, document_ids, facets, are_contents = zip(*rows, strict=True)
            yield Batch(ids, document_ids, facets, are_contents, matrix_of(blobs))


def with_places(view: View, ids: Iterable[int]) -> list[AnyRow]:
    """Return the vector, the place and `is_contents` of those of the chunks that exist and have a vector."""
    return _WITH_PLACES.of(view.connection, ids)


def stored(view: View, ids: Iterable[int]) -> Iterator[tuple[list[int], "Matrix"]]:
    """Yield the vectors of those of the chunks that still exist and have one."""
    for batch in batches(ids):
        if rows := _STORED_BY_ID.of(view.connection, batch):
            yield [row[0] for row in rows], matrix_of([row[1] for row in rows])


def matrix_of(blobs: Collection[bytes]) -> "Matrix":
    import numpy as np

    return np.frombuffer(b"".join(blobs), dtype="<f4").reshape(len(blobs), -1)
