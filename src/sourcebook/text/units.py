"""A passage cut into the units that can be quoted: sentences, list items, table rows and code blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from sourcebook.text.markdown import MARKDOWN_BLOCK
from sourcebook.text.sentences import sentence_spans, trim
from sourcebook.text.tables import parse_table

UnitKind = Literal["heading", "sentence", "item", "header", "row", "code"]


@dataclass(frozen=True, slots=True)
class Unit:
    kind: UnitKind
    start: int
    end: int
    text: str
    """The verbatim slice `start:end` of the passage."""
    plain: str
    """What a model should read: one line without markup; for a row, each cell behind its column's name."""
    block: int
    """The sentences of one paragraph or list item, and the rows of one table, share this number."""


def units(text: str) -> list[Unit]:
    """A list item's first sentence has kind `item` and includes the marker; any others are sentences."""
    found: list[Unit] = []
    for block, match in enumerate(MARKDOWN_BLOCK.finditer(text)):
        start, end = trim(text, *match.span())
        if match["code"]:
            found.append(Unit("code", start, end, text[start:end], _one_line(match["body"]), block))
        elif match["heading"]:
            found.append(Unit("heading", start, end, text[start:end], match[0].lstrip("# ").strip(), block))
        elif match["table"]:
            found += _table_units(text, start, end, block)
        else:
            body = match.end("item") if match["item"] else start
            prose = [
                Unit(
                    "sentence",
                    body + a,
                    body + b,
                    (said := text[body + a : body + b]),
                    _one_line(said),
                    block,
                )
                for a, b in sentence_spans(text[body:end])
            ]
            if match["item"] and prose:
                prose[0] = replace(prose[0], kind="item", start=start, text=text[start : prose[0].end])
            found += prose
    return found


def _table_units(text: str, start: int, end: int, block: int) -> Iterator[Unit]:
    table = parse_table(text, start, end)
    if written := table.header_text:
        yield Unit(
            "header", start, start + len(written), written, ", ".join(filter(None, table.header)), block
        )
    for row in table.rows:
        yield Unit("row", row.start, row.end, row.text, "; ".join(table.labelled_cells(row)), block)


def _one_line(text: str) -> str:
    return " ".join(text.split())
