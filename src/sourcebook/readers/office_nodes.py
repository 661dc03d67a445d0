"""The tree that every word-processor and presentation reader produces. Its shape is office-oxide's.

We add three keys: a paragraph's `role`, an image's `load`, which returns its bytes, and a section's
`unplaced`, the pictures whose place in the text is unknown.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from sourcebook.readers.glyphs import Font
from sourcebook.text.marks import Position

OfficeNode = dict[str, Any]
"""A section, paragraph, list, table, run and so on."""

EMU_PER_CM = 360_000
EMBEDDED = "It holds an embedded file, which is not read. Save that file separately and add it."

POSITION_NAMES: dict[str | None, Position] = {"superscript": "raised", "subscript": "lowered"}
_ALIGNMENTS = {position: name for name, position in POSITION_NAMES.items()}
_CONTENTS_STYLE = re.compile(r"(?:toc|contents|index) ?\d|table of figures")
_CODE_STYLE = re.compile(r"\b(?:source ?)?code(?: ?(?:block|sample|listing))?$|preformatted")
_RUBY_FIELD = re.compile(r"\s*EQ\b.*?\\o(?:\\a.)?\(\\s\\(?:up|do) ?-?\d*\([^()]*\)[,;](.*)\)\s*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Role:
    """A paragraph's kind and level, from its style and numbering. `label` is its number or bullet."""

    kind: Literal["title", "paragraph", "contents", "code", "caption"] = "paragraph"
    label: str = ""
    level: int = 0

    @classmethod
    def of(cls, style: str, label: str = "", level: int = 0) -> "Role":
        """Return the role of a paragraph whose style has this name, in lower case."""
        if style == "title":
            return cls("title")
        if _CONTENTS_STYLE.fullmatch(style):
            return cls("contents")
        if _CODE_STYLE.search(style) and not label:
            return cls("code")
        return cls("caption" if style == "caption" else "paragraph", label, level)


@dataclass(frozen=True, slots=True)
class StoredParagraph:
    """A paragraph as a 97-2003 file stores it. `parsed` is the text that office-oxide makes of it."""

    parsed: str
    runs: list[tuple[str, Font]]
    role: Role | None = None

    @property
    def needs_runs(self) -> bool:
        """Whether `parsed` may say something else than the page does."""
        has_marks = any(font.changes_meaning and text.strip() for text, font in self.runs)
        return has_marks or self.parsed != "".join(text for text, _ in self.runs)


def text_node(text: str, font: Font, address: str = "") -> OfficeNode:
    return {
        "type": "text",
        "text": text,
        "font_name": font.name,
        "bold": font.bold,
        "strikethrough": font.struck,
        "vertical_align": _ALIGNMENTS.get(font.position),
        "hyperlink": address,
    }


def font_of(run: OfficeNode) -> Font:
    position = POSITION_NAMES.get(run.get("vertical_align"), "baseline")
    return Font(run.get("font_name") or "", bool(run.get("strikethrough")), position)


def paragraph_node(runs: list[OfficeNode], role: Role | None = None, heading_level: int = 0) -> OfficeNode:
    kind = "heading" if heading_level else "paragraph"
    return {"type": kind, "level": heading_level, "content": runs, "role": role}


def image_node(load: Callable[[], bytes], cm: float = 0, description: str = "") -> OfficeNode:
    """Return a picture whose longer side is shown `cm` long."""
    return {"type": "image", "load": load, "display_width_emu": cm * EMU_PER_CM, "alt_text": description}


def note_nodes(
    kind: str, number: int, content: list[OfficeNode], author: str = ""
) -> tuple[OfficeNode, OfficeNode]:
    """Return the reference to a `footnote`, `endnote` or `comment`, and the note, which goes in a section."""
    note = {"type": kind, "id": number, "content": content}
    if kind == "comment":
        note |= {"type": "endnote", "author": author, "marker": "comment"}
    return {"type": f"{kind}_ref", "note_id": number}, note


def ruby_base(instruction: str) -> str:
    """Return the text under a phonetic guide, if a Word field's instruction draws one."""
    found = _RUBY_FIELD.fullmatch(instruction)
    return found[1] if found else ""


def descendants(nodes: list[Any], *kinds: str) -> Iterator[OfficeNode]:
    """Yield the nodes of these types at any depth, in reading order."""
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict) and node.get("type") in kinds:
            yield node
        children = list(node.values()) if isinstance(node, dict) else node
        waiting += [child for child in reversed(children) if isinstance(child, dict | list)]
