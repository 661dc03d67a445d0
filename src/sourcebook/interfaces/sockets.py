"""The socket that a server takes its connections from."""

import socket

from sourcebook.errors import ServerError


def listen(address: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        raise ServerError(
            f"Cannot listen on {address} port {port}: {error.strerror}. Choose another --port."
        ) from error
    # Connections inherit it. Without it a reply's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
