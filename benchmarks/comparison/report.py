"""The results as a Markdown table and an SVG chart."""

import math
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

_TABLE = re.compile(r"(?m)^\| Work \| Peer \|.*\n(?:\|.*\n)*")
_WIDTH, _LINE, _LEFT, _DECADE = 900, 26, 500, 110
"""In pixels. A ratio of 1 stands `_LEFT` plus one decade from the edge."""


class Row(NamedTuple):
    """In every unit, less is better."""

    work: str
    peer: str
    ours: float
    theirs: float
    unit: str
    target: float | None
    quality: str

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target


def table(rows: Sequence[Row]) -> str:
    lines = [
        "| Work | Peer | Sourcebook | Peer's | Ratio | Quality, ours / the peer's |",
        "|---" * 6 + "|",
    ]
    for row in rows:
        figures = (f"{_figure(value)} {row.unit}" for value in (row.ours, row.theirs))
        cells = [row.work, row.peer, *figures, f"{_figure(row.ratio)}x", row.quality]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def chart(rows: Sequence[Row]) -> str:
    """Draw a bar for each ratio, on a logarithmic scale."""
    height = _LINE * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}"',
        'font-family="sans-serif" font-size="13">',
        f'<rect width="{_WIDTH}" height="{height}" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">How many times as fast, or as small, as the peer</text>',
        f'<path d="M{_x(1)} {_LINE + 4}V{height - 16}" stroke="gray"/>',
    ]
    for number, row in enumerate(rows):
        y, (left, right) = _LINE * (number + 1) + 10, sorted((_x(1), _x(row.ratio)))
        colour = "#d9822b" if row.ratio < 1 else "#2b7bb9"
        parts += [
            f'<text x="10" y="{y + 13}">{escape(row.work)}',
            f'<tspan fill="gray">{escape(row.peer)}</tspan></text>',
            f'<rect x="{left}" y="{y}" width="{right - left}" height="17" fill="{colour}"/>',
            f'<text x="{_WIDTH - 10}" y="{y + 13}" text-anchor="end">{_figure(row.ratio)}x</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def publish(rows: Sequence[Row], page: Path) -> None:
    """Replace the page's table, and the chart beside it."""
    page.write_text(_TABLE.sub(lambda _: table(rows), page.read_text(encoding="utf-8"), 1), encoding="utf-8")
    page.with_suffix(".svg").write_text(chart(rows), encoding="utf-8")


def _x(ratio: float) -> int:
    return round(_LEFT + _DECADE * (1 + min(max(math.log10(ratio), -1), 2)))


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 10 else f"{value:.2g}"
