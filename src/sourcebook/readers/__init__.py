"""Bytes to located blocks. One module a format, imported only when a file needs it."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import PurePath

from sourcebook.errors import MissingExtraError, UnsupportedFormatError
from sourcebook.readers.base import Reader, ReadOptions
from sourcebook.text.blocks import Parsed

__all__ = ["ReadOptions", "Reader", "format_of", "formats", "read"]

ENTRY_POINT_GROUP = "sourcebook.readers"

_BUILT_IN = {
    "markdown:read": "md markdown mdx",
    "plain:read": "txt text rst adoc asciidoc log readme license changelog",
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
    "libreoffice:read_odt": "odt",
    "libreoffice:read_odp": "odp",
    "libreoffice:read_odg": "odg",
    "libreoffice:read_rtf": "rtf",
    "source:read": (
        "json jsonl ndjson yaml yml toml ini cfg conf properties xml py pyi js jsx mjs cjs ts tsx go rs java "
        "kt scala c h cc cpp hpp cs rb php swift lua pl r sh bash zsh ps1 bat sql css scss tf proto graphql "
        "tex makefile dockerfile mts cts go.mod"
    ),
}
_WHOLE_NAMES = ("readme", "license", "changelog", "makefile", "dockerfile", "go.mod")


@cache
def _readers() -> dict[str, EntryPoint]:
    found = {
        suffix: EntryPoint(suffix, f"{__name__}.{target}", ENTRY_POINT_GROUP)
        for target, suffixes in _BUILT_IN.items()
        for suffix in suffixes.split()
    }
    return found | {point.name.lower().lstrip("."): point for point in entry_points(group=ENTRY_POINT_GROUP)}


def format_of(name: str) -> str:
    """The format of a file: its extension, or a name such as `README`, in lower case."""
    path = PurePath(name.lower())
    kind = path.name if path.name in _WHOLE_NAMES else path.suffix.lstrip(".")
    if kind not in _readers():
        raise UnsupportedFormatError(
            f"No reader takes {path.suffix or 'extensionless'} files. "
            "Convert it to a format listed in docs/formats.md, or install a reader for it."
        )
    return kind


def formats() -> list[str]:
    return sorted(_readers())


def read(data: bytes, kind: str, options: ReadOptions | None = None) -> Parsed:
    """Read bytes of a format given by `format_of`, in this process."""
    point = _readers()[kind]
    try:
        reader: Reader = point.load()
    except (ImportError, AttributeError) as error:
        raise MissingExtraError(
            f"The {kind} reader {point.value} cannot be loaded ({error}). Reinstall its package."
        ) from error
    return reader(data, options or ReadOptions())
