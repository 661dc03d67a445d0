"""The text layer of a PDF page, as runs.

PDFium is asked about the two ends of each word, and about every character only where those show a change
of font or baseline. That keeps this fast.
"""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium

from sourcebook.readers import glyphs
from sourcebook.readers.pdf import annotations, right_to_left, ruby
from sourcebook.readers.pdf.asides import Aside, add_level_runs, stand_up_headers
from sourcebook.readers.pdf.characters import SLANTED, Characters, Extent
from sourcebook.readers.pdf.drawing import Shapes
from sourcebook.readers.pdf.spelling import Word, clean, spell, strikes_through
from sourcebook.readers.positioned_text import (
    CURRENCIES,
    NUMBER,
    RIGHT_TO_LEFT,
    SMALLER,
    PageText,
    Rule,
    Style,
    TextRun,
    turned,
)

WORD_GAP = 0.8
FIGURE_GAP = 0.45
WIDE_SPACE = 0.4
RAISED = 0.55
SAME_FONT = 0.01
OTHER_SIZE = 2.2
AS_SHOWN = 3
"""Text counts this many times if it is upright as the page is shown, when finding which way up that is."""

_WORD = re.compile("[^\\s\x02\ufffe]+[\x02\ufffe]?")
_INNER_EDGE = re.compile(r"(?<=.)(?:\w(?=\W)|\d(?=\D)|(?<=[\W\d])[^\W\d](?=.)|[\uf020-\uf0ff])")
"""The places inside a word where a superscript or a symbol is likely."""
_LEADER = re.compile(r"(?:[.·] ?){5,}|(?:… ?){3,}|_{4,}")


class _Found(NamedTuple):
    direction: int
    run: TextRun
    words: list[Word]


def read_page(source: pdfium.PdfPage, number: int, shapes: Shapes) -> PageText:
    """Return every word that a page draws. Dot leaders and fill-in rules are left out."""
    with closing(Characters(source)) as characters:
        layer = _Layer(characters, shapes)
        found = list(layer.runs())
        shown = source.get_rotation() // 90
        weights: Counter[int] = Counter({shown: 0})
        for direction, run, _ in found:
            weights[direction] += len(run.text) * (AS_SHOWN if direction == shown else direction != SLANTED)
        main = max(weights, key=weights.__getitem__)
        width, height = _size(shapes, main)
        page = PageText(number, width, height, [], turns=(shown - main) % 4, has_leaders=layer.has_leaders)
        page.drawing = shapes.upright(main)
        page.recognised = bool(found) and characters.is_invisible(found[len(found) // 2].words[0].start)
        level = [one for one in found if one.direction == main]
        runs = [one.run for one in level]
        struck = strikes_through(runs, page.drawing.across, annotations.strikes(source, page))
        for at, strikes in struck.items():
            runs[at].text, runs[at].pieces = layer.text_of(level[at].words, runs[at], main, strikes), ()
        lightness = [characters.lightness(one.words[0].start) for one in level]
    add_level_runs(page, runs, lightness)
    sideways = [
        Aside(run, turned(run.box, main - direction, *_size(shapes, direction)), _turn(direction, main))
        for direction, run, _ in found
        if direction != main
    ]
    stand_up_headers(page, sideways)
    return page


def _size(shapes: Shapes, turns: int) -> tuple[float, float]:
    return (shapes.height, shapes.width) if turns % 2 else (shapes.width, shapes.height)


def _turn(direction: int, main: int) -> int:
    return direction if direction == SLANTED else (direction - main) % 4


class _Layer:
    def __init__(self, characters: Characters, shapes: Shapes) -> None:
        self._characters, self._shapes = characters, shapes
        if ruby.PHONETIC.search(characters.text):
            ruby.drop_ruby(characters)
        self._mixed = bool(RIGHT_TO_LEFT.search(characters.text))
        if self._mixed:
            right_to_left.arrange_as_shown(characters)
        self._leftward = self._mixed and right_to_left.leads(characters.text)
        self._text, leaders = _LEADER.subn(lambda dots: " " * len(dots[0]), characters.text)
        self.has_leaders = leaders > 0

    def runs(self) -> Iterator[_Found]:
        """Yield each run in drawing order."""
        words = [Word(*found.span()) for found in _WORD.finditer(self._text)]
        start = 0
        while start < len(words):
            direction, style = self._characters.face(words[start].start)
            end, seams = self._reach(words, start, direction, style.size)
            taken = words[start:end]
            style, index = (
                (style, taken[0].start) if direction == SLANTED else self._shared_style(taken, style)
            )
            left, right = min(word.left for word in taken), max(word.right for word in taken)
            run = TextRun("", left, right, self._characters.baseline(index, direction), style, start)
            if direction != SLANTED:
                self._mark_unusual(taken, run, direction)
            run.text = self.text_of(taken, run, direction)
            if seams and not style.mono:
                pieces = (
                    self._piece(words[a:b], run, direction, a) for a, b in pairwise([start, *seams, end])
                )
                run.pieces = tuple(piece for piece in pieces if piece.text)
            if run.text:
                yield _Found(direction, run, taken)
            start = end

    def text_of(self, words: list[Word], run: TextRun, direction: int, strikes: Sequence[Rule] = ()) -> str:
        if strikes or not all(word.plain for word in words):
            text = spell(self._characters, words, run, direction, strikes)
        else:
            text = clean(" ".join([self._text[word.start : word.end] for word in words]))
        if self._mixed and RIGHT_TO_LEFT.search(text):
            return glyphs.shown(right_to_left.reading_order(text, leftward_page=self._leftward))
        return text

    def _piece(self, words: list[Word], run: TextRun, direction: int, order: int) -> TextRun:
        text = self.text_of(words, run, direction)
        return TextRun(text, words[0].left, words[-1].right, run.baseline, run.style, order)

    def _reach(self, words: list[Word], start: int, direction: int, size: float) -> tuple[int, list[int]]:
        """Return where the run that opens at a word ends, and the words in it that follow a wide space."""
        seams: list[int] = []
        if direction == SLANTED:
            return self._slanted_reach(words, start, size), seams
        borders = self._shapes.upright(direction).down
        _, right, top, bottom = self._measure(words, start, direction, size)
        end = start
        while (end := end + 1) < len(words):
            word_left, word_right, word_top, word_bottom = self._measure(words, end, direction, size)
            gap = (word_left - right) / size
            if not -RAISED < gap < WORD_GAP:
                break
            if abs(word_top - top) + abs(word_bottom - bottom) > SAME_FONT * size:
                shifted = min(abs(word_bottom - bottom), abs(word_top - top)) > RAISED * size
                if shifted or word_bottom - word_top > OTHER_SIZE * max(bottom - top, size):
                    break
                words[end].plain = False
            if borders and _is_ruled(borders, right, word_left, (top + bottom) / 2):
                break
            apart = gap > FIGURE_GAP or self._text[words[end].start] in CURRENCIES
            if apart and self._opens_cell(words[end - 1], words[end], gap):
                break
            if gap > WIDE_SPACE:
                seams.append(end)
            right, top, bottom = (word_right if word_right > right else right), word_top, word_bottom
        return end, seams

    def _slanted_reach(self, words: list[Word], start: int, size: float) -> int:
        extent = self._characters.extent
        for at in range(start, len(words)):
            word = words[at]
            first, last = extent(word.start, SLANTED), extent(word.end - 1, SLANTED)
            if at > start:
                near = math.dist(first[::2], extent(words[at - 1].end - 1, SLANTED)[::2]) < 2 * size
                if not near or self._characters.face(word.start)[0] != SLANTED:
                    return at
            word.left, word.right = min(first[0], last[0]), max(first[1], last[1])
        return len(words)

    def _opens_cell(self, before: Word, word: Word, gap: float) -> bool:
        """Return whether a figure follows another, too far away to be a part of it."""
        text = self._text[word.start : word.end]
        if not (text in CURRENCIES or (gap > FIGURE_GAP and NUMBER.fullmatch(text))):
            return False
        last = self._text[before.start : before.end]
        return last[-1] not in ",." and bool(NUMBER.fullmatch(last.replace("%", "0%")))

    def _measure(self, words: list[Word], at: int, direction: int, size: float) -> Extent:
        """Return the extent of a word, first splitting it at any wide gap that PDFium missed."""
        word, extent = words[at], self._characters.extent
        text = self._text[word.start : word.end]
        left, right, top, bottom = extent(word.start, direction)
        inner = [] if text.isalpha() else [found.start() for found in _INNER_EDGE.finditer(text)]
        for offset in (*inner, len(text) - 1) if len(text) > 1 else ():
            other_left, other_right, other_top, other_bottom = extent(word.start + offset, direction)
            left, right = (
                (other_left if other_left < left else left),
                (other_right if other_right > right else right),
            )
            if abs(other_top - top) + abs(other_bottom - bottom) > SAME_FONT * size:
                word.plain = False
                if other_bottom - other_top > bottom - top:
                    top, bottom = other_top, other_bottom
        word.left, word.right = left, right
        if right - left > size * (len(text) + 1) and text.isascii():
            edges = [extent(index, direction) for index in range(word.start, word.end)]
            for cut, (before, after) in enumerate(pairwise(edges), word.start + 1):
                if after[0] - before[1] > WORD_GAP * size:
                    words[at : at + 1] = [Word(word.start, cut), Word(cut, word.end)]
                    return self._measure(words, at, direction, size)
        return left, right, top, bottom

    def _mark_unusual(self, words: list[Word], run: TextRun, direction: int) -> None:
        """Extend the doubt about a word to those around it that share its symbol font or its baseline."""
        characters = self._characters
        doubtful = any(not word.plain for word in words)
        unusual = True
        for word in words:
            if unusual or not word.plain:
                shifted = doubtful and abs(characters.baseline(word.end - 1, direction) - run.baseline) > 0.5
                unusual = shifted or glyphs.is_symbol_font(characters.font(word.end - 1)[0])
                word.plain = word.plain and not unusual

    def _shared_style(self, words: list[Word], opening: Style) -> tuple[Style, int]:
        """Return the style common to a run's words, and a character of the usual size.

        A marker or a bold lead-in must not decide the style, so the middle and the end are asked too.
        """
        samples = sorted({words[0].start, words[len(words) // 2].start, words[-1].start})
        if len(words) < 3 and not words[0].plain:
            samples = sorted({*samples, words[0].end - 1})
        styles = [opening, *(self._characters.face(index)[1] for index in samples[1:])]
        if all(style is opening for style in styles):
            return opening, samples[0]
        sized = sorted(zip((style.size for style in styles), samples, strict=True))
        size, index = sized[len(sized) // 2]
        if len(words) < 5 and size < SMALLER * sized[-1][0] and self._text[sized[-1][1]].isalnum():
            size, index = sized[-1]  # A short label may have more footnote marks than words.
        worded = [
            style
            for style, at in zip(styles, samples, strict=True)
            if self._text[at].isalnum() and style.size >= 0.8 * size
        ] or styles
        bold, italic = all(style.bold for style in worded), all(style.italic for style in worded)
        return Style(size, bold, italic, all(style.mono for style in styles)), index


def _is_ruled(borders: list[Rule], left: float, right: float, height: float) -> bool:
    """Return whether a line runs down through the space between two words."""
    between = borders[bisect_left(borders, (left - 0.5,)) : bisect_left(borders, (right + 0.5,))]
    return any(rule.start < height < rule.end for rule in between)
