"""Workbooks: XLSX, XLSM, XLSB, XLS and ODS."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
from python_calamine import PasswordError as EncryptedError

from sourcebook.errors import PasswordError, ReadError
from sourcebook.readers import ods_extras, xls_extras, xlsb_extras, xlsx_extras
from sourcebook.readers.base import ReadOptions, check_pages, some_of
from sourcebook.readers.containers import OLE_SIGNATURE, RESAVE, ZIP_SIGNATURE, decrypt
from sourcebook.readers.glyphs import formatted, shown
from sourcebook.readers.grid import Spanned, check_cells, shape_of, written
from sourcebook.readers.hidden_pages import hidden_page
from sourcebook.readers.number_format import NumberFormat, duration
from sourcebook.readers.office_package import Package
from sourcebook.readers.opendocument import OpenDocument
from sourcebook.readers.pictures import Pictures
from sourcebook.readers.sheet_layout import blocks_of_sheet
from sourcebook.readers.spreadsheet_extras import Extras, Place, Style, cell_name
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated
from sourcebook.text.inline import link
from sourcebook.text.marks import STRUCK_OUT, hidden
from sourcebook.text.tables import Row

Value = str | float | date | time | timedelta

_CELL_LIMIT = re.compile(r"(\d+) cells requested")
_NO_STYLE = Style()
_FORMATTING_LOST = (
    "Its formatting could not be read, so percentages, symbols, and struck-out or hidden cells may be wrong. "
    "Save it as .xlsx."
)


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read every sheet under a heading with its name. Each counts as a page."""
    if not data:
        return Parsed([])
    data = decrypt(data, options)
    if not data.startswith((ZIP_SIGNATURE, OLE_SIGNATURE)):
        raise ReadError(f"It is not a workbook, whatever its extension says. {RESAVE}")
    extras, unread = _extras(data, options)
    pictures = Pictures(options)
    blocks = []
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheets = workbook.sheets_metadata
            check_pages(len(sheets), options, "sheets")
            for index, sheet in enumerate(sheets):
                cells, found = workbook.get_sheet_by_index(index), extras.get(sheet.name, Extras())
                check_cells(cells.height * cells.width)
                found.merges = cells.merged_cell_ranges or found.merges
                start, is_hidden = cells.start or (0, 0), sheet.visible != SheetVisibleEnum.Visible
                blocks += sheet_blocks(
                    sheet.name, cells.to_python(), start, found, pictures, is_hidden=is_hidden
                )
    except EncryptedError as error:
        raise PasswordError("Its encryption is not supported. Save a copy without a password.") from error
    except CalamineError as error:
        if oversize := _CELL_LIMIT.search(str(error)):
            check_cells(int(oversize[1]))
        raise ReadError(f"It is damaged, or not a workbook ({error}). {RESAVE}") from error
    unread += (
        _uncalculated(name, found.uncalculated) for name, found in extras.items() if found.uncalculated
    )
    unread += (_struck_by_rule(name) for name, found in extras.items() if found.strikes_by_rule)
    return Parsed(blocks, page_count=len(sheets), unread=unread + pictures.unread)


def _extras(data: bytes, options: ReadOptions) -> tuple[dict[str, Extras], list[Unread]]:
    package = Package(data, options) if data.startswith(ZIP_SIGNATURE) else None
    if package and xlsx_extras.WORKBOOK in package:
        return xlsx_extras.extras_of(package), []
    if package and "content.xml" in package:
        return ods_extras.extras_of(OpenDocument(package, "spreadsheet", options)), []
    try:
        return xlsb_extras.extras_of(package) if package else xls_extras.extras_of(data), []
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - calamine may still read the values, and else names the damage
        return {}, [Unread(_FORMATTING_LOST)]


def sheet_blocks(
    name: str,
    values: Sequence[Sequence[Value]],
    start: Place,
    extras: Extras,
    pictures: Pictures,
    *,
    is_hidden: bool,
) -> list[Block]:
    """Return a sheet under a heading with its name. The first of `values` is the cell at `start`."""
    top, left = start
    grid = [
        [_cell(value, (y, x), extras) for x, value in enumerate(row, left)]
        for y, row in enumerate(values, top)
    ]
    width = len(grid[0]) if grid else 0
    for first, last in extras.merges:
        _fill(grid, (first[0] - top, first[1] - left), (last[0] - top, last[1] - left))
    _mark_columns(grid, {x - left for x in extras.hidden_columns if 0 <= x - left < width})
    rows = [Row(tuple(cells), Location(sheet=name, row=y)) for y, cells in enumerate(grid, top + 1)]
    blocks = blocks_of_sheet(rows)
    if extras.hidden_rows:
        blocks = [_with_rows_marked(block, {y + 1 for y in extras.hidden_rows}) for block in blocks]
    blocks += (Block("paragraph", text, location=Location(sheet=name, row=y)) for y, text in extras.notes)
    seen = (block for picture in extras.pictures for block in pictures.blocks(*picture))
    blocks += (relocated(block, lambda _: Location(sheet=name)) for block in seen)
    page = [Block("heading", name, 1, location=Location(sheet=name)), *blocks] if blocks else []
    return hidden_page(page) if is_hidden else page


def _cell(value: Value, place: Place, extras: Extras) -> str:
    style = extras.styles.get(place, _NO_STYLE)
    if runs := extras.runs.get(place):
        text = " ".join(formatted((text, font or style.font) for text, font in runs).split())
    elif style is not _NO_STYLE and style.font.changes_meaning:
        text = formatted([(_text(value, style.number), style.font)])
    else:
        text = shown(_text(value, style.number))
    return link(text, extras.links[place]) if place in extras.links and STRUCK_OUT not in text else text


def _mark_columns(grid: list[list[str]], columns: set[int]) -> None:
    """Mark the name of each hidden column: its first cell, and a label that starts a later table."""
    unnamed, after_gap = set(columns), set[int]()
    for cells in grid if columns else ():
        if not any(cells):
            after_gap = set(columns)
        elif (unnamed or after_gap) and len(written(cells)) > 1:
            for x in unnamed | after_gap:
                is_merged = any(isinstance(cell, Spanned) and cell == cells[x] for cell in cells[x : x + 2])
                if cells[x] and not is_merged and (x in unnamed or shape_of(cells[x]) == "text"):
                    cells[x] = hidden(cells[x])
                    unnamed.discard(x)
            after_gap = set()


def _with_rows_marked(block: Block, numbers: set[int]) -> Block:
    """Mark the first filled cell of each row with one of these numbers."""

    def marked(row: Row) -> Row:
        first = next(index for index, cell in enumerate(row.cells) if cell)
        return replace(row, cells=(*row.cells[:first], hidden(row.cells[first]), *row.cells[first + 1 :]))

    if block.kind != "table":
        return replace(block, text=hidden(block.text)) if block.location.row in numbers else block
    return replace(
        block, rows=tuple(marked(row) if row.location.row in numbers else row for row in block.rows)
    )


def _fill(grid: list[list[str]], first: Place, last: Place) -> None:
    """Repeat a merged cell's text over the empty places that it covers."""
    top, left = first
    if not (0 <= top < len(grid) and 0 <= left < len(grid[top]) and grid[top][left]):
        return
    text = Spanned(grid[top][left])
    for cells in grid[top : last[0] + 1]:
        cells[left : last[1] + 1] = [cell or text for cell in cells[left : last[1] + 1]]


def _text(value: Value, number: NumberFormat) -> str:
    match value:
        case str():
            return " ".join(value.split())
        case bool():
            return str(value).upper()
        case int() | float():
            return number.show(value)
        case datetime():
            return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case time():
            return value.isoformat("seconds")
        case date():
            return value.isoformat()
        case timedelta():
            return duration(value.total_seconds())


def _uncalculated(sheet: str, places: list[Place]) -> Unread:
    return Unread(
        f"Sheet {sheet!r} has formulas with no saved result ({some_of(list(map(cell_name, places)))}). "
        "Open the workbook in a spreadsheet program and save it, so that they are calculated."
    )


def _struck_by_rule(sheet: str) -> Unread:
    return Unread(
        f"Sheet {sheet!r} strikes cells out by conditional formatting, which is not applied, so they are not "
        "marked. Strike them out directly, or delete them."
    )
