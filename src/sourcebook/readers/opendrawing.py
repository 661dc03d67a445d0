"""OpenDocument drawings, which is also what LibreOffice makes of Visio 2003 files."""

from lxml import etree

from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.diagram import Connector, DiagramPage, Shape, describe
from sourcebook.readers.glyphs import Font
from sourcebook.readers.html_text import tidy
from sourcebook.readers.office_package import attribute
from sourcebook.readers.opendocument import OpenDocument, tag
from sourcebook.text.blocks import Parsed


def read(data: bytes, options: ReadOptions) -> Parsed:
    file = OpenDocument(data, "drawing", options)
    pages = file.body.findall("{*}page")
    check_pages(len(pages), options)
    return describe([_page(page, file) for page in pages])


def _page(page: etree._Element, file: OpenDocument) -> DiagramPage:
    shapes, connections = [], []
    for element in _drawn(page):
        shape_id, style = attribute(element, "id") or "", file.properties(element)
        label = file.text(element.iter("{*}p", "{*}h", "{*}title", "{*}desc"), file.font(style, Font()))
        if tag(element) == "connector":
            ends = attribute(element, "start-shape"), attribute(element, "end-shape")
            arrows = bool(style.get("marker-start")), bool(style.get("marker-end"))
            connections.append(Connector(shape_id, *ends, label, *arrows))
        else:
            shapes.append(Shape(shape_id, label))
    has_picture = page.find(".//{*}image") is not None
    return DiagramPage(tidy(attribute(page, "name") or ""), shapes, connections, has_picture)


def _drawn(group: etree._Element) -> list[etree._Element]:
    """Return the shapes of a page, taken out of their groups."""
    return [shape for child in group for shape in (_drawn(child) if tag(child) == "g" else [child])]
