"""Puts a page's lines in reading order, as regions that are each one column read from the top down."""

from collections import defaultdict
from itertools import groupby, pairwise
from statistics import median

from sourcebook.readers.positioned_text import PageLine, TextRun, group_lines, reads_leftward

MIN_LINES = 5
MIN_WIDTH_SHARE = 0.2
GUTTERS_TRIED = 4
HALF_GUTTER = 0.45
MAX_DEPTH = 6
PROSE_LETTERS = 22
FILLED = 0.8


def regions(lines: list[PageLine], depth: int = 0) -> list[list[PageLine]]:
    """Split lines wherever text flows down one column and on into the next. Tables stay whole."""
    if len(lines) >= MIN_LINES and depth < MAX_DEPTH:
        for gutter in _gutters(lines):
            if zone := _zone(lines, gutter):
                start, end = zone
                runs = [run for line in lines[start:end] for run in line.runs]
                sides = [
                    group_lines(run for run in runs if run.middle < gutter),
                    group_lines(run for run in runs if run.middle >= gutter),
                ]
                if reads_leftward("".join(run.text for run in runs)):
                    sides.reverse()
                parts = [lines[:start], *sides, lines[end:]]
                return [region for part in parts for region in regions(part, depth + 1)]
    return [lines] if lines else []


def _gutters(lines: list[PageLine]) -> list[float]:
    """Return the x positions that may separate two columns: just left of where many runs begin."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    em = median(line.size for line in lines)
    inset = MIN_WIDTH_SHARE * (right - left)
    starts: defaultdict[int, list[float]] = defaultdict(list)
    for line in lines:
        for run in line.runs:
            if left + inset < run.left < right - inset / 2 and not run.is_amount:
                starts[round(2 * run.left / em)].append(run.left)
    common = sorted(starts.values(), key=len)[-GUTTERS_TRIED:]
    return sorted(median(edges) - HALF_GUTTER * em for edges in common if len(edges) > 1)


def _zone(lines: list[PageLine], gutter: float) -> tuple[int, int] | None:
    """Return the first stretch of lines that is set in columns on either side of a gutter."""
    start = 0
    for crossed, group in groupby(lines, lambda line: _crosses(line, gutter)):
        band = list(group)
        if not crossed and len(band) >= MIN_LINES:
            if _is_prose_on_both_sides(band, gutter):
                return start, start + len(band)
            if drawn := _drawn_in_turn(band, gutter):
                return start + drawn[0], start + drawn[1]
        start += len(band)
    return None


def _crosses(line: PageLine, gutter: float) -> bool:
    """Return whether text runs right through a gutter, and does not merely reach into it."""
    return any(run.left + line.size < gutter < run.right - line.size / 2 for run in line.runs)


def _drawn_in_turn(band: list[PageLine], gutter: float) -> tuple[int, int] | None:
    """Find the lines where one side is drawn before the other, as columns are and tables are not."""
    drawn = sorted(((run, at) for at, line in enumerate(band) for run in line.runs), key=lambda p: p[0].order)
    stretches = [list(group) for _, group in groupby(drawn, lambda pair: pair[0].middle < gutter)]
    width = max(line.right for line in band) - min(line.left for line in band)
    for one, other in pairwise(stretches):
        first, second = [at for _, at in one], [at for _, at in other]
        beside = min(second) < max(first) and min(first) < max(second)
        if len(set(first)) < MIN_LINES or not beside:
            continue
        if all(_is_column([run for run, _ in side], width) for side in (one, other)):
            start, end = min(first + second), max(first + second) + 1
            while start > 0 and len(band[start - 1].runs) <= 2:
                start -= 1
            while end < len(band) and len(band[end].runs) <= 2:
                end += 1
            return start, end
    return None


def _is_column(runs: list[TextRun], width: float) -> bool:
    """Return whether runs are wide and wordy enough to be a column of the page rather than of a table."""
    return any(run.right - run.left > MIN_WIDTH_SHARE * width and not run.is_amount for run in runs)


def _is_prose_on_both_sides(band: list[PageLine], gutter: float) -> bool:
    """Return whether both sides are prose: full lines of one width that continue each other."""
    lefts = [[run for run in line.runs if run.middle < gutter][-1:] for line in band]
    rights = [[run for run in line.runs if run.middle >= gutter][:1] for line in band]
    widths = []
    for side in (lefts, rights):
        runs = [run for found in side for run in found]
        prose = [run for run in runs if len(run.text) >= PROSE_LETTERS]
        if len(prose) < MIN_LINES - 1:
            return False
        width = median(run.right - run.left for run in prose)
        full = sum(run.right - run.left > FILLED * width for run in prose)
        capitals = sum(run.text[0].isupper() for run in prose)
        if full < 0.6 * len(runs) or capitals > 0.6 * len(prose):
            return False
        widths.append(width)
    return min(widths) > FILLED * max(widths)
