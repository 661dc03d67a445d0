"""Reads what calamine omits from XLSX and ODS files: number formats, comments, text boxes and errors."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers.containers import RESAVE
from sourcebook.readers.grid import check_cells
from sourcebook.readers.html_text import Element
from sourcebook.readers.number_format import BUILT_IN_CODES, PLAIN, NumberFormat, parse
from sourcebook.readers.office_package import Package, attribute

Place = tuple[int, int]
"""A row and a column, counted from 0."""

_WORKBOOK = "xl/workbook.xml"
_STYLES = "xl/styles.xml"
_FORMULA_OR_ERROR = re.compile(rb"""<(?:\w+:)?f[ >/]| t=["']e["']""")
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@dataclass
class Extras:
    """What calamine omits from one sheet. A note's row counts from 1, and is None for a text box."""

    formats: dict[Place, NumberFormat] = field(default_factory=dict)
    uncalculated: list[Place] = field(default_factory=list)
    errors: dict[Place, str] = field(default_factory=dict)
    """Such as `#N/A`. Left blank, the cell would look like one that nobody filled in."""
    merges: list[tuple[Place, Place]] = field(default_factory=list)
    notes: list[tuple[int | None, str]] = field(default_factory=list)


def extras_of(package: Package) -> dict[str, Extras]:
    """Return the extras of each sheet, by its name. XLSB files give none."""
    if _WORKBOOK in package:
        return _of_xlsx(package)
    if "content.xml" in package:
        root = package.xml("content.xml")
        return {table.get(f"{_TABLE}name", ""): _of_ods_table(table) for table in root.iter(f"{_TABLE}table")}
    return {}


def cell_name(place: Place) -> str:
    """Return a place as a spreadsheet names it, such as `B7`."""
    letters, number = "", place[1] + 1
    while number:
        number, rest = divmod(number - 1, 26)
        letters = chr(ord("A") + rest) + letters
    return f"{letters}{place[0] + 1}"


def _place(reference: str) -> Place | None:
    found = _REFERENCE.fullmatch(reference)
    if not found:
        return None
    column = 0
    for letter in found[1]:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(found[2]) - 1, column - 1


def _of_xlsx(package: Package) -> dict[str, Extras]:
    styles = _number_styles(package)
    parts = package.related(_WORKBOOK, "worksheet", "chartsheet")
    found: dict[str, Extras] = defaultdict(Extras)
    for sheet in package.xml(_WORKBOOK).iterfind("{*}sheets/{*}sheet"):
        part = parts.get(attribute(sheet, "id") or "")
        if part is None or part not in package:
            continue
        extras, content = found[sheet.get("name", "")], package.read(part)
        if styles or _FORMULA_OR_ERROR.search(content):
            _scan_cells(content, styles, extras)
        for target in package.related(part, "comments", "drawing").values():
            if target in package:
                extras.notes += _notes(package.xml(target))
    return dict(found)


def _number_styles(package: Package) -> dict[str, NumberFormat]:
    if _STYLES not in package:
        return {}
    root = package.xml(_STYLES)
    codes = BUILT_IN_CODES | {
        custom.get("numFmtId", ""): custom.get("formatCode", "")
        for custom in root.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = {key: shown for key, code in codes.items() if (shown := parse(code)) != PLAIN}
    keys = (style.get("numFmtId", "") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): formats[key] for index, key in enumerate(keys) if key in formats}


def _scan_cells(content: bytes, styles: dict[str, NumberFormat], extras: Extras) -> None:
    for place, cell in _cells(content):
        if shown := styles.get(cell.get("s", "")):
            extras.formats[place] = shown
        if cell.get("t") == "e" and (error := cell.findtext("{*}v")):
            extras.errors[place] = error
        if len(cell) and str(cell[0].tag).endswith("}f"):
            value = cell.findtext("{*}v")
            # A formula whose result is the empty string is saved with the type `str`.
            if not value and cell.get("t") not in ("str", "inlineStr"):
                extras.uncalculated.append(place)


def _cells(content: bytes) -> Iterator[tuple[Place, Element]]:
    """Stream a sheet's cells, since its whole tree can be many times the size of the file."""
    top = -1
    try:
        for _, row in etree.iterparse(io.BytesIO(content), tag="{*}row", resolve_entities=False):
            top = _count(row, "r", top + 2) - 1
            place = (top, -1)
            for cell in row:
                place = _place(cell.get("r", "")) or (top, place[1] + 1)
                yield place, cell
            row.clear()
    except etree.XMLSyntaxError as error:
        raise ReadError(f"One of its sheets is damaged ({error.msg}). {RESAVE}") from error


def _notes(root: Element) -> Iterator[tuple[int | None, str]]:
    for element in root.iter("{*}comment", "{*}txBody"):
        paragraphs = element.findall("{*}p") or [element]
        runs = ("".join(run.text or "" for run in paragraph.iter("{*}t")) for paragraph in paragraphs)
        if text := " ".join(" ".join(runs).split()):
            place = _place(element.get("ref", ""))
            yield (place[0] + 1, f"Comment on {cell_name(place)}: {text}") if place else (None, text)


def _count(element: Element, name: str, default: int = 1) -> int:
    value = element.get(name, "")
    return int(value[:9]) if value.isdecimal() else default


def _of_ods_table(table: Element) -> Extras:
    extras = Extras()
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        left, height = 0, _count(row, f"{_TABLE}number-rows-repeated")
        for cell in row:
            width = _count(cell, f"{_TABLE}number-columns-repeated")
            if shown := _ods_format(cell):
                check_cells((top + height) * (left + width))
                extras.formats |= {(top + y, left + x): shown for y in range(height) for x in range(width)}
            _inspect_ods_cell(cell, (top, left), extras)
            left += width
        top += height
    return extras


def _ods_format(cell: Element) -> NumberFormat | None:
    if cell.get(f"{_OFFICE}value-type") == "percentage":
        return parse("0%")
    currency = cell.get(f"{_OFFICE}currency")
    return NumberFormat(after=f" {currency}") if currency else None


def _inspect_ods_cell(cell: Element, place: Place, extras: Extras) -> None:
    rows, columns = (_count(cell, f"{_TABLE}number-{unit}-spanned") for unit in ("rows", "columns"))
    if rows * columns > 1:
        extras.merges.append((place, (place[0] + rows - 1, place[1] + columns - 1)))
    if cell.get(f"{_TABLE}formula") and not cell.get(f"{_OFFICE}value-type") and not len(cell):
        extras.uncalculated.append(place)
    paragraphs = cell.iterfind(f"{_OFFICE}annotation/{{*}}p")
    if text := " ".join(" ".join("".join(paragraph.itertext()) for paragraph in paragraphs).split()):
        extras.notes.append((place[0] + 1, f"Comment on {cell_name(place)}: {text}"))
