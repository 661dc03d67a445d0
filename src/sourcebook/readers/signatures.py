"""Tells a file's format from its content.

Only `packaged_format` parses anything, so the rest is safe outside a worker process.
"""

import codecs
import io
import re

HEAD_BYTES = 16 * 1024
"""How much of a file is looked at. A message's routing headers can take several KB."""

_BINARY = {
    "pdf": rb"\s*%PDF-\d",
    "rtf": rb"(?:\xef\xbb\xbf)?\s*\{\\rtf\d?[\\{\s]",
    # Office, OpenDocument and EPUB files start with one of these parts.
    "package": rb"PK\x03\x04.{26}(?:\[Content_Types\]\.xml|mimetype|(?:_rels|docProps|word|xl|ppt)/)",
    "zip": rb"PK\x03\x04",
    "compound": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "png": rb"\x89PNG\r\n",
    "jpg": rb"\xff\xd8\xff",
    "tiff": rb"II\*\0|MM\0\*",
    "webp": rb"RIFF.{4}WEBP",
}
_PROLOG = r"(?:\s|<\?[^>]*+>|<!--(?:(?!-->).)*+-->)*+"
_TEXT = {
    "vtt": r"WEBVTT(?!\S)",
    "srt": r"\s*+\d++[ \t]*+\n\d+:\d\d:\d\d[,.]\d+ *--> *\d",
    "ipynb": r'\s*+\{(?=.*?"(?:nbformat|cells)"\s*:).*?"cell_type"\s*:\s*"(?:code|markdown|raw)"',
    "spreadsheetml": rf"{_PROLOG}<(?:\w+:)?Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet",
    "html": rf"(?i:{_PROLOG}<(?:!doctype\s+html|html|head|body|meta|style|table|div)[\s>])",
    "mbox": r"From \S+ [^\n]*\d\d:\d\d[^\n]*\n[!-9;-~]+:",
}
_HEADERS = re.compile(r"\s*+(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)+")
_TRANSPORT = re.compile(r"(?im)^(?:mime-version|content-type|message-id|received|return-path):")
_ADDRESSED = re.compile(r"(?im)^(?:to|cc|received|return-path):|^from:.*@")
_SAVED_PAGE = re.compile(r"(?im)^content-type:\s*multipart/related|^content-location:")
_CONTROL = re.compile(r"[\0-\x07\x0e-\x19]")
_DELIMITED_LINE = re.compile(r"[\t,;|].*+")

_MAIN_PARTS = {
    "word/document.xml": "docx",
    "ppt/presentation.xml": "pptx",
    "xl/workbook.xml": "xlsx",
    "xl/workbook.bin": "xlsb",
    "visio/document.xml": "vsdx",
    "meta-inf/container.xml": "epub",
}
_OPEN_DOCUMENTS = {b"text": "odt", b"spreadsheet": "ods", b"presentation": "odp", b"graphics": "odg"}
_OPEN_DOCUMENT = re.compile(rb"application/vnd\.oasis\.opendocument\.([a-z]+)")
_MAIN_STREAMS = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
    "VisioDocument": "vsd",
    "__properties_version1.0": "msg",
}
_MOST_ENTRIES = 100_000


def binary_format(head: bytes) -> str | None:
    """Return the format with this signature. `package`, `zip` and `compound` each stand for several."""
    return next((kind for kind, start in _BINARY.items() if re.match(start, head, re.DOTALL)), None)


def text_format(head: bytes) -> str | None:
    """Return the format of a text that starts unmistakably."""
    text = _text_of(head)
    if kind := next((kind for kind, start in _TEXT.items() if re.match(start, text, re.DOTALL)), None):
        return kind
    headers = _HEADERS.match(text)
    if not headers or not _TRANSPORT.search(headers[0]):
        return None
    return "eml" if _ADDRESSED.search(headers[0]) else "mhtml" if _SAVED_PAGE.search(headers[0]) else None


def is_text(head: bytes) -> bool:
    return bool(head) and not _CONTROL.search(_text_of(head))


def is_delimited(head: bytes) -> bool:
    """Return whether a file is text whose first lines have separators, as an exported table's do."""
    return is_text(head) and len(_DELIMITED_LINE.findall(_text_of(head))) > 1


def _text_of(head: bytes) -> str:
    """Return the start of a file, decoded well enough to find ASCII in it."""
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = head[:HEAD_BYTES].decode("utf-16" if is_wide else "utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def has_countless_entries(data: bytes) -> bool:
    """Return whether a zip file has so many entries that even listing them would be slow."""
    return data.count(b"PK\x01\x02") > _MOST_ENTRIES


def packaged_format(data: bytes) -> str | None:
    """Return the format of a zip or compound file by its parts, or None if they do not tell."""
    try:
        return _zip_format(data) if data.startswith(b"PK") else _compound_format(data)
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - the reader that its name picks reports the damage
        return None


def _zip_format(data: bytes) -> str | None:
    import zipfile

    if has_countless_entries(data):
        return "zip"
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = {name.lower() for name in archive.namelist()}
        if "mimetype" in archive.NameToInfo:
            with archive.open("mimetype") as stated:
                if found := _OPEN_DOCUMENT.match(stated.read(100)):
                    return _OPEN_DOCUMENTS.get(found[1])
    is_package = not names.isdisjoint(
        ("[content_types].xml", "_rels/.rels", "mimetype", "meta-inf/manifest.xml")
    )
    return next((kind for part, kind in _MAIN_PARTS.items() if part in names), None if is_package else "zip")


def _compound_format(data: bytes) -> str | None:
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as file:
        return next((kind for stream, kind in _MAIN_STREAMS.items() if file.exists(stream)), None)
