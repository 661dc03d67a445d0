"""A web site on a loopback port. Import the `site` fixture, or use `with Site() as site`."""

import ssl
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme


class Site:
    """`routes` maps a path to a function of the request handler; `requests` holds (path, headers)."""

    def __init__(self, tls=None):
        self.routes = {}
        self.requests = []
        self.sent = []
        """The paths of the published pages whose bodies were sent."""
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append((self.path, self.headers))
                with suppress(ConnectionError):
                    site.routes.get(self.path, lambda handler: handler.send_error(404))(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self._scheme = "https" if tls else "http"
        self.port = self._server.server_port

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    def url(self, path="/", host="127.0.0.1"):
        return f"{self._scheme}://{host}:{self.port}{path}"

    def serve(self, path, body, content_type="text/html; charset=utf-8", status=200, headers=None):
        """Answer `path` with `body` from now on, and return its URL."""
        data = body.encode() if isinstance(body, str) else body

        def answer(handler):
            handler.send_response(status)
            for name, value in {
                "Content-Type": content_type,
                "Content-Length": len(data),
                **(headers or {}),
            }.items():
                handler.send_header(name, str(value))
            handler.end_headers()
            handler.wfile.write(data)

        self.routes[path] = answer
        return self.url(path)

    def publish(self, path, text):
        """Serve a page as a static server would: with an ETag, and with 304 to a client that has it."""
        tag, body = f'"{zlib.crc32(text.encode())}"', f"<html><body><p>{text}</p></body></html>"
        self.serve(path, body, headers={"ETag": tag, "Last-Modified": "Sat, 01 Mar 2025 09:30:00 GMT"})
        whole = self.routes[path]

        def answer(handler):
            if handler.headers["If-None-Match"] == tag:
                handler.send_response(304)
                handler.end_headers()
            else:
                self.sent.append(path)
                whole(handler)

        self.routes[path] = answer
        return self.url(path)

    def redirect(self, path, target, status=302):
        return self.serve(path, "", status=status, headers={"Location": target})


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def secure_site(tmp_path, monkeypatch):
    """A site over HTTPS, whose certificate comes from an authority that only this test trusts."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "docs.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    for variable in ("SSL_CERT_FILE", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(variable, str(tmp_path / "authority.pem"))
    with Site(context) as running:
        yield running
