"""Finds a quote among the positioned letters of a page, and joins its letters into lines."""

import unicodedata
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from sourcebook.readers.positioned_text import union
from sourcebook.records import Box
from sourcebook.text.inline import visible_text

LEAST_FOUND = 0.6
"""The share of a quote that must be found. The rest may be misread, or spelt out by the reader."""
LEAST_RUN = 4


class Letter(NamedTuple):
    text: str
    box: Box


def lines_of(quote: str, letters: list[Letter]) -> list[Box]:
    """Return a box for each line of the quote, or none if it is not on the page."""
    wanted = _compared(visible_text(quote))
    placed = [Letter(character, letter.box) for letter in letters for character in _compared(letter.text)]
    drawn = "".join(letter.text for letter in placed)
    if (start := drawn.find(wanted)) >= 0:
        return _joined([letter.box for letter in placed[start : start + len(wanted)]])
    matches = SequenceMatcher(None, drawn, wanted, autojunk=False).get_matching_blocks()
    runs = [match for match in matches if match.size >= LEAST_RUN]
    if sum(run.size for run in runs) < LEAST_FOUND * len(wanted):
        return []
    return _joined([letter.box for letter in placed[runs[0].a : runs[-1].a + runs[-1].size]])


def _compared(text: str) -> str:
    """Remove what differs between a page and its passage: spaces, hyphens, ligatures and markup."""
    whole = unicodedata.normalize("NFKC", text)
    return "".join(c for c in whole if c.isprintable() and c not in " -#`^")


def _joined(boxes: list[Box]) -> list[Box]:
    steps = list(pairwise(map(_middle, boxes)))
    level = sum(abs(b[0] - a[0]) >= abs(b[1] - a[1]) for a, b in steps)
    across = 1 if 2 * level >= len(steps) else 0  # On a page that lies on its side, lines run downwards.
    lines = boxes[:1]
    for box in boxes[1:]:
        if lines[-1][across] <= _middle(box)[across] <= lines[-1][across + 2]:
            lines[-1] = union([lines[-1], box])
        else:
            lines.append(box)
    return lines


def _middle(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
