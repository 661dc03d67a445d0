"""Excel 2003 XML workbooks, which many systems export under the extension `xls`."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.containers import parse_xml
from sourcebook.readers.glyphs import Font
from sourcebook.readers.grid import check_cells
from sourcebook.readers.html_text import Element
from sourcebook.readers.number_format import parse
from sourcebook.readers.office_package import attribute, integer
from sourcebook.readers.pictures import Pictures
from sourcebook.readers.spreadsheet import Value, sheet_blocks
from sourcebook.readers.spreadsheet_extras import MAX_COLUMNS, Extras, Place, Runs, Style
from sourcebook.text.blocks import Parsed
from sourcebook.text.marks import Position

_NAMED_FORMATS = {"Percent": "0.00%", "Standard": "#,##0.00", "Fixed": "0.00", "Euro Currency": '"€"#,##0.00'}
_POSITIONS: dict[str, Position] = {"Sup": "raised", "Sub": "lowered"}
_DAY_OF_TIMES = datetime(1899, 12, 31).date()


@dataclass
class _Sheet:
    values: dict[Place, Value] = field(default_factory=dict)
    extras: Extras = field(default_factory=Extras)

    def rows(self) -> list[list[Value]]:
        height, width = (max((place[axis] + 1 for place in self.values), default=0) for axis in (0, 1))
        check_cells(height * width)
        return [[self.values.get((y, x), "") for x in range(width)] for y in range(height)]


def read(data: bytes, options: ReadOptions) -> Parsed:
    root = parse_xml(data.lstrip(), options)
    styles = {attribute(style, "ID"): _style(style) for style in root.iterfind("{*}Styles/{*}Style")}
    sheets, blocks = root.findall("{*}Worksheet"), []
    check_pages(len(sheets), options, "sheets")
    for element in sheets:
        sheet = _sheet(element, styles)
        name, is_hidden = attribute(element, "Name") or "", "Hidden" in element.findtext("*/{*}Visible", "")
        blocks += sheet_blocks(
            name, sheet.rows(), (0, 0), sheet.extras, Pictures(options), is_hidden=is_hidden
        )
    return Parsed(blocks, page_count=len(sheets))


def _style(style: Element) -> Style:
    font, code = style.find("{*}Font"), attribute(style.find("{*}NumberFormat"), "Format") or ""
    position = _POSITIONS.get((attribute(font, "VerticalAlign") or "").removesuffix("script")[:3], "baseline")
    face = Font(attribute(font, "FontName") or "", attribute(font, "StrikeThrough") == "1", position)
    # Other named formats, such as `General Number`, show a figure as it is.
    return Style(parse(_NAMED_FORMATS.get(code, "" if code.replace(" ", "").isalpha() else code)), face)


def _number(element: Element, name: str, default: int = 0) -> int:
    return max(integer(attribute(element, name), default), default)


def _sheet(element: Element, styles: dict[str | None, Style]) -> _Sheet:
    sheet, right, bottom = _Sheet(), 0, 0
    column_styles: dict[int, str | None] = {}
    for column in element.iterfind("{*}Table/{*}Column"):
        left = _number(column, "Index", right + 1) - 1
        right = min(left + _number(column, "Span") + 1, MAX_COLUMNS)
        column_styles |= dict.fromkeys(range(left, right), attribute(column, "StyleID"))
        sheet.extras.hidden_columns.update(range(left, right) if _number(column, "Hidden") else ())
    for row in element.iterfind("{*}Table/{*}Row"):
        top, right = _number(row, "Index", bottom + 1) - 1, 0
        bottom = top + _number(row, "Span") + 1
        sheet.extras.hidden_rows.update([top] * bool(_number(row, "Hidden")))
        for cell in row.iterfind("{*}Cell"):
            left = _number(cell, "Index", right + 1) - 1
            right = left + _number(cell, "MergeAcross") + 1
            if (last := (top + _number(cell, "MergeDown"), right - 1)) != (top, left):
                sheet.extras.merges.append(((top, left), last))
            style = attribute(cell, "StyleID") or attribute(row, "StyleID") or column_styles.get(left)
            _add(cell, (top, left), styles.get(style, Style()), sheet)
    return sheet


def _add(cell: Element, place: Place, style: Style, sheet: _Sheet) -> None:
    if (note := cell.find("{*}Comment")) is not None:
        sheet.extras.comment(place, "".join(note.itertext()))
    if (data := cell.find("{*}Data")) is None:
        return
    sheet.values[place] = _value("".join(data.itertext()), attribute(data, "Type"))
    if style.matters:
        sheet.extras.styles[place] = style
    if len(data):
        sheet.extras.runs[place] = _runs(data, style.font)
    if address := attribute(cell, "HRef"):
        sheet.extras.links[place] = address


def _value(text: str, kind: str | None) -> Value:
    with suppress(ValueError):
        if kind == "Number":
            return float(text)
        if kind == "DateTime":
            moment = datetime.fromisoformat(text)
            return moment.time() if moment.date() == _DAY_OF_TIMES else moment
    return text == "1" if kind == "Boolean" else text


def _runs(element: Element, around: Font) -> Runs:
    tag = str(element.tag).rpartition("}")[2]
    name, position = attribute(element, "Face") or around.name, _POSITIONS.get(tag, around.position)
    font = Font(name, around.struck or tag == "S", position)
    runs: Runs = [(element.text or "", font)]
    for child in element:
        runs += [*_runs(child, font), (child.tail or "", font)]
    return runs
