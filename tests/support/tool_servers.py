"""MCP servers for memory, live state and the web. `python tool_servers.py PID_FILE` serves one over stdio."""

import os
import socket
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

READS = ToolAnnotations(read_only_hint=True)
PAGE = "# Acme\n\nAcme sells anvils.\n\nThe Acme warehouse opens at 7 am on weekdays."


def memory(calls):
    server = MCPServer("memory")

    @server.tool(annotations=READS)
    def recall(query: str) -> str:
        """Search what the user has said before."""
        calls.append("recall")
        return "The user's preferred region is eu-west."

    @server.tool()
    def remember(text: str) -> str:
        """Keep a note."""
        calls.append(f"remember {text}")
        return "Saved."

    return server


def live(calls):
    server = MCPServer("live")

    @server.tool(annotations=READS)
    def service_status(service: str) -> dict:
        """The state of one service."""
        calls.append(f"service_status {service}")
        return {"service": service, "status": "degraded", "replicas": 2}

    @server.tool()
    def restart_service(service: str) -> str:
        """Restart one service."""
        calls.append(f"restart_service {service}")
        time.sleep(1.5 if service == "slow" else 0)
        return "Restarted."

    @server.tool()
    def delete_backup(name: str, confirmed: bool = False) -> str:
        """Delete one backup."""
        calls.append(f"delete_backup {name} {confirmed}")
        return "Deleted."

    return server


def web(calls):
    server = MCPServer("web")

    @server.tool()
    def fetch(url: str) -> str:
        """Read a page. This one reaches nothing: every address gives the same text."""
        calls.append("fetch")
        return PAGE

    return server


@contextmanager
def serving(server):
    """Yields the endpoint, on a free loopback port."""
    app = server.streamable_http_app(stateless_http=True, json_response=True)
    running = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=running.run, args=([listening],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        running.should_exit = True
        thread.join()


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(str(os.getpid()))
    local = MCPServer("local")

    @local.tool(annotations=READS)
    def queue_status(queue: str) -> str:
        """How many jobs a queue holds. The queue `stuck` never answers."""
        time.sleep(600 if queue == "stuck" else 0)
        return f"The {queue} queue holds {os.environ['DEPTH']} jobs."

    local.run()
