"""What holds for every Office and diagram format: limits, damage, and no text lost from real files."""

import json
import re

import docx
import pytest
from lxml import etree
from support.office import all_text, saved, unzipped, zipped

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers import ReadOptions, format_of, libreoffice, read
from sourcebook.readers.containers import OLE_SIGNATURE, parse_xml
from sourcebook.text.inline import visible_text

KINDS = ["docx", "pptx", "doc", "ppt", "vsdx", "drawio", "svg", "odt", "odp", "odg", "rtf"]
TEXT_PARTS = re.compile(
    r"word/(document|header|footer|footnotes|endnotes|comments)\d*\.xml"
    r"|ppt/(slides|notesSlides)/\w+\.xml|visio/pages/page\d+\.xml"
)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "data", [b"", b"<other/>", OLE_SIGNATURE + bytes(600), zipped({"[Content_Types].xml": "a"})], ids=len
)
def test_another_kind_of_file_is_refused(kind, data):
    with pytest.raises(ReadError):
        read(data, kind)


def test_damage_and_limits_are_named():
    data = saved(docx.Document())
    with pytest.raises(ReadError, match="damaged"):
        read(data[: len(data) // 2], "docx")
    with pytest.raises(TooLargeError, match="SOURCEBOOK_MAX_EXPANDED_MB"):
        read(data, "docx", ReadOptions(max_expanded_mb=0.01))


def test_deeply_nested_tables_are_read_or_refused_but_never_cut():
    document = docx.Document()
    cell = document.add_table(1, 1).cell(0, 0)
    files = []
    for levels in (60, 240):
        for _ in range(levels):
            cell = cell.add_table(1, 1).cell(0, 0)
        cell.text = "Innermost"
        files.append(saved(document))
    assert all_text(read(files[0], "docx")) == "Innermost"
    with pytest.raises(TooLargeError, match="nested"):
        read(files[1], "docx", ReadOptions(max_nesting=2000))


@pytest.mark.parametrize("depth", [201, 5000])
def test_nesting_is_limited(depth):
    assert parse_xml(b"<a>" * 200 + b"</a>" * 200, ReadOptions()).tag == "a"
    with pytest.raises(TooLargeError, match="SOURCEBOOK_MAX_NESTING"):
        parse_xml(b"<a>" * depth + b"</a>" * depth, ReadOptions())


def test_xml_reads_its_own_entities_and_no_other_file(tmp_path):
    assert parse_xml(b'<!DOCTYPE a [<!ENTITY e "own">]><a>&e;</a>', ReadOptions()).text == "own"
    other = tmp_path / "other.txt"
    other.write_text("private")
    with pytest.raises(ReadError):
        parse_xml(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other.as_uri()}">]><a>&e;</a>'.encode(), ReadOptions())


def raw_texts(data):
    """Every run of text in the XML, but for slide numbers and copies kept for older programs."""
    for name, content in unzipped(data).items():
        if TEXT_PARTS.fullmatch(name):
            root = etree.fromstring(content)
            etree.strip_elements(root, "{*}Fallback")
            for element in root.iter("{*}t", "{*}Text"):
                if element.getparent().get("type") != "slidenum":
                    yield " ".join("".join(element.itertext()).split())


@pytest.mark.parametrize("kind", ["docx", "pptx", "doc", "ppt", "vsdx", "vsd", "drawio", "svg"])
def test_real_files_give_their_phrase_and_lose_no_text(shared_data, kind):
    if kind == "vsd" and not libreoffice.find_program():
        pytest.skip("LibreOffice is not installed")
    folder = shared_data / "files"
    entries = map(json.loads, (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines())
    entries = [entry for entry in entries if entry["file"].endswith(f".{kind}")]
    assert entries
    for entry in entries:
        data = (folder / entry["file"]).read_bytes()
        text = all_text(
            read(data, format_of(entry["file"]), ReadOptions(passwords=(entry.get("password", ""),)))
        )
        text = visible_text(text).replace("~~", "")
        assert text and entry.get("phrase", "") in text, entry["file"]
        if data.startswith(b"PK"):
            assert [run for run in raw_texts(data) if run not in text] == [], entry["file"]
