"""`/api/v2/vectors`: vectors that the caller supplies."""

from dataclasses import dataclass

from sourcebook.interfaces.http import bodies
from sourcebook.interfaces.http.knowledge import DeleteResponse
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.records import SearchResult, StoredVector, VectorMatch
from sourcebook.search.request import Within

routes = router("/api/v2/vectors")


@dataclass(frozen=True)
class Stored:
    stored: int


@dataclass(frozen=True)
class FoundVector:
    item: StoredVector | None


@dataclass(frozen=True)
class VectorMatches:
    items: list[VectorMatch]


@routes.post("/set")
async def set_vector(body: bodies.SetVector, caller: Requester) -> Stored:
    """Store a vector, replacing any with that key."""
    await caller.write(body, lambda book: book.vectors.set(body.key, body.vector, body.metadata))
    return Stored(1)


@routes.post("/get")
async def get_vector(body: bodies.VectorKey, caller: Requester) -> FoundVector:
    """`item` is null for an absent key."""
    return FoundVector(await caller.read(body, lambda book: book.vectors.get(body.key)))


@routes.post("/delete")
async def delete_vector(body: bodies.VectorKey, caller: Requester) -> DeleteResponse:
    """`deleted` is false for an absent key."""
    return DeleteResponse(await caller.write(body, lambda book: book.vectors.delete(body.key)))


@routes.post("/search")
async def search_vectors(body: bodies.SearchVectors, caller: Requester) -> VectorMatches:
    """The nearest vectors by cosine."""
    query = (body.vector, body.top_k, body.filters, body.prefix)
    return VectorMatches(
        await caller.run(caller.pools.scanning, body, lambda book: book.vectors.search(*query))
    )


@routes.post("/set-passages")
async def set_passages(body: bodies.SetPassages, caller: Requester) -> Stored:
    """Give vectors to a run of one revision's passages. They are deleted with that revision."""
    vectors = dict(enumerate(body.vectors, body.first_ordinal))
    document = (body.index, body.model, body.doc_id, body.revision)
    await caller.write(body, lambda book: book.vectors.set_passages(*document, vectors))
    return Stored(len(vectors))


@routes.post("/search-passages")
async def search_passages(body: bodies.SearchPassages, caller: Requester) -> SearchResult:
    """The passages whose vectors in `index` are nearest."""
    query = (body.index, body.model, body.vector, body.top_k, Within(body.filters, body.doc_id))
    return await caller.run(caller.pools.scanning, body, lambda book: book.vectors.search_passages(*query))
