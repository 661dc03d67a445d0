import io
import zipfile

import pytest

from sourcebook.errors import ReadError
from sourcebook.readers import read

FILES = {
    "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
    "OPS/book.opf": (
        '<package xmlns:dc="urn:dc"><metadata><dc:title>Field Guide</dc:title>'
        "<dc:description>&lt;p&gt;About birds.&lt;/p&gt;</dc:description></metadata>"
        '<manifest><item id="a" href="a.xhtml"/><item id="b" href="text/b%20one.xhtml"/></manifest>'
        '<spine><itemref idref="b"/><itemref idref="a"/></spine></package>'
    ),
    "OPS/a.xhtml": "<html><head><title/></head><body><p>Last.</p></body></html>",
    "OPS/text/b one.xhtml": '<h1 id="owls">Owls</h1><p>They hunt at night.</p>',
}


def book(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return read(file.getvalue(), "epub")


def test_chapters_come_in_spine_order_with_file_and_anchor():
    parsed = book(FILES)
    assert parsed.title == "Field Guide"
    assert [(b.text, b.location.anchor) for b in parsed.blocks] == [
        ("About birds.", "OPS/book.opf"),
        ("Owls", "OPS/text/b one.xhtml#owls"),
        ("They hunt at night.", "OPS/text/b one.xhtml#owls"),
        ("Last.", "OPS/a.xhtml"),
    ]


def test_a_missing_chapter_is_reported():
    (unread,) = book({name: text for name, text in FILES.items() if name != "OPS/a.xhtml"}).unread
    assert "OPS/a.xhtml" in unread.reason


def test_an_encrypted_chapter_is_refused():
    with pytest.raises(ReadError, match="DRM"):
        book(FILES | {"META-INF/encryption.xml": '<e><CipherReference URI="OPS/a.xhtml"/></e>'})


def test_the_books_style_sheet_is_applied():
    files = {
        "OPS/a.xhtml": '<link rel="stylesheet" href="s/all.css"/><p><i class="a">9</i> 5 <i class="b">m</i>g',
        "OPS/s/all.css": '@charset "utf-8"; .a { text-decoration: line-through } .b { font-family: Symbol }',
    }
    assert book(FILES | files).blocks[-1].text == "~~9 [struck out]~~ 5 μg"
