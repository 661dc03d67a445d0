"""Splits an AsciiDoc table into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sourcebook.readers.html_table import MAX_COLSPAN

# What may stand before a cell's bar: `3*` repeats it, `2.3+` spans columns and rows, and the rest is style.
_SPECIFIER = (
    r"(?:(?<!\S)(?:(?P<times>\d{1,3})\*|(?P<columns>\d{1,3})?(?:\.(?P<rows>\d{1,3}))?\+)?"
    r"[<^>]?(?:\.[<^>])?[adehlms]?)?"
)


class SourceCell(NamedTuple):
    text: str
    line: int
    """Counted from 0, at the table's first line."""
    columns: int = 1
    rows: int = 1


def table_rows(text: str, fence: str, settings: Mapping[str, str]) -> list[list[SourceCell]]:
    """Return the rows. They are as wide as `cols` says, or else as the first line."""
    kind = settings.get("format") or {",": "csv", ":": "dsv"}.get(fence[0], "psv")
    separator = settings.get("separator") or {"csv": ",", "tsv": "\t", "dsv": ":"}.get(kind, fence[0])
    if kind != "psv":
        reader = csv.reader(text.split("\n"), delimiter=separator[0], skipinitialspace=True)
        return [[SourceCell(cell, reader.line_num - 1) for cell in row] for row in reader if row]
    cells = list(_cells(text, separator))
    width = _width(settings.get("cols", "")) or sum(one.columns for one in cells if one.line == cells[0].line)
    rows: list[list[SourceCell]] = []
    filled: Counter[int] = Counter()
    for cell in cells:
        while not rows or filled[len(rows) - 1] >= width:
            rows.append([])
        rows[-1].append(cell)
        filled.update(dict.fromkeys(range(len(rows) - 1, len(rows) - 1 + cell.rows), cell.columns))
    return rows


def has_header(text: str, settings: Mapping[str, str]) -> bool:
    """Return whether the first row names the columns. It does if it is one line, above an empty one."""
    options = " ".join(settings.get(key, "") for key in ("options", "opts", "style"))
    return "noheader" not in options and ("header" in options or bool(re.match(r".+\n\n", text)))


def _cells(text: str, separator: str) -> Iterator[SourceCell]:
    bars = list(re.finditer(rf"{_SPECIFIER}(?<!\\){re.escape(separator)}", text))
    if lead := text[: bars[0].start() if bars else None].strip():
        yield SourceCell(lead, 0)
    line = done = 0
    for bar, end in zip(bars, [*(one.start() for one in bars[1:]), len(text)], strict=False):
        line, done = line + text.count("\n", done, bar.start()), bar.start()
        words = text[bar.end() : end].replace(f"\\{separator}", separator).strip()
        columns, rows, times = (max(int(bar[name] or 1), 1) for name in ("columns", "rows", "times"))
        yield from [SourceCell(words, line, columns, rows)] * times


def _width(columns: str) -> int:
    if columns.isdecimal():
        return min(int(columns[:9]), MAX_COLSPAN)
    parts = (re.match(r"\s*(\d{1,3})\*", part) for part in re.split("[,;]", columns) if columns)
    return sum(int(part[1]) if part else 1 for part in parts)
