"""Writes excerpts as block quotes that end in their pin, and finds them again in a page."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from sourcebook.answers.relevance.excerpts import Excerpt
from sourcebook.text.inline import visible_text, without_addresses
from sourcebook.text.marks import QUOTED, current, is_hidden
from sourcebook.text.tables import markdown_header, split_row
from sourcebook.vault.markdown.markup import cite, escape, one_line, pins_in, unescape
from sourcebook.vault.markdown.outline import fenced

_MARKER = re.compile(r"(?:[-*+•]|\d+[.)])(?= )")
# Code that could be taken for a link, a pin, HTML or a cell's end is shown as plain text.
_PLAIN_CODE = re.compile(r"(?<![^\s(])(`[^`\[<|\s][^`\[<|]*`)(?!`)")
_STRONG = re.compile(r"(?<![\w*])\*\*(?=\w)([^*`]+)\*\*(?![\w*])")
_STATEMENT = re.compile(r"(?m)^(?:>.*\n?)+|^.+\n?")
_EMPTY_SECTION = re.compile(r"(?m)^(##+) .*\n+(?=(?!\1#)#|\Z)")


class Quote(NamedTuple):
    """An excerpt as a page shows it, without what is struck out or hidden."""

    text: str
    """Its words on one line. It is empty if nothing is left to state."""
    markdown: str
    pin: str
    headings: tuple[str, ...]
    header: tuple[str, ...] = ()
    cells: tuple[str, ...] = ()
    """`header` and `cells` are those of a table row."""
    caption: str = ""

    @property
    def is_code(self) -> bool:
        return self.markdown.startswith("```")

    @property
    def for_a_model(self) -> str:
        """Its text with the lists and tables that give it its meaning."""
        head = [self.caption, "", markdown_header(self.header)] if self.header else []
        return "\n".join([*head, unescape(self.markdown)]).strip()


def is_stated(text: str) -> bool:
    """What is hidden, or repeated from an earlier message, may no longer hold."""
    return not is_hidden(text) and QUOTED not in text


def quote_of(excerpt: Excerpt, passage: str, pin: str, headings: tuple[str, ...]) -> Quote:
    if not excerpt.is_row:
        blocks = list(_blocks(excerpt, passage))
        text = one_line(" ".join(words for words, _ in blocks))
        return Quote(text, "\n".join(markdown for _, markdown in blocks).strip("\n"), pin, headings)
    names, values = split_row(excerpt.header.partition("\n")[0]), split_row(excerpt.units[0].text)
    columns = [pair for pair in zip_longest(names, values, fillvalue="") if not is_hidden(pair[0])]
    header, cells = (tuple(current(pair[side]) for pair in columns) for side in (0, 1))
    text = "" if not all(map(is_stated, values)) else "; ".join(filter(None, map(visible_text, cells)))
    caption = current(excerpt.caption) if is_stated(excerpt.caption) else ""
    return Quote(text, _row(cells), pin, headings, header, tuple(map(visible_text, cells)), _inline(caption))


def _blocks(excerpt: Excerpt, passage: str) -> Iterator[tuple[str, str]]:
    """Yield the words and the Markdown of each paragraph, list item and code block."""
    indent, margin = "", None
    for _, group in groupby(excerpt.units, lambda unit: unit.block):
        first, *_ = units = list(group)
        column = first.start - passage.rfind("\n", 0, first.start) - 1
        if first.kind == "code":
            lines = [line.removeprefix(" " * column) for line in first.text.split("\n")[1:]]
            code = fenced("\n".join(lines).rstrip("`~ \n"))
            yield first.plain, "\n".join(indent + line for line in code.split("\n"))
            continue
        said = " ".join(current(unit.plain) for unit in units if is_stated(unit.text))
        if first.kind == "heading" or not said.strip():
            continue
        if first.kind == "item":
            marker = found[0] if (found := _MARKER.match(first.text)) and found[0][0].isdigit() else "-"
            margin = column if margin is None else margin
            start = f"{'    ' * (column > margin)}{marker} "
            indent = " " * len(start)
        else:
            indent = indent if column else ""
            start = f"\n{indent}"
        yield visible_text(said), start + _inline(said)


def _inline(text: str) -> str:
    parts = _PLAIN_CODE.split(one_line(_STRONG.sub(r"\1", without_addresses(text))))
    return "".join(
        part if at % 2 else part.replace(part.strip(), escape(visible_text(part)))
        for at, part in enumerate(parts)
    )


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_inline, cells))} |"


def quoted(quotes: Iterable[Quote], source_link: str = "") -> str:
    """Return a block quote for each passage. Rows that follow each other share one header."""
    blocks = []
    for pin, of_passage in groupby(quotes, lambda quote: quote.pin):
        parts: list[str] = []
        for (header, caption), run in groupby(of_passage, lambda quote: (quote.header, quote.caption)):
            lines = [quote.markdown for quote in run]
            if header and caption and not (parts and parts[-1].endswith(caption)):
                parts.append(caption)
            parts += ["\n".join([_row(header), f"|{'---|' * len(header)}", *lines])] if header else lines
        text = "\n\n".join([*parts, f"{source_link} {cite(pin)}".strip()])
        blocks.append("\n".join(f"> {line}".rstrip() for line in text.split("\n")))
    return "\n\n".join(blocks)


def quoted_chars(body: str) -> dict[str, int]:
    """Return how much a page's block quotes hold of each passage, by pin."""
    found = Counter[str]()
    for statement in _STATEMENT.findall(body):
        quotation, _, citation = statement.rstrip().rpartition("\n")
        found.update(dict.fromkeys(pins_in(citation) if quotation else (), len(quotation)))
    return found


def only_current(body: str, is_current: Callable[[str], bool]) -> str:
    """Drop each statement that has an outdated pin, and the headings that are left with nothing."""
    kept = _STATEMENT.sub(lambda found: found[0] * all(map(is_current, pins_in(found[0]))), body)
    return _EMPTY_SECTION.sub("", kept)
