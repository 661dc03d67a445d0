"""Groups the lines outside tables into paragraphs, list items and code."""

import re
from dataclasses import dataclass
from itertools import pairwise

from sourcebook.readers.pdf.hyphens import join_lines
from sourcebook.readers.positioned_text import (
    BULLETS,
    MARKER,
    DraftBlock,
    Drawing,
    PageLine,
    Style,
    reads_leftward,
    union,
)

SINGLE_SPACED = 1.4
WIDEST_SPACING = 2.4
LARGE = 1.2
MAX_HEADING_LINES = 3
MONO_WIDTH = 0.6
LONG_LINE = 60

_ITEM = re.compile(rf"([{BULLETS}]) ?|({MARKER.pattern}) ")
_NUMBERED = re.compile(r"\d+(?:\.\d+)+\.? \w|(?i:item|note) \d")
_ENDS = (".", "!", "?", ":", ";", ".”", '."', "。")


@dataclass(frozen=True, slots=True)
class Frame:
    """The dimensions of a region of text. `spacing` is its usual line spacing."""

    page: int
    left: float
    right: float
    spacing: float
    body: Style
    drawing: Drawing

    @classmethod
    def of(cls, lines: list[PageLine], page: int, body: Style, drawing: Drawing) -> "Frame":
        wraps = sorted(
            line.drop(above)
            for above, line in pairwise(lines)
            if line.text[0].islower() or not line.text[0].isascii()
            if len(above.runs) == 1 and not above.text.endswith(_ENDS)
        )
        spacing = min(wraps[len(wraps) // 2], WIDEST_SPACING) if wraps else 0
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        return cls(page, left, right, max(1.12 * spacing, SINGLE_SPACED), body, drawing)

    def is_code(self, line: PageLine) -> bool:
        return not self.body.mono and line.is_mono


def paragraphs(lines: list[PageLine], frame: Frame) -> list[DraftBlock]:
    groups: list[list[PageLine]] = []
    for line in lines:
        if groups and _continues(groups[-1], line, frame):
            groups[-1].append(line)
        else:
            groups.append([line])
    drafts = [_draft(group, frame) for group in groups]
    _nest_items(drafts, frame.body.size)
    return drafts


def join_columns(drafts: list[DraftBlock], following: list[DraftBlock]) -> None:
    """Append the next column's blocks, joining a paragraph that continues from the previous column."""
    if drafts and following:
        last, first = drafts[-1], following[0]
        unfinished = last.kind in ("paragraph", "item") and not last.text.endswith(_ENDS)
        if unfinished and first.kind == "paragraph" and first.text[0].islower():
            last.text, last.style = join_lines(last.text, first.text), None
            last.more_boxes += (first.box,)
            following = following[1:]
    drafts += following


def _continues(group: list[PageLine], line: PageLine, frame: Frame) -> bool:
    last = group[-1]
    drop = line.drop(last)
    if frame.is_code(group[0]):
        return frame.is_code(line) and drop < 2 * SINGLE_SPACED
    if drop > frame.spacing or abs(line.size - last.size) > 0.12 * last.size:
        return False
    ended, full = last.text.endswith(_ENDS), _is_full(last, line, frame)
    if frame.is_code(line):
        return full and not ended
    if marked := _ITEM.match(line.text):
        # A line may happen to begin with "(1)" or a dash in the middle of a sentence.
        return not marked[1] and full and not ended and not _ITEM.match(group[0].text) and not line.style.bold
    if line.text[0].islower() and (full or not (ended or last.style.bold)):
        return True
    if (last.style.bold, last.style.italic) != (line.style.bold, line.style.italic):
        return full and not ended and not line.style.bold and not _NUMBERED.match(last.text)
    if last.size > LARGE * frame.body.size:
        return not ended and not _NUMBERED.match(line.text)
    indented = line.left - last.left > 0.8 * line.size and (len(group) > 1 or not _ITEM.match(last.text))
    return full and not (ended and (indented or bool(_NUMBERED.match(line.text))))


def _is_full(line: PageLine, following: PageLine, frame: Frame) -> bool:
    """Return whether a line ended because the next word did not fit."""
    letter = (following.right - following.left) / len(following.text)
    word = min(len(following.text.split(" ", 1)[0]), 20) + 4
    room = line.left - frame.left if reads_leftward(line.text) else frame.right - line.right
    if len(line.text) > LONG_LINE and not line.text.endswith(_ENDS) and following.right > line.right:
        room = min(room, following.right - line.right)  # The paragraph may be narrower than its region.
    wide = line.right - line.left > 0.5 * (frame.right - frame.left) and len(line.text) > 15
    return wide and room < word * letter + 0.04 * (frame.right - frame.left)


def _draft(lines: list[PageLine], frame: Frame) -> DraftBlock:
    box = union(line.box for line in lines)
    if frame.is_code(lines[0]):
        return DraftBlock("code", "\n".join(_spaced(line, box[0]) for line in lines), frame.page, box)
    text = ""
    for line in lines:
        text = join_lines(text, line.text)
    first = lines[0]
    uniform = len(lines) <= MAX_HEADING_LINES and all(line.style == first.style for line in lines)
    style = first.style if uniform and len(first.runs) <= 2 else None
    before, after = first.left - frame.left, frame.right - first.right
    centred = before > 3 * first.size and abs(before - after) < 3 * first.size
    marked = _ITEM.match(text)
    if not marked or marked.end() == len(text):
        return DraftBlock("paragraph", text, frame.page, box, style, centred=centred)
    if marked[1] or not any(map(str.isalnum, marked[2])):
        return DraftBlock("item", f"- {text[marked.end() :]}", frame.page, box)
    return DraftBlock("item", text, frame.page, box, style, centred=centred)


def _spaced(line: PageLine, margin: float) -> str:
    """Return a line of code with its indent and alignment, counted from the positions of its runs."""
    text = ""
    for run in line.runs:
        column = round((run.left - margin) / (MONO_WIDTH * line.size))
        text = (f"{text} " if text else "").ljust(column) + run.text
    return text


def _nest_items(drafts: list[DraftBlock], em: float) -> None:
    indents: list[float] = []
    for draft in drafts:
        if draft.kind != "item":
            indents.clear()
            continue
        indents = [*(left for left in indents if left < draft.box[0] - em), draft.box[0]]
        draft.level = len(indents) - 1
