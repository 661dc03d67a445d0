"""Reads a PDF page by page, from its text layer or by OCR."""

import threading

import pypdfium2 as pdfium

from sourcebook.errors import ReadError
from sourcebook.readers import ocr
from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.pdf import forms, scans
from sourcebook.readers.pdf.document import bookmarks, metadata_title, open_pdf
from sourcebook.readers.pdf.layout import lay_out
from sourcebook.readers.pdf.textlayer import read_page
from sourcebook.readers.positioned_text import PageText
from sourcebook.text.blocks import Parsed, Unread

_PDFIUM = threading.Lock()
"""PDFium may be used by only one thread at a time, even for different files."""

_DAMAGED_PAGE = "This page is damaged. Download or export the file again."


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a PDF. Every page that shows something has blocks, or is listed in `unread`."""
    pages: list[PageText] = []
    unread: list[Unread] = []
    with _PDFIUM, open_pdf(data, options.passwords) as document:
        count = len(document)
        check_pages(count, options)
        for number in range(1, count + 1):
            try:
                page, reason = _read_page(document, number, options)
                pages.append(page)
            except pdfium.PdfiumError:
                reason = _DAMAGED_PAGE
            if reason:
                unread.append(Unread(reason, number))
        if not pages:
            raise ReadError("No page of this PDF can be opened. Download or export it again.")
        outline, stated_title = bookmarks(document), metadata_title(document)
    blocks, title = lay_out(pages, outline, stated_title)
    return Parsed(blocks, title, count, unread)


def _read_page(
    document: pdfium.PdfDocument, number: int, options: ReadOptions
) -> tuple[PageText, str | None]:
    """Return a page, and the reason if a part of it stayed unread."""
    source = document[number - 1]
    try:
        page, reason = read_page(source, number), None
        if scans.is_scan(source, page) and not (reason := ocr.obstacle(options)):
            page, reason = scans.recognise(source, page)
            options.on_slow_page()
        page.entries += forms.entries(source, page)
        return page, reason
    finally:
        source.close()
