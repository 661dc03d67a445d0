"""Gives each table what it needs to be read alone: its caption, its units, and a continued header."""

import re

from sourcebook.readers.positioned_text import DraftBlock, union
from sourcebook.text.blocks import TABLE_CAPTION

MAX_CAPTION_LETTERS = 300
NEAR_POINTS = 45

CAPTION = re.compile(r"(?:table|figure|fig\.|tabelle|abbildung|tableau|tabla) [A-Z]?[-.]?[\dIVX]+\b", re.I)
_UNITS = re.compile(
    r"(?:\bin |\(|[$€£] ?)(?:thousands|millions|billions)\b|\(unaudited\)|[$€£] ?['’]?000\b", re.IGNORECASE
)
_INTRODUCES = re.compile(r"\b(?:following|follows|below|table)\b|:$", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{2}[.!?]) (?=[A-Z])")


def is_units(text: str) -> bool:
    """Return whether a line only states the units of a table's figures, such as "in millions"."""
    found = _UNITS.search(text)
    return found is not None and len(text) < 120 and (text[0] in "($" or found.start() < 22)


def caption_tables(drafts: list[DraftBlock]) -> list[DraftBlock]:
    """Move each table's caption into it, and give one that is continued its header and caption again."""
    done: list[DraftBlock] = []
    taken = None
    for at, draft in enumerate(drafts):
        if draft is taken:
            continue
        if draft.kind == "table":
            parts = _take_lead_in(done, draft)
            below = drafts[at + 1] if at + 1 < len(drafts) else None
            named = any(TABLE_CAPTION.match(part) for part in parts)
            if below and not named and _names_table_above(below, draft, drafts[at + 2 : at + 3]):
                parts.insert(0, below.text)
                taken = below
            draft.text = " ".join(parts)
            _inherit(draft, next((other for other in reversed(done) if not other.running), None))
        done.append(draft)
    return done


def _is_beside(draft: DraftBlock, table: DraftBlock) -> bool:
    gap = max(table.box[1] - draft.box[3], draft.box[1] - table.box[3])
    return draft.kind == "paragraph" and not draft.running and draft.page == table.page and gap < NEAR_POINTS


def _take_lead_in(done: list[DraftBlock], table: DraftBlock) -> list[str]:
    """Take the units, title and introduction above a table. Of a long paragraph, copy one sentence."""
    parts: list[str] = []
    while done and _is_beside(done[-1], table):
        text = done[-1].text
        short = len(text) <= MAX_CAPTION_LETTERS
        label = short and (is_units(text) or TABLE_CAPTION.match(text) or _is_label(text, parts))
        sentences = _SENTENCE_END.split(text)
        opening = next((one for one in reversed(sentences[-3:]) if _INTRODUCES.search(one)), "")
        if label or (short and opening == text):
            parts.insert(0, done[-1].text)
            table.box = union([table.box, done.pop().box])
        elif opening and len(opening) <= MAX_CAPTION_LETTERS:
            parts.insert(0, opening)
        if not label:
            break
    return parts


def _is_label(text: str, below: list[str]) -> bool:
    return len(below) < 2 and len(text) < 60 and ":" not in text and not text.endswith(".")


def _names_table_above(draft: DraftBlock, table: DraftBlock, following: list[DraftBlock]) -> bool:
    if not (_is_beside(draft, table) and TABLE_CAPTION.match(draft.text)):
        return False
    nearer_next = any(
        other.kind == "table" and 0 < other.box[1] - draft.box[3] < draft.box[1] - table.box[3]
        for other in following
    )
    return len(draft.text) <= MAX_CAPTION_LETTERS and not nearer_next


def _inherit(table: DraftBlock, before: DraftBlock | None) -> None:
    """Carry the header and caption over from a table of the same shape that comes just before."""
    if before is None or before.kind != "table" or table.page - before.page > 1:
        return
    if len(before.rows[0][0]) != len(table.rows[0][0]):
        return
    if not table.header:
        table.header = before.header
    if table.header == before.header or table.page == before.page:
        table.text = table.text or before.text
