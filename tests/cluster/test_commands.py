"""The command line and the archive, with nothing set but SOURCEBOOK_DATABASE_URL."""

import io
import sys

import pytest
from cli.conftest import cli  # noqa: F401 (a fixture)
from cli.test_eval import labelled  # noqa: F401 (a fixture)
from support.archives import exported, fill, seen
from support.embedders import Hashing
from support.folders import write
from support.mcp_client import eventually, serve

from sourcebook import Sourcebook
from sourcebook.settings import load_settings


@pytest.fixture
def run(cli, database_url, monkeypatch):  # noqa: F811
    monkeypatch.setenv("SOURCEBOOK_DATABASE_URL", database_url)
    return cli


def test_every_command_works_and_makes_no_folder(run, tmp_path):
    def ok(*arguments):
        outcome = run(*arguments)
        assert outcome.code == 0, outcome
        return outcome.out

    write(tmp_path, {"docs/fees.md": "# Fees\n\nA refund takes 14 days.", "live.txt": "uptime 9 days"})
    ok("add", "docs")
    write(
        tmp_path,
        {"docs/rota.md": "The rota changes on Monday.", "draft": "A refund takes 14 days. [docs/fees.md#0]"},
    )
    ok("sync"), ok("update", "docs/fees.md", "--meta", "year=2024"), ok("reindex"), ok("verify", "draft")
    ok("snapshot", "router", "live.txt")
    assert "docs/rota.md" in ok("list") and "14 days" in ok("show", "docs/fees.md")
    assert "14 days" in ok("ask", "How long does a refund take?", "--docs", "docs")
    [hit] = run("search", "refund", "--filter", "year=2024", "--json").json["items"]
    assert "current" in ok("resolve", hit["pin"])
    ok("remove", "docs/rota.md"), ok("doctor", "--repair"), ok("export", "backup")
    stats = run("stats", "--json").json
    assert stats["disk_bytes"] > 0 == stats["pending_vectors"] and run("jobs", "--json").json == []
    assert run("doctor", "--json").json["healthy"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup", "docs", "draft", "live.txt"]


def test_mcp_follows_a_folder_and_finds_the_store_without_one(run, tmp_path):
    write(tmp_path, {"docs/fees.md": "A refund takes 14 days."})
    for arguments in (["--docs", "docs"], ["--read-only"]):
        with serve(tmp_path, *arguments) as session:
            assert eventually(lambda: "14 days" in session.text("search_knowledge", query="refund"))
    assert [path.name for path in tmp_path.iterdir()] == ["docs"]


def test_stats_names_the_database(run, database_url):
    run("token", "create", "default")
    assert database_url.replace("sourcebook@", "") in run("stats").out


def test_eval_leaves_nothing_in_the_database(run, labelled, postgres, database_url):  # noqa: F811
    assert run("eval", labelled, "--mode", "lexical", "--json").json["items"] == 3
    assert postgres.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'", database_url) == []


def test_a_followed_folder_may_hold_the_folder_of_the_store(run, tmp_path):
    write(tmp_path, {"docs/fees.md": "A refund takes 14 days.", "docs/cache/index/current.json": '{"a": 1}'})
    assert run("add", "docs", "--store", "docs/cache", "--json").json["added"] == ["docs/fees.md"]


def test_a_missing_driver_names_its_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "sourcebook.backends.store.postgres", raising=False)
    assert 'pip install ".[postgres]"' in run("stats").err


def test_a_store_goes_to_sqlite_and_is_the_same(database_url, tmp_path):
    settings = load_settings(database_url=database_url)
    with (
        Sourcebook(tmp_path / "cache", settings=settings, embedder=Hashing()) as shared,
        Sourcebook(tmp_path / "store", embedder=Hashing()) as local,
    ):
        fill(shared, tmp_path / "docs")
        local.import_archive(io.BytesIO(exported(shared)))
        assert seen(local) == seen(shared)
