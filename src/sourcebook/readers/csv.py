"""Delimited text: CSV and TSV, whatever the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.readers.grid import check_cells
from sourcebook.readers.sheet_layout import blocks_of_sheet
from sourcebook.records import Location
from sourcebook.text.blocks import Parsed
from sourcebook.text.tables import Row

# In order of preference on a tie: commas are the likeliest to stand inside values.
DELIMITERS = "\t;|,"
VOTING_LINES = 300
MAX_FIELD_CHARS = 2**31 - 1
# The ASCII unit separator stands for "one column": ordinary text never holds it.
NO_DELIMITER = "\x1f"

# Code fences are often left around a table that was copied from a chat or a README.
_CODE_FENCE = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n?', re.IGNORECASE)


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read the tables of a delimited file. A row's location has its `line` and its record number, `row`."""
    return Parsed(blocks_of_sheet(rows_of(data, options)))


def rows_of(data: bytes, options: ReadOptions, delimiter: str | None = None) -> list[Row]:
    """Return every record. Without a `delimiter`, it is detected."""
    csv.field_size_limit(MAX_FIELD_CHARS)
    text = without_controls(decode(data, options))
    if fenced := _CODE_FENCE.fullmatch(text):
        text = fenced[1]
    lines = [line + "\n" for line in text.split("\n")]
    declared = _SEPARATOR_LINE.fullmatch(lines[0])
    start = 1 if declared else 0
    stated = declared[1] if declared and declared[1] not in '" ' else None
    delimiter = delimiter or stated or _vote(lines[start:][:VOTING_LINES])
    rows = [
        Row(tuple(map(" ".join, map(str.split, cells))), Location(line=line, row=number))
        for number, (line, cells) in enumerate(_records(lines, delimiter, start), 1)
    ]
    check_cells(len(rows) * max((len(row.cells) for row in rows), default=0))
    return rows


def _vote(lines: list[str]) -> str:
    """Return the delimiter that splits the most rows, and splits them most evenly."""

    def score(delimiter: str) -> int:
        widths = [len(cells) for _, cells in _records(lines, delimiter, 0) if any(map(str.strip, cells))]
        split = Counter(width for width in widths if width > 1)
        if not split or (widths[0] == 1 and widths[-1] == 1 and split.total() * 2 < len(widths)):
            return 0
        return split.total() + max(split.values())

    return max(NO_DELIMITER + DELIMITERS, key=score)


def _records(lines: list[str], delimiter: str, start: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each record with its first line. A stray quote affects its own line and no other."""
    whole_row = _usual_count(lines[start : start + VOTING_LINES], delimiter)
    while start < len(lines):
        offset = start
        rest = (lines[index] for index in range(offset, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                end = offset + reader.line_num
                if end > start + 1 and _swallows_rows(lines[start:end], delimiter):
                    # A line break in the middle column also leaves equal lines, but short ones.
                    count = lines[start].count(delimiter)
                    if count == whole_row or len(cells) <= count + 1:
                        break
                yield start + 1, cells
                start = end
            else:
                return
        except csv.Error:
            pass  # The line is read on its own below, and parsing resumes after it.
        yield start + 1, _split_leniently(lines[start], delimiter)
        start += 1


def _usual_count(lines: list[str], delimiter: str) -> int:
    """Return how many delimiters a row usually has, judging by the lines with balanced quotes."""
    counts = Counter(
        line.count(delimiter) for line in lines if delimiter in line and line.count('"') % 2 == 0
    )
    return max(counts, key=lambda count: (counts[count], count), default=0)


def _swallows_rows(lines: list[str], delimiter: str) -> bool:
    """Return whether a record over several lines is really whole rows, caught between two stray quotes."""
    counts = {line.count(delimiter) for line in lines}
    return len(counts) == 1 and counts != {0} and not any(delimiter + " " in line for line in lines)


def _split_leniently(line: str, delimiter: str) -> list[str]:
    if line.count('"') % 2:
        quoted_or_bare = rf'\s*"((?:[^"]|"")*)"\s*(?={re.escape(delimiter)})|([^{re.escape(delimiter)}]*)'
        fields = re.finditer(f"(?:{quoted_or_bare}){re.escape(delimiter)}", line.rstrip("\n") + delimiter)
        return [field[2] if field[1] is None else field[1].replace('""', '"') for field in fields]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
