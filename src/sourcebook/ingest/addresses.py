"""Which URLs and network addresses may be fetched, and how a URL is shown."""

import ipaddress
import re
import socket
from collections.abc import Callable, Sequence

import httpx

from sourcebook.errors import FetchError
from sourcebook.settings import Settings
from sourcebook.text.credential_rules import SECRET_PARAMETER
from sourcebook.text.hashes import hash_of
from sourcebook.text.redaction import Redactor, without_credentials

Resolver = Callable[[str], Sequence[str]]
"""A host name's IP addresses, best first. Raises `OSError` for an unknown name."""

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
_IPV4_BITS = 0xFFFFFFFF
_MAX_PORT = 65535
_USER_INFO = re.compile(r"^([\w+]+:/+)?.*@", re.DOTALL)
_BEFORE_HOST = re.compile(r"//[^/]*@")
_MAY_HOLD_PASSWORD = re.compile(r"//[^/]*:(?!\d+/).*@", re.DOTALL)
_PARAMETER = re.compile(r"(?P<name>(?<=[?&])[^=&]*+=)(?P<value>[^&]++)")
_MARK = re.compile(r"<REDACTED:\w+>")
_SECRET_NAME = re.compile(rf"{SECRET_PARAMETER}=")


class UnavailableError(FetchError):
    """A server is down, busy or out of reach, which says nothing of what it holds."""


def system_resolver(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_public(address: str) -> bool:
    """Return whether an IP address is on the public internet.

    One that wraps an IPv4 address is judged by that.
    """
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in _NAT64:
            return is_public(str(ipaddress.IPv4Address(int(ip) & _IPV4_BITS)))
        if ip not in _GLOBAL_UNICAST or ip.sixtofour or ip.teredo:
            return False
    return ip.is_global and not ip.is_multicast


def checked_addresses(
    host: str, subject: str, settings: Settings, resolver: Resolver | None = None
) -> Sequence[str]:
    """Return a host's addresses, or raise `FetchError` if it may not be reached. `subject` is its URL."""
    try:
        addresses = (resolver or system_resolver)(host)
    except (OSError, UnicodeError):
        addresses = []
    if not addresses:
        raise UnavailableError(f"The host of {subject} was not found. Check the URL and the connection.")
    if not settings.allow_private_urls and not all(map(is_public, addresses)):
        raise FetchError(
            f"{subject} is at a private, loopback or otherwise non-public address. "
            "Set SOURCEBOOK_ALLOW_PRIVATE_URLS=true to allow such addresses."
        )
    return addresses


def parse_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """Parse an http(s) URL and drop its fragment. `text` may be relative to `base`."""
    try:
        url = base.join(text.strip()) if base else httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= _MAX_PORT:
            return url.copy_with(fragment=None, raw_path=url.raw_path)
    except (httpx.InvalidURL, ValueError):
        pass  # Its message may quote a password, so it is not chained.
    safe = _without_secrets(text)
    raise FetchError(f"{safe!r} is not a web address. Give a full URL that starts with http:// or https://.")


def without_user(url: httpx.URL) -> httpx.URL:
    return url.copy_with(userinfo=b"")


def shown(url: httpx.URL) -> str:
    """Return the URL as it is stored and reported: without a user name, a password or a token."""
    text = _PARAMETER.sub(_without_secret_value, str(without_user(url)))
    clean, found = Redactor().text(text)
    if not found:
        return text
    # A token elsewhere may be all that tells two pages apart, and one must not replace the other.
    return _MARK.sub(f"REDACTED-{hash_of(text)[:8]}", clean)


def needs_credentials(stored: str) -> bool:
    """Return whether `shown` took a token out of this URL, so that it can no longer be fetched."""
    return "REDACTED" in stored


def _without_secret_value(parameter: re.Match[str]) -> str:
    return f"{parameter['name']}REDACTED" if _SECRET_NAME.fullmatch(parameter["name"]) else parameter[0]


def shown_as_given(text: str) -> str:
    """Like `shown`, for text that may not be a valid URL."""
    try:
        return shown(parse_url(text))
    except FetchError:
        return _without_secrets(text)


def _without_secrets(text: str) -> str:
    if text.lower().startswith(("git+", "s3:", "gs:", "az:")):  # Here `@` also names a branch.
        text = _BEFORE_HOST.sub("//", text.partition("?")[0])
        if not _MAY_HOLD_PASSWORD.search(text):
            return without_credentials(text)
    return without_credentials(_USER_INFO.sub(r"\1", text))


def same_site(one: httpx.URL, other: httpx.URL) -> bool:
    """Return whether host and port are equal. The default ports of http and https count as equal."""
    return (one.host, one.port) == (other.host, other.port)


def with_credentials(url: httpx.URL, source: httpx.URL) -> httpx.URL:
    """Return `url` with the credentials of `source` only if it is on that site and no less secure."""
    trusted = same_site(url, source) and url.scheme in (source.scheme, "https")
    return url.copy_with(userinfo=source.userinfo if trusted else b"")
