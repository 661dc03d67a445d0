"""Titles, types, versions and metadata, and reading the kept originals again."""

import shutil

import pytest
from support.embedders import Hashing
from support.folders import found, kinds, open_book, write

from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.records import Upload

pytestmark = pytest.mark.usefixtures("read_here")


def labels(book, doc_id):
    document = book.get(doc_id)
    return document.title, document.metadata


def test_a_folders_labels_reach_later_files_and_filters(book, docs):
    book.add(write(docs, {"a.txt": "alpha"}), doc_type="vendor", metadata={"team": "ops"})
    write(docs, {"b.txt": "alpha", "sub/c.txt": "alpha"})
    book.add(docs / "sub", version="2")
    book.sync()
    assert len(book.search("alpha", filters={"doc_type": "vendor", "team": "ops"}).items) == 3
    assert book.search("alpha", filters={"version": "2"}).citations() == ["docs/sub/c.txt#0"]
    assert len(book.add(docs, metadata={"team": None}).updated) == 3
    assert labels(book, "docs/sub/c.txt") == ("c", {"doc_type": "vendor", "version": "2"})


def test_an_update_survives_edits_reindexing_and_a_rename(book, docs):
    book.add(write(docs, {"a.txt": "alpha"}), doc_type="vendor")
    pin = book.get("docs/a.txt").chunks[0].pin
    book.update("docs/a.txt", title="Pump guide", version="3", metadata={"doc_type": None})
    wanted = ("Pump guide", {"version": "3"})
    assert (book.sync().unchanged, book.resolve(pin).status) == (["docs/a.txt"], "current")
    write(docs, {"a.txt": "beta"})
    for run in (book.sync, book.reindex, lambda: book.add(docs)):
        run()
        assert labels(book, "docs/a.txt") == wanted
    (docs / "a.txt").rename(docs / "b.txt")
    book.sync()
    assert labels(book, "docs/b.txt") == wanted


def test_labels_given_while_a_file_fails_apply_once_it_is_mended(book, docs):
    book.add(write(docs, {"a.txt": "alpha"}))
    assert book.add(write(docs, {"a.txt": bytes(range(256))}), version="2").failed
    book.reindex()
    assert labels(book, "docs/a.txt") == ("a", {})
    write(docs, {"a.txt": "alpha"})
    book.sync()
    assert labels(book, "docs/a.txt") == ("a", {"version": "2"})


def test_a_title_is_the_given_one_else_the_contents_else_the_name(book, docs):
    write(docs, {"a.md": "# Stated\n\nText.", "b.md": "# Stated\n\nText.", "c.v2.md": "Text."})
    book.add(docs / "a.md", title="Given")
    book.add(docs)
    assert [document.title for document in book.documents()] == ["Given", "Stated", "c.v2"]
    with pytest.raises(InvalidArgumentError, match="folder"):
        book.add(docs, title="One for all")


def test_reindex_reads_the_originals_after_the_files_moved(store, docs, parsed):
    with open_book(store, encodings=("cp1252",)) as book:
        book.add(write(docs, {"a.txt": "café au lait".encode("cp1252"), "b.txt": "same", "c.txt": "same"}))
        book.put("note", "typed in")
        shutil.rmtree(docs)
        parsed.clear()
        assert book.reindex().unchanged == ["docs/a.txt", "docs/b.txt", "docs/c.txt", "note"]
        assert len(parsed) == 2
        assert book.original("docs/b.txt") == b"same"
        with pytest.raises(NotFoundError):
            book.reindex("absent")
    with open_book(store, encodings=("cp1251",)) as book:
        assert book.reindex("docs/a.txt").updated == found(book, "cafй") == ["docs/a.txt"]


@pytest.mark.parametrize("other", [Hashing(16), Hashing(seed=1)])
def test_another_model_is_named_loses_nothing_and_reindex_moves_to_it(book, store, docs, other):
    book.add(write(docs, {"a.txt": "alpha"}))
    with open_book(store, other) as changed:
        report = changed.add(write(docs, {"b.txt": "beta"}))
        assert kinds(report.gaps) == ["model_changed", "pending_vectors"]
        assert "reindex" in report.gaps[0].message
        assert book.search("alpha", mode="semantic").items[0].doc_id == "docs/a.txt"
        assert changed.reindex().gaps == []
        assert changed.search("beta", mode="semantic").items[0].doc_id == "docs/b.txt"


def away_and_back(book, file, meanwhile=lambda: None):
    file.unlink()
    assert book.sync().removed
    meanwhile()
    file.write_text("beta")
    book.sync()


def test_labels_return_with_their_file_and_take_in_the_folders_newer_ones(book, docs):
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "other"}))
    book.update("docs/a.txt", title="Pump guide", doc_type="runbook")
    away_and_back(book, docs / "a.txt", lambda: book.add(docs, version="2"))
    assert labels(book, "docs/a.txt") == ("Pump guide", {"doc_type": "runbook", "version": "2"})


@pytest.mark.parametrize("erase", ["remove id", "remove path", "delete"])
def test_removing_a_file_that_is_away_erases_its_labels(book, docs, erase):
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "other"}))
    book.update("docs/a.txt", title="Pump guide")
    target = docs / "a.txt" if erase == "remove path" else "docs/a.txt"
    away_and_back(book, docs / "a.txt", lambda: getattr(book, erase.split()[0])(target))
    assert labels(book, "docs/a.txt") == ("a", {})


@pytest.mark.parametrize("data", [b"", b" \n\t\n", bytes(range(256))])
def test_an_upload_that_is_blank_or_fails_changes_nothing(book, data):
    book.add_bytes("a.txt", b"alpha", version="1")
    before = book.get("a.txt")
    report = book.add_bytes("a.txt", data, version="2", title="Second")
    assert (len(report.failed), report.removed) == (1, [])
    assert book.take_in(Upload("a.txt", data), version="3")[0][0].problem == report.failed[0]
    book.reindex()
    assert book.get("a.txt") == before
    book.add_bytes("a.txt", b"beta")
    assert labels(book, "a.txt") == ("a", {"version": "1"})


@pytest.mark.usefixtures("read_here")
@pytest.mark.parametrize(
    "page", ["<p>\u200b</p>", "<title>Just a moment...</title><body><script>check()</script></body>"]
)
def test_a_page_that_shows_nothing_does_not_replace_the_stored_one(book, page):
    book.add_bytes("a.html", b"<p>alpha</p>")
    before = book.get("a.html")
    assert "stored version was kept" in book.add_bytes("a.html", page.encode()).failed[0].reason
    assert book.get("a.html") == before


def test_the_labels_of_a_failed_first_upload_do_not_reach_the_next(book):
    assert book.add_bytes("a.txt", bytes(range(256)), version="2").failed
    book.add_bytes("a.txt", b"alpha")
    assert labels(book, "a.txt") == ("a", {})


def test_titles_types_and_versions_are_trimmed_and_a_blank_title_is_refused(book):
    book.put("put", "Tides.", title=" \u200b", metadata={"doc_type": "chart "})
    book.add_bytes("added.txt", b"Tides.", embed=False, title=" Tides\n", doc_type=" chart", version="3")
    book.update("added.txt", version="  ")
    with pytest.raises(InvalidArgumentError, match="blank"):
        book.update("added.txt", title=" \u200b ")
    labels = [(one.title, one.metadata) for one in book.documents()]
    assert labels == [("Tides", {"doc_type": "chart"}), ("", {"doc_type": "chart"})]
    assert book.inventory.labels() == {"doc_type": ["chart"]}
