"""Files are read as what they are, and files inside files as if they stood alone."""

import json
from email.message import EmailMessage

import docx
import pytest
from support.folders import found, open_book, reasons, write
from support.mail import outlook_message
from support.office import saved, zipped
from support.pdfs import text_pdf

from sourcebook.errors import NotFoundError

pytestmark = pytest.mark.usefixtures("read_here")

WORKBOOK = """<?xml version="1.0"?><?mso-application progid="Excel.Sheet"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
 xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Styles><Style ss:ID="p"><NumberFormat ss:Format="0%"/></Style></Styles><Worksheet ss:Name="Rates"><Table>
<Row><Cell><Data ss:Type="String">Item</Data></Cell>
<Cell ss:Index="3"><Data ss:Type="String">Rate</Data></Cell></Row>
<Row><Cell><Data ss:Type="String">walnut</Data></Cell><Cell/>
<Cell ss:StyleID="p"><Data ss:Type="Number">0.25</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


def word_file():
    document = docx.Document()
    document.add_paragraph("walnut")
    return saved(document)


def mail_with(name, data):
    message = EmailMessage()
    message["To"] = "a@example.org"
    message.add_attachment(data, "application", "octet-stream", filename=name)
    return bytes(message)


def test_a_wrong_or_missing_suffix_does_not_matter(book, docs):
    pdf, word = text_pdf("walnut"), word_file()
    files = dict.fromkeys(["pdf.docx", "pdf.txt", "pdf", "pdf.xyz"], pdf)
    files |= dict.fromkeys(["word.doc", "word.pdf", "word.zip", "word.v2.final"], word)
    files |= {
        "rtf.doc": r"{\rtf1\ansi walnut}",
        "page.doc": "<!-- export -->\n<html><p>walnut".encode("utf-16"),
        "page": "<!DOCTYPE html><p>walnut",
        "tabs.xls": "Item\tCount\nwalnut\t2\n",
        "xml.xls": WORKBOOK,
        "17.host:2,S": "Message-ID: <1@a>\nTo: a@example.org\n\nwalnut",
        "outlook": outlook_message({0x1000: "walnut"}),
        "archive.docx": zipped({"inner": pdf}),
    }
    report = book.add(write(docs, files))
    assert (report.failed, report.skipped) == ([], [])
    assert found(book, "walnut") == sorted(f"docs/{name}" for name in files)
    assert book.get("docs/xml.xls").chunks[0].text.endswith("| walnut | 25% |")
    assert len(book.sync().unchanged) == len(files)


def test_junk_packages_templates_and_old_copies_never_reach_a_reader(book, docs, parsed):
    package = zipped({"a.txt": "text"})
    files = {"a.bin": b"\0\1", "a.jar": package, "a.whl": package, "a.vue": "<div>", "a.bak": text_pdf("old")}
    assert sorted(reasons(book.add(write(docs, files)).skipped, docs)) == sorted(files)
    assert parsed == []


def test_text_with_no_suffix_is_read_only_when_named(book, docs):
    assert book.add(write(docs, {"NEWS": "walnut"})).added == []
    assert book.add(docs / "NEWS").added == found(book, "walnut") != []


def test_uploads_and_urls_are_known_by_content_too(store, site):
    pdf = text_pdf("walnut")
    with open_book(store, allow_private_urls=True) as book:
        book.add_bytes("scan", pdf)
        book.add(site.serve("/get", pdf, "application/octet-stream"))
        book.add(site.serve("/a.html", pdf, "text/html; charset=iso-8859-1"))
        assert len(found(book, "walnut")) == 3
        assert {book.original(document.doc_id) for document in book.documents()} == {pdf}


def test_tables_and_grep_reach_inner_files_and_transcripts(book):
    book.add_bytes("a.eml", mail_with("b.zip", zipped({"bins.csv": "Part,Count\nWasher,4\nClip,5\n"})))
    book.add_bytes("talk.srt", b"1\n00:01:05,000 --> 00:01:07,000\nOrder one Clip.\n")
    (table,) = book.tables()
    assert [list(row) for row in book.sql(f'SELECT SUM("Count") FROM "{table.name}"').rows] == [[9]]
    places = [match.location.describe() for match in book.grep("Clip").items]
    assert places == ["file b.zip/bins.csv, row 3", "time 00:01:05"]


@pytest.mark.parametrize("name", ["conf/secrets.yaml", ".env"])
@pytest.mark.parametrize("is_mailed", [False, True])
def test_a_credentials_file_inside_another_is_not_kept(book, name, is_mailed):
    data = zipped(
        {name: "DB_LOGIN=marzipan77\n" if name == ".env" else "db: marzipan77\n", "a.md": "day: Monday"}
    )
    (doc_id,) = book.add_bytes("a", mail_with("a.zip", data) if is_mailed else data).added
    assert (found(book, "marzipan77"), found(book, "Monday")) == ([], [doc_id])
    with pytest.raises(NotFoundError, match="redacted"):
        book.original(doc_id)


def test_files_that_other_tools_misread(store, shared_data):
    """Without OCR, a picture's words may be missing only if a gap says so."""
    folder = shared_data.parent / "faults" / "files"
    if not folder.is_dir():
        pytest.skip("the files are not beside this checkout")
    wrong = {}
    with open_book(store, ocr=False) as book:
        for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
            report = book.add(folder / case["file"])
            text = "\n".join(chunk.text for doc_id in report.added for chunk in book.get(doc_id).chunks)
            needs_ocr = any(
                gap.source.endswith(case["file"]) and "OCR" in gap.message for gap in book.stats().gaps
            )
            missing = [words for words in case["must_hold"] if words not in text and not needs_ocr]
            if faults := missing + [words for words in case["must_not_hold"] if words in text]:
                wrong[case["file"]] = faults
    assert wrong == {}
