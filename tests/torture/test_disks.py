"""On a full or read-only disk, a write fails with its cause and fix, reads go on, and nothing is lost."""

import shutil
from functools import partial

import pytest
from support import old_stores
from support.compatibility import losses
from support.folders import ids, write
from support.vaults import append, pages_of
from torture.children import Child, assert_searchable, cli
from torture.disks import (
    no_file_past,
    no_page_left,
    no_room_for_output,
    obey_permissions,
    read_only,
    write_during_a_read,
)

from sourcebook import Sourcebook
from sourcebook.vault import Vault

FULL = partial(no_file_past, 0)
NEARLY_FULL = partial(no_file_past, 64 * 1024)
WRITES = (
    ("add", "docs"),
    ("remove", "timers"),
    ("update", "timers", "--title", "Clocks"),
    ("token", "create", "acme"),
    ("reindex",),
)


def assert_refused(outcome, *words):
    assert outcome.code == 1 and all(word in outcome.err for word in ("Error: ", *words)), outcome


def assert_whole(store, *added):
    with Sourcebook(store, create=False) as book:
        book.sync()
        assert (ids(book), book.doctor().problems) == (sorted(["bins", "timers", *added]), [])


def test_a_full_disk_refuses_writes_and_still_serves_reads(store):
    for command in WRITES:
        assert_refused(cli(*command, fault=FULL), "catalog.sqlite3", "disk space")
    assert_refused(cli("add", "docs", "--store", "new", fault=FULL), "disk space")
    assert_refused(cli("export", "backup.gz", fault=FULL), "backup.gz", "space")
    assert_searchable(fault=FULL)
    assert sorted(path.name for path in store.parent.iterdir()) == [".sourcebook", "docs", "new"]
    assert cli("add", "docs", "--store", "new", "--no-embed").code == 0
    assert_whole(store)


@pytest.mark.parametrize(
    "fault", [NEARLY_FULL, pytest.param(no_page_left, marks=pytest.mark.full)], ids=["file size", "pages"]
)
def test_an_add_that_fills_the_disk_is_finished_by_the_next(store, fault):
    docs = write(store.parent / "long", {"a.md": "\n\n".join(f"Valve v{n} opens." for n in range(4000))})
    assert_refused(
        cli("add", docs, "--no-embed", fault=fault), "disk space", "nothing already stored was lost"
    )
    assert cli("add", docs, "--no-embed").code == 0
    assert cli("search", "v3999", "--mode", "lexical", "--json").json["items"][0]["doc_id"] == "long/a.md"
    assert cli("remove", docs).code == 0
    assert_whole(store)


def test_a_removal_with_no_room_to_wipe_or_index_is_reported_and_leaves_no_half_index(store):
    report = cli("remove", "timers", "--json", fault=partial(no_file_past, 200_000)).json
    assert (report["removed"], [gap["kind"] for gap in report["gaps"]]) == (["timers"], ["not_purged"])
    shutil.rmtree(store / "index")
    with Sourcebook(store) as book:
        book.put("timers", "The hold time is 90 seconds.")
        assert (
            "Cannot write the vector index" in cli("search", "hold", fault=partial(no_file_past, 300_000)).err
        )
    assert list(store.glob("index/*/vectors/*/*")) == []


@pytest.mark.full
def test_without_room_for_indexes_or_vectors_a_search_does_without(store):
    shutil.rmtree(store / "index")
    with Sourcebook(store) as book:
        book.put("late", "A passage without a vector.")
    assert_searchable(fault=FULL)
    searched = cli("search", "passage", "--top-k", 200, "--json", fault=FULL)
    assert "late" in [hit["doc_id"] for hit in searched.json["items"]]
    assert [gap["kind"] for gap in searched.json["gaps"]] == ["pending_vectors"]
    assert "Cannot write the keyword index" in searched.err
    assert_whole(store, "late")


def test_a_compile_that_fills_the_disk_keeps_every_page_whole(store):
    with Sourcebook(store) as book:
        vault = Vault(book)
        assert cli("compile").code == 0
        append(vault, "index.md", "Mine.")
        before = pages_of(vault)
        book.put("timers", "The hold time is now 30 seconds.")
        assert_refused(cli("compile", fault=partial(no_file_past, 100)), "Cannot write", "space")
    assert pages_of(vault) == before
    assert cli("compile").code == 0
    assert pages_of(vault)["index.md"] == before["index.md"] and "30 seconds" in str(pages_of(vault))


def test_output_to_a_full_disk_is_an_error(store):
    for command in (("list",), ("list", "--json"), ("show", "timers"), ("export", "-")):
        assert_refused(cli(*command, fault=no_room_for_output), "No space left")


@pytest.mark.parametrize(
    "in_use", [False, pytest.param(True, marks=pytest.mark.full)], ids=["at rest", "in use"]
)
def test_a_read_only_store_refuses_writes_and_still_serves_reads(store, in_use):
    with Sourcebook(store) as book:
        book.put("late", "A passage without a vector, and while this is open only in the write-ahead log.")
        if not in_use:
            book.close()
        with read_only(store.parent):
            for command in WRITES:
                assert_refused(cli(*command, fault=obey_permissions), "catalog.sqlite3", "writable")
            assert_refused(cli("compile", fault=obey_permissions), "Permission denied", "permissions")
            assert_refused(cli("add", "docs", "--store", "new", fault=obey_permissions), "Permission denied")
            assert_searchable(fault=obey_permissions)
            assert cli("show", "late", "--json", fault=obey_permissions).json["found"]
    assert_whole(store, "late")


def test_a_read_without_locks_fails_if_the_store_changes_under_it(store):
    assert Child(write_during_a_read, store).outcome() == (0, "False\n", "")


def test_a_store_that_may_not_be_read_is_named(store):
    store.chmod(0)
    outcome = cli("list", fault=obey_permissions)
    store.chmod(0o700)
    assert_refused(outcome, str(store), "Permission denied")


def test_a_migration_that_cannot_write_leaves_the_old_store_as_it_was(tmp_path):
    recorded = old_stores.unpack(min(old_stores.STORES.glob("*.zip")), tmp_path)
    listing = "list", "--store", tmp_path / "store"
    with read_only(tmp_path / "store"):
        assert_refused(cli(*listing, fault=obey_permissions), "writable")
    for fault in (FULL, partial(no_file_past, 32 * 1024), no_page_left):
        assert_refused(cli(*listing, fault=fault), "disk space")
    with Sourcebook(tmp_path / "store", create=False) as book:
        assert list(losses(recorded["observed"], old_stores.observe(book))) == []
