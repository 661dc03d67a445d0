"""Builds a table block from the cells of any format: fills in spans, and finds and joins header rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Literal

from sourcebook.errors import TooLargeError
from sourcebook.records import Location
from sourcebook.text.blocks import Block
from sourcebook.text.tables import Row

MAX_CELLS = 20_000_000
MAX_HEADER_ROWS = 3
MAX_UNIT_CHARS = 15
SAMPLE_ROWS = 30
MAX_DATA_CELL_CHARS = 1500
"""A table with no header and a cell this long is taken for page layout."""

CellShape = Literal["blank", "text", "year", "date", "number"]

_BLANK = re.compile(r"[-–—?.]*|#?n/?a|nan|null|none|tb[acd]|unknown|#[A-Z/0]+[!?]", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?, \d{{4}})([ T].*)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+−($€£¥ ]*\.?\d[\d.,:' ]*(e[-+]?\d+)?[%)$€£¥ -]*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell as a document writes it, covering `rows` by `columns` places."""

    text: str
    rows: int = 1
    columns: int = 1


class Spanned(str):
    """The copy of a merged cell's text in one of the other positions that the cell covers."""

    __slots__ = ()


def check_cells(count: int) -> None:
    """Refuse a grid before it is built, since a few bytes can describe a vast one."""
    if count > MAX_CELLS:
        raise TooLargeError(
            f"A table covers more than {MAX_CELLS:,} cells. "
            "Split it, or remove stray and merged cells that lie far outside the data."
        )


def expand_spans(rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
    """Return rows of equal width, with a merged cell's text in every position that it covers.

    As in HTML, each input row lists only the cells that start in it.
    """
    placed = list(_placed(rows))
    width = max((right for _, _, _, right, _ in placed), default=0)
    grid = [[""] * width for _ in rows]
    for top, bottom, left, right, text in placed:
        repeats = [Spanned(text)] * (right - left)
        for covered in grid[top:bottom]:
            covered[left:right] = repeats
        grid[top][left] = text
    return grid


def _placed(rows: Sequence[Sequence[Cell]]) -> Iterator[tuple[int, int, int, int, str]]:
    """Yield each cell's top, bottom, left and right, the ends exclusive, and its text."""
    taken = bytearray()  # By column: whether a cell covers it in this row.
    ends: dict[int, int] = {}  # By column: the row at which it is free again.
    ending: defaultdict[int, list[int]] = defaultdict(list)
    for top, cells in enumerate(rows):
        for column in ending.pop(top, ()):
            taken[column] = ends[column] > top
        right = 0
        for cell in cells:
            left = free if (free := taken.find(0, right)) >= 0 else len(taken)
            right, bottom = left + max(cell.columns, 1), top + max(cell.rows, 1)
            check_cells(right * len(rows))
            taken[left:right] = b"\1" * (right - left)
            ends.update((column, max(ends.get(column, 0), bottom)) for column in range(left, right))
            ending[bottom] += range(left, right)
            yield top, bottom, left, right, cell.text


def written(cells: Sequence[str]) -> list[str]:
    """Return the texts of a row, each merged cell counted once."""
    return [
        cell
        for before, cell in pairwise(("", *cells))
        if cell and not (isinstance(cell, Spanned) and cell == before)
    ]


def shape_of(cell: str) -> CellShape:
    """Classify a cell by its spelling. Placeholders such as `n/a` are blank, since they fit any column."""
    if _BLANK.fullmatch(cell):
        return "blank"
    if _YEAR.fullmatch(cell):
        return "year"
    if _DATE.fullmatch(cell):
        return "date"
    return "number" if _NUMBER.fullmatch(cell) else "text"


def column_shapes(rows: Sequence[Row]) -> list[CellShape]:
    """Return the commonest shape of cell in each column of the first rows."""
    kinds: list[CellShape] = []
    for column in zip_longest(*(row.cells for row in rows[:SAMPLE_ROWS]), fillvalue=""):
        counts = Counter(kind for cell in column if (kind := shape_of(cell)) != "blank")
        kinds.append(counts.most_common(1)[0][0] if counts else "blank")
    return kinds


def names_columns(row: Row, body: Sequence[Row]) -> bool | None:
    """Return whether `row` is a header for `body`, or None if the shapes of the cells cannot tell."""
    pairs = [
        (shape_of(cell), below)
        for cell, below in zip(row.cells, column_shapes(body), strict=False)
        if below not in ("text", "blank")
    ]
    labels = sum(above == "text" for above, _ in pairs)
    periods = sum(above in ("year", "date") and below == "number" for above, below in pairs)
    values = sum(above in (below, "number") for above, below in pairs)
    if labels or periods > values:
        return True
    return False if values else None


def count_header_rows(rows: Sequence[Row], *, assume: bool = True) -> int:
    """Return how many leading rows name the columns. `assume` decides for a table that holds only text."""
    if len(rows) < 2:
        return 0
    count = 1
    while count < min(MAX_HEADER_ROWS, len(rows) - 1) and _subdivides(rows, count):
        count += 1
    if count < len(rows) - 1 and _gives_units(rows[count], rows[count + 1 : count + SAMPLE_ROWS]):
        count += 1
    if count > 1:
        return count
    verdict = names_columns(rows[0], rows[1 : SAMPLE_ROWS + 1])
    return int(assume if verdict is None else verdict)


def _gives_units(row: Row, body: Sequence[Row]) -> bool:
    """Return whether a row holds only short words, such as `kg` or `$`, each above a column of numbers."""
    filled = [(cell, kind) for cell, kind in zip(row.cells, column_shapes(body), strict=False) if cell]
    return (
        bool(filled)
        and not row.cells[0]
        and all(
            kind == "number" and shape_of(cell) == "text" and len(cell) <= MAX_UNIT_CHARS
            for cell, kind in filled
        )
    )


def _subdivides(rows: Sequence[Row], index: int) -> bool:
    """Return whether a row names the columns within the groups that the row above it names."""
    upper, lower = rows[index - 1].cells, rows[index].cells
    grouped = [
        isinstance(cell, Spanned)
        for (before, cell), (left, below) in zip(pairwise(upper), pairwise(lower), strict=False)
        if before and cell in ("", before) and below and below != left
    ]
    if not grouped or any(shape_of(cell) == "number" for cell in (*upper, *lower)):
        return False
    verdict = names_columns(rows[index], rows[index + 1 : index + SAMPLE_ROWS])
    return any(grouped) if verdict is None else verdict


def join_header(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Merge header rows into one unique name for each column.

    `Q1` above `Units` gives `Q1 Units`, and a second `Name` becomes `Name (2)`.
    """
    levels = [_spread(upper, lower) for upper, lower in pairwise(rows)] + [list(row) for row in rows[-1:]]
    names = [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip_longest(*levels, fillvalue="")]
    taken = set(names)
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        if name and seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[index] = f"{name} ({seen[name]})"
    return tuple(names)


def _spread(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """Carry each group's name over the blanks to its right, which is how a merge is saved as CSV."""
    names = list(upper)
    if not any(isinstance(cell, Spanned) for cell in upper):
        for index in range(1, min(len(upper), len(lower))):
            if not names[index] and lower[index] and lower[index - 1]:
                names[index] = names[index - 1]
    return names


def filled_columns(rows: Sequence[Row], is_filled: Callable[[str], bool] = bool) -> list[int]:
    """Return the columns that hold a filled cell. Most show it in their first rows."""
    width = max((len(row.cells) for row in rows), default=0)
    unfilled = set(range(width))
    for row in rows:
        unfilled -= {i for i, cell in enumerate(row.cells) if i in unfilled and is_filled(cell)}
        if not unfilled:
            break
    return [i for i in range(width) if i not in unfilled]


def table_block(
    rows: Sequence[Row], header_rows: int, caption: str = "", location: Location | None = None
) -> Block | None:
    """Return a table block without empty rows and columns, or None if there is no text at all.

    A header row that is one merged cell becomes part of the caption. A body row of that kind keeps its text
    in its first cell only.
    """
    columns = filled_columns(rows, lambda cell: bool(cell) and not isinstance(cell, Spanned))
    if not columns:
        return Block("paragraph", caption, location=location or Location()) if caption else None
    if not any(any(row.cells) for row in rows[header_rows:]):
        header_rows = 0
    titles = [caption]
    names = []
    body = []
    for index, row in enumerate(rows):
        is_whole = len(row.cells) == len(columns) == columns[-1] + 1
        cells = list(row.cells) if is_whole else [row.cell(i) for i in columns]
        banner = len(cells) > 1 and isinstance(cells[1], Spanned) and len(written(cells)) == 1 and cells[0]
        if index < header_rows and banner and all(cells):
            titles.append(cells[0])
        elif index < header_rows:
            names.append(cells)
        elif any(cells):
            texts = [cells[0], *[""] * (len(cells) - 1)] if banner else cells
            body.append(Row(tuple(map(str, texts)), row.location))
    header = join_header([cells for cells in names if any(cells)])
    text = " ".join(dict.fromkeys(filter(None, titles)))
    return Block("table", text, location=location or rows[0].location, header=header, rows=tuple(body))
