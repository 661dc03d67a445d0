"""Sends requests to the server, and raises its failures as the library's own exceptions."""

import asyncio
import json
import math
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from sourcebook import errors
from sourcebook.client.endpoints import connection_options, retry_after
from sourcebook.errors import ConflictError, InvalidArgumentError, ServerError, SourcebookError

T = TypeVar("T")

PREFIX = "/api/v2/"
CONNECT_SECONDS = 10
MAX_CONNECTIONS = 16
LONGEST_WAIT_SECONDS = 10
"""A 429 that asks for a longer wait is raised rather than slept through."""

_ERRORS = {
    kind.code: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, SourcebookError)
}


def web_url(text: str) -> httpx.URL:
    """Parse an http or https URL, and refuse any other."""
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InvalidArgumentError("A URL must start with http:// or https://, as in http://localhost:8080.")
    return url


def bearer(token: str | None) -> dict[str, str]:
    """Return the header for a token, without the line break that one read from a file often ends in."""
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InvalidArgumentError("The token holds characters that no token has. Copy it again.")
    return {"Authorization": f"Bearer {token}"} if token else {}


def http_client(url: httpx.URL, headers: Mapping[str, str], timeout: float) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        headers=headers,
        timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
        **connection_options(url.host),
    )


class Transport:
    """The HTTP connections to one server. Each event loop gets its own, as httpx requires."""

    def __init__(self, url: str, token: str | None, timeout: float, retries: int) -> None:
        self._url, self._headers = web_url(url), bearer(token)
        self.url = str(self._url.copy_with(userinfo=b"")).rstrip("/")
        self._timeout, self._retries = timeout, retries
        self._pools: dict[asyncio.AbstractEventLoop, tuple[httpx.AsyncClient, asyncio.Semaphore]] = {}

    async def call(self, operation: str, body: Mapping[str, Any], result: type[T]) -> T:
        """Post `body` as JSON, without its None values, and parse the reply as `result`."""
        given = {name: value for name, value in body.items() if value is not None}
        try:
            content = json.dumps(given, ensure_ascii=False, allow_nan=False).encode()
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError(f"The arguments must be JSON values: {error}.") from error
        return await self.send(
            operation, result, content=content, headers={"Content-Type": "application/json"}
        )

    async def send(self, operation: str, result: type[T], **request: Any) -> T:
        """Post a request and parse the reply as `result`.

        Only a 429 is retried, because after any other failure a write may have happened.
        """
        response = await self._post(operation, request)
        for _ in range(self._retries):
            if (
                response.status_code != httpx.codes.TOO_MANY_REQUESTS
                or _retry_after(response) > LONGEST_WAIT_SECONDS
            ):
                break
            await asyncio.sleep(_retry_after(response))
            response = await self._post(operation, request)
        if not response.is_success:
            raise self._error(response)
        try:
            parsed: T = _adapter(result).validate_json(response.content)  # type: ignore[arg-type]
        except ValidationError as error:
            raise self._unexpected_reply(response) from error
        return parsed

    async def close(self) -> None:
        if pool := self._pools.pop(asyncio.get_running_loop(), None):
            await pool[0].aclose()

    async def _post(self, operation: str, request: dict[str, Any]) -> httpx.Response:
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            self._pools = {other: pool for other, pool in self._pools.items() if not other.is_closed()}
            http = http_client(self._url, self._headers, self._timeout)
            # Requests queue here: httpx's own queue takes quadratic time.
            self._pools[loop] = http, asyncio.Semaphore(MAX_CONNECTIONS)
        http, slots = self._pools[loop]
        try:
            async with slots:
                return await http.post(str(self._url).rstrip("/") + PREFIX + operation, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise ServerError(
                f"Cannot reach {self.url} ({error!r}). Check the URL, and that `sourcebook serve` is running."
            ) from error
        except httpx.HTTPError as error:
            raise ServerError(
                f"{self.url} gave no answer to {operation} ({error!r}). A write may still have happened; "
                "`expected_revision` makes it safe to repeat."
            ) from error

    def _error(self, response: httpx.Response) -> SourcebookError:
        try:
            error = response.json()["error"]
            if error["code"] == ConflictError.code:
                return ConflictError(error["doc_id"], error["current_revision"], error["expected_revision"])
            if error["code"] == errors.RateLimitError.code:
                return errors.RateLimitError(error["message"], _retry_after(response))
            return error_of(error["code"], error["message"])
        except (ValueError, KeyError, TypeError):
            return self._unexpected_reply(response)

    def _unexpected_reply(self, response: httpx.Response) -> ServerError:
        return ServerError(
            f"{self.url} answered {response.status_code}, but not as a Sourcebook server does. "
            "Check the URL, and any proxy on the way."
        )


def error_of(code: str, message: str) -> SourcebookError:
    """Return the exception that an error code of the server stands for."""
    error = _ERRORS.get(code, SourcebookError)(message)
    error.code = code
    return error


def _retry_after(response: httpx.Response) -> int:
    asked = retry_after(response.headers)
    return 1 if asked is None else math.ceil(asked)


_adapter = cache(TypeAdapter)
