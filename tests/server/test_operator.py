"""The routes that only a server without tokens answers."""

import shutil
import socket

import pytest
from support.server import Server, failure


@pytest.fixture(scope="module")
def operator(tmp_path_factory, handbook_folder):
    folder = tmp_path_factory.mktemp("operator")
    agent = shutil.copytree(handbook_folder.parent / "support-agent", folder / "agent")
    with Server(folder, "--no-embed", "--agent", agent, root=folder) as server:
        yield server.anyone()


def test_without_embedding_the_agents_documents_are_only_read(operator):
    stats = operator.ok("knowledge/stats")
    assert stats["pending_vectors"] == stats["chunks"] > 0


def test_a_saved_edit_holds_from_the_next_run_and_a_stale_one_is_refused(operator):
    draft = operator.ok("agent-files/read", path="agent/AGENTS.md")
    edit = {
        "path": draft["path"],
        "version": draft["version"],
        "data": draft["data"] | {"refusal": "Not here."},
    }
    operator.ok("agent-files/save", **edit)
    assert operator.ok("agent/run", question="What is the root password?")["text"] == "Not here."
    assert failure(operator.post("agent-files/save", **edit)) == (409, "conflict")


def test_an_edit_can_neither_break_the_agent_nor_add_a_command(operator):
    draft = operator.ok("agent-files/read", path="agent/AGENTS.md")
    servers = [{"id": "extra", "transport": "stdio", "command": ["echo"]}]
    for change, status in (({"top_k": "many"}, 400), ({"mcp_servers": servers}, 403)):
        edit = {"path": draft["path"], "version": draft["version"], "data": draft["data"] | change}
        assert operator.post("agent-files/save", **edit).status_code == status
    assert operator.ok("agent-files/read", path=draft["path"])["text"] == draft["text"]


def test_no_path_leads_out_of_the_agent_or_the_wiki(operator):
    assert operator.ok("wiki/compile")["sourceCount"] == 1
    assert operator.ok("wiki/page", path="index.md")["elements"][0]["tag"] == "h1"
    assert failure(operator.post("wiki/page", path="../agent/agent/SOUL.md")) == (404, "not_found")
    assert failure(operator.post("agent-files/read", path="../serve.log")) == (403, "outside_roots")


def test_a_caller_behind_a_proxy_is_not_the_operator(operator):
    for header in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"):
        assert failure(operator.send("wiki/state", {header: "192.0.2.1"})) == (403, "forbidden")
        assert failure(operator.mcp("tools/list", {header: "192.0.2.1"})) == (403, "forbidden")
    url = operator.server.http.base_url
    with socket.create_connection((url.host, url.port)) as as_nginx:
        as_nginx.sendall(f"POST /api/v2/wiki/state HTTP/1.0\r\nHost: {url.host}:{url.port}\r\n\r\n".encode())
        assert b" 403 " in as_nginx.recv(100)


def test_a_foreign_host_gets_neither_the_app_nor_the_wiki(operator):
    rebound = {"Host": "rebound.example"}
    assert operator.server.http.get("/", headers=rebound).status_code == 403
    assert failure(operator.send("wiki/state", rebound)) == (403, "forbidden")
