"""`/api/v2/knowledge`: documents, search and answers."""

from dataclasses import dataclass

from fastapi import Response
from fastapi.sse import format_sse_event
from pydantic_core import to_json

from sourcebook.interfaces.http import bodies
from sourcebook.interfaces.http.error_responses import response_to
from sourcebook.interfaces.http.events import EVENT_STREAM, stream_answer
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.records import (
    Answer,
    BatchResult,
    Document,
    DocumentPage,
    GrepResult,
    PutResult,
    Resolution,
    SearchResult,
    SqlResult,
    Stats,
    TableListing,
    Verdict,
)

PREFIX = "/api/v2/knowledge"
routes = router(PREFIX)

_SCOPING = set(bodies.Scoped.model_fields)


@dataclass(frozen=True)
class DeleteResponse:
    deleted: bool


@dataclass(frozen=True)
class DeletedCount:
    deleted: int


# Routes are tried in order, so the commonest comes first.
@routes.post("/search")
async def search(body: bodies.Search, caller: Requester) -> SearchResult:
    """Rank passages: by BM25, with no model, unless `mode` or `rerank` says otherwise."""
    pool = caller.pools.searching(body.mode, body.rerank)
    return await caller.run(pool, body, lambda book: book.search(**body.arguments()))


@routes.post("/put")
async def put(body: bodies.PutDocument, caller: Requester) -> PutResult:
    """Write a whole document, replacing any with that id."""
    batch = await caller.write(body, lambda book: book.put_many([body.model_dump(exclude=_SCOPING)]))
    return batch.items[0]


@routes.post("/put-batch")
async def put_batch(body: bodies.PutBatch, caller: Requester) -> BatchResult:
    """Write up to 100 documents, all or nothing."""
    return await caller.write(body, lambda book: book.put_many(item.model_dump() for item in body.documents))


@routes.post("/get")
async def get(body: bodies.Get, caller: Requester) -> Document:
    """An absent document has `found` false."""
    return await caller.read(body, lambda book: book.get(body.doc_id, body.include_chunks))


@routes.post("/list")
async def list_documents(caller: Requester, body: bodies.List | None = None) -> DocumentPage:
    """One page of summaries in id order."""
    page = body or bodies.List()
    return await caller.read(
        page, lambda book: book.list(page.prefix or "", page.cursor, page.limit, page.filters)
    )


@routes.post("/delete")
async def delete(body: bodies.Delete, caller: Requester) -> DeleteResponse:
    """`deleted` is false if there was no such document."""
    return DeleteResponse(
        await caller.write(body, lambda book: book.delete(body.doc_id, body.expected_revision))
    )


@routes.post("/delete-prefix")
async def delete_prefix(body: bodies.DeletePrefix, caller: Requester) -> DeletedCount:
    """Delete every document whose id starts with `prefix`, all or nothing."""
    return DeletedCount(await caller.write(body, lambda book: book.delete_prefix(body.prefix)))


@routes.post("/grep")
async def grep(body: bodies.Grep, caller: Requester) -> GrepResult:
    """The lines that match a pattern, each with its citation."""
    return await caller.run(caller.pools.answering, body, lambda book: book.grep(**body.arguments()))


@routes.post("/stats")
async def stats(caller: Requester, body: bodies.Scoped | None = None) -> Stats:
    """The figures of one corpus, and the server's limits."""
    return await caller.read(body or bodies.Scoped(), lambda book: book.stats())


@routes.post("/ask")
async def ask(body: bodies.Ask, caller: Requester) -> Answer:
    """Answer from the documents with citations, or say that they do not."""
    return await caller.run(caller.pools.answering, body, lambda book: book.ask(**body.arguments()))


@routes.post("/ask-stream", response_class=Response, responses=EVENT_STREAM)
async def ask_stream(body: bodies.Ask, caller: Requester) -> Response:
    """As `ask`, in events: `text` for each checked piece, and then `answer` with the whole, or `error`."""
    return await stream_answer(
        lambda on_text: caller.run(
            caller.pools.answering, body, lambda book: book.ask(**body.arguments(), on_text=on_text)
        ),
        _event,
    )


def _event(item: str | Answer | Exception) -> bytes:
    if isinstance(item, Exception):
        return format_sse_event(event="error", data_str=bytes(response_to(item).body).decode())
    return format_sse_event(
        event="text" if isinstance(item, str) else "answer", data_str=to_json(item).decode()
    )


@routes.post("/verify")
async def verify(body: bodies.Verify, caller: Requester) -> Verdict:
    """Check each claim of a draft against the passage it cites."""
    return await caller.run(caller.pools.answering, body, lambda book: book.verify(body.draft, body.evidence))


@routes.post("/tables")
async def tables(caller: Requester, body: bodies.Tables | None = None) -> TableListing:
    """The tables that `sql` can query, with their typed columns and a few values."""
    given = body or bodies.Tables()
    return TableListing(
        await caller.run(caller.pools.answering, given, lambda book: book.tables(given.doc_id))
    )


@routes.post("/sql")
async def sql(body: bodies.Sql, caller: Requester) -> SqlResult:
    """Run a read-only query over the tables."""
    return await caller.run(caller.pools.answering, body, lambda book: book.sql(body.query, body.max_rows))


@routes.post("/resolve")
async def resolve(body: bodies.Resolve, caller: Requester) -> Resolution:
    """Whether a pinned passage still stands, and where."""
    return await caller.read(body, lambda book: book.resolve(body.pin, body.quote))
