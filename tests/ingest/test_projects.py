"""A store follows the files of the project that it lies in, wherever that is copied or moved."""

import io
import shutil

import pytest
from support.archives import exported
from support.embedders import Hashing
from support.folders import found, ids, kinds, open_book, text_of, write

from sourcebook.backends.store.sqlite import Sqlite
from sourcebook.errors import StoreError

pytestmark = pytest.mark.usefixtures("read_here")

FILES = {
    "docs/refunds.md": "Refunds take 14 days.",
    "docs/hours.md": "We open at nine.",
    "faq.txt": "Ask Jo.",
}


def make_project(folder, store=".sourcebook"):
    write(folder, FILES | {"sourcebook.toml": ""})
    with open_book(folder / store) as book:
        book.add([folder / "docs", folder / "faq.txt", write(folder.parent / "outside", {"o.txt": "Outer."})])
        book.update("docs/refunds.md", title="Returns")
        book.add_bytes("upload.txt", b"Uploaded.")
        return {summary.doc_id: summary.revision for summary in book.documents()}


@pytest.mark.parametrize("store", [".sourcebook", "data/kb", "docs/.sourcebook"])
@pytest.mark.parametrize("relocate", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_project_follows_its_own_files(tmp_path, relocate, store):
    revisions, copy, embedder = make_project(tmp_path / "first", store), tmp_path / "deep/second", Hashing()
    copy.parent.mkdir()
    relocate(tmp_path / "first", copy)
    write(tmp_path / "first", {"docs/hours.md": "We open at noon."})
    with open_book(copy / store, embedder) as book:
        assert book.get("faq.txt").source == str(copy / "faq.txt")
        assert book.inventory.folders() == [copy / "docs", tmp_path / "outside"]
        assert book.inventory.gaps() == []
        assert len(book.sync().unchanged) == 4
        assert {summary.doc_id: summary.revision for summary in book.documents()} == revisions
        assert embedder.seen == []
        write(copy, {"docs/refunds.md": "Refunds take 30 days."})
        assert book.add(copy / "docs").updated == found(book, "30") == ["docs/refunds.md"]
        assert (book.get("docs/refunds.md").title, found(book, "14"), found(book, "noon")) == (
            "Returns",
            [],
            [],
        )
        for folder, count in ((copy / "docs", 2), (copy, 3), (tmp_path, 4), (tmp_path / "first", 0)):
            assert len(book.search("x", 9, mode="semantic", folder=folder).items) == count
            assert len(ids(book.focus(folder))) == count


def test_a_copy_without_the_files_does_not_read_the_originals(tmp_path):
    make_project(tmp_path / "first")
    shutil.copytree(tmp_path / "first/.sourcebook", tmp_path / "second/.sourcebook")
    with open_book(tmp_path / "second/.sourcebook") as book:
        assert {problem.source for problem in book.sync().failed} == {
            str(tmp_path / "second" / name) for name in ("docs", "faq.txt")
        }


@pytest.mark.parametrize("place", ["elsewhere/kb", "elsewhere/.sourcebook", "first/kb", "kb"])
def test_a_store_that_is_moved_alone_still_follows_the_files_it_left(tmp_path, place):
    make_project(tmp_path / "first")
    (tmp_path / "elsewhere").mkdir()
    shutil.move(tmp_path / "first/.sourcebook", tmp_path / place)
    for days in (30, 60):
        write(tmp_path / "first", {"docs/refunds.md": f"Refunds take {days} days."})
        with open_book(tmp_path / place) as book:
            report = book.sync()
            assert (report.updated, report.added, report.failed) == (["docs/refunds.md"], [], [])


def test_a_read_only_copy_is_checked_against_its_own_files(tmp_path, monkeypatch):
    def refuse(_):
        raise StoreError("attempt to write a readonly database")

    make_project(tmp_path / "first")
    copy = write(shutil.copytree(tmp_path / "first", tmp_path / "second"), {"faq.txt": "Ask Al."})
    monkeypatch.setattr(Sqlite, "write", refuse)
    with open_book(copy / ".sourcebook") as book:
        assert [(gap.kind, gap.source) for gap in book.inventory.gaps()] == [
            ("changed_file", str(copy / "faq.txt"))
        ]


def test_held_out_files_kept_labels_and_admissions_come_along(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    make_project(first)
    with open_book(first / ".sourcebook") as book:
        book.remove("docs/hours.md")
        (first / "docs/refunds.md").unlink()
        book.sync()
        book.focus(first / "docs").add(first / "faq.txt")
    write(first.rename(second), FILES)
    with open_book(second / ".sourcebook") as book:
        assert book.sync().added == ["docs/refunds.md"]
        assert book.get("docs/refunds.md").title == "Returns"
        assert ids(book.focus(second / "docs")) == ["docs/refunds.md", "faq.txt"]


@pytest.mark.parametrize("has_files", [True, False])
def test_an_import_follows_its_projects_copy_of_the_files_if_there_is_one(tmp_path, has_files):
    make_project(tmp_path / "first")
    with open_book(tmp_path / "first/.sourcebook") as book:
        archive = exported(book)
    home = write(tmp_path / "second", FILES) if has_files else tmp_path / "first"
    with open_book(tmp_path / "second/.sourcebook") as book:
        book.import_archive(io.BytesIO(archive))
        write(home, {"docs/refunds.md": "Refunds take 30 days."})
        assert kinds(book.sync().gaps) == []
        assert text_of(book, "docs/refunds.md") == "Refunds take 30 days."
