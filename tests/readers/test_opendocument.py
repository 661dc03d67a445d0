import pytest
from support.office import all_text, picture, zipped
from support.site import Site

from sourcebook.errors import PasswordError, ReadError, TooLargeError
from sourcebook.readers import read

OASIS = "urn:oasis:names:tc:opendocument:xmlns"
SIZE = 'svg:width="5cm" svg:height="2cm"'


def open_document(kind, body, manifest=""):
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    element = {"graphics": "drawing"}.get(kind, kind)
    prefixes = {"draw": "drawing", "svg": "svg-compatible"} | {
        n: n for n in ("office", "text", "presentation", "table")
    }
    namespaces = " ".join(f'xmlns:{prefix}="{OASIS}:{name}:1.0"' for prefix, name in prefixes.items())
    return zipped(
        {
            "mimetype": media_type,
            "META-INF/manifest.xml": f"""<manifest:manifest xmlns:manifest="{OASIS}:manifest:1.0">
                <manifest:file-entry manifest:full-path="/" manifest:media-type="{media_type}"/>
                <manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>
                {manifest}</manifest:manifest>""",
            "content.xml": f"""<office:document-content {namespaces} xmlns:xlink="http://www.w3.org/1999/xlink">
                <office:body><office:{element}>{body}</office:{element}></office:body></office:document-content>""",
        }
    )


def texts(parsed):
    return [block.text for block in parsed.blocks]


def test_text_is_read_and_what_it_links_to_is_not(tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("Not part of the document.")
    with Site() as site:
        url = site.serve("/logo.png", picture().read(), "image/png")
        body = f"""<text:h text:outline-level="1">Hours</text:h>
            <text:p>Nine to five.<draw:frame {SIZE}><draw:image xlink:href="{url}"/></draw:frame></text:p>
            <text:section text:name="s"><text:section-source xlink:href="{private.as_uri()}"
            text:filter-name="Text"/><text:p/></text:section>"""
        parsed = read(open_document("text", body), "odt")
    assert [(b.kind, b.text) for b in parsed.blocks] == [("heading", "Hours"), ("paragraph", "Nine to five.")]
    assert site.requests == []


def test_a_presentation_keeps_its_slides():
    box = "<draw:text-box><text:p>{}</text:p></draw:text-box>"
    slide = f"<draw:page><draw:frame {SIZE}>{box}</draw:frame></draw:page>"
    parsed = read(open_document("presentation", slide.format("Plan") + slide.format("Budget")), "odp")
    assert (parsed.page_count, parsed.blocks[-1].text, parsed.blocks[-1].location.slide) == (2, "Budget", 2)
    assert "Plan" in all_text(parsed)


def test_a_drawing_keeps_its_connections():
    shapes = "".join(
        f'<draw:rect draw:id="{name}" {SIZE}><text:p>{name}</text:p></draw:rect>' for name in "AB"
    )
    ends = 'draw:start-shape="A" draw:end-shape="B" svg:x2="1cm"'
    line = f"<draw:connector {ends}><text:p>link</text:p></draw:connector>"
    parsed = read(open_document("graphics", f'<draw:page draw:name="Site">{shapes}{line}</draw:page>'), "odg")
    assert texts(parsed) == ["Site", "- A", "- B", "- A — B: link"]


def test_tracked_deletions_are_left_out_and_merged_cells_are_filled():
    cell = "<table:table-cell {}><text:p>{}</text:p></table:table-cell>".format
    rows = [
        cell("", "Region") + cell("", "Sales"),
        cell('table:number-rows-spanned="2"', "North") + cell("", "4"),
        "<table:covered-table-cell/>" + cell("", "5"),
    ]
    body = f"""<text:tracked-changes><text:changed-region><text:deletion><text:p>Gone.</text:p>
        </text:deletion></text:changed-region></text:tracked-changes><text:p>Kept<text:s/>here.</text:p>
        <table:table>{"".join(f"<table:table-row>{row}</table:table-row>" for row in rows)}</table:table>"""
    assert all_text(read(open_document("text", body), "odt")).split() == [
        "Kept",
        "here.",
        "Region",
        "Sales",
        "North",
        "4",
        "North",
        "5",
    ]


def test_encryption_another_kind_of_file_and_a_vast_table_are_refused():
    with pytest.raises(PasswordError, match="without a password"):
        read(open_document("text", "", "<manifest:encryption-data/>"), "odt")
    with pytest.raises(ReadError, match="not an OpenDocument text"):
        read(open_document("chart", ""), "odt")
    vast = '<table:table><table:table-row table:number-rows-repeated="999999999"/></table:table>'
    with pytest.raises(TooLargeError):
        read(open_document("text", vast), "odt")


@pytest.mark.parametrize(
    ("stored", "shown", "text"),
    [
        ('office:value-type="time" office:time-value="PT36H05M00S"', "36:05", "36:05:00"),
        ('office:value-type="float" office:value="2540000"', "2.5", "2.54"),
        ('office:value-type="float" office:value="7"', "", "7 [hidden]"),
    ],
)
def test_a_cell_reads_as_its_excel_twin_does(stored, shown, text):
    cell = f"<table:table-cell {stored}><text:p>{shown}</text:p></table:table-cell>"
    sheet = f'<table:table table:name="S"><table:table-row>{cell}</table:table-row></table:table>'
    assert texts(read(open_document("spreadsheet", sheet), "ods")) == ["S", text]
