import json

import pytest

from sourcebook.errors import UnsupportedFormatError
from sourcebook.readers import format_of, read

KINDS = ["md", "txt", "html", "csv", "xlsx", "xls", "epub", "json"]


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_file_has_no_blocks(kind):
    assert read(b"", kind).blocks == []


@pytest.mark.parametrize("kind", ["txt", "html", "csv", "xlsx", "xls", "epub"])
def test_public_files_yield_their_phrases(shared_data, kind):
    folder = shared_data / "files"
    entries = map(json.loads, (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines())
    phrases = {e["file"]: e["phrase"] for e in entries if e["file"].endswith(f".{kind}") and "phrase" in e}
    assert phrases
    for name, phrase in phrases.items():
        blocks = read((folder / name).read_bytes(), kind).blocks
        texts = [t for b in blocks for t in (b.text, *b.header, *(c for row in b.rows for c in row.cells))]
        assert any(phrase in text for text in texts), name


@pytest.mark.parametrize(("name", "fix"), [("NEWS", r"extension \.txt"), ("changelog.GZ", "Unpack it")])
def test_a_file_without_a_reader_is_told_what_would_help(name, fix):
    with pytest.raises(UnsupportedFormatError, match=fix):
        format_of(name)
