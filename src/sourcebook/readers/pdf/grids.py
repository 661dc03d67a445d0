"""Finds grids of ruled lines on a page, and the text of each of their cells."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from sourcebook.readers.pdf.drawing import merged
from sourcebook.readers.positioned_text import (
    ASCENT,
    CELL_GAP,
    MARKER,
    Drawing,
    Rule,
    TextRun,
    area,
    group_lines,
    holds,
    level_runs,
)
from sourcebook.records import Box

SNAP_POINTS = 3.5
"""Rules this close meet, or are one double rule."""

MAX_RULES = 2000
MAX_CELLS_A_RUN = 30
"""An emptier grid is squared paper."""

MIN_RULED_ROWS = 3
WIDE = 0.9
COVERED = 0.6


@dataclass(slots=True, eq=False)
class Cell:
    """The ruled rows and the columns that a cell covers, and its text."""

    rows: range
    columns: range
    runs: list[TextRun] = field(default_factory=list)


@dataclass(slots=True)
class Grid:
    """Rules that touch each other. `xs` and `ys` are the borders of its columns and rows."""

    across: list[Rule]
    down: list[Rule]
    xs: list[float]
    ys: list[float]

    @property
    def box(self) -> Box:
        return self.xs[0], self.ys[0], self.xs[-1], self.ys[-1]


def find_grids(drawing: Drawing, runs: list[TextRun]) -> list[Grid]:
    """Return each set of rules that makes at least two rows and two columns, the smallest first."""
    if len(drawing.across) + len(drawing.down) > MAX_RULES:
        return []
    across, down = merged(drawing.across + drawing.shading, SNAP_POINTS), merged(drawing.down, SNAP_POINTS)
    grids = [grid for grid in _touching(across, down) if _has_rows(grid)]
    stacks: dict[tuple[int, int], list[Rule]] = {}
    for rule in merged(drawing.across, SNAP_POINTS):
        if not any(holds(grid.box, (rule.start, rule.at, rule.end, rule.at)) for grid in grids):
            stacks.setdefault((round(rule.start / SNAP_POINTS), round(rule.end / SNAP_POINTS)), []).append(
                rule
            )
    grids += [grid for stack in stacks.values() for grid in _ruled_rows(stack, runs)]
    return sorted(grids, key=lambda grid: area(grid.box))


def _touching(across: list[Rule], down: list[Rule]) -> list[Grid]:
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in down:
        first, last = (bisect_left(across, (y,)) for y in (rule.start - SNAP_POINTS, rule.end + SNAP_POINTS))
        met = {one for one in across[first:last] if one.start - SNAP_POINTS < rule.at < one.end + SNAP_POINTS}
        if met:
            meeting = [rule]
            for group in [group for group in groups if not met.isdisjoint(group[0])]:
                groups.remove(group)
                met |= group[0]
                meeting += group[1]
            groups.append((met, meeting))
    found = [(sorted(met), sorted(meeting)) for met, meeting in groups]
    return [Grid(met, meeting, _borders(meeting, met), _borders(met, meeting)) for met, meeting in found]


def _has_rows(grid: Grid) -> bool:
    """Return whether rules make rows and columns, unlike the boxes and connectors of a diagram."""
    wide = sum(rule.end - rule.start > WIDE * (grid.xs[-1] - grid.xs[0]) for rule in grid.across)
    return len(grid.xs) > 2 and len(grid.ys) > 2 and wide >= min(2, len(grid.across))


def _ruled_rows(stack: list[Rule], runs: list[TextRun]) -> Iterator[Grid]:
    """Yield the tables of wrapped text that have a rule under each row, and only white space between columns.

    In a table of figures, rules mark totals and groups of rows instead.
    """
    if len(stack) <= MIN_RULED_ROWS:
        return
    _, left, right = stack[0]
    bands = _bands(
        [rule.at for rule in stack],
        [run for run in runs if holds((left, stack[0].at, right, stack[-1].at), run.box)],
    )
    for is_row, group in groupby(range(len(bands)), lambda at: bool(_clear_gaps(bands[at], CELL_GAP))):
        rows = list(group)
        inside = [run for at in rows for run in bands[at]]
        if not is_row or len(rows) < MIN_RULED_ROWS or 4 * sum(run.is_amount for run in inside) > len(inside):
            continue
        gaps = _clear_gaps(inside, CELL_GAP)
        wraps = any(len(level_runs(bands[at])) > 1 for at in rows)
        if gaps and wraps and not all(MARKER.fullmatch(run.text) for run in inside if run.left < gaps[0]):
            rules = stack[rows[0] : rows[-1] + 2]
            down = [Rule(x, rules[0].at, rules[-1].at) for x in gaps]
            yield Grid(rules, down, [left, *gaps, right], [rule.at for rule in rules])


def _borders(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """Return where rules lie, and where the crossing ones end if the grid is open on that side."""
    places = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    before, after = start < places[0] - 2 * SNAP_POINTS, end > places[-1] + 2 * SNAP_POINTS
    return [start] * before + places + [end] * after


def is_inside(run: TextRun, grid: Grid) -> bool:
    return holds(grid.box, run.box)


def cells_of(grid: Grid, runs: list[TextRun]) -> list[Cell]:
    """Return the cells that hold text, row by row. A border that the text implies need not be drawn."""
    if len(grid.xs) * len(grid.ys) > MAX_CELLS_A_RUN * len(runs):
        return []
    bands = _bands(grid.ys, runs)
    filled = [
        (band, (top + bottom) / 2)
        for band, (top, bottom) in zip(bands, pairwise(grid.ys), strict=True)
        if band
    ]
    if 3 * sum(_is_divided(band, height, grid.down) for band, height in filled) < len(filled):
        return []  # The rules are only a frame, or marks of indentation.
    gutters = _gutters(grid, bands)
    grid.xs = sorted(grid.xs + gutters)
    cells: list[Cell] = []
    above: dict[range, Cell] = {}
    for row, band in enumerate(bands):
        own = {columns: Cell(range(row, row + 1), columns) for columns in _spans(grid, row, band, gutters)}
        for run in band:
            at = _slot(grid.xs, run.middle)
            next(cell for columns, cell in own.items() if at in columns).runs.append(run)
        for columns, cell in own.items():
            upper = above.get(columns)
            ruled = _is_drawn(grid.across, grid.ys[row], grid.xs[columns.start], grid.xs[columns.stop])
            if upper and not ruled and not _starts_row(cell, upper, band):
                upper.rows = range(upper.rows.start, row + 1)
                upper.runs += cell.runs
                own[columns] = upper
            else:
                cells.append(cell)
        above = own
    return [cell for cell in cells if cell.runs]


def _is_divided(band: list[TextRun], height: float, down: list[Rule]) -> bool:
    left, right = min(run.middle for run in band), max(run.middle for run in band)
    return any(left < rule.at < right and rule.start < height < rule.end for rule in down)


def _bands(ys: list[float], runs: list[TextRun]) -> list[list[TextRun]]:
    """Return the runs between each border and the next."""
    bands: list[list[TextRun]] = [[] for _ in ys[1:]]
    for run in runs:
        bands[_slot(ys, run.baseline - run.style.size * (ASCENT - 0.5))].append(run)
    return bands


def _slot(borders: list[float], place: float) -> int:
    return min(max(bisect_right(borders, place) - 1, 0), len(borders) - 2)


def _is_drawn(rules: list[Rule], at: float, start: float, end: float) -> bool:
    level = rules[bisect_left(rules, (at,)) : bisect_left(rules, (at, math.inf))]
    drawn = sum(max(min(end, rule.end) - max(start, rule.start), 0) for rule in level)
    return drawn > COVERED * (end - start)


def _spans(grid: Grid, row: int, band: list[TextRun], gutters: list[float]) -> list[range]:
    """Return the columns of each cell in a row."""
    inner = range(1, len(grid.xs) - 1)
    drawn = [at for at in inner if _is_drawn(grid.down, grid.xs[at], grid.ys[row], grid.ys[row + 1])]
    cuts = [0]
    for start, end in pairwise([0, *drawn, len(grid.xs) - 1]):
        within = (
            [run for run in band if grid.xs[start] < run.middle < grid.xs[end]] if end > start + 1 else []
        )
        for at in range(start + 1, end):
            x = grid.xs[at]
            between = any(run.middle < x for run in within) and any(run.middle > x for run in within)
            if (between or x in gutters) and not any(run.left < x < run.right for run in within):
                cuts.append(at)
        cuts.append(end)
    return [range(start, end) for start, end in pairwise(cuts)]


def _starts_row(cell: Cell, upper: Cell, band: list[TextRun]) -> bool:
    """Return whether text under other text, with no rule between, belongs to the cells beside it."""
    if not cell.runs or not upper.runs:
        return False
    first = min(cell.runs, key=lambda run: run.baseline)
    level = any(abs(run.baseline - first.baseline) < 1 for run in band if run not in cell.runs)
    return first.is_amount or (level and not first.text[0].islower())


def _gutters(grid: Grid, bands: list[list[TextRun]]) -> list[float]:
    """Return where white space divides a ruled column into several, in most lines below the first row."""
    columns: list[list[TextRun]] = [[] for _ in grid.xs[1:]]
    for run in (run for band in bands[1:] for run in band):
        at = _slot(grid.xs, run.middle)
        if grid.xs[at] - SNAP_POINTS < run.left and run.right < grid.xs[at + 1] + SNAP_POINTS:
            columns[at].append(run)
    return [gutter for runs in columns for gutter in white_columns(runs)]


def white_columns(runs: list[TextRun]) -> list[float]:
    """Return where white space divides most lines of some text into columns."""
    if len({round(run.baseline) for run in runs}) + 2 > len(runs):
        return []
    lines = group_lines(runs)
    divided = [line for line in lines if line.has_cells]
    if 2 * len(divided) <= len(lines) or len(divided) < 3:
        return []
    return _clear_gaps([run for line in divided for run in line.runs], CELL_GAP / 2)


def _clear_gaps(runs: list[TextRun], least: float) -> list[float]:
    """Return the middle of each gap of at least this width that no run crosses."""
    gaps, edge = [], math.inf
    for run in sorted(runs, key=lambda run: run.left):
        if run.left - edge > least * run.style.size:
            gaps.append((edge + run.left) / 2)
        edge = run.right if edge == math.inf else max(edge, run.right)
    return gaps
