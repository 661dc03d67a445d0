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
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_MARK = regex.compile(r"[\p{P}\p{S}]")
# Brackets, quotes, dashes, bars and prompts. Operators and signs mean something. So does a mark inside a
# name or a number, such as `os.path`, `work_mem` or `3.11`, which a query has too.
_SEPARATOR = regex.compile(r"""[\p{Ps}\p{Pe}"“”`,;:|\\]|>>>|\b/|/\b|[\p{Pd}_.'‘’](?<![^\W_].(?=[^\W_]))""")
_PROSE_WORDS_A_MARK = 3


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
    context = context_of(title, headings)
    body = _body(context, text)
    return body if body.startswith(context) else f"{context}\n{body}"


def condensed_text(title: str, headings: Sequence[str], text: str) -> str:
    """Return `model_text` in fewer tokens, for an embedder that spends as long on a bracket as on a word.

    The context loses its repeated words, and code and tables their separators. Prose stays as it is.
    """
    context = context_of(title, headings)
    body = _body(context, text)
    whole = body if body.startswith(context) else f"{_without_repeats([title, *headings])}\n{body}"
    return "\n".join(line if _is_prose(line) else _SEPARATOR.sub(" ", line) for line in whole.split("\n"))


def _body(context: str, text: str) -> str:
    text = visible_text(text)
    opening = _OPENING_HEADINGS.match(text)
    if opening and all(heading in context for heading in opening.captures(1)):
        text = text[opening.end() :]
    return _MARKUP_LINE.sub("", text)


def _without_repeats(path: Sequence[str]) -> str:
    """Join a title and headings, each without the words and numbers that a later one repeats."""
    kept: list[str] = []
    later: set[str] = set()
    for part in reversed(path):
        kept[:0] = (word for word in part.split() if not later.issuperset(_WORD.findall(word.lower())))
        later.update(_WORD.findall(part.lower()))
    return " ".join(kept)


def _is_prose(line: str) -> bool:
    words, marks = len(_WORD.findall(line)), len(_MARK.findall(line))
    return words >= _PROSE_WORDS_A_MARK * marks and not line.startswith("|")
