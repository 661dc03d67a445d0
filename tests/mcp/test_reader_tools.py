import base64
import io
import random
import re
import zlib
from urllib.parse import quote

import pytest
from PIL import Image
from support.pdfs import text_pdf
from support.site import site  # noqa: F401

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
GRAPH = (
    '<mxGraphModel><root><mxCell id="a" value="Web" vertex="1"/><mxCell id="b" value="Queue" vertex="1"/>'
    '<mxCell id="e" edge="1" source="a" target="b" value="posts"/>'
    '<mxCell id="f" edge="1" source="b" target="a"/></root></mxGraphModel>'
)


def test_text_is_numbered_and_windowed(server):
    server.write("r/long.txt", "".join(f"café {n}\r\n" for n in range(1, 1201)).encode("utf-16"))
    lines = server.text("read_text", path="r/long.txt").splitlines()
    assert (lines[0], lines[2], lines[-2]) == (
        "# long.txt (1200 lines)",
        "     1\tcafé 1",
        "  1000\tcafé 1000",
    )
    assert re.match("--- TRUNCATED:.*1000 of 1200.*start_line=1001", lines[-1])
    part = server.text("read_text", path="r/long.txt", start_line=7, end_line=8)
    assert part.splitlines()[2:] == ["     7\tcafé 7", "     8\tcafé 8"]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_is_escaped_and_says_when_it_is_cut(server, separator):
    server.write("r/t.csv", 'name,note\nAsh,"a|b"\n\nElm,x\n'.replace(",", separator))
    for given in (None, separator):
        lines = server.text("read_csv", path="r/t.csv", max_rows=1, delimiter=given).splitlines()
        assert lines[:5] == ["# t.csv", "", "| name | note |", "| --- | --- |", "| Ash | a\\|b |"]
        assert re.match("--- TRUNCATED:.*1 of 2.*max_rows", lines[-1])
    assert server.text("read_csv", path="r/t.csv", start_row=2).endswith("| --- |\n| Elm | x |")


def test_empty_files(server):
    path = server.write("r/empty.csv", "")
    assert "(empty file)" in server.text("read_csv", path=path)
    assert "(0 lines)" in server.text("read_text", path=path)


def test_files_are_listed_up_to_a_limit(server):
    server.write("many/sub/deep.md", "x" * 2048)
    for number in range(203):
        server.write(f"many/{number:03}.txt", "ab")
    lines = server.text("list_files", directory="many").splitlines()
    assert (lines[2], lines[-2]) == ("- 000.txt (2 B)", "- 199.txt (2 B)")
    assert "3 more" in lines[-1]
    deep = server.text("list_files", directory="many", pattern="*.md", recursive=True)
    assert deep.splitlines()[2:] == ["- sub/deep.md (2.0 KB)"]
    assert "deep.md" in server.text("list_files", directory="many", pattern="sub/**")


def test_an_image_has_the_type_of_its_bytes(server):
    caption, image = server.raw("view_image", path=server.write("r/Dot.JPG", PNG)).content
    assert caption.text.startswith("Image: Dot.JPG")
    assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", PNG)


def test_a_large_image_is_reduced_to_what_a_client_takes(server):
    noise = Image.frombytes("RGB", (840, 700), random.Random(0).randbytes(1_764_000))
    noise.save(server.folder / "noise.bmp")
    result = server.raw("view_image", path="noise.bmp")
    assert len(result.model_dump_json()) < 1_000_000 and "reduced from" in result.content[0].text
    shown = Image.open(io.BytesIO(base64.b64decode(result.content[1].data)))
    assert (shown.format, round(shown.width / shown.height, 2)) == ("JPEG", 1.2)


def test_a_compressed_diagram(server):
    packed = base64.b64encode(zlib.compress(quote(GRAPH).encode(), wbits=-15)).decode()
    text = server.text(
        "read_drawio", path=server.write("r/d.drawio", f"<mxfile><diagram>{packed}</diagram></mxfile>")
    )
    assert "## Nodes\n- **Web** (id: a)\n- **Queue** (id: b)" in text
    assert text.endswith("## Connections\n- Web —[posts]→ Queue\n- Queue → Web")


def test_a_drawing(server):
    svg = '<svg xmlns="http://www.w3.org/2000/svg"><title>Map</title><desc>Roads</desc><text>Map</text></svg>'
    assert server.text("read_svg", path=server.write("r/m.svg", svg)).splitlines() == [
        *("# Map (SVG diagram)", "", "## Text elements"),
        *("- [title: Map]", "- [description: Roads]", "- Map"),
    ]


def test_documents_become_markdown(server, site):  # noqa: F811
    server.write("r/two pages.pdf", text_pdf("First leaf.", "Second leaf."))
    text = server.text("convert_to_markdown", uri=(server.folder / "r/two pages.pdf").as_uri())
    assert text == "<!-- page 1 -->\n\nFirst leaf.\n\n<!-- page 2 -->\n\nSecond leaf."
    html = "<h1>Fees</h1><table><tr><th>Plan<th>Cost<tr><td>Basic<td>5</table>"
    for uri in (site.serve("/fees", html), f"data:text/html,{quote(html)}"):
        assert (
            server.text("convert_to_markdown", uri=uri)
            == "# Fees\n\n| Plan | Cost |\n|---|---|\n| Basic | 5 |"
        )


def test_a_long_conversion_is_whole_once_its_parts_are_joined(server):
    paragraphs = [f"Paragraph {number} says little." for number in range(2000)]
    server.write("r/long.md", "\n\n".join(paragraphs))
    head, _, notice = server.text("convert_to_markdown", uri="r/long.md").partition("\n--- TRUNCATED:")
    rest = server.text(
        "convert_to_markdown", uri="r/long.md", start_char=int(re.search(r"=(\d+)", notice)[1])
    )
    assert (head + rest).split("\n\n") == paragraphs


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_text", {"path": "absent.txt"}),
        ("read_text", {"path": "knowledge"}),
        ("read_text", {"path": "knowledge/docs/on-call.md", "start_line": 900}),
        ("read_csv", {"path": "knowledge/docs/vendors.csv", "delimiter": "::"}),
        ("read_drawio", {"path": "knowledge/docs/on-call.md"}),
        ("read_svg", {"path": "knowledge/docs/on-call.md"}),
        ("view_image", {"path": "knowledge/docs/on-call.md"}),
        ("list_files", {"directory": "absent"}),
        ("list_files", {"pattern": "../*"}),
        ("convert_to_markdown", {"uri": "data:nonsense"}),
    ],
)
def test_a_failure_is_ordinary_text(server, tool, arguments):
    text = server.text(tool, **arguments)
    assert text.startswith("ERROR: ")
    assert "unexpectedly" not in text
