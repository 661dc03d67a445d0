"""The tests of the embedded store, unchanged, with SOURCEBOOK_DATABASE_URL naming a new database for each."""

# ruff: noqa: F401, F403
import pytest
from search.test_grep import *
from server.test_jobs import *
from store.test_archive import *
from store.test_concurrency import *
from store.test_documents import *
from store.test_large_documents import *
from store.test_search_log import *
from store.test_vectors import *
from support.books import book, embedder
from support.site import site
from tables.test_sql import (
    test_a_join_across_files_names_both_with_their_revisions,
    test_an_edited_file_gives_the_new_total_or_none,
    test_other_corpora_and_folders_are_out_of_sight,
)

from sourcebook import Sourcebook
from sourcebook.settings import load_settings


@pytest.fixture(scope="module")
def template(postgres_server, tmp_path_factory):
    """Copying a new catalog is quicker than building one."""
    postgres_server.start()
    url = postgres_server.new_database()
    Sourcebook(tmp_path_factory.mktemp("template"), settings=load_settings(database_url=url)).close()
    return url.rpartition("/")[2]


@pytest.fixture(autouse=True)
def _on_postgres(postgres, template, monkeypatch, tmp_path):
    postgres.execute(f"CREATE DATABASE contract TEMPLATE {template}")
    monkeypatch.setenv("SOURCEBOOK_DATABASE_URL", postgres.url("contract"))
    yield
    postgres.execute("DROP DATABASE contract WITH (FORCE)")
    assert not list(tmp_path.rglob("catalog.sqlite3"))
