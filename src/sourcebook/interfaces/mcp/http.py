"""Streamable HTTP: an endpoint for another server to route to, and a loopback server of its own."""

import math
import socket
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager

import anyio
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_REQUEST
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sourcebook.errors import ForbiddenError, SourcebookError
from sourcebook.interfaces.mcp import toolsets
from sourcebook.interfaces.mcp.caller import Call, Caller
from sourcebook.interfaces.mcp.install import HTTP_PATH, LOOPBACK
from sourcebook.interfaces.mcp.server import build_server
from sourcebook.interfaces.sockets import is_proxied

SHUTDOWN_SECONDS = 2

_HOSTS = [name + port for name in (LOOPBACK, "localhost", "[::1]") for port in ("", ":*")]
_LOOPBACK_ONLY = TransportSecuritySettings(
    allowed_hosts=_HOSTS, allowed_origins=[f"http://{host}" for host in _HOSTS]
)


class Endpoint:
    """An ASGI app for `Route("/mcp", endpoint)`. The host's lifespan must hold `run()` open."""

    def __init__(self, manager: StreamableHTTPSessionManager) -> None:
        self._manager = manager

    def run(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._manager.handle_request(scope, receive, send)


class _WhileOpen:
    """Guards an endpoint that asks for no token, so that it is no way into a store that requires one."""

    def __init__(self, endpoint: Endpoint, caller: Caller) -> None:
        self._endpoint, self._caller = endpoint, caller

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await anyio.to_thread.run_sync(self._check, scope)
        except SourcebookError as error:
            status = 403 if isinstance(error, ForbiddenError) else 503
            body = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": str(error)}}
            await JSONResponse(body, status)(scope, receive, send)
        else:
            await self._endpoint(scope, receive, send)

    def _check(self, scope: Scope) -> None:
        if is_proxied(scope):
            raise ForbiddenError(
                "`sourcebook mcp --transport http` takes no token, so it refuses what may have come through "
                "a proxy: a forwarding header, or HTTP/1.0. Use the /mcp of `sourcebook serve` with a token."
            )
        if self._caller.has_store() and Call(self._caller, None).local_book.tokens.required():
            raise ForbiddenError(
                "This store requires a token, and `sourcebook mcp --transport http` takes none. Use stdio "
                "or the /mcp of `sourcebook serve`, or revoke every token and run `sourcebook token disable`."
            )


def http_endpoint(
    caller_of: Callable[[Request], Caller],
    tool_sets: Sequence[str] = toolsets.DEFAULT,
    *,
    max_doc_mb: float = 100,
    max_waiting: float = math.inf,
    loopback_only: bool = False,
) -> Endpoint:
    """Return a stateless endpoint, in which each request has only the rights that `caller_of` gives it.

    `caller_of` runs on the event loop, so it must be quick. Authentication is the host's job, and so is
    checking `Host` and `Origin` unless `loopback_only` is set.
    """
    return Endpoint(
        StreamableHTTPSessionManager(
            build_server(caller_of, tool_sets, max_waiting),
            stateless=True,
            security_settings=_LOOPBACK_ONLY if loopback_only else None,
            max_request_body_size=int(largest_message_mb(max_doc_mb) * 2**20),
        )
    )


def largest_message_mb(max_doc_mb: float) -> float:
    """Return a size that holds the largest document in base64, and the message around it."""
    return max_doc_mb * 1.5 + 1


def loopback_app(caller: Caller, tool_sets: Sequence[str]) -> Starlette:
    """Return an application that gives every request from this machine the rights of `caller`."""
    endpoint = http_endpoint(
        lambda _: caller, tool_sets, max_doc_mb=caller.settings.max_doc_mb, loopback_only=True
    )
    return Starlette(
        routes=[Route(HTTP_PATH, _WhileOpen(endpoint, caller))], lifespan=lambda _: endpoint.run()
    )


def serve_loopback(caller: Caller, tool_sets: Sequence[str], listener: socket.socket) -> None:
    """Serve on `listener` until the user interrupts."""
    app = loopback_app(caller, tool_sets)
    config = uvicorn.Config(
        app, log_level="warning", use_colors=False, timeout_graceful_shutdown=SHUTDOWN_SECONDS
    )
    uvicorn.Server(config).run([listener])
