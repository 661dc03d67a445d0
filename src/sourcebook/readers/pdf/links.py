"""Gives linked words their addresses. It runs after layout, which goes by the visible words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sourcebook.records import Box, Location
from sourcebook.text.blocks import Block
from sourcebook.text.inline import link, links_in

MAX_WORDS_CHARS = 500


class PageLink(NamedTuple):
    page: int
    box: Box
    address: str
    words: str
    before: str
    """The text to its left on its line, which tells it from the same words elsewhere in the paragraph."""


def with_links(blocks: list[Block], links: Iterable[PageLink]) -> list[Block]:
    by_page: defaultdict[int | None, list[PageLink]] = defaultdict(list)
    for one in links:
        found = by_page[one.page]
        # A link that wraps has a box on each line.
        if found and found[-1].address == one.address and _wraps(found[-1].box, one.box):
            found[-1] = found[-1]._replace(words=f"{found[-1].words} {one.words}")
        else:
            found.append(one)
    return [_linked_block(block, by_page[block.page]) if block.page in by_page else block for block in blocks]


def _wraps(first: Box, second: Box) -> bool:
    return second[2] < first[0] and 0 < second[1] - first[1] < 2 * (first[3] - first[1])


def _linked_block(block: Block, links: Sequence[PageLink]) -> Block:
    if block.kind in ("paragraph", "item"):
        return replace(block, text=_linked([block.text], block.location, links)[0])
    rows = (replace(row, cells=tuple(_linked(row.cells, row.location, links))) for row in block.rows)
    return replace(block, rows=tuple(rows))


def _linked(texts: Sequence[str], place: Location, links: Sequence[PageLink]) -> list[str]:
    done = list(texts)
    for one in links:
        letters = "".join(one.words.split()).strip(".,;:()")
        if not 0 < len(letters) <= MAX_WORDS_CHARS or not any(
            _holds(box, one.box) for box in place.boxes or ()
        ):
            continue
        pattern = re.compile(r"(?<!\w)" + r"\s*".join(map(re.escape, letters)) + r"(?!\w)")
        free = [
            (at, found)
            for at, text in enumerate(done)
            for found in pattern.finditer(text)
            if not any(start <= found.start() < end for start, end, *_ in links_in(text))
        ]
        lead = "".join(one.before.split()[-1:])
        fitting = [(at, found) for at, found in free if done[at][: found.start()].rstrip().endswith(lead)]
        for at, found in (fitting or free)[:1]:
            done[at] = done[at][: found.start()] + link(found[0], one.address) + done[at][found.end() :]
    return done


def _holds(outer: Box, inner: Box) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= x <= outer[2] and outer[1] <= y <= outer[3]
