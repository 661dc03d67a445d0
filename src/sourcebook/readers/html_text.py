"""The text that a browser shows for an HTML element."""

from functools import lru_cache
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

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
    ["script", "style", "template", "title", "annotation", "annotation-xml", "rp", "iframe"]
)
# Links that site generators add beside headings and signatures.
_CONTROL_CLASSES = frozenset(["headerlink", "mw-editsection", "mw-cite-backlink", "viewcode-link", "linenos"])
_PERMALINK_SIGNS = frozenset({"¶", "#", "§", "🔗", "\u200b"})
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
    classes = _classes(element.get("class", ""))
    return not _CONTROL_CLASSES.isdisjoint(classes) or (tag == "sup" and "reference" in classes)


def stand_in(element: Element, before: str) -> str:
    """Return the text that an element adds ahead of its content, given the text `before` it."""
    tag = element.tag
    if tag == "img" and element.get("aria-hidden") != "true" and (alt := element.get("alt")):
        return f" {alt} "
    if tag == "sup" and before[-1:].isdigit() and (element.text or "").lstrip("-−+")[:1].isdigit():
        return "^"  # Without it, ten cubed reads as 103.
    return " " if tag in ("button", "label") else ""


def tidy(text: str) -> str:
    """Put a text on one line, with single spaces."""
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())


def text_of(element: Element) -> str:
    """Return all the text in an element, on one line."""
    return tidy(lines_of(element))


def lines_of(element: Element) -> str:
    """Return all the text in an element, with its spacing and line breaks."""
    parts = [""]
    _gather(element, parts)
    return "".join(parts)


def _gather(element: Element, parts: list[str]) -> None:
    if text := element.text:
        parts.append(text)
    for child in element:
        if not is_unseen(child):
            tag = child.tag
            is_block = tag in BLOCK_TAGS
            if tag == "br" or (is_block and not parts[-1].endswith("\n")):
                parts.append("\n")
            elif added := stand_in(child, parts[-1]):
                parts.append(added)
            _gather(child, parts)
            if is_block and not parts[-1].endswith("\n"):
                parts.append("\n")
        if tail := child.tail:
            parts.append(tail)
