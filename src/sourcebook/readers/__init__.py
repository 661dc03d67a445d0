"""Turns a file's bytes into located blocks. Each format's module is imported only when a file needs it."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import PurePath
from pkgutil import resolve_name

from sourcebook.errors import MissingExtraError, UnsupportedFormatError
from sourcebook.readers import signatures
from sourcebook.readers.base import Reader, ReadOptions
from sourcebook.readers.file_names import is_no_document
from sourcebook.text.blocks import Parsed

__all__ = ["ReadOptions", "Reader", "format_of", "formats", "identify", "is_plain_text", "plug_ins", "read"]

ENTRY_POINT_GROUP = "sourcebook.readers"

_BUILT_IN = {
    "markdown:read": "md markdown",
    "markdown:read_mdx": "mdx",
    "rst:read": "rst",
    "asciidoc:read": "adoc asciidoc",
    "plain:read": "txt text log readme license changelog",
    "html:read": "html htm xhtml",
    "csv:read": "csv tsv",
    "pdf:read": "pdf",
    "image:read": "png jpg jpeg tif tiff bmp webp",
    "docx:read": "docx docm dotx",
    "pptx:read": "pptx pptm",
    "doc:read": "doc",
    "ppt:read": "ppt",
    "spreadsheet:read": "xlsx xlsm xlsb xls ods",
    "vsdx:read": "vsdx",
    "drawio:read": "drawio dio",
    "svg:read": "svg",
    "epub:read": "epub",
    "libreoffice:read_vsd": "vsd",
    "odt:read": "odt fodt",
    "odp:read": "odp fodp",
    "opendrawing:read": "odg fodg",
    "rtf:read": "rtf",
    "spreadsheet_xml:read": "spreadsheetml",
    "mail:read": "eml",
    "mail:read_mailbox": "mbox",
    "msg:read": "msg",
    "mhtml:read": "mhtml mht",
    "notebook:read": "ipynb",
    "transcript:read": "vtt srt",
    "archive:read": "zip",
    "source_code:read": (
        "json jsonl ndjson yaml yml toml ini cfg conf properties xml py pyi js jsx mjs cjs ts tsx go rs java "
        "kt scala c h cc cpp hpp cs rb php swift lua pl r sh bash zsh ps1 bat sql css scss tf proto graphql "
        "tex makefile dockerfile mts cts go.mod"
    ),
}
_READERS = {
    suffix: f"{__name__}.{target}" for target, suffixes in _BUILT_IN.items() for suffix in suffixes.split()
}
_WHOLE_NAMES = ("readme", "license", "changelog", "makefile", "dockerfile", "go.mod")
_PACKED = (".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar")
_EXTENSION = re.compile(r"\.(?!(?:bin|dat|file|download|aspx?|ashx|cgi|jsp)$)\d?[a-z][\w+-]{0,9}")
"""Matches a suffix that names some format, unlike the end of `minutes.2024` or `get.aspx`."""
_OLD_COPIES = (".bak", ".old", ".orig", ".wbk", ".xlk", ".asd")
_FAMILIES = {"package": "docx", "compound": "doc"}
"""What a file is taken for until a worker has looked at its parts."""
_BINARY_READERS = "pdf image docx pptx doc ppt spreadsheet vsdx epub libreoffice odt odp rtf msg archive"


@cache
def plug_ins() -> Mapping[str, str]:
    """Return the readers of installed packages, as `module:function` by format. The scan is slow."""
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINT_GROUP)
    return {point.name.lower().lstrip("."): f"{point.module}:{point.attr or ''}" for point in points}


def format_of(name: str, head: Callable[[], bytes] = bytes, *, is_chosen: bool = True) -> str:
    """Return the likely format of a file: its extension or a name such as `README`, else its signature.

    `head` gives the start of the file. It is called only if the name leaves the matter open. Text with no
    extension is taken only if the user chose this very file: in a folder it may be a key or a password list.
    """
    path = PurePath(name.lower())
    kind = path.name if path.name in _WHOLE_NAMES else path.suffix.lstrip(".")
    if kind in _READERS or kind in plug_ins():
        return kind
    if path.suffix not in (*_PACKED, *_OLD_COPIES) and not is_no_document(path.name):
        start = head()[: signatures.HEAD_BYTES]
        found = signatures.binary_format(start)
        # Under an extension of their own, zip files and web pages are a program's packages and templates.
        if not _EXTENSION.fullmatch(path.suffix):
            is_note = is_chosen and not path.name.startswith(".") and signatures.is_text(start)
            found = found or signatures.text_format(start) or ("txt" if is_note else None)
        elif found not in ("pdf", "rtf", *_FAMILIES):
            found = None
        if found:
            return _FAMILIES.get(found, found)
    raise _no_reader(path.suffix or "extensionless")


def identify(data: bytes, kind: str, others: Mapping[str, str]) -> str:
    """Return the format that the content shows, or else `kind`. Call it only where files are parsed."""
    found = signatures.binary_format(data[: signatures.HEAD_BYTES])
    if found in ("zip", *_FAMILIES):
        is_misnamed = _module_of(kind) not in _BINARY_READERS.split() or kind == "pdf"
        found = signatures.packaged_format(data) or (_FAMILIES.get(found, found) if is_misnamed else kind)
    elif not found:
        found = _text_format(data, kind)
    return kind if kind in others or _READERS.get(found) == _READERS.get(kind) else found


def _text_format(data: bytes, kind: str) -> str:
    """Markdown may start with HTML, and code with anything, so only a vague or binary name is overruled."""
    found = signatures.text_format(data)
    is_open = (
        kind in ("txt", "csv", "tsv", "eml", "mhtml", "mht") or _module_of(kind) in _BINARY_READERS.split()
    )
    is_special_case = (kind, found) in (("json", "ipynb"), ("xml", "spreadsheetml"), ("html", "mhtml"))
    if found and (is_open or is_special_case) and (kind, found) != ("eml", "mhtml"):
        return found
    is_delimited = _module_of(kind) == "spreadsheet" and signatures.is_delimited(data)
    return "csv" if is_delimited else kind


def _module_of(kind: str) -> str:
    return _READERS.get(kind, "").partition(":")[0].rpartition(".")[2]


def is_plain_text(kind: str) -> bool:
    """Return whether people read files of this format as they are written, line by line."""
    return _module_of(kind) in ("markdown", "rst", "asciidoc", "plain", "source_code")


def formats() -> list[str]:
    return sorted({*_READERS, *plug_ins()} - {"spreadsheetml"})  # That one has no extension of its own.


def read(
    data: bytes, kind: str, options: ReadOptions | None = None, others: Mapping[str, str] | None = None
) -> Parsed:
    """Read bytes in this process. `kind` comes from `format_of`, and `others` from `plug_ins`."""
    others = plug_ins() if others is None else others
    kind = identify(data, kind, others)
    target = others.get(kind) or _READERS.get(kind)
    if target is None:
        raise _no_reader(f".{kind}")
    try:
        reader: Reader = resolve_name(target)
    except (ImportError, AttributeError) as error:
        raise MissingExtraError(
            f"The {kind} reader {target} cannot be loaded ({error}). Reinstall its package."
        ) from error
    return reader(data, options or ReadOptions())


def _no_reader(suffix: str) -> UnsupportedFormatError:
    fix = (
        "Unpack it first."
        if suffix in _PACKED
        else "If it is plain text, give it the extension .txt. "
        "Otherwise convert it to a format listed in docs/formats.md, or install a reader for it."
    )
    return UnsupportedFormatError(f"No reader takes {suffix} files. {fix}")
