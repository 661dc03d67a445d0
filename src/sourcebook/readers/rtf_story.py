"""Gathers RTF's flat stream of paragraphs, cells and rows into nodes."""

from bisect import bisect_right
from dataclasses import dataclass, field

from sourcebook.readers.office_nodes import OfficeNode

_EDGE_TOLERANCE = 60
"""In twips, about a millimetre: the edges of one column differ a little from row to row."""


@dataclass
class _Cell:
    """A cell as the row's definition describes it. `right` is its right edge."""

    right: int = 0
    joins_left: bool = False
    joins_above: bool = False


@dataclass
class Story:
    """One flow of text: the body, a note, a header or a text box."""

    runs: list[OfficeNode] = field(default_factory=list)
    anchored: list[OfficeNode] = field(default_factory=list)
    """Pictures and text boxes, which follow the current paragraph."""
    label: str = ""
    _nodes: list[OfficeNode] = field(default_factory=list)
    _cells: list[list[OfficeNode]] = field(default_factory=lambda: [[]])
    _layout: list[_Cell] = field(default_factory=lambda: [_Cell()])
    _is_header: bool = False
    _rows: list[tuple[bool, list[tuple[_Cell, list[OfficeNode]]]]] = field(default_factory=list)

    def add(self, paragraph: OfficeNode, *, in_table: bool) -> None:
        if not in_table:
            self._end_table()
        (self._cells[-1] if in_table else self._nodes).extend([paragraph, *self.anchored])
        self.runs, self.anchored, self.label = [], [], ""

    def table_word(self, name: str, value: int | None) -> None:
        """Apply a control word, if it defines or ends a cell or row."""
        match name:
            case "trowd":
                self._layout, self._is_header = [_Cell()], False
            case "trhdr":
                self._is_header = True
            case "clmrg":
                self._layout[-1].joins_left = True
            case "clvmrg":
                self._layout[-1].joins_above = True
            case "cellx":
                self._layout[-1].right = value or 0
                self._layout.append(_Cell())
            case "cell":
                self._cells.append([])
            case "row":
                layout = self._layout[:-1] + [_Cell()] * len(self._cells)
                self._rows.append((self._is_header, list(zip(layout, self._cells[:-1], strict=False))))
                self._cells = [[]]

    def finished(self) -> list[OfficeNode]:
        self._end_table()
        return self._nodes

    def _end_table(self) -> None:
        if self._rows:
            self._nodes.append({"type": "table", "rows": self._spanned_rows()})
        self._nodes += (node for cell in self._cells for node in cell)  # Cells of a row that never ended.
        self._rows, self._cells = [], [[]]

    def _spanned_rows(self) -> list[OfficeNode]:
        """Return the rows with spans. A cell spans the columns of the fullest row whose edges it covers."""
        edges = [cell.right for cell, _ in max((cells for _, cells in self._rows), key=len)]
        rows = []
        above: dict[int, OfficeNode] = {}
        for is_header, cells in self._rows:
            nodes: list[OfficeNode] = []
            column = 0
            for cell, content in cells:
                covered = bisect_right(edges, cell.right + _EDGE_TOLERANCE) - column
                span = max(covered, 1) if len(cells) < len(edges) else 1
                if cell.joins_left and nodes:
                    nodes[-1]["col_span"] += span
                elif cell.joins_above and column in above:
                    above[column]["row_span"] += 1
                else:
                    above[column] = {"content": content, "row_span": 1, "col_span": span}
                    nodes.append(above[column])
                column += span
            rows.append({"cells": nodes, "is_header": is_header})
        return rows
