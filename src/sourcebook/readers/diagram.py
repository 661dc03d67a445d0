"""Describes the shapes and connections of any diagram format as text that can be searched and quoted."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread

_UNNAMED = "unlabelled shape"
# Labelled groups nest a few deep; the bound also ends a cycle of parents in a damaged file.
_MAX_ANCESTORS = 32


@dataclass(frozen=True, slots=True)
class Shape:
    """A shape. `stencil` says what it depicts, such as "Router", and is its name if it has no label."""

    id: str
    label: str
    parent: str | None = None
    stencil: str = ""
    data: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Connector:
    """A line between two shape ids. An end that is attached to nothing is None."""

    id: str
    source: str | None
    target: str | None
    label: str = ""
    arrow_at_source: bool = False
    arrow_at_target: bool = True
    data: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class DiagramPage:
    name: str
    shapes: list[Shape]
    connections: list[Connector]
    has_picture: bool = False


def describe(pages: list[DiagramPage]) -> Parsed:
    """Return each page as a heading, its shapes and its connections. The anchor is the shape's id."""
    blocks: list[Block] = []
    unread = []
    for number, page in enumerate(pages, 1):
        lines = [(anchor, text) for anchor, text in _Describer(page).lines() if text]
        if not lines and page.has_picture:
            unread.append(
                Unread("This page holds only pictures. Export it as PDF to read it by OCR.", number)
            )
        if lines and page.name:
            blocks.append(Block("heading", page.name, level=1, page=number))
        blocks += [
            Block("item", f"- {text}", page=number, location=Location(anchor=anchor or None))
            for anchor, text in lines
        ]
    return Parsed(blocks, page_count=len(pages), unread=unread)


class _Describer:
    def __init__(self, page: DiagramPage) -> None:
        self._page = page
        self._shapes = {shape.id: shape for shape in page.shapes}
        self._first_child_label = {
            shape.parent: shape.label for shape in reversed(page.shapes) if shape.label
        }

    def lines(self) -> Iterator[tuple[str, str]]:
        for shape in self._page.shapes:
            yield shape.id, self._shape(shape)
        for connection in self._page.connections:
            yield connection.id, self._connection(connection)

    def _shape(self, shape: Shape) -> str:
        if not shape.label and not shape.data:
            return ""
        container = self._container(shape)
        place = f" (in {container})" if container else ""
        return f"{shape.label or self._name(shape.id) or _UNNAMED}{place}{_data(shape.data)}"

    def _connection(self, line: Connector) -> str:
        source, target = self._name(line.source), self._name(line.target)
        if not (source or target) or (not line.label and None in (line.source, line.target)):
            return (line.label + _data(line.data)).removeprefix("; ")
        if line.arrow_at_source and not line.arrow_at_target:
            source, target = target, source
        arrow = ("—", "→", "↔")[line.arrow_at_source + line.arrow_at_target]
        label = f": {line.label}" if line.label else ""
        return f"{source or _UNNAMED} {arrow} {target or _UNNAMED}{label}{_data(line.data)}"

    def _name(self, shape_id: str | None) -> str:
        """Return a shape's name. An unlabelled icon takes the caption beside it in the same group."""
        shape = self._shapes.get(shape_id) if shape_id else None
        if shape is None:
            return ""
        return shape.label or self._first_child_label.get(shape.id) or shape.stencil or self._container(shape)

    def _container(self, shape: Shape) -> str:
        for _ in range(_MAX_ANCESTORS):
            if shape.parent not in self._shapes:
                break
            shape = self._shapes[shape.parent]
            if shape.label:
                return shape.label
        return ""


def _data(data: dict[str, str]) -> str:
    return "".join(f"; {name}: {value}" for name, value in data.items())
