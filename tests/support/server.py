"""`sourcebook serve` as a real process on a free loopback port."""

import json
import re
import subprocess
import sys
import time
import uuid

import httpx
import pytest
from support.processes import environment

from sourcebook import Sourcebook
from sourcebook.client import Client

START_SECONDS = 90


class Server:
    """`book` is the test's own handle on the server's store. Settings are given by their lower-case names."""

    def __init__(self, folder, *arguments, store=None, workers=1, **settings):
        self.book = Sourcebook(store or folder / "store")
        self._log = folder / "serve.log"
        variables = {f"SOURCEBOOK_{name.upper()}": str(value) for name, value in settings.items()}
        command = [sys.executable, "-m", "sourcebook", "serve", "--port", "0", "--store", self.book.path]
        command += ["--workers", str(workers)] if workers else []
        with self._log.open("w") as log:
            self.process = subprocess.Popen([*command, *arguments], env=environment(**variables), stderr=log)
        try:
            eventually(lambda: " at http://" in self.log or self.process.poll() is not None, START_SECONDS)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.process.kill()
            raise
        self.url = re.search(r" at (http://\S+)", self.log)[1]
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()
        self.book.close()

    @property
    def log(self):
        return self._log.read_text()

    def tenant(self, namespace=None, read_only=False):
        """A caller with a new token, in a new namespace unless one is named."""
        namespace = namespace or f"tenant-{uuid.uuid4().hex}"
        return Caller(self, namespace, self.book.tokens.create(namespace, read_only=read_only))

    def anyone(self):
        return Caller(self, "default", None)


class Caller:
    def __init__(self, server, namespace, token):
        self.server, self.namespace, self.token = server, namespace, token
        self.book = server.book.namespace(namespace)
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def client(self, **options):
        return Client(self.server.url, self.token, **options)

    def send(self, operation, headers=None, **request):
        path = f"/api/v2/{operation if '/' in operation else 'knowledge/' + operation}"
        return self.server.http.post(path, headers=self.headers | (headers or {}), **request)

    def post(self, operation, **body):
        return self.send(operation, json=body)

    def ok(self, operation, **body):
        response = self.post(operation, **body)
        assert response.is_success, response.text
        return response.json()

    def finished(self, job):
        def outcome():
            state = self.ok("job", job_id=job["job_id"])
            return state if state["status"] in ("done", "failed") else None

        return eventually(outcome)

    def mcp(self, method, headers=None, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        accept = {"Accept": "application/json, text/event-stream"}
        return self.server.http.post("/mcp", json=message, headers=self.headers | accept | (headers or {}))

    def tool(self, name, **arguments):
        reply = self.mcp("tools/call", name=name, arguments=arguments)
        return json.loads(reply.text.rpartition("data: ")[2])["result"]


def failure(response):
    return response.status_code, response.json()["error"]["code"]


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by every test, each in a namespace of its own."""
    folder = tmp_path_factory.mktemp("server")
    settings = {"allow_private_urls": True, "namespace_quotas_mb": "small=0.01"}
    with Server(folder, "--no-embed", "--tools", "core,rag,reader", **settings) as running:
        running.tenant()
        yield running
        assert "Traceback" not in running.log


@pytest.fixture
def caller(server):
    return server.tenant()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def client(caller):
    async with caller.client() as connected:
        yield connected


@pytest.fixture
def kb(client):
    return client.knowledge
