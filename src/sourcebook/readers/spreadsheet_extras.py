"""What calamine omits from a sheet in any format: formatting, what is hidden, comments and pictures."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from sourcebook.readers.glyphs import Font
from sourcebook.readers.number_format import PLAIN, NumberFormat

Place = tuple[int, int]
"""A row and a column, counted from 0."""

Runs = list[tuple[str, Font | None]]
"""A cell's text in several fonts. None stands for the cell's own."""

MAX_COLUMNS = 16_384


class Style(NamedTuple):
    number: NumberFormat = PLAIN
    font: Font = Font()

    @property
    def matters(self) -> bool:
        return self.number != PLAIN or self.font.changes_meaning


class SheetPicture(NamedTuple):
    load: Callable[[], bytes]
    cm: float = 0


@dataclass
class Extras:
    """What calamine omits from one sheet. A note's row counts from 1, and is None for a text box."""

    styles: dict[Place, Style] = field(default_factory=dict)
    runs: dict[Place, Runs] = field(default_factory=dict)
    """What a cell shows in place of calamine's value: text in several fonts, or an error such as `#N/A`."""
    links: dict[Place, str] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    uncalculated: list[Place] = field(default_factory=list)
    merges: list[tuple[Place, Place]] = field(default_factory=list)
    notes: list[tuple[int | None, str]] = field(default_factory=list)
    pictures: list[SheetPicture] = field(default_factory=list)
    strikes_by_rule: bool = False
    """Whether conditional formatting may strike cells out."""

    def comment(self, place: Place, text: str) -> None:
        if text := " ".join(text.split()):
            self.notes.append((place[0] + 1, f"Comment on {cell_name(place)}: {text}"))


def cell_name(place: Place) -> str:
    """Return a place as a spreadsheet names it, such as `B7`."""
    letters, number = "", place[1] + 1
    while number:
        number, rest = divmod(number - 1, 26)
        letters = chr(ord("A") + rest) + letters
    return f"{letters}{place[0] + 1}"


def runs_from(text: str, starts: list[tuple[int, Font]]) -> Runs:
    """Cut a text where each font starts, as the binary formats state it."""
    edges = [0, *(start for start, _ in starts), len(text)]
    fonts = [None, *(font for _, font in starts)]
    return [(text[start:end], font) for start, end, font in zip(edges, edges[1:], fonts, strict=False)]
