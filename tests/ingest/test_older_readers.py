import io
from dataclasses import replace

import docx
import msoffcrypto.format.ooxml
import pytest
from support.folders import text_of, write
from support.office import saved

from sourcebook.ingest import recipes

pytestmark = pytest.mark.usefixtures("read_here")


@pytest.fixture
def older(monkeypatch):
    """Until `undo`, reads are recorded as those of an earlier release."""
    monkeypatch.setattr(recipes.Recipes, "of", lambda *_, **__: "utf_8 redact=False")
    return monkeypatch


def test_an_upload_gets_its_new_text_and_keeps_its_labels(book, older):
    book.add_bytes("a.txt", b"Kept text.", title="Given", metadata={"team": "yard"})
    with book.services.corpus.write() as writer:
        stored = writer.copy_of(writer.existing_document("a.txt"))
        writer.put(replace(stored, chunks=[replace(stored.chunks[0], text="Misread text.")]))
    older.undo()
    assert book.sync().updated == ["a.txt"]
    (document,) = book.documents()
    assert (text_of(book, "a.txt"), document.title, document.metadata) == (
        "Kept text.",
        "Given",
        {"team": "yard"},
    )


def test_an_encrypted_file_waits_for_its_password_without_failing(book, docs, older):
    document, locked = docx.Document(), io.BytesIO()
    document.add_paragraph("Locked away.")
    msoffcrypto.format.ooxml.OOXMLFile(io.BytesIO(saved(document))).encrypt("right", locked)
    book.add(write(docs, {"a.docx": locked.getvalue()}), passwords=["right"])
    older.undo()
    report = book.sync()
    assert (report.failed, ["--password" in problem.reason for problem in report.skipped]) == ([], [True])
    assert [gap.kind for gap in book.doctor().notes] == ["older_reader"]
    assert (book.sync(passwords=["right"]).unchanged, book.doctor().notes) == (["docs/a.docx"], [])
