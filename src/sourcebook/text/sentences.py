"""Sentence boundaries, as offsets, so that a sentence is always a verbatim slice of its text."""

import regex

from sourcebook.text.inline import inline_spans

REFERS_BACK = regex.compile(
    r"(?i)(?:\w+, )?(?:it|its|they|their|this|these|those|that|he|she|his|her|such|otherwise)\b"
)
"""Matches the opening of a sentence that cannot be understood without the one before it."""

_END = regex.compile(r"""(?<![.!?])[.!?]++["'”’)\]*_]*+(?=\s)|[。！？।؟]++["'”’」』）)]*+""")
_ABBREVIATION = regex.compile(
    r"""(?rx) (?<![\w.]) (?:
        (?i: e\.g | i\.e | cf | vs | viz | approx | al | incl | z\.b | bzw | ca | mr | mrs | dr | prof )
        | Ms | St | Mt | (?:\p{Lu}\.)*\p{Lu}
    )\Z"""
)
_BEFORE_NUMBER = regex.compile(
    r"(?ri)\b(?:nos?|nr|figs?|sec|ch|vol|pp?|eq|art|ref|rev|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec)\Z"
)
_BEFORE_LOWER_CASE = regex.compile(r"(?ri)(?:\b(?:etc|inc|corp|co|ltd|resp|jr|sr|min|max|\pL)|\d\.\pL+)\Z")
_NUMBERING = regex.compile(r"\s*\d{1,3}(?:\.\d+)*")
_NEXT = regex.compile(r"\s*(\S?)")
_LOOK_BACK = 16


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each sentence. Together they cover all but white space.

    No sentence ends inside a link or inline code.
    """
    ends: list[int] = []
    unbroken = {at for start, end in inline_spans(text) for at in range(start, end)}
    for match in _END.finditer(text):
        if match.start() not in unbroken and _ends_sentence(text, ends[-1] if ends else 0, match):
            ends.append(match.end())
    spans = (trim(text, start, end) for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the same span without the white space at its ends."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def _ends_sentence(text: str, start: int, mark: regex.Match[str]) -> bool:
    after = _NEXT.match(text, mark.end())
    following = after[1] if after else ""
    if mark[0] != ".":
        return not following.islower()
    before = text[max(start, mark.start() - _LOOK_BACK) : mark.start()]
    if _ABBREVIATION.search(before) or _NUMBERING.fullmatch(text, start, mark.start()):
        return False
    if following.isdigit():
        return not _BEFORE_NUMBER.search(before)
    # Manuals start sentences with `pg_dump` and `git`, so lower case alone does not join two.
    return not ((following.islower() or following == "(") and _BEFORE_LOWER_CASE.search(before))
