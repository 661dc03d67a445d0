"""Reads what calamine omits from an XLSX or XLSM file."""

import io
import re
from collections.abc import Iterator
from functools import partial

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers import drawingml
from sourcebook.readers.containers import RESAVE
from sourcebook.readers.glyphs import Font, formatted
from sourcebook.readers.html_text import Element
from sourcebook.readers.number_format import BUILT_IN_CODES, parse
from sourcebook.readers.office_nodes import EMU_PER_CM, POSITION_NAMES
from sourcebook.readers.office_package import Package, attribute, integer
from sourcebook.readers.spreadsheet_extras import MAX_COLUMNS, Extras, Place, Runs, SheetPicture, Style

WORKBOOK = "xl/workbook.xml"

_STYLES = "xl/styles.xml"
_RUN = re.compile(rb"<(?:\w+:)?r>")
_WORTH_SCANNING = re.compile(rb"""<(?:\w+:)?(?:f[ >/]|r>|cfRule)| t=["']e["']| hidden=["'][1t]""")
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_ESCAPE = re.compile(r"_x00([01][0-9A-F])_")


def extras_of(package: Package) -> dict[str, Extras]:
    """Return the extras of each sheet, by its name."""
    parts = package.related(WORKBOOK, "worksheet", "chartsheet")
    book = _Workbook(package)
    return {
        sheet.get("name", ""): book.extras(part)
        for sheet in package.xml(WORKBOOK).iterfind("{*}sheets/{*}sheet")
        if (part := parts.get(attribute(sheet, "id") or "")) and part in package
    }


def add_drawings(package: Package, sheet: str, extras: Extras) -> None:
    """Add a sheet's text boxes and pictures."""
    for part in filter(package.__contains__, package.related(sheet, "drawing").values()):
        root, media = package.xml(part), package.related(part, "image")
        extras.notes += (
            (None, text) for box in root.iter("{*}txBody") if (text := " ".join(drawingml.paragraphs(box)))
        )
        for picture in root.iter("{*}pic"):
            size = picture.find("{*}spPr/{*}xfrm/{*}ext")
            side = max(integer(attribute(size, way), 0) for way in ("cx", "cy"))
            if name := media.get(attribute(picture.find("{*}blipFill/{*}blip"), "embed") or ""):
                extras.pictures.append(SheetPicture(partial(package.read, name), side / EMU_PER_CM))


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        root = package.xml(_STYLES) if _STYLES in package else etree.Element("none")
        self._styles = {str(index): style for index, style in enumerate(_styles(root)) if style.matters}
        self._striking_rules = {
            str(index)
            for index, rule in enumerate(root.iterfind("{*}dxfs/{*}dxf"))
            if _is_on(rule.find("*/{*}strike"))
        }
        self._shared: dict[str | None, Runs] = {}
        for part in filter(package.__contains__, package.related(WORKBOOK, "sharedStrings").values()):
            if _RUN.search(content := package.read(part)):
                items = enumerate(map(_runs, _streamed(content, "{*}si")))
                self._shared = {str(index): runs for index, runs in items if runs}

    def extras(self, part: str) -> Extras:
        package, extras = self._package, Extras()
        content = package.read(part)
        if self._styles or self._shared or _WORTH_SCANNING.search(content):
            self._scan(content, extras)
        if addresses := package.addresses(part):
            for link in _streamed(content, "{*}hyperlink", "{*}row"):  # Rows too, so that they are freed.
                place, address = _place(link.get("ref", "").partition(":")[0]), attribute(link, "id")
                if place and address in addresses:
                    extras.links[place] = f"{addresses[address]}#{link.get('location', '')}".removesuffix("#")
        for target in filter(package.__contains__, package.related(part, "comments").values()):
            for comment in package.xml(target).iterfind("*/{*}comment"):
                runs = _runs(comment.find("{*}text")) or [(comment.findtext("{*}text/{*}t", ""), None)]
                text = formatted((words, font or Font()) for words, font in runs)
                extras.comment(_place(comment.get("ref", "")) or (0, 0), text)
        add_drawings(package, part, extras)
        return extras

    def _scan(self, content: bytes, extras: Extras) -> None:
        top = -1
        for element in _streamed(content, "{*}row", "{*}col", "{*}cfRule"):
            name, is_hidden = str(element.tag), element.get("hidden") in ("1", "true")
            if name.endswith("row"):
                top = integer(element.get("r"), top + 2) - 1
                if is_hidden:
                    extras.hidden_rows.add(top)
                place = (top, -1)
                for cell in element:
                    place = _place(cell.get("r", "")) or (top, place[1] + 1)
                    self._inspect(cell, place, extras)
            elif is_hidden:
                first, last = (integer(element.get(end), 0) for end in ("min", "max"))
                extras.hidden_columns.update(range(max(first, 1) - 1, min(last, MAX_COLUMNS)))
            elif element.get("dxfId") in self._striking_rules:
                extras.strikes_by_rule = True

    def _inspect(self, cell: Element, place: Place, extras: Extras) -> None:
        if style := self._styles.get(cell.get("s", "0")):
            extras.styles[place] = style
        kind = cell.get("t")
        if kind == "e" and (error := cell.findtext("{*}v")):
            extras.runs[place] = [(error, None)]
        elif kind == "s" and self._shared and (runs := self._shared.get(cell.findtext("{*}v"))):
            extras.runs[place] = runs
        elif kind == "inlineStr":
            if runs := _runs(cell.find("{*}is")):
                extras.runs[place] = runs
        # A formula whose result is the empty string is saved with the type `str`.
        elif len(cell) and str(cell[0].tag).endswith("}f") and kind != "str" and not cell.findtext("{*}v"):
            extras.uncalculated.append(place)


def _styles(root: Element) -> Iterator[Style]:
    codes = BUILT_IN_CODES | {
        integer(custom.get("numFmtId"), 0): custom.get("formatCode", "")
        for custom in root.iterfind("{*}numFmts/{*}numFmt")
    }
    fonts = dict(enumerate(map(_font, root.iterfind("{*}fonts/{*}font"))))
    for style in root.iterfind("{*}cellXfs/{*}xf"):
        code = codes.get(integer(style.get("numFmtId"), 0), "")
        yield Style(parse(code), fonts.get(integer(style.get("fontId"), 0), Font()))


def _font(element: Element) -> Font:
    name = attribute(next(element.iterchildren("{*}name", "{*}rFont"), None), "val") or ""
    position = POSITION_NAMES.get(attribute(element.find("{*}vertAlign"), "val"), "baseline")
    return Font(name, _is_on(element.find("{*}strike")), position)


def _is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get("val") not in ("0", "false")


def _runs(item: Element | None) -> Runs:
    """Return the runs of a text in several fonts. A phonetic guide is not among them."""
    return [
        (_ESCAPE.sub(" ", run.findtext("{*}t", "")), next(map(_font, run.iterfind("{*}rPr")), None))
        for run in (() if item is None else item.iterfind("{*}r"))
    ]


def _streamed(content: bytes, *tags: str) -> Iterator[Element]:
    """Stream a part's elements, since its whole tree can be many times the size of the file."""
    try:
        for _, element in etree.iterparse(io.BytesIO(content), tag=tags, resolve_entities=False):
            yield element
            element.clear()
    except etree.XMLSyntaxError as error:
        raise ReadError(f"One of its sheets is damaged ({error.msg}). {RESAVE}") from error


def _place(reference: str) -> Place | None:
    found = _REFERENCE.fullmatch(reference)
    if not found:
        return None
    column = 0
    for letter in found[1]:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(found[2]) - 1, column - 1
