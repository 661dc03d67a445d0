"""Converts the nodes of a text document or a slide to blocks in reading order."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from sourcebook.readers.glyphs import formatted
from sourcebook.readers.grid import MAX_DATA_CELL_CHARS, Cell, count_header_rows, expand_spans, table_block
from sourcebook.readers.html_text import tidy
from sourcebook.readers.office_nodes import EMU_PER_CM, OfficeNode, Role, font_of
from sourcebook.readers.office_parser import Placeholders, check_whole, without_placeholders
from sourcebook.readers.pictures import PICTURE, Pictures
from sourcebook.text.blocks import Block
from sourcebook.text.inline import link, without_addresses
from sourcebook.text.marks import current
from sourcebook.text.tables import Row

_REFERENCES = {"footnote_ref": "footnote", "endnote_ref": "endnote", "comment_ref": "comment"}
_FILE_NAME = re.compile(r".*\.(?:png|jpe?g|gif|bmp|tiff?|emf|wmf|svg|webp)", re.IGNORECASE)
_MAX_INFERRED_HEADER_ROWS = 2


class BlockBuilder:
    """Converts elements to blocks. A footnote, endnote or comment follows the block that refers to it."""

    def __init__(
        self,
        marks: Placeholders,
        sections: list[OfficeNode],
        pictures: Pictures | None,
        slide: int | None = None,
    ) -> None:
        """Start a conversion. Only a slide's lists are counted here: in a document, numbers come in roles."""
        self.title = ""
        self._pictures, self._slide = pictures, slide
        self._marks = marks
        self._notes: dict[tuple[str, int], list[OfficeNode]] = {}
        self._cited: list[OfficeNode] = []
        self._captions: set[str] = set()
        for section in sections:
            for node in section.get("elements") or []:
                if node["type"] in ("footnote", "endnote"):
                    self._notes.setdefault(_note_key(node), []).append(node)

    def blocks(self, nodes: Iterable[OfficeNode]) -> list[Block]:
        found: list[Block] = []
        for node in nodes:
            for block in self._element(node):
                if block.kind == "table" and found and self._is_caption(found[-1], block):
                    block = replace(
                        block, text=" ".join(dict.fromkeys(filter(None, [found.pop().text, block.text])))
                    )
                found.append(block)
            found += self._cited_notes()
        return _join_lines(found)

    def remaining_notes(self, nodes: Iterable[OfficeNode]) -> list[Block]:
        """Return the notes among `nodes` that nothing has referred to."""
        for node in nodes:
            if node["type"] in ("footnote", "endnote"):
                waiting = self._notes.get(_note_key(node), [])
                if node in waiting:
                    waiting.remove(node)
                    self._cited.append(node)
        return self._cited_notes()

    def _is_caption(self, before: Block, table: Block) -> bool:
        return before.kind == "paragraph" and (before.text in self._captions or before.text == table.text)

    def _cited_notes(self) -> list[Block]:
        found = []
        while self._cited:
            note = self._cited.pop(0)
            kind, _ = _note_key(note)
            name = kind.title() + (f" ({note['author']})" if note.get("author") else "")
            if text := _flat(block for node in note.get("content") or [] for block in self._element(node)):
                found.append(Block("paragraph", f"{name}: {text}"))
        return found

    def _element(self, node: OfficeNode) -> Iterator[Block]:
        match node["type"]:
            case "paragraph" | "heading":
                yield from self._paragraph(node)
            case "list":
                yield from self._list(node, 0)
            case "table":
                yield from self._table(node)
            case "image":
                if (text := tidy(node.get("alt_text") or "")) and not _FILE_NAME.fullmatch(text):
                    yield Block("paragraph", PICTURE + text)
                if self._pictures:
                    side = max(node.get(f"display_{way}_emu") or 0 for way in ("width", "height"))
                    yield from self._pictures.blocks(node["load"], side / EMU_PER_CM, self._slide)
            case "code_block":
                yield Block("code", node["content"])
            case "footnote" | "endnote":
                pass
            case _:
                for child in node.get("content") or []:
                    yield from self._element(child)

    def _paragraph(self, node: OfficeNode) -> Iterator[Block]:
        runs = node.get("content") or []
        role, following = self._marks.held("".join(run.get("text") or "" for run in runs))
        role, raw = node.get("role") or role, self._runs(runs)
        if node["type"] == "heading" or role.kind in ("title", "contents", "code"):
            raw = without_addresses(raw)
        check_whole(raw)
        if tidy(raw):
            yield self._styled(raw, role, node.get("level") if node["type"] == "heading" else None)
        yield from following

    def _styled(self, raw: str, role: Role, heading_level: int | None) -> Block:
        text = tidy(raw)
        if role.kind == "title":
            self.title = self.title or current(text)
            return Block("heading", text, level=1)
        if role.kind == "code":
            return Block("code", raw.rstrip())
        if role.kind == "contents":
            return Block("contents", text)
        if heading_level:
            return Block("heading", f"{role.label} {text}".removeprefix("- ").lstrip(), level=heading_level)
        if role.label:
            return Block("item", f"{role.label} {text}", level=role.level)
        if role.kind == "caption":
            self._captions.add(text)
        return Block("paragraph", text)

    def _runs(self, runs: list[OfficeNode]) -> str:
        for run in runs:
            if kind := _REFERENCES.get(run["type"]):
                self._cited += self._notes.pop((kind, run.get("note_id") or run.get("comment_id") or 0), [])
        return "".join(
            link(formatted((_text(run), font_of(run)) for run in stretch), address)
            for address, stretch in groupby(runs, key=_address)
        )

    def _list(self, node: OfficeNode, level: int) -> Iterator[Block]:
        for number, item in enumerate(node.get("items") or [], node.get("start_number") or 1):
            label = f"{number}." if self._slide and node.get("ordered") else "-"
            for child in item.get("content") or []:
                for block in self._element(child):
                    is_plain = block.kind == "paragraph"
                    yield Block("item", f"{label} {block.text}", level=level) if is_plain else block
            if item.get("nested"):
                yield from self._list(item["nested"], level + 1)

    def _table(self, node: OfficeNode) -> Iterator[Block]:
        rows = node.get("rows") or []
        contents = [
            [
                [b for child in cell.get("content") or [] for b in self._element(child)]
                for cell in row["cells"]
            ]
            for row in rows
        ]
        marked = next((index for index, row in enumerate(rows) if not row.get("is_header")), len(rows))
        if _is_layout(contents, marked):
            yield from (block for row in contents for cell in row for block in cell)
            return
        cells = [
            [
                Cell(_flat(blocks), cell.get("row_span") or 1, cell.get("col_span") or 1)
                for cell, blocks in zip(row["cells"], content, strict=True)
            ]
            for row, content in zip(rows, contents, strict=True)
        ]
        grid = [Row(tuple(texts)) for texts in expand_spans(cells)]
        # Two unformatted columns of text are often names and values, with no header.
        assume = len(grid[0].cells) > 2 or _is_bold(rows[0])
        inferred = min(count_header_rows(grid, assume=assume), _MAX_INFERRED_HEADER_ROWS)
        header_rows = max(marked if marked < len(rows) else 0, inferred)
        caption = without_placeholders(node.get("caption") or "")
        if table := table_block(grid, header_rows, tidy(caption)):
            yield replace(table, header=tuple(map(without_addresses, table.header)))


def _text(run: OfficeNode) -> str:
    return "\n" if run["type"] == "line_break" else without_placeholders(run.get("text") or "")


def _address(run: OfficeNode) -> str:
    return "" if run.get("strikethrough") else run.get("hyperlink") or ""


def _note_key(note: OfficeNode) -> tuple[str, int]:
    """Return a unique key for a note. Comments arrive as endnotes, with ids that overlap theirs."""
    is_comment = (note.get("marker") or "").lower().startswith("comment")
    return "comment" if is_comment else note["type"], note.get("id") or 0


def _is_layout(contents: list[list[list[Block]]], header_rows: int) -> bool:
    """Return whether a table only frames or positions its content."""
    if len(contents) < 2 or max(map(len, contents)) < 2:
        return True
    cells = [cell for row in contents for cell in row]
    return not header_rows and any(
        len(_flat(cell)) > MAX_DATA_CELL_CHARS or (len(cell) > 1 and cell[0].kind == "heading")
        for cell in cells
    )


def _is_bold(row: OfficeNode) -> bool:
    paragraphs = [node for cell in row["cells"] for node in cell.get("content") or []]
    runs = [run for node in paragraphs if node["type"] == "paragraph" for run in node.get("content") or []]
    return all(run.get("bold") for run in runs if (run.get("text") or "").strip())


def _flat(blocks: Iterable[Block]) -> str:
    """Join blocks into one line, for a cell or a note."""
    parts = []
    for block in blocks:
        lines = [block.header, *(row.cells for row in block.rows)]
        parts += [block.text, "; ".join(", ".join(filter(None, cells)) for cells in lines if cells)]
    return tidy(" ".join(parts))


def _join_lines(blocks: list[Block]) -> list[Block]:
    """Merge the lines of a listing or table of contents, which Word stores as separate paragraphs."""
    joined = []
    for kind, run in groupby(blocks, key=lambda block: block.kind):
        if kind in ("code", "contents"):
            joined.append(Block(kind, "\n".join(block.text for block in run)))
        else:
            joined += run
    return joined
