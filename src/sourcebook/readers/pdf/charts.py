"""Tells the labels of a chart, which also stand in rows and columns, from a table."""

import re
from itertools import pairwise

from sourcebook.readers.positioned_text import YEAR, DraftBlock, Drawing, area, overlap

MIN_TICKS = 4
DENSE = 0.75
PLOTTED = 0.15
"""The share of a table's area that a chart's lines or bars must take."""

_TICK = re.compile(r"[$€£]?([-−–]?\d[\d,. ]*) ?[%kKM]?")


def is_chart(table: DraftBlock, drawing: Drawing) -> bool:
    """Return whether a table's cells are scattered among drawn lines or bars, or along a scale."""
    columns = [
        [cell for cell in column if cell] for column in zip(*(row for row, _ in table.rows), strict=True)
    ]
    scales = [_is_scale(column) for column in columns]
    others = [column for column, scale in zip(columns, scales, strict=True) if not scale]
    filled = sum(map(len, others)) / (len(others) * len(table.rows)) if others else 0
    plotted = sum(overlap(plot, table.box) for plot in drawing.plots) > PLOTTED * area(table.box)
    if plotted:
        slight = len(others) < 3 or len(table.rows) < 3
        return filled < DENSE or (slight and (any(scales) or not table.header))
    return any(scales) and filled < DENSE / 2


def _is_scale(cells: list[str]) -> bool:
    """Return whether most cells are figures that fall in equal steps, as along an axis."""
    ticks = [found[1] for cell in cells if (found := _TICK.fullmatch(cell))]
    if len(ticks) < MIN_TICKS or all(map(YEAR.fullmatch, ticks)):
        return False
    values = [int(re.sub(r"\D", "", tick)[:18]) * (1 if tick[0].isdigit() else -1) for tick in ticks]
    steps = [upper - lower for upper, lower in pairwise(values)]
    usual = max(set(steps), key=steps.count)
    return usual > 0 and steps.count(usual) >= max(MIN_TICKS - 1, 0.6 * len(cells))
