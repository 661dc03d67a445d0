"""A store that has had tokens stays closed until its operator opens it."""

import io
import threading
from contextlib import closing

import httpx
import pytest
import uvicorn
from support import old_stores
from support.server import Server, failure
from typer.testing import CliRunner

from sourcebook import Sourcebook
from sourcebook.errors import InvalidArgumentError, UnauthorizedError
from sourcebook.interfaces.cli import app
from sourcebook.interfaces.mcp.caller import Caller
from sourcebook.interfaces.mcp.http import loopback_app
from sourcebook.interfaces.sockets import listen
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.host import Host


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store") as opened:
        yield opened


def admit_anyone(book):
    with closing(Host(book, embed=False, jobs=False)) as host:
        return host.authenticate(None)


def test_a_restart_after_the_last_revocation_lets_nobody_in(book, tmp_path):
    book.tokens.revoke(book.tokens.create("acme"))
    with Server(tmp_path, "--no-embed") as server:
        refusal = server.anyone().post("stats")
        assert failure(refusal) == failure(server.anyone().mcp("tools/list")) == (401, "unauthorized")
        assert "sourcebook token disable" in refusal.text and "sourcebook token disable" in server.log
    assert CliRunner().invoke(app, ["token", "disable", "--store", str(book.path)]).exit_code == 0
    assert admit_anyone(book) is LOCAL


def test_tokens_cannot_be_disabled_while_one_is_valid(book):
    book.tokens.create("acme")
    with pytest.raises(InvalidArgumentError, match="Revoke them first"):
        book.tokens.allow_anonymous()


def test_an_imported_store_is_closed_too(book, tmp_path):
    book.tokens.revoke(book.tokens.create("acme"))
    book.export_archive(archive := io.BytesIO())
    with Sourcebook(tmp_path / "copy") as copy:
        copy.import_archive(io.BytesIO(archive.getvalue()))
        with pytest.raises(UnauthorizedError):
            admit_anyone(copy)


def test_a_store_of_an_earlier_release_stays_closed(tmp_path):
    old_stores.unpack(max(old_stores.STORES.glob("*.zip")), tmp_path)
    with Sourcebook(tmp_path / "store", create=False) as book:
        for token in book.tokens.list():
            book.tokens.revoke(token.id)
        with pytest.raises(UnauthorizedError):
            admit_anyone(book)


def test_the_mcp_server_that_takes_no_token_is_no_way_in(book):
    server = uvicorn.Server(uvicorn.Config(loopback_app(Caller(lambda: book), ["core"]), log_level="warning"))
    with listen("127.0.0.1", 0) as listener, httpx.Client(trust_env=False, timeout=60) as http:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()

        def list_tools():
            return http.post(
                f"http://127.0.0.1:{listener.getsockname()[1]}/mcp",
                json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
                headers={"Accept": "application/json, text/event-stream"},
            )

        try:
            assert list_tools().status_code == 200
            book.tokens.revoke(book.tokens.create("default"))
            refusal = list_tools()
            assert refusal.status_code == 403 and "sourcebook token disable" in refusal.text
        finally:
            server.should_exit = True
            thread.join()
