"""Calls the office-oxide parser, and passes content that it would drop through it as placeholders."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import office_oxide

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers.containers import RESAVE
from sourcebook.text.blocks import Block, Unread

OfficeNode = dict[str, Any]
"""An element of office-oxide's tree: a section, paragraph, list, table, run and so on."""

# Unicode keeps these two code points for a program's internal use, so no document's text has them.
_MARK = re.compile("\ufdd0([0-9]{1,9})\ufdd1")
_CUT_SHORT = re.compile(r"\[[^\[\]]*not shown . document truncated\]")


@dataclass(frozen=True, slots=True)
class Role:
    """A paragraph's kind and level, from its style and numbering. `label` is its number or bullet."""

    kind: Literal["title", "paragraph", "contents", "code", "caption"] = "paragraph"
    label: str = ""
    level: int = 0


class Placeholders:
    """Stores roles and finished blocks behind short placeholders, which go into the document's text."""

    def __init__(self) -> None:
        self._values: list[Role | Block] = []

    def token(self, value: Role | Block) -> str:
        self._values.append(value)
        return f"\ufdd0{len(self._values) - 1}\ufdd1"

    def split(self, text: str) -> tuple[str, Role, list[Block]]:
        """Return a paragraph's own text, its role, and the blocks that follow it."""
        values = [self._values[int(n)] for n in _MARK.findall(text) if int(n) < len(self._values)]
        role = next((value for value in values if isinstance(value, Role)), Role())
        return _MARK.sub("", text), role, [value for value in values if isinstance(value, Block)]


def load(data: bytes, kind: Literal["docx", "pptx", "doc", "ppt"]) -> tuple[list[OfficeNode], list[Unread]]:
    """Parse a document into its sections, and list the parts that the parser skipped."""
    try:
        with office_oxide.Document.from_bytes(data, kind) as document:
            tree = document.to_ir()
    except office_oxide.OfficeOxideError as error:
        raise ReadError(f"It is damaged, or not a .{kind} file ({error}). {RESAVE}") from error
    metadata = tree["metadata"]
    warnings = list(metadata.get("warnings") or [])
    if metadata.get("text_truncated"):
        warnings.append("its text ends early")
    return tree["sections"], [Unread(f"A part could not be read ({text}). {RESAVE}") for text in warnings]


def check_whole(text: str) -> None:
    """Refuse a document in which the parser replaced deeply nested content with a notice."""
    if _CUT_SHORT.search(text):
        raise TooLargeError(
            "Its tables or text boxes are nested too deep to read. Flatten them, or save it as PDF."
        )
