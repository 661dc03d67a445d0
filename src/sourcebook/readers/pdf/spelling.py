"""Spells words as the page shows them: in symbol fonts, raised or lowered, and struck out."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from sourcebook.readers import glyphs
from sourcebook.readers.pdf.characters import Characters
from sourcebook.readers.positioned_text import (
    CURRENCIES,
    FOOTNOTE_MARK,
    SHIFTED,
    SMALLER,
    STROKE,
    Rule,
    TextRun,
)
from sourcebook.text import marks

CLEARLY_RAISED = 0.25
TOUCHES = 0.12
THROUGH = (0.14, 0.52)
"""How far above the baseline a line strikes text out. Underlines and table rules pass below or above."""

_SPACED_SIGN = re.compile(rf"(?<=[{CURRENCIES}]) (?=[\d(—–-])|(?<=[\d)—–]) (?=%|\)(?:$|%))")
_SYMBOL_BULLET = re.compile("^[\ue000-\uf8ff](?= |$)")
_STORED_CODE = re.compile("(?![©¬®µ·×])[A-Za-z\xa1-\xff\uf020-\uf0ff]")
"""In a symbol font, a character that the font does not have. It is the code of another."""
_STRUCK = re.compile(rf"\S{STROKE}(?:[\s.,;:!?\x00-]*\S{STROKE})*")
_ENDS_WORD = re.compile(rf"([.,;:!?-]){STROKE}$")
# PDFium marks a hyphen at the end of a line with U+0002 or U+FFFE.
_REPAIRS = (
    dict.fromkeys([*range(32), *range(0x7F, 0xA0), 0x200B, 0xFEFF, 0xFFFF], "")
    | {0x02: "-", 0xFFFE: "-"}
    | dict.fromkeys([0xF078, 0xF0FD, 0xF0FE], "☒")  # The tick boxes of Wingdings, whatever the font's name.
    | {0xF0A8: "☐"}
    | {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
)


@dataclass(slots=True)
class Word:
    """Characters between spaces. It is `plain` if its font and baseline seem to be those of the last word."""

    start: int
    end: int
    left: float = 0
    right: float = 0
    plain: bool = True
    parts: list[marks.Run] | None = None
    """How it is spelled with no line through it, once that is known."""


def spell(
    characters: Characters, words: list[Word], run: TextRun, direction: int, strikes: Sequence[Rule] = ()
) -> str:
    """Return the text of some of a run's words, looking at each character only where that is needed."""
    parts: list[marks.Run] = []
    before = None
    for word in words:
        if strikes:
            own = _parts(characters, word, run, direction, strikes)
        elif word.plain:
            own = [marks.Run(characters.text[word.start : word.end])]
        else:
            own = word.parts = word.parts or _parts(characters, word, run, direction, ())
        if before:
            # PDFium often takes a change of baseline for the end of a word.
            shifts = own[0].position != parts[-1].position
            parts += [marks.Run(" ")] * (not shifts or word.left - before.right > TOUCHES * run.style.size)
        parts += own
        before = word
    return clean(marks.marked(parts))


def clean(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _SYMBOL_BULLET.sub("•", text.translate(_REPAIRS)).strip()
    return _SPACED_SIGN.sub("", text)


def _parts(
    characters: Characters, word: Word, run: TextRun, direction: int, strikes: Sequence[Rule]
) -> list[marks.Run]:
    def shown(at: int) -> str:
        letter = characters.text[at]
        if _STORED_CODE.match(letter):
            font = characters.font(at)[0]
            # LibreOffice draws Symbol with a font of its own, which also supplies the bullets of lists.
            stands_in = font.endswith("OpenSymbol") and (word.end - word.start > 1 or word.left > run.left)
            letter = glyphs.shown(letter, "Symbol" if stands_in else font)
        if strikes:
            middle = sum(characters.extent(at, direction)[:2]) / 2
            baseline, size = characters.baseline(at, direction), characters.face(at)[1].size
            letter += STROKE * any(
                rule.start < middle < rule.end and _is_through(rule, baseline, size) for rule in strikes
            )
        return letter

    def position(at: int) -> marks.Position:
        rise = (run.baseline - characters.baseline(at, direction)) / run.style.size
        if abs(rise) < SHIFTED or not (characters.text[at].isprintable() and abs(rise) < 1):
            return "baseline"
        small = characters.face(at)[1].size < SMALLER * run.style.size
        in_figure = at > word.start and characters.text[at - 1] in "0123456789-−"
        if small or (rise > CLEARLY_RAISED and in_figure):
            return "raised" if rise > 0 else "lowered"
        return "baseline"

    parts = []
    for place, indexes in groupby(range(word.start, word.end), position):
        text = "".join(map(shown, indexes))
        parts.append(marks.Run(text, position="baseline" if FOOTNOTE_MARK.fullmatch(text) else place))
    if len(parts) > 1 and parts[0].position == "raised" and word.left == run.left and parts[0].text.isalnum():
        parts.insert(1, marks.Run(" "))  # The number of a footnote is no part of its first word.
    parts[-1] = marks.Run(_ENDS_WORD.sub(r"\1", parts[-1].text), position=parts[-1].position)
    return parts


def strikes_through(runs: list[TextRun], drawn: list[Rule], annotated: list[Rule]) -> dict[int, list[Rule]]:
    """Return the lines that strike out each run, by its index.

    A drawn line must fit the text that it crosses, unlike a chart's grid line that passes behind a label.
    """
    order = sorted(range(len(runs)), key=lambda at: runs[at].baseline)
    baselines = [runs[at].baseline for at in order]
    reach = THROUGH[1] * max((run.style.size for run in runs), default=0)
    found: dict[int, list[Rule]] = {}
    for rule in drawn + annotated:
        crossed = [
            at
            for at in order[bisect_left(baselines, rule.at) : bisect_left(baselines, rule.at + reach)]
            if _is_through(rule, runs[at].baseline, runs[at].style.size)
            and runs[at].overlaps(rule.start, rule.end)
        ]
        if crossed and (rule in annotated or _fits(rule, [runs[at] for at in crossed])):
            for at in crossed:
                found.setdefault(at, []).append(rule)
    return found


def _is_through(rule: Rule, baseline: float, size: float) -> bool:
    return THROUGH[0] * size < baseline - rule.at < THROUGH[1] * size


def _fits(rule: Rule, crossed: list[TextRun]) -> bool:
    spare = max(min(run.left for run in crossed) - rule.start, rule.end - max(run.right for run in crossed))
    whole_row = len(crossed) > 2 and spare < (rule.end - rule.start) / len(crossed)
    return whole_row or spare < crossed[0].style.size


def with_struck_marks(text: str) -> str:
    """Replace the strokes after single characters by marks around whole stretches."""
    if STROKE not in text:
        return text
    return _STRUCK.sub(lambda stretch: marks.struck(stretch[0].replace(STROKE, "")), text)
