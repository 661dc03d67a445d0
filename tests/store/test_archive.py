import gzip
import io
import json
import re
from pathlib import Path

import pytest
from support.archives import exported, fill, seen
from support.embedders import Hashing

from sourcebook import ConflictError, Sourcebook
from sourcebook.backends.store import archive, schema
from sourcebook.errors import ReadError, StoreError, TooLargeError
from sourcebook.settings import load_settings


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Made on SQLite: the archive, what users saw of its store, and a token."""
    folder = tmp_path_factory.mktemp("backup")
    with Sourcebook(folder / "store", settings=load_settings(database_url=None), embedder=Hashing()) as book:
        token = fill(book, folder / "docs")
        return exported(book), seen(book), token


def edited(data, old, new):
    return gzip.compress(gzip.decompress(data).replace(old, new, 1))


def test_an_import_is_the_same_store_and_embeds_nothing(book, embedder, backup):
    data, before, token = backup
    contents = book.import_archive(io.BytesIO(data))
    assert all(contents.rows.values()) and embedder.seen == []
    assert seen(book) == before and book.tokens.find(token).namespace == "other"
    assert not any("pump" in text.lower() and text != "pump" for text in embedder.seen)
    assert sorted(gzip.decompress(exported(book)).split()) == sorted(gzip.decompress(data).split())
    assert book.sync().unchanged == ["docs/a.md"]
    with pytest.raises(ConflictError):
        book.put("gone", "stale", expected_revision=1)
    assert book.put("gone", "a new valve").revision == 2
    book.collection("new").add_bytes("new.txt", b"A new file.")
    assert book.search("valve", mode="semantic").citations()[0] == "gone#0"


def test_what_is_no_whole_archive_of_this_version_is_refused_and_leaves_nothing(book, backup):
    data = backup[0]
    lines = gzip.decompress(data).splitlines(keepends=True)
    faults = [(data[:length], "cut short") for length in (12, len(data) // 2, len(data) - 1)]
    faults += [
        (gzip.compress(b"".join(lines[:-1])), "cut short"),
        (data[:-6] + bytes([data[-6] ^ 1]) + data[-5:], "damaged"),
        (data + data, "damaged"),
        (edited(data, lines[4], lines[5]), "damaged"),
        (edited(data, b'"columns":["id"', b'"columns":["name"'), "damaged"),
        (edited(data, b'"version":4', b'"version":5'), "newer Sourcebook"),
    ]
    faults += [(data[:at] + b"\xff" * 8 + data[at + 8 :], "damaged|cut") for at in range(20, len(data), 400)]
    others = (b"", b"PK\3\4", gzip.decompress(data), gzip.compress(b"[]\n"), gzip.compress(b"[" * 10**6))
    for fault, words in faults + [(other, "sourcebook export") for other in others]:
        with pytest.raises(ReadError, match=words):
            book.import_archive(io.BytesIO(fault))
    assert book.tokens.list() == [] and book.import_archive(io.BytesIO(data))


def test_a_file_over_the_limit_names_the_setting(tmp_path, backup, monkeypatch):
    monkeypatch.setattr(archive, "_ROW_BYTES", 10)
    with (
        Sourcebook(tmp_path, settings=load_settings(max_doc_mb=0.0001)) as book,
        pytest.raises(TooLargeError, match="SOURCEBOOK_MAX_DOC_MB"),
    ):
        book.import_archive(io.BytesIO(backup[0]))


def test_a_store_with_documents_is_refused_and_one_with_tokens_keeps_them(book, backup):
    token = book.tokens.create("early")
    book.search_log.record([], 1.0, None, None)
    book.import_archive(io.BytesIO(backup[0]))
    with pytest.raises(StoreError, match="only into a new one"):
        book.import_archive(io.BytesIO(backup[0]))
    assert book.tokens.find(token) and book.tokens.find(backup[2])


def test_an_export_is_of_one_moment(book):
    book.put("a", "before")
    data = exported(book.handle(lambda *_: book.put("a", "during")))
    assert book.get("a").revision > 1 and b"during" not in gzip.decompress(data)


def test_the_manual_lists_every_column_and_no_table_is_forgotten(backup):
    page = (Path(__file__).parents[2] / "docs" / "backup.md").read_text()
    documented = {name: columns.split() for name, columns in re.findall(r"(?m)^\| `(\w+)` \| `(.*?)`", page)}
    heads = [json.loads(line) for line in gzip.decompress(backup[0]).split() if line.startswith(b'{"table"')]
    assert documented == {head["table"]: head["columns"] for head in heads}
    assert schema.metadata.tables.keys() - documented.keys() == {
        "jobs",
        "job_inputs",
        "overtaken",
        "released_vectors",
        "term_parts",
        "watermarks",
    }
