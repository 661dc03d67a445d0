"""Find the tables, titles and notes on a sheet of cells, as a CSV file or a workbook gives it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from sourcebook.readers.grid import (
    SAMPLE_ROWS,
    Spanned,
    count_header_rows,
    filled_columns,
    names_columns,
    shape_of,
    table_block,
    written,
)
from sourcebook.text.blocks import Block
from sourcebook.text.tables import Row

# A caption is repeated in every chunk of its table, so longer text above a table becomes paragraphs.
MAX_CAPTION_CHARS = 300
MAX_LABEL_CHARS = 60
MAX_PREAMBLE_ROWS = 20
# More empty columns than this are spacing within one table.
MAX_TABLES_ACROSS = 20
MIN_NOTE_WORDS = 5

_NOTE = re.compile(r"[*†#]|\(\d\) |(notes?|sources?)\b", re.IGNORECASE)


@dataclass
class _Table:
    titles: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    notes: list[Row] = field(default_factory=list)


def blocks_of_sheet(rows: Sequence[Row]) -> list[Block]:
    """Return a sheet's tables and paragraphs. `rows` must include the empty rows between tables."""
    width = max((len(row.cells) for row in rows), default=0)
    padded = [
        row if len(row.cells) == width else Row(row.cells + ("",) * (width - len(row.cells)), row.location)
        for row in rows
    ]
    return [block for part in _side_by_side(padded) for block in _stacked(part)]


def _columns(rows: Sequence[Row]) -> set[int]:
    return set(filled_columns(rows))


def _is_lone(row: Row) -> bool:
    return len(written(row.cells)) == 1


def _text(row: Row) -> str:
    return " ".join(written(row.cells))


def _cut(rows: Sequence[Row], start: int, stop: int | None) -> list[Row]:
    return [Row(row.cells[start:stop], row.location) for row in rows]


def _side_by_side(rows: list[Row]) -> Iterator[list[Row]]:
    """Split rows at empty columns that separate two tables, but not at spacing within one table."""
    start = 0
    gaps = [after for before, after in pairwise(filled_columns(rows)) if after > before + 1]
    for after in gaps if len(gaps) <= MAX_TABLES_ACROSS else []:
        left = _cut(rows, start, after)
        if _independent(left, _cut(rows, after, None)):
            yield left
            start = after
    yield _cut(rows, start, None) if start else rows


def _independent(left: list[Row], right: list[Row]) -> bool:
    ours, theirs = (
        [i for i, row in enumerate(side) if len(written(row.cells)) > 1] for side in (left, right)
    )
    if len(ours) < 2 or len(theirs) < 2:
        return False
    if written(left[ours[0]].cells)[0] == written(right[theirs[0]].cells)[0]:
        return True
    # The optional columns of one table are filled here and there; a table of its own is solid.
    beside = [i for i in ours if theirs[0] <= i <= theirs[-1]]
    solid = all(any(right[i].cells) for i in beside)
    overhang = any(not any(left[i].cells) for i in theirs) or sum(not any(right[i].cells) for i in ours) > 1
    own_header = len(theirs) > 2 if ours[0] == theirs[0] else _is_labels(right[theirs[0]])
    preamble = ours[0] < theirs[0] and ours[-1] == theirs[-1] and _is_labels(left[theirs[0]])
    return solid and overhang and own_header and not preamble


def _stacked(rows: list[Row]) -> list[Block]:
    runs = [list(run) for filled, run in groupby(rows, lambda row: any(row.cells)) if filled]
    tables: list[_Table] = []
    loose: list[list[Row]] = []
    for run in runs:
        start = next((i for i, row in enumerate(run) if not _is_lone(row)), len(run))
        if start:
            loose.append(run[:start])
        if start == len(run):
            continue
        if not tables:
            tables.append(_Table([row for lines in loose for row in lines], run[start:]))
        elif _starts_table(tables[-1].rows, run[start:], titled=bool(loose)):
            titles = loose.pop() if loose and not _NOTE.match(_text(loose[-1][0])) else []
            tables[-1].notes = [row for lines in loose for row in lines]
            tables.append(_Table(titles, run[start:]))
        else:
            tables[-1].rows += [row for lines in loose for row in lines] + run[start:]
        loose = []
    if not tables:
        return _single_column(runs)
    tables[-1].notes = [row for lines in loose for row in lines]
    return [block for table in _fold_preambles(tables) for block in _blocks(table)]


def _is_labels(row: Row) -> bool:
    return all(shape_of(cell) != "number" and len(cell) <= MAX_LABEL_CHARS for cell in row.cells)


def _starts_table(current: list[Row], run: list[Row], *, titled: bool) -> bool:
    """Return whether the rows after a gap are a new table, rather than more of the current one."""
    if run[0].cells == current[0].cells:
        return titled
    ours, theirs = _columns(current[:SAMPLE_ROWS]), _columns(run[:SAMPLE_ROWS])
    if not ours & theirs:
        return True
    if not _is_labels(run[0]):
        return False
    fits_above = names_columns(run[0], current[1 : SAMPLE_ROWS + 1])
    if fits_above is False:
        return len(run) > 1 and bool(names_columns(run[0], run[1:]))
    if len(run) == 1:
        return len(theirs - ours) > 1
    verdict = names_columns(run[0], run[1:])
    if verdict is not None or fits_above:
        return verdict is not False
    always_filled = {i for i in ours if all(row.cells[i] for row in current[:SAMPLE_ROWS])}
    if len(current) > 2 and always_filled - theirs:
        return True
    known = {cell for row in current[-SAMPLE_ROWS:] for cell in row.cells if cell}
    unrelated = not any(cell in known for row in run[:SAMPLE_ROWS] for cell in row.cells)
    plain = not re.search(r"[\d@]", _text(run[0]))
    return plain and (bool(_columns(run[:1]) - ours) or (titled and unrelated and len(current) > 1))


def _is_pair(row: Row, width: int) -> bool:
    """Return whether a row is a title or a `name, value` line above a table that is `width` cells wide."""
    count = len(written(row.cells))
    if count == 2 and width > 2:
        first = next(index for index, cell in enumerate(row.cells) if cell)
        return bool(row.cells[first + 1]) and row.cells[first + 1] != row.cells[first]
    return count == 1


def _fold_preambles(tables: list[_Table]) -> list[_Table]:
    """Move lines such as `Exported, 2024-05-01` from above the first header into its caption."""
    first = tables[0]
    if len(tables) > 1 and _is_preamble(first.rows, tables[1].rows) and not first.notes + tables[1].titles:
        tables[1].titles = first.titles + first.rows
        return tables[1:]
    for count in range(1, min(MAX_PREAMBLE_ROWS, len(first.rows) - 1)):
        if _is_preamble(first.rows[:count], first.rows[count : count + SAMPLE_ROWS]):
            first.titles += first.rows[:count]
            first.rows = first.rows[count:]
            break
    return tables


def _is_preamble(lines: list[Row], rows: list[Row]) -> bool:
    width = len(written(rows[0].cells))
    return (
        len(lines) < MAX_PREAMBLE_ROWS
        and width > 2
        and all(_is_pair(line, width) for line in lines)
        and not names_columns(lines[0], lines[1:])
        and _is_labels(rows[0])
        and not any(
            isinstance(cell, Spanned) and cell == above
            for above, cell in zip(lines[-1].cells, rows[0].cells, strict=True)
        )
        and width >= len(_columns(rows[:SAMPLE_ROWS])) - 1
        and sum(len(written(row.cells)) > 2 for row in rows[1:SAMPLE_ROWS]) * 2 >= len(rows[1:SAMPLE_ROWS])
        and names_columns(rows[0], rows[1:]) is not False
    )


def _is_note(row: Row) -> bool:
    text = _text(row)
    return _is_lone(row) and (bool(_NOTE.match(text)) or len(text.split()) >= MIN_NOTE_WORDS)


def _blocks(table: _Table) -> list[Block]:
    while _is_note(table.rows[-1]):
        table.notes.insert(0, table.rows.pop())
    return [*_captioned(table.titles, table.rows), *_paragraphs(table.notes)]


def _captioned(titles: list[Row], rows: list[Row]) -> list[Block]:
    caption: list[str] = []
    above = []
    for row in titles:
        if sum(map(len, caption)) + len(_text(row)) > MAX_CAPTION_CHARS:
            above.append(row)
        elif _text(row) not in caption:
            caption.append(_text(row))
    header_rows = count_header_rows(rows)
    if header_rows == 1:
        rows = rows[:1] + [row for row in rows[1:] if row.cells != rows[0].cells]
    table = table_block(rows, header_rows, " ".join(caption))
    return [*_paragraphs(above), *([table] if table else [])]


def _paragraphs(rows: Sequence[Row]) -> list[Block]:
    return [Block("paragraph", text, location=next(same).location) for text, same in groupby(rows, _text)]


def _single_column(runs: list[list[Row]]) -> list[Block]:
    """Read a sheet with one cell in each row, as a one-column table or else as lines of prose."""
    titled = len(runs) > 1 and len(runs[0]) <= 2 and len(runs[0]) < len(runs[1])
    titles = runs[0] if titled else []
    rows = [row for run in runs[titled:] for row in run]
    if len(rows) < 2 or len(_columns(rows)) > 1 or _is_note(rows[0]):
        return _paragraphs(titles + rows)
    return _captioned(titles, rows)
