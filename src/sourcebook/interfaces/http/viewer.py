"""`/api/v2/view`: what it takes to show a passage to a person."""

from dataclasses import dataclass

from fastapi import Request, Response
from pydantic import Field

from sourcebook.core.viewer.pages import PagePicture
from sourcebook.core.viewer.passage_context import PassageContext
from sourcebook.interfaces.http import bodies
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.interfaces.tenants.tenant import Tenant
from sourcebook.records import SearchResult
from sourcebook.text.query import match_spans

routes = router("/api/v2/view")


class Cited(bodies.Scoped):
    citation: str = Field(examples=["policy:refunds#0"], description="A citation, a pin or a `doc_id`.")
    quote: str | None = Field(default=None, description="The part of the passage to mark.")


class CitedPage(Cited):
    page: int | None = Field(default=None, ge=1, description="Another page of the same document.")


class OriginalBody(bodies.Scoped):
    doc_id: bodies.DocId


class MarkedSearch(bodies.Search):
    collection: str = "documents"


@dataclass(frozen=True)
class MarkedResult:
    """For each hit, where its matched words are, in characters."""

    result: SearchResult
    matches: list[list[tuple[int, int]]]


@routes.post("/search")
async def marked_search(body: MarkedSearch, caller: Requester) -> MarkedResult:
    """A search that counts in the retrieval statistics. `rerank` also flags the weak hits."""

    def search(book: Tenant) -> MarkedResult:
        options = body.arguments("collection", "refresh")
        result = book.collection(body.collection).search(
            **options, assess=body.rerank, refresh=True, log=True
        )
        return MarkedResult(result, [list(match_spans(hit.text, hit.matched_terms)) for hit in result.items])

    return await caller.run(caller.pools.searching(body.mode, body.rerank), body, search)


@routes.post("/passage")
async def passage(body: Cited, caller: Requester) -> PassageContext:
    """A passage within its section, slide or page."""
    return await caller.read(body, lambda book: book.viewer.passage(body.citation, body.quote))


@routes.post("/page")
async def page(body: CitedPage, caller: Requester, request: Request) -> PagePicture:
    """A picture of the page of a PDF or scan, with the boxes of the quote's lines."""
    asked = (request.app.state.workers, body.citation, body.quote, body.page)
    return await caller.run(caller.pools.drawing, body, lambda book: book.viewer.page(*asked))


@routes.post("/original", response_class=Response)
async def original(body: OriginalBody, caller: Requester) -> Response:
    """The bytes that a document was read from."""
    data = await caller.read(body, lambda book: book.original(body.doc_id))
    return Response(
        data, media_type="application/octet-stream", headers={"Content-Disposition": "attachment"}
    )
