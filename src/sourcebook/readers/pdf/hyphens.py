"""Joins wrapped lines, and removes the hyphens that were only there for the wrap."""

import re
from collections.abc import Callable

from sourcebook.readers.positioned_text import IDEOGRAPH, STROKE

_BREAK = "\x00"
"""A placeholder for a hyphen at a line's end, until the whole document has been read."""

_SOFT_HYPHEN = "\xad"
_BROKEN = re.compile(rf"(?<![^\W\d])([^\W\d]*){_BREAK}([^\W\d]*)")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"


def join_lines(first: str, second: str) -> str:
    """Join two lines. The result holds a placeholder for a hyphen until `dehyphenator` settles it."""
    if not first or not second:
        return first or second
    in_word = first[-2:-1].isalnum() or first[-2:-1] == STROKE
    if first[-1] == "-" and in_word and not second.startswith(("and ", "or ", "to ")):
        return first[:-1] + _BREAK + second
    unspaced = first[-1] == _SOFT_HYPHEN or (IDEOGRAPH.match(first[-1]) and IDEOGRAPH.match(second))
    return first + second if unspaced else f"{first} {second}"


def dehyphenator(document: str) -> Callable[[str], str]:
    """Return a function that settles the line-end hyphens in any part of a document.

    The spelling used elsewhere in the document wins. Failing that, the hyphen stays between two whole
    words, before a capital or digit, and in a document that is not seen to split words at all.
    """
    tokens = set(document.lower().split())
    words = {token.strip(_PUNCTUATION) for token in tokens}
    breaks = [found.groups() for token in tokens if _BREAK in token for found in _BROKEN.finditer(token)]
    joined = sum(head + tail in words for head, tail in breaks)
    splits_words = 2 * joined > sum(f"{head}-{tail}" in words for head, tail in breaks)

    def settle(found: re.Match[str]) -> str:
        head, tail = found[1].lower(), found[2].lower()
        if not head or not tail or f"{head}-{tail}" in words:
            keep = True
        elif head + tail in words:
            keep = False
        else:
            keep = not splits_words or found[2][0].isupper() or (head in words and tail in words)
        return found[1] + ("-" if keep else "") + found[2]

    def dehyphenate(text: str) -> str:
        if _BREAK in text:
            text = _BROKEN.sub(settle, text).replace(_BREAK, "-")
        return text.replace(_SOFT_HYPHEN, "")

    return dehyphenate
