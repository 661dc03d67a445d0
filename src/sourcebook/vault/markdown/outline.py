"""Building blocks for page bodies: sections, bullets and code fences."""

import re
from collections.abc import Iterable, Mapping

from sourcebook.text.controls import escape_controls
from sourcebook.vault.markdown.markup import escape, one_line

BRIEF_CHARS = 72

_BACKTICKS = re.compile(r"`+")
_NOT_XML = re.compile(r"[\ufffe\uffff]")


def outline(title: str, lead: str, sections: Mapping[str, Iterable[str]]) -> str:
    """Return a page whose sections are bullet lists. `lead` and the bullets are already Markdown."""
    return titled(title, lead, {name: bullets(lines) for name, lines in sections.items()})


def titled(title: str, lead: str, sections: Mapping[str, str]) -> str:
    """Return a page with a title, a lead and a heading for each section that is not empty."""
    headed = (f"## {name}\n\n{text}" for name, text in sections.items() if text)
    return "\n\n".join([f"# {escape(title)}", lead, *headed])


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def fenced(text: str) -> str:
    """Return the text verbatim, in a code fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
    return f"{fence}\n{text}\n{fence}"


def brief(text: str, chars: int = BRIEF_CHARS) -> str:
    """Shorten the text to one line of at most `chars` characters."""
    line = one_line(text)
    return line if len(line) <= chars else f"{line[: chars - 1].rstrip()}…"


def xml_line(text: str) -> str:
    """Return the text as one line, without the characters that XML cannot hold even when escaped."""
    return _NOT_XML.sub("\ufffd", escape_controls(one_line(text)))
