"""Reads what people have entered on a page: the values of form fields, and text typed over it."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from sourcebook.readers.positioned_text import PageText, TextRun, turned
from sourcebook.records import Box

LABEL_REACH_POINTS = 150
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def entries(source: pdfium.PdfPage, page: PageText) -> Iterator[tuple[str, Box]]:
    """Yield each filled field as `label: value`, and each typed note, with its box on the upright page."""
    for index in range(raw.FPDFPage_GetAnnotCount(source)):
        annotation = raw.FPDFPage_GetAnnot(source, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind == raw.FPDF_ANNOT_WIDGET and source.formenv:
                box = _box(annotation, source, page)
                text = _field(source.formenv, annotation, box, page.runs)
            elif kind in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_TEXT):
                box = _box(annotation, source, page)
                text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            else:
                continue
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
        if text:
            yield text, box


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
    left, bottom, right, top = source.get_bbox()
    low, high = sorted((rect.bottom, rect.top))
    box = (rect.left - left, top - high, rect.right - left, top - low)
    return turned(box, source.get_rotation() // 90 - page.turns, right - left, top - bottom)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Call a PDFium function that fills a UTF-16 buffer, first for the size and then for the text."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").replace("\x00", "").split())
