"""Checks each request's origin, token, rate and size before its body is read."""

import ipaddress
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sourcebook.backends.models.scheduler import requester
from sourcebook.core.sanitizer import hide_server_failure
from sourcebook.errors import ForbiddenError, SourcebookError, UnauthorizedError
from sourcebook.interfaces.http.error_responses import response_to
from sourcebook.interfaces.http.ingest import UPLOAD_PATH
from sourcebook.interfaces.http.rate_limit import RateLimit
from sourcebook.interfaces.http.site import is_page
from sourcebook.interfaces.mcp.http import largest_message_mb
from sourcebook.interfaces.sockets import is_proxied
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.host import Host
from sourcebook.interfaces.thread_pool import ThreadPool

PUBLIC_PATHS = ("/healthz", "/metrics", "/openapi.json")
MCP_PATH = "/mcp"

_MB = 2**20

T = TypeVar("T")


def is_loopback(host: str | None) -> bool:
    """Judge a host by its spelling alone, since DNS rebinding makes a foreign name resolve to loopback."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class AdmissionMiddleware:
    """Authenticates every request to a path that is not public, and puts its tenant in the state."""

    def __init__(self, app: ASGIApp, host: Host, rate_limit: RateLimit) -> None:
        self._app, self._host, self._rate_limit = app, host, rate_limit
        self._pool = ThreadPool(1)
        settings = host.settings
        self._json_limit = (settings.max_body_mb, "SOURCEBOOK_MAX_BODY_MB")
        self._file_limits = {
            UPLOAD_PATH: (settings.max_doc_mb + 1, "SOURCEBOOK_MAX_DOC_MB"),  # With a form around it.
            MCP_PATH: (largest_message_mb(settings.max_doc_mb), "SOURCEBOOK_MAX_DOC_MB"),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            if scope.get("client"):  # Or else it comes from a worker, which has counted it.
                self._host.throttle.count_request()
            headers = Headers(scope=scope)
            try:
                await self._admit(scope, headers)
                receive = self._with_size_limit(scope["path"], headers, receive)
            except (SourcebookError, HTTPException) as error:
                refusal = hide_server_failure(error) if isinstance(error, SourcebookError) else error
                await response_to(refusal, scope["path"])(scope, receive, send)
                return
        await self._app(scope, receive, send)

    async def _admit(self, scope: Scope, headers: Headers) -> None:
        # A link from another site may open the app, whose own requests are then same-origin.
        if headers.get("sec-fetch-site") in ("cross-site", "same-site") and scope["path"] != "/":
            raise ForbiddenError("A page on another site cannot call this server.")
        if scope["path"] in PUBLIC_PATHS or is_page(scope["path"]):
            if _is_foreign(headers) and not await self._look_up(self._host.requires_token):
                raise _foreign()
            return
        token = await self._look_up(lambda: self._host.authenticate(_bearer(headers)))
        if token is not LOCAL:
            self._rate_limit.count(token.id)
        elif _is_foreign(headers):
            raise _foreign()
        elif is_proxied(scope):
            raise ForbiddenError(
                "This server has no tokens, so it refuses what may have come through a proxy: a forwarding "
                "header, or HTTP/1.0. Call it directly, or run `sourcebook token create NAMESPACE`."
            )
        requester.set(token.namespace)
        scope.setdefault("state", {})["tenant"] = self._host.tenant(token)

    async def _look_up(self, read: Callable[[], T]) -> T:
        """Reading one row of a local catalog waits for nothing, and costs less than a thread would."""
        return await self._pool.run(read) if self._host.settings.database_url else read()

    def _with_size_limit(self, path: str, headers: Headers, receive: Receive) -> Receive:
        """Refuse too large a stated length at once, and any other body as soon as it passes the limit."""
        megabytes, setting = self._file_limits.get(path, self._json_limit)
        received = 0

        def check(size: int) -> None:
            if size > megabytes * _MB:
                advice = f"Send less at a time, or have the operator raise {setting}."
                raise HTTPException(413, f"The body is over the limit of {megabytes:g} MB. {advice}")

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        check(int(headers.get("content-length", 0)))
        return receive_within_limit


def _bearer(headers: Headers) -> str | None:
    if "authorization" not in headers:
        return None
    scheme, _, secret = headers["authorization"].partition(" ")
    if scheme.lower() != "bearer":
        raise UnauthorizedError("Send the token as `Authorization: Bearer TOKEN`.")
    return secret.strip() or None  # A chat app sends this when its key is left empty.


def _is_foreign(headers: Headers) -> bool:
    """Return whether a web page elsewhere may be behind the request, through a local user's browser."""
    try:
        host = urlsplit(f"//{headers.get('host', '')}")
        origin = urlsplit(headers["origin"]) if "origin" in headers else host
        return not is_loopback(host.hostname) or origin.netloc.lower() != host.netloc.lower()
    except ValueError:
        return True


def _foreign() -> ForbiddenError:
    return ForbiddenError(
        "This server has no tokens, so it refuses a foreign Host or Origin. "
        "Call it as localhost, or run `sourcebook token create NAMESPACE`."
    )
