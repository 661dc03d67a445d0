"""The character formatting of a PowerPoint 97-2003 file, by the structures of Microsoft's [MS-PPT].

The format has no way to strike text out.
"""

import re
import struct
from collections.abc import Iterator

from sourcebook.readers.glyphs import Font, position_of, with_symbols
from sourcebook.readers.office_nodes import StoredParagraph

_EMBEDDED_FILE, _SHAPE_OPTIONS, _EXTENSION = 0x0FC3, 0xF122, 0x138B
_IS_TABLE = b"\x9f\x03\x01\x00"
_IS_NUMBERED = re.compile(rb"(?s)\0\0\xac\x0f.*?\0\0(?:\0\x03|\x80\x03..)\x01\0")
_FONT, _TEXT_HEADER, _TEXT_STYLE = 0x0FB7, 0x0F9F, 0x0FA1
_TEXT_ENCODINGS = {0x0FA0: "utf-16-le", 0x0FA8: "latin-1"}
_CONTAINER = 0xF

# A mask says which fields follow it. These are the bits and layout of each field, in the order stored.
_TAB_STOPS = 0x100000
_PARAGRAPH_FIELDS = {
    **dict.fromkeys((0xF, 0x80, 0x10, 0x40), "H"),
    0x20: "I",
    **dict.fromkeys((0x800, 0x1000, 0x2000, 0x4000, 0x100, 0x400, 0x8000), "H"),
    **dict.fromkeys((_TAB_STOPS, 0x10000, 0xE0000, 0x200000), "H"),
}
_FLAGS, _FACE, _SYMBOL_FACE, _SHIFT = 0xFFFF, 0x10000, 0x800000, 0x80000
_CHARACTER_FIELDS = {
    **dict.fromkeys((_FLAGS, _FACE, 0x200000, 0x400000, _SYMBOL_FACE, 0x20000), "H"),
    0x40000: "I",
    _SHIFT: "h",
}


def records(stream: bytes) -> list[tuple[int, bytes]]:
    """Return the type and content of each record that is not a container of others."""
    found, at = [], 0
    while at + 8 <= len(stream):
        version, kind, size = struct.unpack_from("<HHI", stream, at)
        at += 8
        if version & 0xF != _CONTAINER:
            found.append((kind, stream[at : at + size]))
            at += size
    return found


def has_embedded_file(found: list[tuple[int, bytes]]) -> bool:
    return any(kind == _EMBEDDED_FILE for kind, _ in found)


def has_numbered_list(found: list[tuple[int, bytes]]) -> bool:
    return any(kind == _EXTENSION and _IS_NUMBERED.match(content) for kind, content in found)


def count_tables(found: list[tuple[int, bytes]]) -> int:
    return sum(kind == _SHAPE_OPTIONS and content.startswith(_IS_TABLE) for kind, content in found)


def paragraphs(found: list[tuple[int, bytes]]) -> Iterator[StoredParagraph]:
    names = (content[:64].decode("utf-16-le", "replace") for kind, content in found if kind == _FONT)
    fonts = dict(enumerate(name.partition("\0")[0] for name in names))
    text = ""
    for kind, content in found:
        if kind == _TEXT_HEADER:
            text = ""
        elif kind in _TEXT_ENCODINGS:
            text = content.decode(_TEXT_ENCODINGS[kind], "replace")
        elif kind == _TEXT_STYLE and text:
            runs: list[list[tuple[str, Font]]] = [[]]
            for words, font in _runs(text, content, fonts):
                first, *later = words.split("\r")
                runs[-1].append((first, font))
                runs += ([(line, font)] for line in later)
            yield from map(StoredParagraph, text.split("\r"), runs)


def _runs(text: str, style: bytes, fonts: dict[int, str]) -> Iterator[tuple[str, Font]]:
    units = text.encode("utf-16-le")
    at = covered = 0
    while 2 * covered <= len(units):
        covered += struct.unpack_from("<I", style, at)[0]
        _, at = _fields(style, at + 6, _PARAGRAPH_FIELDS)
    while units:
        size = 2 * struct.unpack_from("<I", style, at)[0]
        fields, at = _fields(style, at + 4, _CHARACTER_FIELDS)
        words, units = units[:size].decode("utf-16-le", "replace"), units[size:]
        face, symbols = (fonts.get(fields.get(bits, -1), "") for bits in (_FACE, _SYMBOL_FACE))
        yield with_symbols(words, symbols), Font(face, position=position_of(fields.get(_SHIFT, 0)))


def _fields(style: bytes, at: int, layouts: dict[int, str]) -> tuple[dict[int, int], int]:
    """Return the fields at `at` by their bits, with the mask under 0, and the offset after them."""
    fields = {0: struct.unpack_from("<I", style, at)[0]}
    at += 4
    for bits, layout in layouts.items():
        if fields[0] & bits:
            (fields[bits],) = struct.unpack_from(f"<{layout}", style, at)
            at += struct.calcsize(f"<{layout}") + (4 * fields[bits] if bits == _TAB_STOPS else 0)
    return fields, at
