"""Reads a PDF page by page, from its text layer or by OCR, and then the files attached to it."""

import threading
from contextlib import closing

import pypdfium2 as pdfium

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.inner_files import with_inner_files
from sourcebook.readers.pdf import annotations
from sourcebook.readers.pdf.document import bookmarks, inner_files, metadata_title, open_pdf
from sourcebook.readers.pdf.drawing import Shapes
from sourcebook.readers.pdf.layout import lay_out
from sourcebook.readers.pdf.links import PageLink, with_links
from sourcebook.readers.pdf.scans import PictureReader
from sourcebook.readers.pdf.textlayer import read_page
from sourcebook.readers.positioned_text import PageText
from sourcebook.text.blocks import Parsed, Unread

_PDFIUM = threading.RLock()
"""PDFium may be used by only one thread at a time, even for different files. A PDF may hold another."""

_DAMAGED_PAGE = "This page is damaged. Download or export the file again."


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a PDF. Every page that shows something has blocks, or is listed in `unread`."""
    pages: list[PageText] = []
    unread: list[Unread] = []
    links: list[PageLink] = []
    with _PDFIUM, open_pdf(data, options.passwords) as document:
        count = len(document)
        check_pages(count, options)
        attached = [document.get_attachment(index) for index in range(document.count_attachments())]
        pictures = PictureReader(options)
        for number in range(1, count + 1):
            try:
                with closing(document[number - 1]) as source:
                    shapes = Shapes(source)
                    page, reason = pictures.read(source, read_page(source, number, shapes), shapes)
                    page.entries += annotations.entries(source, page)
                    links += annotations.links(source, page)
                    attached += annotations.attachments(source)
                pages.append(page)
            except pdfium.PdfiumError:
                reason = _DAMAGED_PAGE
            if reason:
                unread.append(Unread(reason, number))
        if not pages:
            raise ReadError("No page of this PDF can be opened. Download or export it again.")
        blocks, title = lay_out(pages, bookmarks(document), metadata_title(document))
        blocks = with_links(blocks, links)
        return with_inner_files(Parsed(blocks, title, count, unread), inner_files(attached), options)
