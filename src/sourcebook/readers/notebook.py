"""Jupyter notebooks: text, code and saved outputs, located by cell."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from sourcebook.errors import ReadError
from sourcebook.readers import html, markdown
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated

_Json = dict[str, Any]

_PICTURES = ("image/png", "image/jpeg")
_OUTPUT = "Output:"


def read(data: bytes, options: ReadOptions) -> Parsed:
    text = decode(data, options)
    blocks, unread, title = list[Block](), list[Unread](), ""
    try:
        for number, cell in enumerate(json.loads(text)["cells"] if text.strip() else (), 1):
            for part in _parts(cell, options):
                place = partial(_in_cell, number)
                blocks += (relocated(block, place) for block in part.blocks)
                unread += (gap for gap in part.unread if gap not in unread)
                title = title or part.title
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f" (line {error.lineno}: {error.msg})" if isinstance(error, json.JSONDecodeError) else ""
        raise ReadError(
            f"It is damaged, or not a notebook of format 4{cause}. Open it in Jupyter and save it again."
        ) from error
    return Parsed(blocks, title, unread=unread)


def _in_cell(number: int, _: Location) -> Location:
    return Location(cell=number)


def _parts(cell: _Json, options: ReadOptions) -> Iterator[Parsed]:
    source = _text(cell.get("source"))
    if cell["cell_type"] == "markdown":
        for name, bundle in (cell.get("attachments") or {}).items():
            source = source.replace(f"attachment:{name}", _picture_address(bundle))
        yield markdown.read(source.encode(), options)
        return
    yield _code(source)
    outputs = [_output(output, options) for output in cell.get("outputs") or ()]
    if any(output.blocks for output in outputs):
        yield Parsed([Block("paragraph", _OUTPUT)])
    yield from (replace(output, title="") for output in outputs)


def _output(output: _Json, options: ReadOptions) -> Parsed:
    """Read the richest form of an output that has content. A chart's plain form only names its class."""
    if "ename" in output:
        return _code(_text(f"{output['ename']}: {output.get('evalue', '')}"))
    bundle = output.get("data") or {"text/plain": output.get("text")}
    if "text/markdown" in bundle:
        return markdown.read(_text(bundle["text/markdown"]).encode(), options)
    if (page := html.blocks_of(_text(bundle.get("text/html")), options)).blocks:
        return page
    if address := _picture_address(bundle):
        return html.blocks_of(f'<img src="{address}">', options)
    return _code(_text(bundle.get("text/plain")))


def _picture_address(bundle: _Json) -> str:
    kind = next(filter(bundle.__contains__, _PICTURES), None)
    return f"data:{kind};base64,{''.join(_text(bundle[kind]).split())}" if kind else ""


def _text(stored: str | list[str] | None) -> str:
    """Join stored lines. Of a line that a progress bar rewrote, only the last state is left."""
    lines = "".join(stored or "").encode(errors="replace").decode().split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def _code(text: str) -> Parsed:
    text = without_controls(text).strip("\n").rstrip()
    return Parsed([Block("code", text)] if text else [])
