"""AsciiDoc. It is converted to HTML line by line, and the HTML reader lays it out."""

import re
from html import escape
from textwrap import dedent

from sourcebook.readers.asciidoc_table import has_header, table_rows
from sourcebook.readers.asciidoc_text import BUILT_IN, inline_html, substituted
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.readers.html import generated_blocks
from sourcebook.readers.nesting import too_deep
from sourcebook.text.blocks import Parsed

_FENCE = re.compile(r"([-.=*_+/])\1{3,}|--|[|,:!]={3,}|```(?=\w*$)")
_HEADING = re.compile(r"(?P<level>={1,6}|#{1,6})\s+(?P<text>\S.*?)(?: =+)?")
_UNDERLINES = "=-~^+"
_ATTRIBUTE = re.compile(r":(?P<name>!?[\w-]+!?):(?:\s+(?P<value>.*))?")
_SETTINGS = re.compile(r"\[(?:\[(?P<id>[^\[\],]+)[^\[\]]*\]|(?P<list>[^\[\]]*))\]")
_SETTING = re.compile(r"""(?:([\w-]+)\s*=\s*)?("[^"]*"|'[^']*'|[^,\s][^,]*)""")
_TITLE = re.compile(r"\.(?P<text>[^\s.].*)")
_ITEM = re.compile(r"\s*(?P<marker>\*{1,5}|-|\.{1,5}|\d{1,9}\.|<(?:\d+|\.)>)\s+(?P<text>\S.*)")
_TERM = re.compile(r"\s*(?P<term>\S.*?)(?<![:\s])(?P<marker>:{2,4}|;;)(?:\s+(?P<text>.*))?")
_NOTES = ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
_NOTE = re.compile(rf"({'|'.join(_NOTES)}): +")
_CONDITION = re.compile(r"(?P<name>ifn?def|ifeval|endif)::(?P<target>[^\[\]]*)\[(?P<text>.*)\]")
_INCLUDE = re.compile(r"include::(?P<target>[^\[\]]+)\[.*\]")
_UNSHOWN = re.compile(r"//(?!//).*|toc::\[\]|<<<|'{3,}")
_CODE_STYLES = ("source", "listing", "literal")


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a file without its comments. Included files are named, and conditional text has its condition."""
    lines = [line.rstrip() for line in without_controls(decode(data, options)).split("\n")]
    try:
        return generated_blocks(_Converter(lines, 1, dict(BUILT_IN)).html(), options)
    except RecursionError:
        raise too_deep(options, raisable=False) from None


class _Converter:
    """Converts a document or the content of a block, whose first line has the number `first`."""

    def __init__(self, lines: list[str], first: int, attributes: dict[str, str]) -> None:
        self._lines, self._first, self._attributes = lines, first, attributes
        self._at = 0
        self._parts: list[str] = []
        self._lists: list[tuple[str, str]] = []
        """The marker and closing tags of each open list."""
        self._is_attached = False
        """Whether the next block belongs to the open list item."""
        self._settings: dict[str, str] = {}
        """What the lines above the next block say about it."""

    def html(self) -> str:
        while self._at < len(self._lines):
            line = self._lines[self._at]
            self._at += 1
            if line and not _UNSHOWN.fullmatch(line) and not self._is_preamble(line):
                self._block(line, f' data-line="{self._first + self._at - 1}"')
                self._settings = {}
        self._close_lists(0)
        return "".join(self._parts)

    def _inline(self, text: str) -> str:
        return inline_html(substituted(text, self._attributes))

    def _is_preamble(self, line: str) -> bool:
        """Take in a line that only says something about what follows."""
        if line == "+":
            self._is_attached = True
        elif found := _ATTRIBUTE.fullmatch(line):
            value = found["value"] or ""
            while value.endswith(" \\") and self._at < len(self._lines):
                value, self._at = value[:-1] + self._lines[self._at].strip(), self._at + 1
            self._attributes[found["name"].lower()] = substituted(value, self._attributes)
        elif found := _SETTINGS.fullmatch(line):
            pairs = _SETTING.findall(found["list"] or "")
            self._settings |= {key or "style": value.strip("\"' ") for key, value in reversed(pairs)}
            if named := found["id"] or "".join(re.findall(r"#([\w-]+)", self._settings.get("style", ""))):
                self._settings["id"] = named
        elif found := _TITLE.fullmatch(line):
            self._settings["title"] = found["text"]
        else:
            return False
        return True

    def _block(self, line: str, place: str) -> None:
        is_fence = _FENCE.match(line) and (_FENCE.fullmatch(line) or line.startswith("```"))
        item = (
            None if is_fence or _HEADING.fullmatch(line) else _ITEM.fullmatch(line) or _TERM.fullmatch(line)
        )
        if item:
            self._item(item, place)
            return
        if not self._is_attached:
            self._close_lists(0)
        was_attached, self._is_attached = self._is_attached, False
        if is_fence:
            self._delimited("```" if line.startswith("```") else line, place)
        elif heading := self._heading(line):
            self._close_lists(0)
            level, text = heading
            made_up = "_" + re.sub(r"\W+", "_", text.lower()).strip("_")
            anchor = escape(self._settings.get("id", made_up))
            self._parts.append(f'<h{level} id="{anchor}"{place}>{self._inline(text)}</h{level}>')
        elif found := _CONDITION.fullmatch(line):
            self._condition(found, place)
        elif found := _INCLUDE.fullmatch(line):
            self._parts.append(f"<p{place}>Included from {escape(found['target'])}</p>")
        else:
            self._paragraph([line, *self._rest(in_list=was_attached)], place)

    def _heading(self, line: str) -> tuple[int, str] | None:
        if found := _HEADING.fullmatch(line):
            return len(found["level"]), found["text"]
        under = "".join(self._lines[self._at : self._at + 1])
        if (
            len(set(under)) == 1
            and under[0] in _UNDERLINES
            and len(under) > 2
            and abs(len(under) - len(line)) < 2
            and line[0].isalnum()
        ):
            self._at += 1
            return _UNDERLINES.index(under[0]) + 1, line
        return None

    def _rest(self, *, in_list: bool) -> list[str]:
        """Take the further lines of a paragraph."""
        enders = (_FENCE, _SETTINGS, _CONDITION, _INCLUDE, _ATTRIBUTE, *((_ITEM, _TERM) if in_list else ()))
        rest = []
        while self._at < len(self._lines):
            line = self._lines[self._at]
            if not _UNSHOWN.fullmatch(line):
                if line in ("", "+") or line.startswith("```") or any(one.fullmatch(line) for one in enders):
                    break
                rest.append(line)
            self._at += 1
        return rest

    def _condition(self, found: re.Match[str], place: str) -> None:
        if found["name"] == "endif":
            return
        text = "" if found["name"] == "ifeval" else found["text"]
        if text and self._is_preamble(text):
            return
        if text or not _ATTRIBUTE.fullmatch("".join(self._lines[self._at : self._at + 1])):
            label = f"{'Unless' if found['name'] == 'ifndef' else 'If'} {found['target'] or found['text']}"
            self._parts.append(f"<p{place}>{escape(label)}: {self._inline(text)}</p>")

    def _paragraph(self, lines: list[str], place: str) -> None:
        text, style = "\n".join(lines), self._settings.get("style", "")
        if note := _NOTE.match(text):
            text, self._settings["style"] = text[note.end() :], note[1]
        if style in _CODE_STYLES or (lines[0][0].isspace() and not style):
            self._add(f"<pre{place}>{escape(dedent(text))}</pre>", place)
        elif style != "comment":
            self._add(f"<p{place}>{self._inline(text.replace('image::', 'image:'))}</p>", place)

    def _delimited(self, fence: str, place: str) -> None:
        start = self._at
        end = next((at for at in range(start, len(self._lines)) if self._lines[at] == fence), None)
        if end is None and fence[0] == "/":
            return  # An unclosed comment would hide the rest of the file.
        lines, self._at = self._lines[start:end], len(self._lines) if end is None else end + 1
        text, first, style = "\n".join(lines), self._first + start, self._settings.get("style", "")
        if fence[0] == "/" or style == "comment":
            return
        if fence[0] in "|,:!":
            self._table(lines, first, fence, place)
        elif fence[0] == "+":
            self._add(text if style in ("", "pass") else f"<pre>{escape(text)}</pre>", place)
        elif fence.startswith(("----", "....", "```")) or style in _CODE_STYLES:
            text = (
                substituted(text, self._attributes)
                if "attributes" in self._settings.get("subs", "")
                else text
            )
            self._add(f'<pre data-line="{first}">{escape(text)}</pre>', place)
        else:
            self._add(_Converter(lines, first, self._attributes).html(), place)

    def _add(self, html: str, place: str) -> None:
        """Add a block, after its title and the kind of note that it is."""
        style = self._settings.get("style", "")
        labels = [style.capitalize() * (style in _NOTES), self._inline(self._settings.get("title", ""))]
        titles = "".join(f'<p class="title">{label}</p>' for label in labels if label)
        self._parts.append(f'<div class="admonition"{place}>{titles}{html}</div>' if titles else html)

    def _table(self, lines: list[str], first: int, fence: str, place: str) -> None:
        text = "\n".join("" if _UNSHOWN.fullmatch(line) else line for line in lines)
        rows: list[str] = []
        for row in table_rows(text, fence, self._settings):
            tag = "th" if not rows and has_header(text, self._settings) else "td"
            cells = "".join(
                f'<{tag} colspan="{cell.columns}" rowspan="{cell.rows}">'
                f"{self._cell(cell.text, first + cell.line)}</{tag}>"
                for cell in row
            )
            rows.append(f'<tr data-line="{first + row[0].line}">{cells}</tr>' if row else "<tr></tr>")
        caption = self._inline(self._settings.get("title", ""))
        self._parts.append(f"<table{place}><caption>{caption}</caption>{''.join(rows)}</table>")

    def _cell(self, text: str, line: int) -> str:
        has_blocks = re.search(r"(?m)^(?:----|\.\.\.\.|====|!===|\[.*\])$", text) and "\n" in text
        return (
            _Converter(text.split("\n"), line, self._attributes).html() if has_blocks else self._inline(text)
        )

    def _item(self, found: re.Match[str], place: str) -> None:
        marker, is_term = re.sub(r"\d+", "1", found["marker"]), found.re is _TERM
        tag = "dl" if is_term else "ul" if marker[0] in "*-" else "ol"
        entry = "</dd>" if is_term else "</li>"
        markers = [one for one, _ in self._lists]
        if marker in markers:
            self._close_lists(markers.index(marker) + 1)
            self._parts.append(entry)
        else:
            self._add("", place)
            start = self._settings.get("start") or found["marker"].strip(".<>")
            self._parts.append(f'<{tag} start="{escape(start)}">')
            self._lists.append((marker, f"{entry}</{tag}>"))
        opening = f"<dt{place}>{self._inline(found['term'])}</dt><dd>" if is_term else f"<li{place}>"
        line = self._first + self._at - bool(found["text"])
        text = "\n".join([found["text"] or "", *self._rest(in_list=True)]).strip()
        self._parts.append(f'{opening}<p data-line="{line}">{self._inline(text)}</p>')
        self._is_attached = is_term and not text

    def _close_lists(self, depth: int) -> None:
        while len(self._lists) > depth:
            self._parts.append(self._lists.pop()[1])
