"""Pictures inside a document. One that may hold text is read by OCR, or else reported as unread."""

from collections.abc import Callable
from dataclasses import replace

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers import image, ocr
from sourcebook.readers.base import ReadOptions
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Unread, relocated

PICTURE = "Picture: "

# A picture whose longer side is below either of these is a logo or an icon.
MIN_CM = 4
MIN_PIXELS = 200
MIN_EDGES = 16
"""A line through two short words crosses at least this many edges between ink and paper."""

_UNOPENED = "A picture could not be opened, so any text in it is not read. Save the file as PDF to read it."


class Pictures:
    """Reads the pictures of one document, each distinct one once."""

    def __init__(self, options: ReadOptions) -> None:
        self.unread: list[Unread] = []
        self._options = options
        self._seen: set[int] = set()
        self._recognised = 0

    def blocks(self, load: Callable[[], bytes], cm: float = 0, page: int | None = None) -> list[Block]:
        """Return the text of a picture whose longer side is shown `cm` long, if that is known."""
        if 0 < cm < MIN_CM:
            return []
        try:
            blocks, reasons = self._read(load())
        except (ReadError, TooLargeError):
            blocks, reasons = [], [_UNOPENED]
        self.unread += (gap for reason in reasons if (gap := Unread(reason, page)) not in self.unread)
        plain = [relocated(_as_body_text(block), lambda _: Location()) for block in blocks]
        if plain and plain[0].kind != "item":
            plain[0] = replace(plain[0], text=(PICTURE + plain[0].text).removesuffix(": "))
        return plain

    def _read(self, data: bytes) -> tuple[list[Block], list[str]]:
        if not data or hash(data) in self._seen:
            return [], []
        self._seen.add(hash(data))
        if not _may_hold_text(data, self._options):
            return [], []
        if obstacle := ocr.obstacle(self._options):
            return [], [obstacle.replace("This is a picture", "It has a picture that may hold text")]
        self._recognised += 1
        if self._recognised > (limit := self._options.max_doc_pages):
            return [], [f"Only its first {limit:,} pictures were read. Raise SOURCEBOOK_MAX_DOC_PAGES."]
        parsed = image.read(data, self._options)
        # In a document, a picture without text is a photo or a drawing.
        return parsed.blocks, [part.reason for part in parsed.unread if part.reason != ocr.NOTHING_FOUND]


def _may_hold_text(data: bytes, options: ReadOptions) -> bool:
    import numpy as np

    picture, _ = next(image.frames(data, options))
    if max(picture.size) < MIN_PIXELS:
        return False
    grey = np.asarray(picture)
    ink = np.abs(grey.astype(np.int16) - int(np.median(grey))) > ocr.INK_CONTRAST
    return any(np.diff(ink, axis=axis).sum(axis=axis).max(initial=0) >= MIN_EDGES for axis in (0, 1))


def _as_body_text(block: Block) -> Block:
    """Large type in a picture starts no section of the document."""
    return replace(block, page=None) if block.kind != "heading" else Block("paragraph", block.text)
