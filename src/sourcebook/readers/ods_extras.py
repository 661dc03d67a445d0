"""Reads what calamine omits from an ODS file."""

import re
from contextlib import suppress
from functools import partial

from sourcebook.readers.glyphs import Font
from sourcebook.readers.grid import check_cells
from sourcebook.readers.html_text import Element, tidy
from sourcebook.readers.number_format import PLAIN, NumberFormat, Section, as_shown, duration, parse
from sourcebook.readers.office_package import attribute, integer
from sourcebook.readers.opendocument import OpenDocument, Span, longer_side
from sourcebook.readers.spreadsheet_extras import MAX_COLUMNS, Extras, Place, Runs, SheetPicture, Style
from sourcebook.text.marks import hidden

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_DURATION = re.compile(r"(-?)PT(\d{1,9})H(\d\d)M(\d\d(?:\.\d+)?)S")


def extras_of(file: OpenDocument) -> dict[str, Extras]:
    """Return the extras of each sheet, by its name."""
    return {
        table.get(f"{_TABLE}name", ""): _of_table(table, file)
        for table in file.body.iterfind(f"{_TABLE}table")
    }


def _count(element: Element, name: str) -> int:
    return max(integer(element.get(f"{_TABLE}number-{name}"), 1), 1)


def _is_hidden(line: Element) -> bool:
    return line.get(f"{_TABLE}visibility", "visible") != "visible"


def _of_table(table: Element, file: OpenDocument) -> Extras:
    extras = Extras(strikes_by_rule=_strikes_by_rule(table, file))
    column_styles: dict[int, str | None] = {}
    for column in table.iter(f"{_TABLE}table-column"):
        left = len(column_styles)
        columns = range(left, min(left + _count(column, "columns-repeated"), MAX_COLUMNS))
        column_styles |= dict.fromkeys(columns, column.get(f"{_TABLE}default-cell-style-name"))
        extras.hidden_columns.update(columns if _is_hidden(column) else ())
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        left, height = 0, _count(row, "rows-repeated")
        for cell in row:
            width = _count(cell, "columns-repeated")
            if len(cell) or cell.get(f"{_OFFICE}value-type"):
                check_cells((top + height) * (left + width))
                places = [(top + y, left + x) for y in range(height) for x in range(width)]
                name = cell.get(f"{_TABLE}style-name") or row.get(f"{_TABLE}default-cell-style-name")
                font = file.font(file.properties(cell, name or column_styles.get(left)), Font())
                _add_formatting(cell, places, font, file, extras)
                extras.hidden_rows.update(range(top, top + height) if _is_hidden(row) else ())
            _inspect(cell, (top, left), file, extras)
            left += width
        top += height
    _add_drawings(table, file, extras)
    return extras


def _add_formatting(
    cell: Element, places: list[Place], font: Font, file: OpenDocument, extras: Extras
) -> None:
    if (style := Style(_number_format(cell), font)).matters:
        extras.styles |= dict.fromkeys(places, style)
    if len(links := cell.findall("{*}p//{*}a")) == 1:
        extras.links |= dict.fromkeys(places, attribute(links[0], "href") or "")
    if runs := _runs(cell, font, file):
        extras.runs |= dict.fromkeys(places, runs)


def _runs(cell: Element, font: Font, file: OpenDocument) -> Runs:
    """Return what a cell shows, where that may differ from its value."""
    paragraphs = cell.findall("{*}p")
    if value := cell.get(f"{_OFFICE}value"):
        with suppress(ValueError, OverflowError):
            shown = tidy(" ".join("".join(paragraph.itertext()) for paragraph in paragraphs))
            if text := as_shown(float(value), shown):
                return [(text, None)]
            if paragraphs and not shown and float(value):  # Its format shows nothing.
                return [(hidden(PLAIN.show(float(value))), None)]
    elif time := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
        if time[1] or int(time[2]) >= 24:  # Calamine reads only times of day.
            return [(time[1] + duration(int(time[2]) * 3600 + int(time[3]) * 60 + float(time[4])), None)]
    elif any(map(len, paragraphs)):
        lines = ((*file.spans(paragraph, font), Span(" ", font, "")) for paragraph in paragraphs)
        return [span[:2] for line in lines for span in line if isinstance(span, Span)]
    return []


def _number_format(cell: Element) -> NumberFormat:
    """Return the format of a cell that does not say what it shows."""
    if currency := cell.get(f"{_OFFICE}currency"):
        return NumberFormat((Section(after=f" {currency}"),))
    return parse("0%" if cell.get(f"{_OFFICE}value-type") == "percentage" else "")


def _inspect(cell: Element, place: Place, file: OpenDocument, extras: Extras) -> None:
    rows, columns = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
    if rows * columns > 1:
        extras.merges.append((place, (place[0] + rows - 1, place[1] + columns - 1)))
    if cell.get(f"{_TABLE}formula") and not cell.get(f"{_OFFICE}value-type") and not len(cell):
        extras.uncalculated.append(place)
    for annotation in cell.iterfind(f"{_OFFICE}annotation"):
        extras.comment(place, file.text(annotation.iter("{*}p"), Font()))


def _add_drawings(table: Element, file: OpenDocument, extras: Extras) -> None:
    for shape in table.iter("{*}frame", "{*}custom-shape"):
        if text := file.text(shape.iter("{*}p"), Font()):
            extras.notes.append((None, text))
        if shape.find("{*}object") is None:  # The picture of a chart adds nothing to the cells.
            for image in shape.findall("{*}image")[-1:]:
                extras.pictures.append(SheetPicture(partial(file.picture, image), longer_side(shape)))


def _strikes_by_rule(table: Element, file: OpenDocument) -> bool:
    names = (attribute(rule, "apply-style-name") or "" for rule in table.iter("{*}condition"))
    cell = table.find(f".//{_TABLE}table-cell")
    return cell is not None and any(
        file.font(file.properties(cell, name.replace(" ", "_20_")), Font()).struck for name in names
    )
