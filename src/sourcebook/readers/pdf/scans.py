"""Detects PDF pages that are pictures of text, and reads them by OCR."""

import re
from dataclasses import replace

import pypdfium2 as pdfium
from pypdfium2 import raw

from sourcebook.readers import ocr
from sourcebook.readers.positioned_text import PageText, TextRun, turned

STAMP_LETTERS = 40
"""A scan may carry this much text outside its margins, such as "Received" and a date."""

PICTURE_SHARE = 0.25
OUTLINED_SHAPES = 200
PREVIEW_PIXELS = 600

_UNMAPPED = re.compile("[\ue000-\uf8ff\ufffd]")


def is_scan(source: pdfium.PdfPage, page: PageText) -> bool:
    """Return whether a page needs OCR, because it shows more than its text layer holds."""
    if _is_garbled(page):
        return True
    if sum(len(run.text) for run in page.runs if not page.in_margin(run.baseline)) > STAMP_LETTERS:
        return False
    if (page.runs or page.asides) and not _is_mostly_drawn(source):
        return False
    preview = source.render(
        scale=PREVIEW_PIXELS / max(source.get_size()), grayscale=True, may_draw_forms=False
    )
    return ocr.has_ink(preview.to_numpy())


def recognise(source: pdfium.PdfPage, page: PageText) -> tuple[PageText, str | None]:
    """Return the page as OCR sees it, and the reason if some of it stayed unread."""
    scale = ocr.MAX_SIDE / max(source.get_size())
    seen, reason = ocr.read_picture(source.render(scale=scale).to_pil(), page.number, scale)
    if not seen.runs:
        return page, reason
    return seen if _is_garbled(page) else _with_stamps(seen, page), reason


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


def _is_mostly_drawn(source: pdfium.PdfPage) -> bool:
    """Return whether a page is mostly pictures, or has enough shapes to be text drawn as outlines."""
    width, height = source.get_size()
    area, shapes = 0.0, 0
    for item in source.get_objects():
        shapes += item.type == raw.FPDF_PAGEOBJ_PATH
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            bounds, form = item.get_bounds(), item.container
            while form is not None:
                bounds, form = form.get_matrix().on_rect(*bounds), form.container
            area += (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])
    return area > PICTURE_SHARE * width * height or shapes > OUTLINED_SHAPES


def _coincide(seen: TextRun, own: TextRun) -> bool:
    """Return whether OCR only read what the text layer already has in that place."""
    level = abs(seen.baseline - own.baseline) < own.style.size
    return level and own.left < seen.middle < own.right
