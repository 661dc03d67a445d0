"""Opens a PDF with PDFium, handling passwords and damage, and reads its outline and attachments."""

import ctypes
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import pypdfium2 as pdfium

from sourcebook.errors import PasswordError, ReadError
from sourcebook.readers.inner_files import InnerFile

# Without a handler, its warnings about forms and outlines would be printed.
logging.getLogger("pypdfium2").addHandler(logging.NullHandler())


@dataclass(frozen=True, slots=True)
class Bookmark:
    """An outline entry. `top` is the point it leads to, in points from the top of its page."""

    title: str
    level: int
    page: int
    top: float | None


def open_pdf(data: bytes, passwords: tuple[str, ...]) -> pdfium.PdfDocument:
    """Open a document, with its form fields ready to be read."""
    for password in (None, *passwords):
        try:
            document = pdfium.PdfDocument(data, password=password)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_SECURITY:
                raise ReadError(
                    "This PDF is locked by a certificate or rights management. Save an unlocked copy."
                ) from error
            if error.err_code != pdfium.raw.FPDF_ERR_PASSWORD:
                raise ReadError(
                    "This file is damaged, cut short or not a PDF. Download or export it again."
                ) from error
        else:
            if document.get_formtype() != pdfium.raw.FORMTYPE_NONE:
                document.init_forms()
            return document
    cause = "no password given opens it" if passwords else "needs a password"
    raise PasswordError(f"This PDF is encrypted and {cause}. Give its password with --password.")


def metadata_title(document: pdfium.PdfDocument) -> str:
    """Return the title in the file's metadata, which is often not a real title."""
    return _legible(lambda: document.get_metadata_value("Title"))


def _legible(fetch: Callable[[], str]) -> str:
    """Return a name from the file's metadata, or nothing if it is not valid text."""
    try:
        return " ".join(fetch().replace("\x00", "").split())
    except UnicodeDecodeError:
        return ""


def bookmarks(document: pdfium.PdfDocument) -> list[Bookmark]:
    """Return the outline entries that lead to a page of this document, with levels from 1."""
    found = []
    for entry in document.get_toc():
        target = entry.get_dest()
        index = target.get_index() if target else None
        title = _legible(entry.get_title)
        if index is None or index >= len(document) or not title:
            continue
        mode, view = target.get_view()
        upward = {pdfium.raw.PDFDEST_VIEW_XYZ: view[1:2], pdfium.raw.PDFDEST_VIEW_FITH: view[:1]}.get(mode)
        top = document.get_page_size(index)[1] - upward[0] if upward and upward[0] else None
        found.append(Bookmark(title, entry.level + 1, index + 1, top))
    return found


def inner_files(attachments: list[pdfium.PdfAttachment]) -> Iterator[InnerFile]:
    """Yield each attached file once, though it may be both listed and pinned to a page."""
    for attachment in {ctypes.addressof(one.raw.contents): one for one in attachments}.values():
        pdfium.raw.FPDFAttachment_GetFile(attachment, None, 0, size := ctypes.c_ulong())
        yield InnerFile(_legible(attachment.get_name) or "attachment", size.value, partial(_load, attachment))


def _load(attachment: pdfium.PdfAttachment) -> bytes:
    try:
        return bytes(attachment.get_data())
    except pdfium.PdfiumError as error:
        raise ReadError(
            "The PDF names this attachment, but does not hold it. Add the file itself."
        ) from error
