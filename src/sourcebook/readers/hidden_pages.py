"""Marks what stands on a hidden slide or sheet, so that no passage or quotation from it passes for shown."""

from dataclasses import replace

from sourcebook.text.blocks import Block
from sourcebook.text.marks import by_sentence, hidden


def hidden_page(blocks: list[Block]) -> list[Block]:
    """Mark each heading, sentence and caption. The first block is the heading that names the page."""
    return [
        replace(block, text=hidden(block.text or blocks[0].text))
        if block.kind not in ("paragraph", "item")
        else replace(block, text=by_sentence(hidden, block.text))
        for block in blocks
    ]
