"""Cuts a news or blog page down to its article, without teasers, galleries, comments and notices.

Trafilatura only says which text is the article. The page's own tree is then pruned, so that lines and anchors
stay, and so do the article's tables, lists and notes, which trafilatura may leave out.
"""

import re
import warnings
from collections import Counter

from lxml import etree

from sourcebook.readers.html_content import MOSTLY_LINKS, linked_share
from sourcebook.readers.html_text import BLOCK_TAGS, HEADINGS, Element

MIN_MATCHED_LETTERS = 20
"""A shorter text may occur in the article by chance."""
BODY_SHARE = 0.8
"""The article's body is the innermost container that holds this share of its text."""
ARTICLE_CHARS = range(250, 200_000)
"""A shorter text is the lead-in of an index, and a longer one is a book."""

# Apart, each of these starts with a literal, which is many times faster to search for.
_PUBLISHED = (
    r""""@type"\s*:\s*\[?\s*"(?:\w*NewsArticle|Article|BlogPosting)\b""",
    r"schema\.org/(?:\w*NewsArticle|Article|BlogPosting)\b",
    r"article:published",
    r"single-(?:post|format-)",  # WordPress tells a post from a page by these classes.
    r"""itemprop=["']?articleBody""",
    r"entry\b(?:(?<=\bhentry)|(?<=\bh-entry))",
)
# Help centres and site builders give this Open Graph type to every page.
_CALLED_ARTICLE = re.compile(r"""content=["']?article["'\s>]""")
_ALL_CONTENT = re.compile(
    r"""(?:"@type"\s*:\s*\[?\s*"|schema\.org/)"""
    r"(?:TechArticle|APIReference|FAQPage|QAPage|DiscussionForumPosting)\b"
)
_DOCUMENTATION = etree.XPath(
    "boolean(//pre | //*[@role = 'tabpanel' or contains(@class, 'admonition') or @class = 'headerlink']"
    " | //meta[@name = 'generator'][re:test(@content, 'sphinx|docutils|mkdocs|docusaurus|docbook|antora"
    "|gitbook|starlight|vitepress|vuepress|wiki|discourse', 'i')])",
    namespaces={"re": "http://exslt.org/regular-expressions"},
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_TEXTS = etree.XPath(f"//body//text()[string-length() >= {MIN_MATCHED_LETTERS}]")
_CONTAINERS = ("html", "body", "main", "article", "div")
_STRUCTURED = ("table", "dl", "details", "ol")
_STRUCTURE = etree.XPath(" | ".join(f"descendant-or-self::{tag}" for tag in _STRUCTURED))
_ANSWERS = etree.XPath("descendant-or-self::details[summary][not(.//a | .//form)]")
_INSERTS = etree.XPath(
    "descendant-or-self::*[self::img or self::video or self::figure or self::form or self::aside[.//a]]"
)


def keep_article(root: Element, source: str) -> None:
    """Empty what surrounds the article, if the page says that it is one. `source` is the page's HTML.

    Documentation, questions with answers and discussions are left whole, as are pages that show code
    and pages that are mostly links. If nothing shows that it is a post, its title's container stays whole.
    """
    is_published = any(re.search(sign, source) for sign in _PUBLISHED)
    if (
        not (is_published or _CALLED_ARTICLE.search(source))
        or _ALL_CONTENT.search(source)
        or _DOCUMENTATION(root)
    ):
        return
    with warnings.catch_warnings(action="ignore"):  # Its downloader, which is not used, asks for PySocks.
        import trafilatura

    text = trafilatura.extract(source, fast=True, include_comments=False) or ""
    article = _Article(root, text) if len(text) in ARTICLE_CHARS else None
    if article and article.held and not _is_links(article.body):
        if is_published:
            article.prune(root, in_body=article.body is root)
        else:
            article.clear_around()


class _Article:
    """Where an article's text lies in its page."""

    def __init__(self, root: Element, text: str) -> None:
        self._letters = _NOT_LETTERS.sub("", text)
        self.held: Counter[Element] = Counter()
        """How many of the article's letters each element holds."""
        for piece in _TEXTS(root):
            letters = _NOT_LETTERS.sub("", piece)
            if len(letters) >= MIN_MATCHED_LETTERS and letters in self._letters:
                beside = piece.getparent()
                for element in (*[beside] * piece.is_text, *beside.iterancestors()):
                    self.held[element] += len(letters)
        most = [one for one, count in self.held.items() if count >= BODY_SHARE * self.held[root]]
        containers = (one for one in most if one.tag in _CONTAINERS)
        self.body = max(containers, key=lambda one: len(list(one.iterancestors())), default=root)
        titles = self.body.xpath("(.//h1)[1]") or self.body.xpath("preceding::h1[1]")
        self._titled = {element for title in titles for element in (title, *title.iterancestors())}

    def clear_around(self) -> None:
        """Empty only what lies outside the element that holds both the title and the body."""
        holders = [self.body, *self.body.iterancestors()]
        whole = next((one for one in holders if one in self._titled), holders[-1])
        for parent in whole.iterancestors():
            for other in parent:
                if (
                    other not in holders
                    and other not in self.held
                    and not self._belongs(other, parent, in_body=False)
                ):
                    other.clear(keep_tail=True)

    def prune(self, element: Element, *, in_body: bool) -> None:
        for child in element:
            if self._is_body(child):
                self.prune(child, in_body=True)
            elif child in self._titled or (child in self.held and (in_body or not self._is_teaser(child))):
                if child.tag not in ("p", *_STRUCTURED, *HEADINGS):
                    self.prune(child, in_body=in_body)
            elif not self._belongs(child, element, in_body=in_body):
                child.clear(keep_tail=True)

    def _is_body(self, element: Element) -> bool:
        """Return whether an element is the body, or another section like it."""
        is_beside = element.getparent() is self.body.getparent() and "class" in element.attrib
        return element is self.body or (is_beside and element.get("class") == self.body.get("class"))

    def _is_teaser(self, element: Element) -> bool:
        is_apart = element not in self.body.iterancestors()
        return is_apart and element.tag in BLOCK_TAGS and _is_links(element)

    def _belongs(self, child: Element, parent: Element, *, in_body: bool) -> bool:
        """Return whether an element is part of the article, though it has none of its longer texts."""
        is_in_sentence = child.tag not in BLOCK_TAGS and (child.tail or parent.text or "").strip()
        if child.tag == "head" or is_in_sentence:
            return True
        letters = _NOT_LETTERS.sub("", "".join(map(str, child.itertext())))
        is_listed = bool(letters) and letters in self._letters
        if _is_links(child):
            return in_body and is_listed
        if is_listed or _ANSWERS(child):
            return True
        return in_body and bool(_STRUCTURE(child) or not _INSERTS(child))


def _is_links(element: Element) -> bool:
    """Return whether an element is mostly links to other pages. A question may link to its own answer."""
    links = [link for link in element.iter("a") if not link.get("href", "#").startswith("#")]
    return linked_share(element, links) >= MOSTLY_LINKS
