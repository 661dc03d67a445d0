"""Links keep their addresses in the formats that store them apart from the text."""

import docx
import openpyxl
import pptx
from reportlab.platypus import Paragraph, Table
from support.office import all_text, saved
from support.pdfs import PROSE, flowed

from sourcebook.readers import read

URL = "https://example.org/form"
LINK = f"[request form]({URL})"


def test_in_a_pdf_only_the_linked_words_get_the_address():
    linked = f"<a href='{URL}'>request form</a>"
    rows = [["Need", "Where"], ["Locker", Paragraph(linked)], ["Desk", "Reception"]]
    grid = Table(rows, [100, 100], style=[("GRID", (0, 0), (-1, -1), 0.5, "black")], spaceBefore=20)
    parsed = read(flowed(PROSE, Paragraph(f"The old request form is void; use this {linked}."), grid), "pdf")
    assert f"The old request form is void; use this {LINK}." in all_text(parsed)
    assert parsed.blocks[-1].rows[-2].cells == ("Locker", LINK)


def test_in_a_workbook():
    book = openpyxl.Workbook()
    for row in (["Need", "Where"], ["Locker", "request form"]):
        book.active.append(row)
    book.active["B2"].hyperlink = URL
    assert LINK in all_text(read(saved(book), "xlsx"))


def test_on_a_slide():
    deck = pptx.Presentation()
    run = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = "request form", URL
    assert LINK in all_text(read(saved(deck), "pptx"))


def test_in_a_word_document():
    document = docx.Document()
    target = document.part.relate_to(URL, docx.opc.constants.RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    markup = (
        f'<w:hyperlink {docx.oxml.ns.nsdecls("w", "r")} r:id="{target}"><w:r><w:t>request form</w:t></w:r>'
    )
    document.add_paragraph()._p.append(docx.oxml.parse_xml(markup + "</w:hyperlink>"))
    assert LINK in all_text(read(saved(document), "docx"))
