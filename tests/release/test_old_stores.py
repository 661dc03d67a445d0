import shutil

import pytest
from support import old_stores
from support.compatibility import losses
from support.folders import ids, open_book, text_of, write

from sourcebook import ConflictError, Sourcebook


@pytest.fixture(scope="module", params=sorted(old_stores.STORES.glob("*.zip")), ids=lambda path: path.stem)
def opened(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("old").resolve()
    recorded = old_stores.unpack(request.param, home)
    with Sourcebook(home / "store", create=False) as book:
        yield book, recorded


def test_every_record_reads_as_it_was_written(opened):
    book, recorded = opened
    assert list(losses(recorded["observed"], old_stores.observe(book))) == []
    assert {status: book.resolve(pin).status for status, pin in recorded["pins"].items()} == {
        status: status for status in ("current", "changed", "deleted")
    }
    assert book.tokens.find(recorded["token"]).namespace == "acme"
    assert book.original("notes/safety.pdf") == (book.path.parent / "notes" / "safety.pdf").read_bytes()


def test_it_is_searched_without_embedding_again(opened):
    book, _ = opened
    assert book.embed() == 0
    hit = book.search("where is the thing that puts out fires", mode="semantic").items[0]
    assert (hit.doc_id, hit.page) == ("notes/safety.pdf", 2)
    assert book.search("glaze firing", filters={"team": "studio"}).items[0].doc_id == "notes/kiln.md"
    assert book.search("zeppelin", mode="lexical").items == []
    assert book.collection("parts").search("p1042x", mode="lexical").items[0].citation == "list#1042"
    assert book.vectors.search([1, 0, 0])[0].key == "notes:first"
    assert book.vectors.search_passages("own", "toy", [0, 1]).items[0].doc_id == "policy:refunds"


def test_its_tables_can_be_queried(opened):
    book, _ = opened
    assert book.sql("SELECT clay, shrinkage FROM clay").rows == [["stoneware", 12], ["porcelain", 15]]


def test_it_takes_writes_and_still_follows_its_folder(opened):
    book, _ = opened
    with pytest.raises(ConflictError):
        book.put("policy:refunds", "Stale.", expected_revision=1)
    assert book.put("policy:parking", "Park in the yard.").revision > 1
    (book.path.parent / "notes" / "wheel.md").write_text("Oil the wheel monthly.")
    report = book.sync()
    assert (report.added, report.removed, report.failed) == (["notes/wheel.md"], [], [])
    assert book.doctor().problems == []
    used = book.stats().used_bytes
    assert book.delete("policy:refunds") and 0 < book.stats().used_bytes < used


@pytest.mark.parametrize("relocate", [shutil.copytree, shutil.move])
@pytest.mark.parametrize("version", ["0001", "0002"])
def test_it_follows_a_project_that_was_copied_or_moved_before_the_upgrade(tmp_path, version, relocate):
    old_stores.unpack(old_stores.STORES / f"{version}.zip", tmp_path / "first")
    copy = write(relocate(tmp_path / "first", tmp_path / "second"), {"notes/kiln.md": "It peaks at 900."})
    with Sourcebook(copy / "store", create=False) as book:
        assert book.inventory.folders() == [copy / "notes"]
        assert [gap.source for gap in book.inventory.gaps()] == [str(copy / "notes/kiln.md")]


def test_it_keeps_following_another_projects_folder_of_the_same_name(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    old_stores.unpack(old_stores.STORES / "0002.zip", first)
    shutil.copytree(first / "notes", second / "notes")
    shutil.move(first / "store", second / "store")
    with Sourcebook(second / "store", create=False) as book:
        assert book.inventory.folders() == [first / "notes"]


def test_an_archive_of_version_1_is_imported_with_its_admissions_and_with_composed_ids(tmp_path):
    with open_book(tmp_path / "store") as book, (old_stores.STORES / "archive-1.jsonl.gz").open("rb") as file:
        book.import_archive(file)
        assert ids(book.focus("/written/elsewhere/notes")) == ["notes/kiln.md", "shed/oars.md"]
        assert (text_of(book, "café"), text_of(book, "café (2)")) == ("Composed.", "Decomposed.")
        assert book.add_bytes("menü.txt", b"Stew.").updated == ["menü.txt"]


@pytest.mark.parametrize(("version", "command"), [("0001", "sync"), ("0002", "reindex"), ("0003", "sync")])
def test_what_an_older_reader_read_is_read_again_once(tmp_path, version, command):
    old_stores.unpack(old_stores.STORES / f"{version}.zip", tmp_path)
    with Sourcebook(tmp_path / "store", create=False) as book:
        before = {doc.doc_id: (doc.title, doc.metadata) for doc in book.documents()}
        read = sum(doc.source is not None for doc in book.documents())
        assert [gap.message.split()[0] for gap in book.doctor().notes if gap.kind == "older_reader"] == [
            str(read)
        ]
        report = getattr(book, command)(embed=False)
        assert ("upload.txt" in report.unchanged, report.failed) == (True, [])
        after = {doc.doc_id: (doc.title, doc.metadata) for doc in book.documents()}
        saved = after["notes/prices.xlsx"][1]  # It gains the dates in its properties, and keeps its labels.
        assert saved.pop("date") == saved.pop("modified") >= saved.pop("created")
        assert after == before
        assert (book.stats().pending_vectors, book.doctor().notes) == (0, [])
        assert "upload.txt" not in book.sync(embed=False).unchanged
