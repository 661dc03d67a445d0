"""draw.io diagrams, plain or compressed: pages, shapes in their containers, and connections."""

import base64
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from urllib.parse import unquote_to_bytes

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.budget import Budget
from sourcebook.readers.containers import RESAVE, parse_xml
from sourcebook.readers.diagram import Connector, DiagramPage, Shape, describe
from sourcebook.readers.glyphs import Font, formatted
from sourcebook.readers.html_text import text_of, tidy
from sourcebook.readers.office_package import integer
from sourcebook.text.blocks import Parsed
from sourcebook.text.marks import hidden

# Attributes of a cell's wrapper that the editor keeps for itself; the others are the user's data.
_EDITOR_ATTRIBUTES = ("id", "label", "placeholders", "placeholder", "linkTarget", "treeRoot")
_STRUCK_OUT = 8
_PLACEHOLDER = re.compile(r"%([^%\s]+)%")


@dataclass(frozen=True, slots=True)
class _GraphCell:
    id: str
    label: str
    style: dict[str, str]
    data: dict[str, str]
    element: etree._Element


def read(data: bytes, options: ReadOptions) -> Parsed:
    return describe(pages_of(data, options))


def pages_of(data: bytes, options: ReadOptions) -> list[DiagramPage]:
    root = parse_xml(data, options)
    if root.tag == "mxGraphModel":
        return [_page("", root)]
    if root.tag != "mxfile":
        raise ReadError(f"It is XML, but not a draw.io diagram. {RESAVE}")
    diagrams = root.findall("diagram")
    check_pages(len(diagrams), options)
    pages = []
    budget = options.budget or Budget(options.max_expanded_mb)
    for diagram in diagrams:
        model = diagram
        if len(diagram) == 0 and (packed := (diagram.text or "").strip()):
            model = parse_xml(unquote_to_bytes(_inflate(packed, budget)), options)
        pages.append(_page(tidy(diagram.get("name", "")), model))
    return pages


def _inflate(packed: str, budget: Budget) -> bytes:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        page = inflater.decompress(base64.b64decode(packed), budget.bytes_left + 1)
    except (ValueError, zlib.error) as error:
        raise ReadError(f"A compressed page is damaged ({error}). {RESAVE}") from error
    budget.expand(len(page))
    if not inflater.eof:
        raise ReadError(f"A compressed page is cut short. {RESAVE}")
    return page


def _page(name: str, model: etree._Element) -> DiagramPage:
    cells = [_cell(element) for element in model.iter("mxCell")]
    unseen: set[str | None] = set()
    for index, cell in enumerate(cells):  # A layer or group comes before what it holds.
        if cell.element.get("visible") == "0" or cell.element.get("parent") in unseen:
            unseen.add(cell.id)
            cells[index] = replace(cell, label=cell.label and hidden(cell.label))
    edges = {cell.id: cell for cell in cells if cell.element.get("edge") == "1"}
    edge_labels = defaultdict(list)
    shapes = []
    for cell in cells:
        parent = cell.element.get("parent")
        if cell.element.get("vertex") != "1":
            continue
        if parent in edges:
            edge_labels[parent].append(cell.label)
        else:
            shapes.append(Shape(cell.id, cell.label, parent, _stencil(cell.style), cell.data))
    connections = [_connection(edge, edge_labels[edge.id]) for edge in edges.values()]
    return DiagramPage(name, shapes, connections, has_picture=any("image" in cell.style for cell in cells))


def _cell(element: etree._Element) -> _GraphCell:
    wrapper = element.getparent()
    owner = wrapper if wrapper is not None and wrapper.tag != "root" else element
    settings = (setting.partition("=") for setting in element.get("style", "").split(";"))
    style = {key: value for key, _, value in settings}
    attributes = {} if owner is element else dict(owner.items())
    label = attributes.get("label", element.get("value", ""))
    if attributes.get("placeholders") == "1":
        label = _PLACEHOLDER.sub(lambda match: attributes.get(match[1], match[0]), label)
    is_html = style.get("html") == "1" or style.get("whiteSpace") == "wrap"
    data = {
        key: _without_markup(value) if key == "tooltip" else tidy(value)
        for key, value in attributes.items()
        if key not in _EDITOR_ATTRIBUTES and value.strip() and not value.startswith("data:")
    }
    font = Font(style.get("fontFamily", ""), bool(integer(style.get("fontStyle"), 0) & _STRUCK_OUT))
    label = formatted([(_without_markup(label) if is_html else tidy(label), font)])
    return _GraphCell(owner.get("id", ""), label, style, data, element)


def _without_markup(label: str) -> str:
    root = etree.fromstring(
        f"<div>{label}".encode(),
        etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True),
    )
    return text_of(root)


def _stencil(style: dict[str, str]) -> str:
    """Return what a shape's style depicts: "router" for `mxgraph.cisco.routers.router`."""
    icon = style.get("resIcon") or style.get("prIcon") or style.get("shape", "")
    return icon.rpartition(".")[2].replace("_", " ") if icon.startswith("mxgraph.") else ""


def _connection(edge: _GraphCell, labels: list[str]) -> Connector:
    return Connector(
        edge.id,
        edge.element.get("source"),
        edge.element.get("target"),
        ", ".join(filter(None, [edge.label, *labels])),
        arrow_at_source=edge.style.get("startArrow", "none") not in ("none", ""),
        arrow_at_target=edge.style.get("endArrow") != "none",
        data=edge.data,
    )
