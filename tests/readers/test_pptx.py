from datetime import date

import docx
import pptx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.package import Part as SlidePart
from pptx.opc.packuri import PackURI as SlideURI
from pptx.oxml.ns import nsdecls as slide_namespaces
from support.office import all_text, saved, unzipped, zipped

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers import ReadOptions, read

TITLE_AND_BODY, TITLE_ONLY, BLANK = 1, 5, 6
BOX = (0, 2_000_000, 900_000, 900_000)
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def add_slide(deck, layout, title=None):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    if title:
        slide.shapes.title.text = title
    return slide


def add_chart(slide, categories=("Q1", "Q2")):
    data = CategoryChartData()
    data.categories = categories
    data.add_series("Revenue", (0.1 + 0.2, 2))
    data.add_series("Margin", (None, 0.4), "0%")
    chart = slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *BOX, data).chart
    chart.chart_title.text_frame.text = "Results"
    return chart


def test_slides_have_their_number_title_and_notes():
    deck = pptx.Presentation()
    first = add_slide(deck, TITLE_AND_BODY, "Plan")
    first.placeholders[1].text = "Hire\nTrain"
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Mention the budget."
    add_slide(deck, BLANK)
    add_slide(deck, BLANK).shapes.add_textbox(*BOX).text_frame.text = "Questions?"
    parsed = read(saved(deck), "pptx")
    assert (parsed.title, parsed.page_count, parsed.unread) == ("Plan", 3, [])
    assert [(b.location.slide, b.kind, b.level, b.text) for b in parsed.blocks] == [
        (1, "heading", 1, "Plan"),
        (1, "item", 0, "- Hire"),
        (1, "item", 1, "- Train"),
        (1, "paragraph", 0, "Speaker notes: Mention the budget."),
        (3, "heading", 1, "Slide 3"),
        (3, "paragraph", 0, "Questions?"),
    ]


def test_slides_are_numbered_as_shown_not_as_stored():
    deck = pptx.Presentation()
    for title in ("Made first", "Made second"):
        add_slide(deck, TITLE_ONLY, title)
    order = deck.slides._sldIdLst
    order.append(order[0])
    assert [b.text for b in read(saved(deck), "pptx").blocks] == ["Made second", "Made first"]


def test_a_table_repeats_its_merged_cells():
    deck = pptx.Presentation()
    table = add_slide(deck, BLANK).shapes.add_table(3, 2, *BOX).table
    for index, text in enumerate(["Region", "City", "EMEA", "Oslo", "", "Rome"]):
        table.cell(*divmod(index, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    block = read(saved(deck), "pptx").blocks[1]
    assert block.header == ("Region", "City")
    assert [(row.cells, row.location.slide) for row in block.rows] == [
        (("EMEA", "Oslo"), 1),
        (("EMEA", "Rome"), 1),
    ]


@pytest.mark.parametrize("categories", [("Q1", "Q2"), (date(2024, 1, 31), date(2024, 2, 29))])
def test_a_chart_is_a_table_in_which_a_gap_shifts_nothing(categories):
    deck = pptx.Presentation()
    add_chart(add_slide(deck, TITLE_ONLY, "Year"), categories)
    _, block = read(saved(deck), "pptx").blocks
    assert (block.text, block.header) == ("Chart: Results", ("", "Revenue", "Margin"))
    assert [row.cells for row in block.rows] == [
        (str(categories[0]), "0.3", ""),
        (str(categories[1]), "2", "40%"),
    ]


def test_charts_and_smartart_are_read_in_word_too():
    chart = add_chart(add_slide(pptx.Presentation(), BLANK)).part.blob
    steps = "".join(
        f"<dgm:pt><dgm:t><a:p><a:r><a:t>{s}</a:t></a:r></a:p></dgm:t></dgm:pt>" for s in ("Plan", "Do")
    )
    smartart = f"<dgm:dataModel {nsdecls('dgm', 'a')}><dgm:ptLst>{steps}</dgm:ptLst></dgm:dataModel>".encode()
    document = docx.Document()
    for kind, content, reference in [
        ("chart", chart, "c:chart r:id"),
        ("diagramData", smartart, "dgm:relIds r:dm"),
    ]:
        part = Part(PackURI(f"/word/{kind}.xml"), "application/xml", content, document.part.package)
        link = document.part.relate_to(part, f"{RELATIONSHIPS}/{kind}")
        graphic = f'<a:graphic><a:graphicData><{reference}="{link}"/></a:graphicData></a:graphic>'
        namespaces = nsdecls("w", "wp", "a", "c", "dgm", "r")
        drawing = f"<w:drawing {namespaces}><wp:inline>{graphic}</wp:inline></w:drawing>"
        document.add_paragraph().add_run()._r.append(parse_xml(drawing))
    assert [block.text for block in read(saved(document), "docx").blocks] == [
        "Chart: Results",
        "- Plan",
        "- Do",
    ]


def test_formatting_from_the_layout_and_hidden_shapes_are_marked():
    deck = pptx.Presentation()
    slide = add_slide(deck, TITLE_AND_BODY, "Plan")
    slide.placeholders[1].text = "Hire two"
    rule = f'<a:lvl1pPr {slide_namespaces("a")}><a:defRPr strike="sngStrike"/></a:lvl1pPr>'
    slide.slide_layout.placeholders[1].element.find(".//{*}lstStyle").append(etree.fromstring(rule))
    box = slide.shapes.add_textbox(0, 10**7, 100, 100)
    box.text = "Hire none."
    box.element.find(".//{*}cNvPr").set("hidden", "1")
    assert all_text(read(saved(deck), "pptx")) == "Plan Hire none [hidden]. - ~~Hire two [struck out]~~"


def test_too_many_slides_and_a_damaged_one_are_refused():
    deck = pptx.Presentation()
    for title in ("One", "Two"):
        add_slide(deck, TITLE_ONLY, title)
    with pytest.raises(TooLargeError, match="2 slides"):
        read(saved(deck), "pptx", ReadOptions(max_doc_pages=1))
    with pytest.raises(ReadError, match="not well formed"):
        read(zipped(unzipped(saved(deck)) | {"ppt/slides/slide2.xml": "<p:sld"}), "pptx")


def test_a_comment_follows_its_slide():
    deck = pptx.Presentation()
    comments = f'<p:cmLst {slide_namespaces("p")}><p:cm idx="1"><p:text>Too soon.</p:text></p:cm></p:cmLst>'
    part = SlidePart(SlideURI("/ppt/comments/c.xml"), "application/xml", deck.part.package, comments.encode())
    add_slide(deck, TITLE_ONLY, "Plan").part.relate_to(part, f"{RELATIONSHIPS}/comments")
    assert [block.text for block in read(saved(deck), "pptx").blocks] == ["Plan", "Comment: Too soon."]
