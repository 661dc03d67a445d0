"""Reads what calamine omits from an Excel 97-2003 file, with xlrd."""

import io
from typing import Any

import xlrd

from sourcebook.readers import office_parser
from sourcebook.readers.glyphs import POSITION_CODES, Font
from sourcebook.readers.number_format import BUILT_IN_CODES, parse
from sourcebook.readers.office_nodes import descendants
from sourcebook.readers.spreadsheet_extras import Extras, SheetPicture, Style, runs_from

_PICTURE_SIGNATURES = (b"\x89PNG\r\n", b"\xff\xd8\xff", b" EMF")


def extras_of(data: bytes) -> dict[str, Extras]:
    """Return the extras of each sheet, by its name."""
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    fonts = [
        Font(font.name, bool(font.struck_out), POSITION_CODES.get(font.escapement, "baseline"))
        for font in book.font_list
    ]
    # For a built-in currency format that the file does not spell out, xlrd assumes dollars.
    stated = {entry.format_key: entry.format_str for entry in book.format_list}
    codes = stated | BUILT_IN_CODES
    styles = [Style(parse(codes.get(xf.format_key) or ""), fonts[xf.font_index]) for xf in book.xf_list]
    found = {sheet.name: _of_sheet(sheet, styles, fonts) for sheet in book.sheets()}
    if any(signature in data for signature in _PICTURE_SIGNATURES):
        for section in office_parser.load(data, "xls")[0]:
            pictures = found.get(section.get("title"), Extras()).pictures
            pictures += (SheetPicture(node["load"]) for node in descendants([section], "image"))
    return found


def _of_sheet(sheet: Any, styles: list[Style], fonts: list[Font]) -> Extras:
    extras = Extras(
        hidden_rows={row for row, info in sheet.rowinfo_map.items() if info.hidden},
        hidden_columns={column for column, info in sheet.colinfo_map.items() if info.hidden},
    )
    notable = {index: style for index, style in enumerate(styles) if style.matters}
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if style := notable.get(cell.xf_index):
                extras.styles[row, column] = style
            if cell.ctype == xlrd.XL_CELL_ERROR:
                extras.runs[row, column] = [(xlrd.error_text_from_code.get(cell.value, "#N/A"), None)]
    for place, starts in sheet.rich_text_runlist_map.items():
        extras.runs[place] = runs_from(sheet.cell_value(*place), [(at, fonts[font]) for at, font in starts])
    for link in sheet.hyperlink_list:
        if link.type == "url":
            extras.links[link.frowx, link.fcolx] = f"{link.url_or_path}#{link.textmark or ''}".removesuffix(
                "#"
            )
    for place, note in sorted(sheet.cell_note_map.items()):
        extras.comment(place, note.text)
    return extras
