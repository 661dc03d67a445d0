"""Tell wrapped prose, whose line breaks mean nothing, from text whose lines must be kept."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from sourcebook.readers.plain_pages import TextLine

# A line at least this wide may have been ended by wrapping.
MIN_WRAP_WIDTH = 45
# Share of the widest line that a wrapped line, with the next word, reaches.
FULL_LINE = 0.7
MIN_WORD_SHARE = 0.5

_SENTENCE_END = re.compile(r"""[.!?:;。！？：।][)\]"'”’»*_`]*$""")
_COLUMN_GAP = re.compile(r"[^\s.!?:)\"] {3,}\S|\S {5,}\S")
_DRAWING = re.compile(r"[-=_+|~#*]{4,}|[─-╿]|^\||[{}]$")
_COMMAND = re.compile(r"[$%] \S|>>> |[\w.@:~/()-]{2,}[#$>](?: |[a-z]|$)|[A-Z]:\\.*>")
_RECORD = re.compile(
    r"\W?(\d{4}[-/]\d\d[-/]\d\d[ T]\d|\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d\d? \d\d:\d\d|\d+(\.\d+){3} "
    r"|(INFO|WARN|WARNING|ERROR|DEBUG|TRACE|FATAL)\W+\w)|[\w.-]+ ?= ?\S"
)
_FIELD = re.compile(r"[A-Z][\w -]{0,30}: +\S")
_WORD = re.compile(r"\W*[^\W\d_]+(?:[-'’/_][^\W\d_]+)*\W*")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-8:]))


def is_laid_out(text: str) -> bool:
    """Return whether a line is a drawing, a row of columns, a command or a log record."""
    text = text.strip()
    return bool(
        _COLUMN_GAP.search(text) or _DRAWING.search(text) or _COMMAND.match(text) or _RECORD.match(text)
    )


def width_of(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_UNSPACED.findall(text))


def is_prose(lines: Sequence[TextLine]) -> bool:
    """Return whether the lines are wrapped prose, which can be joined without loss."""
    texts = [line.text.strip() for line in lines]
    closed = ends_sentence(texts[-1]) and not texts[-1].endswith(";")
    if sum(map(is_laid_out, texts)) * 2 > len(texts) - (not closed):
        return False
    if not (closed and texts[-1].endswith(".")) and not _is_wordy(" ".join(texts)):
        return False
    if len(texts) == 1:
        return True
    if all(_FIELD.match(text) for text in texts):
        return False
    if not closed and Counter(text.split()[0] for text in texts).most_common(1)[0][1] * 2 > len(texts):
        return False
    if not closed and len(texts) > 2 and all(text[0].isupper() for text in texts):
        return False
    return _is_wrapped(lines, closed=closed)


def _is_wordy(text: str) -> bool:
    tokens = text.split()
    words = sum(1 for token in tokens if _WORD.fullmatch(token) or not token.isascii())
    return words >= MIN_WORD_SHARE * len(tokens)


def _is_wrapped(lines: Sequence[TextLine], *, closed: bool) -> bool:
    widest = max(width_of(line.text) for line in lines)
    if widest < MIN_WRAP_WIDTH and not closed:
        return False
    full = min(FULL_LINE * widest, MIN_WRAP_WIDTH + 10)
    wraps = sum(
        ends_sentence(line.text) or width_of(line.text) + 1 + width_of(after.text.split()[0]) >= full
        for line, after in pairwise(lines)
    )
    return wraps >= (0.6 if closed else 0.9) * (len(lines) - 1)


def unwrap(texts: Sequence[str]) -> str:
    """Join wrapped lines. No space is added after a hyphen, or in scripts that use no spaces."""
    parts = [texts[0].strip()]
    for text in texts[1:]:
        before, text = parts[-1], text.strip()
        hyphenated = before[-1:] == "-" and before[-2:-1].isalnum() and not text.startswith(("and ", "or "))
        unspaced = _UNSPACED.match(before[-1:]) and _UNSPACED.match(text)
        parts.append(text if hyphenated or unspaced else f" {text}")
    return " ".join("".join(parts).split())
