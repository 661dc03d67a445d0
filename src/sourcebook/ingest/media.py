"""Chooses the reader for an HTTP response."""

from collections.abc import Callable
from email.message import Message
from pathlib import PurePosixPath

import httpx

from sourcebook.errors import UnsupportedFormatError
from sourcebook.ingest.addresses import shown
from sourcebook.readers import format_of

_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_FORMATS = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/markdown": "md",
    "text/x-markdown": "md",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/pdf": "pdf",
    "application/epub+zip": "epub",
    "application/json": "json",
    "application/yaml": "yaml",
    "application/x-ipynb+json": "ipynb",
    "application/mbox": "mbox",
    "application/x-subrip": "srt",
    "text/vtt": "vtt",
    "application/rtf": "rtf",
    "text/rtf": "rtf",
    "image/svg+xml": "svg",
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/tiff": "tiff",
    "image/bmp": "bmp",
    "image/webp": "webp",
    "application/vnd.ms-visio.drawing": "vsdx",
    "application/vnd.jgraph.mxfile": "drawio",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    f"{_OFFICE}.presentationml.presentation": "pptx",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
    f"{_OPEN_DOCUMENT}.text": "odt",
    f"{_OPEN_DOCUMENT}.presentation": "odp",
    f"{_OPEN_DOCUMENT}.graphics": "odg",
    f"{_OPEN_DOCUMENT}.spreadsheet": "ods",
}
# Servers send these for several formats, so a file name outranks them.
_LOOSE_FORMATS = {
    "text/xml": "xml",
    "application/xml": "xml",
    "message/rfc822": "eml",
    "multipart/related": "mhtml",
    "application/vnd.ms-outlook": "msg",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.ms-powerpoint": "ppt",
    "application/vnd.visio": "vsd",
}
_NO_DOCUMENTS = ("audio/", "video/", "font/")


def media_type(headers: httpx.Headers) -> str:
    return str(headers.get("content-type", "")).partition(";")[0].strip().lower()


def format_of_response(url: httpx.URL, headers: httpx.Headers, body: Callable[[], bytes]) -> str:
    """Return the likely format, from the content type, the download's name, the URL's or else the body."""
    content_type = media_type(headers)
    disposition = Message()
    disposition["content-disposition"] = headers.get("content-disposition", "")
    kind = (
        _FORMATS.get(content_type)
        or _format_by_extension(disposition.get_filename(""))
        or _format_by_extension(url.path)
        or _LOOSE_FORMATS.get(content_type)
        or ("txt" if content_type.startswith("text/") else None)
        or (None if content_type.startswith(_NO_DOCUMENTS) else _format_by_content(url.path, body))
    )
    if kind is None:
        raise UnsupportedFormatError(
            f"No reader takes {shown(url)} ({content_type or 'no content type'}). "
            "Download it and convert it to a format listed in docs/formats.md."
        )
    return kind


def _format_by_content(name: str, body: Callable[[], bytes]) -> str | None:
    try:
        return format_of(name, body)
    except UnsupportedFormatError:
        return None


def _format_by_extension(name: str) -> str | None:
    return _format_by_content(name, bytes) if PurePosixPath(name).suffix else None
