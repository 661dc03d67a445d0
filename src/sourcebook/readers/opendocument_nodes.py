"""Converts the paragraphs, lists, tables and shapes of an OpenDocument text or slide to nodes."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from sourcebook.readers.glyphs import Font
from sourcebook.readers.grid import check_cells
from sourcebook.readers.html_text import Element
from sourcebook.readers.list_numbers import FORMATS_BY_SAMPLE, LEVELS, Level, NumberedList
from sourcebook.readers.office_nodes import (
    OfficeNode,
    Role,
    descendants,
    image_node,
    note_nodes,
    paragraph_node,
    text_node,
)
from sourcebook.readers.office_package import attribute, integer
from sourcebook.readers.opendocument import OpenDocument, Span, longer_side, tag

_NUMBER_FORMATS = FORMATS_BY_SAMPLE | {"": "none"}
_BULLETS = dict.fromkeys(range(LEVELS), Level(format="bullet"))
_NOT_CONTENT = ("annotation", "tracked-changes", "forms", "notes", "page-thumbnail")
_ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
_SPACE = text_node(" ", Font())


class _Context(NamedTuple):
    """What an element inherits from those around it."""

    font: Font = Font()
    numbered: NumberedList | None = None
    depth: int = 0


class NodeBuilder:
    """Converts elements. The notes that they refer to gather in `notes`."""

    def __init__(self, file: OpenDocument) -> None:
        self.notes: list[OfficeNode] = []
        self.has_embedded_file = False
        self._file = file
        self._list_styles = {attribute(style, "name"): _levels(style) for style in file.find("list-style")}
        self._outline = NumberedList(next(map(_levels, file.find("outline-style")), {}))
        self._earlier: dict[str | None, NumberedList] = {}
        self._cells = 0

    def nodes(self, elements: Iterable[Element], context: _Context | None = None) -> list[OfficeNode]:
        return [node for element in elements for node in self._element(element, context or _Context())]

    def _element(self, element: Element, context: _Context) -> Iterable[OfficeNode]:
        match name := tag(element):
            case "p" | "h":
                return self._paragraph(element, context)
            case "list":
                return self._list(element, context)
            case "table":
                return [self._table(element)]
            case "frame":
                return self._frame(element)
            case "annotation":
                self._note(element)
        if name in _NOT_CONTENT or attribute(element, "display") == "none":
            return []
        return self.nodes(element, context._replace(font=self._font(element, context.font)))

    def _font(self, element: Element, around: Font) -> Font:
        return self._file.font(self._file.properties(element), around)

    def _paragraph(self, element: Element, context: _Context, label: str = "") -> list[OfficeNode]:
        runs, anchored = [], []
        for span in self._file.spans(element, context.font):
            if isinstance(span, Span):
                runs.append(text_node(*span))
            elif tag(span) in ("note", "annotation"):
                runs.append(self._note(span))
            else:
                anchored.append(span)
        level = max(integer(attribute(element, "outline-level"), 1), 1) if tag(element) == "h" else 0
        is_outlined = self._file.properties(element).get("list-style-name") in (None, "Outline")
        if level and not context.numbered and is_outlined and attribute(element, "is-list-header") != "true":
            label = self._outline.next_label(level - 1)
        names = [attribute(style, "name") or "" for style in self._file.lineage(element)]
        roles = [Role.of(name.replace("_20_", " ").lower(), label, context.depth) for name in (*names, "")]
        role = next((role for role in roles if role.kind != "paragraph"), roles[-1])
        return [paragraph_node(runs, role, level), *self.nodes(anchored)]

    def _note(self, element: Element) -> OfficeNode:
        """Keep a footnote, endnote or comment, and return the reference to it."""
        is_endnote = attribute(element, "note-class") == "endnote"
        kind = "comment" if tag(element) == "annotation" else "endnote" if is_endnote else "footnote"
        content = self.nodes(element)
        reference, note = note_nodes(kind, len(self.notes) + 1, content, element.findtext("{*}creator", ""))
        self.notes.append(note)
        return reference

    def _list(self, element: Element, context: _Context) -> Iterator[OfficeNode]:
        numbered, depth = (
            (context.numbered, context.depth + 1) if context.numbered else (self._start(element), 0)
        )
        inside = _Context(context.font, numbered, depth)
        for item in element:
            if start := attribute(item, "start-value"):
                numbered.counts[depth] = integer(start, 1) - 1
            awaits_label = tag(item) == "list-item"
            for child in item:
                if tag(child) in ("p", "h"):
                    yield from self._paragraph(
                        child, inside, numbered.next_label(depth) if awaits_label else ""
                    )
                    awaits_label = False
                else:
                    yield from self._element(child, inside)

    def _start(self, element: Element) -> NumberedList:
        """Return the numbering of an outermost list, which may go on from an earlier one."""
        style, continued = attribute(element, "style-name"), attribute(element, "continue-list")
        continues = continued or attribute(element, "continue-numbering") == "true"
        earlier = self._earlier.get(continued or style) if continues else None
        numbered = earlier or NumberedList(self._list_styles.get(style) or _BULLETS)
        self._earlier[style] = self._earlier[attribute(element, "id") or style] = numbered
        return numbered

    def _table(self, element: Element) -> OfficeNode:
        rows: list[OfficeNode] = []
        has_header_style = attribute(element, "use-first-row-styles") == "true"
        for row, is_marked in _rows(element):
            is_header = is_marked or (has_header_style and not rows)
            cells = []
            for cell in row.iterfind("{*}table-cell"):
                down, across = (
                    integer(attribute(cell, f"number-{way}-spanned"), 1) for way in ("rows", "columns")
                )
                content = self.nodes(cell, _Context(self._font(cell, Font())))
                cells += [{"content": content, "row_span": down, "col_span": across}] * self._repeats(
                    cell, "columns"
                )
            rows += [{"cells": cells, "is_header": is_header}] * self._repeats(row, "rows", len(cells))
        return {"type": "table", "rows": rows}

    def _repeats(self, element: Element, way: str, cells: int = 1) -> int:
        count = max(integer(attribute(element, f"number-{way}-repeated"), 1), 1)
        self._cells += count * max(cells, 1)
        check_cells(self._cells)
        return count

    def _frame(self, frame: Element) -> list[OfficeNode]:
        """Convert a frame's content. Its later children are stand-ins for the first."""
        content = next((child for child in frame if tag(child) not in ("title", "desc")), None)
        if content is None:
            return []
        if tag(content) == "image":
            description = frame.findtext("{*}desc") or frame.findtext("{*}title", "")
            picture = partial(self._file.picture, frame.findall("{*}image")[-1])
            return [image_node(picture, longer_side(frame), description), *self.nodes(content)]
        if tag(content) in ("object", "object-ole"):
            return self._object(content)
        nodes = self.nodes([content], _Context(self._font(frame, Font())))
        if attribute(frame, "class") == "title":
            lines = descendants(nodes, "paragraph", "heading")
            return [paragraph_node([run for line in lines for run in (*line["content"], _SPACE)], None, 1)]
        return nodes

    def _object(self, holder: Element) -> list[OfficeNode]:
        """Convert a chart to its table of data, and a formula to its linear form."""
        root = self._file.embedded(holder)
        if root is not None and (data := root.find(".//{*}chart/{*}table")) is not None:
            title = self._file.text(root.iterfind(".//{*}chart/{*}title/{*}p"), Font())
            return [self._table(data) | {"caption": f"Chart: {title}" if title else "Chart"}]
        if root is not None and (formula := root.findtext(".//{*}semantics/{*}annotation")):
            return [paragraph_node([text_node(formula, Font())])]
        self.has_embedded_file = True
        return []


def _rows(group: Element) -> Iterator[tuple[Element, bool]]:
    """Yield a table's rows, each with whether it is a header row."""
    for child in group:
        if tag(child) == "table-row":
            yield child, tag(group) == "table-header-rows"
        elif tag(child) in _ROW_GROUPS:
            yield from _rows(child)


def _levels(style: Element) -> dict[int, Level]:
    levels = {}
    for rule in style:
        depth = integer(attribute(rule, "level"), 1) - 1
        if not 0 <= depth < LEVELS:
            continue
        if tag(rule).endswith(("bullet", "image")):
            levels[depth] = Level(format="bullet")
            continue
        first = max(depth + 1 - integer(attribute(rule, "display-levels"), 1), 0)
        numbers = ".".join(f"%{index + 1}" for index in range(first, depth + 1))
        number_format = _NUMBER_FORMATS.get(attribute(rule, "num-format") or "", "decimal")
        pattern = f"{attribute(rule, 'num-prefix') or ''}{numbers}{attribute(rule, 'num-suffix') or ''}"
        start = integer(attribute(rule, "start-value"), 1)
        levels[depth] = Level(start, number_format, "" if number_format == "none" else pattern)
    return levels
