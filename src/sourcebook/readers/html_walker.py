"""Walk an HTML tree in reading order and write its blocks."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from sourcebook.readers.html_content import is_contents
from sourcebook.readers.html_pictures import Picture, content_picture
from sourcebook.readers.html_table import cells_beside_icon, data_table
from sourcebook.readers.html_text import (
    BLOCK_TAGS,
    FORMAT,
    HEADINGS,
    LABEL,
    Element,
    classes_of,
    formatted,
    is_unseen,
    lines_of,
    linked,
    stand_in,
    text_of,
    tidy,
)
from sourcebook.readers.list_numbers import FORMATS_BY_SAMPLE, spell
from sourcebook.records import Location
from sourcebook.text.blocks import Block

# libxml2 gives this number for every later line too.
LAST_KNOWN_LINE = 65535

_ADMONITIONS = frozenset(["admonition", "admonitionblock", "note", "tip", "warning", "caution", "important"])
_LABELS = frozenset({"title", "admonition-title"})
# Definition lists whose terms label a value and do not name a subject.
_FIELD_LISTS = frozenset({"field-list", "footnote", "citation"})
_TABLE_TITLE = re.compile(r"Table [A-Z]?[\d.]+[.:]? [A-Z].{0,200}")


@dataclass
class _OpenList:
    """An open list. `number` is the next item's, or None for bullets."""

    number: int | None
    style: str = "1"

    def next_marker(self, item: Element) -> str:
        if self.number is None:
            return "- "
        number = _integer(item.get("value"), self.number)
        self.number = number + 1
        return f"{spell(number, FORMATS_BY_SAMPLE.get(self.style, 'decimal'))}. "


class Walker:
    """Walks the tree, tracking the current section and collecting inline text until a block ends."""

    def __init__(self, root: Element) -> None:
        self.pictures: list[Picture] = []
        self._holder = root
        """The innermost block element."""
        self._card: Element | None = None
        """A link around several blocks, until the first of them has taken its address."""
        self._blocks: list[Block] = []
        self._parts: list[str] = []
        self._line = 1
        self._start = 1
        self._lists: list[_OpenList] = []
        self._marker = ""
        self._label = ""
        self._level = 0
        self._floor = 0
        self._closing = 0
        self._anchor: str | None = None
        self._nearest_id: str | None = None
        self._in_contents = False
        self._in_admonition = False

    def blocks(self) -> list[Block]:
        self._visit(self._holder)
        self._flush()
        self._flush_label()
        return self._blocks

    def _visit(self, element: Element) -> None:
        if is_unseen(element):
            return
        self._line = element.sourceline or self._line
        tag = element.tag
        if tag in BLOCK_TAGS:
            self._flush()
            self._nearest_id = element.get("id") or self._nearest_id
            outer, self._holder = self._holder, element
            self._set_label(element.get(LABEL, ""))
            self._block(element)
            self._flush()
            self._holder = outer
        elif tag == "br":
            self._line_break()
        else:
            if tag == "a" and not self._parts:
                self._nearest_id = element.get("id") or element.get("name") or self._nearest_id
            self._inline(element)

    def _inline(self, element: Element) -> None:
        if element.tag == "img" and not self._parts and (source := content_picture(element)):
            self.pictures.append(Picture(source, len(self._blocks), self._at(self._line)))
        self._write(stand_in(element))
        parts, first = self._parts, len(self._parts)
        if element.tag == "a" and not parts and next(element.iter(*BLOCK_TAGS), None) is not None:
            self._card = element
        self._children(element)
        self._card = None if self._card is element else self._card
        # Marks cannot span blocks, and a block that began inside the element has taken the list.
        if parts is self._parts and parts[first:] and not self._in_contents:
            outer = next(element.iterancestors()).get(FORMAT, "")
            text = linked(element, "".join(parts[first:]))
            parts[first:] = [formatted(element, text, parts[first - 1] if first else "", outer)]

    def _children(self, element: Element) -> None:
        self._write(element.text)
        for child in element:
            self._visit(child)
            self._write(child.tail)

    def _block(self, element: Element) -> None:
        tag = str(element.tag)
        classes = classes_of(element)
        if self._in_admonition and not _LABELS.isdisjoint(classes):
            self._set_label(text_of(element))
        elif tag in HEADINGS:
            self._heading(text_of(element), max(HEADINGS[tag], self._floor + 1), element)
        elif tag == "pre":
            self._code(element)
        elif tag == "li":
            self._item(element)
        elif tag not in ("p", "body", "html") and not self._in_contents and is_contents(element):
            self._contents(element)
        elif tag in ("ul", "ol", "menu"):
            self._list(element)
        elif tag == "dl" and not self._in_contents:
            self._definitions(element)
        elif tag == "table" and not self._in_contents:
            self._table(element)
        elif tag == "aside" or (tag == "div" and not _ADMONITIONS.isdisjoint(classes)):
            self._aside(element, is_admonition=not _ADMONITIONS.isdisjoint(classes))
        else:
            self._children(element)

    def _write(self, text: str | None) -> None:
        if not text:
            return
        if self._parts:
            self._parts.append(text)
        elif not text.isspace():
            self._start = self._line + text.count("\n", 0, len(text) - len(text.lstrip()))
            self._parts.append(text)
        self._line += text.count("\n")

    def _line_break(self) -> None:
        """Handle a `br`. One is a soft wrap, and two in a row end the paragraph."""
        last = next((part for part in reversed(self._parts) if part == "\r" or not part.isspace()), None)
        if last == "\r":
            self._flush()
        elif last:
            self._parts.append("\r")

    def _at(self, line: int | None) -> Location:
        return Location(line=line if line and line < LAST_KNOWN_LINE else None, anchor=self._anchor)

    def _flush(self) -> None:
        if not self._parts:
            return
        text = tidy("".join(self._parts))
        self._parts = []
        if not text:
            return
        text = formatted(self._holder, self._as_card(text))
        marker, label, self._marker, self._label = self._marker, self._label, "", ""
        if marker and not self._in_contents:
            level = max(len(self._lists) - 1, 0)
            self._add(Block("item", marker + label + text, level, location=self._at(self._start)))
        else:
            self._add(Block("paragraph", label + text, location=self._at(self._start)))

    def _as_card(self, text: str) -> str:
        card, self._card = self._card, None
        return text if card is None or self._in_contents else linked(card, text)

    def _set_label(self, text: str) -> None:
        """Keep a label such as `Warning`, to put in front of the next paragraph."""
        if text:
            self._label += text + (" " if text[-1] in ":.!?" else ": ")

    def _flush_label(self) -> None:
        label, self._label = self._label, ""
        if label:
            self._add(Block("paragraph", label.strip(), location=self._at(self._line)))

    def _add(self, block: Block) -> None:
        self._flush_label()
        if self._closing and not (block.kind == "heading" and block.level <= self._closing):
            self._blocks.append(Block("heading", "", self._closing, location=block.location))
        self._closing = 0
        self._nearest_id = None
        self._blocks.append(block)

    def _heading(self, text: str, level: int, element: Element) -> None:
        if text:
            self._anchor = _own_anchor(element) or self._nearest_id
            self._level = level
            self._add(Block("heading", self._as_card(text), level, location=self._at(element.sourceline)))

    def _code(self, element: Element) -> None:
        text = "\n".join(line.rstrip() for line in lines_of(element).replace("\xa0", " ").split("\n"))
        if text.strip():
            line = self._line + len(text) - len(text.lstrip("\n"))
            self._add(Block("code", text.strip("\n"), location=self._at(line)))
        self._line += text.count("\n")

    def _list(self, element: Element) -> None:
        first = _integer(element.get("start"), 1) if element.tag == "ol" else None
        self._lists.append(_OpenList(first, element.get("type", "1")))
        self._children(element)
        self._flush()
        self._lists.pop()

    def _item(self, element: Element) -> None:
        self._marker = self._lists[-1].next_marker(element) if self._lists else "- "
        self._marker += stand_in(element)
        self._children(element)
        self._flush()
        self._marker = ""

    def _contents(self, element: Element) -> None:
        first = len(self._blocks)
        self._in_contents = True
        self._children(element)
        self._flush()
        self._in_contents = False
        entries = self._blocks[first:]
        del self._blocks[first:]
        for is_entry, group in groupby(entries, lambda block: block.kind == "paragraph"):
            run = list(group)
            lines = "\n".join(block.text for block in run)
            self._blocks += [Block("contents", lines, location=run[0].location)] if is_entry else run

    def _table(self, element: Element) -> None:
        if self._in_admonition and (cells := cells_beside_icon(element)):
            for cell in cells:
                if cell.tag == "th":
                    self._set_label(text_of(cell))
                else:
                    self._visit(cell)
            return
        table = data_table(element, lambda part: self._at(part.sourceline))
        if table is None:
            self._children(element)
            return
        last = self._blocks[-1] if self._blocks else None
        if not table.text and last and last.kind == "paragraph" and _TABLE_TITLE.fullmatch(last.text):
            table = replace(table, text=self._blocks.pop().text)
        self._add(table)

    def _aside(self, element: Element, *, is_admonition: bool) -> None:
        """Read a sidebar. Its headings do not apply to the text after it."""
        level, floor, anchor, was_admonition = self._level, self._floor, self._anchor, self._in_admonition
        self._floor, self._in_admonition = level, is_admonition
        self._children(element)
        self._flush()
        self._flush_label()
        self._in_admonition = was_admonition
        self._return_to(level, floor, anchor)

    def _return_to(self, level: int, floor: int, anchor: str | None) -> None:
        if self._level > level:
            self._closing = level + 1
        self._level, self._floor, self._anchor = level, floor, anchor

    def _definitions(self, element: Element) -> None:
        """Read a definition list, with each term as the heading of its description."""
        level, floor, anchor = self._level, self._floor, self._anchor
        as_labels = bool(self._marker) or not _FIELD_LISTS.isdisjoint(classes_of(element))
        terms: list[Element] = []
        self._write(element.text)
        for child in _entries(element):
            if child.tag == "dt":
                self._flush()
                terms.append(child)
            elif terms and not any(text.strip() for text in child.itertext()) and not text_of(child):
                pass  # An empty description: its term shares the next one.
            else:
                self._terms(terms, level + 1, as_labels=as_labels)
                terms = []
                self._visit(child)
            self._write(child.tail)
        self._flush()
        self._return_to(level, floor, anchor)
        for term in terms:
            self._visit(term)

    def _terms(self, terms: list[Element], level: int, *, as_labels: bool) -> None:
        text = ", ".join(filter(None, map(text_of, terms)))
        if as_labels:
            self._set_label(text)
        elif text:
            self._floor = level
            self._nearest_id = self._nearest_id or self._anchor
            self._heading(text, level, terms[0])


def _entries(element: Element) -> list[Element]:
    """Return the children of a definition list, looking through the `div` that may wrap each pair."""
    entries: list[Element] = []
    for child in element:
        wraps = child.tag == "div" and child.find("dt") is not None
        bare = not (child.text or "").strip() and not (child.tail or "").strip()
        entries += list(child) if wraps and bare else [child]
    return entries


def _own_anchor(heading: Element) -> str | None:
    for element in heading.iter():
        name = element.get("id") or (element.get("name") if element.tag == "a" else None)
        if name and "indexterm" not in classes_of(element):
            return name
    return None


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?\d{1,9}", text) else default
