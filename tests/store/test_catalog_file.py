import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.folders import open_book

from sourcebook import Sourcebook
from sourcebook.backends.store import sqlite
from sourcebook.backends.store.database import CATALOG_FILE
from sourcebook.backends.store.folder_lock import folder_lock
from sourcebook.errors import NotFoundError, StoreError


def execute(folder, script):
    with closing(sqlite3.connect(folder / CATALOG_FILE)) as connection:
        connection.executescript(script)


def assert_refused_untouched(folder, words):
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(StoreError, match=words):
        Sourcebook(folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_a_newer_store_is_refused_untouched(book):
    book.put("a", "text")
    book.close()
    execute(book.path, "UPDATE alembic_version SET version_num = '9000'")
    assert_refused_untouched(book.path, "newer Sourcebook")


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE orders (id)",
        "CREATE TABLE alembic_version (version_num)",
        "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('ae1027a6acf')",
    ],
)
def test_another_programs_database_is_refused_untouched(tmp_path, script):
    execute(tmp_path, script)
    assert_refused_untouched(tmp_path, "not a Sourcebook catalog")


def test_a_damaged_catalog_names_the_fix(tmp_path):
    (tmp_path / CATALOG_FILE).write_bytes(b"not a database" * 100)
    assert_refused_untouched(tmp_path, "backup")


def test_a_store_cannot_be_a_file(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Cannot create"):
        Sourcebook(tmp_path / "file")


def test_a_reader_creates_no_store(tmp_path):
    with pytest.raises(NotFoundError, match="sourcebook add"):
        Sourcebook(tmp_path / "absent", create=False)
    assert list(tmp_path.iterdir()) == []


def test_a_store_outlives_its_handle_under_any_folder_name(tmp_path):
    folder = tmp_path / "50% of? a#b é"
    with Sourcebook(folder) as book:
        book.put("a", "text")
    with pytest.raises(StoreError, match="closed"):
        book.get("a")
    with Sourcebook(folder) as book:
        assert book.get("a").found


def test_a_removal_that_waits_for_a_reader_lets_others_write(book, monkeypatch):
    book.put("a", "text")
    with closing(sqlite3.connect(book.path / CATALOG_FILE)) as reader, ThreadPoolExecutor(1) as pool:
        reader.executescript("BEGIN; SELECT * FROM chunks")
        monkeypatch.setattr(sqlite, "SCRUB_SECONDS", 0)
        assert [gap.kind for gap in book.remove("a").gaps] == ["not_purged"]
        monkeypatch.setattr(sqlite, "SCRUB_SECONDS", 60)
        book.put("a", "text")
        removal = pool.submit(book.remove, "a")
        time.sleep(0.1)
        book.put("b", "text")
        assert not removal.done()
        reader.rollback()
        assert removal.result().gaps == []


def test_too_old_an_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert_refused_untouched(tmp_path, "needs 3.35")


def test_every_commit_and_checkpoint_shuts_out_other_processes(tmp_path, monkeypatch):
    """The WAL-reset bug needs a checkpoint beside a write. An automatic checkpoint is part of a commit."""
    shut_out, configure = {}, sqlite._configure

    def observe(statement):
        if statement.startswith(("BEGIN IMMEDIATE", "COMMIT", "PRAGMA wal_checkpoint")):
            try:
                with folder_lock(tmp_path, 0):
                    shut_out[statement] = False
            except TimeoutError:
                shut_out.setdefault(statement, True)

    def trace(connection, record):
        configure(connection, record)
        connection.set_trace_callback(observe)

    monkeypatch.setattr(sqlite, "_configure", trace)
    with open_book(tmp_path) as book:
        book.put("a", "text")
        book.remove("a")
    assert shut_out == {"BEGIN IMMEDIATE": True, "COMMIT": True, "PRAGMA wal_checkpoint(TRUNCATE)": True}


def test_closing_does_not_checkpoint_while_another_handle_is_open(book):
    book.put("a", "text")
    before = (book.path / CATALOG_FILE).read_bytes()
    Sourcebook(book.path).close()
    assert (book.path / CATALOG_FILE).read_bytes() == before
    book.close()
    assert (book.path / CATALOG_FILE).read_bytes() != before
