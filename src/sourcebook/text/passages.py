"""How a stored passage is named, and what the indexes and models read of it."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import regex

from sourcebook.text.hashes import hash_of
from sourcebook.text.inline import visible_text
from sourcebook.text.limits import normal_id

_CITATION = regex.compile(r"(?s)(?P<doc_id>.+)#(?P<ordinal>[0-9]{1,9})(?:~(?P<digest>[0-9a-f]{8}))?")
_OPENING_HEADINGS = regex.compile(r"(?:#{1,6} ([^\n]+)\n\n)+")
_MARKUP_LINE = regex.compile(r"(?m)^(?:`{3,}|(?:\|---)+\|)$\n?")


def citation_of(doc_id: str, ordinal: int) -> str:
    return f"{doc_id}#{ordinal}"


def digest_of(text: str) -> str:
    """Return the short hash of a passage that its pin ends in."""
    return hash_of(text)[:8]


def pin_of(doc_id: str, ordinal: int, text: str) -> str:
    return f"{citation_of(doc_id, ordinal)}~{digest_of(text)}"


def parse_citation(text: str) -> tuple[str, int, str | None] | None:
    """Return the id, ordinal and hash of a citation or pin, or None. It is split at the last `#`."""
    match = _CITATION.fullmatch(text)
    return (normal_id(match["doc_id"]), int(match["ordinal"]), match["digest"]) if match else None


def name_of(doc_id: str) -> str:
    """Return a document's bare name, such as `on-call` for `handbook/on-call.md`."""
    return PurePosixPath(doc_id).stem


def context_of(title: str, headings: Sequence[str]) -> str:
    """Return `Title > Heading > Subheading`, without repeats."""
    return " > ".join(dict.fromkeys(part for part in (title, *headings) if part))


def model_text(title: str, headings: Sequence[str], text: str) -> str:
    """Return a passage as a model reads it: its context, then its visible words."""
    context, text = context_of(title, headings), visible_text(text)
    opening = _OPENING_HEADINGS.match(text)
    if opening and all(heading in context for heading in opening.captures(1)):
        text = text[opening.end() :]
    body = _MARKUP_LINE.sub("", text)
    return f"{context}\n{body}" if context and not body.startswith(context) else body
