"""Download one URL within limits on time, size, redirects and the addresses that may be reached."""

import base64
import codecs
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import httpx

from sourcebook.client.endpoints import tls_context
from sourcebook.errors import FetchError, TooLargeError
from sourcebook.ingest.addresses import (
    Resolver,
    is_public,
    parse_url,
    shown,
    system_resolver,
    with_credentials,
    without_user,
)
from sourcebook.ingest.media import format_of_response, media_type
from sourcebook.readers.encoding import apply_charset
from sourcebook.settings import Settings

USER_AGENT = "Sourcebook"
MAX_REDIRECTS = 10

_MB = 1024 * 1024
# One layer of these expands a network read at most about 1,000 times, so the size cap stays in force.
_CONTENT_ENCODINGS = ("", "identity", "gzip", "deflate")
_WHOLE_DOCUMENT = (httpx.codes.OK, httpx.codes.NON_AUTHORITATIVE_INFORMATION)
_CHALLENGE_HEADERS = ("x-amzn-waf-action", "cf-mitigated")
"""By these AWS WAF and Cloudflare mark an answer as their own check for a browser."""
_BLANK_BYTES = b" \t\r\n\f\0" + codecs.BOM_UTF8 + codecs.BOM_UTF16


@dataclass(frozen=True, slots=True)
class Fetched:
    """A download. `url` is where redirects ended, without a user name; `kind` is its reader format."""

    url: str
    data: bytes
    content_type: str
    kind: str


class StatusError(FetchError):
    """The server answered with something other than the document."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class EmptyError(FetchError):
    """The server answered with no content."""


class _Deadline:
    """Closes a fetch's connections when its time is up. A socket timeout alone restarts with every byte."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(seconds, self._cut)
        self._timer.daemon = True
        self._timer.start()

    def remaining(self) -> float:
        """Return the seconds left, or raise `TimeoutError` if there are none."""
        if self.passed():
            raise TimeoutError
        return max(self._end - time.monotonic(), 0.001)

    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A copy, because starting TLS detaches the original.
            self._sockets.append(info["return_value"].get_extra_info("socket").dup())
            if self.passed():
                self._cut()

    def close(self) -> None:
        self._timer.cancel()
        for connection in self._sockets:
            connection.close()

    def _cut(self) -> None:
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class Fetcher:
    """Fetches http(s) URLs. It connects only to an address it has checked, so it never uses a proxy."""

    def __init__(self, settings: Settings, resolver: Resolver | None = None) -> None:
        self.settings = settings
        self._resolver = resolver or system_resolver
        # Connections are keyed by address here, so a kept one could serve a name it was not verified for.
        self._transport = httpx.HTTPTransport(
            verify=tls_context(), limits=httpx.Limits(max_keepalive_connections=0)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def get(
        self, url: str, *, on_redirect: Callable[[httpx.URL], None] | None = None, kind: str | None = None
    ) -> Fetched:
        """Download a whole document, or raise `FetchError`, `TooLargeError` or `UnsupportedFormatError`.

        `on_redirect` sees each target before it is requested, and may raise. `kind` fixes the format.
        """
        target = parse_url(url)
        with self._within_time(target) as deadline:
            for _ in range(MAX_REDIRECTS + 1):
                with closing(self._send(target, deadline)) as response:
                    if not response.has_redirect_location:
                        return self._download(target, response, kind, deadline)
                    location = response.headers["location"]
                target = with_credentials(parse_url(location, without_user(target)), target)
                if on_redirect:
                    on_redirect(target)
        raise FetchError(
            f"{shown(parse_url(url))} redirects more than {MAX_REDIRECTS} times. Give the page's final URL."
        )

    @contextmanager
    def _within_time(self, url: httpx.URL) -> Iterator[_Deadline]:
        seconds = self.settings.fetch_timeout
        with closing(_Deadline(seconds)) as deadline:
            try:
                yield deadline
            except (httpx.HTTPError, TimeoutError) as error:
                if deadline.passed() or isinstance(error, httpx.TimeoutException):
                    raise FetchError(
                        f"{shown(url)} did not arrive within {seconds:g} s. "
                        "Try again, or raise SOURCEBOOK_FETCH_TIMEOUT."
                    ) from error
                raise FetchError(
                    f"{shown(url)} could not be fetched ({error}). Check the URL and the connection."
                ) from error

    def _addresses(self, url: httpx.URL) -> Sequence[str]:
        unknown = FetchError(f"The host of {shown(url)} was not found. Check the URL and the connection.")
        try:
            addresses = self._resolver(url.raw_host.decode("ascii"))
        except (OSError, UnicodeError) as error:
            raise unknown from error
        if not addresses:
            raise unknown
        if not self.settings.allow_private_urls and not all(map(is_public, addresses)):
            raise FetchError(
                f"{shown(url)} is at a private, loopback or otherwise non-public address. "
                "Set SOURCEBOOK_ALLOW_PRIVATE_URLS=true to allow such addresses."
            )
        return addresses

    def _send(self, url: httpx.URL, deadline: _Deadline) -> httpx.Response:
        *earlier, last = self._addresses(url)
        for address in earlier:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return self._transport.handle_request(_request(url, address, deadline, len(earlier) + 1))
        return self._transport.handle_request(_request(url, last, deadline, 1))

    def _download(
        self, url: httpx.URL, response: httpx.Response, kind: str | None, deadline: _Deadline
    ) -> Fetched:
        _check_is_document(url, response)
        body = cache(lambda: self._body(url, response))
        kind = kind or format_of_response(url, response.headers, body)
        data = body()
        deadline.remaining()  # A body that ends when its connection does looks whole after a cut.
        if not data.strip(_BLANK_BYTES):
            raise _empty(url)
        data = apply_charset(data, kind, response.charset_encoding)
        return Fetched(str(without_user(url)), data, media_type(response.headers), kind)

    def _body(self, url: httpx.URL, response: httpx.Response) -> bytes:
        encoding = response.headers.get("content-encoding", "").lower()
        if encoding not in _CONTENT_ENCODINGS:
            raise FetchError(
                f"{shown(url)} came in the content encoding {encoding!r}, which was not asked for. "
                "Download it and add the file."
            )
        body = bytearray()
        for part in response.iter_bytes():
            body += part
            if len(body) > self.settings.max_doc_mb * _MB:
                raise TooLargeError(
                    f"{shown(url)} is over the limit of {self.settings.max_doc_mb:g} MB. "
                    "Raise SOURCEBOOK_MAX_DOC_MB to read it."
                )
        return bytes(body)


def _check_is_document(url: httpx.URL, response: httpx.Response) -> None:
    """Refuse every answer but the whole document, so that nothing else replaces a stored page."""
    status = response.status_code
    if any(header in response.headers for header in _CHALLENGE_HEADERS):
        advice = "It is a challenge that only a browser can pass. Save the page from one, and add the file."
    elif status in _WHOLE_DOCUMENT:
        return
    elif status == httpx.codes.NO_CONTENT:
        raise _empty(url)
    elif response.is_success:
        advice = (
            "That is not the whole document. Try again later, or save it from a browser and add the file."
        )
    else:
        advice = "Check that it opens in a browser without signing in."
    raise StatusError(
        f"{shown(url)} answered {status} {httpx.codes.get_reason_phrase(status)}. {advice}", status
    )


def _empty(url: httpx.URL) -> EmptyError:
    return EmptyError(f"{shown(url)} answered with no content. Check it in a browser, or try again later.")


def _request(url: httpx.URL, address: str, deadline: _Deadline, candidates: int) -> httpx.Request:
    """Build a request that goes to `address` itself, while the Host header and TLS use the URL's name."""
    headers = {
        "Host": url.netloc.decode(),
        "User-Agent": USER_AGENT,
        "Accept": "*/*",
        "Accept-Encoding": "gzip",
    }
    if url.userinfo:
        headers["Authorization"] = (
            "Basic " + base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        )
    seconds = deadline.remaining()
    extensions = {
        "sni_hostname": url.raw_host.decode("ascii"),
        "timeout": httpx.Timeout(seconds, connect=seconds / candidates).as_dict(),
        "trace": deadline.trace,
    }
    return httpx.Request(
        "GET", url.copy_with(host=address, userinfo=b""), headers=headers, extensions=extensions
    )
