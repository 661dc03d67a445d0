"""Shapes that several kinds of page share. In each, users' text stays text."""

import re
from collections.abc import Iterable, Mapping

from sourcebook.text.controls import escape_controls
from sourcebook.vault.markup import escape, one_line

BRIEF_CHARS = 72

_BACKTICKS = re.compile(r"`+")
_NOT_XML = re.compile(r"[\ufffe\uffff]")


def outline(title: str, lead: str, sections: Mapping[str, Iterable[str]]) -> str:
    """`lead` and the bullets are Markdown already. A section without bullets is left out."""
    lists = {name: bullets(lines) for name, lines in sections.items()}
    return "\n\n".join(
        [f"# {escape(title)}", lead, *(f"## {name}\n\n{text}" for name, text in lists.items() if text)]
    )


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def fenced(text: str) -> str:
    """The text as it is, in a block that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
    return f"{fence}\n{text}\n{fence}"


def brief(text: str, chars: int = BRIEF_CHARS) -> str:
    """One line of at most `chars` characters."""
    line = one_line(text)
    return line if len(line) <= chars else f"{line[: chars - 1].rstrip()}…"


def xml_line(text: str) -> str:
    """One line without the characters that XML cannot hold, even escaped."""
    return _NOT_XML.sub("\ufffd", escape_controls(one_line(text)))
