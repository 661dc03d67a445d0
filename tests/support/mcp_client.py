"""The official MCP client, connected to a real server process, for tests that are not async."""

import sys
import time
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from support.processes import COMMAND, environment

PATIENCE_SECONDS = 120


class Session:
    def __init__(self, portal, client, folder):
        self.portal, self.client, self.folder = portal, client, folder

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, tool, progress=None, /, **arguments):
        """A future of the result. The client checks it against the tool's output schema."""
        return self.portal.start_task_soon(
            partial(self.client.call_tool, tool, arguments, progress_callback=progress)
        )

    def raw(self, tool, /, **arguments):
        return self.start(tool, **arguments).result()

    def text(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def call(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def data(self, tool, /, **arguments):
        """The payload of a `rag_*` envelope."""
        envelope = self.call(tool, **arguments)
        assert (envelope["success"], envelope["error"]) == (True, None), envelope
        return envelope["data"]

    def error(self, tool, /, **arguments):
        envelope = self.call(tool, **arguments)
        assert (envelope["success"], envelope["data"]) == (False, None), envelope
        return envelope["error"]

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)


@contextmanager
def connect(transport, folder=None, mode="auto", **options):
    client = Client(transport, mode=mode, **options, read_timeout_seconds=PATIENCE_SECONDS)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(portal, client, folder)


def launch(command, folder, mode="auto", **variables):
    program, *arguments = map(str, command)
    server = StdioServerParameters(command=program, args=arguments, cwd=folder, env=environment(**variables))
    return connect(stdio_client(server, sys.__stderr__), folder, mode)


def serve(folder, *arguments, **variables):
    return launch([*COMMAND, "mcp", *arguments], folder, **variables)


def eventually(look):
    """The first true value of `look`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (seen := look()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return seen
