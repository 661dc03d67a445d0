"""Removed and redacted text is in no file of the store."""

import shutil
from pathlib import Path

import pytest
from support.folders import during_first_read, found, ids, open_book, text_of, traces, write

from sourcebook.backends.store import corpus
from sourcebook.errors import NotFoundError

WORD = "zqxjvkwpfb"
KEY = "AKIA" + "ZQXJVKWPFB234567"
CONFIG = f"hostname core-1\nenable secret 5 {WORD}\n"


@pytest.fixture(params=["catalog only", "indexed"])
def _any_size(request, monkeypatch):
    if request.param == "indexed":
        monkeypatch.setattr(corpus, "INDEX_FROM_CHUNKS", 0)


@pytest.mark.usefixtures("_any_size")
def test_remove_leaves_no_trace_of_any_version(book, docs, store):
    write(docs, {"secret.txt": f"{WORD}\n======\n\n" + f"The old {WORD} plan. " * 900, "other.txt": "alpha"})
    book.add(docs)
    book.add(write(docs, {"secret.txt": f"The new {WORD} plan."}))
    pin = book.search(WORD).items[0].pin
    assert traces(store, WORD)
    report = book.remove("docs/secret.txt")
    assert (report.removed, report.gaps) == (["docs/secret.txt"], [])
    assert traces(store, WORD) == []
    assert book.resolve(pin).status == "deleted"
    assert book.search("plan alpha").citations() == ["docs/other.txt#0"]
    assert (docs / "secret.txt").exists()


def test_removing_a_copy_leaves_the_other_whole(book, docs):
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "alpha"}))
    book.remove("docs/a.txt")
    assert (book.original("docs/b.txt"), book.stats().pending_vectors) == (b"alpha", 0)
    assert book.search("alpha", mode="semantic").citations() == ["docs/b.txt#0"]


def test_removing_a_folder_stops_following_it_and_nothing_else(book, docs, tmp_path):
    write(tmp_path, {"docs/a.txt": "alpha", "docs/bad.txt": bytes(range(256)), "docs2/b.txt": "alpha"})
    book.add([docs, docs / "a.txt", tmp_path / "docs2"])
    with pytest.raises(NotFoundError, match="absent"):
        book.remove("absent")
    report = book.remove([docs, "absent"])
    assert (report.removed, [problem.source for problem in report.failed]) == (["docs/a.txt"], ["absent"])
    assert (book.sync().gaps, ids(book)) == ([], ["docs2/b.txt"])


def test_a_redacted_ingest_keeps_no_secret_anywhere(plug_in, book, docs, store):
    files = {"core.cfg": CONFIG, "keys.md": f"# Key {KEY}\n\n|Name|Key|\n|-|-|\n|ci|{KEY}|\n"}
    report = book.add(write(docs, files | {"bad.odd": f"raise {KEY}"}), redact=True)
    assert report.redactions["docs/core.cfg"]["enable_secret"] == 1
    assert report.redactions["docs/core.cfg"]["jwt"] == 0
    assert "<REDACTED:aws_access_key_id>" in text_of(book, "docs/keys.md")
    write(docs, {"later.txt": KEY, "named.txt": KEY, "core.cfg": CONFIG + "end\n"})
    book.add(docs / "named.txt")
    book.sync()
    assert len(book.reindex().skipped) == len(ids(book)) == 4
    assert traces(store, WORD) == []
    assert KEY not in str(report)
    with pytest.raises(NotFoundError, match="redacted"):
        book.original("docs/core.cfg")


@pytest.mark.usefixtures("_any_size")
def test_redacting_later_wipes_the_clear_text_and_outlasts_a_rename(book, docs, store):
    book.add(write(docs, {"core.cfg": CONFIG}))
    assert traces(store, WORD)
    assert book.add(docs / "core.cfg", redact=True).updated == ["docs/core.cfg"]
    assert traces(store, WORD) == []
    (docs / "core.cfg").rename(docs / "edge.cfg")
    book.sync()
    assert (found(book, "hostname"), traces(store, WORD)) == (["docs/edge.cfg"], [])


@pytest.mark.usefixtures("read_here")
@pytest.mark.parametrize(
    ("delete", "target", "held"),
    [
        ("remove", "docs/sub/a.txt", "sub/a.txt"),
        ("remove", "{docs}/sub/a.txt", "sub/a.txt"),
        ("remove", "{docs}/sub", "sub"),
        ("delete", "docs/sub/a.txt", "sub/a.txt"),
        ("delete_prefix", "docs/sub/", "sub/a.txt"),
    ],
)
def test_a_removed_file_is_held_out_until_it_is_added_by_name(book, docs, delete, target, held):
    book.add(write(docs, {"sub/a.txt": "alpha", "b.txt": "beta"}))
    book.update("docs/sub/a.txt", title="Old")
    getattr(book, delete)(target.format(docs=docs))
    write(docs, {"sub/a.txt": "alpha, edited"})
    for report in (book.sync(), book.add(docs)):
        assert (report.added, [problem.source for problem in report.skipped]) == ([], [str(docs / held)])
    assert (book.inventory.held_out(), book.ask("What is alpha?").gaps) == ([docs / held], [])
    assert book.add(docs / held).added == ["docs/sub/a.txt"]
    assert (book.inventory.held_out(), book.get("docs/sub/a.txt").title) == ([], "a")


@pytest.mark.usefixtures("read_here")
def test_removing_a_folder_forgets_what_it_held_out(book, docs):
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "beta"}))
    book.remove(["docs/a.txt", docs])
    assert (book.inventory.held_out(), book.add(docs).added) == ([], ["docs/a.txt", "docs/b.txt"])


@pytest.mark.usefixtures("read_here")
def test_a_running_sync_does_not_bring_back_a_removed_file(book, docs, store, monkeypatch):
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "beta"}))
    write(docs, {"a.txt": "edited"})
    with open_book(store) as other, during_first_read(monkeypatch, lambda: other.delete("docs/a.txt")):
        book.sync()
    assert ids(book) == ["docs/b.txt"]


@pytest.mark.usefixtures("read_here")
@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("edits", [{}, {"core.cfg": CONFIG + "end\n", "new.txt": CONFIG + "new\n"}])
def test_redaction_follows_a_folder_that_is_renamed_or_copied(book, docs, store, relocate, edits):
    book.add(write(docs / "cfg", {"core.cfg": CONFIG}), redact=True)
    book.add(write(docs, {"plain.txt": "alpha"}))
    write(relocate(docs / "cfg", docs / "devices"), edits)
    write(docs, {"other/new.md": "beta"})
    book.sync()
    write(docs, {"devices/later.md": CONFIG + "later\n"})
    book.sync()
    assert "docs/devices/later.md" in found(book, "hostname")
    assert (traces(store, WORD), book.original("docs/other/new.md")) == ([], b"beta")


@pytest.mark.usefixtures("read_here")
@pytest.mark.parametrize(
    ("relocate", "name", "edit"),
    [(shutil.copy, "copy.txt", ""), (shutil.copy, "plain.txt", ""), (shutil.move, "edge.cfg", "end\n")],
)
def test_redaction_follows_a_file_out_of_its_folder(book, docs, store, relocate, name, edit):
    book.add(write(docs, {"plain.txt": "alpha", "cfg/keep.txt": "beta"}))
    book.add(write(docs / "cfg", {"core.cfg": CONFIG}), redact=True)
    relocate(docs / "cfg/core.cfg", docs / name)
    write(docs, {name: CONFIG + edit})
    book.sync()
    assert f"docs/{name}" in found(book, "hostname")
    assert traces(store, WORD) == []


@pytest.mark.usefixtures("read_here")
def test_a_renamed_folder_leaves_no_suspicion_on_later_files_of_the_same_name(book, docs):
    book.add(write(docs / "cfg", {"readme.md": CONFIG}), redact=True)
    book.add(docs)
    (docs / "cfg").rename(docs / "devices")
    book.sync()
    write(docs, {"guide/a.md": "alpha", "guide/b.md": "beta", "readme.md": "gamma"})
    assert book.sync().redactions == {}


@pytest.mark.usefixtures("read_here")
def test_redaction_follows_a_copy_made_after_an_edit(book, docs, store):
    book.add(write(docs / "cfg", {"core.cfg": CONFIG}), redact=True)
    book.add(docs)
    write(docs, dict.fromkeys(["cfg/core.cfg", "copy.txt"], CONFIG + "end\n"))
    assert (book.sync().added, traces(store, WORD)) == (["docs/copy.txt"], [])


@pytest.mark.usefixtures("read_here", "_any_size")
def test_remove_wipes_a_document_that_a_sync_has_deleted(book, docs, store):
    book.add(write(docs, {"a.txt": f"The {WORD} plan.", "b.txt": "beta"}))
    (docs / "a.txt").unlink()
    book.sync()
    assert traces(store, WORD)
    with pytest.raises(NotFoundError):
        book.remove("docs/a.txt")
    assert traces(store, WORD) == []


@pytest.mark.usefixtures("read_here")
@pytest.mark.parametrize("rename", [Path.rename, lambda old, new: new.symlink_to(old)], ids=["moved", "link"])
def test_a_credentials_file_stays_hidden_under_another_name(book, docs, store, rename):
    book.add(write(docs, {"secrets.yaml": f"db: {WORD}\n", "b.txt": "beta"}))
    rename(docs / "secrets.yaml", docs / "prod.yaml")
    assert book.sync().redactions == {"docs/prod.yaml": {"credential_value": 1}}
    write(docs, {"prod.yaml": f"db: {WORD}\nqueue: {WORD}2\n"})
    assert book.sync().redactions["docs/prod.yaml"] == {"credential_value": 2}
    book.reindex()
    assert (book.sync().updated, traces(store, WORD)) == ([], [])
