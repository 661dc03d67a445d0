"""What readers produce and the chunker consumes: a document as located blocks, in reading order."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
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

    Args:
        kind: `heading`, `paragraph`, `item`, `code`, `table` or `contents`.
        text: What a person reads, without markup. A paragraph is one line, and so is an item, which starts
            with its marker (`- ` or `3. `). Code and contents keep their line breaks. A table's text is its
            caption, and may be empty.
        level: A heading's depth, from 1, or an item's nesting, from 0.
        page: The page that it is on, from 1. A block never spans two pages.
        location: Its line, slide, sheet, anchor or boxes in the document.
        header: A table's column names. They are repeated, with the caption, in each of its chunks.
        rows: A table's rows.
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


def relocated(block: Block, move: Callable[[Location], Location]) -> Block:
    """Return the block with `move` applied to its location and to those of its rows."""
    rows = tuple(Row(row.cells, move(row.location)) for row in block.rows)
    return replace(block, location=move(block.location), rows=rows)


@dataclass(frozen=True, slots=True)
class Unread:
    """A part of a document that holds content which could not be read. `reason` names the fix."""

    reason: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Parsed:
    """A document as a reader returns it.

    Args:
        blocks: Its content, in reading order.
        title: The title that its content states, or an empty string. Never the file's name.
        page_count: Its number of pages, slides or sheets, if the format has them.
        unread: The parts that could not be read. They are reported as gaps.
        properties: What the file says of itself, such as `date`, `modified`, `tags` or `author`. Values are
            texts, numbers, dates or lists of those. They become the document's metadata.
    """

    blocks: list[Block]
    title: str = ""
    page_count: int | None = None
    unread: list[Unread] = field(default_factory=list)
    properties: dict[str, object] = field(default_factory=dict)
