"""Workbooks: XLSX, XLSM, XLSB, XLS and ODS."""

import io
import re
from datetime import date, datetime, time, timedelta

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook
from python_calamine import PasswordError as EncryptedError

from sourcebook.errors import PasswordError, ReadError
from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.containers import OLE_SIGNATURE, RESAVE, ZIP_SIGNATURE, decrypt
from sourcebook.readers.grid import Spanned, check_cells
from sourcebook.readers.number_format import PLAIN, NumberFormat
from sourcebook.readers.office_package import Package
from sourcebook.readers.sheet_layout import blocks_of_sheet
from sourcebook.readers.spreadsheet_extras import Extras, Place, cell_name, extras_of
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread
from sourcebook.text.tables import Row

CELLS_NAMED = 3

_CELL_LIMIT = re.compile(r"(\d+) cells requested")


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read every sheet, hidden ones too, under a heading with its name. Each counts as a page."""
    if not data:
        return Parsed([])
    data = decrypt(data, options)
    if not data.startswith((ZIP_SIGNATURE, OLE_SIGNATURE)):
        raise ReadError(
            "It is not a workbook. If it is a web page or delimited text that was exported under "
            "a workbook's extension, rename it to .html or .csv."
        )
    extras = extras_of(Package(data, options)) if data.startswith(ZIP_SIGNATURE) else {}
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            names = workbook.sheet_names
            check_pages(len(names), options, "sheets")
            blocks = [
                block
                for index, name in enumerate(names)
                for block in _blocks(workbook.get_sheet_by_index(index), extras.get(name, Extras()))
            ]
    except EncryptedError as error:
        raise PasswordError("Its encryption is not supported. Save a copy without a password.") from error
    except CalamineError as error:
        if oversize := _CELL_LIMIT.search(str(error)):
            check_cells(int(oversize[1]))
        raise ReadError(f"It is damaged, or not a workbook ({error}). {RESAVE}") from error
    unread = [_uncalculated(name, found.uncalculated) for name, found in extras.items() if found.uncalculated]
    return Parsed(blocks, page_count=len(names), unread=unread)


def _blocks(sheet: CalamineSheet, extras: Extras) -> list[Block]:
    check_cells(sheet.height * sheet.width)
    top, left = sheet.start or (0, 0)
    grid = [
        [
            _text(extras.errors.get((y, x), value), extras.formats.get((y, x), PLAIN))
            for x, value in enumerate(values, left)
        ]
        for y, values in enumerate(sheet.to_python(), top)
    ]
    for first, last in sheet.merged_cell_ranges or extras.merges:
        _fill(grid, (first[0] - top, first[1] - left), (last[0] - top, last[1] - left))
    rows = [Row(tuple(cells), Location(sheet=sheet.name, row=y)) for y, cells in enumerate(grid, top + 1)]
    notes = [Block("paragraph", text, location=Location(sheet=sheet.name, row=y)) for y, text in extras.notes]
    blocks = blocks_of_sheet(rows) + notes
    return [Block("heading", sheet.name, 1, location=Location(sheet=sheet.name)), *blocks] if blocks else []


def _fill(grid: list[list[str]], first: Place, last: Place) -> None:
    """Repeat a merged cell's text over the empty places that it covers."""
    top, left = first
    if not (0 <= top < len(grid) and 0 <= left < len(grid[top]) and grid[top][left]):
        return
    text = Spanned(grid[top][left])
    for cells in grid[top : last[0] + 1]:
        cells[left : last[1] + 1] = [cell or text for cell in cells[left : last[1] + 1]]


def _text(value: str | float | date | time | timedelta, shown: NumberFormat) -> str:
    match value:
        case str():
            return " ".join(value.split())
        case bool():
            return str(value).upper()
        case int() | float():
            return shown.show(value)
        case datetime():
            return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case time():
            return value.isoformat("seconds")
        case date():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _uncalculated(sheet: str, places: list[Place]) -> Unread:
    named = ", ".join(map(cell_name, places[:CELLS_NAMED]))
    more = f" and {len(places) - CELLS_NAMED:,} more" if len(places) > CELLS_NAMED else ""
    return Unread(
        f"Sheet {sheet!r} has formulas with no saved result ({named}{more}). "
        "Open the workbook in a spreadsheet program and save it, so that they are calculated."
    )
