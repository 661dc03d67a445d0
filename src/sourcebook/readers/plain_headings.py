"""Find the headings of a plain text: underlined, prefixed, numbered, or standing alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sourcebook.readers.plain_pages import TextLine
from sourcebook.readers.plain_prose import ends_sentence, is_laid_out, is_prose, width_of

MAX_HEADING_CHARS = 100
MAX_BARE_HEADING_WORDS = 8
MAX_PHRASE_WORDS = 3
MAX_SKIPPED_SECTIONS = 3
# How far an underline's length may differ from its title's and still be taken as fitted to it.
UNDERLINE_SLACK = 3
LOOK_AHEAD_LINES = 12

RULE = re.compile(r"([-=~^+*#_\"'`.])\1{2,}")
LEADER = re.compile(r"(?:\. ?){3}\s*(?:\d{1,4}|[ivxlc]{1,6})$")

_PREFIXED = re.compile(r"(={1,6}|#{1,6}) +(\w.*?)(?: +\1)?")
_NUMBERED = re.compile(
    r"(?:(?P<named>(?i:appendix|annex|chapter|part|section|article))"
    r" +(?P<label>(?:[A-Z]|[IVX]+|\d+)(?:\.\d+)*)"
    r"(?:[.:]? +|\.?$)|(?P<number>\d{1,3}(?:\.\d{1,3})*|[A-Z](?:\.\d{1,3})+)\.? +(?=\S))(?P<title>.*)"
)
_MARKED = re.compile(r"([-*+•]|\d+[.)]) ")


class PlainHeading(NamedTuple):
    """A heading in a plain text. `length` is the number of lines that it takes up."""

    text: str
    level: int
    length: int = 1


class HeadingFinder:
    """Judges lines in reading order, since a heading's level depends on those before it."""

    def __init__(self, lines: Sequence[TextLine]) -> None:
        self._lines = lines
        self._styles: list[str] = []
        self._numbered = False
        self._last_number = 0
        self._margin = min((line.indent for line in lines if line.text), default=0)

    def at(self, index: int, *, in_list: bool) -> PlainHeading | None:
        """Return the heading that starts on a line, if one does."""
        line = self._lines[index]
        if len(line.text) > MAX_HEADING_CHARS or LEADER.search(line.text):
            return None
        found = self._ruled(index) or self._prefixed(index) or self._by_number(index, in_list=in_list)
        found = found or self._bare(index)
        return found and found._replace(text=" ".join(found.text.split()))

    def _text(self, index: int) -> str:
        return self._lines[index].text if 0 <= index < len(self._lines) else ""

    def _level_of(self, style: str) -> int:
        if style not in self._styles:
            self._styles.append(style)
        return self._styles.index(style) + 1

    def _ruled(self, index: int) -> PlainHeading | None:
        first, second, third = (self._text(index + step).strip() for step in range(3))
        overlined = bool(RULE.fullmatch(first)) and third == first
        title, rule = (second, third) if overlined else (first, second)
        if not RULE.fullmatch(rule) or not any(map(str.isalnum, title)) or len(title) > MAX_HEADING_CHARS:
            return None
        fitted = abs(len(rule) - width_of(title)) <= UNDERLINE_SLACK
        # In AsciiDoc, these same three lines are a listing.
        is_listing = overlined and rule[0] in "-." and bool(self._styles) and rule[0] * 2 not in self._styles
        if rule == "```" or is_listing:
            return None
        if "   " in title or (not fitted and (is_laid_out(title) or ends_sentence(title) or title[0] == "[")):
            return None
        return PlainHeading(title, self._level_of(rule[0] * (1 + overlined)), 2 + overlined)

    def _prefixed(self, index: int) -> PlainHeading | None:
        found = _PREFIXED.fullmatch(self._text(index))
        # Directly above other text, a `#` line is more often a comment in a configuration.
        if not found or (found[1][0] == "#" and (self._text(index + 1) or self._text(index - 1))):
            return None
        self._level_of(found[1])
        return PlainHeading(found[2], len(found[1]))

    def _following(self, index: int) -> list[TextLine]:
        """Return the first lines of the next group of lines at or after `index`."""
        while index < len(self._lines) and (not self._lines[index].text or self._lines[index].running):
            index += 1
        group = self._lines[index : index + LOOK_AHEAD_LINES]
        return list(group[: next((i for i, line in enumerate(group) if not line.text), len(group))])

    def _by_number(self, index: int, *, in_list: bool) -> PlainHeading | None:
        line = self._lines[index]
        found = _NUMBERED.fullmatch(line.text.strip())
        if not found or is_laid_out(found["title"]):
            return None
        number = found["number"] or found["label"]
        depth = number.count(".") + 1
        if line.indent > self._margin and (depth == 1 or not self._continues(number)):
            return None
        length = self._title_lines(index, found["title"], depth)
        text = " ".join(self._text(index + step) for step in range(length))
        if not length or not _reads_as_title(
            found["title"], text, expected=depth > 1 or self._is_next(number)
        ):
            return None
        if depth == 1 and not found["named"] and self._is_list_item(index + length, number, in_list=in_list):
            return None
        self._numbered = True
        if number[0].isdigit():
            self._last_number = int(number.split(".")[0])
        return PlainHeading(text, depth + min(len(self._styles), 1), length)

    def _is_next(self, number: str) -> bool:
        return self._numbered and number == str(self._last_number + 1)

    def _continues(self, number: str) -> bool:
        return self._numbered and number.split(".")[0] == str(self._last_number)

    def _title_lines(self, index: int, title: str, depth: int) -> int:
        """Return the one or two lines of a numbered title, or none if the number starts a paragraph."""
        if not self._text(index + 1):
            return 1
        line, after = self._lines[index], self._lines[index + 1]
        short = len(title.split()) <= MAX_BARE_HEADING_WORDS and len(line.text) < 50
        if short and _NUMBERED.fullmatch(after.text.strip()):
            return int(after.text.strip().startswith(line.text.split()[0].rstrip(".") + "."))
        if short and after.text.lstrip()[0].isupper() and is_prose(self._following(index + 1)):
            return int(depth > 1 or after.indent <= line.indent)
        wraps = not short and not self._text(index + 2) and after.indent > line.indent
        return 2 if wraps and (depth > 1 or self._numbered) and not ends_sentence(after.text) else 0

    def _is_list_item(self, after: int, number: str, *, in_list: bool) -> bool:
        if self._is_next(number) and not in_list:
            return False
        following = self._following(after)
        sibling = following and re.match(rf"\s*{int(number) + 1}[.)]? ", following[0].text)
        step = int(number) - self._last_number
        parent = following and following[0].text.lstrip().startswith(f"{number}.1")
        out_of_turn = not parent and (step > MAX_SKIPPED_SECTIONS or (self._numbered and step <= 0))
        return bool(
            self._styles or sibling or out_of_turn or not following or (in_list and not self._numbered)
        )

    def _bare(self, index: int) -> PlainHeading | None:
        """Recognise an unmarked heading: a short line between blank lines, with prose under it."""
        line = self._lines[index]
        text = line.text.strip()
        if self._styles or line.indent > self._margin or self._text(index - 1) or _MARKED.match(text):
            return None
        if len(text.split()) > MAX_BARE_HEADING_WORDS or not _reads_as_title(text, text, expected=False):
            return None
        following = self._following(index + 1)
        if not following or not text[0].isalpha() or is_laid_out(text) or ": " in text:
            return None
        indented = following[0].indent > line.indent
        attached = bool(self._text(index + 1))
        prose = is_prose(following) and ends_sentence(following[-1].text)
        if self._numbered or (indented and prose):
            found = indented and (text.isupper() or not attached)
        elif not _is_name(text):
            found = False
        elif attached:
            found = prose and following[0].text[0].isupper() and len(following[0].text) > 2 * len(text)
        else:
            listed = _MARKED.match(following[0].text) or LEADER.search(following[0].text)
            found = prose or bool(listed) or (text.isupper() and not following[0].text.isupper())
        return PlainHeading(text, 1) if found else None


def _is_name(text: str) -> bool:
    """Return whether a line names a subject. One that states a fact must stay quotable, as a paragraph."""
    words = text.split()
    return _is_capitalised(text) or (len(words) <= MAX_PHRASE_WORDS and not any(map(str.isdigit, text)))


def _is_capitalised(text: str) -> bool:
    return all(word[0].isupper() for word in text.split() if len(word) > 3 and word[0].isalpha())


def _reads_as_title(title: str, text: str, *, expected: bool) -> bool:
    """Return whether a text looks like a title. The test is looser where one is `expected`."""
    if text.endswith((",", ";", ":")) or (title[:1].islower() and not expected):
        return False
    if text.endswith((".", "!", "。")) and title:
        return expected and _is_capitalised(title)
    return not title or any(map(str.isalpha, title))
