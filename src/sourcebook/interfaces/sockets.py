"""The socket that a server takes its connections from."""

import socket

from sourcebook.errors import ServerError, os_errors_as


def listen(address: str, port: int) -> socket.socket:
    """Open a listening socket. Port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with os_errors_as(ServerError, f"listen on {address} port {port}", "Choose another --port."):
        listener = socket.create_server((address, port), family=family)
    # Connections inherit it. Without it a reply's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
