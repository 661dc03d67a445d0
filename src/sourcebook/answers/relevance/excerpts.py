"""Cuts a passage into excerpts: the smallest pieces that can be quoted without misleading."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

import regex

from sourcebook.text.inline import visible_text
from sourcebook.text.marks import current
from sourcebook.text.sentences import REFERS_BACK
from sourcebook.text.units import Unit, units

PARAGRAPH_CHARS = 350
"""A longer paragraph is cut between sentences."""
WHOLE_PARAGRAPH_CHARS = 700
"""A paragraph up to this length is put together again when it is quoted."""

_QUALIFIES = regex.compile(
    r"(?i)\W*(?:however|but|except|unless|otherwise|note|(?:the |an |one )?(?:only )?exceptions?"
    r"|th(?:is|at) (?:\w+ )?does not apply|if so|if not)\b"
)
_INTRODUCES = regex.compile(r"(?i):\W*$|\b(?:following|follows|below|these)\b")
_NUMBERED = regex.compile(r"\d+[.)]")
_SENTENCE_ENDS = (".", "!", "?", "。")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A paragraph with its exceptions, a list or command with its lead-in, a procedure, or a table row."""

    units: tuple[Unit, ...]
    heading: str = ""
    """The last heading above it in the passage."""
    caption: str = ""
    header: str = ""
    """For a row, the caption and header of its table."""

    @property
    def start(self) -> int:
        return self.units[0].start

    @property
    def end(self) -> int:
        return self.units[-1].end

    @property
    def is_row(self) -> bool:
        return self.units[0].kind == "row"

    @property
    def has_steps(self) -> bool:
        return any(map(_is_step, self.units))

    @property
    def plain(self) -> str:
        """The text for a model to read, without markup or what is struck out."""
        return visible_text(" ".join(filter(None, [self.caption, *map(_as_sentence, self.units)])))

    @property
    def length(self) -> int:
        return _length(self.units)


def excerpts(text: str) -> list[Excerpt]:
    """Return the excerpts of a passage, in reading order."""
    found, result = units(text), []
    heading = caption = header = ""
    for group in _groups(found):
        first = group[0]
        if first.kind == "heading":
            heading = first.plain
        if first.kind == "header":
            above = found[: found.index(first)][-1:]
            caption, header = "".join(unit.text for unit in above if unit.kind == "sentence"), first.text
        elif first.kind == "row":
            result.append(Excerpt(group, heading, caption, header))
        elif group[-1].kind != "heading":
            result.append(Excerpt(group, heading))
    return result or [Excerpt((unit,)) for unit in found]


def whole_paragraph(text: str, excerpt: Excerpt) -> list[Excerpt]:
    """Return the excerpt with the others that were cut from its paragraph, unless that is very long."""
    blocks = {unit.block for unit in excerpt.units if unit.kind == "sentence"}
    whole = [other for other in excerpts(text) if any(unit.block in blocks for unit in other.units)]
    return whole if 0 < sum(other.length for other in whole) <= WHOLE_PARAGRAPH_CHARS else [excerpt]


def continues(earlier: Excerpt, later: Excerpt) -> bool:
    """Return whether the first excerpt of a passage carries on the last one of the passage before it."""
    first = later.units[0]
    if earlier.is_row or later.is_row or (first.text.startswith(("1.", "1)")) and earlier.has_steps):
        return False
    if earlier.has_steps and later.has_steps:
        return True
    return first.kind != "heading" and _joins(list(earlier.units), list(later.units), same_block=False)


def _groups(found: list[Unit]) -> list[tuple[Unit, ...]]:
    groups: list[list[Unit]] = []
    for at, unit in enumerate(found):
        if groups and _joins(groups[-1], found[at:], same_block=unit.block == found[at - 1].block):
            groups[-1].append(unit)
        else:
            groups.append([unit])
    return list(map(tuple, groups))


def _joins(group: list[Unit], rest: list[Unit], *, same_block: bool) -> bool:
    """Return whether the first of the remaining units must be quoted with the group before it."""
    last, unit = group[-1], rest[0]
    if unit.kind in ("heading", "header", "row") or last.kind in ("header", "row"):
        return False
    if last.kind == "heading":
        return unit.kind == "item" and not unit.text.endswith(_SENTENCE_ENDS) and not _is_step(unit)
    if unit.kind == "code" or _ends_in_colon(last) or _QUALIFIES.match(unit.plain):
        return True
    items = [one for one in group if one.kind == "item"]
    if same_block:
        return bool(items or REFERS_BACK.match(unit.text)) or _length([*group, unit]) <= PARAGRAPH_CHARS
    if unit.kind == "item":
        return _item_joins(group, items, unit)
    ahead = takewhile(lambda one: one.kind != "heading", rest)
    next_step = next(filter(_is_step, ahead), None)
    return any(map(_is_step, items)) and next_step is not None and not next_step.text.startswith(("1.", "1)"))


def _item_joins(group: list[Unit], items: list[Unit], item: Unit) -> bool:
    """Keep a list together, unless it has no lead-in and each bullet is a statement of its own."""
    is_fragment = not item.text.endswith(_SENTENCE_ENDS)
    if not items:
        return is_fragment or bool(_INTRODUCES.search(group[-1].text))
    has_lead_in = group[0].kind != "item" or any(map(_ends_in_colon, group))
    return has_lead_in or is_fragment or _is_step(items[0]) or not items[-1].text.endswith(_SENTENCE_ENDS)


def _ends_in_colon(unit: Unit) -> bool:
    return unit.text.rstrip("*_").endswith(":")


def _is_step(unit: Unit) -> bool:
    return unit.kind == "item" and bool(_NUMBERED.match(unit.text))


def _as_sentence(unit: Unit) -> str:
    """Close an item or a row with a full stop, so that a model does not read it as running on."""
    said = current(unit.plain)
    return said if not said or said.endswith((*_SENTENCE_ENDS, ":", ",", ";")) else f"{said}."


def _length(some: Iterable[Unit]) -> int:
    return sum(len(visible_text(unit.text)) + 1 for unit in some)
