"""What a PDF's page shows is what is read, however the file stores it."""

import io
import textwrap

import pypdfium2 as pdfium
import pytest
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName, PDFStream, PDFString
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.platypus import Paragraph
from support.pdfs import BOLD, HEIGHT, PLAIN, PROSE, Sheet, all_text, cells, coded_font, flowed, text_pdf

from sourcebook.errors import TooLargeError
from sourcebook.readers import ReadOptions, read

LINES = textwrap.wrap(PROSE, 50)


def text_of(data):
    return all_text(read(data, "pdf"))


def width(text):
    return stringWidth(text, PLAIN, 10)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "10<sup>6</sup> cells of 10<sup>-3</sup> g cost $1,204<sup>2</sup>.",
            "10^6 cells of 10^-3 g cost $1,204^2.",
        ),
        ("It is 40 m<sup>2</sup>, or 3 kg/m<sup>3</sup>/s.", "It is 40 m^2, or 3 kg/m^3/s."),
        ("Sales were 12.5<sup>a</sup> in 2022.<sup>14</sup> Then", "Sales were 12.5^a in 2022.^14 Then"),
        ("<sup>3</sup>12,760 were counted on the 1<sup>st</sup>.", "^3 12,760 were counted on the 1st."),
        ("H<sub>2</sub>O and CO<sub>2</sub> in 101<sub>2</sub> jars", "H2O and CO2 in 101_2 jars"),
        ("Up<sup>1,2,3</sup>", "Up^1,2,3"),
    ],
)
def test_raised_and_lowered_text_stays_apart_from_figures(markup, expected):
    assert text_of(flowed(Paragraph(markup))) == expected


def test_a_superscript_that_is_drawn_later_finds_its_place():
    sheet = Sheet().text(200, "The tank holds 10").text(230, "It is full.")
    assert text_of(sheet.text(196, "4", 72 + width("The tank holds 10"), size=6).data()).startswith(
        "The tank holds 10^4 It"
    )


@pytest.mark.parametrize(
    ("font", "stored", "shown"),
    [
        ("SymbolMT", "m", "μ"),
        ("Symbol-MT", "\uf06d", "μ"),
        ("OpenSymbol", "m", "μ"),
        ("Wingdings", "\uf0fc", "✓"),
    ],
)
def test_a_symbol_font_gives_the_character_that_it_shows(font, stored, shown):
    symbol = f'<font name="{coded_font(font, {stored: "u"})}">{stored}</font>'
    found = text_of(flowed(Paragraph(f"Give 5 {symbol}g or 2{symbol}g, not 5 mg.")))
    assert found == f"Give 5 {shown}g or 2{shown}g, not 5 mg."


def test_a_symbol_font_that_is_stored_rightly_is_left_alone():
    assert text_of(flowed(Paragraph('It is 2 <font name="Symbol">× α ≤</font> 9.'))) == "It is 2 × α ≤ 9."


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        (["ﻡﻼﺘﺳﺍ ﻝﻼﺧ"], "خلال استلام"),
        (["دبلب ", "Acme Tools", " نم ", "1,250.50", " رعسلا"], "السعر 1,250.50 من Acme Tools بلبد"),
        ([".(", "30", " ללוכ) ריחמה"], "המחיר (כולל 30)."),
        (["They say ", "םכילע םולש", " when they meet."], "They say שלום עליכם when they meet."),
    ],
)
@pytest.mark.parametrize("step", [1, -1], ids=["drawn from the left", "drawn from the right"])
def test_right_to_left_text_is_in_reading_order(drawn, expected, step):
    letters = {letter: "n" for letter in "".join(drawn) if not letter.isascii()}
    font, sheet = coded_font(f"Leftward{len(expected)}", letters), Sheet()
    for at, part in list(enumerate(drawn))[::step]:
        sheet.text(200, part, 72 + stringWidth("".join(drawn[:at]), font, 10), font)
    assert text_of(sheet.data()) == expected


def test_a_right_to_left_table_begins_with_its_right_column():
    rows = [["ריחמ", "טירפ"], ["12", "טע"], ["40", "רפס"]]
    font, sheet = coded_font("LeftwardTable", dict.fromkeys("ריחמטפעס", "n")), Sheet()
    for at, (left, right) in enumerate(rows):
        sheet.text(200 + 14 * at, left, 100, font).text(200 + 14 * at, right, 200, font)
    (found,) = read(sheet.data(), "pdf").blocks
    assert [*filter(None, [list(found.header)]), *cells(found)] == [
        ["פריט", "מחיר"],
        ["עט", "12"],
        ["ספר", "40"],
    ]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3), (0, 1, 3, 2)])
def test_ruby_is_left_out_and_small_kana_on_their_own_line_are_not(order):
    registerFont(UnicodeCIDFont(font := "HeiseiMin-W3"))
    parts = [
        (200, "私は", 72, 12),
        (200, "東京", 96, 12),
        (189, "とうきょう", 93, 6),
        (200, "に住む。", 120, 12),
    ]
    sheet = Sheet()
    for y, text, x, size in (parts[at] for at in order):
        sheet.text(y, text, x, font, size)
    assert text_of(sheet.text(260, "ちいさい", 72, font, 6).data()) == "私は東京に住む。 ちいさい"


def strike_annotation(sheet, left, right):
    top, bottom = HEIGHT - 191, HEIGHT - 203
    quad = PDFArray([left, top, right, top, left, bottom, right, bottom])
    entries = {
        "Subtype": PDFName("StrikeOut"),
        "Rect": PDFArray([left, bottom, right, top]),
        "QuadPoints": quad,
    }
    sheet.canvas._addAnnotation(PDFDictionary(entries))


def strike_in_a_form(sheet, left, right):
    sheet.canvas.beginForm("line")
    sheet.rule(0, 197, right - left, 197).canvas.endForm()
    sheet.canvas.translate(left, 0)
    sheet.canvas.doForm("line")


STRIKES = {
    "line": lambda sheet, left, right: sheet.rule(left, 197, right, 197),
    "box": lambda sheet, left, right: sheet.fill(left, 196.7, right, 197.3, "red"),
    "two lines": lambda sheet, left, right: sheet.rule(left, 196, right, 196).rule(left, 198, right, 198),
    "annotation": strike_annotation,
    "form": strike_in_a_form,
}


@pytest.mark.parametrize("kind", STRIKES)
def test_struck_out_words_are_marked(kind):
    sheet = Sheet().text(200, "The fee is $40 a day $35 a day.")
    STRIKES[kind](sheet, 72 + width("The fee is "), 72 + width("The fee is $40 a day"))
    assert text_of(sheet.data()) == "The fee is ~~$40 a day [struck out]~~ $35 a day."


def test_a_struck_out_sentence_is_marked_once_however_it_wraps():
    found = text_of(flowed(Paragraph(f"<strike>{PROSE}</strike> Nobody does.")))
    assert found == f"~~{PROSE[:-1]} [struck out]~~. Nobody does."


def test_a_struck_out_row_stays_a_row():
    sheet = (
        Sheet().row(186, "Part", ["2022", "2023"]).row(200, "Bolt", ["3", "4"]).row(214, "Nut", ["5", "6"])
    )
    (found,) = read(sheet.rule(60, 197, 475, 197).data(), "pdf").blocks
    assert cells(found) == [[f"~~{cell} [struck out]~~" for cell in ("Bolt", "3", "4")], ["Nut", "5", "6"]]


@pytest.mark.parametrize(
    "line",
    [(72, 201, 120, 201), (72, 200, 120, 200), (72, 192, 120, 192), (20, 197, 500, 197), (90, 180, 90, 220)],
    ids=["underline", "on the baseline", "overline", "grid line behind a label", "upright"],
)
def test_other_lines_strike_nothing_out(line):
    assert text_of(Sheet().text(200, "Net income").rule(*line).data()) == "Net income"


@pytest.mark.parametrize("first", [True, False], ids=["drawn first", "drawn last"])
@pytest.mark.parametrize(
    ("size", "grey", "alpha", "y"),
    [(60, 0.85, 1, 336), (40, 0, 0.2, 324), (36, 0.3, 1, 327), (11, 0.8, 1, 313), (60, 0.8, 1, 480)],
)
def test_a_level_watermark_stays_out_of_sentences(size, grey, alpha, y, first):
    sheet = Sheet() if first else Sheet().lines(300, LINES)
    sheet.canvas.saveState()
    sheet.canvas.setFillGray(grey, alpha)
    sheet.text(y, "DRAFT COPY", 110, BOLD, size).canvas.restoreState()
    blocks = read((sheet.lines(300, LINES) if first else sheet).data(), "pdf").blocks
    assert [(block.kind, block.text) for block in blocks] == [
        ("paragraph", PROSE),
        ("paragraph", "DRAFT COPY"),
    ]


def test_a_pale_title_is_no_watermark():
    sheet = Sheet()
    sheet.canvas.setFillGray(0.7)
    sheet.text(120, "Pump Manual", size=40).lines(140, LINES)
    assert [block.kind for block in read(sheet.data(), "pdf").blocks] == ["heading", "paragraph"]


def holding(files):
    document = pdfium.PdfDocument(text_pdf("See the attachments."))
    for name, data in files.items():
        document.new_attachment(name).set_data(data)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def test_attachments_are_read_under_their_names_and_one_that_cannot_be_is_a_gap():
    inner = holding({"list.csv": b"Crate,Hinges\n7,48\n"})
    parsed = read(holding({"delivery.pdf": inner, "model.bin": b"\0\1\2", "torn.pdf": inner[:300]}), "pdf")
    assert (cells(parsed.blocks[-1]), parsed.blocks[-1].location.file) == (
        [["7", "48"]],
        "delivery.pdf/list.csv",
    )
    assert [part.reason.split(":")[0] for part in parsed.unread] == ["torn.pdf", "model.bin"]


def test_a_file_pinned_to_a_page_is_read():
    sheet = Sheet().text(200, "See the note.")
    stream = sheet.canvas._doc.Reference(PDFStream(content=b"The key is under the mat."))
    file = PDFDictionary({"F": PDFString("note.txt"), "EF": PDFDictionary({"F": stream})})
    entries = {"Subtype": PDFName("FileAttachment"), "Rect": PDFArray([10, 10, 30, 30]), "FS": file}
    sheet.canvas._addAnnotation(PDFDictionary(entries))
    assert text_of(sheet.data()) == "See the note. note.txt The key is under the mat."


def test_attachments_count_against_the_limit_on_expansion():
    with pytest.raises(TooLargeError, match="SOURCEBOOK_MAX_EXPANDED_MB"):
        read(holding({"log.txt": b"a " * 20_000}), "pdf", ReadOptions(max_expanded_mb=0.01))
