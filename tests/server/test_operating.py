"""Servers started with other settings: without tokens, with tight limits, and being stopped."""

import asyncio
import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.server import Caller, Server, eventually, failure
from typer.testing import CliRunner

from sourcebook.errors import InvalidArgumentError, NotFoundError, RateLimitError, ServerError
from sourcebook.interfaces.cli import app

RATE = 60


def command(store, *arguments):
    return CliRunner().invoke(app, ["--store", str(store), *arguments], catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def strict(tmp_path_factory, server):
    """A second process on the shared store, with small limits and an embedding model that is not there."""
    folder = tmp_path_factory.mktemp("strict")
    missing = {
        "embedding_model": folder / "private" / "no-model",
        "rerank_model": folder / "private" / "none",
    }
    limits = {"max_body_mb": 0.01, "max_doc_mb": 0.01, "requests_per_minute": RATE}
    with Server(folder, "--tools", "rag", store=server.book.path, **limits, **missing) as running:
        yield running


def test_tokens_are_created_listed_and_revoked_while_serving(server):
    store = server.book.path
    [token] = command(store, "token", "create", "acme", "--read-only", "--name", "kiosk").splitlines()
    caller = Caller(server, "acme", token)
    assert caller.post("stats").is_success and failure(caller.post("delete", doc_id="a"))[0] == 403
    [listed] = [
        one for one in json.loads(command(store, "token", "list", "--json")) if one["namespace"] == "acme"
    ]
    assert (listed["name"], listed["read_only"]) == ("kiosk", True)
    assert token not in command(store, "token", "list")
    assert not any(token[4:].encode() in file.read_bytes() for file in store.glob("catalog*"))
    command(store, "token", "revoke", listed["id"])
    assert failure(caller.post("stats")) == (401, "unauthorized")
    with pytest.raises(NotFoundError):
        command(store, "token", "revoke", token)


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(strict):
    caller, body = strict.tenant(), json.dumps({"doc_id": "a", "text": "x" * 20_000}).encode()
    for content in (body, iter([body[:5000], body[5000:]])):
        response = caller.send("put", {"Content-Type": "application/json"}, content=content)
        assert failure(response) == (413, "too_large") and "0.01 MB" in response.text
    assert failure(caller.send("upload", files={"file": ("a.txt", b"x" * 2**21)})) == (413, "too_large")
    assert caller.ok("stats")["documents"] == 0


def test_each_token_has_its_own_rate_and_the_client_waits_its_turn(strict):
    async def documents(requests, **options):
        async with hasty.client(**options) as client:
            return {(await client.knowledge.stats()).documents for _ in range(requests)}

    hasty = strict.tenant()
    assert all(hasty.post("stats").is_success for _ in range(RATE))
    refusal = eventually(lambda: (reply := hasty.post("stats")).is_error and reply)
    assert (failure(refusal), refusal.headers["Retry-After"]) == ((429, "rate_limited"), "1")
    assert strict.tenant(hasty.namespace).post("stats").is_success
    with pytest.raises(RateLimitError):
        asyncio.run(documents(RATE, retries=0))
    assert asyncio.run(documents(1)) == {0}


def test_keyword_search_needs_no_model_and_a_missing_one_is_not_located(strict):
    caller = strict.tenant()
    caller.ok("put", doc_id="a", text="Refunds take a week.")
    assert caller.ok("search", query="refunds")["gaps"] == []
    hybrid, semantic = (caller.post("search", query="refunds", mode=mode) for mode in ("hybrid", "semantic"))
    assert (hybrid.json()["total"], hybrid.json()["gaps"][0]["kind"]) == (1, "model_unavailable")
    assert failure(semantic) == (503, "model_unavailable")
    upload = caller.tool("rag_ingest_base64", filename="a.txt", content_base64="eA==")
    assert "MODELS_NOT_CACHED" in json.dumps(upload)
    told = json.dumps([hybrid.text, semantic.text, upload, caller.tool("rag_stats")])
    assert "private" in strict.log and "private" not in told


def test_any_process_reports_a_job_and_private_addresses_are_refused_by_default(strict, caller, site):
    job = Caller(strict, caller.namespace, caller.token).ok("add-url", url=site.serve("/", "<p>Inside.</p>"))
    assert "non-public address" in caller.finished(job)["error"]["reason"]
    assert site.requests == []


def test_without_tokens_only_loopback_is_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it tried to listen"))
    with pytest.raises(InvalidArgumentError, match="token create"):
        command(tmp_path, "serve", "--host", "0.0.0.0")


def test_a_port_in_use_is_named(tmp_path, site):
    with pytest.raises(ServerError, match=f"port {site.port}"):
        command(tmp_path, "serve", "--port", str(site.port))


def test_a_server_without_tokens_is_local_until_it_has_seen_one(tmp_path):
    with Server(tmp_path, "--no-embed") as server:
        anyone, port = server.anyone(), server.url.rpartition(":")[2]
        assert anyone.send("put", {"Origin": server.url}, json={"doc_id": "a", "text": "x"}).is_success
        assert server.book.get("a").found
        assert anyone.send("stats", {"Host": f"localhost:{port}"}).is_success
        for foreign in (
            {"Host": f"rebound.example:{port}"},
            {"Host": "localhost.example"},
            {"Origin": "https://elsewhere.example"},
            {"Origin": "null"},
        ):
            assert failure(anyone.send("stats", foreign)) == (403, "forbidden")
            assert failure(anyone.mcp("tools/list", foreign)) == (403, "forbidden")
            assert failure(server.http.get("/metrics", headers=foreign)) == (403, "forbidden")
        assert failure(Caller(server, "default", "sbk_unknown").post("stats"))[0] == 401
        holder = server.tenant()
        assert failure(anyone.post("stats"))[0] == 401
        assert holder.send("stats", {"Host": "knowledge.example"}).is_success
        server.book.tokens.revoke(holder.token)
        assert failure(anyone.post("stats"))[0] == 401


def test_sigterm_lets_requests_and_jobs_finish(tmp_path, site):
    url, release = site.serve("/", "<p>Arrived late.</p>"), threading.Event()
    answer = site.routes["/"]
    site.routes["/"] = lambda handler: release.wait() and answer(handler)
    with Server(tmp_path, "--no-embed", allow_private_urls=True) as server, ThreadPoolExecutor() as threads:
        server.anyone().ok("add-url", url=url, embed=False)
        preview = threads.submit(server.anyone().post, "preview-url", url=url)
        eventually(lambda: len(site.requests) == 2)
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: "Stopping" in server.log)
        release.set()
        assert preview.result().is_success
        assert server.process.wait(60) == 0
        assert server.book.get(url).chunks[0].text == "Arrived late."
