"""Reads what calamine omits from an XLSB file, by the records of Microsoft's [MS-XLSB]."""

import struct
from collections.abc import Iterator

from sourcebook.readers.glyphs import POSITION_CODES, Font
from sourcebook.readers.number_format import BUILT_IN_CODES, parse
from sourcebook.readers.office_package import Package
from sourcebook.readers.spreadsheet_extras import MAX_COLUMNS, Extras, Runs, Style, runs_from
from sourcebook.readers.xlsx_extras import add_drawings

WORKBOOK = "xl/workbook.bin"

_ROW, _SHARED_TEXT_CELL, _SHARED_TEXT, _FONT, _NUMBER_FORMAT, _STYLE = 0, 7, 19, 43, 44, 47
_COLUMNS, _RICH_TEXT_CELL, _SHEET, _CELL_STYLES, _COMMENT, _COMMENT_TEXT = 60, 62, 156, 617, 635, 637
_CELLS = (*range(2, 12), _RICH_TEXT_CELL)


def extras_of(package: Package) -> dict[str, Extras]:
    """Return the extras of each sheet, by its name."""
    fonts, styles = _styles(package)
    texts = (content for kind, content in _linked(package, WORKBOOK, "sharedStrings") if kind == _SHARED_TEXT)
    shared = {index: _runs(content, fonts) for index, content in enumerate(texts) if content[0] & 1}
    parts = package.related(WORKBOOK, "worksheet")
    found = {}
    for kind, content in _records(package.read(WORKBOOK)):
        if kind == _SHEET:
            link, at = _string(content, 8)
            if link in parts:
                found[_string(content, at)[0]] = extras = Extras()
                _scan(package.read(parts[link]), styles, shared, fonts, extras)
                _add_comments(package, parts[link], extras)
                add_drawings(package, parts[link], extras)
    return found


def _scan(
    sheet: bytes, styles: dict[int, Style], shared: dict[int, Runs], fonts: list[Font], extras: Extras
) -> None:
    row = 0
    for kind, content in _records(sheet):
        if kind == _ROW:
            row = _number(content, 0)
            if content[11] & 0x10:
                extras.hidden_rows.add(row)
        elif kind == _COLUMNS and content[16] & 1:
            extras.hidden_columns.update(
                range(_number(content, 0), min(_number(content, 4) + 1, MAX_COLUMNS))
            )
        elif kind in _CELLS:
            place = row, _number(content, 0)
            if style := styles.get(_number(content, 4) & 0xFFFFFF):
                extras.styles[place] = style
            if kind == _RICH_TEXT_CELL:
                extras.runs[place] = _runs(content[8:], fonts)
            elif kind == _SHARED_TEXT_CELL and (runs := shared.get(_number(content, 8))):
                extras.runs[place] = runs


def _styles(package: Package) -> tuple[list[Font], dict[int, Style]]:
    fonts: list[Font] = []
    styles: list[Style] = []
    codes = dict(BUILT_IN_CODES)
    for kind, content in _linked(package, WORKBOOK, "styles"):
        if kind == _FONT:
            fonts.append(
                Font(
                    _string(content, 21)[0], bool(content[2] & 8), POSITION_CODES.get(content[6], "baseline")
                )
            )
        elif kind == _NUMBER_FORMAT:
            codes[struct.unpack_from("<H", content)[0]] = _string(content, 2)[0]
        elif kind == _CELL_STYLES:
            styles = []  # Those before belong to named styles, which a cell's style repeats.
        elif kind == _STYLE:
            code, font = struct.unpack_from("<HH", content, 2)
            styles.append(Style(parse(codes.get(code, "")), fonts[font]))
    return fonts, {index: style for index, style in enumerate(styles) if style.matters}


def _add_comments(package: Package, sheet: str, extras: Extras) -> None:
    place = 0, 0
    for kind, content in _linked(package, sheet, "comments"):
        if kind == _COMMENT:
            place = _number(content, 4), _number(content, 12)
        elif kind == _COMMENT_TEXT:
            extras.comment(place, _string(content, 1)[0])


def _runs(content: bytes, fonts: list[Font]) -> Runs:
    text, at = _string(content, 1)
    starts = content[at + 4 : at + 4 + 4 * _number(content, at)] if content[0] & 1 else b""
    return runs_from(text, [(start, fonts[font]) for start, font in struct.iter_unpack("<HH", starts)])


def _linked(package: Package, part: str, kind: str) -> Iterator[tuple[int, bytes]]:
    for name in package.related(part, kind).values():
        yield from _records(package.read(name))


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, at = _varint(data, at)
        size, at = _varint(data, at)
        yield kind, data[at : at + size]
        at += size


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 28, 7):
        value, at = value | (data[at] & 0x7F) << shift, at + 1
        if data[at - 1] < 0x80:
            break
    return value, at


def _number(data: bytes, at: int) -> int:
    return int(struct.unpack_from("<I", data, at)[0])


def _string(data: bytes, at: int) -> tuple[str, int]:
    """Return the text that follows its length at `at`, and the offset after it."""
    size = _number(data, at)
    end = at + 4 + (0 if size == 0xFFFFFFFF else 2 * size)
    return data[at + 4 : end].decode("utf-16-le", "replace"), end
