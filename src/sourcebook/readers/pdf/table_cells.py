"""Arranges a table's lines as a header and rows of cells."""

from collections.abc import Container
from itertools import accumulate, groupby, pairwise

from sourcebook.readers.pdf.hyphens import join_lines
from sourcebook.readers.pdf.table_columns import Column, column_of, find_columns
from sourcebook.readers.pdf.table_header import column_names, header_depth
from sourcebook.readers.pdf.tables import HEADER_DROP, OVERLAPPING, WRAP_DROP, ruled_off
from sourcebook.readers.positioned_text import DraftBlock, PageLine, Rule, TextRun, union

MAX_CELL_LINES = 24


def build_table(lines: list[PageLine], page: int, rules: list[Rule]) -> DraftBlock:
    """Build a table in which every run lands in a cell or in the header, and no column is empty."""
    ruled = ruled_off(lines, rules)
    depth = header_depth(lines, ruled)
    head, body = lines[:depth], lines[depth:]
    columns = find_columns(body, head)
    groups = group_rows(body, columns, {at - depth for at in ruled})
    rows = [(_cells(row, columns), union(line.box for line in row)) for row in groups]
    box = union(line.box for line in lines)
    return DraftBlock("table", "", page, box, header=column_names(head, columns, rules), rows=rows)


def _cells(lines: list[PageLine], columns: list[Column]) -> list[str]:
    cells = [""] * len(columns)
    for line in lines:
        for run in line.runs:
            at = column_of(run, columns)
            cells[at] = join_lines(cells[at], run.text)
    return cells


def group_rows(
    lines: list[PageLine], columns: list[Column], ruled: Container[int] = ()
) -> list[list[PageLine]]:
    """Join the lines of cells that wrap, but never two figures of one column, nor across a rule."""
    placed = [{column_of(run, columns): run for run in line.runs} for line in lines]
    tied = [False, *_ties(lines, placed), False]
    rows: list[list[PageLine]] = []
    cells: dict[int, TextRun] = {}
    for at, (line, own) in enumerate(zip(lines, placed, strict=True)):
        clash = any(run.is_amount and index in cells and cells[index].is_amount for index, run in own.items())
        following = placed[at + 1] if at + 1 < len(lines) else {}
        opens_next = tied[at + 1] and cells.keys() != {0}
        close = at > 0 and line.drop(lines[at - 1]) < WRAP_DROP and not opens_next
        if clash or at in ruled or not (tied[at] or (close and _wraps(cells, own, following, columns))):
            rows.append([])
            cells = {}
        rows[-1].append(line)
        cells |= own
    return rows


def _ties(lines: list[PageLine], placed: list[dict[int, TextRun]]) -> list[bool]:
    """Return, for each pair of neighbouring lines, whether they certainly belong to one row.

    They do if they overlap in height, or if text below was drawn before text above, since cells are drawn
    whole. The drawing order is ignored in a table that is drawn column by column.
    """
    orders = [[run.order for run in line.runs if run.style.size > 0.9 * line.size] for line in lines]
    latest = accumulate(map(max, orders), max)
    earliest = list(accumulate(map(min, reversed(orders)), min))[::-1]
    late = [below < above for above, below in zip(latest, earliest[1:], strict=False)]
    longest = max((len(list(group)) for tied, group in groupby(late) if tied), default=0)
    by_column = longest > MAX_CELL_LINES or (all(late) and sum(0 in cells for cells in placed) > 1)
    ties = []
    for at, (upper, lower) in enumerate(pairwise(lines)):
        drop = lower.drop(upper)
        staggered = drop < OVERLAPPING and not placed[at].keys() & placed[at + 1].keys()
        ties.append(staggered or (late[at] and not by_column and drop < HEADER_DROP))
    return ties


def _is_full(run: TextRun, column: Column, below: TextRun) -> bool:
    """Return whether the first word of the run below would not have fitted after a run."""
    word = (len(below.text.split()[0]) + 1) * below.style.size / 2
    return run.right - run.left + word > column.right - column.left


def _wraps(
    row: dict[int, TextRun], line: dict[int, TextRun], following: dict[int, TextRun], columns: list[Column]
) -> bool:
    """Return whether a line carries on the cells of the row above it."""
    if 0 not in line:
        if any(run.is_amount for run in line.values()):
            return row.keys() == {0}
        return line.keys() < row.keys() and (
            len(line) == 1
            or any(run.text[0].islower() for run in line.values())
            or all(_is_full(row[at], columns[at], run) for at, run in line.items())
        )
    label = line[0]
    if row.keys() == {0}:
        above = row[0]
        runs_on = label.text[0].islower() or above.text.endswith((",", " and", " of", " the", " to", "-"))
        long = _is_full(above, columns[0], label) and len(above.text) > 40 and above.style == label.style
        return not above.text.endswith(":") and (runs_on or long)
    next_runs_on = 0 in following and following[0].text[0].islower() and len(following) > 1
    wrapped = 0 in row and " " in row[0].text and label.text[0].islower() and len(line) < len(row)
    return wrapped and not next_runs_on and not any(run.is_amount for run in line.values())
