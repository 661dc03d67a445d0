"""Finds scanned pages and pictures that may hold text, and reads them by OCR."""

import re
from dataclasses import replace

import pypdfium2 as pdfium

from sourcebook.readers import ocr
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.pdf.drawing import Picture, Shapes
from sourcebook.readers.positioned_text import PageText, TextRun, area, holds, overlap, turned, union
from sourcebook.records import Box

STAMP_LETTERS = 40
"""A page with only this much text outside its margins, such as "Received" and a date, may be a scan."""

# Areas are shares of the page's.
PICTURE_SHARE = 0.25
SCAN_SHARE = 0.7
SMALLEST_PICTURE = 0.025
LARGEST_LOGO = 0.06
LOGO_ZONE = 0.2
"""A small picture in this share of the page's height, at the top or the bottom, is a logo."""

BACKDROP = 0.06
"""A picture with this share of it under text is a background, or its text is in the text layer already."""

THINNEST_POINTS = 24
MAX_PICTURES = 500
OUTLINED_SHAPES = 200
PREVIEW_PIXELS = 600

_UNMAPPED = re.compile("[\ue000-\uf8ff\ufffd]")


class PictureReader:
    """Reads the pictures of one document. Like running text, one that is repeated is read once."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._obstacle = ocr.obstacle(options)
        self._seen: set[int] = set()

    def read(self, source: pdfium.PdfPage, page: PageText, shapes: Shapes) -> tuple[PageText, str | None]:
        """Return a page with the text of its pictures, and the reason if some of it stayed unread."""
        turns = source.get_rotation() // 90 - page.turns
        placed = [
            Picture(turned(box, turns, shapes.width, shapes.height), checksum)
            for box, checksum in _tiled(shapes.pictures)
        ]
        bare = [picture for picture in placed if not page.recognised and _may_hold_text(picture.box, page)]
        new = [box for box, checksum in bare if checksum not in self._seen]
        self._seen.update(checksum for _, checksum in bare)
        if _is_scan(source, page, placed, new, shapes.count):
            return (page, self._obstacle) if self._obstacle else self._read_scan(source, page)
        if not new or self._obstacle:
            return page, self._obstacle if new else None
        reasons = [self._read_picture(source, page, box) for box in new]
        return page, next(filter(None, reasons), None)

    def _read_scan(self, source: pdfium.PdfPage, page: PageText) -> tuple[PageText, str | None]:
        scale = ocr.MAX_SIDE / max(source.get_size())
        seen, reason = ocr.read_picture(source.render(scale=scale).to_pil(), page.number, scale)
        self._options.on_slow_page()
        if not seen.runs:
            return page, reason
        return seen if _is_garbled(page) else _with_stamps(seen, page), reason

    def _read_picture(self, source: pdfium.PdfPage, page: PageText, box: Box) -> str | None:
        """Add a picture's text to its page. One in which OCR finds none, such as a photo, is no gap."""
        left, top = max(box[0], 0), max(box[1], 0)
        crop = (left, max(page.height - box[3], 0), max(page.width - box[2], 0), top)
        scale = ocr.MAX_SIDE / max(source.get_size())
        picture = source.render(scale=scale, rotation=-page.turns % 4 * 90, crop=crop).to_pil()
        seen, reason = ocr.read_picture(picture, page.number, scale)
        self._options.on_slow_page()
        if reason == ocr.NOTHING_FOUND:
            return None
        runs = []
        for run in seen.runs:
            a, b, c, d = turned(run.box, seen.turns, seen.width, seen.height)
            moved = replace(run, left=a + left, right=c + left, baseline=run.baseline + top)
            if seen.turns:
                page.asides.append((run.text, (a + left, b + top, c + left, d + top)))
            elif not any(_coincide(moved, own) for own in page.runs):
                runs.append(moved)
        page.pictures += [runs] if runs else []
        return reason


def _tiled(pictures: list[Picture]) -> list[Picture]:
    """Join pictures that together fill a box, since some programs cut one into strips or tiles."""
    if len(pictures) > MAX_PICTURES:
        return [Picture(union(box for box, _ in pictures), sum(checksum for _, checksum in pictures))]
    whole: list[Picture] = []
    for picture in pictures:
        while whole and _adjoin(whole[-1].box, picture.box):
            last = whole.pop()
            picture = Picture(union([last.box, picture.box]), last.checksum + picture.checksum)
        whole.append(picture)
    return whole


def _adjoin(one: Box, other: Box) -> bool:
    return area(union([one, other])) < 1.02 * (area(one) + area(other) - overlap(one, other))


def _may_hold_text(box: Box, page: PageText) -> bool:
    """Return whether a picture is more than an icon, a logo, a border or a background."""
    shown = overlap(box, (0, 0, page.width, page.height))
    share = shown / (page.width * page.height)
    at_edge = box[3] < LOGO_ZONE * page.height or box[1] > (1 - LOGO_ZONE) * page.height
    if share < (LARGEST_LOGO if at_edge else SMALLEST_PICTURE):
        return False
    if min(box[2] - box[0], box[3] - box[1]) < THINNEST_POINTS:
        return False
    return sum(area(run.box) for run in page.runs if holds(box, run.box)) < BACKDROP * shown


def _is_scan(
    source: pdfium.PdfPage, page: PageText, placed: list[Picture], new: list[Box], paths: int
) -> bool:
    """Return whether a whole page needs OCR, because it shows more than its text layer holds."""
    if _is_garbled(page):
        return True
    size = page.width * page.height
    if not any(area(box) > SCAN_SHARE * size for box in new):
        if sum(len(run.text) for run in page.runs if not page.in_margin(run.baseline)) > STAMP_LETTERS:
            return False
        drawn = sum(area(box) for box, _ in placed) > PICTURE_SHARE * size or paths > OUTLINED_SHAPES
        if (page.runs or page.asides) and not drawn:
            return False
    preview = source.render(
        scale=PREVIEW_PIXELS / max(source.get_size()), grayscale=True, may_draw_forms=False
    )
    return ocr.has_ink(preview.to_numpy())


def _with_stamps(seen: PageText, page: PageText) -> PageText:
    """Return what OCR saw, together with the few words of the page's own text layer."""
    if seen.turns == page.turns:
        found = [run for run in seen.runs if not any(_coincide(run, own) for own in page.runs)]
        runs = sorted(found + page.runs, key=lambda run: (run.baseline, run.left))
        return replace(page, runs=[replace(run, order=0) for run in runs])
    stamps = [*((run.text, run.box) for run in page.runs), *page.asides]
    turns = page.turns - seen.turns
    return replace(seen, asides=[(text, turned(box, turns, page.width, page.height)) for text, box in stamps])


def _is_garbled(page: PageText) -> bool:
    """Return whether the text layer is unreadable, because its fonts do not map to real letters."""
    text = "".join(run.text for run in page.runs)
    return not text.isascii() and 2 * len(_UNMAPPED.findall(text)) > len(text) > STAMP_LETTERS


def _coincide(seen: TextRun, own: TextRun) -> bool:
    """Return whether OCR only read what the text layer already has in that place."""
    level = abs(seen.baseline - own.baseline) < own.style.size
    return level and own.left < seen.middle < own.right
