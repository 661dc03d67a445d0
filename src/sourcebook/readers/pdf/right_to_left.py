"""Reads Arabic and Hebrew by where the letters stand, since PDFium's order is wrong in places.

Lines are first put in the order shown, from left to right, and are cut into runs like any others. The text
of each run is then put in reading order.
"""

import math
import re
import unicodedata

from sourcebook.readers.pdf.characters import Characters
from sourcebook.readers.positioned_text import RIGHT_TO_LEFT, SHIFTED, STROKE

SPACE = 0.14
SAME_ROW = 0.75
"""The least gap between words, and the most between baselines in a line, as shares of the line's height."""

_LETTER = rf"(?:(?!{RIGHT_TO_LEFT.pattern})[^\W\d_])"
_NUMBER = r"[$€£]?\d+(?:[-.,:/٫٬^]\d+)*%?"
_RIGHTWARD = re.compile(
    rf"\d*{_LETTER}(?:(?:(?!{RIGHT_TO_LEFT.pattern}).)*(?:{_LETTER}|[0-9]))?[+#%]*|{_NUMBER}"
)
_LEFTWARD = re.compile(rf"{RIGHT_TO_LEFT.pattern}(?:(?:(?!{_LETTER}).)*{RIGHT_TO_LEFT.pattern})?")
_OPENING = re.compile(r"(?<!\S)[)\]](?=\w)")
_CLOSING = re.compile(r"(?<=\S)[(\[](?![\w(\[])")
_SPELT_OUT = re.compile("ل[اأإآ]|ا?لله")
"""Ligatures that PDFium gives first letter first if the file stores them as one character."""
_MIRRORED = str.maketrans("()[]", ")(][")


def arrange_as_shown(characters: Characters) -> None:
    """Order each line that has right-to-left letters from left to right."""
    order: list[int | None] = []
    for line in _lines(characters):
        order += (
            _shown(characters, line) if RIGHT_TO_LEFT.search(characters.text, line.start, line.stop) else line
        )
        order.append(None)
    characters.rearrange(order)


def _lines(characters: Characters) -> list[range]:
    """Return the indexes of each line. PDFium also breaks a line where the direction of writing changes."""
    lines: list[range] = []
    for found in re.finditer(r"\S(?:[^\r\n]*\S)?", characters.text):
        start = found.start()
        direction, style = characters.face(start)
        above = characters.baseline(lines[-1].start, direction) if lines else -math.inf
        if abs(characters.baseline(start, direction) - above) < SHIFTED * style.size:
            start = lines.pop().start
        lines.append(range(start, found.end()))
    return lines


def _shown(characters: Characters, line: range) -> list[int | None]:
    """Return a line's indexes by position. A ligature's letters share one, and come last letter first."""
    text = characters.text
    direction = characters.face(line.start)[0]
    extents = {at: characters.extent(at, direction) for at in line if not text[at].isspace()}
    middles = {at: (left + right) / 2 for at, (left, right, _, _) in extents.items()}
    height = max(bottom - top for _, _, top, bottom in extents.values())
    letters = [at for at in extents if not unicodedata.combining(text[at])] or list(extents)
    vowels: dict[int, list[int]] = {}
    for at in sorted(extents.keys() - letters):
        vowels.setdefault(min((abs(middles[other] - middles[at]), other) for other in letters)[1], []).append(
            at
        )
    for found in _SPELT_OUT.finditer(text, line.start, line.stop):
        if extents[found.start()] == extents[found.end() - 1]:
            middles.update({at: middles[at] - step * 1e-6 for step, at in enumerate(range(*found.span()))})
    rows: list[list[int]] = []
    above = -math.inf
    for baseline, at in sorted((characters.baseline(at, direction), at) for at in letters):
        if baseline - above > SAME_ROW * height:
            rows.append([])
        rows[-1].append(at)
        above = baseline
    order: list[int | None] = []
    for row in rows:
        edge = -math.inf
        for at in sorted(row, key=lambda at: (middles[at], at)):
            order += [None] * (extents[at][0] - edge > SPACE * height) + vowels.get(at, []) + [at]
            edge = max(edge, extents[at][1])
    return order


def leads(text: str) -> bool:
    """Return whether a text has more right-to-left letters than others."""
    return not text.isascii() and len(RIGHT_TO_LEFT.findall(text)) > len(re.findall(_LETTER, text))


def reading_order(shown: str, *, leftward_page: bool) -> str:
    """Return text that is in the order shown as it is read. Numbers and Latin words keep their direction."""
    if leftward_page or leads(shown):
        return _backward(shown)
    return _LEFTWARD.sub(lambda stretch: _backward(stretch[0]), shown)


def _backward(shown: str) -> str:
    letters = re.findall(f".{STROKE}?", shown, re.DOTALL)
    for stretch in _RIGHTWARD.finditer("".join(letter[0] for letter in letters)):
        letters[slice(*stretch.span())] = letters[slice(*stretch.span())][::-1]
    text = "".join(reversed(letters))
    # Some files store the bracket that is meant and some the one that is drawn, so its place decides.
    for misplaced in (_OPENING, _CLOSING):
        text = misplaced.sub(lambda bracket: bracket[0].translate(_MIRRORED), text)
    return text
