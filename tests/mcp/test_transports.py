"""Streamable HTTP, and the official TypeScript client."""

import json
import shutil
import threading
from pathlib import Path

import httpx
import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Route
from support.embedders import Hashing
from support.mcp_client import connect
from support.processes import COMMAND, run

from sourcebook import Sourcebook
from sourcebook.interfaces.mcp.caller import Caller
from sourcebook.interfaces.mcp.http import http_endpoint
from sourcebook.interfaces.sockets import listen

TYPESCRIPT = Path(__file__).parent / "typescript"
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_read_only_server_over_http(url, mode):
    assert url.startswith("http://127.0.0.1:")
    with connect(url, mode=mode) as session:
        assert all(tool.annotations.read_only_hint for tool in session.tools().values())
        assert "There is no tool" in session.refusal("add_document", source="x.md", text="x")
        assert "There is no tool" in session.refusal(
            "rag_delete", document_id="docs/on-call.md", confirmed=True
        )
        hit = session.data("rag_search", query="How long does an on-call shift last?")["results"][0]
    assert (hit["section"], hit["low_confidence"], 0.3 < hit["score"] < 0.999) == ("The rota", True, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
        ({"Origin": "http://localhost:6274"}, 200),
    ],
)
def test_a_foreign_host_or_origin_is_refused(url, headers, status):
    accept = {"Accept": "application/json, text/event-stream"}
    assert (
        httpx.post(url, json=LIST, headers=accept | headers, trust_env=False, timeout=60).status_code
        == status
    )


def test_a_remote_caller_cannot_name_a_path(tmp_path):
    private = tmp_path / "private.md"
    private.write_text("The vault code is 8841.")
    with Sourcebook(tmp_path / "store", embedder=Hashing()) as book, listen("127.0.0.1", 0) as listener:
        endpoint = http_endpoint(lambda _: Caller(lambda: book), ["core", "rag", "reader"])
        app = Starlette(routes=[Route("/mcp", endpoint)], lifespan=lambda _: endpoint.run())
        host = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=host.run, args=([listener],))
        thread.start()
        try:
            with connect(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp") as session:
                taken = {
                    name for tool in session.tools().values() for name in tool.input_schema["properties"]
                }
                assert taken.isdisjoint({"path", "file_path", "directory", "uri"})
                assert "There is no tool" in session.refusal("read_text", path=str(private))
                for source in (str(private), private.as_uri()):
                    assert "not an http(s) URL" in session.refusal("add_document", source=source)
                    assert (
                        session.error("rag_ingest_url", url=source, mode="ingest")["code"] == "FETCH_FAILED"
                    )
                assert session.call("status")["documents"] == 0
                assert session.call("add_document", source="own", text="Mine.")["added"] == ["own.md"]
        finally:
            host.should_exit = True
            thread.join()


@pytest.mark.skipif(
    not (TYPESCRIPT / "node_modules").is_dir() or not shutil.which("node"),
    reason="run `npm ci --prefix tests/mcp/typescript`",
)
def test_a_session_with_the_typescript_client(server, url):
    command = [*COMMAND, "mcp", "--tools", "core,rag,reader", "--store", server.folder.parent / "store"]
    done = run(["node", TYPESCRIPT / "session.mjs", url, *command], RAG_RERANK_ENABLED="false")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "stdio": {"tools": 27, "heading": "The rota", "missing": "NOT_FOUND", "prompts": 1},
        "http": {"tools": 12, "heading": "The rota", "missing": None, "prompts": 1},
    }
