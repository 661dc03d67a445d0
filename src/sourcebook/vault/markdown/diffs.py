"""Compares two versions of a page, giving both a unified diff and structured data."""

import difflib
import re
from itertools import groupby, pairwise
from typing import Any, Literal

from sourcebook.vault.markdown.page_file import parse
from sourcebook.vault.records import VaultRecord

ALIKE = 0.6
"""Two lines that share less than this are different lines, and not one line changed."""

_WORDS = re.compile(r"\w+(?:[.,:]\d+)*|\W")
_RANGES = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_LINE_TYPES: dict[str, Literal["add", "remove", "context"]] = {"+": "add", "-": "remove", " ": "context"}


class Line(VaultRecord):
    type: Literal["add", "remove", "context"]
    value: str
    parts: list[str] | None = None
    """The line in pieces, of which every second is changed. `mark_words` sets them."""


class Hunk(VaultRecord):
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: list[Line]


class FieldChange(VaultRecord):
    key: str
    before: Any
    after: Any


class Diff(VaultRecord):
    hunks: list[Hunk]
    added_lines: int
    removed_lines: int
    frontmatter_changes: list[FieldChange]

    def summary(self) -> str:
        return f"Lines added: {self.added_lines:,}. Lines removed: {self.removed_lines:,}."


def diff_of(path: str, old: str, new: str) -> tuple[str, Diff]:
    unified = list(
        difflib.unified_diff(old.splitlines(), new.splitlines(), f"a/{path}", f"b/{path}", lineterm="")
    )
    hunks = []
    for line in unified[2:]:
        if ranges := _RANGES.match(line):
            a, b, c, d = map(int, ranges.groups("1"))
            hunks.append(Hunk(old_start=a, old_lines=b, new_start=c, new_lines=d, lines=[]))
        else:
            hunks[-1].lines.append(Line(type=_LINE_TYPES[line[0]], value=line[1:]))
    marks = [line[0] for line in unified[2:]]
    before, after = parse(old)[0], parse(new)[0]
    fields = [
        FieldChange(key=key, before=before.get(key), after=after.get(key))
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    return "".join(f"{line}\n" for line in unified), Diff(
        hunks=hunks, added_lines=marks.count("+"), removed_lines=marks.count("-"), frontmatter_changes=fields
    )


def mark_words(hunk: Hunk) -> Hunk:
    """Mark the words that differ between each removed line and the added line that is its counterpart."""
    runs = [list(run) for _, run in groupby(hunk.lines, lambda line: line.type)]
    for removed, added in pairwise(runs):
        if (removed[0].type, added[0].type) == ("remove", "add"):
            for old, new in zip(removed, added, strict=False):
                a, b = _WORDS.findall(old.value), _WORDS.findall(new.value)
                matcher = difflib.SequenceMatcher(None, a, b)
                if matcher.ratio() > ALIKE:
                    blocks = matcher.get_matching_blocks()
                    old.parts = _parts(a, [(block.a, block.size) for block in blocks])
                    new.parts = _parts(b, [(block.b, block.size) for block in blocks])
    return hunk


def _parts(words: list[str], unchanged: list[tuple[int, int]]) -> list[str]:
    edges = [0, 0, *(edge for start, size in unchanged for edge in (start, start + size))]
    return ["".join(words[start:end]) for start, end in pairwise(edges)]
