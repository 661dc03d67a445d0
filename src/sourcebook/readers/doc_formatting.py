"""The fonts, styles and list numbers of a Word 97-2003 file, by the structures of Microsoft's [MS-DOC]."""

import re
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from sourcebook.readers.glyphs import POSITION_CODES, Font
from sourcebook.readers.list_numbers import LEVELS, Level, NumberedList
from sourcebook.readers.office_nodes import Role, StoredParagraph, ruby_base

_Properties = dict[int, int]
"""Values by the code of their property."""

_WORD_97 = 0xC1
_PAGE = 512
# Where the file's header gives the place of each table.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _FONTS = 0xA2, 0xFA, 0x102, 0x112
_PIECES, _LISTS, _LIST_USES = 0x1A2, 0x2E2, 0x2EA
# The codes of properties.
_STRUCK, _TWICE_STRUCK, _HIDDEN, _DELETED = 0x0837, 0x2A53, 0x083C, 0x0800
_POSITION, _FACE, _SYMBOL, _CHARACTER_STYLE = 0x2A48, 0x4A4F, 0x6A09, 0x4A30
_PARAGRAPH_STYLE, _LIST_DEPTH, _LIST, _TABLE_LAYOUT = 0x4600, 0x260A, 0x460B, 0xD608
_AS_STYLE, _UNLIKE_STYLE = 0x80, 0x81
_VALUE_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
_NUMBER_FORMATS = {
    **dict(enumerate(("decimal", "upperRoman", "lowerRoman", "upperLetter", "lowerLetter"))),
    22: "decimalZero",
    23: "bullet",
    255: "none",
}
_FIELD_START, _FIELD_RESULT, _FIELD_END = "\x13", "\x14", "\x15"
_PARAGRAPH_ENDS = ("\r", "\x07", "\x0c")
_TOKEN = re.compile(r"[\x00-\x1f]|[^\x00-\x1f]+")
_CONTROLS = {"\t": "\t", "\x0b": "\n", "\x1e": "-"}


@dataclass(frozen=True, slots=True)
class _Style:
    name: str
    properties: _Properties


def paragraphs(stream: Callable[[str], bytes]) -> Iterator[StoredParagraph]:
    """Yield every paragraph of the file whose streams `stream` returns, in the order stored."""
    file = _File(stream)
    parsed, runs = "", []
    fields: list[str | None] = []  # The instruction so far of each open field, or None within its result.
    for token, own, paragraph in file.tokens():
        properties = file.resolved(own, paragraph)
        if token == _FIELD_START:
            fields.append("")
        elif token in (_FIELD_RESULT, _FIELD_END) and fields:
            runs.append((ruby_base(fields.pop() or ""), file.font(properties)))
            fields += [None] * (token == _FIELD_RESULT)
        elif token in _PARAGRAPH_ENDS:
            yield StoredParagraph(parsed, runs, None if own.get(_DELETED) else file.role(properties))
            parsed, runs = "", []
        elif fields and fields[-1] is not None:
            fields[-1] += token
        elif not (any(fields) or own.get(_HIDDEN, 0) & 1 or own.get(_DELETED, 0) & 1):
            text = _CONTROLS.get(token, "") if token < " " else token
            parsed += text
            if not properties.get(_HIDDEN):
                runs.append(
                    (chr(own[_SYMBOL] >> 16) * len(text) if _SYMBOL in own else text, file.font(properties))
                )


class _File:
    def __init__(self, stream: Callable[[str], bytes]) -> None:
        self._text = stream("WordDocument")
        if _number(self._text, 2) < _WORD_97:
            raise ValueError("older than Word 97")
        self._tables = stream("1Table" if _number(self._text, 0x0A) & 0x200 else "0Table")
        self._fonts = dict(enumerate(_fonts(self._table(_FONTS))))
        self._styles = _styles(self._table(_STYLES))
        # The levels of the lists follow their table, outside its stated size.
        lists, uses = self._tables[_number(self._text, _LISTS, 4) :], self._table(_LIST_USES)
        self._lists = _lists(lists, uses) if uses and self._table(_LISTS) else {}

    def _table(self, entry: int) -> bytes:
        start, size = struct.unpack_from("<II", self._text, entry)
        return self._tables[start : start + size]

    def tokens(self) -> Iterator[tuple[str, _Properties, _Properties]]:
        """Yield each control character or stretch of text, with its own and its paragraph's properties."""
        character_starts, characters = self._ranges(_CHARACTER_PAGES)
        paragraph_starts, paragraphs = self._ranges(_PARAGRAPH_PAGES)
        edges = sorted({*character_starts, *paragraph_starts})
        for start, end, encoding in _pieces(self._table(_PIECES)):
            inner = edges[bisect_right(edges, start) : bisect_right(edges, end - 1)]
            for first, last in pairwise([start, *inner, end]):
                own = characters[bisect_right(character_starts, first) - 1]
                paragraph = paragraphs[bisect_right(paragraph_starts, first) - 1]
                for token in _TOKEN.findall(self._text[first:last].decode(encoding, "replace")):
                    yield token, own, paragraph

    def _ranges(self, entry: int) -> tuple[list[int], list[_Properties]]:
        """Return the offset at which each run or paragraph starts, and its properties."""
        index = self._table(entry)
        starts: list[int] = []
        found = []
        for (number,) in struct.iter_unpack("<I", index[(len(index) + 4) // 2 :]):
            offset = (number & 0x3FFFFF) * _PAGE
            page = self._text[offset : offset + _PAGE]
            count = page[-1]
            starts += struct.unpack_from(f"<{count}I", page)
            for item in range(count):
                if entry == _CHARACTER_PAGES:
                    at = 2 * page[4 * (count + 1) + item]
                    found.append(_properties(page[at + 1 : at + 1 + page[at]]) if at else {})
                else:
                    at = 2 * page[4 * (count + 1) + 13 * item]
                    start, size = (at + 1, 2 * page[at] - 1) if page[at] else (at + 2, 2 * page[at + 1])
                    style = {_PARAGRAPH_STYLE: _number(page, start)}
                    found.append(style | _properties(page[start + 2 : start + size]) if at else {})
        return starts, found

    def resolved(self, own: _Properties, paragraph: _Properties) -> _Properties:
        """Return a run's properties with those of its paragraph and of their styles."""
        styles = (paragraph.get(_PARAGRAPH_STYLE, 0), own.get(_CHARACTER_STYLE, -1))
        layers = [self._styles[style].properties for style in styles if style in self._styles]
        return _merged(*layers, paragraph, own)

    def font(self, properties: _Properties) -> Font:
        face = properties.get(_SYMBOL, properties.get(_FACE, -1)) & 0xFFFF
        is_struck = bool(properties.get(_STRUCK) or properties.get(_TWICE_STRUCK))
        return Font(
            self._fonts.get(face, ""), is_struck, POSITION_CODES.get(properties.get(_POSITION), "baseline")
        )

    def role(self, properties: _Properties) -> Role:
        style = self._styles.get(properties.get(_PARAGRAPH_STYLE, 0))
        numbered, depth = self._lists.get(properties.get(_LIST, 0)), properties.get(_LIST_DEPTH, 0)
        return Role.of(style.name if style else "", numbered.next_label(depth) if numbered else "", depth)


def _number(data: bytes, at: int, size: int = 2) -> int:
    return int(struct.unpack_from("<H" if size == 2 else "<I", data, at)[0])


def _string(data: bytes, at: int) -> tuple[str, int]:
    """Return the text that follows its length at `at`, and the offset after it."""
    end = at + 2 + 2 * _number(data, at)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


def _properties(data: bytes) -> _Properties:
    found, at = {}, 0
    while at + 3 <= len(data):
        code = _number(data, at)
        size = _VALUE_SIZES[code >> 13] or 1 + (
            _number(data, at + 2) if code == _TABLE_LAYOUT else data[at + 2]
        )
        found[code] = int.from_bytes(data[at + 2 : at + 2 + min(size, 4)], "little")
        at += 2 + size
    return found


def _merged(*layers: _Properties) -> _Properties:
    merged: _Properties = {}
    for layer in layers:
        for code, value in layer.items():
            is_relative = code in (_STRUCK, _TWICE_STRUCK, _HIDDEN) and value in (_AS_STYLE, _UNLIKE_STYLE)
            merged[code] = merged.get(code, 0) ^ (value == _UNLIKE_STYLE) if is_relative else value
    return merged


def _pieces(table: bytes) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and encoding of each piece of the text."""
    at = 0
    while table[at] == 1:
        at += 3 + _number(table, at + 1)
    count = (_number(table, at + 1, 4) - 4) // 12
    for item, (first, last) in enumerate(pairwise(struct.unpack_from(f"<{count + 1}I", table, at + 5))):
        place = _number(table, at + 5 + 4 * (count + 1) + 8 * item + 2, 4)
        if place & 0x40000000:
            start = (place & 0x3FFFFFFF) // 2
            yield start, start + last - first, "cp1252"
        else:
            yield place, place + 2 * (last - first), "utf-16-le"


def _fonts(table: bytes) -> Iterator[str]:
    at = 4
    while at < len(table):
        yield table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "replace").partition("\0")[0]
        at += 1 + table[at]


def _styles(table: bytes) -> dict[int, _Style]:
    """Return the paragraph and character styles by number, each with what it inherits."""
    own: dict[int, tuple[int, _Style]] = {}
    at = 2 + _number(table, 0)
    for number in range(_number(table, 2)):
        size = _number(table, at)
        entry, at = table[at + 2 : at + 2 + size], at + 2 + size + size % 2
        if entry and (kind := entry[2] & 0xF) in (1, 2):
            name, inner = _string(entry, _number(table, 4))
            inner += 2
            properties: _Properties = {}
            for skipped in (2, 0) if kind == 1 else (0,):  # A paragraph's properties start with its style.
                size = _number(entry, inner)
                properties |= _properties(entry[inner + 2 + skipped : inner + 2 + size])
                inner += 2 + size + size % 2
            own[number] = _number(entry, 2) >> 4, _Style(name.lower().partition(",")[0], properties)
    styles = {}
    for number, (base, style) in own.items():
        lineage, parent = {number: style.properties}, base
        while parent in own and parent not in lineage:
            lineage[parent] = own[parent][1].properties
            parent = own[parent][0]
        styles[number] = replace(style, properties=_merged(*reversed(lineage.values())))
    return styles


def _lists(table: bytes, uses: bytes) -> dict[int, NumberedList]:
    """Return the lists by the number that paragraphs know them by."""
    definitions = {}
    at = 2 + 28 * _number(table, 0)
    for entry in range(2, at, 28):
        levels = {}
        for depth in range(1 if table[entry + 26] & 1 else LEVELS):
            levels[depth], at = _level(table, at)
        definitions[_number(table, entry, 4)] = NumberedList(levels)
    lists = {}
    at = 4 + 16 * _number(uses, 0, 4)
    for number, entry in enumerate(range(4, at, 16), 1):
        shared = definitions.get(_number(uses, entry, 4), NumberedList({}))
        used = lists[number] = NumberedList(dict(shared.levels), shared.counts)
        at += 4
        for _ in range(uses[entry + 12]):
            start, flags = struct.unpack_from("<II", uses, at)
            depth, restarts, has_rule, at = flags & 0xF, flags & 0x10, flags & 0x20, at + 8
            if has_rule:
                used.levels[depth], at = _level(uses, at)
            elif restarts and depth in used.levels:
                used.levels[depth] = replace(used.levels[depth], start=start)
            if restarts:
                used.restarts.add(depth)
    return lists


def _level(data: bytes, at: int) -> tuple[Level, int]:
    text, end = _string(data, at + 28 + data[at + 24] + data[at + 25])
    pattern = "".join(f"%{ord(c) + 1}" if ord(c) < LEVELS else c for c in text)
    number_format = _NUMBER_FORMATS.get(data[at + 4], "decimal")
    return Level(_number(data, at, 4), number_format, pattern, all_decimal=bool(data[at + 5] & 4)), end
