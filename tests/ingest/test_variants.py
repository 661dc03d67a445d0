"""A file as people really save it gives the passages of the clean one."""

import io
import json
import unicodedata

import openpyxl
import pytest
from support.folders import open_book, text_of, write

from sourcebook.readers.libreoffice import find_program

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
ROWS = [["City", "Café", "Seats"], ["Zürich", "Odéon", "120"], ["Málaga", "Central", "85"]]
PROSE = "The café in Zürich opens at eight – coffee costs €4.\n\nOn Sundays it stays closed.\n"
TEXTS = {
    "txt": PROSE,
    "md": f"# Cafés\n\n{PROSE}\n## Prices\n\n| Item | Cost |\n|---|---|\n| Tea | 3 |\n\n```\nopen()\n```\n",
    "html": f"<html>\n<title>Cafés</title>\n<h1>Cafés</h1>\n<p>{PROSE}</p>\n<ul><li>Tea</li></ul>\n</html>\n",
    "csv": "".join(",".join(row) + "\n" for row in ROWS),
}
LONGEST_TESTED_PDF = 20


def passages(book, files, docs):
    report = book.add(write(docs, files), embed=False)
    assert (report.failed, report.skipped) == ([], [])
    return {name: [(c.text, c.headings) for c in book.get(f"docs/{name}").chunks] for name in files}


def workbook(rows, left=0):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None] * left + row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("kind", TEXTS)
def test_encodings_and_line_ends_change_nothing(book, docs, kind):
    clean = TEXTS[kind]
    files = {
        f"{encoding}-{len(end)}{ord(end[0])}.{kind}": clean.replace("\n", end).encode(encoding)
        for encoding in ENCODINGS
        for end in ("\n", "\r\n", "\r")
    }
    files |= {f"padded.{kind}": f"\n\n{clean}\n\n", f"unended.{kind.upper()}": clean.rstrip()}
    read = passages(book, files, docs)
    assert "Zürich" in str(read[f"utf-8-110.{kind}"])
    assert read == dict.fromkeys(files, read[f"utf-8-110.{kind}"])


def test_short_utf8_texts_are_read_as_they_are(book, docs):
    texts = [
        "café",
        "é",
        "naïve",
        "5 €",
        "a → b",
        "±5%",
        "§ 5",
        "Größe",
        "日本",
        "Привет",
        "¿Qué?",
        "ok 👍",
        "20 °C",
        "x",
    ]
    read = passages(book, {f"{number}.txt": text for number, text in enumerate(texts)}, docs)
    assert [chunks[0][0] for chunks in read.values()] == texts


def test_separators_quotes_and_empty_rows_change_nothing(book, docs):
    clean = TEXTS["csv"]
    files = {f"{ord(mark)}.csv": clean.replace(",", mark) for mark in ",;\t|"}
    files |= {
        "hinted.csv": "sep=;\n" + clean.replace(",", ";"),
        "quoted.csv": "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
        "spaced.csv": clean.replace(",", ", "),
        "gappy.csv": clean.replace("\n", "\n\n"),
        "empty-cells.csv": ",,,\n" + clean.replace("\n", ",\n") + ",,,\n",
    }
    read = passages(book, files, docs)
    assert read == dict.fromkeys(files, read["44.csv"])


def test_where_a_table_lies_on_its_sheet_changes_nothing(book, docs):
    files = {
        "clean.xlsx": workbook(ROWS),
        "offset.xlsx": workbook([[], [], *ROWS], left=2),
        "gappy.xlsx": workbook([*ROWS[:2], [], ROWS[2]]),
        "numbers.xlsx": workbook([ROWS[0], *([*row[:2], int(row[2])] for row in ROWS[1:])]),
    }
    read = passages(book, files, docs)
    assert read == dict.fromkeys(files, read["clean.xlsx"])


def test_a_title_row_is_kept_and_leaves_the_table_as_it_was(book, docs):
    files = {"clean.csv": TEXTS["csv"], "titled.csv": "Survey of cafés\n\n" + TEXTS["csv"]}
    files |= {"tight.xlsx": workbook([["Survey of cafés"], *ROWS])}
    read = passages(book, files, docs)
    for name in ("titled.csv", "tight.xlsx"):
        [(text, _)] = read[name]
        assert "Survey of cafés" in text and text.endswith(read["clean.csv"][0][0])


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).replace("~~", "").split())


def test_public_files_yield_their_phrase_or_a_clear_refusal(shared_data, store):
    """Scans are left unread here, and long PDFs refused, to keep the test short."""
    folder = shared_data / "files"
    entries = [json.loads(line) for line in (folder / "manifest.jsonl").read_text("utf-8").splitlines()]
    passwords = [entry["password"] for entry in entries if "password" in entry]
    pdfs = [folder / entry["file"] for entry in entries if entry["file"].endswith(".pdf")]
    others = [folder / entry["file"] for entry in entries if not entry["file"].endswith(".pdf")]
    with open_book(store, ocr=False, max_doc_pages=LONGEST_TESTED_PDF) as book:
        failed = book.add(pdfs, embed=False, passwords=passwords).failed
    with open_book(store, ocr=False) as book:
        failed += book.add(others, embed=False, passwords=passwords).failed
        refusals = {problem.source: problem.reason for problem in failed}
        documents = {document.source: document.doc_id for document in book.documents()}
        for entry in entries:
            source = str((folder / entry["file"]).resolve())
            if entry.get("pages", 0) > LONGEST_TESTED_PDF:
                assert "SOURCEBOOK_MAX_DOC_PAGES" in refusals[source]
            elif source.endswith(".vsd") and not find_program():
                assert "LibreOffice" in refusals[source]
            elif "no text layer" in entry["note"]:
                assert "SOURCEBOOK_OCR" in book.get(documents[source]).gaps[0].message
            else:
                assert source in documents, refusals.get(source)
                text = squeezed(text_of(book, documents[source]))
                assert text and squeezed(entry.get("phrase", "")) in text, source
