"""What readers produce and the chunker consumes: a document as located blocks, in reading order."""

import re
from dataclasses import dataclass, field
from typing import Literal

from sourcebook.records import Location
from sourcebook.text.tables import Row, Table

BlockKind = Literal["heading", "paragraph", "item", "code", "table", "contents"]

TABLE_CAPTION = re.compile(
    r"(?i:table|tabelle|tableau|tabla) [A-Z]?[-.]?[\dIVX]+(?:[-.]\d+)*(?:$|[.:]| [^a-z])"
)


@dataclass(frozen=True, slots=True)
class Block:
    """One heading, paragraph, list item, code block, table, or run of contents or index lines.

    `text` is what a person reads, without markup. A paragraph is one line, with its soft wraps undone;
    an item is the same behind its marker (`- ` or `3. `); code and contents keep their line breaks.
    A table's `text` is its caption (it may be empty), which is repeated with `header` in every chunk.
    `level` is a heading's depth from 1, or an item's nesting from 0. A block stands on one page.
    """

    kind: BlockKind
    text: str
    level: int = 0
    page: int | None = None
    location: Location = field(default_factory=Location)
    header: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()

    @property
    def table(self) -> Table[Row]:
        """The header and rows of a `table` block."""
        return Table(self.header, self.rows)


@dataclass(frozen=True, slots=True)
class Unread:
    """A part of a document that holds content which could not be read. `reason` names the fix."""

    reason: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Parsed:
    """A read document. `title` comes from its content alone, and is empty when it states none."""

    blocks: list[Block]
    title: str = ""
    page_count: int | None = None
    unread: list[Unread] = field(default_factory=list)
