"""Marks that keep the meaning of formatting in plain text, and the way back to what a text now says.

Every reader writes them through this module, so that all formats read alike:

    within ~~30 days [struck out]~~ 10 days        10^6        Workings [hidden]
    The count is on Monday [quoted].

Text with a phonetic guide (ruby) needs no mark. Readers keep the base text and leave the guide out.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from sourcebook.text.sentences import sentence_spans, sentences

STRUCK_OUT = "[struck out]"
HIDDEN = "[hidden]"
QUOTED = "[quoted]"

Position = Literal["baseline", "raised", "lowered"]

_STOPS = ".!?。！？।؟"
_MARK = re.compile(re.escape(STRUCK_OUT) + "(?:~~)?")
_CLOSING_MARK = re.compile(r" ?(?:\[struck out\]~~|\[hidden\]|\[quoted\])[.!?]?")
# A sign changes a figure, so it matters that it is struck out. A comma does not.
_TELLING = re.compile(r"[^\W_]|[-+−±<>≤≥%$£€¥✓✗]")
_CELL_OR_LINE = re.compile(r"\n|(?<!\\)\|")
# Raised by habit: the endings of ordinals and titles, and signs that look raised anyway.
_RAISED_BY_HABIT = re.compile(r"st|nd|rd|th|er|re|ère|ème|eme|nde|me|lle|TM|SM|[\W_ºª]+")


@dataclass(frozen=True, slots=True)
class Run:
    """A stretch of text with one formatting."""

    text: str
    struck: bool = False
    position: Position = "baseline"


def marked(runs: Iterable[Run]) -> str:
    """Join the runs of a paragraph or cell into its text, with marks."""
    parts = []
    before = ""
    for is_struck, stretch in groupby((run for run in runs if run.text), key=lambda run: run.struck):
        text, was_shifted = "", False
        for position, same in groupby(stretch, key=lambda run: run.position):
            piece = "".join(run.text for run in same)
            if position == "raised":
                # A raised word that stands alone has no base to run into.
                piece = raised(piece) if before.strip() or not piece.strip().isalpha() else piece
            elif position == "lowered":
                piece = lowered(piece, before)
            elif was_shifted and before.isdigit() and piece[0].isdigit():
                piece = " " + piece
            text, before, was_shifted = text + piece, piece[-1], position != "baseline"
        parts.append(struck(text) if is_struck else text)
    return "".join(parts)


def raised(text: str) -> str:
    """Return a superscript as it follows its base. Without the sign, ten cubed would read as 103."""
    core = text.strip()
    if not core or _RAISED_BY_HABIT.fullmatch(core):
        return text
    is_sum = re.search(r"\w\s*[-+−/]\s*\w", core)
    return text.replace(core, f"^({core})" if is_sum else f"^{core}", 1)


def lowered(text: str, before: str) -> str:
    """Return a subscript as it follows `before`. `CO2` is written as people type it, and `101_2` apart."""
    return f"_{text}" if before[-1:].isdigit() and text[:1].isalnum() else text


def struck(text: str) -> str:
    """Mark text as struck out. Each sentence and line is marked by itself, since it may be quoted alone."""
    lines = []
    for line in text.split("\n"):
        parts, done = [], 0
        for start, end in sentence_spans(line):
            words = line[start:end].rstrip(_STOPS)
            if _TELLING.search(words) and STRUCK_OUT not in words:
                gap = " " * words.startswith("~")  # Three tildes would open a code block.
                parts += [line[done:start], f"~~{gap}{words} {STRUCK_OUT}~~"]
                done = start + len(words)
        lines.append("".join(parts) + line[done:])
    return "\n".join(lines)


def hidden(text: str) -> str:
    """Mark the name of a hidden sheet, slide or column, or the first cell of a hidden row."""
    return _ending_with(HIDDEN, text)


def quoted(text: str) -> str:
    """Mark a sentence that a message repeats from an earlier one."""
    return _ending_with(QUOTED, text)


def by_sentence(mark: Callable[[str], str], text: str) -> str:
    """Apply `hidden` or `quoted` to each sentence, since it may be quoted alone."""
    return " ".join(map(mark, sentences(text)))


def cut(text: str, cuts: list[int]) -> list[str]:
    """Cut a text at rising offsets. Each part of a marked stretch gets the mark."""
    if not _CLOSING_MARK.search(text):
        return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]
    moved = {at: mark.end() for mark in _CLOSING_MARK.finditer(text) for at in range(*mark.span())}
    cuts = sorted({moved.get(at, at) for at in cuts} - {len(text)})
    parts = [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]

    def cut_short(start: int, end: int) -> range:
        return range(bisect_right(cuts, start), bisect_left(cuts, end))

    for span in struck_spans(text):
        for index in cut_short(*span):
            parts[index : index + 2] = f"{parts[index]} {STRUCK_OUT}~~", f"~~{parts[index + 1]}"
    for start, end in sentence_spans(text):
        for mark in filter(text[start:end].rstrip(_STOPS).endswith, (HIDDEN, QUOTED)):
            for index in cut_short(start, end):
                parts[index] += f" {mark}"
    return parts


def _ending_with(mark: str, text: str) -> str:
    words = text.rstrip().rstrip(_STOPS)
    return text if mark in text else f"{words} {mark}{text.rstrip()[len(words) :]}".lstrip()


def is_hidden(text: str) -> bool:
    return HIDDEN in text


def struck_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each struck-out stretch, its marks included.

    If a stretch has lost its opening, as in a slice of a text, it starts with its sentence or cell.
    """
    spans: list[tuple[int, int]] = []
    for mark in _MARK.finditer(text):
        floor = spans[-1][1] if spans else 0
        floor = max((edge.end() for edge in _CELL_OR_LINE.finditer(text, floor, mark.start())), default=floor)
        start = text.rfind("~~", floor, mark.start())
        if start < 0:
            start = floor + sentence_spans(text[floor : mark.end()])[-1][0]
        spans.append((start, mark.end()))
    return spans


def current(text: str) -> str:
    """Return what a text says now: its words without those that are struck out."""
    kept, done = "", 0
    for start, end in struck_spans(text):
        kept += text[done:start]
        rest = text[end:]
        if kept.rstrip(" ")[-1:] in ("", "\n", "|", "-", *_STOPS) and rest[:1] in _STOPS:
            rest = rest.lstrip(_STOPS)  # The whole sentence is gone, and its full stop goes with it.
        if kept[-1:] in ("", " ", "\n"):
            rest = rest.lstrip(" ")
        if rest[:1] in ("", "\n", ",", ";", *_STOPS):
            kept = kept.rstrip(" ")
        done = len(text) - len(rest)
    return kept + text[done:]
