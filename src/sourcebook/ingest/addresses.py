"""Which URLs and network addresses may be fetched, and how a URL is shown."""

import ipaddress
import re
import socket
from collections.abc import Callable, Sequence

import httpx

from sourcebook.errors import FetchError

Resolver = Callable[[str], Sequence[str]]
"""A host name's IP addresses, best first. Raises `OSError` for an unknown name."""

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
_IPV4_BITS = 0xFFFFFFFF
_MAX_PORT = 65535
_USER_INFO = re.compile(r"^(\w+:/+)?.*@", re.DOTALL)


def system_resolver(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_public(address: str) -> bool:
    """Whether an IP address is one of the open internet. One that wraps an IPv4 address is judged by it."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in _NAT64:
            return is_public(str(ipaddress.IPv4Address(int(ip) & _IPV4_BITS)))
        if ip not in _GLOBAL_UNICAST or ip.sixtofour or ip.teredo:
            return False
    return ip.is_global and not ip.is_multicast


def parse_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """An http(s) URL without its fragment; `text` may be relative to `base`."""
    try:
        url = base.join(text.strip()) if base else httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= _MAX_PORT:
            return url.copy_with(fragment=None, raw_path=url.raw_path)
    except (httpx.InvalidURL, ValueError):
        pass  # Its message may quote a password, so it is not chained.
    safe = _USER_INFO.sub(r"\1", text)
    raise FetchError(f"{safe!r} is not a web address. Give a full URL that starts with http:// or https://.")


def shown(url: httpx.URL) -> str:
    """The URL without its user name and password, as it is stored and reported."""
    return str(url.copy_with(userinfo=b""))


def shown_as_given(text: str) -> str:
    """`shown`, for what may be no URL at all."""
    try:
        return shown(parse_url(text))
    except FetchError:
        return _USER_INFO.sub(r"\1", text)


def same_site(one: httpx.URL, other: httpx.URL) -> bool:
    """Equal host and port. The default ports of http and https count as equal."""
    return (one.host, one.port) == (other.host, other.port)


def with_credentials(url: httpx.URL, source: httpx.URL) -> httpx.URL:
    """`url` with the credentials of `source` if it is on that site and no less secure, else with none."""
    trusted = same_site(url, source) and url.scheme in (source.scheme, "https")
    return url.copy_with(userinfo=source.userinfo if trusted else b"")
