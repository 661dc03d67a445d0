"""Finds the lines of a region that make up tables."""

import re
from itertools import pairwise

from sourcebook.readers.pdf.captions import CAPTION
from sourcebook.readers.positioned_text import YEAR, PageLine, Rule, TextRun, union

MAX_ROW_DROP = 4.2
LARGER = 1.15
OVERLAPPING = 0.85
WRAP_DROP = 1.5
HEADER_DROP = 2.1
SPANNER_DROP = 2.5
FULL_WIDTH = 0.9
MAX_LABEL_LINES = 4
"""Lines in a row that hold only a label. More than this is text between two tables."""

PERIOD = re.compile(r"\b(?:19|20)\d\d\b|\b(?:ended|ending|fiscal|quarter|as of)\b|[a-z]{3}\.? \d\d?,", re.I)


def table_spans(lines: list[PageLine], rules: list[Rule], *, code_is_mono: bool) -> list[tuple[int, int]]:
    """Return the start and end of each table, in order."""
    rows = [at for at, line in enumerate(lines) if line.has_cells]
    groups: list[list[int]] = []
    for at in rows:
        if groups and _continues(lines, groups[-1], at):
            groups[-1].append(at)
        else:
            groups.append([at])
    groups = [group for group in groups if _is_table([lines[at] for at in group], code_is_mono)]
    spans: list[tuple[int, int]] = []
    for index, group in enumerate(groups):
        limit = groups[index + 1][0] if index + 1 < len(groups) else len(lines)
        start = _reach_up(lines, group, spans[-1][1] if spans else 0)
        end = _reach_down(lines, group, limit)
        ruled = ruled_off(lines[start:end], rules)
        # A title above the table's top rule and a note below its last are not a part of it.
        title = [at for at in ruled if start + at <= group[0] and CAPTION.match(lines[start].text)]
        note = [at for at in ruled if start + at > group[-1]]
        spans.append((start + min(title, default=0), start + min(note, default=end - start)))
    return spans


def ruled_off(lines: list[PageLine], rules: list[Rule]) -> list[int]:
    """Return which of a table's lines have a rule above them that runs the table's width."""
    left, _, right, _ = union(line.box for line in lines)
    spare = (1 - FULL_WIDTH) * (right - left)
    heights = [rule.at for rule in rules if rule.start < left + spare and rule.end > right - spare]
    return [
        at
        for at, (upper, lower) in enumerate(pairwise(lines), 1)
        if any(upper.baseline < height < lower.baseline - lower.size / 2 for height in heights)
    ]


def has_amounts(line: PageLine) -> bool:
    """Return whether a line has figures after its label."""
    return any(run.is_amount for run in line.runs[1:])


def _is_table(rows: list[PageLine], code_is_mono: bool) -> bool:
    text = [(run.style.mono, len(run.text)) for line in rows for run in line.runs]
    typed = sum(length for mono, length in text if mono) > 0.9 * sum(length for _, length in text)
    return len(rows) > 1 and not (code_is_mono and typed and any(line.is_mono for line in rows))


def _covers(run: TextRun, line: PageLine) -> int:
    return sum(run.overlaps(cell.left, cell.right) for cell in line.runs)


def _continues(lines: list[PageLine], group: list[int], at: int) -> bool:
    """Return whether a line with cells belongs to the table above it, along with the lines between."""
    last, line, between = lines[group[-1]], lines[at], lines[group[-1] + 1 : at]
    steps = [lines[index].drop(lines[index - 1]) for index in range(group[-1] + 1, at + 1)]
    if max(steps) > MAX_ROW_DROP:
        return False
    in_body = any(has_amounts(lines[index]) for index in group[-3:])
    labels = [other for other in between if other.left < max(last.runs[0].right, line.runs[0].right)]
    for other in labels:
        crosses = all(any(_covers(run, row) > 1 for run in other.runs) for row in (last, line))
        if crosses or other.size > LARGER * max(last.size, line.size):
            return False
    beside_values = len(between) > len(labels)
    if len(labels) > MAX_LABEL_LINES and not beside_values:
        return False
    apart = bool(labels) or max(steps) > HEADER_DROP
    if in_body and _opens_table(line, apart):
        return False
    if apart and line.style.bold and not last.style.bold and not has_amounts(line) and len(group) > 1:
        return False
    under_header = not in_body and has_amounts(line) and len(labels) <= 2
    return under_header or not (apart and (in_body or bool(labels)) and _clash(last, line))


def _opens_table(line: PageLine, apart: bool) -> bool:
    """Return whether a line that follows rows of figures reads as a new header."""
    if any(run.is_amount for run in line.runs):
        return False
    years = all(YEAR.fullmatch(run.text) for run in line.runs[1:])
    return (years and len(line.runs) > 2) or (apart and bool(line.style.bold or PERIOD.search(line.text)))


def _clash(one: PageLine, other: PageLine) -> bool:
    """Return whether two rows cannot share columns."""
    pairs = ((one, other), (other, one))
    if any(_covers(run, second) > 1 for first, second in pairs for run in first.runs[1:]):
        return True
    labelled = _covers(one.runs[0], other) > 0
    return (
        labelled and len(one.runs) == len(other.runs) and not any(_covers(run, other) for run in one.runs[1:])
    )


def _reach_up(lines: list[PageLine], group: list[int], limit: int) -> int:
    """Extend a table over the lines above that name its columns or begin a cell of its first row."""
    labels_end = min(lines[at].runs[0].right for at in group)
    values_start = min(lines[at].runs[1].left for at in group)
    size = max(lines[at].size for at in group)
    start = group[0]
    while start > limit and lines[start].drop(lines[start - 1]) < SPANNER_DROP:
        above = lines[start - 1]
        if above.left < max(labels_end, values_start - 4 * size) or above.size > LARGER * size:
            break
        start -= 1
    return start


def _reach_down(lines: list[PageLine], group: list[int], limit: int) -> int:
    """Extend a table over the lines below that finish its last row or are vertically centred cells."""
    last = lines[group[-1]]
    end = group[-1] + 1
    while end < limit and lines[end].drop(lines[end - 1]) < WRAP_DROP:
        below = lines[end]
        inside = all(_covers(run, last) <= 1 for run in below.runs) and below.size < LARGER * last.size
        staggered = below.drop(lines[end - 1]) < OVERLAPPING
        runs_on = below.text[0].islower() and below.size * LARGER > last.size
        if not inside or not (below.left > last.runs[0].right or runs_on or staggered):
            break
        end += 1
    return end
