"""Arranges the nodes of a text document or a presentation into located blocks."""

import re
from dataclasses import replace

from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.hidden_pages import hidden_page
from sourcebook.readers.office_blocks import BlockBuilder
from sourcebook.readers.office_nodes import OfficeNode
from sourcebook.readers.office_parser import Placeholders
from sourcebook.readers.pictures import Pictures
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated
from sourcebook.text.marks import current

_MARGINS = (
    "first_page_header",
    "header",
    "even_page_header",
    "first_page_footer",
    "footer",
    "even_page_footer",
)
_PAGE_NUMBER = re.compile(r"\W*+(?:page\W*+)?\d{0,4}(?:\s*(?:of|/)\s*\d{0,4})?\W*", re.IGNORECASE)


def document(
    sections: list[OfficeNode], unread: list[Unread], options: ReadOptions, marks: Placeholders | None = None
) -> Parsed:
    """Lay out a text document. It has no page numbers, so a block's anchor is its place in reading order."""
    marks, pictures = marks or Placeholders(), Pictures(options)
    flow = BlockBuilder(marks, sections, pictures)
    elements = [node for section in sections for node in section.get("elements") or []]
    body = flow.blocks(elements) + flow.remaining_notes(elements)
    if unplaced := flow.blocks(node for section in sections for node in section.get("unplaced") or []):
        body += [Block("heading", "Pictures", level=1), *unplaced]
    located = [_at(block, f"block-{number}") for number, block in enumerate(body, 1)]
    # The pictures in a header or footer are letterheads.
    margins = _margins(sections, BlockBuilder(marks, [], None))
    return Parsed(margins + located, flow.title, unread=unread + pictures.unread)


def _margins(sections: list[OfficeNode], flow: BlockBuilder) -> list[Block]:
    """Return each distinct header and footer line once. They go first, as they are under no heading."""
    found: dict[Block, str] = {}
    for name in _MARGINS:
        for section in sections:
            for block in flow.blocks((section.get(name) or {}).get("content") or []):
                if block.rows or not _PAGE_NUMBER.fullmatch(block.text):
                    plain = Block("paragraph", block.text) if block.kind == "heading" else block
                    found.setdefault(plain, name.rpartition("_")[2])
    return [_at(block, anchor) for block, anchor in found.items()]


def _at(block: Block, anchor: str) -> Block:
    return relocated(block, lambda _: Location(anchor=anchor))


def presentation(
    slides: list[OfficeNode], unread: list[Unread], options: ReadOptions, marks: Placeholders | None = None
) -> Parsed:
    """Lay out each slide under its title, followed by its speaker notes and comments."""
    check_pages(len(slides), options, "slides")
    marks, pictures = marks or Placeholders(), Pictures(options)
    blocks: list[Block] = []
    titles = []
    for number, slide in enumerate(slides, 1):
        elements = slide.get("elements") or []
        for node in elements:
            if node["type"] == "endnote":  # The parser returns comments as endnotes.
                node["marker"] = "comment"
        flow = BlockBuilder(marks, [slide], pictures, number)
        body = flow.blocks(elements)
        heading = next((block for block in body if block.kind == "heading"), None)
        body = [replace(b, level=2) if b.kind == "heading" else b for b in body if b is not heading]
        body += _notes(flow.blocks(slide.get("speaker_notes") or [])) + flow.remaining_notes(elements)
        titles.append(heading.text if heading else "")
        if body or heading:
            # An untitled slide gets a heading too, or it would be cited under the slide before it.
            page = [Block("heading", titles[-1] or f"Slide {number}", level=1), *body]
            blocks += [
                _on_slide(block, number) for block in (hidden_page(page) if slide.get("hidden") else page)
            ]
    return Parsed(blocks, current(titles[0]) if titles else "", len(slides), unread + pictures.unread)


def _notes(blocks: list[Block]) -> list[Block]:
    if not blocks:
        return []
    first, *rest = blocks
    if first.kind != "paragraph":
        return [Block("paragraph", "Speaker notes:"), *blocks]
    return [replace(first, text=f"Speaker notes: {first.text}"), *rest]


def _on_slide(block: Block, number: int) -> Block:
    return relocated(replace(block, page=number), lambda _: Location(slide=number))
