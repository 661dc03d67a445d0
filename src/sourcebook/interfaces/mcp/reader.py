"""Tools that read the operator's files as they are now. They store nothing and load no model."""

import base64
from pathlib import Path
from typing import Annotated

from mcp import types
from pydantic import Field

from sourcebook.core.files import glob, images
from sourcebook.errors import InvalidArgumentError, OutsideRootsError, SourcebookError
from sourcebook.ingest.file_bytes import read_file
from sourcebook.ingest.paths import printable
from sourcebook.interfaces.mcp import rules
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.size_limits import MAX_RESULT_BYTES, clipped, fitting, opening
from sourcebook.interfaces.mcp.tools import ContentBlocks, ToolSet, text_block
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.text.tables import markdown_row

DEFAULT_LINES = 1000
MAX_FILES = 200

Number = Annotated[int, Field(ge=1)]


def _as_text(error: SourcebookError) -> types.CallToolResult:
    is_refusal = isinstance(error, OutsideRootsError)
    return types.CallToolResult(content=[text_block(f"ERROR: {error}")], is_error=is_refusal)


TOOLS = ToolSet(rules.READER, _as_text)


@TOOLS.tool("reads", "local")
def read_text(call: Call, path: str, start_line: Number = 1, end_line: Number | None = None) -> str:
    """Read a text file with line numbers, up to and including `end_line` (default: 1000 lines)."""
    name, data = _load(call, path)
    text = decode(data, ReadOptions.of(call.settings))
    lines = text.removesuffix("\n").split("\n") if text else []
    end = min(end_line or start_line + DEFAULT_LINES - 1, len(lines))
    if start_line > max(end, 1):
        raise InvalidArgumentError(f"{name} has {len(lines):,} lines, and that range holds none of them.")
    shown = fitting(
        f"{at:>6}\t{clipped(lines[at - 1], MAX_RESULT_BYTES)}" for at in range(start_line, end + 1)
    )
    last = start_line + len(shown) - 1
    if last < (end if end_line else len(lines)):
        shown.append(
            f"--- TRUNCATED: showing lines {start_line}-{last} ({len(shown)} of {len(lines)}). "
            f"Call again with start_line={last + 1}, or set end_line."
        )
    return "\n".join([f"# {name} ({len(lines)} lines)", "", *shown])


@TOOLS.tool("reads", "local")
def read_csv(
    call: Call,
    path: str,
    max_rows: Annotated[int, Field(ge=0)] = 100,
    delimiter: Annotated[str | None, Field(description="Default: the file's own.")] = None,
    start_row: Number = 1,
) -> str:
    """Read a CSV or TSV file as a Markdown table. Its first row is the header."""
    from sourcebook.readers.csv import rows_of

    separator = "\t" if delimiter == r"\t" else delimiter
    if separator and (len(separator) > 1 or separator in '"\r\n '):
        raise InvalidArgumentError(f"delimiter must be one character such as , or ; and not {delimiter!r}.")
    name, data = _load(call, path)
    table = [row.cells for row in rows_of(data, ReadOptions.of(call.settings), separator) if any(row.cells)]
    if not table:
        return f"# {name}\n\n(empty file)"
    header, *rows = table
    width = max(map(len, table))
    shown = fitting(_row(cells, width) for cells in rows[start_row - 1 :][:max_rows])
    if (following := start_row + len(shown)) <= len(rows):
        shown.append(
            f"\n--- TRUNCATED: showing {len(shown)} of {len(rows)} rows. "
            f"Raise max_rows, or call again with start_row={following}."
        )
    return "\n".join([f"# {name}", "", _row(header, width), _row(("---",) * width, width), *shown])


@TOOLS.tool("reads", "local")
def list_files(call: Call, directory: str = ".", pattern: str = "*", recursive: bool = False) -> str:
    """List the files in a folder whose names match a pattern such as *.pdf, with their sizes."""
    folder = _confine(call, directory)
    anywhere = call.settings.reader_allow_outside
    found = glob.files_in(folder, pattern, recursive, lambda real: anywhere or call.roots.allows(real))
    lines = [f"- {name} ({size})" for name, size in found[:MAX_FILES]]
    if len(found) > MAX_FILES:
        lines.append(f"... and {len(found) - MAX_FILES} more. Narrow the directory or the pattern.")
    return printable("\n".join([f"# Files in {directory} ({pattern})", "", *(lines or ["(no files match)"])]))


@TOOLS.tool("reads", "local")
def view_image(call: Call, path: str) -> ContentBlocks:
    """Look at a PNG, JPEG, GIF, WebP or BMP image."""
    name, data = _load(call, path)
    mime_type, shown = images.for_a_model(name, data)
    note = "" if shown is data else f", reduced from {glob.size_text(len(data))}"
    return [
        text_block(f"Image: {name} ({mime_type}, {glob.size_text(len(shown))}{note})"),
        types.ImageContent(type="image", data=base64.b64encode(shown).decode(), mime_type=mime_type),
    ]


@TOOLS.tool("reads", "local")
def read_drawio(call: Call, path: str, start_char: int = 0) -> str:
    """Read a draw.io diagram's nodes and connections."""
    from sourcebook.core.files.drawings import describe_drawio

    return _window(describe_drawio(*_load(call, path), ReadOptions.of(call.settings)), start_char)


@TOOLS.tool("reads", "local")
def read_svg(call: Call, path: str, start_char: int = 0) -> str:
    """Read the text, titles and descriptions in an SVG drawing."""
    from sourcebook.core.files.drawings import describe_svg

    return _window(describe_svg(*_load(call, path), ReadOptions.of(call.settings)), start_char)


@TOOLS.tool("reads", "local", open_world=True)
def convert_to_markdown(call: Call, uri: str, start_char: int = 0) -> str:
    """Read a PDF, Word, Excel, PowerPoint, HTML or other document as Markdown. `uri` is a path, or a file:,
    http:, https: or data: URI."""
    from sourcebook.core.files.convert import to_markdown

    return _window(to_markdown(uri, call.settings, lambda path: _confine(call, path)), start_char)


def _confine(call: Call, path: str) -> Path:
    return call.roots.locate(path) if call.settings.reader_allow_outside else call.roots.confine(path)


def _load(call: Call, path: str) -> tuple[str, bytes]:
    return Path(path).name, read_file(_confine(call, path), call.settings)


def _row(cells: tuple[str, ...], width: int) -> str:
    return clipped(markdown_row(cells + ("",) * (width - len(cells))))


def _window(text: str, start: int) -> str:
    """Return as much text as fits from `start`, cut at the end of a line if possible."""
    if not 0 <= start < len(text):
        raise InvalidArgumentError(f"start_char must be from 0 to {len(text) - 1}.")
    end = start + len(opening(text[start:], MAX_RESULT_BYTES))
    if end >= len(text):
        return text[start:]
    end = text.rfind("\n", start, end) + 1 or end
    return (
        f"{text[start:end]}\n--- TRUNCATED: showing characters {start}-{end} of {len(text)}. "
        f"Call again with start_char={end}."
    )
