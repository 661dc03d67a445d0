"""Uvicorn, set up the same way for a server's main process and for its workers."""

import gc
import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp
from uvicorn.server import HANDLED_SIGNALS

from sourcebook.settings import Settings

LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"
_KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so that none sends on one being closed."""


class UvicornServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, settings: Settings, on_start: Callable[[], object]) -> None:
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            use_colors=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            interface="asgi3",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.shutdown_timeout,
        )
        super().__init__(config)
        self._on_start = on_start

    def run_on(self, listener: socket.socket) -> None:
        # Uvicorn raises the signal again once it has stopped, which must not cut the jobs short.
        before = {number: signal.signal(number, self.handle_exit) for number in HANDLED_SIGNALS}
        gc.freeze()  # What was imported lives for good, so full collections need not walk it.
        self.run([listener])
        for number, handler in before.items():
            signal.signal(number, handler)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_start()
