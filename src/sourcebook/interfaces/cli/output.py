"""Prints results to stdout and the rest to stderr. Users' text is never read as markup or control codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sourcebook.records import Gap
from sourcebook.text.controls import escape_controls

stdout = Console(highlight=False, soft_wrap=True)
stderr = Console(highlight=False, soft_wrap=True, stderr=True)

_NAME_SHARE = 0.6
_SEPARATORS = re.compile(r"[\t\n\u2028\u2029]")


def plain(text: object, style: str = "") -> Text:
    """Return text that shows as it is written, with its control characters escaped."""
    return Text(escape_controls(str(text)), style)


def say(text: object = "", style: str = "", end: str = "\n") -> None:
    """Print to stdout. A terminal wraps between words, unless a path or token is too long for a line."""
    shown = text if isinstance(text, Text) else plain(text, style)
    by_word = stdout.is_terminal and all(cell_len(word) <= stdout.width for word in shown.plain.split())
    # Where a line is printed in pieces, its length is not known.
    stdout.print(shown, soft_wrap=not (by_word and (end or shown.plain.endswith("\n"))), end=end)


def warn(text: object, style: str = "yellow") -> None:
    stderr.print(plain(text, style))


def print_json(result: Any, *, indent: int | None = 2) -> None:
    """Print JSON as UTF-8, whatever the terminal's encoding."""
    text = json.dumps(result, default=asdict, ensure_ascii=False, indent=indent)
    sys.stdout.buffer.write(escape_controls(text).encode() + b"\n")
    sys.stdout.flush()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, or tab-separated lines if stdout is a pipe, so that no id is wrapped."""
    if not stdout.is_terminal:
        for row in (header, *rows):
            sys.stdout.write("\t".join(_SEPARATORS.sub(" ", plain(cell).plain) for cell in row) + "\n")
        return
    table = Table(box=None, pad_edge=False)
    cells = [[plain(cell) for cell in row] for row in rows]
    # The first column names the row, so the others wrap before it does.
    names_fit = all(row[0].cell_len <= stdout.width * _NAME_SHARE for row in cells)
    for position, name in enumerate(header):
        table.add_column(name, overflow="fold", no_wrap=names_fit and position == 0)
    for texts in cells:
        table.add_row(*texts)
    stdout.print(table, soft_wrap=False)


def print_gaps(gaps: Iterable[Gap]) -> None:
    for gap in gaps:
        say(gap.describe(), "yellow")
