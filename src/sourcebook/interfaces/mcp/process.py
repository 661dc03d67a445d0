"""Runs the standalone MCP server: opens the store, starts the background sync, and protects stdout."""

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

from sourcebook.core.background_sync import BackgroundSync
from sourcebook.errors import SourcebookError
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

        book = Sourcebook(namespace=namespace, settings=settings, create=writes)
        if writes:
            _register_wiki(book)
        return book

    def open_focused() -> "Sourcebook":
        return background.book().focus(settings.docs) if settings.docs else background.book()

    folder = settings.docs or (_conventional(settings) if writes and "core" in tool_sets else None)
    background = BackgroundSync(open_book, folder, embed=writes)
    caller = Caller(
        open_focused,
        read_only,
        local=True,
        settings=settings,
        has_store=lambda: bool(settings.database_url) or resolve(default_store(settings)).exists(),
    )
    with suppress(KeyboardInterrupt):
        if listener is None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A read of stdin cannot be cancelled.
            wire = _claim_stdout()
            background.start()
            anyio.run(_serve_stdio, caller, tool_sets, wire)
        else:
            from sourcebook.interfaces.mcp.http import serve_loopback

            background.start()
            serve_loopback(caller, tool_sets, listener)
    _leave(background)


def _register_wiki(book: "Sourcebook") -> None:
    """Tell the store of a wiki that an earlier release compiled, so that a purge reaches its pages too."""
    from sourcebook.vault import Vault

    try:
        if (vault := Vault(book)).state.is_dir():
            from sourcebook.vault.compiler.derived_files import adopt

            adopt(vault)
    except SourcebookError as error:
        logging.getLogger(__name__).warning("The wiki could not be registered with the store. %s", error)


def _conventional(settings: Settings) -> Path | None:
    """Return the folder that a YAML workspace keeps its documents in, if it exists."""
    folder = resolve((settings.root or Path.cwd()) / KNOWLEDGE_DIR)
    return folder if folder.is_dir() else None


def _claim_stdout() -> TextIO:
    """Point stdout at stderr for good, and return the real one. The SDK would restore it too early."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    return wire


async def _serve_stdio(caller: Caller, tool_sets: Sequence[str], wire: TextIO) -> None:
    server = build_server(lambda _: caller, tool_sets)
    async with stdio_server(stdout=anyio.wrap_file(wire)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _leave(background: BackgroundSync) -> NoReturn:
    """Exit at once. A thread that is parsing or downloading would delay that, and every write is atomic."""
    background.stop()
    sys.stderr.flush()
    os._exit(0)
