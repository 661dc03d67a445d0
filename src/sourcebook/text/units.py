"""A passage cut into the units that can be quoted: sentences, list items, table rows and code blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from sourcebook.text.inline import without_addresses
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
    """What a model should read: one line without links' addresses; for a row, each cell behind its column."""
    block: int
    """The sentences of one paragraph or list item, and the rows of one table, share this number."""
    lead_in: str = ""
    """For a list item or code block, the sentence ending in a colon that introduces it."""


def units(text: str) -> list[Unit]:
    """A list item's first sentence has kind `item` and includes the marker; any others are sentences."""
    found: list[Unit] = []
    lead_ins: dict[int, str] = {}  # Of each open list, by its indentation.
    for block, match in enumerate(MARKDOWN_BLOCK.finditer(text)):
        start, end = trim(text, *match.span())
        lead_in = found[-1].plain if found and found[-1].plain.rstrip("*_").endswith(":") else ""
        if match["item"]:
            indent = start - text.rfind("\n", 0, start)
            lead_ins = {column: said for column, said in lead_ins.items() if column <= indent}
            lead_in = lead_ins.setdefault(indent, lead_in)
        elif not match["code"]:
            lead_ins = {}
        if match["code"]:
            found.append(Unit("code", start, end, text[start:end], _one_line(match["body"]), block, lead_in))
        elif match["heading"]:
            found.append(Unit("heading", start, end, text[start:end], _plain(match[0].lstrip("# ")), block))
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
                    _plain(said),
                    block,
                )
                for a, b in sentence_spans(text[body:end])
            ]
            if match["item"] and prose:
                written = text[start : prose[0].end]
                prose[0] = replace(prose[0], kind="item", start=start, text=written, lead_in=lead_in)
            found += prose
    return found


def _table_units(text: str, start: int, end: int, block: int) -> Iterator[Unit]:
    table = parse_table(text, start, end)
    if written := table.header_text:
        yield Unit(
            "header",
            start,
            start + len(written),
            written,
            _plain(", ".join(filter(None, table.header))),
            block,
        )
    for row in table.rows:
        yield Unit("row", row.start, row.end, row.text, _plain("; ".join(table.labelled_cells(row))), block)


def _plain(text: str) -> str:
    return without_addresses(_one_line(text))


def _one_line(text: str) -> str:
    return " ".join(text.split())
