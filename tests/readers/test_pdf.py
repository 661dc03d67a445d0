import io
import json
import re
import unicodedata
from collections import Counter

import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pdfs import BOLD, HEIGHT, PLAIN, PROSE, WIDTH, Sheet, all_text, flowed, heading, text_pdf

from sourcebook.errors import PasswordError, ReadError, TooLargeError
from sourcebook.readers import ReadOptions, read

NO_OCR = ReadOptions(ocr=False)


def test_a_block_gives_its_page_and_its_box_from_the_top_left():
    parsed = read(Sheet().turn_page().text(200, "Valves close at night.", x=100).data(), "pdf")
    (block,) = parsed.blocks
    left, top, right, bottom = block.location.boxes[0]
    assert (block.text, block.page, parsed.page_count, parsed.unread) == ("Valves close at night.", 2, 2, [])
    assert left == pytest.approx(100, abs=1) and 180 < right < 210
    assert 188 < top < 200 < bottom < 205


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_boxes_cover_the_ink_however_the_page_is_turned(rotation):
    document = pdfium.PdfDocument(flowed(PROSE))
    document[0].set_cropbox(30, 40, WIDTH - 10, HEIGHT - 20)
    document[0].set_rotation(rotation)
    document.save(saved := io.BytesIO())
    ink = document[0].render(grayscale=True).to_pil().point(lambda level: 255 - level).getbbox()
    (block,) = read(saved.getvalue(), "pdf").blocks
    assert block.text == PROSE
    assert block.location.boxes[0] == pytest.approx(ink, abs=3)


def test_sideways_text_is_kept_apart_from_the_lines_it_crosses():
    sheet = Sheet().lines(400, ["The gate opens at dawn.", "It closes at dusk."])
    sheet.canvas.rotate(90)
    sheet.canvas.drawString(360, -40, "Draft copy")
    texts = [block.text for block in read(sheet.data(), "pdf").blocks]
    assert texts[-1] == "Draft copy" and " ".join(texts[:-1]) == "The gate opens at dawn. It closes at dusk."


def test_text_that_looks_like_markup_is_untouched():
    text = r"Set **max_rate** to <b>5</b> | see C:\logs\[new] & #3"
    assert all_text(read(flowed(text), "pdf")) == text


def test_any_of_the_passwords_opens_a_locked_file():
    locked = text_pdf("The code is kept in the safe.", password="sesame")
    assert all_text(read(locked, "pdf", ReadOptions(passwords=("wrong", "sesame")))).endswith("safe.")
    for passwords in [(), ("wrong",)]:
        with pytest.raises(PasswordError, match="--password"):
            read(locked, "pdf", ReadOptions(passwords=passwords))


@pytest.mark.parametrize("data", [b"", b"Not found", b"%PDF-1.7\n", text_pdf(PROSE)[:700]])
def test_a_damaged_file_is_refused(data):
    with pytest.raises(ReadError, match="damaged, cut short or not a PDF"):
        read(data, "pdf")


def test_a_page_that_cannot_be_opened_is_reported_and_the_rest_are_read():
    data = text_pdf("First page.", "Second page.")
    kids = re.search(rb"/Kids \[ \d+ 0 R (\d+) 0 R", data)
    parsed = read(data[: kids.start(1)] + b"0" + data[kids.end(1) :], "pdf")
    assert all_text(parsed) == "First page."
    assert [(part.page, "damaged" in part.reason) for part in parsed.unread] == [(2, True)]


def test_a_file_over_the_page_limit_is_refused_rather_than_cut():
    data = text_pdf("One.", "Two.", "Three.")
    assert read(data, "pdf", ReadOptions(max_doc_pages=3)).page_count == 3
    with pytest.raises(TooLargeError, match="SOURCEBOOK_MAX_DOC_PAGES"):
        read(data, "pdf", ReadOptions(max_doc_pages=2))


def test_form_values_come_with_their_labels():
    sheet = Sheet().text(100, "Surname:").text(140, "Send a receipt", x=95)
    form = sheet.canvas.acroForm
    form.textfield(name="f1", value="Quince", x=130, y=HEIGHT - 105, height=18)
    form.textfield(name="f2", tooltip="Home town", value="Leeds", x=130, y=300)
    form.textfield(name="f3", x=130, y=200)
    form.checkbox(name="c1", checked=True, x=72, y=HEIGHT - 144, size=14)
    texts = [block.text for block in read(sheet.data(), "pdf").blocks]
    assert texts[-3:] == ["Surname: Quince", "Home town: Leeds", "Send a receipt: checked"]


@pytest.mark.parametrize(
    "stated", ["", "untitled", "0000012927-23-000007", "Microsoft Word - v3", "pumps_v2.docx", "Slide 1"]
)
def test_a_stated_title_that_is_no_title_gives_way_to_the_first_page(stated):
    assert read(flowed(heading("Pump Manual", 20), PROSE, title=stated), "pdf").title == "Pump Manual"


def test_a_stated_title_is_used_and_none_is_invented():
    assert read(flowed(heading("Preface", 20), PROSE, title="Pump Manual"), "pdf").title == "Pump Manual"
    assert read(flowed(PROSE), "pdf").title == ""


def test_a_filing_is_titled_by_its_company():
    sheet = Sheet("Annual report").text(80, "SECURITIES AND EXCHANGE COMMISSION", font=BOLD, size=18)
    sheet.text(110, "FORM 10-K", font=BOLD).text(140, "For the fiscal year ended June 30, 2021")
    sheet.text(180, "Example Pumps, Inc.").text(195, "(Exact name of registrant as specified in its charter)")
    assert (
        read(sheet.data(), "pdf").title == "Example Pumps, Inc., Form 10-K, fiscal year ended June 30, 2021"
    )


SCRAPS = [
    "Total",
    "net sales",
    "2022",
    "1,204",
    "(a)",
    "7",
    "Item 7.",
    "Page",
    "$",
    "%",
    "•",
    "-",
    PROSE[:70],
]
PLACED = st.tuples(st.integers(0, 4), st.integers(0, 24))
SCRAP = st.tuples(st.sampled_from(SCRAPS), st.sampled_from([PLAIN, BOLD]), st.sampled_from([7, 10, 14]))


@given(
    st.dictionaries(PLACED, SCRAP, min_size=1, max_size=60), st.lists(st.tuples(PLACED, PLACED), max_size=8)
)
def test_no_arrangement_of_text_and_rules_loses_any_text(scraps, frames):
    sheet = Sheet()
    for corners in frames:
        (left, top), (right, bottom) = ((25 + 112 * column, 88 + 8 * line) for column, line in corners)
        sheet.canvas.rect(left, HEIGHT - bottom, right - left, bottom - top)
    for (column, line), (text, font, size) in scraps.items():
        sheet.text(100 + 7 * line, text, 30 + 90 * column, font, size)
    data = sheet.data()
    drawn = pdfium.PdfDocument(data)[0].get_textpage().get_text_range()
    parsed = read(data, "pdf", NO_OCR)
    assert not Counter(filter(str.isalnum, drawn)) - Counter(all_text(parsed))
    for block in parsed.blocks:
        assert len({len(row.cells) for row in block.rows} | {len(block.header)} - {0}) <= 1


def words(text):
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def test_short_public_files_keep_their_phrase_and_their_words(shared_data):
    folder = shared_data / "files"
    entries = [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]
    entries = [e for e in entries if e["file"].endswith(".pdf") and e.get("phrase") and e["pages"] < 80]
    assert entries
    for entry in entries:
        data, password = (folder / entry["file"]).read_bytes(), entry.get("password")
        text = all_text(read(data, "pdf", ReadOptions(ocr=False, passwords=(password or "",))))
        pages = [page.get_textpage().get_text_range() for page in pdfium.PdfDocument(data, password)]
        drawn = words(" ".join(pages).replace("\ufffe", ""))
        assert entry["phrase"] in text, entry["file"]
        assert (drawn - words(text)).total() <= 0.01 * drawn.total(), entry["file"]
