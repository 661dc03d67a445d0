"""Getting a client connected: the printed entry, the launcher, the skill, and the variables."""

import json
import sys
from pathlib import Path

import pytest
import yaml
from support.mcp_client import connect, launch
from support.site import site  # noqa: F401
from typer.testing import CliRunner

from sourcebook import Sourcebook
from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.interfaces.cli import app
from sourcebook.interfaces.mcp import toolsets
from sourcebook.interfaces.mcp.caller import Caller
from sourcebook.interfaces.mcp.server import build_server
from sourcebook.readers.containers import OLE_SIGNATURE
from sourcebook.settings import load_settings


def printed(*arguments):
    return CliRunner().invoke(app, ["mcp", *arguments], catch_exceptions=False)


def test_the_printed_entry_works_from_another_directory(tmp_path, monkeypatch):
    project, elsewhere = tmp_path / "project", tmp_path / "elsewhere"
    for folder in (project, elsewhere / "mcp"):
        folder.mkdir(parents=True)
    (elsewhere / "mcp" / "__init__.py").write_text("raise SystemExit('shadowed')")
    (project / "sourcebook.toml").write_text(
        'max_doc_mb = 0.001\nchat_api_key = "hunter2"\nchat_url = "http://me:hunter2@localhost/v1"'
    )
    (project / "small.txt").write_text("Plums.")
    (project / "large.txt").write_text("Plums. " * 500)
    monkeypatch.chdir(project)
    result = printed("--print-config", "--tools", "reader")
    assert "hunter2" not in result.output
    assert "SOURCEBOOK_CHAT_URL, SOURCEBOOK_CHAT_API_KEY" in result.stderr
    entry = json.loads(result.stdout)["mcpServers"]["sourcebook"]
    assert str(project / ".sourcebook") in entry["args"]
    with launch([entry["command"], *entry["args"]], elsewhere, **entry["env"]) as session:
        assert "Plums." in session.text("read_text", path="small.txt")
        assert "over the limit" in session.text("read_text", path="large.txt")
        assert "outside" in session.refusal("list_files", directory=str(elsewhere))


def test_the_printed_entry_keeps_what_downloads_depend_on_but_no_password(monkeypatch):
    kept = {"HF_HUB_OFFLINE": "1", "SSL_CERT_FILE": "/ca.pem", "https_proxy": "http://proxy.test:3128"}
    for name, value in (kept | {"HTTP_PROXY": "me:hunter2@proxy.test", "HF_TOKEN": "hunter2"}).items():
        monkeypatch.setenv(name, value)
    result = printed("--print-config")
    assert kept.items() <= json.loads(result.stdout)["mcpServers"]["sourcebook"]["env"].items()
    assert "hunter2" not in result.output and "HTTP_PROXY" in result.stderr and "HF_TOKEN" in result.stderr


def test_the_instructions_of_every_set_together_fit_in_two_kilobytes():
    assert len(build_server(None, list(toolsets.MODULES)).instructions.encode()) <= 2000


def test_the_launcher_serves_the_rag_tools_from_a_python_without_sourcebook(tmp_path, site):  # noqa: F811
    script = printed("--print-launcher").stdout.strip()
    path = str(Path(sys.executable).parent)
    variables = {"PATH": path, "RAG_SCOPE_KEY": "ours", "SOURCEBOOK_ALLOW_PRIVATE_URLS": "1"}
    url = site.serve("/", '<a href="/next">Next</a>')
    with Sourcebook(
        tmp_path / "other", settings=load_settings(scope_key="ours", allow_private_urls=True)
    ) as book:
        token = book.preview(url).scope_token
    with launch([sys.executable, "-S", script], tmp_path, mode="legacy", **variables) as session:
        assert session.client.server_info.name == "rag-mcp"
        assert [name[:4] for name in session.tools()] == ["rag_"] * 10
        assert session.data("rag_ingest_url", url=url)["scope_token"] == token
        drawing = session.write("old.vsd", OLE_SIGNATURE + bytes(512))
        assert session.error("rag_ingest", file_path=drawing)["code"] == "CONVERTER_UNAVAILABLE"


def test_an_http_entry_says_that_the_server_must_be_started():
    result = printed("--print-config", "--transport", "http", "--port", "9000")
    assert json.loads(result.stdout)["mcpServers"]["sourcebook"]["url"] == "http://127.0.0.1:9000/mcp"
    assert "does not start" in result.stderr


def test_two_sets_with_a_tool_of_one_name_both_offer_theirs(tmp_path):
    caller = Caller(lambda: Sourcebook(tmp_path), local=True)
    with connect(build_server(lambda _: caller, ["core", "vault"])) as session:
        assert set(session.tools()["read_page"].input_schema["properties"]) == {"path"}
        assert "'absent.pdf'" in session.refusal("core_read_page", doc_id="absent.pdf", page=1)


def test_the_default_tools_are_few():
    (tool_set,) = toolsets.load(toolsets.DEFAULT)
    assert len({tool.name for tool in tool_set.tools}) <= 10


def test_the_skill_has_its_front_matter_and_names_only_real_tools(server):
    _, front, body = printed("--print-skill").stdout.split("---\n", 2)
    assert yaml.safe_load(front).keys() == {"name", "description"}
    named = {
        word for word in body.split("`")[1::2] if word.startswith(("rag_s", "read_", "search_", "verify_"))
    }
    assert named
    assert named <= server.tools().keys()


def test_wrong_options_are_refused_before_serving():
    with pytest.raises(InvalidArgumentError, match="core, rag, reader"):
        printed("--tools", "core,magic")
    with pytest.raises(NotFoundError, match="absent is not a folder"):
        printed("--docs", "absent")


def test_aliases_yield_to_our_own_variables_and_outrank_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sourcebook.toml").write_text("max_rounds = 9\nmax_doc_pages = 9\ncrawl_max_pages = 9")
    variables = {"RAG_MAX_ROUNDS": "2", "RAG_MAX_DOC_PAGES": "2", "SOURCEBOOK_MAX_DOC_PAGES": "4"}
    for name, value in (variables | {"RAG_CRAWL_MAX_PAGES": "many", "RAG_RERANK_ENABLED": "ON"}).items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert (settings.max_rounds, settings.max_doc_pages, settings.crawl_max_pages) == (2, 4, 9)
    assert settings.rerank_enabled
    monkeypatch.setenv("RAG_MAX_ROUNDS", "0")
    with pytest.raises(InvalidArgumentError, match="RAG_MAX_ROUNDS"):
        load_settings()
