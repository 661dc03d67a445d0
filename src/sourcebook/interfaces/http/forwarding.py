"""In a worker, passes every request but the quick reads on to the server's main process."""

from contextlib import aclosing, suppress
from pathlib import Path

import httpx
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sourcebook.interfaces.http.error_responses import response_to
from sourcebook.interfaces.http.knowledge import PREFIX

_PROBES = {"/healthz", "/metrics"}
_READS = {
    "/api/v2/view/search",
    *(f"{PREFIX}/{name}" for name in ("search", "get", "list", "resolve", "job")),
}
"""They need no large model, and nothing that is in one process's memory."""
_LARGEST_READ_BYTES = 2**16
_OF_ONE_HOP = {b"connection", b"keep-alive", b"transfer-encoding", b"expect", b"upgrade", b"date"}


class ForwardingMiddleware:
    def __init__(self, app: ASGIApp, main_socket: Path) -> None:
        self._app = app
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=16)
        self._main = httpx.AsyncHTTPTransport(uds=str(main_socket), limits=limits, verify=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _PROBES:
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            if await _is_quick_read(request):
                await self._app(scope, _replaying(await request.body(), receive), send)
            else:
                await self._forward(request, send)
        except HTTPException as error:  # The body has passed its size limit.
            await response_to(error, scope["path"])(scope, receive, send)
        except ClientDisconnect:
            return

    async def _forward(self, request: Request, send: Send) -> None:
        scope = request.scope
        target = scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")
        reply = await self._main.handle_async_request(
            httpx.Request(
                request.method,
                "http://localhost",
                headers=[pair for pair in scope["headers"] if pair[0] not in _OF_ONE_HOP],
                content=request.stream(),
                extensions={"target": target},
            )
        )
        async with aclosing(reply):  # When the caller leaves, this tells the main process.
            response = StreamingResponse(reply.aiter_raw(), reply.status_code)
            response.raw_headers = [pair for pair in reply.headers.raw if pair[0] not in _OF_ONE_HOP]
            await response(scope, request.receive, send)


async def _is_quick_read(request: Request) -> bool:
    if request.scope["path"] not in _READS:
        return False
    body = await request.body()
    with suppress(ValueError, AttributeError):  # The main process says what is wrong with it.
        return len(body) <= _LARGEST_READ_BYTES and not from_json(body).get("rerank")
    return False


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again
