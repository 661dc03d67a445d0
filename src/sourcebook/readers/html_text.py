"""The text that a browser shows for an HTML element."""

import re
from functools import lru_cache
from typing import TypeAlias

from lxml import etree

from sourcebook.text.inline import code, link
from sourcebook.text.marks import by_sentence, hidden, lowered, raised, struck

Element: TypeAlias = etree._Element

FORMAT = "data-sourcebook-format"
"""The attribute that lists an element's formatting: `struck`, `hidden`, `raised`, `lowered` or `unseen`."""
LABEL = "data-sourcebook-label"
"""The attribute with the name of a tab's panel."""

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCK_TAGS = frozenset(HEADINGS).union(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "body",
        "caption",
        "center",
        "dd",
        "details",
        "dialog",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "header",
        "hgroup",
        "hr",
        "html",
        "legend",
        "li",
        "main",
        "menu",
        "nav",
        "ol",
        "option",
        "p",
        "pre",
        "section",
        "summary",
        "table",
        "tbody",
        "td",
        "text",
        "textarea",
        "tfoot",
        "th",
        "thead",
        "tr",
        "ul",
    ]
)
_UNSEEN_TAGS = frozenset(
    ["script", "style", "template", "title", "annotation", "annotation-xml", "rp", "rt", "rtc", "iframe"]
)
# Links that site generators add beside headings and signatures.
_CONTROL_CLASSES = frozenset(["headerlink", "mw-editsection", "mw-cite-backlink", "viewcode-link", "linenos"])
_PERMALINK_SIGNS = frozenset({"¶", "#", "§", "🔗", "\u200b"})
_CODE_TAGS = frozenset({"code", "kbd", "samp", "tt"})
# What documentation generators call a reference to another part of the same work.
_CROSS_REFERENCES = frozenset({"xref", "link", "internal", "indexterm", "footnote"})
OUTSIDE_LINK = re.compile(r"\s*(?:[a-z][a-z0-9+.-]*:|//)", re.IGNORECASE)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SPACE = re.compile(r"\s+")
_INVISIBLE = str.maketrans("", "", "\u00ad\u200b\ufeff")


def classes_of(element: Element) -> frozenset[str]:
    return _classes(element.get("class", ""))


@lru_cache(maxsize=1024)
def _classes(attribute: str) -> frozenset[str]:
    return frozenset(attribute.lower().split())


def is_unseen(element: Element) -> bool:
    """Return whether an element adds nothing to the text. Collapsed and hidden panels do add to it."""
    tag = element.tag
    if tag in _UNSEEN_TAGS or (tag == "a" and element.text in _PERMALINK_SIGNS and not len(element)):
        return True
    if "unseen" in element.get(FORMAT, ""):
        return True
    classes = _classes(element.get("class", ""))
    return not _CONTROL_CLASSES.isdisjoint(classes) or (tag == "sup" and "reference" in classes)


def stand_in(element: Element) -> str:
    """Return the text that an element adds ahead of its content."""
    tag = element.tag
    if tag == "img" and element.get("aria-hidden") != "true" and (alt := element.get("alt")):
        return f" {alt} "
    if tag == "input" and element.get("type") == "checkbox" and "disabled" in element.attrib:
        return "[x] " if "checked" in element.attrib else "[ ] "
    if tag == "li" and "checked" in classes_of(element):  # A finished task in Confluence.
        return "[x] "
    return " " if tag in ("button", "label") else ""


def formatted(element: Element, text: str, before: str = "", outer: str = "") -> str:
    """Return an element's text with the marks for its formatting.

    Args:
        element: The element.
        text: Its text.
        before: The text that it follows.
        outer: The formatting that is marked around it anyway.
    """
    names = element.get(FORMAT, "")
    if "raised" in names and not text.startswith("["):
        text = raised(text)
    elif "lowered" in names:
        text = lowered(text, before)
    if "struck" in names and "struck" not in outer:
        text = struck(_SPACE.sub(" ", text))
    is_hidden = "hidden" in names and "hidden" not in outer
    return by_sentence(hidden, text) if is_hidden else text


def linked(element: Element, text: str) -> str:
    """Return an element's text, written as a link or as inline code if the element is one."""
    if element.tag in _CODE_TAGS and next(element.iterancestors(*_CODE_TAGS), None) is None:
        # A link inside code is written around it.
        inner = next(element.iter("a"), None)
        return code(text) if inner is None else link(code(text), _address(inner, text))
    if element.tag == "a" and next(element.iterancestors(*_CODE_TAGS), None) is None:
        return link(text, _address(element, text))
    return text


def _address(anchor: Element, words: str) -> str:
    """Return a link's address, unless it only leads to a picture or to the page that its words name."""
    address = anchor.get("href", "")
    if not any(text.strip() for text in anchor.itertext()):
        return ""
    if OUTSIDE_LINK.match(address):
        return address
    page = _NOT_ALPHANUMERIC.sub(
        "", address.partition("#")[0].rpartition("/")[2].removesuffix(".html")
    ).lower()
    is_named = page and _NOT_ALPHANUMERIC.sub("", words).lower().startswith(page)
    return "" if is_named or not _CROSS_REFERENCES.isdisjoint(classes_of(anchor)) else address


def tidy(text: str) -> str:
    """Put a text on one line, with single spaces."""
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())


def text_of(element: Element) -> str:
    """Return all the visible text in an element, on one line."""
    return formatted(element, tidy(lines_of(element)))


def marked_text_of(element: Element) -> str:
    """Return all the text in an element on one line, with its links and inline code marked."""
    parts = [""]
    _gather(element, parts, with_links=True)
    return formatted(element, tidy("".join(parts)))


def lines_of(element: Element) -> str:
    """Return all the text in an element, with its spacing and line breaks."""
    parts = [""]
    _gather(element, parts, with_links=False)
    return "".join(parts)


def _gather(element: Element, parts: list[str], *, with_links: bool) -> None:
    if text := element.text:
        parts.append(text)
    for child in element:
        if not is_unseen(child):
            tag = child.tag
            is_block = tag in BLOCK_TAGS
            if tag == "br" or (is_block and not parts[-1].endswith("\n")):
                parts.append("\n")
            if added := stand_in(child):
                parts.append(added)
            first = len(parts)
            _gather(child, parts, with_links=with_links)
            if parts[first:] and (with_links or FORMAT in child.attrib):
                inner = "".join(parts[first:])
                inner = linked(child, inner) if with_links else inner
                parts[first:] = [formatted(child, inner, parts[first - 1], element.get(FORMAT, ""))]
            if is_block and not parts[-1].endswith("\n"):
                parts.append("\n")
        if tail := child.tail:
            parts.append(tail)
