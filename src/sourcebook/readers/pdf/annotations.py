"""Reads what people have added to a page: form values, typed notes, strike-outs and attached files."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from sourcebook.readers.pdf.links import PageLink
from sourcebook.readers.positioned_text import PageText, Rule, TextRun, turned
from sourcebook.records import Box
from sourcebook.text.inline import MAX_ADDRESS_CHARS

LABEL_REACH_POINTS = 150
LINK_INSET_POINTS = 1.5
_NOTES = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_TEXT)
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def entries(source: pdfium.PdfPage, page: PageText) -> Iterator[tuple[str, Box]]:
    """Yield each filled field as `label: value`, and each typed note, with its box on the upright page."""
    for kind, annotation in _annotations(source):
        if kind == raw.FPDF_ANNOT_WIDGET and source.formenv:
            box = _box(annotation, source, page)
            if text := _field(source.formenv, annotation, box, page.runs):
                yield text, box
        elif kind in _NOTES and (text := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")):
            yield text, _box(annotation, source, page)


def strikes(source: pdfium.PdfPage, page: PageText) -> list[Rule]:
    """Return the lines that strike-out annotations draw on the upright page."""
    boxes = []
    for kind, annotation in _annotations(source):
        if (
            kind != raw.FPDF_ANNOT_STRIKEOUT
            or raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        ):
            continue
        count, quad = raw.FPDFAnnot_CountAttachmentPoints(annotation), raw.FS_QUADPOINTSF()
        for index in range(count):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            boxes.append(_upright(xs, ys, source, page))
        boxes += [] if count else [_box(annotation, source, page)]
    return [Rule((top + bottom) / 2, left, right) for left, top, right, bottom in boxes]


def links(source: pdfium.PdfPage, page: PageText) -> Iterator[PageLink]:
    """Yield the links to addresses, each with the words under it."""
    with ExitStack() as stack:
        text = None
        for kind, annotation in _annotations(source):
            if kind == raw.FPDF_ANNOT_LINK and (address := _address(annotation, source.pdf)):
                text = text or stack.enter_context(closing(source.get_textpage()))
                raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
                (left, right), (bottom, top) = (
                    sorted((rect.left, rect.right)),
                    sorted((rect.bottom, rect.top)),
                )
                # PDFium takes every letter that the box touches, and boxes reach into their neighbours.
                dx, dy = LINK_INSET_POINTS, (top - bottom) / 4
                words = text.get_text_bounded(left + dx, bottom + dy, right - dx, top - dy)
                before = text.get_text_bounded(left - LABEL_REACH_POINTS, bottom + dy, left - dx, top - dy)
                yield PageLink(page.number, _box(annotation, source, page), address, words, before)


def _address(annotation: Any, document: pdfium.PdfDocument) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(MAX_ADDRESS_CHARS + 1)
    raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def attachments(source: pdfium.PdfPage) -> Iterator[pdfium.PdfAttachment]:
    """Yield the files that are pinned to a page."""
    for kind, annotation in _annotations(source):
        if kind == raw.FPDF_ANNOT_FILEATTACHMENT and (file := raw.FPDFAnnot_GetFileAttachment(annotation)):
            yield pdfium.PdfAttachment(file, source.pdf)


def _annotations(source: pdfium.PdfPage) -> Iterator[tuple[int, Any]]:
    for index in range(raw.FPDFPage_GetAnnotCount(source)):
        annotation = raw.FPDFPage_GetAnnot(source, index)
        try:
            yield raw.FPDFAnnot_GetSubtype(annotation), annotation
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, annotation: Any, box: Box, runs: list[TextRun]) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    if kind in _TICKED:
        unticked = "not checked" if kind == raw.FPDF_FORMFIELD_CHECKBOX else ""
        value = "checked" if raw.FPDFAnnot_IsChecked(form, annotation) else unticked
    if not value:
        return ""
    label = (
        _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        or _printed_label(box, runs, follows=kind in _TICKED)
        or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
    )
    return f"{label.rstrip(': ')}: {value}" if label else value


def _printed_label(box: Box, runs: list[TextRun], *, follows: bool) -> str:
    """Return the nearest text on a field's line: before it, or on either side of a tick box."""
    left, top, right, bottom = box
    level = [run for run in runs if top < run.baseline - run.style.size / 3 < bottom]
    near = [(abs(left - run.right), run.text) for run in level if run.left < left]
    if follows:
        near += [(abs(run.left - right), run.text) for run in level if run.left >= left]
    distance, text = min(near, default=(0, ""))
    return text if distance < LABEL_REACH_POINTS else ""


def _box(annotation: Any, source: pdfium.PdfPage, page: PageText) -> Box:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    return _upright((rect.left, rect.right), (rect.bottom, rect.top), source, page)


def _upright(xs: Sequence[float], ys: Sequence[float], source: pdfium.PdfPage, page: PageText) -> Box:
    """Return the box around some points of the file on the upright page."""
    left, bottom, right, top = source.get_bbox()
    box = (min(xs) - left, top - max(ys), max(xs) - left, top - min(ys))
    return turned(box, source.get_rotation() // 90 - page.turns, right - left, top - bottom)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Call a PDFium function that fills a UTF-16 buffer, first for the size and then for the text."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").replace("\x00", "").split())
