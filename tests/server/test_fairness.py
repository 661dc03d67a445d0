"""One namespace's work must not keep another's from starting. benchmarks/fairness.py measures the times."""

import asyncio
import threading
from contextlib import closing

import httpx
import pytest
from support.server import failure

from sourcebook import Sourcebook
from sourcebook.backends.models.scheduler import requester, spread
from sourcebook.interfaces.http.app import create_app
from sourcebook.interfaces.mcp.server import READING_THREADS
from sourcebook.interfaces.tenants.host import Host
from sourcebook.interfaces.thread_pool import SerialFirstPool
from sourcebook.settings import load_settings

DRAFT = {"draft": "Refunds take a week."}
TOOL_CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
TOOL_CALL["params"] = {"name": "verify_answer", "arguments": DRAFT}


@pytest.fixture
def app_and_tokens(tmp_path):
    with (
        Sourcebook(tmp_path / "store", settings=load_settings(max_waiting=3, threads=2)) as book,
        closing(Host(book, embed=False, jobs=False)) as host,
    ):
        yield create_app(host), {name: book.tokens.create(name) for name in ("busy", "quiet")}


@pytest.fixture
def release(monkeypatch):
    """Until it is set, the model calls of the namespace `busy` hang, and fill every model thread."""
    event, verify = threading.Event(), Sourcebook.verify

    def slow(book, *_):
        spread(lambda _: book.key.namespace != "busy" or event.wait(60), range(50), 2)
        return verify(book, "Why?")

    monkeypatch.setattr(Sourcebook, "verify", slow)
    yield event
    event.set()


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("path", "body", "threads"),
    [("/api/v2/knowledge/verify", DRAFT, 2), ("/mcp", TOOL_CALL, READING_THREADS)],
)
async def test_a_full_queue_refuses_only_its_own_namespace(app_and_tokens, release, path, body, threads):
    app, tokens = app_and_tokens
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")

    def send(name):
        return client.post(path, json=body, headers={"Authorization": f"Bearer {tokens[name]}"})

    async with app.router.lifespan_context(app):
        flood = [asyncio.ensure_future(send("busy")) for _ in range(threads + 3 + 1)]
        [refused], waiting = await asyncio.wait(flood, timeout=30, return_when=asyncio.FIRST_COMPLETED)
        assert "already has 3 requests" in refused.result().text
        if path != "/mcp":
            assert failure(refused.result()) == (429, "rate_limited")
            assert int(refused.result().headers["Retry-After"]) >= 1
        assert "passed" in (await send("quiet")).text
        assert not any(request.done() for request in waiting)
        release.set()
        assert all("passed" in reply.text for reply in await asyncio.gather(*waiting, send("quiet")))


@pytest.mark.anyio
async def test_namespaces_take_turns_at_quick_calls(monkeypatch):
    monkeypatch.setattr(SerialFirstPool, "PATIENCE_SECONDS", 60)
    pool, order = SerialFirstPool(8), []

    async def call(name):
        requester.set(name)
        await pool.run(lambda: order.append(name))

    await asyncio.gather(*map(call, ["busy"] * 20 + ["quiet"]))
    assert order.index("quiet") == 1
