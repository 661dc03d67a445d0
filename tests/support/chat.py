"""A scripted OpenAI-compatible chat server on loopback."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

HANG = object()


def tool_call(name, arguments):
    """`arguments` that are a string are sent as they are, well formed or not."""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": uuid.uuid4().hex, "type": "function", "function": {"name": name, "arguments": written}}


def ended(reason, content, **fields):
    """A reply that ends for this reason. `fields` go into its message."""
    message = {"role": "assistant", "content": content, **fields}
    choice = {"index": 0, "finish_reason": reason, "message": message}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}
    return json.dumps(body).encode()


class ChatServer(ThreadingHTTPServer):
    """Gives the replies of `script` in turn, and the last one from then on.

    A reply is a text, a list of `tool_call`s, a status, a status with a message, raw bytes, `HANG`, or a
    function of the request.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.requests = []
        self.headers = []
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = server.script[min(len(server.requests), len(server.script) - 1)]
        server.requests.append(request)
        server.headers.append(self.headers)
        if reply is HANG:
            server.closing.wait()
            return
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, int | tuple):
            status, message = reply if isinstance(reply, tuple) else (reply, "scripted failure")
            self._send(status, json.dumps({"error": {"message": message}}).encode())
        elif isinstance(reply, list):
            self._send(200, ended("tool_calls", None, tool_calls=reply))
        else:
            self._send(200, reply if isinstance(reply, bytes) else ended("stop", reply))

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "10")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def chatting():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def chat():
    with chatting() as server:
        yield server
