"""The text layer of a PDF page, as runs.

PDFium is asked about the two ends of each word, never about every character, which keeps this fast.
"""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from sourcebook.readers.positioned_text import (
    CURRENCIES,
    NUMBER,
    PageText,
    Style,
    TextRun,
    reads_leftward,
    turned,
)
from sourcebook.records import Box

WORD_GAP = 0.8
FIGURE_GAP = 0.45
WIDE_SPACE = 0.4
RAISED = 0.55
SUPERSCRIPT = 0.2
SLANTED = 4
"""The direction of text that follows no edge of the page; 0 to 3 are quarter turns anticlockwise."""

_Word = tuple[int, int, str]
"""The indexes of a word's first and last characters, and its text."""

_Extent = tuple[float, float, float, float]

_Seam = tuple[int, float, float]
"""A wide space in a run: the index of the word after it, and its left and right edges."""

_WORD = re.compile("[^\\s\x02\ufffe]+[\x02\ufffe]?")
_FIGURE = re.compile(r"\d[-−\d,.]*\d")
_LEADER = re.compile(r"(?:[.·] ?){5,}|(?:… ?){3,}|_{4,}")
_SPACED_SIGN = re.compile(rf"(?<=[{CURRENCIES}]) (?=[\d(—–-])|(?<=[\d)—–]) (?=%|\)(?:$|%))")
_SYMBOL_BULLET = re.compile("^[\ue000-\uf8ff](?= |$)")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|cmb\d|sfbx|sfsx|[-.]bd?$", re.IGNORECASE)
_ITALIC = re.compile(r"ital|oblique|cmti|sfti|-it$", re.IGNORECASE)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|typewriter|cmtt|sftt|nimbusmon", re.IGNORECASE)
_FIXED_PITCH_FLAG = 1
_FORCE_BOLD_FLAG = 1 << 18
# PDFium marks a hyphen at the end of a line with U+0002 or U+FFFE.
_REPAIRS = (
    dict.fromkeys([*range(32), *range(0x7F, 0xA0), 0x200B, 0xFEFF, 0xFFFF], "")
    | {0x02: "-", 0xFFFE: "-"}
    | dict.fromkeys([0xF078, 0xF0FD, 0xF0FE], "☒")  # The tick boxes of Wingdings.
    | {0xF0A8: "☐"}
    | {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
)


def read_page(source: pdfium.PdfPage, number: int) -> PageText:
    """Return every word that a page draws. Dot leaders and fill-in rules are left out."""
    layer = _Layer(source)
    try:
        found = list(layer.runs())
    finally:
        layer.handle.close()
    weights: Counter[int] = Counter()
    for direction, run, _ in found:
        weights[direction] += len(run.text) * (direction != SLANTED)
    shown = source.get_rotation() // 90
    main = max(sorted(range(4), key=lambda direction: direction != shown), key=weights.__getitem__)
    width, height = (layer.height, layer.width) if main % 2 else (layer.width, layer.height)
    runs = [run for direction, run, _ in found if direction == main]
    asides = [
        (run.text, turned(box, main, layer.width, layer.height))
        for direction, run, box in found
        if direction != main
    ]
    return PageText(number, width, height, runs, asides, (shown - main) % 4, layer.has_leaders)


@lru_cache(maxsize=1024)
def _style(font: bytes, flags: int, size: float) -> Style:
    name = font.decode("latin-1")
    bold = bool(_BOLD.search(name) or flags & _FORCE_BOLD_FLAG)
    mono = bool(_MONO.search(name) or flags & _FIXED_PITCH_FLAG)
    return Style(size, bold, bool(_ITALIC.search(name)), mono)


def _characters(handle: pdfium.PdfTextPage) -> str:
    """Return the page's text with one character for each of PDFium's indexes."""
    count = handle.count_chars()
    text: str = handle.get_text_range() if count > 0 else ""
    if len(text) == count:
        return text
    return "".join(chr(min(raw.FPDFText_GetUnicode(handle.raw, index), 0x10FFFF)) for index in range(count))


def _clean(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _SYMBOL_BULLET.sub("•", text.translate(_REPAIRS)).strip()
    return _SPACED_SIGN.sub("", text)


def _pieces(run: TextRun, words: list[_Word], seams: list[_Seam]) -> tuple[TextRun, ...]:
    return tuple(
        TextRun(text, left, right, run.baseline, run.style, start)
        for (start, _, left), (end, right, _) in pairwise(seams)
        if (text := _clean(" ".join(word for _, _, word in words[start:end])))
    )


class _Layer:
    def __init__(self, source: pdfium.PdfPage) -> None:
        self.handle = source.get_textpage()
        self._raw = self.handle.raw
        self._left, bottom, right, self._top = source.get_bbox()
        self.width, self.height = right - self._left, self._top - bottom
        self._text, leaders = _LEADER.subn(lambda dots: " " * len(dots[0]), _characters(self.handle))
        self.has_leaders = leaders > 0
        self._rect, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._font, self._flags = ctypes.create_string_buffer(256), ctypes.c_int()

    def runs(self) -> Iterator[tuple[int, TextRun, Box]]:
        """Yield each run in drawing order, with its direction and its box on the unturned page."""
        words = [(found.start(), found.end() - 1, found[0]) for found in _WORD.finditer(self._text)]
        start = 0
        while start < len(words):
            direction, style = self._face(words[start][0])
            end, left, right, seams = self._reach(words, start, direction, style.size)
            taken = words[start:end] = [self._powered(word, direction, style) for word in words[start:end]]
            # A marker or a bold lead-in must not decide the style, so the middle and the end are asked too.
            samples = sorted({taken[0][0], taken[len(taken) // 2][0], taken[-1][0]})
            if text := _clean(" ".join(word for _, _, word in taken)):
                style, index = self._shared_style(samples, style)
                run = TextRun(text, left, right, self._baseline(index, direction), style, start)
                if seams and not style.mono:
                    run.pieces = _pieces(run, words, [(start, left, left), *seams, (end, right, right)])
                size = (self.height, self.width) if direction % 2 else (self.width, self.height)
                yield direction, run, turned(run.box, -direction, *size)
            start = end

    def _reach(
        self, words: list[_Word], start: int, direction: int, size: float
    ) -> tuple[int, float, float, list[_Seam]]:
        """Return where the run that opens at a word ends, its left and right edges, and its wide spaces."""
        seams: list[_Seam] = []
        left, right, top, bottom = self._measure(words, start, direction, size)
        leftward = reads_leftward(words[start][2])
        end = start
        while (end := end + 1) < len(words):
            word_left, word_right, word_top, word_bottom = self._measure(words, end, direction, size)
            word = words[end][2]
            gap = (word_left - right) / size
            leftward = leftward or (gap < 0 and reads_leftward(word))
            if leftward:
                gap = max(gap, (left - word_right) / size, 0)
            shifted = min(abs(word_bottom - bottom), abs(word_top - top)) > RAISED * size
            if shifted or not -RAISED < gap < WORD_GAP:
                break
            before = words[end - 1][2]
            opens_cell = word in CURRENCIES or (gap > FIGURE_GAP and NUMBER.fullmatch(word))
            if opens_cell and before[-1] not in ",." and NUMBER.fullmatch(before.replace("%", "0%")):
                break
            if gap > WIDE_SPACE and not leftward:
                seams.append((end, right, word_left))
            left, right = min(left, word_left), max(right, word_right)
            top, bottom = word_top, word_bottom
        return end, left, right, seams

    def _measure(self, words: list[_Word], at: int, direction: int, size: float) -> _Extent:
        """Return the extent of a word, first splitting it at any wide gap that PDFium missed."""
        first, last, word = words[at]
        extent = self._extent(first, last, direction)
        if extent[1] - extent[0] < size * (len(word) + 1) or not word.isascii():
            return extent
        edges = [self._extent(index, index, direction) for index in range(first, last + 1)]
        for cut, (before, after) in enumerate(pairwise(edges), 1):
            if after[0] - before[1] > WORD_GAP * size:
                words[at : at + 1] = [(first, first + cut - 1, word[:cut]), (first + cut, last, word[cut:])]
                return self._extent(first, first + cut - 1, direction)
        return extent

    def _powered(self, word: _Word, direction: int, style: Style) -> _Word:
        """Insert `^` before superscript digits that follow a digit, so that ten cubed is not read as 103."""
        first, last, text = word
        figure = None if text.isalpha() else _FIGURE.search(text)
        if not figure or direction == SLANTED:
            return word
        floor = self._baseline(first + figure.start(), direction) - SUPERSCRIPT * style.size
        if self._baseline(first + figure.end() - 1, direction) >= floor:
            return word
        cut = next(at for at in range(*figure.span()) if self._baseline(first + at, direction) < floor)
        return first, last, f"{text[:cut]}^{text[cut:]}"

    def _extent(self, first: int, last: int, direction: int) -> _Extent:
        """Return the left, right, top and bottom of a word, on the page turned to make the word upright."""
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._raw, first, rect)
        left, right, top, bottom = rect.left, rect.right, rect.top, rect.bottom
        if last != first:
            raw.FPDFText_GetLooseCharBox(self._raw, last, rect)
            left, right = min(left, rect.left), max(right, rect.right)
            if direction:
                top, bottom = max(top, rect.top), min(bottom, rect.bottom)
        box = (left - self._left, self._top - top, right - self._left, self._top - bottom)
        if direction:
            box = turned(box, direction, self.width, self.height)
        return box[0], box[2], box[1], box[3]

    def _baseline(self, index: int, direction: int) -> float:
        raw.FPDFText_GetCharOrigin(self._raw, index, self._x, self._y)
        x, y = self._x.value - self._left, self._top - self._y.value
        return turned((x, y, x, y), direction, self.width, self.height)[1]

    def _face(self, index: int) -> tuple[int, Style]:
        """Return the direction and style of one character."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._raw, index, matrix)
        nominal = raw.FPDFText_GetFontSize(self._raw, index)
        quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2) + (2 if nominal < 0 else 0)
        direction = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else SLANTED
        size = abs(nominal) * math.hypot(matrix.c, matrix.d)
        if not 2 <= size < math.inf:  # Type 3 fonts carry their scale in the glyphs.
            _, _, top, bottom = self._extent(index, index, direction)
            size = max(bottom - top, 2)
        named = raw.FPDFText_GetFontInfo(self._raw, index, self._font, len(self._font), self._flags)
        font, flags = (self._font.value, self._flags.value) if named else (b"", 0)
        return direction, _style(font, flags, round(size, 1))

    def _shared_style(self, samples: list[int], opening: Style) -> tuple[Style, int]:
        """Return the style common to some characters, and the one among them of the usual size."""
        styles = [opening, *(self._face(index)[1] for index in samples[1:])]
        if all(style is opening for style in styles):
            return opening, samples[0]
        sized = sorted(zip((style.size for style in styles), samples, strict=True))
        size, index = sized[len(sized) // 2]
        worded = [
            style
            for style, at in zip(styles, samples, strict=True)
            if self._text[at].isalnum() and style.size >= 0.8 * size
        ] or styles
        bold, italic = all(style.bold for style in worded), all(style.italic for style in worded)
        return Style(size, bold, italic, all(style.mono for style in styles)), index
