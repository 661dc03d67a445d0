import base64
import zlib
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import pytest
from support.office import zipped

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers import ReadOptions, read

MODEL = """<mxGraphModel><root><mxCell id="0"/><mxCell id="1" parent="0"/>
<mxCell id="zone" value="DMZ" vertex="1" parent="1"/>
<mxCell id="web" value="&lt;b&gt;W&lt;/b&gt;eb&lt;br&gt;café" style="html=1;" vertex="1" parent="zone"/>
<object id="db" label="%host% &lt;main&gt;" host="db1" placeholders="1">
<mxCell vertex="1" parent="1"/></object>
<mxCell id="r" style="shape=mxgraph.cisco.routers.atm_router" vertex="1" parent="1"/>
<mxCell id="e1" value="SQL" edge="1" source="web" target="db" parent="1"/>
<mxCell id="port" value="5432" vertex="1" parent="e1"/>
<mxCell id="e2" edge="1" source="web" target="r" style="startArrow=classic;endArrow=none" parent="1"/>
<mxCell id="e3" edge="1" source="zone" target="r" style="endArrow=none" parent="1"/>
<mxCell id="e4" value="loose" edge="1" parent="1"/>
</root></mxGraphModel>"""
LINES = [
    "Network",
    "- DMZ",
    "- Web café (in DMZ)",
    "- db1 <main>; host: db1",
    "- Web café → db1 <main>: SQL, 5432",
    "- atm router → Web café",
    "- DMZ — atm router",
    "- loose",
]


def packed(model):
    return base64.b64encode(zlib.compress(quote(model).encode(), wbits=-15)).decode()


def drawio(*pages):
    return "<mxfile>" + "".join(f'<diagram name="Network">{page}</diagram>' for page in pages) + "</mxfile>"


def svg(body, attributes=""):
    return read(f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}</svg>'.encode(), "svg")


def texts(parsed):
    return [block.text for block in parsed.blocks]


def test_drawio_pages_read_the_same_plain_or_compressed():
    parsed = read(drawio(MODEL, packed(MODEL)).encode(), "drawio")
    assert (texts(parsed), parsed.page_count) == (LINES * 2, 2)
    assert (parsed.blocks[-1].page, parsed.blocks[-1].location.anchor) == (2, "e4")
    assert texts(read(MODEL.encode(), "drawio")) == LINES[1:]


def test_the_expansion_limit_covers_all_pages_together():
    page = packed(MODEL)
    options = ReadOptions(max_expanded_mb=1.5 * len(quote(MODEL)) / 2**20)
    assert texts(read(drawio(page).encode(), "drawio", options)) == LINES
    with pytest.raises(TooLargeError, match="SOURCEBOOK_MAX_EXPANDED_MB"):
        read(drawio(page, page).encode(), "drawio", options)


def test_a_compressed_page_cut_short_is_an_error():
    with pytest.raises(ReadError, match="cut short"):
        read(drawio(packed(MODEL)[:200]).encode(), "drawio")


def test_a_page_of_pictures_is_reported():
    model = '<mxGraphModel><root><mxCell id="p" vertex="1" style="image=a.png"/></root></mxGraphModel>'
    assert [unread.page for unread in read(drawio(MODEL, model).encode(), "drawio").unread] == [2]
    assert "OCR" in svg('<path d="M0 0"/>').unread[0].reason


def test_svg_text_title_and_description():
    parsed = svg(
        """<title>Rack</title><desc>Front view</desc><style>text {}</style>
        <text id="t" y="1">Po<tspan x="9" y="1">wer</tspan><tspan x="0" y="2">unit</tspan></text>
        <switch><foreignObject><div xmlns="http://www.w3.org/1999/xhtml">Patch<br/>panel</div></foreignObject>
        <text>Patch...</text></switch>"""
    )
    assert (parsed.title, texts(parsed)) == ("Rack", ["Rack", "Front view", "Power unit", "Patch panel"])
    assert (parsed.blocks[2].location.line, parsed.blocks[2].location.anchor) == (2, "t")


@pytest.mark.parametrize("encode", [str, quote, lambda text: base64.b64encode(text.encode()).decode()])
def test_svg_gives_the_diagram_it_was_exported_from(encode):
    assert texts(svg("<text>DMZ</text>", f"content={quoteattr(encode(drawio(packed(MODEL))))}")) == LINES


def links(**targets):
    entries = (f'<Relationship Id="{kind}" Type="x/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f"<Relationships>{''.join(entries)}</Relationships>"


def test_visio_shapes_data_and_connections():
    def data(cells):
        return f'<Section N="Property"><Row N="ip">{cells}</Row></Section>'

    address, label = data('<Cell N="Value" V="192.0.2.1"/>'), data('<Cell N="Label" V="Address"/>')
    page = f"""<PageContents><Shapes>
        <Shape ID="5"><Section N="Character"><Row IX="1"><Cell N="Pos" V="1"/></Row></Section>
        <Text>10<cp IX="1"/>3<cp IX="0"/> ports</Text></Shape>
        <Shape ID="1"><Text>Rack</Text>
        <Shapes><Shape ID="2"><Text><cp/>Web\nserver</Text></Shape></Shapes></Shape>
        <Shape ID="3" Master="9">{address}</Shape><Shape ID="4"><Text>uplink</Text></Shape></Shapes>
        <Connects><Connect FromSheet="4" FromCell="EndX" ToSheet="3"/>
        <Connect FromSheet="4" FromCell="BeginX" ToSheet="2"/></Connects></PageContents>"""
    file = {
        "_rels/.rels": links(document="/v/document.xml"),
        "v/document.xml": "<VisioDocument/>",
        "v/_rels/document.xml.rels": links(pages="pages.xml", masters="masters.xml"),
        "v/pages.xml": '<Pages><Page Name="Site"><Rel id="page"/></Page></Pages>',
        "v/_rels/pages.xml.rels": links(page="page1.xml"),
        "v/page1.xml": page,
        "v/masters.xml": '<Masters><Master ID="9" Name="Router"><Rel id="master"/></Master></Masters>',
        "v/_rels/masters.xml.rels": links(master="master1.xml"),
        "v/master1.xml": f'<MasterContents><Shapes><Shape ID="5">{label}</Shape></Shapes></MasterContents>',
    }
    assert texts(read(zipped(file), "vsdx")) == [
        "Site",
        "- 10^3 ports",
        "- Rack",
        "- Web server (in Rack)",
        "- Router; Address: 192.0.2.1",
        "- Web server → Router: uplink",
    ]


def test_formatting_that_changes_the_meaning_is_kept_in_drawings():
    svg = b"""<svg xmlns="http://www.w3.org/2000/svg">
        <text>10<tspan baseline-shift="super">3</tspan> <tspan style="font-family: 'Symbol'">W</tspan></text>
        <g style="text-decoration:line-through"><text>Old pump</text></g>
        <g display="none"><text>Spare</text></g></svg>"""
    assert [block.text for block in read(svg, "svg").blocks] == [
        "10^3 Ω",
        "~~Old pump [struck out]~~",
        "Spare [hidden]",
    ]
    model = b"""<mxGraphModel><root><mxCell id="1"/><mxCell id="2" visible="0"/>
        <mxCell id="a" value="Old pump" style="fontStyle=9" vertex="1" parent="1"/>
        <mxCell id="b" value="Spare" vertex="1" parent="2"/></root></mxGraphModel>"""
    assert [block.text for block in read(model, "drawio").blocks] == [
        "- ~~Old pump [struck out]~~",
        "- Spare [hidden]",
    ]
