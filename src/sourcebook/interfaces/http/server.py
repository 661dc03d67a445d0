"""Runs the application under uvicorn until it is told to stop."""

import gc
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import closing

import uvicorn
from uvicorn.server import HANDLED_SIGNALS

from sourcebook.errors import InvalidArgumentError
from sourcebook.interfaces.http.app import create_app
from sourcebook.interfaces.http.middleware import is_loopback
from sourcebook.interfaces.http.operator_access import OperatorAccess
from sourcebook.interfaces.sockets import listen
from sourcebook.interfaces.tenants.host import Host

_KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so that none sends on one being closed."""


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, greeting: str, say: Callable[[str], None]) -> None:
        super().__init__(config)
        self._greeting, self._say = greeting, say

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._say(self._greeting)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._say("Stopping once the requests and jobs under way are done.")
        await super().shutdown(sockets)


def serve(
    operator: OperatorAccess,
    address: str,
    port: int,
    *,
    tool_sets: Sequence[str],
    embed: bool,
    jobs: bool = True,
    say: Callable[[str], None],
) -> None:
    """Serve until SIGINT or SIGTERM, and then finish the requests and the jobs under way."""
    book = operator.book
    with closing(Host(book, embed=embed, jobs=jobs)) as host:
        if not host.requires_token() and not is_loopback(address):
            raise InvalidArgumentError(
                f"The store has no tokens, so anyone who can reach {address} could read and change it. "
                "Run `sourcebook token create NAMESPACE` first, or leave out --host."
            )
        config = uvicorn.Config(
            create_app(host, tool_sets, operator),
            log_level="warning",
            access_log=False,
            use_colors=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=book.settings.shutdown_timeout,
        )
        with listen(address, port) as listener:
            name = f"[{address}]" if listener.family == socket.AF_INET6 else address
            url = f"http://{name}:{listener.getsockname()[1]}"
            callers = "callers with a token" if host.requires_token() else "this machine only, without tokens"
            greeting = f"Serving {book.location} at {url} to {callers}. A browser finds the web app there."
            if host.requires_token() and not book.tokens.exist():
                greeting += (
                    " Every token is revoked, so nobody can call it: "
                    "run `sourcebook token create NAMESPACE`, or `sourcebook token disable` and restart."
                )
            server = _Server(config, greeting, say)
            # Uvicorn raises the signal again once it has stopped, which must not cut the jobs short.
            before = {number: signal.signal(number, server.handle_exit) for number in HANDLED_SIGNALS}
            gc.freeze()  # What was imported lives for good, so full collections need not walk it.
            server.run([listener])
        for number, handler in before.items():
            signal.signal(number, handler)
