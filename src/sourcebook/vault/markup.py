"""The wiki's Markdown: text that stays text, links, pins, and what a page costs in tokens."""

import math
import re

from sourcebook.text.passages import parse_citation
from sourcebook.vault.names import source_id_of

# What Markdown or Obsidian would act on. `a_b`, `C#`, `a * b` and `R&D` are text already, and stay readable.
_ACTIVE = re.compile(
    r"[\\\[\]`|]|<(?!\s)|(?<!\s)\*|\*(?!\s)|(?<![^\W_])_|_(?![^\W_])|(?<!\S)[#^]|&(?=#?\w+;)"
    r"|([~=%])(?=\1)|\$(?=.*\S\$)|^[-+>=]"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")
_ESCAPED = re.compile(r"\\([^\w\s]|_)")
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_NOT_IN_A_LABEL = str.maketrans("[]<>|`\\", "()‹›/'/")
_LINK = re.compile(r"(?<!\\)\[\[([^\[\]|#\\\n]+)[^\[\]\n]*\]\]")
_PIN = re.compile(r"(?<!\\)\[((?:\\.|[^\[\]\\\n])+#\d{1,9}~[0-9a-f]{8})\]")
_SOURCE = re.compile(r"(?<!\\)\[source:([^\[\]\s]+)\]")
_CODE_LINE = re.compile(r"\s{2,}\S|\t|```|.*[{};]\s*$")


def escape(text: str) -> str:
    """One line that shows `text` and does nothing else: no link, HTML, tag, heading or frontmatter."""
    return _LIST_NUMBER.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", one_line(text)))


def unescape(text: str) -> str:
    return _ESCAPED.sub(r"\1", text)


def one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text).strip()


def link(path: str, title: str) -> str:
    """`[[concepts/wal|WAL]]` for a page's path. A label has no escapes, so look-alikes stand in."""
    return f"[[{path.removesuffix('.md')}|{one_line(title).translate(_NOT_IN_A_LABEL)}]]"


def links_in(text: str) -> list[str]:
    """The paths that a page links to, without repeats."""
    return list(dict.fromkeys(f"{target.strip().removesuffix('.md')}.md" for target in _LINK.findall(text)))


def cite(pin: str) -> str:
    """`[doc#3~9f2c1a7e] [source:doc-5f1d02c7]`, to end the line that quotes the passage."""
    doc_id = (parse_citation(pin) or (pin,))[0]
    escaped = _ACTIVE.sub(r"\\\g<0>", pin)
    return f"[{escaped}] [source:{source_id_of(doc_id)}]"


def pins_in(text: str) -> list[str]:
    """The pins written as `[doc#3~9f2c1a7e]`, without repeats."""
    return list(dict.fromkeys(map(unescape, _PIN.findall(text))))


def sources_in(text: str) -> list[str]:
    return _SOURCE.findall(text)


def estimate_tokens(text: str) -> int:
    """One for 4 characters of prose, or for 3 on a line that looks like code."""
    return math.ceil(sum(len(line) / (3 if _CODE_LINE.match(line) else 4) for line in text.splitlines(True)))
