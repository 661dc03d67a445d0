"""HTML pages, and the HTML inside other formats."""

import re

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.encoding import html_encoding
from sourcebook.readers.html_article import keep_article
from sourcebook.readers.html_content import remove_navigation
from sourcebook.readers.html_pictures import Load, with_pictures
from sourcebook.readers.html_styles import apply_styles
from sourcebook.readers.html_text import Element, marked_text_of, text_of
from sourcebook.readers.html_walker import LAST_KNOWN_LINE, Walker
from sourcebook.readers.nesting import too_deep
from sourcebook.text.blocks import Block, Parsed, Unread

# libxml2 stops reading, without an error, a little below this depth.
PARSER_MAX_DEPTH = 2000

# Browsers show what follows these end tags; libxml2 may drop it.
_DOCUMENT_END = re.compile(r"</(?:body|html)[ \t]*>", re.IGNORECASE)
# XHTML may close these in the start tag, which an HTML parser takes as running to the end of the file.
_EMPTY_RAW_TEXT = re.compile(r"<(script|style|title|textarea|iframe)\b[^<>]*/>", re.IGNORECASE)
_BUILT_BY_SCRIPTS = Unread("The page has no text until its scripts run. Save it from a browser and add that.")


def read(data: bytes, options: ReadOptions) -> Parsed:
    return read_page(decode(data, options, html_encoding(data)), options)


def read_page(text: str, options: ReadOptions, load: Load | None = None) -> Parsed:
    """Read a page without the site's navigation. A page that is all navigation is read whole."""
    root = _parse(text, options, load)
    if root is None:
        return Parsed([])
    scripted = root.find(".//script") is not None
    remove_navigation(root)
    keep_article(root, text)
    parsed = _walk(root, options, load)
    if not parsed.blocks:
        parsed = blocks_of(text, options, load)
    if parsed.blocks:
        return parsed
    blocks = [Block("paragraph", parsed.title)] if parsed.title else []
    return Parsed(blocks, parsed.title, unread=[_BUILT_BY_SCRIPTS] if scripted else parsed.unread)


def blocks_of(text: str, options: ReadOptions, load: Load | None = None) -> Parsed:
    """Return all the visible text of a document or fragment, with lines counted from its start."""
    root = _parse(text, options, load)
    return Parsed([]) if root is None else _walk(root, options, load)


def inline_text(markup: str, options: ReadOptions) -> str:
    """Return the text of a fragment on one line, with its marks."""
    root = _parse(f"<div>{markup}", options)
    return "" if root is None else marked_text_of(root)


def generated_blocks(markup: str, options: ReadOptions) -> Parsed:
    """Read HTML that was made from another format. `data-line` gives an element's line in that source."""
    root = _parse(markup, options)
    if root is None:
        return Parsed([])
    line = 1
    for element in root.iter():
        stated = element.get("data-line", "")
        line = min(int(stated[:9]), LAST_KNOWN_LINE) if stated.isdecimal() else line
        element.sourceline = line  # type: ignore[misc]  # The stubs call it read-only.
    return _walk(root, options)


def _parse(text: str, options: ReadOptions, load: Load | None = None) -> Element | None:
    text = _EMPTY_RAW_TEXT.sub(lambda tag: "\n" * tag[0].count("\n"), _DOCUMENT_END.sub("", text))
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root: Element | None = etree.fromstring(text.encode(errors="replace") or b" ", parser)
    except etree.XMLSyntaxError as error:
        raise ReadError(f"The HTML cannot be parsed ({error}). Save it again from a browser.") from error
    if root is not None and root.xpath(f"boolean({'/*' * (min(options.max_nesting, PARSER_MAX_DEPTH) + 1)})"):
        raise too_deep(options)
    if root is not None:
        apply_styles(root, load)
    return root


def _walk(root: Element, options: ReadOptions, load: Load | None = None) -> Parsed:
    walker = Walker(root)
    try:
        blocks = walker.blocks()
    except RecursionError:
        raise too_deep(options, raisable=False) from None
    stated = next((title for title in root.iter("title") if not title.xpath("ancestor::svg")), None)
    title = " ".join((stated.text or "").split()) if stated is not None else ""
    heading = next(root.iter("h1"), None)
    parsed = Parsed(blocks, title or (text_of(heading) if heading is not None else ""))
    return with_pictures(parsed, walker.pictures, options, load)
