"""Download one URL within limits on time, size, redirects and the addresses that may be reached."""

import base64
import codecs
import json
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, Self

import httpx

from sourcebook.client.endpoints import retry_after, tls_context
from sourcebook.errors import FetchError, TooLargeError
from sourcebook.ingest.addresses import (
    Resolver,
    UnavailableError,
    checked_addresses,
    parse_url,
    shown,
    with_credentials,
    without_user,
)
from sourcebook.ingest.media import format_of_response, media_type
from sourcebook.ingest.page_links import HTML_KINDS, refresh_target
from sourcebook.readers.encoding import apply_charset
from sourcebook.settings import Settings

USER_AGENT = "Sourcebook"
MAX_REDIRECTS = 10
RETRY_SECONDS = (1.0, 4.0)
"""The pauses after a 429 that does not say how long to wait."""
MAX_WAIT_SECONDS = 60

_MB = 1024 * 1024
# One layer of these expands a network read at most about 1,000 times, so the size cap stays in force.
_CONTENT_ENCODINGS = ("", "identity", "gzip", "deflate")
_WHOLE_DOCUMENT = (httpx.codes.OK, httpx.codes.NON_AUTHORITATIVE_INFORMATION)
_PERMANENT_REDIRECTS = (httpx.codes.MOVED_PERMANENTLY, httpx.codes.PERMANENT_REDIRECT)
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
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
    version: str | None = None
    """The headers that ask whether it has changed, as JSON. If it has not, there is no `data`."""
    modified: str | None = None


class StatusError(FetchError):
    """The server answered with something other than the document."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class _BusyError(UnavailableError):
    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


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
        self._resolver, self._cookies = resolver, httpx.Cookies()
        # Connections are keyed by address here, so a kept one could serve a name it was not verified for.
        self._transport = httpx.HTTPTransport(
            verify=tls_context(), limits=httpx.Limits(max_keepalive_connections=0)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def get(
        self,
        url: str,
        *,
        on_redirect: Callable[[httpx.URL, bool], None] | None = None,
        held: Callable[[httpx.URL], str | None] | None = None,
        kind: str | None = None,
    ) -> Fetched:
        """Download a whole document, or raise `FetchError`, `TooLargeError` or `UnsupportedFormatError`.

        `on_redirect` sees each target before it is requested, and whether the move is permanent. It may
        raise. `held` gives the version that the caller has of a URL. `kind` fixes the format.
        """
        for pause in RETRY_SECONDS:
            try:
                return self._follow(parse_url(url), on_redirect, held, kind)
            except _BusyError as busy:
                if (busy.seconds or 0) > MAX_WAIT_SECONDS:
                    raise
                time.sleep(pause if busy.seconds is None else busy.seconds)
        return self._follow(parse_url(url), on_redirect, held, kind)

    def _follow(
        self,
        start: httpx.URL,
        on_redirect: Callable[[httpx.URL, bool], None] | None,
        held: Callable[[httpx.URL], str | None] | None,
        kind: str | None,
    ) -> Fetched:
        target, passed = start, {without_user(start)}
        with self._within_time(start) as deadline:
            for _ in range(MAX_REDIRECTS + 1):
                plain, version = without_user(target), held(target) if held else None
                with closing(self._send(target, version, deadline)) as response:
                    if version and response.status_code == httpx.codes.NOT_MODIFIED:
                        return Fetched(str(plain), b"", "", "", version)
                    if response.has_redirect_location:
                        moved = parse_url(response.headers["location"], plain)
                        is_permanent = response.status_code in _PERMANENT_REDIRECTS
                    else:
                        page = self._download(target, response, kind, deadline)
                        stated = page.kind in HTML_KINDS and refresh_target(page.data, plain, self.settings)
                        if not stated:
                            return page
                        moved, is_permanent = stated, True
                target = with_credentials(moved, target)
                if on_redirect and moved not in passed:  # A server may send us back, with a cookie.
                    on_redirect(target, is_permanent)
                passed.add(moved)
        raise FetchError(
            f"{shown(start)} redirects more than {MAX_REDIRECTS} times. Give the page's final URL."
        )

    @contextmanager
    def _within_time(self, url: httpx.URL) -> Iterator[_Deadline]:
        seconds = self.settings.fetch_timeout
        with closing(_Deadline(seconds)) as deadline:
            try:
                yield deadline
            except (httpx.HTTPError, TimeoutError) as error:
                if deadline.passed() or isinstance(error, httpx.TimeoutException):
                    raise UnavailableError(
                        f"{shown(url)} did not arrive within {seconds:g} s. "
                        "Try again, or raise SOURCEBOOK_FETCH_TIMEOUT."
                    ) from error
                raise UnavailableError(
                    f"{shown(url)} could not be fetched ({error}). Check the URL and the connection."
                ) from error

    def _send(self, url: httpx.URL, version: str | None, deadline: _Deadline) -> httpx.Response:
        # Cookies go by the URL's name, and the connection by its address.
        named = httpx.Request("GET", without_user(url), headers=json.loads(version) if version else None)
        self._cookies.set_cookie_header(named)

        def send(address: str, candidates: int) -> httpx.Response:
            response = self._transport.handle_request(
                _request(url, named.headers, address, deadline, candidates)
            )
            response.request = named
            self._cookies.extract_cookies(response)
            return response

        *earlier, last = checked_addresses(
            url.raw_host.decode("ascii"), shown(url), self.settings, self._resolver
        )
        for address in earlier:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return send(address, len(earlier) + 1)
        return send(last, 1)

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
        return Fetched(
            str(without_user(url)),
            data,
            media_type(response.headers),
            kind,
            _version(response),
            _modified(response),
        )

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
    status, wait = response.status_code, retry_after(response.headers)
    answered = f"{shown(url)} answered {status} {httpx.codes.get_reason_phrase(status)}."
    if any(header in response.headers for header in _CHALLENGE_HEADERS):
        advice = "It is a challenge that only a browser can pass. Save the page from one, and add the file."
    elif status in _WHOLE_DOCUMENT:
        return
    elif status == httpx.codes.NO_CONTENT:
        raise _empty(url)
    elif status == httpx.codes.TOO_MANY_REQUESTS or (response.is_server_error and wait is not None):
        raise _BusyError(f"{answered} It is busy, or limits how fast it may be read. Try again later.", wait)
    elif response.is_server_error or status == httpx.codes.REQUEST_TIMEOUT:
        raise UnavailableError(f"{answered} Try again later.")
    elif response.is_success:
        advice = (
            "That is not the whole document. Try again later, or save it from a browser and add the file."
        )
    else:
        advice = "Check that it opens in a browser without signing in."
    raise StatusError(f"{answered} {advice}", status)


def _version(response: httpx.Response) -> str | None:
    given = {
        ask: value
        for name, ask in _CONDITIONS.items()
        if (value := response.headers.get(name, "")).isascii() and value
    }
    # Another edit in the same second would keep the date.
    if response.headers.get("last-modified") == response.headers.get("date"):
        given.pop(_CONDITIONS["last-modified"], None)
    return json.dumps(given) if given else None


def _modified(response: httpx.Response) -> str | None:
    with suppress(KeyError, ValueError, OverflowError):
        moment = parsedate_to_datetime(response.headers["last-modified"])
        return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()
    return None


def _empty(url: httpx.URL) -> EmptyError:
    return EmptyError(f"{shown(url)} answered with no content. Check it in a browser, or try again later.")


def _request(
    url: httpx.URL, given: httpx.Headers, address: str, deadline: _Deadline, candidates: int
) -> httpx.Request:
    """Build a request that goes to `address` itself, while the Host header and TLS use the URL's name."""
    headers = {
        **given,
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
