"""Cuts a draft into statements, and gives each the citations that cover it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex

from sourcebook.answers.gate.evidence import Reference
from sourcebook.answers.gate.markers import Marker
from sourcebook.text.units import Unit, UnitKind, units

_QUOTE_PREFIX = regex.compile(r"(?m)^[ \t]*(?:>[ \t]?)+")


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, list item, table row, heading or code block of a draft."""

    kind: UnitKind
    start: int
    end: int
    """`start:end` in the draft takes in the markers that follow it."""
    text: str
    """As written, without markers."""
    plain: str
    block: int
    lead_in: str
    own: tuple[Marker, ...] = ()
    borrowed: tuple[Marker, ...] = ()
    """When it has no marker: those of the statement that closes, or introduces, its block."""

    @property
    def references(self) -> tuple[Reference, ...]:
        markers = self.own or self.borrowed
        return tuple(dict.fromkeys(reference for marker in markers for reference in marker.references))


def split_statements(draft: str, markers: Sequence[Marker]) -> list[Statement]:
    """Split a draft into statements. `markers` must be in reading order."""
    masked, starts = list(draft.replace("\r", " ")), [marker.start for marker in markers]
    for marker in markers:
        masked[marker.start : marker.end] = " " * (marker.end - marker.start)
    found = [unit for unit in units(_unquoted("".join(masked))) if _says_something(unit)]
    statements = []
    for at, unit in enumerate(found):
        opens = unit.start if at else 0
        closes = found[at + 1].start if at + 1 < len(found) else len(draft)
        own = tuple(markers[bisect_left(starts, opens) : bisect_left(starts, closes)])
        inner = [marker for marker in own if unit.start <= marker.start < unit.end]
        start, end = min([unit.start, *(m.start for m in own)]), max([unit.end, *(m.end for m in own)])
        text = _without(draft, unit, inner)
        plain = regex.sub(r"[ ,]+(?=[.,;:!?](?:\s|$))", "", unit.plain) if inner else unit.plain
        # A header is checked through its rows; without any, it is checked itself.
        alone = unit.kind == "header" and all(one.block != unit.block for one in found[at + 1 : at + 2])
        kind = "sentence" if alone else unit.kind
        statements.append(Statement(kind, start, end, text, plain, unit.block, unit.lead_in, own))
    return _lend_markers(statements, draft)


def _unquoted(text: str) -> str:
    """Replace block-quote marks with spaces, except in code, where `>` may be a prompt."""
    pieces = regex.split(r"(?ms)(^[ \t]*```.*?(?:^[ \t]*```|\Z))", text)
    pieces[::2] = [_QUOTE_PREFIX.sub(lambda mark: " " * len(mark[0]), piece) for piece in pieces[::2]]
    return "".join(pieces)


def _says_something(unit: Unit) -> bool:
    return bool(unit.plain if unit.kind == "code" else regex.search(r"[\p{L}\p{N}]", unit.plain))


def _without(draft: str, unit: Unit, markers: Sequence[Marker]) -> str:
    edges = [unit.start, *(edge for marker in markers for edge in (marker.start, marker.end)), unit.end]
    pieces = [draft[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return "".join([*(piece.rstrip(" ,") for piece in pieces[:-1]), pieces[-1]])


def _lend_markers(statements: list[Statement], draft: str) -> list[Statement]:
    """A marker covers the unmarked statements before it in its paragraph, list or table.

    One on a line of its own covers everything back to the last marker. One on a lead-in also covers the
    list, table or code that follows. A statement is checked against a borrowed citation like any other.
    """
    result = list(statements)
    structured = {one.block for one in statements if one.kind not in ("sentence", "heading")}
    covering: tuple[Marker, ...] = ()
    reaches_far = False
    for at in reversed(range(len(result))):
        statement = result[at]
        if statement.own:
            covering = statement.own
            reaches_far = not draft[: covering[-1].start].rpartition("\n")[2].strip(" \t[]0123456789")
        elif covering and (reaches_far or _run_on(statement, statements[at + 1], structured)):
            result[at] = replace(statement, borrowed=covering)
        else:
            covering = ()
    for at, statement in enumerate(result):
        before = result[at - 1]
        follows = at > 0 and statement.block in structured and not (statement.own or statement.borrowed)
        if follows and (before.plain.endswith(":") or statement.kind == "code" or not before.own):
            result[at] = replace(statement, borrowed=before.own or before.borrowed)
    return result


def _run_on(this: Statement, following: Statement, structured: set[int]) -> bool:
    """Whether one marker can cover both statements. `structured` blocks are lists, tables and code."""
    if this.block == following.block or this.kind == "heading" or this.plain.endswith(":"):
        return True
    return following.block in structured or this.kind == "code"
