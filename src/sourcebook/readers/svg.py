"""SVG drawings: their text, titles and descriptions, or the draw.io diagram they were exported from."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote_to_bytes

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers import drawio
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import RESAVE, parse_xml
from sourcebook.readers.glyphs import Font, formatted, position_of
from sourcebook.readers.html_text import text_of, tidy
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread
from sourcebook.text.marks import hidden

_NOT_SHOWN = ("style", "script", "metadata")
_NOTES = ("title", "desc")
_NO_TEXT = "Any words in this drawing are outlines or pictures. Export it as PNG to read it by OCR."


def read(data: bytes, options: ReadOptions) -> Parsed:
    root = parse_xml(data, options)
    if _tag(root) != "svg":
        raise ReadError(f"It is XML, but not an SVG drawing. {RESAVE}")
    title = tidy(root.findtext("{*}title", ""))
    if (source := _embedded_diagram(root)) and (diagram := drawio.read(source, options)).blocks:
        notes = [block for child in root if _tag(child) in _NOTES for block in _blocks(child)]
        return replace(diagram, blocks=notes + diagram.blocks, title=title)
    has_text = next(root.iter("{*}text", "{*}foreignObject", "{*}flowRoot"), None) is not None
    has_drawing = next(root.iter("{*}path", "{*}image"), None) is not None
    return Parsed(
        list(_blocks(root)), title, unread=[Unread(_NO_TEXT)] if has_drawing and not has_text else []
    )


def _tag(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _embedded_diagram(root: etree._Element) -> bytes | None:
    """Return the draw.io source in `content`, which may be XML, percent-encoded or base64."""
    content = root.get("content", "").strip()
    if content.startswith("<"):
        source = content.encode()
    elif content.startswith("%"):
        source = unquote_to_bytes(content)
    else:
        try:
            source = base64.b64decode(content)
        except ValueError:
            return None
    return source if b"<mxfile" in source or b"<mxGraphModel" in source else None


def _blocks(element: etree._Element) -> Iterator[Block]:
    tag = _tag(element)
    if tag in ("text", "flowRoot", "foreignObject", *_NOTES):
        text = _html_text(element) if tag == "foreignObject" else tidy(formatted(_drawn_text(element)))
        if text:
            text = hidden(text) if _is_hidden(element) else text
            yield Block(
                "paragraph", text, location=Location(line=element.sourceline, anchor=element.get("id"))
            )
    elif tag == "switch":
        # The children are versions of one thing, the fullest first.
        yield from next(filter(None, (list(_blocks(child)) for child in element)), [])
    elif tag not in _NOT_SHOWN:
        for child in element:
            yield from _blocks(child)


def _html_text(element: etree._Element) -> str:
    for child in element.iterdescendants():
        child.tag = _tag(child)
    return text_of(element)


def _drawn_text(element: etree._Element) -> Iterator[tuple[str, Font]]:
    """Yield a text's runs. A span with its own position starts a new line; others continue the word."""
    font = _font(element)
    yield element.text or "", font
    baseline = element.get("y")
    for child in element:
        moved = child.get("y", baseline) != baseline or ("x" in child.attrib and "y" not in child.attrib)
        baseline = child.get("y", baseline)
        yield " " * (moved or _tag(child) in ("flowPara", *_NOTES)), font
        yield from _drawn_text(child)
        yield " " * (_tag(child) in _NOTES) + (child.tail or ""), font


def _stated(element: etree._Element, name: str) -> list[str]:
    """Return the values that an element and those around it give a property, the nearest first."""
    found = []
    for holder in (element, *element.iterancestors()):
        style = (rule.partition(":") for rule in holder.get("style", "").split(";"))
        found += [value.strip() for key, _, value in style if key.strip() == name] or [holder.get(name, "")]
    return list(filter(None, found))


def _font(element: etree._Element) -> Font:
    lines = _stated(element, "text-decoration") + _stated(element, "text-decoration-line")
    shift = next(iter(_stated(element, "baseline-shift")), "baseline")
    is_level = shift == "baseline" or not shift.strip("0.%empx")
    position = position_of(0 if is_level else -1 if shift.startswith(("sub", "-")) else 1)
    return Font(next(iter(_stated(element, "font-family")), ""), "line-through" in " ".join(lines), position)


def _is_hidden(element: etree._Element) -> bool:
    return "none" in _stated(element, "display") or _stated(element, "visibility")[:1] == ["hidden"]
