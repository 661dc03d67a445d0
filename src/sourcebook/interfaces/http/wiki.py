"""`/api/v2/wiki`: the operator reads, compiles and reviews the vault. Replies are in camelCase."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from sourcebook.interfaces.http.bodies import Body
from sourcebook.interfaces.http.operator_access import Operator
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.text.limits import LIMITS
from sourcebook.vault.compiler.approvals import ReviewResult, review_decision
from sourcebook.vault.compiler.pipeline import CompileResult, compile_vault
from sourcebook.vault.graph.scenes import Scene, scene_of
from sourcebook.vault.wiki import page_views
from sourcebook.vault.wiki.page_search import MAX_RESULTS, PageHit, search_pages

routes = router("/api/v2/wiki")


class PagePath(Body):
    path: str = Field(examples=["index.md"])


class PageQuery(Body):
    query: str


class GraphBody(Body):
    focus: str | None = Field(default=None, description="A community's id, or a node's id or label.")
    offset: int = Field(default=0, ge=0)


class CompileBody(Body):
    approve: bool = Field(default=False, description="Stage the changes for review.")


class ApprovalBody(Body):
    approval_id: str
    offset: int = Field(default=0, ge=0)
    limit: int = Field(default=20, ge=1, le=LIMITS["list_limit"])


class ReviewBody(Body):
    approval_id: str
    decision: Literal["accept", "reject"]
    targets: list[str] | None = Field(default=None, description="Page ids; all that are pending by default.")


@dataclass(frozen=True)
class PageHits:
    items: list[PageHit]


@routes.post("/state")
async def wiki_state(operator: Operator, caller: Requester) -> page_views.WikiState:
    """Whether there is a wiki, and its bundles of staged changes."""
    return await caller.pools.vault.run(lambda: page_views.wiki_state(operator.vault))


@routes.post("/page")
async def wiki_page(operator: Operator, body: PagePath, caller: Requester) -> page_views.PageView:
    """A page as a tree of elements, with the pages that link to it."""
    return await caller.pools.vault.run(lambda: page_views.view_page(operator.vault, body.path))


@routes.post("/search")
async def wiki_search(operator: Operator, body: PageQuery, caller: Requester) -> PageHits:
    """The pages that match."""
    return PageHits(
        await caller.pools.vault.run(lambda: search_pages(operator.vault, body.query, MAX_RESULTS))
    )


@routes.post("/graph")
async def wiki_graph(operator: Operator, body: GraphBody, caller: Requester) -> Scene:
    """A screenful of the graph, laid out."""
    return await caller.pools.vault.run(
        lambda: scene_of(page_views.index_of(operator.vault), **body.model_dump())
    )


@routes.post("/compile")
async def wiki_compile(operator: Operator, body: CompileBody, caller: Requester) -> CompileResult:
    """Bring the wiki in step with the store."""
    return await caller.pools.vault.run(lambda: compile_vault(operator.vault, body.approve))


@routes.post("/approval")
async def wiki_approval(operator: Operator, body: ApprovalBody, caller: Requester) -> page_views.BundleView:
    """Staged changes, with their diffs."""
    return await caller.pools.vault.run(lambda: page_views.review_of(operator.vault, **body.model_dump()))


@routes.post("/review")
async def wiki_review(operator: Operator, body: ReviewBody, caller: Requester) -> ReviewResult:
    """Accept or reject staged changes."""
    return await caller.pools.vault.run(lambda: review_decision(operator.vault, **body.model_dump()))
