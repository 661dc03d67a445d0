"""Calls the office-oxide parser, and passes content that it would drop through it as placeholders."""

import base64
import re
from functools import partial
from typing import Literal

import office_oxide

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers.containers import RESAVE
from sourcebook.readers.office_nodes import OfficeNode, Role, descendants
from sourcebook.readers.office_package import Package
from sourcebook.text.blocks import Block, Unread

# Unicode keeps these two code points for a program's internal use, so no document's text has them.
_MARK = re.compile("\U0010fffe([0-9]{1,9})\U0010ffff")
_CUT_SHORT = re.compile(r"\[[^\[\]]*not shown . document truncated\]")


class Placeholders:
    """Stores roles and finished blocks behind short placeholders, which go into the document's text."""

    def __init__(self) -> None:
        self._values: list[Role | Block] = []

    def token(self, value: Role | Block) -> str:
        self._values.append(value)
        return f"\U0010fffe{len(self._values) - 1}\U0010ffff"

    def held(self, text: str) -> tuple[Role, list[Block]]:
        """Return the role of a paragraph with this text, and the blocks that follow it."""
        values = [self._values[int(n)] for n in _MARK.findall(text) if int(n) < len(self._values)]
        role = next((value for value in values if isinstance(value, Role)), Role())
        return role, [value for value in values if isinstance(value, Block)]


def load(
    source: bytes | Package, kind: Literal["docx", "pptx", "doc", "ppt", "xls"]
) -> tuple[list[OfficeNode], list[Unread]]:
    """Parse a document into its sections, and list the parts that the parser skipped."""
    data = source.without_media() if isinstance(source, Package) else source
    try:
        with office_oxide.Document.from_bytes(data, kind) as document:
            tree = document.to_ir()
    except office_oxide.OfficeOxideError as error:
        raise ReadError(f"It is damaged, or not a .{kind} file ({error}). {RESAVE}") from error
    for picture in descendants(tree["sections"], "image"):
        picture["load"] = partial(_picture, source, picture.get("data") or "")
    metadata = tree["metadata"]
    warnings = list(metadata.get("warnings") or [])
    if metadata.get("text_truncated"):
        warnings.append("its text ends early")
    return tree["sections"], [Unread(f"A part could not be read ({text}). {RESAVE}") for text in warnings]


def _picture(source: bytes | Package, encoded: str) -> bytes:
    content = base64.b64decode(encoded)
    return (
        source.read(content.decode(errors="replace")) if content and isinstance(source, Package) else content
    )


def without_placeholders(text: str) -> str:
    return _MARK.sub("", text)


def check_whole(text: str) -> None:
    """Refuse a document in which the parser replaced deeply nested content with a notice."""
    if _CUT_SHORT.search(text):
        raise TooLargeError(
            "Its tables or text boxes are nested too deep to read. Flatten them, or save it as PDF."
        )
