"""The excerpts of a passage that could be quoted: each unit, with what it needs to be understood."""

from dataclasses import dataclass

import regex

from sourcebook.text.units import Unit, units

_LEANS_BACK = regex.compile(
    r"(?:This|These|That|Those|It|They|He|She|His|Her|Its|Their|Such|Otherwise|If so|If not)\b"
)
_LABELS = ("heading", "header")
_NUMBERED = regex.compile(r"\d+[.)]")


@dataclass(frozen=True, slots=True)
class Excerpt:
    unit: Unit
    lead: str
    """The caption or lead-in that the unit stands under, for a model to read with it."""
    start: int
    end: int
    """The verbatim slice of the passage to quote. It holds the unit."""
    table_head: str = ""
    """For a row: its caption and header, to show above it."""
    has_steps: bool = False


def excerpts(text: str, *, wants_steps: bool) -> list[Excerpt]:
    found = units(text)
    steps = _steps(found) if wants_steps else None
    has_body = any(unit.kind not in _LABELS for unit in found)
    result = []
    for at, unit in enumerate(found):
        if unit.kind in _LABELS and has_body:
            continue
        lead = _lead_in(found, at)
        first, last = _extent(found, at, lead)
        has_steps = steps is not None and unit.kind != "row" and steps[0] - 3 <= at <= steps[1]
        if steps and has_steps:
            first, last = min(first, steps[0]), max(last, steps[1])
        head = _table_head(found, at, lead) if unit.kind == "row" else ""
        said = "" if lead is None else found[lead].plain
        result.append(Excerpt(unit, said, found[first].start, found[last].end, head, has_steps))
    return result


def continued_steps(text: str) -> int:
    """How far a passage carries on the steps of the one before it; 0 if it does not."""
    found = units(text)
    steps = _steps(found, least=1)
    carries_on = steps is not None and all(unit.kind == "code" for unit in found[: steps[0]])
    return (
        found[steps[1]].end
        if steps and carries_on and not found[steps[0]].text.startswith(("1.", "1)"))
        else 0
    )


def whole_list(text: str, start: int, end: int) -> tuple[int, int]:
    """Widens a bare item, such as `- Alcohol`, to its list and the heading or lead-in that gives it sense."""
    found = units(text)
    at = next((at for at, unit in enumerate(found) if unit.start == start), None)
    if at is None or found[at].kind != "item" or found[at].text.endswith((".", "!", "?", "。")):
        return start, end
    lead = at
    while lead >= 0 and found[lead].kind == "item":
        lead -= 1
    if lead < 0 or not (found[lead].kind == "heading" or found[lead].text.endswith(":")):
        return start, end
    return found[lead].start, max(end, found[_end_of_run(found, at)].end)


def _lead_in(found: list[Unit], at: int) -> int | None:
    """The sentence that introduces a row's table, an item's list or a code block."""
    kind = found[at].kind
    siblings = {"row": ("row", "header"), "item": ("item",), "code": ()}.get(kind)
    if siblings is None:
        return None
    before = at - 1
    while before >= 0 and found[before].kind in siblings:
        before -= 1
    if before < 0 or found[before].kind not in ("sentence", "item"):
        return None
    return before if kind != "item" or found[before].text.endswith(":") else None


def _extent(found: list[Unit], at: int, lead: int | None) -> tuple[int, int]:
    unit = found[at]
    if unit.kind == "row":
        return at, at
    if unit.kind == "code":
        return (at if lead is None else lead), at
    first = last = at
    block = [index for index, other in enumerate(found) if other.block == unit.block]
    if found[block[0]].kind == "item":
        first, last = block[0], block[-1]
    elif at > block[0] and _LEANS_BACK.match(unit.text):
        first = at - 1
    if found[last].text.endswith(":") and last + 1 < len(found) and found[last + 1].kind != "heading":
        last = _end_of_run(found, last + 1)
    return first, last


def _end_of_run(found: list[Unit], first: int) -> int:
    """The last unit of the block, or of the whole list, that starts at `first`."""
    last = first
    while last + 1 < len(found) and (
        found[last + 1].block == found[last].block or found[last + 1].kind == found[first].kind == "item"
    ):
        last += 1
    return last


def _steps(found: list[Unit], least: int = 2) -> tuple[int, int] | None:
    """From the first numbered item to the last, with the code that the last one introduces."""
    numbered = [at for at, unit in enumerate(found) if unit.kind == "item" and _NUMBERED.match(unit.text)]
    if len(numbered) < least:
        return None
    last = _end_of_run(found, numbered[-1])
    return numbered[0], last + (last + 1 < len(found) and found[last + 1].kind == "code")


def _table_head(found: list[Unit], at: int, lead: int | None) -> str:
    header = next(
        (unit.text for unit in found if unit.block == found[at].block and unit.kind == "header"), ""
    )
    return (f"{found[lead].text}\n\n" if lead is not None else "") + (f"{header}\n" if header else "")
