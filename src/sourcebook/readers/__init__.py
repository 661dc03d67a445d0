"""Turns a file's bytes into located blocks. Each format's module is imported only when a file needs it."""

from collections.abc import Mapping
from functools import cache
from pathlib import PurePath
from pkgutil import resolve_name

from sourcebook.errors import MissingExtraError, UnsupportedFormatError
from sourcebook.readers.base import Reader, ReadOptions
from sourcebook.text.blocks import Parsed

__all__ = ["ReadOptions", "Reader", "format_of", "formats", "is_plain_text", "plug_ins", "read"]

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
_PACKED = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar")


@cache
def plug_ins() -> Mapping[str, str]:
    """Return the readers of installed packages, as `module:function` by format. The scan is slow."""
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINT_GROUP)
    return {point.name.lower().lstrip("."): f"{point.module}:{point.attr or ''}" for point in points}


def format_of(name: str) -> str:
    """Return the format of a file: its extension, or a name such as `README`, in lower case."""
    path = PurePath(name.lower())
    kind = path.name if path.name in _WHOLE_NAMES else path.suffix.lstrip(".")
    if kind not in _READERS and kind not in plug_ins():
        raise _no_reader(path.suffix or "extensionless")
    return kind


def is_plain_text(kind: str) -> bool:
    """Return whether people read files of this format as they are written, line by line."""
    module = _READERS.get(kind, "").partition(":")[0].rpartition(".")[2]
    return module in ("markdown", "rst", "asciidoc", "plain", "source_code")


def formats() -> list[str]:
    return sorted({*_READERS, *plug_ins()})


def read(
    data: bytes, kind: str, options: ReadOptions | None = None, others: Mapping[str, str] | None = None
) -> Parsed:
    """Read bytes in this process. `kind` comes from `format_of`, and `others` from `plug_ins`."""
    target = (plug_ins() if others is None else others).get(kind) or _READERS.get(kind)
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
