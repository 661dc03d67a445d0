"""The sockets that a server takes its connections from, and who is at their other end."""

import socket
import sys
from collections.abc import Mapping
from typing import Any

from sourcebook.errors import ServerError, os_errors_as

_PROXY_HEADERS = (b"forwarded", b"x-forwarded-", b"x-real-ip", b"x-envoy-", b"via")


def listen(address: str, port: int, *, reuse_port: bool = False) -> socket.socket:
    """Open a listening socket. Port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with os_errors_as(ServerError, f"listen on {address} port {port}", "Choose another --port."):
        listener = socket.create_server((address, port), family=family, reuse_port=reuse_port)
    # Connections inherit it. Without it a reply's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen_many(address: str, port: int, count: int) -> list[socket.socket]:
    """Open a socket for each of `count` processes, all on one port.

    Linux deals connections out among separate sockets. From a common one, the first process to wake takes
    a whole burst of them, and keeps them.
    """
    first = listen(address, port)  # Alone at first, or it would join another server that has the port.
    if count == 1 or sys.platform != "linux":
        return [first, *(first.dup() for _ in range(count - 1))]
    with first:
        port = first.getsockname()[1]
    return [listen(address, port, reuse_port=True) for _ in range(count)]


def is_proxied(scope: Mapping[str, Any]) -> bool:
    """Return whether an ASGI request shows signs of a proxy, through which anyone seems to be local.

    Unless it is told otherwise, nginx rewrites `Host` and adds no header, but speaks HTTP/1.0.
    """
    return scope["http_version"] == "1.0" or any(
        name.startswith(_PROXY_HEADERS) for name, _ in scope["headers"]
    )
