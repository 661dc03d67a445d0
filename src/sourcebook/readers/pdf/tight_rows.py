"""Splits table rows whose cells are so close together that they were read as one run."""

import re

from sourcebook.readers.pdf.tables import HEADER_DROP
from sourcebook.readers.positioned_text import PageLine, TextRun

NEIGHBOURS = 3

_CAPTION_LABEL = re.compile(r"(?:[A-Z][a-z]+\.? )?\d+(?:[-.]\d+)+[.:]?|[A-Z][a-z]+\.? \d+[.:]")


def part_tight_rows(lines: list[PageLine]) -> list[PageLine]:
    """Cut a line at its wide spaces, if that gives it exactly the columns of a row near it."""
    return [
        _parted(line, lines[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS + 1]) for at, line in enumerate(lines)
    ]


def _parted(line: PageLine, near: list[PageLine]) -> PageLine:
    if not any(run.pieces for run in line.runs):
        return line
    cells = [piece for run in line.runs for piece in run.pieces or (run,)]
    if not line.has_cells and _CAPTION_LABEL.fullmatch(cells[0].text):
        return line
    rows = [row for row in near if row.has_cells and abs(row.drop(line)) < NEIGHBOURS * HEADER_DROP]
    fits = sum(_stand_over(cells, row.runs, whole=line.runs) for row in rows if not row.is_mono)
    # A line of prose may fit one row by chance.
    return PageLine(cells, is_row=True) if fits >= (1 if line.has_cells else 2) else line


def _stand_over(cells: list[TextRun], columns: list[TextRun], whole: list[TextRun]) -> bool:
    """Return whether the cells line up with the columns, each touching no column but its own."""
    if len(cells) != len(columns):
        return False
    touched = ([at for at, run in enumerate(columns) if cell.overlaps(run.left, run.right)] for cell in cells)
    return all(own == [at] or (not own and cells[at] in whole) for at, own in enumerate(touched))
