"""Plain text: notes, RFCs, reStructuredText and AsciiDoc sources, logs and command output."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from textwrap import dedent

from sourcebook.readers.base import ReadOptions, check_pages, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.readers.plain_headings import LEADER, MAX_HEADING_CHARS, RULE, HeadingFinder
from sourcebook.readers.plain_pages import TextLine, lines_of
from sourcebook.readers.plain_prose import (
    MIN_WRAP_WIDTH,
    ends_sentence,
    is_laid_out,
    is_prose,
    unwrap,
    width_of,
)
from sourcebook.records import Location
from sourcebook.text.blocks import Block, BlockKind, Parsed

# Nobody wraps this wide, so such a line is a whole paragraph.
MIN_UNWRAPPED_WIDTH = 160
MAX_TERM_WORDS = 4
MAX_TITLE_WORDS = 12

_ITEM = re.compile(
    r"\s*(?:[-*•‣◦▪·o]|\*{2,4}|(?P<number>\d{1,3}[.)]|[a-z][.)]|\((?:\d{1,3}|[a-z]{1,3})\))) {1,4}(?=\S)"
)
# AsciiDoc joins and groups paragraphs with the last two.
_BLANKS = ("", "+", "--")
_FENCE = re.compile(r"-{4,}|\.{4,}|```")
_TERM = re.compile(r"(?!\.\. )(\S.{0,150}?)(?<!:)::")
_ANCHOR = re.compile(r"\[\[([\w.:-]+)\]\]|\.\. _([\w.-]+):")
_RFC_HEADER = re.compile(r"Request for Comments: *(\d+)", re.IGNORECASE)


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a text file. Lines are joined only where they look like wrapped prose."""
    lines, page_count = lines_of(without_controls(decode(data, options)))
    check_pages(page_count or 0, options)
    blocks = _Scanner(lines).scan()
    return Parsed(blocks, _title(blocks), page_count)


class _Scanner:
    def __init__(self, lines: list[TextLine]) -> None:
        self._lines = lines
        self._headings = HeadingFinder(lines)
        self._blocks: list[Block] = []
        self._level = 0
        self._in_term = False
        self._attached = False
        self._prose_indent = 0
        self._item_indents: list[int] = []
        self._breaks = [i for i, line in enumerate(lines) if _is_break(line)] + [len(lines)]
        self._fences: dict[str, list[int]] = defaultdict(list)
        for index, line in enumerate(lines):
            if _FENCE.fullmatch(line.text):
                self._fences[line.text].append(index)

    def scan(self) -> list[Block]:
        index = 0
        while index < len(self._lines):
            line = self._lines[index]
            if line.running:
                self._add("paragraph", unwrap([line.text]), line)
            self._attached = self._attached or line.text == "+"
            if line.running or line.text in _BLANKS:
                index += 1
            else:
                index += self._heading(index) or self._fenced(index) or self._terms(index) or self._run(index)
        return self._blocks

    def _add(self, kind: BlockKind, text: str, line: TextLine, level: int = 0) -> None:
        if kind != "heading" and self._in_term and not (line.indent or self._attached):
            self._in_term = False
            self._add("heading", "", line, self._level + 1)
        self._attached = False
        self._blocks.append(Block(kind, text, level, line.page, Location(line=line.number)))

    def _heading(self, index: int) -> int:
        heading = self._headings.at(index, in_list=bool(self._item_indents))
        if not heading:
            return 0
        self._level, self._in_term, self._item_indents = heading.level, False, []
        self._prose_indent = self._lines[index].indent
        self._add("heading", heading.text, self._lines[index + (heading.length == 3)], heading.level)
        return heading.length

    def _fenced(self, index: int) -> int:
        """Read a listing between two identical rules. It may hold blank lines."""
        opening = self._lines[index]
        closings = self._fences.get("```" if opening.text.startswith("```") else opening.text, [])
        position = bisect_right(closings, index)
        if position == len(closings):
            return 0
        end = closings[position]
        inside = self._lines[index + 1 : end]
        if not inside or not inside[0].text or self._lines[end].page != opening.page:
            return 0
        last = inside[-1].text
        if len(inside) > 2 and not inside[-2].text and len(last) == len(opening.text) and last[0].isupper():
            return 0  # The closing rule underlines a heading.
        self._keep("code", inside)
        return end - index + 1

    def _terms(self, index: int) -> int:
        """Read AsciiDoc terms (`--force::`) as the headings of their descriptions."""
        end = index
        while end < len(self._lines) and _TERM.fullmatch(self._lines[end].text):
            end += 1
        terms = [line.text.removesuffix("::") for line in self._lines[index:end]]
        below = self._lines[end].text if end < len(self._lines) else ""
        # Above a blank line, words that end in `::` introduce a reStructuredText listing.
        if not terms or not (below or not terms[0][0].isupper()):
            return 0
        self._add("heading", ", ".join(terms), self._lines[index], self._level + 1)
        self._in_term = self._attached = True
        self._prose_indent = len(below) - len(below.lstrip())
        return end - index

    def _run(self, index: int) -> int:
        """Read the lines up to the next blank line, or up to a block that starts before it."""
        end = self._breaks[bisect_right(self._breaks, index)]
        if _ANCHOR.fullmatch(self._lines[index].text):
            end = index + 1
        group = self._lines[index:end]
        if len(group) == 1 and RULE.fullmatch(group[0].text.strip()):
            return 1
        if sum(bool(LEADER.search(line.text)) for line in group) * 2 >= len(group):
            self._keep("contents", group)
            return len(group)
        start = 0
        while start < len(group):
            start = self._item(group, start) if _is_item(group[start]) else self._text(group, start)
        return len(group)

    def _item(self, group: list[TextLine], start: int) -> int:
        first = group[start]
        marker = _ITEM.match(first.text)
        assert marker is not None
        end = start + 1
        while end < len(group) and _continues_item(group[end - 1], group[end], marker.end()):
            end += 1
        while self._item_indents and self._item_indents[-1] >= first.indent:
            self._item_indents.pop()
        text = unwrap([first.text[marker.end() :], *(line.text for line in group[start + 1 : end])])
        self._add("item", f"{marker['number'] or '-'} {text}", first, len(self._item_indents))
        self._item_indents.append(first.indent)
        self._prose_indent = marker.end()
        return end

    def _text(self, group: list[TextLine], start: int) -> int:
        end = start + 1
        while end < len(group) and not _starts_anew(group, start, end):
            end += 1
        lines = group[start:end]
        first = lines[0]
        while self._item_indents and self._item_indents[-1] >= first.indent:
            self._item_indents.pop()
        if _is_definition(lines):
            term = first.text.strip()
            self._add(
                "paragraph",
                unwrap([term if ":" in term else f"{term}:", *(line.text for line in lines[1:])]),
                first,
            )
        elif is_prose(lines) and not self._is_display(lines):
            self._prose_indent = lines[-1].indent
            self._add("paragraph", unwrap([line.text for line in lines]), first)
        else:
            self._keep("code", lines)
        return end

    def _is_display(self, lines: list[TextLine]) -> bool:
        """Return whether words are indented from the prose around them, like a command or a formula."""
        text = lines[0].text.strip()
        set_in = min(line.indent for line in lines) > self._prose_indent
        return set_in and len(lines) <= 2 and text[0].islower() and not ends_sentence(lines[-1].text)

    def _keep(self, kind: BlockKind, lines: Sequence[TextLine]) -> None:
        self._add(kind, dedent("\n".join(line.text for line in lines)).rstrip("\n"), lines[0])


def _is_break(line: TextLine) -> bool:
    return line.running or line.text in _BLANKS or line.text.startswith("```")


def _is_item(line: TextLine) -> bool:
    marker = _ITEM.match(line.text)
    rest = line.text[marker.end() :] if marker else ""
    return any(map(str.isalnum, rest)) and "     " not in rest


def _continues_item(before: TextLine, line: TextLine, hang: int) -> bool:
    if _is_item(line) or is_laid_out(line.text) or width_of(before.text) >= MIN_UNWRAPPED_WIDTH:
        return False
    if before.text.endswith(":") and line.indent > hang:
        return False
    return line.indent == hang or width_of(before.text) >= MIN_WRAP_WIDTH


def _starts_anew(group: list[TextLine], start: int, index: int) -> bool:
    """Return whether a list, a listing or another paragraph starts here with no blank line above it."""
    before, line = group[index - 1], group[index]
    if _is_item(line):
        return ends_sentence(before.text) or (index == start + 1 and len(before.text) < MIN_WRAP_WIDTH)
    if before.text.endswith(":") and is_laid_out(line.text) and index - start < 20:
        return is_prose(group[start:index]) and not is_laid_out(before.text)
    unwrapped = max(width_of(before.text), width_of(line.text)) >= MIN_UNWRAPPED_WIDTH
    return unwrapped and index == start + 1 and is_prose([before]) and is_prose([line])


def _is_definition(lines: list[TextLine]) -> bool:
    """Return whether the lines are a term with its description indented below it."""
    term, description = lines[0], lines[1:]
    return (
        bool(description)
        and len(term.text.split()) <= MAX_TERM_WORDS
        and not is_laid_out(term.text)
        and all(line.indent > term.indent for line in description)
        and (len(description) > 2 or description[-1].text.endswith("."))
        and is_prose(description)
    )


def _is_markup(text: str) -> bool:
    """Return whether a line is an anchor, or a reStructuredText directive or comment."""
    return text.startswith(".. ") or bool(_ANCHOR.fullmatch(text))


def _title(blocks: list[Block]) -> str:
    """Return an RFC's number and name, or else a heading or short line that opens the text."""
    if not blocks:
        return ""
    first = blocks[0]
    if (rfc := _RFC_HEADER.search(first.text)) and first.kind == "code" and len(blocks) > 1:
        return f"RFC {rfc[1]}: {' '.join(blocks[1].text.split())}"
    first = next((block for block in blocks if not _is_markup(block.text)), first)
    if first.kind == "heading":
        return "" if first.text[:1].isdigit() else first.text
    short = len(first.text) <= MAX_HEADING_CHARS and len(first.text.split()) <= MAX_TITLE_WORDS
    is_line = (
        first.kind == "paragraph" and short and not first.text[0].islower() and not _is_markup(first.text)
    )
    return (
        first.text
        if is_line and len(blocks) > 1 and not ends_sentence(first.text) and first.text[-1] != ","
        else ""
    )
