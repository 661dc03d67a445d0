"""Flat OpenDocument drawings, which is what LibreOffice makes of Visio and Draw files."""

from lxml import etree

from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.containers import parse_xml
from sourcebook.readers.diagram import Connector, DiagramPage, Shape, describe
from sourcebook.readers.html_text import tidy
from sourcebook.readers.office_package import attribute
from sourcebook.text.blocks import Parsed


def read(data: bytes, options: ReadOptions) -> Parsed:
    root = parse_xml(data, options)
    pages = root.findall("{*}body/*/{*}page")
    check_pages(len(pages), options)
    styles = {
        attribute(style, "name"): style.find("{*}graphic-properties") for style in root.iterfind("*/{*}style")
    }
    return describe([_page(page, styles) for page in pages])


def _page(page: etree._Element, styles: dict[str | None, etree._Element | None]) -> DiagramPage:
    shapes, connections = [], []
    for element in _drawn(page):
        shape_id, label = attribute(element, "id") or "", _label(element)
        if etree.QName(element).localname == "connector":
            style = styles.get(attribute(element, "style-name"))
            ends = attribute(element, "start-shape"), attribute(element, "end-shape")
            arrows = bool(attribute(style, "marker-start")), bool(attribute(style, "marker-end"))
            connections.append(Connector(shape_id, *ends, label, *arrows))
        else:
            shapes.append(Shape(shape_id, label))
    has_picture = page.find(".//{*}image") is not None
    return DiagramPage(tidy(attribute(page, "name") or ""), shapes, connections, has_picture)


def _drawn(group: etree._Element) -> list[etree._Element]:
    """Return the shapes of a page, taken out of their groups."""
    return [
        shape
        for child in group
        for shape in (_drawn(child) if etree.QName(child).localname == "g" else [child])
    ]


def _label(shape: etree._Element) -> str:
    for gap in shape.iter("{*}s", "{*}tab", "{*}line-break"):
        gap.text = " "
    return tidy(
        " ".join("".join(line.itertext()) for line in shape.iter("{*}p", "{*}h", "{*}title", "{*}desc"))
    )
