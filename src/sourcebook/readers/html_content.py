"""Separates a page's own content from site navigation and tables of contents."""

import re

from lxml import etree

from sourcebook.readers.html_text import OUTSIDE_LINK, Element, classes_of

MIN_CONTENTS_LINKS = 3
# Shares of an element's letters that lie inside links.
LINKS_ONLY = 0.9
MOSTLY_LINKS = 0.5
SOME_LINKS = 0.25
# Unlinked letters that make something outside the main element worth keeping: about one sentence.
MIN_PROSE_LETTERS = 60

_NAVIGATION_ROLES = frozenset({"navigation", "search", "menu", "menubar"})
_PAGER_NAMES = frozenset({"navheader", "navfooter"})
_FRAME_NAMES = frozenset(
    [
        "nav",
        "navbar",
        "navigation",
        "menu",
        "sidebar",
        "breadcrumb",
        "breadcrumbs",
        "header",
        "footer",
        "banner",
        "contentinfo",
        "navbox",
        "catlinks",
        "skip-link",
        "mw-jump-link",
        "mw-portlet",
    ]
)
_CONTENTS_NAMES = frozenset(
    [
        "toc",
        "toctree-wrapper",
        "contents",
        "table-of-contents",
        "index",
        "indextable",
        "genindex-jumpbox",
        "list-of-tables",
        "list-of-figures",
        "list-of-examples",
    ]
)
_LETTER = re.compile(r"[^\W\d_]")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_MAIN = etree.XPath("/descendant::main | /descendant::*/@role[. = 'main']/..")
_HOLDS_CONTENT = etree.XPath("boolean(descendant-or-self::*[self::main or self::article or @role='main'])")
_CONTAINERS = ("nav", "header", "footer", "aside", "div", "ul", "table", "form", "section", "a")


def remove_navigation(root: Element) -> None:
    """Empty the menus, pagers and link bars, and all but prose outside the main element."""
    etree.strip_elements(root, "script", "style", with_tail=False)
    for element in list(root.iter(*_CONTAINERS)):
        if _is_furniture(element):
            element.clear(keep_tail=True)
    mains = {main for main in _MAIN(root) if any(map(_LETTER.search, main.itertext()))}
    around = {ancestor for main in mains for ancestor in main.iterancestors()}
    for parent in around:
        if any(outer in mains for outer in (parent, *parent.iterancestors())):
            continue
        for child in parent:
            if child not in around and child not in mains and child.tag != "head" and not _is_prose(child):
                child.clear(keep_tail=True)


def _names(element: Element) -> set[str]:
    return {str(element.tag), element.get("id", "").lower(), element.get("role", ""), *classes_of(element)}


def _letters(element: Element) -> int:
    return len(_NOT_LETTERS.sub("", etree.tostring(element, method="text", encoding=str, with_tail=False)))


def _links(element: Element) -> list[Element]:
    return [link for link in element.iter("a") if "href" in link.attrib]


def linked_share(element: Element, links: list[Element] | None = None) -> float:
    """Return the share of an element's letters that lie inside `links`, or inside any link."""
    return sum(map(_letters, _links(element) if links is None else links)) / max(_letters(element), 1)


def _is_furniture(element: Element) -> bool:
    names = _names(element)
    if not _PAGER_NAMES.isdisjoint(names):
        return True
    if not _CONTENTS_NAMES.isdisjoint(names):
        return False
    declared = element.tag == "nav" or element.get("role") in _NAVIGATION_ROLES
    if not declared and _FRAME_NAMES.isdisjoint(names):
        return False
    # An unclosed menu can hold the whole page, and a header often holds the page's title.
    if _HOLDS_CONTENT(element) or element.find(".//h1") is not None:
        return False
    share = linked_share(element)
    if declared:
        return share >= SOME_LINKS or _letters(element) < MIN_PROSE_LETTERS
    return share >= MOSTLY_LINKS


def _is_prose(element: Element) -> bool:
    if _HOLDS_CONTENT(element) or next(element.iter("h1"), None) is not None:
        return True
    if not _names(element).isdisjoint({"footer", "contentinfo", "dialog"}):
        return False
    linked = sum(map(_letters, _links(element)))
    unlinked = _letters(element) - linked
    if unlinked <= linked:
        return False
    return unlinked >= MIN_PROSE_LETTERS or next(element.iter("p", "table", "pre", "h2"), None) is not None


def is_contents(element: Element) -> bool:
    """Return whether an element is a table of contents or an index: links to other parts of the same work."""
    named = element.tag == "nav" or not _CONTENTS_NAMES.isdisjoint(_names(element))
    if element.tag == "table" and not named:
        return _is_contents_table(element)
    if not named and element.tag not in ("ul", "ol", "dl"):
        return False
    links = [link for link in _links(element) if not OUTSIDE_LINK.match(link.get("href", ""))]
    if len(links) < (1 if named else MIN_CONTENTS_LINKS):
        return False
    needed = SOME_LINKS if element.tag == "nav" else MOSTLY_LINKS if named else LINKS_ONLY
    return linked_share(element, links) >= needed


def _is_contents_table(table: Element) -> bool:
    links = [link for link in _links(table) if link.get("href", "").startswith("#")]
    if len(links) < MIN_CONTENTS_LINKS or table.find(".//th") is not None:
        return False
    return linked_share(table, links) >= LINKS_ONLY
