"""What the API's routes share: parsing JSON, and calling the caller's tenant in a thread pool."""

from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from sourcebook.errors import InvalidArgumentError
from sourcebook.interfaces.http import error_responses
from sourcebook.interfaces.http.bodies import Scoped
from sourcebook.interfaces.http.thread_pools import ThreadPools
from sourcebook.interfaces.tenants.tenant import Tenant
from sourcebook.interfaces.thread_pool import ThreadPool
from sourcebook.records import SCOPE_OWNERS

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class RequestContext:
    """Runs a request's work on the corpus that its body names, off the event loop."""

    tenant: Tenant
    pools: ThreadPools

    async def run(self, pool: ThreadPool, body: Scoped, work: Callable[[Tenant], T]) -> T:
        return await pool.run(partial(work, self._corpus_of(body)))

    async def read(self, body: Scoped, work: Callable[[Tenant], T]) -> T:
        return await self.run(self.pools.reading, body, work)

    async def write(self, body: Scoped, work: Callable[[Tenant], T]) -> T:
        return await self.run(self.pools.writing, body, work)

    def _corpus_of(self, body: Scoped) -> Tenant:
        owners = {owner: getattr(body, owner) for owner in SCOPE_OWNERS.values()}
        if body.scope is not None:
            return self.tenant.scope(body.scope, **owners)
        for scope, owner in SCOPE_OWNERS.items():
            # Guessing `global` would show one session's documents to every other.
            if owners[owner] is not None:
                raise InvalidArgumentError(f'`{owner}` needs a `scope`. Add "scope": "{scope}".')
        return self.tenant


async def _request_context(request: Request) -> RequestContext:
    return RequestContext(request.state.tenant, request.app.state.pools)


Requester = Annotated[RequestContext, Depends(_request_context)]


class _JsonRequest(Request):
    async def json(self) -> Any:
        """Parse the body. Unlike `json.loads`, this bounds nesting and refuses NaN and broken Unicode."""
        try:
            return from_json((await self.body()).removeprefix(BOM_UTF8), allow_inf_nan=False)
        except ValueError as error:
            if "recursion limit" in str(error):
                raise HTTPException(413, "The body is nested too deeply. Flatten it.") from error
            raise HTTPException(400, f"The body is not valid JSON: {error}.") from error


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json


def router(prefix: str) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        route_class=_JsonRoute,
        responses=error_responses.OPENAPI_RESPONSES,
        tags=[prefix.rpartition("/")[2]],
        generate_unique_id_function=lambda route: route.name,
    )
