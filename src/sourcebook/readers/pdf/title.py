"""Chooses a PDF's title: from its metadata if that looks like one, or else from its first page."""

import re

from sourcebook.readers.positioned_text import DraftBlock, Style

MAX_TITLE_LETTERS = 200
PROMINENT = 1.15

_NOT_A_TITLE = re.compile(
    r"microsoft \w+ - |untitled|(?:new |word |pdf )?(?:document|presentation|slide|book|sheet|scan) ?\d*$"
    r"|powerpoint presentation|(?:no )?title$|unknown$|none$|print$|about:|layout \d|scanned "
    r"|.*\.(?:pdf|docx?|xlsx?|pptx?|od[tps]|rtf|txt|tex|dvi|ps|indd|qx[dp]|fm|book|html?|md|png|jpe?g|tiff?)$"
    r"|.*(?:://|\\)|\S*[_/]\S*$|\S*\d{3}\S*$|\(.*\)$|(?:form )?\d+-[kqf]$",
    re.IGNORECASE,
)
_REGISTRANT = re.compile(r"\(?exact name of (?:the )?registrant", re.IGNORECASE)
_FORM = re.compile(r"\bFORM (\d+-[A-Z]+(?:/A)?)\b", re.IGNORECASE)
_PERIOD = re.compile(r"(?:fiscal year|quarterly period) ended:? \w+ \d\d?, ?\d{4}", re.IGNORECASE)


def choose_title(metadata: str, opening: list[DraftBlock], body: Style) -> str:
    """Return the title, or nothing. `opening` holds the blocks of the first page that has text."""
    return metadata if _reads_as_title(metadata) else _evident_title(opening, body)


def _reads_as_title(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    wordy = letters >= 2 and letters > sum(map(str.isdigit, text)) and "\ufffd" not in text
    return wordy and len(text) <= MAX_TITLE_LETTERS and text.isprintable() and not _NOT_A_TITLE.match(text)


def filing_title(lines: list[str]) -> str:
    """Return the company, form and period from the cover of a securities filing, as its title."""
    at = next((at for at, line in enumerate(lines) if at and _REGISTRANT.match(line)), None)
    if at is None or "commission file" in lines[at - 1].lower():
        return ""
    cover = " ".join(lines)
    form, period = _FORM.search(cover), _PERIOD.search(cover)
    parts = [lines[at - 1], form and f"Form {form[1].upper()}", period and period[0]]
    return ", ".join(part for part in parts if part)


def _evident_title(opening: list[DraftBlock], body: Style) -> str:
    """Return the largest text of the page if it stands out, or else a heading that the page opens with."""
    styled = [
        (draft.style.size, draft)
        for draft in opening
        if draft.style and _reads_as_title(draft.text) and not draft.text[0].islower()
    ]
    if not styled:
        return ""
    size, draft = max(styled, key=lambda pair: pair[0])
    place = [other for other in opening if not other.running].index(draft)
    if re.match(r"\d+(?:\.\d+)*\.? |(?:table of )?contents$|abstract$|introduction$", draft.text, re.I):
        return ""
    stands_out = size > PROMINENT * body.size and place < 8
    return draft.text if stands_out or (draft.kind == "heading" and place < 2) else ""
