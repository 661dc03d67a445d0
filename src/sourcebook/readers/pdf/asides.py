"""Sorts out text that is not in the flow: watermarks leave it, and sideways column headers join it."""

from bisect import bisect_left
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from sourcebook.readers.pdf.characters import SLANTED
from sourcebook.readers.pdf.hyphens import join_lines
from sourcebook.readers.positioned_text import PageLine, PageText, TextRun, area, group_lines, overlap, union
from sourcebook.records import Box

PALE = 0.55
WHITE = 0.98
LARGE = 2
HUGE = 3
OVERPRINTED = 0.3
HEADER_GAP = 3
LINE_PITCH = 1.4


class Aside(NamedTuple):
    """A run that is not upright, with its box on the upright page and its direction there."""

    run: TextRun
    box: Box
    direction: int


def add_level_runs(page: PageText, runs: list[TextRun], lightness: list[float]) -> None:
    """Add upright runs to a page, and watermarks as asides.

    A watermark is pale or large and lies behind other text, or is pale and huge in the middle of the page.
    """
    usual = median(run.style.size for run in runs) if runs else 0
    ordered = sorted(runs, key=lambda run: run.baseline)
    baselines = [run.baseline for run in ordered]
    for run, light in zip(runs, lightness, strict=True):
        size, pale = run.style.size, PALE < light < WHITE
        behind = False
        if len(run.text) > 1 and (pale or size > LARGE * usual):
            first, last = (bisect_left(baselines, run.baseline + step) for step in (-size, size))
            smaller = (
                other for other in ordered[first:last] if other.style.size * (1 if pale else LARGE) <= size
            )
            behind = any(_overprints(other, run) for other in smaller)
        if behind or (pale and size > HUGE * usual and 1 / 4 < run.baseline / page.height < 3 / 4):
            page.asides.append((run.text, run.box))
        else:
            page.runs.append(run)


def _overprints(run: TextRun, mark: TextRun) -> bool:
    """Return whether a run is printed across another, and does not merely touch it or cast its shadow."""
    shared = overlap(run.box, mark.box)
    through = mark.box[1] < run.baseline - run.style.size / 3 < mark.baseline
    if run.text == mark.text or shared < mark.style.size * run.style.size / 2:
        return False
    return through or shared > OVERPRINTED * area(mark.box)


def stand_up_headers(page: PageText, sideways: list[Aside]) -> None:
    """Add sideways runs to a page: as upright text if they head a table's columns, and else as asides."""
    lines = group_lines(page.runs) if len(sideways) > 1 else []
    rows = [line for line in lines if line.has_cells]
    tops = [row.box[1] for row in rows]
    over: dict[int, list[Aside]] = {}
    for aside in sideways:
        over.setdefault(bisect_left(tops, aside.box[3] - aside.run.style.size / 2), []).append(aside)
    for at, group in over.items():
        names = _names(group, rows[at : at + 3], lines)
        page.runs += [name for name, _ in names]
        used = [aside for _, parts in names for aside in parts]
        page.asides += [(aside.run.text, aside.box) for aside in group if aside not in used]


def _names(
    group: list[Aside], rows: list[PageLine], lines: list[PageLine]
) -> list[tuple[TextRun, list[Aside]]]:
    """Return the upright header of each column, with the sideways lines that it is made of."""
    if len(rows) < 2:
        return []
    first, em = rows[0], rows[0].size
    left, right = min(row.left for row in rows) - em, max(row.right for row in rows) + HEADER_GAP * em
    group = [aside for aside in group if aside.direction != 2 and left < aside.box[0] < right]
    standing = [aside.box for aside in group if first.box[1] - aside.box[3] < HEADER_GAP * em]
    if not standing or rows[1].drop(first) > 2 * HEADER_GAP:
        return []
    _, top, _, foot = union(standing)
    columns: list[list[Aside]] = []
    for aside in sorted((aside for aside in group if aside.box[3] > top), key=lambda aside: aside.box[0]):
        if not columns or not _wraps(columns[-1][-1], aside, rows):
            columns.append([])
        columns[-1].append(aside)
    beside = [line.baseline for line in lines if top < line.baseline < first.box[1]]
    names = []
    for parts in columns:
        text = ""
        for aside in parts[::-1] if parts[0].direction == 3 else parts:
            text = join_lines(text, aside.run.text)
        start, _, end, _ = union(aside.box for aside in parts)
        end = start + em if parts[0].direction == SLANTED else end
        baseline = max(beside, default=max(foot, first.baseline - 2 * em))
        names.append(
            (replace(parts[0].run, text=text, left=start, right=end, baseline=baseline, pieces=()), parts)
        )
    return names if len(names) > 1 else []


def _wraps(one: Aside, other: Aside, rows: list[PageLine]) -> bool:
    """Return whether two sideways lines are one name, and do not each have cells of their own."""
    if other.box[0] - one.box[0] > LINE_PITCH * one.run.style.size:
        return False
    under = [
        {run.left for run in rows[0].runs if run.overlaps(box[0], box[2])} for box in (one.box, other.box)
    ]
    return not all(under) or bool(under[0] & under[1])
