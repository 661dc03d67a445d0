"""The wiki's inline Markdown: escaping, links, pins and token estimates."""

import math
import re
from collections.abc import Container
from functools import lru_cache

from sourcebook.text.passages import parse_citation
from sourcebook.vault.names import source_id_of

CHARS_PER_TOKEN = 4

# What Markdown or Obsidian would act on. `a_b`, `C#`, `a * b` and `R&D` are text already, and stay readable.
_ACTIVE = re.compile(
    r"(?=[-\\\[\]`|<*_#^&~=%$+>])"  # Only for speed.
    r"(?:[\\\[\]`|]|<(?!\s)|(?<!\s)\*|\*(?!\s)|(?<![^\W_])_|_(?![^\W_])|(?<!\S)[#^]|&(?=#?\w+;)"
    r"|([~=%])(?=\1)|\$(?=.*\S\$)|^[-+>=])"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")
_ESCAPED = re.compile(r"\\([^\w\s]|_)")
_ESCAPED_IN_A_PIN = re.compile(rf"{_ESCAPED.pattern}|\\u([0-9a-f]{{4}})")
_NOT_IN_A_LABEL = str.maketrans("[]<>|`\\", "()‹›/'/")
_LINK = re.compile(r"\[(?<!\\\[)\[([^\[\]|#\\\n]+)[^\[\]\n]*\]\]")
# A pattern that starts with its bracket is found many times faster than one that starts by looking back.
_PIN = re.compile(r"\[(?<!\\\[)((?:\\.|[^\[\]\\\n])+#\d{1,9}~[0-9a-f]{8})\]")
_SOURCE = re.compile(r"\[(?<!\\\[)source:([^\[\]\s]+)\]")
_SECTION = re.compile(
    r"(?m)^## (?:Summary|Concepts|Entities|Claims|Sections|Questions|Related|Sources)$"
    r"|^> *(?:```+$|[-|]+$|- )?|^#+ |^- "
)
_QUOTED_CODE = re.compile(r"(?ms)^> +(```+)$.*?^> +\1$")
_WIDE = re.compile(r"[\u3000-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_CODE_LINE = re.compile(r"\s{2,}\S|\t|```|.*[{};]\s*$")


@lru_cache(maxsize=50_000)
def escape(text: str) -> str:
    """Return `text` as one line of literal text, which cannot form a link, HTML, a tag or a heading."""
    escaped = _ACTIVE.sub(r"\\\g<0>", one_line(text))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped) if escaped[:1].isdigit() else escaped


def unescape(text: str) -> str:
    return _ESCAPED.sub(r"\1", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def link(path: str, title: str) -> str:
    """Return a link such as `[[concepts/wal|WAL]]`. A label cannot hold escapes, so look-alikes are used."""
    return f"[[{path.removesuffix('.md')}|{one_line(title).translate(_NOT_IN_A_LABEL)}]]"


def links_in(text: str) -> list[str]:
    """Return the distinct paths that a page links to."""
    targets = _LINK.findall(_QUOTED_CODE.sub("", text) if "```" in text else text)
    return list(dict.fromkeys(f"{target.strip().removesuffix('.md')}.md" for target in targets))


def without_links(body: str, paths: Container[str]) -> str:
    """Drop each bullet that starts with a link to one of `paths`, and turn other such links into text."""

    def is_lost(found: re.Match[str] | None) -> bool:
        return found is not None and f"{found[1]}.md" in paths

    def replacement(found: re.Match[str]) -> str:
        return escape(_label(found)) if is_lost(found) else found[0]

    lines = (line for line in body.split("\n") if not (line[:2] == "- " and is_lost(_LINK.match(line, 2))))
    return _LINK.sub(replacement, "\n".join(lines))


@lru_cache(maxsize=20_000)
def cite(pin: str) -> str:
    """Return a citation such as `[doc#3~9f2c1a7e] [source:doc-5f1d02c7]`, for the end of a quoting line."""
    doc_id = (parse_citation(pin) or (pin,))[0]
    escaped = _ACTIVE.sub(r"\\\g<0>", pin)
    return f"[{escaped}] [source:{source_id_of(doc_id)}]"


def pins_in(text: str) -> list[str]:
    """Return the distinct pins that are written as `[doc#3~9f2c1a7e]`."""
    written = dict.fromkeys(_PIN.findall(text))
    return [_ESCAPED_IN_A_PIN.sub(lambda found: found[1] or chr(int(found[2], 16)), pin) for pin in written]


def sources_in(text: str) -> list[str]:
    return _SOURCE.findall(text)


def without_pins(text: str) -> str:
    return _SOURCE.sub("", _PIN.sub("", text))


def readable(body: str) -> str:
    """Return the words that a reader sees: links become their labels, and pins and section names go."""
    labelled = _LINK.sub(_label, without_pins(body))
    return unescape(_SECTION.sub("", labelled))


def _label(found: re.Match[str]) -> str:
    return found[0][2:-2].rpartition("|")[2]


def estimate_tokens(text: str) -> int:
    """Estimate tokens: one for each CJK character, for each 4 of prose and for each 3 of code."""
    narrow, wide = (text, 0) if text.isascii() else _WIDE.subn("", text)
    lines = narrow.splitlines(True)
    return wide + math.ceil(
        sum(len(line) / (CHARS_PER_TOKEN - bool(_CODE_LINE.match(line))) for line in lines)
    )
