"""Builds tables from grids of ruled lines, whose cells say where rows and columns begin."""

from dataclasses import replace
from functools import reduce
from itertools import chain, pairwise
from statistics import median

from sourcebook.readers.pdf.captions import CAPTION
from sourcebook.readers.pdf.charts import is_chart
from sourcebook.readers.pdf.grids import Cell, Grid, cells_of, find_grids, is_inside, white_columns
from sourcebook.readers.pdf.hyphens import join_lines
from sourcebook.readers.pdf.table_cells import group_rows
from sourcebook.readers.pdf.table_columns import Column
from sourcebook.readers.pdf.tables import HEADER_DROP
from sourcebook.readers.positioned_text import (
    DraftBlock,
    PageLine,
    PageText,
    Style,
    TextRun,
    group_lines,
    holds,
    level_runs,
    union,
)
from sourcebook.records import Box

MAX_HEADER_ROWS = 4
MAX_NAME_WORDS = 5
MAX_LABEL_LETTERS = 30
MAX_PANEL_LINES = 5
MAX_CELL_LETTERS = 1500
"""A grid with a longer cell, or with no header and only a few tall cells, frames the parts of a page."""

_Row = list[Cell]


def take_ruled_tables(page: PageText, runs: list[TextRun]) -> tuple[list[TextRun], list[DraftBlock]]:
    """Return the runs that are in no ruled table, and the tables."""
    tables = []
    grids = find_grids(page.drawing, runs)
    loose = [run for run in runs if not any(is_inside(run, grid) for grid in grids)]
    for grid in grids:
        if header := _row_beyond(grid, loose, above=True):
            grid.ys.insert(0, header.box[1])
        inside = [run for run in runs if is_inside(run, grid)]
        if len(inside) < 3 or _continues_outside(grid, loose):
            continue
        sideways = [aside for aside in page.asides if _fits_a_cell(aside[1], grid)]
        cells = _without_notes(cells_of(grid, inside + [_level(*aside) for aside in sideways]))
        table = _table(cells, grid, page.number) if cells and not _hides_columns(cells) else None
        if table and not is_chart(table, page.drawing):
            taken = {id(run) for cell in cells for run in cell.runs}
            runs = [run for run in runs if id(run) not in taken]
            page.asides = [
                aside for aside in page.asides if not (aside in sideways and holds(table.box, aside[1]))
            ]
            tables.append(table)
    return runs, tables


def _fits_a_cell(box: Box, grid: Grid) -> bool:
    crosses = any(box[0] + 1 < x < box[2] - 1 for x in grid.xs)
    return holds(grid.box, box) and not crosses and box[2] - box[0] < min(box[3] - box[1], 20)


def _level(text: str, box: Box) -> TextRun:
    """Return sideways text as a run in the middle of its box."""
    return TextRun(text, box[0], box[2], (box[1] + box[3]) / 2, Style(box[2] - box[0]))


def _continues_outside(grid: Grid, runs: list[TextRun]) -> bool:
    """Return whether the rules enclose only a part of a table, such as its header or its figures."""
    if _row_beyond(grid, runs, above=True) or _row_beyond(grid, runs, above=False):
        return True
    left, top, _, bottom = grid.box
    labels = [run for run in runs if top < run.baseline < bottom and run.right < left + 1]
    rows = {sum(y < run.baseline for y in grid.ys) for run in labels}
    short = bool(labels) and median(len(run.text) for run in labels) < MAX_LABEL_LETTERS
    return short and len(grid.ys) - 2 <= len(rows) and len(labels) < 2 * len(rows)


def _row_beyond(grid: Grid, runs: list[TextRun], *, above: bool) -> PageLine | None:
    """Return the line just above or below a grid, if it has text in most of the grid's columns."""
    left, top, right, bottom = grid.box
    near = (
        run
        for run in runs
        if 0
        < (top - run.baseline + run.style.size if above else run.baseline - bottom)
        < HEADER_DROP * run.style.size
        and not top < run.baseline < bottom
        and run.overlaps(left, right)
    )
    if not (lines := group_lines(near)):
        return None
    line = lines[-1 if above else 0]
    columns = {sum(x < run.middle for x in grid.xs) for run in line.runs}
    crosses = any(run.left + 2 < x < run.right - 2 for run in line.runs for x in grid.xs[1:-1])
    return line if line.has_cells and not crosses and len(columns) >= max(2, (len(grid.xs) - 1) / 2) else None


def _hides_columns(cells: list[Cell]) -> bool:
    """Return whether the text has columns that the rules do not show, as in a framed form."""
    crowded = [cell for cell in cells if len(cell.runs) > 1]
    lines = [line for cell in crowded for line in group_lines(cell.runs)]
    figures = sum(line.has_cells and line.runs[-1].is_amount for line in lines)
    rows = len({round(run.baseline) for cell in cells for run in cell.runs})
    return figures > max(1, rows / 5) or any(white_columns(cell.runs) for cell in crowded)


def _without_notes(cells: list[Cell]) -> list[Cell]:
    """Leave out the title and the notes that share a table's frame. They are read as text."""
    columns = {cell.columns.start for cell in cells}

    def is_note(cell: Cell, neighbour: Cell) -> bool:
        alone = cell.rows.start not in neighbour.rows and neighbour.rows.start not in cell.rows
        return alone and columns.issubset(cell.columns)

    while len(cells) > 1 and is_note(cells[-1], cells[-2]):
        cells = cells[:-1]
    while len(cells) > 1 and is_note(cells[0], cells[1]):
        if len((text := _text(cells[0].runs)).split()) <= MAX_NAME_WORDS and not CAPTION.match(text):
            break
        cells = cells[1:]
    return cells


def _text(runs: list[TextRun]) -> str:
    if len(runs) == 1:
        return runs[0].text
    return reduce(join_lines, (line.text for line in group_lines(runs)), "")


def _table(cells: list[Cell], grid: Grid, page: int) -> DraftBlock | None:
    """Return the table that cells make, or None if they are too few, or frame a page's text."""
    covering: dict[int, _Row] = {at: [] for at in sorted({cell.rows.start for cell in cells})}
    for cell in sorted(cells, key=lambda cell: cell.columns.start):
        for at in covering.keys() & cell.rows:
            covering[at].append(cell)
    rows = list(covering.values())
    depth = _header_depth(rows)
    if not depth and len(rows) < 3 and any(len(cell.runs) > MAX_PANEL_LINES for cell in cells):
        return None
    if any(sum(run.is_amount for run in cell.runs) > 1 for cell in chain(*rows[:depth])):
        return None  # No rule parts the header from the first rows.
    body = [part for at in range(depth, len(rows)) for part in _parted(rows[at], grid, len(rows) - depth)]
    narrow = {cell.columns.start for cell in cells if len(cell.columns) == 1}
    columns = sorted(narrow | {cell.columns.start for cell in cells if narrow.isdisjoint(cell.columns)})
    longest = max(sum(len(run.text) for run in cell.runs) for row in body for cell in row)
    if sum(len(row) > 1 for row in rows[:depth] + body) < 2 or len(columns) < 2 or longest > MAX_CELL_LETTERS:
        return None
    head = [
        cell for cell in dict.fromkeys(chain(*rows[:depth])) if _is_figure(cell) or cell not in rows[depth]
    ]
    names = [reduce(join_lines, (_name(c, at, grid) for c in head if at in c.columns), "") for at in columns]
    filled = [(_placed(row, columns, grid), _row_box(row)) for row in body]
    box = union(run.box for cell in cells for run in cell.runs)
    return DraftBlock("table", "", page, box, header=names if head else [], rows=filled)


def _name(cell: Cell, column: int, grid: Grid) -> str:
    """Return what a header cell says of one of its columns, which may have a name of its own in it."""
    if len(cell.columns) == 1:
        return _text(cell.runs)
    left, right = grid.xs[column : column + 2]
    lines = group_lines(cell.runs)
    return _text(
        [run for line in lines for run in line.runs if not line.has_cells or left <= run.middle < right]
    )


def _row_box(row: _Row) -> Box:
    shortest = min(len(cell.rows) for cell in row)
    left, _, right, _ = union(run.box for cell in row for run in cell.runs)
    _, top, _, bottom = union(run.box for cell in row if len(cell.rows) == shortest for run in cell.runs)
    return left, top, right, bottom


def _placed(row: _Row, columns: list[int], grid: Grid) -> list[str]:
    """Return a row's texts by column. A wide cell is in its first column, but a figure where it stands."""
    texts = [""] * len(columns)
    start = max(cell.rows.start for cell in row)
    for cell in row:
        if _is_figure(cell) and cell.rows.start < start:
            continue  # A label is repeated in each row that it covers, but a figure would be counted twice.
        own = [at for at in columns if at in cell.columns]
        if len(own) > 1 and _is_figure(cell):
            own = [at for at in own if grid.xs[at] < cell.runs[0].middle][-1:] or own
        texts[columns.index(own[0])] = _text(cell.runs)
    return texts


def _is_figure(cell: Cell) -> bool:
    return all(run.is_amount for run in cell.runs)


def _holds_figures(row: _Row) -> bool:
    values = [cell for cell in row if cell.columns.start]
    return 2 * sum(map(_is_figure, values)) > len(values)


def _is_bold(row: _Row) -> bool:
    return all(run.style.bold for cell in row for run in cell.runs if run.text[0].isalpha())


def _header_depth(rows: list[_Row]) -> int:
    """Return how many rows name the columns: the first, and those that divide or finish its names."""
    if len(rows) < 2:
        return 0
    first, widest = rows[0], max(map(len, rows))
    stands_out = _is_bold(first) and not all(map(_is_bold, rows[1:]))
    if _holds_figures(first):
        named = not all(cell.columns.start for cell in rows[1]) and all(cell.columns.start for cell in first)
        return int(named or (stands_out and not _is_figure(first[0])))
    names = [_text(cell.runs) for cell in first]
    short = all(len(name.split()) <= MAX_NAME_WORDS and not name[0].isdigit() for name in names)
    over_figures = 2 * sum(any(map(_is_figure, row[1:])) for row in rows[1:]) >= len(rows) - 1 and not any(
        map(_is_figure, first)
    )
    if not (stands_out or over_figures or len(first) < widest or (short and widest > 2)):
        return 0
    depth = 1
    while depth < min(MAX_HEADER_ROWS, len(rows) - 1):
        above, row = rows[depth - 1], rows[depth]
        divides = any(sum(c.columns.start in wide.columns for c in row) > 1 for wide in above)
        finishes = any(cell in above for cell in row)
        if not (
            finishes
            or (divides and (len(above) > 1 or _is_bold(row) or depth == 1) and not _holds_figures(row))
        ):
            break
        depth += 1
    return depth


def _parted(row: _Row, grid: Grid, ruled_rows: int) -> list[_Row]:
    """Split the space between two rules into rows, where it holds several with no rules between them."""
    if sum(len(cell.runs) > 1 for cell in row) < 2 or any(len(cell.rows) > 1 for cell in row):
        return [row]
    # Each cell's lines are joined by themselves first, so that nothing is joined across a border.
    owned = [(_as_run(line), cell) for cell in row for line in group_lines(cell.runs)]
    owners = {id(run): cell for run, cell in owned}
    lines = [PageLine(runs) for runs in level_runs(run for run, _ in owned)]
    labelled = [line for line in lines if len(line.runs) > 1 and owners[id(line.runs[0])] is row[0]]
    unruled = ruled_rows <= 2 and len(labelled) > 2 * ruled_rows
    if not (unruled or _stacks_figures(row, labelled) or _stacks_entries(row, lines, grid)):
        return [row]
    extents = (union(run.box for run in cell.runs) for cell in row)
    parts = []
    for group in group_rows(lines, [Column(left, right) for left, _, right, _ in extents]):
        runs = [run for line in group for run in line.runs]
        cells = (replace(cell, runs=[run for run in runs if owners[id(run)] is cell]) for cell in row)
        parts.append([cell for cell in cells if cell.runs])
    return parts


def _stacks_figures(row: _Row, labelled: list[PageLine]) -> bool:
    """Return whether figures stand under each other. One in brackets belongs to the one above."""
    lines = sum(any(map(_is_numeric, line.runs[1:])) for line in labelled)
    columns = sum(sum(_is_numeric(run) and run.text[0] not in "([" for run in cell.runs) > 1 for cell in row)
    return max(lines, columns) > 1


def _is_numeric(run: TextRun) -> bool:
    """Return whether a run is a figure in any notation, such as `10 000` or `3-5`."""
    return run.is_amount or (run.text[0].isdigit() and not any(map(str.isalpha, run.text)))


def _stacks_entries(row: _Row, lines: list[PageLine], grid: Grid) -> bool:
    """Return whether all values have a short entry on each line, where wrapped text would fill the cell."""
    values = row[1:]
    return len(values) > 2 and all(
        len(cell.runs) == len(lines)
        and all(
            upper.right - upper.left + lower.right - lower.left
            < grid.xs[cell.columns.stop] - grid.xs[cell.columns.start]
            and lower.text[0].isalnum()
            and not lower.text[0].islower()
            for upper, lower in pairwise(cell.runs)
        )
        for cell in values
    )


def _as_run(line: PageLine) -> TextRun:
    return TextRun(line.text, line.left, line.right, line.baseline, line.style, line.runs[0].order)
