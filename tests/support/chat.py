"""A scripted OpenAI-compatible chat server on loopback."""

import json
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
    function of the request. Asked for a stream, it sends a completion three characters at a time, or an
    iterator's pieces as they come.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.streams = True
        self.requests = []
        self.headers = []
        self.paths = []
        self.pages = {}
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(200 if page else 404, json.dumps(page).encode())

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = server.script[min(len(server.requests), len(server.script) - 1)]
        server.requests.append(request)
        server.headers.append(self.headers)
        server.paths.append(self.path)
        if reply is HANG:
            server.closing.wait()
            return
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, int | tuple):
            status, message = reply if isinstance(reply, tuple) else (reply, "scripted failure")
            self._send(status, json.dumps({"error": {"message": message}}).encode())
        elif isinstance(reply, list):
            self._send(200, ended("tool_calls", None, tool_calls=reply))
        elif isinstance(reply, Iterator):
            self._stream({}, reply, "stop", {})
        else:
            body = reply if isinstance(reply, bytes) else ended("stop", reply)
            if request.get("stream") and server.streams and b'"finish_reason"' in body:
                whole = json.loads(body)
                message, reason = (whole["choices"][0][key] for key in ("message", "finish_reason"))
                text = message.pop("content") or ""
                self._stream(message, (text[at : at + 3] for at in range(0, len(text), 3)), reason, whole)
            else:
                self._send(200, body)

    def _stream(self, first, pieces, reason, whole):
        """A piece that is None breaks the connection."""

        def send(delta, reason=None):
            choice = {"index": 0, "delta": delta, "finish_reason": reason}
            chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "choices": [choice]}
            chunk |= {key: whole.get(key) for key in ("system_fingerprint", "usage") if reason}
            self.wfile.write(f"data: {json.dumps(chunk | {'model': 'scripted'})}\n\n".encode())

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):
            send(first)
            for piece in pieces:
                if piece is None:
                    return
                send({"content": piece})
            send({}, reason)
            self.wfile.write(b"data: [DONE]\n\n")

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
