"""Visio drawings: pages, shapes with their data, and connections."""

from collections import defaultdict
from dataclasses import dataclass

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.containers import RESAVE
from sourcebook.readers.diagram import Connector, DiagramPage, Shape, describe
from sourcebook.readers.glyphs import POSITION_CODES, Font, formatted
from sourcebook.readers.html_text import tidy
from sourcebook.readers.office_package import Package, attribute, integer
from sourcebook.text.blocks import Parsed


@dataclass(frozen=True, slots=True)
class _Master:
    """A stencil's master shape. `shapes` maps ids to its parts, and None to the outermost one."""

    name: str
    shapes: dict[str | None, etree._Element]


_NO_MASTER = _Master("", {})


def read(data: bytes, options: ReadOptions) -> Parsed:
    package = Package(data, options)
    document = package.main_part("VisioDocument", "a Visio drawing")
    pages = _listed(package, document, "page")
    if not pages:
        raise ReadError(f"Its list of pages is missing or empty. {RESAVE}")
    check_pages(len(pages), options)
    masters = {
        entry.get("ID", ""): _master(entry, root) for entry, root in _listed(package, document, "master")
    }
    return describe([_page(_name(entry), root, masters) for entry, root in pages])


def _listed(package: Package, document: str, kind: str) -> list[tuple[etree._Element, etree._Element]]:
    """Return each entry of the list of pages or masters, with the root of its content."""
    found = []
    for index in package.related(document, f"{kind}s").values():
        parts = package.related(index, kind)
        for entry in package.xml(index).iterfind(f"{{*}}{kind.title()}"):
            part = parts.get(attribute(entry.find("{*}Rel"), "id") or "")
            if part is None:
                raise ReadError(f"The content of its {kind} {_name(entry)!r} is missing. {RESAVE}")
            found.append((entry, package.xml(part)))
    return found


def _name(entry: etree._Element) -> str:
    return tidy(entry.get("Name") or entry.get("NameU") or "")


def _master(entry: etree._Element, root: etree._Element) -> _Master:
    shapes: dict[str | None, etree._Element] = {}
    for shape in root.iter("{*}Shape"):
        shapes.setdefault(None, shape)
        shapes[shape.get("ID")] = shape
    return _Master(_name(entry), shapes)


def _page(name: str, root: etree._Element, masters: dict[str, _Master]) -> DiagramPage:
    ends: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for connect in root.iterfind("{*}Connects/{*}Connect"):
        if (end := connect.get("FromCell", "")) in ("BeginX", "EndX"):
            ends[connect.get("FromSheet", "")][end] = connect.get("ToSheet", "")
    shapes, connections = [], []
    for element in root.iter("{*}Shape"):
        if element.get("Del") == "1":
            continue
        layers = _layers(element, masters)
        shape_id, label, data = element.get("ID", ""), _text(layers), _data(layers)
        if shape_id in ends:
            source, target = ends[shape_id].get("BeginX"), ends[shape_id].get("EndX")
            # Most arrowheads come from the theme, so a line with none of its own runs from begin to end.
            backward = _has_arrow(layers, "BeginArrow")
            forward = _has_arrow(layers, "EndArrow") or not backward
            connections.append(Connector(shape_id, source, target, label, backward, forward, data))
        else:
            parent = next((group.get("ID") for group in element.iterancestors("{*}Shape")), None)
            stencil = masters.get(element.get("Master", ""), _NO_MASTER).name
            shapes.append(Shape(shape_id, label, parent, stencil, data))
    return DiagramPage(name, shapes, connections, has_picture=root.find(".//{*}ForeignData") is not None)


def _layers(shape: etree._Element, masters: dict[str, _Master]) -> list[etree._Element]:
    """Return the stencil shape that `shape` inherits from, if any, and then `shape`, which overrides it."""
    owners = (owner.get("Master") for owner in (shape, *shape.iterancestors("{*}Shape")))
    master = masters.get(next(filter(None, owners), ""), _NO_MASTER)
    inherits = shape.get("Master") or shape.get("MasterShape")
    base = master.shapes.get(shape.get("MasterShape")) if inherits else None
    return [shape] if base is None else [base, shape]


def _text(layers: list[etree._Element]) -> str:
    texts = [text for layer in layers for text in layer.iterfind("{*}Text")]
    if not texts:
        return ""
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for layer in layers:
        for row in layer.iterfind("{*}Section[@N='Character']/{*}Row"):
            rows[row.get("IX", "0")] |= _cells(row)
    runs = [(texts[-1].text or "", _font(rows["0"]))]
    for child in texts[-1]:  # A `cp` element names the row that formats the text after it.
        font = _font(rows[child.get("IX", "0")]) if etree.QName(child).localname == "cp" else runs[-1][1]
        runs.append(("".join(child.itertext()) + (child.tail or ""), font))
    return tidy(formatted(runs))


def _font(cells: dict[str, str]) -> Font:
    is_struck = "1" in (cells.get("Strikethru"), cells.get("DoubleStrikethrough"))
    return Font(
        cells.get("Font", ""), is_struck, POSITION_CODES.get(integer(cells.get("Pos"), 0), "baseline")
    )


def _cells(owner: etree._Element) -> dict[str, str]:
    return {cell.get("N", ""): cell.get("V", "") for cell in owner.iterfind("{*}Cell")}


def _has_arrow(layers: list[etree._Element], cell: str) -> bool:
    values = [cells[cell] for cells in map(_cells, layers) if cell in cells]
    return bool(values) and integer(values[-1], 0) > 0


def _data(layers: list[etree._Element]) -> dict[str, str]:
    """Return the shape data that has a value, without the stencil's hidden fields and default zeros."""
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for layer in layers:
        for row in layer.iterfind("{*}Section[@N='Property']/{*}Row"):
            name, cells = row.get("N", ""), _cells(row)
            is_default = layer is not layers[-1] and (
                cells.get("Invisible") == "1" or cells.get("Value") == "0"
            )
            if is_default or row.get("Del") == "1":
                cells["Value"] = ""
            elif (value := row.find("{*}Cell[@N='Value']")) is not None:
                is_unset = value.get("F") == "No Formula" and value.get("V") == "0"
                cells["Value"] = "" if is_unset else value.get("V") or value.text or ""
            rows[name] |= cells
    return {
        tidy(cells.get("Label") or name): text
        for name, cells in rows.items()
        if (text := tidy(cells.get("Value", "")))
    }
