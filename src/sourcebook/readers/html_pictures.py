"""Pictures in HTML and Markdown: those in the file are read by OCR, and others may be reported as unread."""

import base64
import binascii
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from sourcebook.readers.base import ReadOptions, some_of
from sourcebook.readers.pictures import MIN_PIXELS, Pictures
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated

if TYPE_CHECKING:
    from sourcebook.readers.html_text import Element

MAX_CAPTION_CHARS = 200

_EMBEDDED = re.compile(r"data:image/(?!svg)[^,]*;base64,", re.IGNORECASE)

Load = Callable[[str], bytes | None]
"""Returns the bytes of a picture or style sheet by its address, or None if it is not in the file."""


class Picture(NamedTuple):
    source: str
    position: int
    """How many blocks come before it."""
    location: Location


def content_picture(element: "Element") -> str:
    """Return the address of an `img`, unless it is an icon, a decoration or a link's button."""
    width = element.get("width", "").removesuffix("px")[:9]
    is_decoration = element.get("aria-hidden") == "true" or element.get("role") in ("presentation", "none")
    if (
        is_decoration
        or (width.isdecimal() and int(width) < MIN_PIXELS)
        or element.xpath("ancestor::a[@href]")
    ):
        return ""
    return element.get("src", "")


def with_pictures(
    parsed: Parsed, pictures: Sequence[Picture], options: ReadOptions, load: Load | None = None
) -> Parsed:
    """Add the text of the pictures in a document.

    One that is a file of its own is reported only if its section has no more text than a caption.
    """
    blocks, unread, elsewhere = list(parsed.blocks), list(parsed.unread), list[str]()
    reader, added = Pictures(options), 0
    for picture in pictures:
        data = _embedded(picture.source) or (load(picture.source) if load else None)
        if data:
            seen = [_placed(block, picture) for block in reader.blocks(partial(bytes, data))]
            blocks[picture.position + added : picture.position + added] = seen
            added += len(seen)
        elif not picture.source.startswith("data:") and _is_all_there_is(parsed.blocks, picture.position):
            elsewhere.append(picture.source.partition("?")[0].rpartition("/")[2][:80])
    if names := list(dict.fromkeys(elsewhere)):
        unread.append(
            Unread(f"It shows pictures that are separate files ({some_of(names)}). Add those to read them.")
        )
    return replace(parsed, blocks=blocks, unread=unread + reader.unread)


def _embedded(source: str) -> bytes | None:
    start = _EMBEDDED.match(source)
    try:
        return base64.b64decode(source[start.end() :] + "==") if start else None
    except (binascii.Error, ValueError):
        return None


def _placed(block: Block, picture: Picture) -> Block:
    return relocated(block, lambda _: picture.location)


def _is_all_there_is(blocks: Sequence[Block], index: int) -> bool:
    length = 0
    for side in (range(index - 1, -1, -1), range(index, len(blocks))):
        for block in map(blocks.__getitem__, side):
            if block.kind == "heading":
                break
            length += len(block.text) if block.kind == "paragraph" else MAX_CAPTION_CHARS + 1
            if length > MAX_CAPTION_CHARS:
                return False
    return True
