"""One server whose embedder is noisy and slow, seen from the wire."""

import json
import subprocess
import sys
import threading
from contextlib import ExitStack
from itertools import pairwise

import anyio
from support.mcp_client import eventually, serve
from support.processes import COMMAND, environment
from support.site import site  # noqa: F401

from sourcebook.interfaces.mcp.progress import Relay
from sourcebook.interfaces.mcp.server import WRITING_THREADS

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
HEAVY = (
    "sqlalchemy",
    "numpy",
    "onnxruntime",
    "tokenizers",
    "huggingface_hub",
    "sourcebook.core.book",
)


class Wire:
    """Lines of JSON-RPC with no client library between, which would pass over a stray line."""

    def __init__(self, command, folder, **variables):
        self.log = folder / "stderr.log"
        with self.log.open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(command, cwd=folder, env=environment(**variables), **pipes)
        self.replies = {}
        self._watchdog = threading.Timer(120, self.process.kill)

    def __enter__(self):
        self._watchdog.start()
        return self

    def __exit__(self, *_):
        self._watchdog.cancel()
        self.process.kill()
        self.process.__exit__(None, None, None)

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def greet(self):
        self.send(id="hello", method="initialize", params=HELLO)
        self.reply("hello")
        self.send(method="notifications/initialized")

    def start(self, name, tool, **arguments):
        self.send(id=name, method="tools/call", params={"name": tool, "arguments": arguments})

    def reply(self, name):
        while name not in self.replies:
            message = json.loads(self.process.stdout.readline())
            assert message["jsonrpc"] == "2.0"
            self.replies[message.get("id")] = message
        return self.replies[name]["result"]

    def hang_up(self):
        rest, _ = self.process.communicate()
        return self.process.returncode, rest


def test_stdout_holds_only_protocol_and_status_answers_while_a_model_loads(tmp_path):
    from sourcebook import Sourcebook

    with Sourcebook(tmp_path / ".sourcebook") as book:
        book.put("tides", "High tide is at noon.")
    with Wire([sys.executable, "-m", "support.noisy_server", "mcp"], tmp_path) as wire:
        wire.greet()
        wire.start("search", "search_knowledge", query="When is high tide?")
        eventually((tmp_path / "loading").exists)
        wire.start("status", "status")
        assert wire.reply("status")["structuredContent"]["documents"] == 1
        assert "search" not in wire.replies
        (tmp_path / "loaded").touch()
        assert wire.reply("search")["structuredContent"]["results"][0]["citation"] == "tides#0"
        wire.start("add", "add_document", source="moon.md", text="The moon pulls the sea.")
        assert wire.reply("add")["structuredContent"]["added"] == ["moon.md"]
        assert wire.hang_up() == (0, b"")
    assert "raw noise" in wire.log.read_text()


def test_the_handshake_imports_no_store_and_no_model(tmp_path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "mcp", "--tools", "core,rag,reader"]
    (tmp_path / "a.txt").write_text("Read me.")
    with Wire(command, tmp_path) as wire:
        wire.greet()
        wire.send(id="list", method="tools/list")
        assert len(wire.reply("list")["tools"]) == 27
        imported = {line.rpartition("|")[2].strip() for line in wire.log.read_text().splitlines()}
        wire.start("read", "read_text", path="a.txt")
        assert "Read me." in wire.reply("read")["content"][0]["text"]
    assert "mcp" in imported
    assert imported.isdisjoint(HEAVY)
    assert not (tmp_path / ".sourcebook").exists()


def test_a_cold_start_answers_before_its_sync_and_its_download_end(tmp_path, site):  # noqa: F811
    """A held lock stalls the sync, and a hub that does not answer stalls the download."""
    from sourcebook import Sourcebook

    (tmp_path / "docs").mkdir()
    for number in range(1000):
        (tmp_path / "docs" / f"{number}.md").write_text(f"Locker {number} is blue.")
    hub_answers = threading.Event()
    site.routes["/api/models/acme/slow"] = lambda request: hub_answers.wait(60) and request.send_error(404)
    variables = {
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_ENDPOINT": site.url(""),
        "HF_HUB_OFFLINE": "0",
        "RAG_EMBEDDING_MODEL": "acme/slow",
        "RAG_RERANK_ENABLED": "no",
    }
    with Sourcebook(tmp_path / ".sourcebook") as book, ExitStack() as stack:
        with book.services.corpus.write():
            server = stack.enter_context(
                serve(tmp_path, "--docs", "docs", "--tools", "core,rag", **variables)
            )
            assert "search_knowledge" in server.tools()
            early = server.raw("search_knowledge", query="locker 7")
        assert early.structured_content["incomplete"]
        assert "still being indexed" in early.content[1].text

        eventually(lambda: server.call("status")["documents"] == 1000)
        found = server.call("search_knowledge", query="locker 7")
        assert found["results"][0]["citation"] == "docs/7.md#0"
        assert any(
            "keyword only" in gap["message"] and "acme/slow" in gap["message"] for gap in found["gaps"]
        )
        hub_answers.set()
        assert server.error("rag_ingest", file_path="docs/7.md")["code"] == "MODELS_NOT_CACHED"

        first = server.data("rag_list")
        assert len(first["documents"]) == first["next_offset"] < 1000
        assert len(server.data("rag_list", offset=999)["documents"]) == 1


def test_long_ingests_report_progress_and_hold_no_other_call_up(server, site):  # noqa: F811
    release, figures = threading.Event(), []
    site.serve("/page", "<p>Walruses are patient.</p>")
    site.routes["/slow"] = lambda request: release.wait(60) and site.routes["/page"](request)

    async def note(figure, _total, _message):
        figures.append(figure)

    ingests = [server.start("add_document", note, source=site.url("/slow"))]
    ingests += [server.start("add_document", source=site.url("/slow")) for _ in range(WRITING_THREADS)]
    try:
        eventually(lambda: site.requests)
        assert server.call("search_knowledge", query="on-call rota")["results"]
        eventually(lambda: len(figures) > 1)
        assert not any(ingest.done() for ingest in ingests)
    finally:
        release.set()
    assert sum(len(ingest.result().structured_content["added"]) for ingest in ingests) == 1
    assert all(earlier < later for earlier, later in pairwise(figures))


def test_progress_rises_across_stages():
    relay, sent = Relay(), []
    steps = [("Reading", 1, 4), ("Reading", 4, 4), ("Embedding", 0, 9), ("Embedding", 6, 9)]

    async def watch():
        with anyio.CancelScope() as scope:

            async def send(*notification):
                sent.append(notification)
                relay(*steps.pop(0)) if steps else scope.cancel()

            await relay.forward(send, 0)

    anyio.run(watch)
    figures = [figure for figure, _, _ in sent]
    assert figures == sorted(set(figures))
    figure, total, message = sent[-1]
    assert (total - figure, message) == (3, "Embedding: 6 of 9")
