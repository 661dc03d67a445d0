"""The standalone server's process: the operator's book, its background work, and a clean stdout."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TextIO

import anyio
from mcp import stdio_server

from sourcebook.core.background_sync import Keeper
from sourcebook.ingest.paths import resolve
from sourcebook.interfaces.mcp.caller import Caller
from sourcebook.interfaces.mcp.server import build_server
from sourcebook.settings import KNOWLEDGE_DIR, Settings, default_store

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook


def run(
    settings: Settings,
    tool_sets: Sequence[str],
    namespace: str,
    read_only: bool,
    listener: socket.socket | None,
) -> NoReturn:
    """Serve on stdio, or over HTTP on `listener`, until the client leaves or the user interrupts."""
    logging.basicConfig(format="%(name)s: %(message)s")
    logging.getLogger("sourcebook").setLevel(logging.INFO)
    writes = not read_only or settings.docs is not None

    def open_book() -> "Sourcebook":
        from sourcebook.core.book import Sourcebook

        return Sourcebook(namespace=namespace, settings=settings, create=writes)

    def open_focused() -> "Sourcebook":
        return keeper.book().focus(settings.docs) if settings.docs else keeper.book()

    folder = settings.docs or (_conventional(settings) if writes and "core" in tool_sets else None)
    keeper = Keeper(open_book, folder, embed=writes)
    caller = Caller(
        open_focused,
        read_only,
        local=True,
        settings=settings,
        has_store=lambda: bool(settings.database_url) or resolve(default_store(settings)).exists(),
        catch_up=keeper.catch_up,
    )
    with suppress(KeyboardInterrupt):
        if listener is None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A read of stdin cannot be cancelled.
            wire = _claim_stdout()
            keeper.start()
            anyio.run(_serve_stdio, caller, tool_sets, wire)
        else:
            from sourcebook.interfaces.mcp.http import serve_loopback

            keeper.start()
            serve_loopback(caller, tool_sets, listener)
    _leave(keeper)


def _conventional(settings: Settings) -> Path | None:
    """The folder that a YAML workspace's search server reads when none is named."""
    folder = resolve((settings.root or Path.cwd()) / KNOWLEDGE_DIR)
    return folder if folder.is_dir() else None


def _claim_stdout() -> TextIO:
    """Points descriptor 1 at stderr for good. The SDK would hand it back while our threads still run."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    return wire


async def _serve_stdio(caller: Caller, tool_sets: Sequence[str], wire: TextIO) -> None:
    server = build_server(lambda _: caller, tool_sets)
    async with stdio_server(stdout=anyio.wrap_file(wire)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _leave(keeper: Keeper) -> NoReturn:
    """At once: a thread deep in a parse or a download would hold the exit up, and every write is atomic."""
    keeper.stop()
    sys.stderr.flush()
    os._exit(0)
