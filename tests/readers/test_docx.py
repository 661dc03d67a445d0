import io

import docx
import msoffcrypto.format.ooxml
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from support.office import saved

from sourcebook.errors import PasswordError
from sourcebook.readers import ReadOptions, read

NAMESPACES = nsdecls("w", "m")


def parsed(document):
    return read(saved(document), "docx")


def texts(document):
    return [block.text for block in parsed(document).blocks]


def add_xml(document, content):
    document.element.body.sectPr.addprevious(parse_xml(f"<w:p {NAMESPACES}>{content}</w:p>"))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def define_list(document, *levels):
    """Lists 50 and 51 go on from each other; list 52 starts again at 7."""
    root = document.part.numbering_part.element
    entries = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/>'
        f'<w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (style, text) in enumerate(levels)
    )
    root.insert(0, parse_xml(f'<w:abstractNum {NAMESPACES} w:abstractNumId="50">{entries}</w:abstractNum>'))
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    for number, extra in ((50, ""), (51, ""), (52, restart)):
        root.append(
            parse_xml(f'<w:num {NAMESPACES} w:numId="{number}"><w:abstractNumId w:val="50"/>{extra}</w:num>')
        )


def number(owner, list_id, depth):
    properties = owner.get_or_add_pPr().get_or_add_numPr()
    properties.get_or_add_ilvl().val = depth
    properties.get_or_add_numId().val = list_id


def test_title_headings_and_anchors():
    document = docx.Document()
    document.add_heading("Field guide", 0)
    document.add_heading("Birds", 2)
    document.add_paragraph("Wrens are\nsmall.")
    result = parsed(document)
    assert (result.title, result.page_count, result.unread) == ("Field guide", None, [])
    assert [(b.kind, b.level, b.text, b.location.anchor) for b in result.blocks] == [
        ("heading", 1, "Field guide", "block-1"),
        ("heading", 2, "Birds", "block-2"),
        ("paragraph", 0, "Wrens are small.", "block-3"),
    ]


def test_headings_are_numbered_through_their_styles():
    document = docx.Document()
    define_list(document, ("decimal", "%1"), ("decimal", "%1.%2"))
    number(document.styles["Heading 1"].element, 50, 0)
    number(document.styles["Heading 2"].element, 50, 1)
    for level in (1, 2, 2, 1, 2):
        document.add_heading("Part", level)
    number(document.add_heading("Annex", 1)._p, 0, 0)
    blocks = parsed(document).blocks
    assert [b.text for b in blocks] == ["1 Part", "1.1 Part", "1.2 Part", "2 Part", "2.1 Part", "Annex"]
    assert {b.kind for b in blocks} == {"heading"}


def test_lists_go_on_past_a_paragraph_and_restart_when_told():
    document = docx.Document()
    define_list(document, ("upperRoman", "%1."), ("lowerLetter", "(%2)"), ("bullet", "o"))
    for list_id, depth in [(50, 0), (50, 1), (50, 2), (50, 1), (0, 0), (51, 0), (51, 1), (52, 0), (52, 0)]:
        number(document.add_paragraph("x")._p, list_id, depth)
    assert texts(document) == ["I. x", "(a) x", "- x", "(b) x", "x", "II. x", "(a) x", "VII. x", "VIII. x"]


def test_a_table_keeps_its_caption_merges_and_late_rows():
    document = docx.Document()
    document.add_paragraph("Sales by region", "Caption")
    table = document.add_table(4, 3)
    for row, cells in zip(
        table.rows, ["Region,City,Units", "EMEA,Oslo,4", ",Rome,5", ",Lima,6"], strict=True
    ):
        for cell, text in zip(row.cells, cells.split(","), strict=True):
            cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    late = table.rows[3]._tr
    late.remove(late.tc_lst[0])
    late.get_or_add_trPr().append(parse_xml(f'<w:gridBefore {NAMESPACES} w:val="1"/>'))
    (block,) = parsed(document).blocks
    assert (block.text, block.header) == ("Sales by region", ("Region", "City", "Units"))
    assert [row.cells for row in block.rows] == [
        ("EMEA", "Oslo", "4"),
        ("EMEA", "Rome", "5"),
        ("", "Lima", "6"),
    ]


def test_a_table_that_only_frames_text_is_read_as_text():
    document = docx.Document()
    cell = document.add_table(1, 1).cell(0, 0)
    cell.add_paragraph("Warning", "Heading 2")
    cell.add_paragraph("Unplug it first.")
    assert [block.kind for block in parsed(document).blocks] == ["heading", "paragraph"]


def test_comments_follow_their_text_and_margins_come_once():
    document = docx.Document()
    document.add_comment(document.add_paragraph("Ten days.").runs, "Check this.", author="Legal")
    document.add_paragraph("Next.")
    for section in (document.sections[0], document.add_section()):
        section.header.is_linked_to_previous = False
        section.header.paragraphs[0].text = "Internal"
        section.footer.paragraphs[0].text = "Page 1 of 9"
    assert texts(document) == ["Internal", "Ten days.", "Comment (Legal): Check this.", "Next."]


def test_changes_are_accepted_and_figures_keep_their_meaning():
    document = docx.Document()
    add_xml(document, f"<w:del><w:r><w:delText>Old</w:delText></w:r></w:del><w:ins>{run('New')}</w:ins>")
    add_xml(document, run("10") + run("3", '<w:vertAlign w:val="superscript"/>'))
    fraction = "<m:f><m:num><m:r><m:t>a+1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
    add_xml(document, f"{run('Take ')}<m:oMath>{fraction}</m:oMath>")
    assert texts(document) == ["New", "10^3", "Take (a+1)/2"]


def test_struck_out_text_says_so_in_each_sentence():
    document = docx.Document()
    add_xml(document, run("Fee ") + run("4", "<w:strike/>") + run("0", "<w:b/><w:strike/>") + run("55"))
    add_xml(document, run("Pay 1.5. Then go.", "<w:strike/>"))
    assert texts(document) == [
        "Fee ~~40 [struck out]~~55",
        "~~Pay 1.5 [struck out]~~. ~~Then go [struck out]~~.",
    ]


def test_contents_and_code_keep_their_lines():
    document = docx.Document()
    for style, lines in {"toc 1": ["Birds\t1", "Fish\t2"], "Source Code": ["if x:", "  y()"]}.items():
        document.styles.add_style(style, 1)
        for line in lines:
            document.add_paragraph(line, style)
    assert [(b.kind, b.text) for b in parsed(document).blocks] == [
        ("contents", "Birds 1\nFish 2"),
        ("code", "if x:\n  y()"),
    ]


def test_inserted_symbols_and_both_forms_of_ruby():
    document = docx.Document()
    symbols = '<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:sym w:font="Wingdings 2" w:char="52"/></w:r>'
    add_xml(document, run("5") + symbols)
    ruby = f"<w:ruby><w:rt>{run('やま')}</w:rt><w:rubyBase>{run('山')}</w:rubyBase></w:ruby>"
    add_xml(document, f"<w:r><w:t>高い</w:t>{ruby}<w:t>へ</w:t></w:r>")
    edge = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    field = r"<w:r><w:instrText>EQ \* jc2 \o\ad(\s\up 9(かわ),川)</w:instrText></w:r>"
    add_xml(document, edge("begin") + field + edge("end") + run("へ"))
    assert texts(document) == ["5μ☑", "高い山へ", "川へ"]


def test_an_encrypted_document_opens_with_its_password():
    document = docx.Document()
    document.add_paragraph("Locked away.")
    locked = io.BytesIO()
    msoffcrypto.format.ooxml.OOXMLFile(io.BytesIO(saved(document))).encrypt("right", locked)
    with pytest.raises(PasswordError, match="--password"):
        read(locked.getvalue(), "docx", ReadOptions(passwords=("wrong",)))
    assert read(locked.getvalue(), "docx", ReadOptions(passwords=("wrong", "right"))) == parsed(document)
