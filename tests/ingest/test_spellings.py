"""One document for each name, however its letters are composed or cased."""

import os
import unicodedata
from pathlib import Path

import pytest
from support.folders import ids, write

from sourcebook.ingest.paths import resolve

pytestmark = pytest.mark.usefixtures("read_here")

NFC, NFD = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


def test_ids_are_composed_and_found_in_either_form(book, docs):
    book.add(write(docs, {f"{NFD}.md": "alpha"}))
    book.put(NFD, "alpha")
    book.add_bytes(f"{NFD}.txt", b"alpha")
    assert ids(book) == [NFC, f"{NFC}.txt", f"docs/{NFC}.md"]
    assert book.add_bytes(f"{NFC}.txt", b"beta").updated == [f"{NFC}.txt"]
    assert book.put(NFC, "beta").revision == 2
    for name in (f"docs/{NFC}.md", f"docs/{NFD}.md"):
        assert book.get(name).chunks[0].text == book.read(f"{name}#0")[0].text == "alpha"
        assert len(book.search("alpha", doc_id=name).items) == len(book.list(name).items) == 1
        assert book.inventory.find(name).doc_id == book.update(name, version="2").doc_id == f"docs/{NFC}.md"
    assert book.remove([NFD, f"docs/{NFD}.md"]).removed == [NFC, f"docs/{NFC}.md"]


def test_a_file_system_that_ignores_case_gives_each_folder_one_spelling(docs, monkeypatch):
    wanted = write(docs, {"Guides/Café/a.md": "alpha"}) / "Guides/Café"
    assert resolve(docs / "guides") == docs / "guides" or (docs / "guides").exists()

    def exists_in_any_spelling(path):
        names = {unicodedata.normalize("NFC", entry.name).lower() for entry in Path(path).parent.iterdir()}
        return unicodedata.normalize("NFC", Path(path).name).lower() in names

    monkeypatch.setattr(os.path, "lexists", exists_in_any_spelling)
    assert resolve(docs / "guides" / NFD) == resolve(docs / "GUIDES" / NFC) == wanted
