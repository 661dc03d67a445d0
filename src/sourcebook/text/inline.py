"""Links and inline code in passages: how readers write them, and how to get the visible words back."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

import regex

MAX_ADDRESS_CHARS = 2000

_WORDS = r"(?:[^\[\]\n]|\[[^\[\]\n]{0,50}+\]){1,500}+"
_ADDRESS = r"(?:[^()\s]|\([^()\s]*+\))++"
# A backtick between a space and a letter closes nothing: it opens an `old-style' quotation.
_CODE = r"(?<!`)(?P<ticks>`{1,2}+)(?P<code>(?:(?!(?P=ticks)).){1,500}+)(?P=ticks)(?!`|(?<=\s`)\w)"
_FENCED = r"(?ms:^[ \t]*(?P<fence>`{3,}+)[^\n`]*+\n.*?(?:^[ \t]*(?P=fence)|\Z))"
_INLINE = regex.compile(rf"{_FENCED}|{_CODE}|\[(?P<words>{_WORDS})\]\((?P<address>{_ADDRESS})\)")
_IS_WORDS = regex.compile(_WORDS).fullmatch
_IS_ADDRESS = regex.compile(_ADDRESS).fullmatch
_LEADS_NOWHERE = regex.compile(r"(?i)$|[#?]|(?:javascript|vbscript|data|blob|about|cid):")
_BREAKS_MARKUP = regex.compile(r"[\s|`]")
# Punctuation stays outside a link, so that a sentence that ends with one still ends.
_EDGES = regex.compile(r"(?s)(\s*+)(.*?)((?<![\s.,:;!?。])[\s.,:;!?。]*+)")


class Link(NamedTuple):
    """A link that stands at `start:end` of a text."""

    start: int
    end: int
    words: str
    address: str


def link(words: str, address: str) -> str:
    """Write a link as `[words](address)`, with the white space around the words kept.

    The words stand alone if they are the address, or if it leads nowhere else: a place on the same page, a
    script or embedded data.
    """
    address = _BREAKS_MARKUP.sub(lambda found: quote(found[0]), address.strip())
    edges = _EDGES.fullmatch(words)
    if not edges or not edges[2] or _LEADS_NOWHERE.match(address) or len(address) > MAX_ADDRESS_CHARS:
        return words
    before, label, after = edges[1], " ".join(without_addresses(edges[2]).split()), edges[3]
    if address.removeprefix("mailto:").rstrip("/") == visible_text(label).rstrip("/"):
        return words
    if not _IS_ADDRESS(address):
        address = address.replace("(", "%28").replace(")", "%29")
    return before + (f"[{label}]({address})" if _IS_WORDS(label) else f"{label} ({address})") + after


def code(text: str) -> str:
    """Write inline code between backticks, with the white space around it kept."""
    body = " ".join(text.split())
    if not body or "``" in body:
        return text
    marked = f"`` {body} ``" if "`" in body else f"`{body}`"
    return " " * text[0].isspace() + marked + " " * text[-1].isspace()


def links_in(text: str) -> list[Link]:
    """Return the links that stand outside code."""
    found = _INLINE.finditer(text) if "](" in text else ()
    return [Link(*match.span(), match["words"], match["address"]) for match in found if match["words"]]


def inline_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each link and piece of inline code."""
    if "](" in text or "`" in text:
        yield from (match.span() for match in _INLINE.finditer(text) if not match["fence"])


def without_addresses(text: str) -> str:
    """Return the text with only the words of each link."""
    return _INLINE.sub(lambda match: match["words"] or match[0], text) if "](" in text else text


def visible_text(text: str) -> str:
    """Return the words that the page shows: no addresses of links, and no backticks around inline code."""
    return _INLINE.sub(_visible, text) if "](" in text or "`" in text else text


def blank_backticks(text: str) -> str:
    """Return the text with spaces for the backticks around inline code, so that offsets stay as they are."""
    return _INLINE.sub(_blanked, text) if "`" in text else text


def written_span(text: str, start: int, end: int) -> tuple[int, int]:
    """Return where a slice of `visible_text(text)` is in the text, widened to whole links and code."""
    [after_first, last] = written_ends(text, (min(start + 1, end), end))
    around = (opens for opens, closes in inline_spans(text) if closes == after_first)
    return next(around, after_first - (start < end)), last


def written_ends(text: str, ends: Iterable[int]) -> Iterator[int]:
    """Yield where rising offsets of `visible_text(text)` are in the text, past any link or code they cut."""
    matches = _INLINE.finditer(text if "](" in text or "`" in text else "")
    match, hidden, closed = next(matches, None), 0, 0
    for end in ends:
        while match and match.start() - hidden < end:
            hidden += len(match[0]) - len(_visible(match))
            closed = closed if match["fence"] else match.end()
            match = next(matches, None)
        yield max(end + hidden, closed)


def _blanked(match: regex.Match[str]) -> str:
    is_word = match["code"] and not match.string[match.start() - 1 : match.start()].strip(" \n\t([")
    return match["code"].center(len(match[0])) if is_word else match[0]


def _visible(match: regex.Match[str]) -> str:
    return visible_text(match["words"]) if match["words"] else (match["code"] or "").strip() or match[0]
