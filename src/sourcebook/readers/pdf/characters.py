"""Asks PDFium about the characters of a page: what they are, where they stand and how they look."""

import ctypes
import math
import re
from collections.abc import Sequence
from functools import lru_cache

import pypdfium2 as pdfium
from pypdfium2 import raw

from sourcebook.readers.pdf.native import address_of, by_address, results
from sourcebook.readers.positioned_text import Style, turned

SLANTED = 4
"""The direction of text that follows no edge of the page; 0 to 3 are quarter turns anticlockwise."""

Extent = tuple[float, float, float, float]
"""Left, right, top and bottom, on the page turned to make the text upright."""

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|cmb\d|sfbx|sfsx|[-.]bd?$", re.IGNORECASE)
_ITALIC = re.compile(r"ital|oblique|cmti|sfti|-it$", re.IGNORECASE)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|typewriter|cmtt|sftt|nimbusmon", re.IGNORECASE)
_FIXED_PITCH_FLAG = 1
_FORCE_BOLD_FLAG = 1 << 18

_loose_box = by_address(raw.FPDFText_GetLooseCharBox)
_text_matrix = by_address(raw.FPDFText_GetMatrix)
_font_info = by_address(raw.FPDFText_GetFontInfo)
_origin = by_address(raw.FPDFText_GetCharOrigin)
_font_size = by_address(raw.FPDFText_GetFontSize)


class Characters:
    """The text of a page. Every index is a position in `text`."""

    def __init__(self, source: pdfium.PdfPage) -> None:
        self._handle = source.get_textpage()
        self._raw = self._handle.raw
        self._left, bottom, right, self._top = source.get_bbox()
        self.width, self.height = right - self._left, self._top - bottom
        count = self._handle.count_chars()
        self.text: str = self._handle.get_text_range() if count > 0 else ""
        if len(self.text) != count:
            codes = (raw.FPDFText_GetUnicode(self._raw, index) for index in range(count))
            self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        self._indexes: Sequence[int] = range(count)
        self._address = address_of(self._raw)
        self._rect, (self._rect_address, *_) = results("f", 4)
        self._matrix, (self._matrix_address, *_) = results("f", 6)
        self._point, self._point_slots = results("d", 2)
        self._font, self._flags = ctypes.create_string_buffer(256), ctypes.c_int()
        self._font_room = ctypes.addressof(self._font), len(self._font), ctypes.addressof(self._flags)
        self._colour = [ctypes.c_uint() for _ in range(4)]

    def close(self) -> None:
        self._handle.close()

    def rearrange(self, order: list[int | None]) -> None:
        """Keep only the characters at these indexes, in this order. None adds a space."""
        self.text = "".join(" " if at is None else self.text[at] for at in order)
        self._indexes = [self._indexes[at or 0] for at in order]

    def extent(self, index: int, direction: int) -> Extent:
        """Return the room that a character takes, whose height depends on the font and not on the letter."""
        _loose_box(self._address, self._indexes[index], self._rect_address)
        left, top, right, bottom = self._rect
        left, right, top, bottom = left - self._left, right - self._left, self._top - top, self._top - bottom
        if direction:
            left, top, right, bottom = turned((left, top, right, bottom), direction, self.width, self.height)
        return left, right, top, bottom

    def baseline(self, index: int, direction: int) -> float:
        _origin(self._address, self._indexes[index], *self._point_slots)
        x, y = self._point[0] - self._left, self._top - self._point[1]
        return turned((x, y, x, y), direction, self.width, self.height)[1] if direction else y

    def face(self, index: int) -> tuple[int, Style]:
        """Return the direction and style of a character."""
        _text_matrix(self._address, self._indexes[index], self._matrix_address)
        a, b, c, d, _, _ = self._matrix
        nominal = _font_size(self._address, self._indexes[index])
        quarters = math.atan2(b, a) / (math.pi / 2) + (2 if nominal < 0 else 0)
        direction = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else SLANTED
        size = abs(nominal) * math.hypot(c, d)
        if not 2 <= size < math.inf:  # Type 3 fonts carry their scale in the glyphs.
            _, _, top, bottom = self.extent(index, direction)
            size = max(bottom - top, 2)
        return direction, _style(*self.font(index), round(size, 1))

    def font(self, index: int) -> tuple[str, int]:
        """Return the name and flags of a character's font."""
        named = _font_info(self._address, self._indexes[index], *self._font_room)
        return (self._font.value.decode("latin-1"), self._flags.value) if named else ("", 0)

    def lightness(self, index: int) -> float:
        """Return how light a character is on white paper, from 0 for black to 1."""
        raw.FPDFText_GetFillColor(self._raw, self._indexes[index], *self._colour)
        red, green, blue, opacity = (part.value / 255 for part in self._colour)
        return 1 - opacity * (1 - 0.3 * red - 0.59 * green - 0.11 * blue)

    def is_invisible(self, index: int) -> bool:
        """Return whether a character is not drawn, like the text that a scanner lays over its picture."""
        owner = raw.FPDFText_GetTextObject(self._raw, self._indexes[index])
        return bool(raw.FPDFTextObj_GetTextRenderMode(owner) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


@lru_cache(maxsize=1024)
def _style(font: str, flags: int, size: float) -> Style:
    bold = bool(_BOLD.search(font) or flags & _FORCE_BOLD_FLAG)
    mono = bool(_MONO.search(font) or flags & _FIXED_PITCH_FLAG)
    return Style(size, bold, bool(_ITALIC.search(font)), mono)
