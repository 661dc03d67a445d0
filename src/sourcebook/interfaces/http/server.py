"""Runs the application until it is told to stop, alone or with worker processes.

Workers take all connections and answer the searches. The main process does the rest, so the large models,
the jobs and the agent's state exist once, and no slow request shares an interpreter lock with a search.
"""

import asyncio
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sourcebook.errors import InvalidArgumentError, ServerError, StoreError
from sourcebook.interfaces.http.app import create_app
from sourcebook.interfaces.http.middleware import is_loopback
from sourcebook.interfaces.http.operator_access import OperatorAccess
from sourcebook.interfaces.http.supervisor import Supervisor
from sourcebook.interfaces.http.uvicorn_server import UvicornServer
from sourcebook.interfaces.sockets import listen_many
from sourcebook.interfaces.tenants.host import Host

_TICKS_A_SECOND = 10
_ACCEPTING_SECONDS = 0.2


class _MainProcess(UvicornServer):
    """Once `is_shared` holds, it starts a worker if it has none, and lets the workers go first."""

    def __init__(
        self,
        app: ASGIApp,
        supervisor: Supervisor,
        is_shared: Callable[[], bool] | None,
        greeting: str,
        say: Callable[[str], None],
    ) -> None:
        super().__init__(partial(self._respond, app), supervisor.settings, partial(say, greeting))
        self._supervisor, self._is_shared, self._say = supervisor, is_shared, say
        self._has_handed_over = False

    async def on_tick(self, counter: int) -> bool:
        if self._is_shared and not counter % _TICKS_A_SECOND:
            with suppress(StoreError):  # The requests report it.
                if await asyncio.to_thread(self._is_shared):
                    self._is_shared = None
                    await self._share()
        if self._supervisor.has_lost_folder:
            with suppress(ServerError):  # The next tick tries again.
                await self._accept_from(await asyncio.to_thread(self._supervisor.start_again))
                self._say("The server's temporary folder was deleted, so its workers start again.")
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._say("Stopping once the requests and jobs under way are done.")
        await asyncio.to_thread(self._supervisor.stop)  # First, since their requests may need this process.
        await super().shutdown(sockets)

    async def _share(self) -> None:
        try:
            if not self._supervisor.has_started:
                await self._hand_over(await asyncio.to_thread(self._supervisor.start))
            self._supervisor.give_workers_priority()
        except ServerError as error:
            await asyncio.to_thread(self._supervisor.stop)
            self._say(f"{error} One process serves every namespace, so one can slow another's searches.")

    async def _hand_over(self, from_workers: socket.socket) -> None:
        """Take connections from the workers, and leave those of callers to them."""
        loop, public = asyncio.get_running_loop(), self.servers[0]
        await self._accept_from(from_workers)
        self._has_handed_over = True
        # Closing it at once would drop a connection that has just been accepted.
        loop.remove_reader(public.sockets[0].fileno())
        await asyncio.sleep(_ACCEPTING_SECONDS)
        public.close()

    async def _accept_from(self, listener: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        protocol: Any = self.config.http_protocol_class
        connect = partial(protocol, self.config, self.server_state, self.lifespan.state)
        self.servers.append(await loop.create_server(connect, sock=listener, backlog=self.config.backlog))

    async def _respond(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        """Tell a caller who connected before the hand-over to connect again."""

        async def send_and_close(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        await app(scope, receive, send_and_close if self._has_handed_over and scope.get("client") else send)


def serve(
    operator: OperatorAccess,
    address: str,
    port: int,
    *,
    tool_sets: Sequence[str],
    embed: bool,
    jobs: bool = True,
    workers: int | None = None,
    say: Callable[[str], None],
) -> None:
    """Serve until SIGINT or SIGTERM, and then finish the requests and the jobs under way.

    One worker means one process. Without a number, a worker is added when several namespaces have tokens.
    """
    book = operator.book
    if sys.platform == "win32":
        if workers not in (None, 1):
            raise InvalidArgumentError("Windows has no --workers. Run several servers behind a proxy.")
        workers = 1
    with ExitStack() as stack:
        host = stack.enter_context(closing(Host(book, embed=embed, jobs=jobs)))
        if not host.requires_token() and not is_loopback(address):
            raise InvalidArgumentError(
                f"The store has no tokens, so anyone who can reach {address} could read and change it. "
                "Run `sourcebook token create NAMESPACE` first, or leave out --host."
            )
        listeners = [stack.enter_context(one) for one in listen_many(address, port, workers or 1)]
        name = f"[{address}]" if listeners[0].family == socket.AF_INET6 else address
        url = f"http://{name}:{listeners[0].getsockname()[1]}"
        callers = "callers with a token" if host.requires_token() else "this machine only, without tokens"
        greeting = f"Serving {book.location} at {url} to {callers}. A browser finds the web app there."
        if host.requires_token() and not book.tokens.exist():
            greeting += (
                " Every token is revoked, so nobody can call it: "
                "run `sourcebook token create NAMESPACE`, or `sourcebook token disable` and restart."
            )
        supervisor = stack.enter_context(closing(Supervisor(book.path, host, listeners, say)))
        is_shared = None if workers == 1 else lambda: book.tokens.count_namespaces() > 1
        starts_divided = len(listeners) > 1 or (is_shared and is_shared())
        listener = supervisor.start() if starts_divided else listeners[0].dup()
        app = create_app(host, tool_sets, operator)
        _MainProcess(app, supervisor, is_shared, greeting, say).run_on(listener)
