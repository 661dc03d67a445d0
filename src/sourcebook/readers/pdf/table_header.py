"""Finds which lines of a table are its header, and the name that they give each column."""

from bisect import bisect_left
from itertools import product
from operator import itemgetter

from sourcebook.readers.pdf.hyphens import join_lines
from sourcebook.readers.pdf.table_columns import Column, column_of
from sourcebook.readers.pdf.tables import PERIOD
from sourcebook.readers.positioned_text import YEAR, PageLine, Rule, TextRun

MAX_HEADER_LINES = 8
FLUSH = 0.15
OFF_CENTRE = 0.3
"""How far off centre a name may move in order to cover one more column, in column widths."""


def header_depth(lines: list[PageLine], ruled: list[int]) -> int:
    """Return how many lines at the top name the columns. `ruled` are the lines that have a rule above."""
    celled = [line for line in lines if len(line.runs) > 1]
    margin = min(line.runs[0].right for line in celled)
    unlabelled = next((at for at, line in enumerate(lines) if line.left < margin), 0)
    figures = [at for at, line in enumerate(lines) if (at or not unlabelled) and _holds_figures(line, margin)]
    if figures and 2 * len(figures) >= sum(len(line.runs) > 1 for line in lines[figures[0] :]):
        depth = figures[0] if figures[0] <= MAX_HEADER_LINES else 1
        depth = next((at for at in range(1, depth) if _is_first_row(lines, at, depth, margin)), depth)
    else:
        depth = next((at for at, line in enumerate(lines) if not _is_bold(line)), 0)
        depth = depth or (unlabelled if unlabelled <= MAX_HEADER_LINES else 0)
        depth = depth or int(_is_plain_header(lines[0], celled))
    if ruled and depth < ruled[0] <= min([MAX_HEADER_LINES, len(lines) // 2, *figures]):
        depth = ruled[0] if depth or ruled[0] == 1 == len(ruled) else 0
    values_from = min(line.runs[1].left for line in celled)
    while depth and _opens_body(lines[depth - 1], lines[: depth - 1], values_from):
        depth -= 1
    return depth if any(len(line.runs) > 1 for line in lines[depth:]) else 0


def _holds_figures(line: PageLine, margin: float) -> bool:
    """Return whether a fair share of a line's values are figures. One among many names is part of a name."""
    values = [run for run in line.runs if run.left > margin]
    return 4 * sum(run.is_amount for run in values) > len(values)


def _opens_body(line: PageLine, above: list[PageLine], values_from: float) -> bool:
    """Return whether the last line taken for the header is a sub-heading, or the start of a tall cell."""
    if len(line.runs) > 1:
        return False
    under_bold = any(_is_bold(other) and len(other.runs) > 2 for other in above)
    tall_cell = under_bold and not _is_bold(line) and line.text[0] != "(" and not PERIOD.search(line.text)
    return tall_cell or (
        (line.left + line.right) / 2 < values_from and line.left < values_from - 2 * line.size
    )


def _is_bold(line: PageLine) -> bool:
    return all(run.style.bold for run in line.runs)


def _is_first_row(lines: list[PageLine], at: int, first_figures: int, margin: float) -> bool:
    """Return whether a line of words above a table's first figures is a row, and not header."""
    line = lines[at]
    if len(line.runs) == 1 or line.left >= margin or _is_bold(line):
        return False
    values = line.runs[1:]
    over_figures = len(values) > 1 and all(run.is_amount for run in lines[first_figures].runs[1:])
    if over_figures or all(PERIOD.search(run.text) for run in values):
        return False
    runs_on = any(run.text[0].islower() or run.text[0] == "(" for run in line.runs)
    complete = any(len(other.runs) > 1 and (other.left < margin or _is_bold(other)) for other in lines[:at])
    return complete and not runs_on


def _is_plain_header(line: PageLine, celled: list[PageLine]) -> bool:
    """Recognise a header without bold type: a full row of short names, in more than two columns."""
    short = all(len(run.text.split()) <= 5 and not any(map(str.isdigit, run.text)) for run in line.runs)
    full = 2 < len(line.runs) == max(len(other.runs) for other in celled)
    return short and full and line.text[0].isupper()


def column_names(lines: list[PageLine], body: list[Column], rules: list[Rule]) -> list[str]:
    """Return each column's name, read downward. A name over several columns is given to each of them."""
    if not lines:
        return []
    columns = [Column(column.left, column.right) for column in body]
    names = [""] * len(columns)
    below: list[tuple[TextRun, range]] = []
    for line in reversed(lines):
        reaches = _reaches(line, columns, [run for run, _ in below])
        for run, own in reversed(list(zip(line.runs, reaches, strict=True))):
            # The upper line of a name that wraps covers what its lower line does.
            wraps = (wide for lower, wide in below if _is_aligned(run, lower) and own[0] in wide)
            reach = _underlined(run, line, body, rules) or max([own, *wraps], key=len)
            below.append((run, reach))
            for at in reach:
                names[at] = join_lines(run.text, names[at])
            if len(reach) == 1 and sum(column.distance(run) < 0 for column in columns) <= 1:
                columns[reach[0]].widen(run.left, run.right)
    return names


def _underlined(run: TextRun, line: PageLine, columns: list[Column], rules: list[Rule]) -> range | None:
    """Return the columns that a rule under a name brackets, if it brackets several for this name alone."""
    for rule in rules[bisect_left(rules, (run.baseline,)) : bisect_left(rules, (run.baseline + line.size,))]:
        over = [other for other in line.runs if other.overlaps(rule.start, rule.end)]
        under = [
            at for at, column in enumerate(columns) if column.left < rule.end and rule.start < column.right
        ]
        wider = rule.end - rule.start > run.right - run.left + line.size / 2
        centred = abs((rule.start + rule.end) / 2 - run.middle) < 2 * line.size
        if over == [run] and wider and centred and len(under) > 1 and under[0] > 0:
            return range(under[0], under[-1] + 1)
    return None


def _is_aligned(upper: TextRun, lower: TextRun) -> bool:
    """Return whether two runs may be lines of one name, allowing for a footnote mark's shift."""
    size = upper.style.size
    shift = min(abs(upper.middle - lower.middle), abs(upper.right - lower.right))
    return shift < size or abs(upper.left - lower.left) < FLUSH * size


def _reaches(line: PageLine, columns: list[Column], below: list[TextRun]) -> list[range]:
    """Return the columns that each run of a header line names."""
    if len(columns) == 1:
        return [range(1)] * len(line.runs)
    first = line.runs[0]
    labelled = column_of(first, columns) == 0 and first.middle < (columns[0].right + columns[1].left) / 2
    runs, label = line.runs[labelled:], [range(1)] * labelled
    values = range(1, len(columns))
    if len(runs) == len(values):
        return label + [range(at, at + 1) for at in values]
    nearest = [min(values, key=lambda at: columns[at].distance(run)) for run in runs]
    if not runs or len(runs) > len(values):
        return label + [range(at, at + 1) for at in nearest]
    spanning = [_may_span(run, columns, below) for run in runs]
    even = _even_reaches(runs, columns, below, all(spanning))
    return label + (even or _centred_reaches(runs, spanning, nearest, columns))


def _may_span(run: TextRun, columns: list[Column], below: list[TextRun]) -> bool:
    """Return whether a run may name several columns, rather than begin the name of the one under it."""
    if PERIOD.search(run.text):
        return True
    under = [lower for lower in below if lower.overlaps(run.left, run.right)]
    if not under:
        return bool(below) and sum(column.distance(run) < 0 for column in columns) != 1
    return not any(_is_aligned(run, lower) and not YEAR.fullmatch(lower.text) for lower in under)


def _even_reaches(
    runs: list[TextRun], columns: list[Column], below: list[TextRun], spanning: bool
) -> list[range]:
    """Share the value columns equally among the runs, if each run stands over its share."""
    share, left_over = divmod(len(columns) - 1, len(runs))
    texts = [lower.text for lower in below]
    repeating = len(runs) > 1 and any(texts.count(text) == len(runs) for text in texts)
    by_year = repeating and all(PERIOD.search(text) for text in texts[1:])
    if left_over or not (spanning or (repeating and len({run.text for run in runs}) > 1)):
        return []
    reaches = [range(1 + at * share, 1 + (at + 1) * share) for at in range(len(runs))]
    for run, reach in zip(runs, reaches, strict=True):
        left, right = columns[reach[0]].left, columns[reach[-1]].right
        centred = abs((left + right) / 2 - run.middle) < 0.4 * (right - left) / share
        if not (centred or (run.overlaps(left, right) and (by_year or PERIOD.search(run.text)))):
            return []
    return reaches


def _centred_reaches(
    runs: list[TextRun], spanning: list[bool], nearest: list[int], columns: list[Column]
) -> list[range]:
    """Assign columns to runs so that the runs are best centred and the fewest columns are unnamed."""
    reward = OFF_CENTRE * (columns[-1].right - columns[1].left) / (len(columns) - 1)
    # For each column that the runs so far may end before, the cheapest way to do so.
    best: dict[int, tuple[float, list[range]]] = {1: (0.0, [])}
    for run, spans, own, limit in zip(runs, spanning, nearest, [*nearest[1:], len(columns)], strict=True):
        options: dict[int, list[tuple[float, list[range]]]] = {}
        for (free, (cost, chosen)), last in product(best.items(), range(own, max(limit, own + 1))):
            for first in range(min(free, own), own + 1):
                offset = abs((columns[first].left + columns[last].right) / 2 - run.middle)
                if first == last or (spans and offset < 2 * reward):
                    total = cost + offset - reward * (last - first)
                    options.setdefault(last + 1, []).append((total, [*chosen, range(first, last + 1)]))
        best = {end: min(ways, key=itemgetter(0)) for end, ways in options.items()}
    return min(best.values(), key=itemgetter(0))[1]
