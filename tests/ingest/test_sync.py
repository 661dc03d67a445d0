"""Following folders: edits, failures, roots inside roots, and paths that go missing."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from support.folders import age, during_first_read, found, ids, kinds, open_book, reasons, write
from support.pdfs import text_pdf

from sourcebook.backends.store import gaps

pytestmark = pytest.mark.usefixtures("read_here")

BINARY = bytes(range(256)) * 4


def test_a_sync_without_changes_opens_no_file_and_writes_nothing(book, docs, store, monkeypatch):
    write(docs, {"a.txt": "alpha", "empty.txt": ""})
    age()
    book.add(docs)
    before = [path.read_bytes() for path in sorted(store.glob("catalog.sqlite3*")) if "shm" not in path.name]
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", lambda path: pytest.fail(f"{path} was read"))
        assert book.sync().unchanged == book.add(docs).unchanged == ["docs/a.txt"]
    assert before == [p.read_bytes() for p in sorted(store.glob("catalog.sqlite3*")) if "shm" not in p.name]


def test_an_edit_that_keeps_size_and_date_is_seen_and_a_touch_is_no_change(book, docs):
    file = write(docs, {"a.txt": "alpha"}) / "a.txt"
    age()
    book.add(docs)
    status = file.stat()
    file.write_text("gamma")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert book.sync().updated == found(book, "gamma") == ["docs/a.txt"]
    file.touch()
    assert book.search("gamma").gaps == []
    assert (book.sync().unchanged, book.get("docs/a.txt").revision) == (["docs/a.txt"], 2)


def test_a_hit_whose_file_changed_or_vanished_is_flagged(book, docs):
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "beta", "c.txt": "gamma"}))
    write(docs, {"a.txt": "altered"})
    (docs / "b.txt").unlink()
    for word, expected in {"alpha": ["a.txt"], "beta": ["b.txt"], "gamma": []}.items():
        flagged = [(gap.kind, gap.source) for gap in book.search(word, mode="lexical").gaps]
        assert flagged == [("changed_file", str(docs / name)) for name in expected]


def test_an_emptied_file_loses_its_document_and_gets_it_back(book, docs):
    book.add(write(docs, {"a.txt": "alpha"}) / "a.txt")
    write(docs, {"a.txt": ""})
    assert book.sync().removed == ["a.txt"]
    write(docs, {"a.txt": "again"})
    assert book.sync().added == ["a.txt"]


def test_a_file_that_stops_parsing_keeps_its_last_good_version_flagged(book, docs):
    good = text_pdf("Valves close at noon.")
    book.add(write(docs, {"a.pdf": good}))
    write(docs, {"a.pdf": good[:200]})
    assert list(reasons(book.sync().failed, docs)) == ["a.pdf"]
    book.reindex()
    result = book.search("valves")
    assert (result.items[0].doc_id, kinds(result.gaps)) == ("docs/a.pdf", ["failed_file"])
    assert "last good version" in result.gaps[0].message
    write(docs, {"a.pdf": good})
    assert (book.sync().unchanged, book.search("valves").gaps) == (["docs/a.pdf"], [])


def test_failures_are_counted_past_a_few_and_go_with_their_files(book, docs):
    book.add(write(docs, {f"{n}.txt": BINARY for n in range(gaps.MAX_GAPS_OF_A_KIND + 3)} | {"ok.txt": "ok"}))
    assert "3 more" in book.search("ok").gaps[-1].message
    assert book.search("ok", doc_id="docs/ok.txt").gaps == []
    for file in docs.glob("[0-9]*"):
        file.unlink()
    assert book.sync().gaps == []


@pytest.mark.parametrize("mount_point", [False, True])
@pytest.mark.parametrize("names", [["a.txt"], ["a.txt", "b.txt"]])
def test_a_missing_or_unmounted_folder_is_an_error_and_deletes_nothing(book, docs, names, mount_point):
    book.add(write(docs, dict.fromkeys(names, "alpha")))
    away = docs.rename(docs.with_name("away"))
    if mount_point:
        write(docs, {".DS_Store": "x"})
    report = book.sync()
    assert ([problem.code for problem in report.failed], report.removed) == (["not_found"], [])
    assert len(ids(book)) == len(names)
    assert "missing_source" in kinds(book.search("alpha").gaps)
    shutil.rmtree(docs, ignore_errors=True)
    away.rename(docs)
    report = book.sync()
    assert (report.failed, report.gaps, len(report.unchanged)) == ([], [], len(names))


def test_a_folder_that_loses_all_its_files_keeps_its_documents_until_it_is_removed(book, docs):
    book.add(write(docs, {"a.txt": "alpha", "sub/b.txt": "alpha"}))
    (docs / "a.txt").unlink()
    shutil.rmtree(docs / "sub")
    report = book.sync()
    assert (report.removed, kinds(book.stats().gaps)) == ([], ["missing_source"])
    assert f"`sourcebook remove {docs}`" in report.failed[0].reason
    assert book.remove(docs).removed == ["docs/a.txt", "docs/sub/b.txt"]


def test_a_last_file_may_be_deleted_and_all_files_may_be_ignored(book, docs):
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "alpha"}))
    write(docs, {".sourcebookignore": "*.txt"})
    assert book.sync().removed == ["docs/a.txt", "docs/b.txt"]
    book.add(write(docs, {"c.md": "alpha"}))
    (docs / "c.md").unlink()
    assert book.sync().removed == ["docs/c.md"]


def test_a_drive_unmounted_inside_a_folder_keeps_its_documents(book, docs, monkeypatch):
    book.add(write(docs, {"a.txt": "alpha", "usb/b.txt": "alpha"}))
    (docs / "usb/b.txt").unlink()
    real = Path.stat

    def on_another_device(path, **options):
        status = real(path, **options)
        return os.stat_result((*status[:2], status.st_dev + (path.name == "usb"), *status[3:]))

    monkeypatch.setattr(Path, "stat", on_another_device)
    assert "unmounted" in reasons(book.sync().failed, docs)["usb/b.txt"]
    assert ids(book) == ["docs/a.txt", "docs/usb/b.txt"]
    assert kinds(book.stats().gaps) == ["missing_source"]


def test_an_unreadable_subfolder_is_reported_and_keeps_its_documents(book, docs, monkeypatch):
    book.add(write(docs, {"a.txt": "alpha", "locked/b.txt": "alpha", "locked-not/c.txt": "alpha"}))
    (docs / "locked-not/c.txt").unlink()
    real = os.scandir

    def refuse(path):  # The superuser may read anything, so permission bits would prove nothing.
        if str(path).endswith("locked"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        report = book.sync()
    assert "Permission denied" in reasons(report.failed, docs)["locked"]
    assert report.removed == ["docs/locked-not/c.txt"]
    assert kinds(book.stats().gaps) == ["missing_source"]
    assert book.sync().gaps == []


def test_a_single_file_that_vanishes_is_kept_until_it_is_removed(book, docs):
    book.add(write(docs, {"a.txt": "alpha"}) / "a.txt")
    (docs / "a.txt").unlink()
    assert "sourcebook remove" in book.sync().failed[0].reason
    assert book.remove(docs / "a.txt").removed == ["a.txt"]
    assert book.sync().failed == []


@pytest.mark.parametrize(
    ("order", "inner"), [(["", "api", "api/b.txt"], "docs/api"), (["api", "api/b.txt", ""], "api")]
)
def test_overlapping_roots_read_and_report_each_file_once(book, docs, order, inner):
    write(docs, {"a.txt": "alpha", "api/b.txt": "alpha"})
    for name in order:
        book.add(docs / name)
    write(docs, {"api/c.txt": "alpha"})
    report = book.add(docs)
    assert (report.added, report.unchanged) == ([f"{inner}/c.txt"], sorted(["docs/a.txt", f"{inner}/b.txt"]))
    shutil.rmtree(docs / "api")
    report = book.sync()
    assert (report.removed, report.failed, report.gaps) == ([f"{inner}/b.txt", f"{inner}/c.txt"], [], [])


def test_a_file_replaced_by_a_folder_of_its_name_is_dropped(book, docs):
    book.add(write(docs, {"a.txt": "alpha"}) / "a.txt")
    (docs / "a.txt").unlink()
    report = book.add(write(docs / "a.txt", {"b.txt": "alpha"}))
    assert (report.added, report.removed, book.sync().unchanged) == (["a.txt/b.txt"], ["a.txt"], report.added)


def test_a_running_sync_undoes_no_update(book, docs, store, monkeypatch):
    book.add(write(docs, {"a.txt": "alpha"}))
    write(docs, {"a.txt": "beta"})
    with (
        open_book(store) as other,
        during_first_read(monkeypatch, lambda: other.update("docs/a.txt", title="T")),
    ):
        book.sync()
    assert (found(book, "beta"), book.get("docs/a.txt").title) == (["docs/a.txt"], "T")


@pytest.mark.parametrize("run", ["sync", "reindex"])
def test_a_running_ingest_undoes_no_remove(book, docs, store, monkeypatch, run):
    book.add(write(docs, {"a.txt": "alpha"}))
    write(docs, {"a.txt": "beta"})
    with open_book(store) as other, during_first_read(monkeypatch, lambda: other.remove(docs)):
        getattr(book, run)()
    assert ids(book) == []


def test_adding_a_renamed_folder_replaces_the_old_one(book, docs):
    (docs / "refunds.md").write_text("Refunds take 14 days.")
    (docs / "rooms.md").write_text("Leave the room tidy.")
    book.add(docs)
    book.update("docs/rooms.md", title="Rooms")
    manual = docs.rename(docs.with_name("manual"))
    (manual / "refunds.md").write_text("Refunds take 30 days.")
    assert book.add(manual).removed == ["docs/refunds.md", "docs/rooms.md"]
    found = book.search("refunds", mode="lexical")
    assert ([hit.text for hit in found.items], found.gaps) == (["Refunds take 30 days."], [])
    assert book.get("manual/rooms.md").title == "Rooms" and not book.sync().failed


def test_adding_a_copy_of_a_missing_folder_deletes_nothing(book, docs):
    (docs / "rooms.md").write_text("Leave the room tidy.")
    book.add(docs)
    copy = shutil.copytree(docs, docs.with_name("copy"))
    docs.rename(docs.with_name("unmounted"))
    assert book.add(copy).removed == [] and book.get("docs/rooms.md").found
