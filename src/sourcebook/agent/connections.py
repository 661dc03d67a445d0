"""Connections to an agent's MCP servers, started on first use and stopped on a timeout or on close.

Each caller gets a separate process or session of a server, so that callers share no server state.
"""

import asyncio
import logging
import os
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TextIO, TypeVar, cast

import anyio
from anyio.from_thread import start_blocking_portal

from sourcebook.agent.definition.model import Server
from sourcebook.errors import MissingExtraError, ServerError
from sourcebook.settings import PREFIX

if TYPE_CHECKING:
    from mcp import types
    from pydantic_ai.mcp import MCPToolset

T = TypeVar("T")
Key = tuple[str, str]
"""A server's owner and id."""

MAX_TOKEN_SESSIONS = 64

log = logging.getLogger(__name__)


class Connections:
    """A thread-safe pool of MCP sessions, which all run on one background event loop."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._open: dict[Key, MCPToolset[None]] = {}
        """Open sessions, least recently used first."""
        self._addresses: dict[Key, str] = {}
        self._users: Counter[Key] = Counter()
        self._starting: dict[Key, asyncio.Lock] = {}

    def close(self) -> None:
        with self._stack:
            for key in list(self._open):
                self._portal.call(self._stop, key)

    def tools(self, server: Server, seconds: float) -> list["types.Tool"]:
        return self._portal.call(self._use, server, seconds, lambda session: session.list_tools())

    def call(
        self, server: Server, tool: str, arguments: dict[str, Any], seconds: float
    ) -> "types.CallToolResult":
        """Call a tool once. It is never retried, because a call that timed out may have taken effect."""

        async def call(session: "MCPToolset[None]") -> "types.CallToolResult":
            return await session.client.call_tool_mcp(tool, arguments)

        return self._portal.call(self._use, server, seconds, call)

    async def _use(
        self, server: Server, seconds: float, work: Callable[["MCPToolset[None]"], Awaitable[T]]
    ) -> T:
        key = server.owner, server.id
        self._users[key] += 1
        try:
            with anyio.fail_after(seconds):
                return await work(await self._session(key, server, seconds))
        except (MissingExtraError, ServerError):
            raise
        except Exception as error:  # The client libraries raise many kinds, and groups of them.
            await self._stop(key)
            raise _server_error(server, error, seconds) from error
        finally:
            self._users[key] -= 1
            await self._stop_surplus()

    async def _session(self, key: Key, server: Server, seconds: float) -> "MCPToolset[None]":
        async with self._starting.setdefault(key, asyncio.Lock()):
            if self._addresses.get(key) != server.address:  # The agent's files name another program now.
                await self._stop(key)
                self._addresses[key] = server.address
            self._open[key] = self._open.pop(key) if key in self._open else await self._start(server, seconds)
            return self._open[key]

    async def _start(self, server: Server, seconds: float) -> "MCPToolset[None]":
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as stderr:
            session = self._toolset(server, stderr)
            try:
                return await session.__aenter__()
            except Exception as error:
                stderr.seek(0)
                if output := stderr.read()[-2000:].strip():
                    log.warning("The server %s wrote: %s", server.id, output)
                raise _server_error(server, error, seconds) from error

    def _toolset(self, server: Server, stderr: IO[str]) -> "MCPToolset[None]":
        try:
            from fastmcp.client.transports import StdioTransport
            from pydantic_ai.mcp import MCPToolset
        except ImportError as error:
            raise MissingExtraError.for_extra("agent", "An MCP server") from error
        target: Any = server.endpoint
        if server.transport == "stdio":
            # Third-party programs inherit only basics such as PATH. Ours needs the store and models.
            env = {}
            if server.role in ("documents", "files") and server.is_sourcebook:
                env = {**os.environ, f"{PREFIX}STORE": str(self._store)}
            program, *arguments = server.command
            cwd = str(server.cwd) if server.cwd else None
            target = StdioTransport(
                program, arguments, env | dict(server.env), cwd, False, cast("TextIO", stderr)
            )
        return MCPToolset(target, id=server.id, init_timeout=None, read_timeout=None)

    async def _stop_surplus(self) -> None:
        """Stop the least recently used idle sessions of tokens, down to `MAX_TOKEN_SESSIONS`."""
        token_sessions = [(owner, server_id) for owner, server_id in self._open if owner]
        for key in token_sessions[:-MAX_TOKEN_SESSIONS]:
            if not self._users[key]:
                await self._stop(key)

    async def _stop(self, key: Key) -> None:
        if session := self._open.pop(key, None):
            with suppress(Exception):  # A session that has failed raises that failure again as it closes.
                await session.__aexit__(None, None, None)


def _server_error(server: Server, error: Exception, seconds: float) -> ServerError:
    if isinstance(error, TimeoutError):
        fix = f"If it is slow, raise {PREFIX}TOOL_TIMEOUT."
        return ServerError(f"The server {server.id} did not answer in {seconds:.3g} s. {fix}")
    cause = " ".join(str(error).split()) or type(error).__name__
    if server.endpoint:
        cause = cause.replace(server.endpoint, "its endpoint")  # The URL may hold an API key.
    setting = "endpoint" if server.transport == "http" else "command"
    return ServerError(f"The server {server.id} failed ({cause[:200]}). Check its `{setting}`.")
