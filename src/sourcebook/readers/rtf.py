"""Rich Text Format. It repeats a style's formatting wherever that is used, so only names are looked up."""

import codecs
import re
from dataclasses import dataclass, field, replace

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import RESAVE
from sourcebook.readers.encoding import code_page_encoding
from sourcebook.readers.glyphs import Font, is_symbol_font, shown
from sourcebook.readers.office_layout import document
from sourcebook.readers.office_nodes import (
    EMBEDDED,
    OfficeNode,
    Role,
    descendants,
    image_node,
    note_nodes,
    paragraph_node,
    ruby_base,
    text_node,
)
from sourcebook.readers.rtf_story import Story
from sourcebook.readers.rtf_tokens import Group, Word, parse
from sourcebook.text.blocks import Parsed, Unread
from sourcebook.text.marks import Position

SIGNATURE = b"{\\rtf"

_CODE_PAGES = {77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258}
_CODE_PAGES |= {177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
_CHARACTERS = {"tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "bullet": "•", "~": " ", "_": "-"}
_CHARACTERS |= {
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "emspace": " ",
    "enspace": " ",
}
_POSITIONS: dict[str, Position] = {"super": "raised", "sub": "lowered", "nosupersub": "baseline"}
_PARAGRAPH_ENDS = ("par", "\n", "\r", "sect", "cell", "nestcell")
_PARAGRAPH_WORDS = ("s", "outlinelevel", "ilvl", "intbl")
_SKIPPED = ("colortbl", "info", "listtable", "nonshppict", "shprslt", "nonesttables", "xe", "tc")
_READ_THOUGH_OPTIONAL = ("shpinst", "shppict", "ud", "do")
_LINK = re.compile(r'\s*HYPERLINK\s+"?([^"\s\\][^"]*)')
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,4})\s+\\f\s*"([^"]*)"')
_HEADING_STYLE = re.compile(r"heading ([1-9])")
_TWIPS_PER_CM = 567


@dataclass
class _State:
    """The formatting in force. A group starts with a copy of that around it."""

    font: Font
    encoding: str
    address: str = ""
    unseen: frozenset[str] = frozenset()
    """Holds `v` within hidden text, and `deleted` within a tracked deletion."""
    fallback_size: int = 1
    paragraph: dict[str, int] = field(default_factory=dict)


def read(data: bytes, options: ReadOptions) -> Parsed:
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if not data.startswith(SIGNATURE):
        raise ReadError(f"It is not an RTF document, whatever its extension says. {RESAVE}")
    reader = _Reader(parse(data, options))
    return document([reader.section], [Unread(EMBEDDED)] * reader.has_embedded_file, options)


class _Reader:
    def __init__(self, root: Group) -> None:
        self.has_embedded_file = False
        self.section: OfficeNode = {"header": {"content": []}, "footer": {"content": []}}
        self._notes: list[OfficeNode] = []
        self._author = ""
        self._fonts: dict[int | None, tuple[str, str]] = {}
        self._styles: dict[int | None, str] = {}
        self._default_font = root.values.get("deff")
        default = "mac_roman" if "mac" in root.values else "cp1252"
        self._encoding = code_page_encoding(root.values.get("ansicpg")) or default
        self.section["elements"] = self._story(root, _State(Font(), self._encoding)) + self._notes

    def _story(self, group: Group, around: _State) -> list[OfficeNode]:
        story = Story()
        state = self._walk(group, _State(Font(), around.encoding, fallback_size=around.fallback_size), story)
        self._end_paragraph(state, story)
        return story.finished()

    def _text(self, group: Group, around: _State) -> str:
        runs = descendants(self._story(group, around), "text")
        return "".join(shown(run["text"], run["font_name"]) for run in runs)

    def _walk(self, group: Group, around: _State, story: Story) -> _State:
        state = replace(around)
        skip = 0  # After `\u`, so many characters stand in for it.
        for item in group:
            if isinstance(item, Group):
                self._group(item, state, story)
            elif isinstance(item, bytes):
                _write(item[skip:].decode(state.encoding, "replace"), state, story)
            elif item.name == "u":
                _write(chr((item.value or 0) % 0x10000), state, story)
                skip = state.fallback_size
                continue
            else:
                self._word(item, state, story)
            skip = 0
        return state

    def _word(self, word: Word, state: _State, story: Story) -> None:
        name, value = word
        if name in _CHARACTERS:
            _write(_CHARACTERS[name], state, story)
        elif name in _PARAGRAPH_ENDS:
            self._end_paragraph(state, story, in_table=name.endswith("cell"))
        elif name in _PARAGRAPH_WORDS or name == "pard":
            state.paragraph = {} if name == "pard" else state.paragraph | {name: value or 0}
        elif name in ("v", "deleted"):
            state.unseen = state.unseen | {name} if value != 0 else state.unseen - {name}
        elif name == "uc":
            state.fallback_size = max(value or 0, 0)
        else:
            self._font_word(word, state)
        story.table_word(name, value)

    def _font_word(self, word: Word, state: _State) -> None:
        name, value = word
        if name == "plain":
            state.font, state.unseen = Font(), frozenset()
        if name in ("f", "plain"):
            number = self._default_font if value is None else value
            face, state.encoding = self._fonts.get(number, ("", self._encoding))
            state.font = state.font._replace(name=face)
        elif name in ("strike", "striked"):
            state.font = state.font._replace(struck=value != 0)
        elif name == "b":
            state.font = state.font._replace(bold=value != 0)
        elif name in _POSITIONS:
            state.font = state.font._replace(position=_POSITIONS[name] if value != 0 else "baseline")

    def _end_paragraph(self, state: _State, story: Story, *, in_table: bool = False) -> None:
        for run in story.runs:
            if "text" in run:  # `\u` writes a character outside the basic plane as two halves.
                run["text"] = run["text"].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        style = self._styles.get(state.paragraph.get("s", 0), "")
        named = _HEADING_STYLE.fullmatch(style)
        level = int(named[1]) if named else (state.paragraph.get("outlinelevel", -1) + 1) % 10
        role = Role.of(style, story.label, state.paragraph.get("ilvl", 0))
        story.add(paragraph_node(story.runs, role, level), in_table=in_table or "intbl" in state.paragraph)

    def _group(self, group: Group, state: _State, story: Story) -> None:  # noqa: C901 - one case for each kind
        match name := group.name:
            case "fonttbl":
                self._read_fonts(group)
                self._font_word(Word("plain"), state)
            case "stylesheet":
                paragraphs = (style for style in group.groups if not style.is_optional)
                self._styles = {style.values.get("s", 0): _entry_name(style).lower() for style in paragraphs}
            case "listtext" | "pntext":
                label = self._text(group, state).strip()
                is_number = any(map(str.isalnum, label)) and label != "o"
                story.label = label if is_number or not label else "-"
            case "atnauthor":
                self._author = self._text(group, state)
            case "footnote" | "annotation":
                kind = "comment" if name == "annotation" else "endnote" if "ftnalt" in group.values else name
                content, author = self._story(group, state), self._author if kind == "comment" else ""
                reference, note = note_nodes(kind, len(self._notes) + 1, content, author)
                self._notes.append(note)
                story.runs.append(reference)
            case "shptxt" | "dptxbxtext":
                story.anchored += self._story(group, state)
            case "pict":
                story.anchored.append(_picture(group))
            case "sp":  # A shape's property, whose value may be its picture.
                story.anchored += (
                    _picture(g) for value in group.groups for g in value.groups if g.name == "pict"
                )
            case "object" | "mmath":
                self.has_embedded_file = True
            case "field":
                self._field(group, state, story)
            case "upr":  # The same text twice, the second time in Unicode.
                self._walk(Group(group.groups[-1:]), state, story)
            case _ if name[:6] in ("header", "footer") and name[6:] in ("", "l", "r", "f"):
                self.section[name[:6]]["content"] += self._story(group, state)
            case _ if name not in _SKIPPED and (name in _READ_THOUGH_OPTIONAL or not group.is_optional):
                self._walk(group, state, story)

    def _read_fonts(self, table: Group) -> None:
        entries = [Group()]  # Older programs put no braces around an entry.
        for item in table:
            if isinstance(item, Word) and item.name == "f":
                entries.append(Group())
            entries[-1].append(item)
        for entry in (*entries, *table.groups):
            name, values = _entry_name(entry), entry.values
            encoding = code_page_encoding(_CODE_PAGES.get(values.get("fcharset") or 0)) or self._encoding
            self._fonts[values.get("f")] = name, "latin-1" if is_symbol_font(name) else encoding

    def _field(self, group: Group, state: _State, story: Story) -> None:
        instruction = "".join(self._text(part, state) for part in group.groups if part.name == "fldinst")
        if symbol := _SYMBOL.match(instruction):
            _write(chr(int(symbol[1])), replace(state, font=state.font._replace(name=symbol[2])), story)
        elif base := ruby_base(instruction):
            _write(base, state, story)
        else:
            link = _LINK.match(instruction)
            result = Group(part for part in group.groups if part.name != "fldinst")
            self._walk(result, replace(state, address=link[1].strip() if link else state.address), story)


def _write(text: str, state: _State, story: Story) -> None:
    if text and not state.unseen:
        node = text_node("", state.font, state.address)
        if not story.runs or story.runs[-1] | {"text": ""} != node:
            story.runs.append(node)
        story.runs[-1]["text"] += text


def _entry_name(entry: Group) -> str:
    return entry.data.decode("latin-1").partition(";")[0].strip()


def _picture(group: Group) -> OfficeNode:
    def load() -> bytes:
        try:
            return bytes.fromhex(group.data.decode())
        except ValueError as error:
            raise ReadError(f"A picture is damaged. {RESAVE}") from error

    values = group.values
    sides = (
        (values.get(f"pic{a}goal") or 0) * (values.get(f"picscale{b}") or 100) / 100 for a, b in ("wx", "hy")
    )
    return image_node(load, max(sides) / _TWIPS_PER_CM)
