"""Where an HTML page leads: its links, and the redirect that it may be."""

import re
from contextlib import suppress

import httpx
from lxml import etree

from sourcebook.errors import FetchError
from sourcebook.ingest.addresses import parse_url, same_site, without_user
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.encoding import html_encoding
from sourcebook.records import LinkedPage
from sourcebook.settings import Settings

HTML_KINDS = ("html", "htm", "xhtml")
MAX_LINK_TITLE = 120
MAX_REDIRECT_SECONDS = 10
"""A page that stays longer than this is meant to be read."""

_MAY_REFRESH = re.compile(rb"http-equiv\W{1,9}refresh", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*[\s;,]+(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def parse_page(data: bytes, settings: Settings) -> etree._Element:
    text = decode(data, ReadOptions(encodings=settings.encodings), html_encoding(data))
    root = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    return etree.Element("html") if root is None else root


def links_of(root: etree._Element, page: httpx.URL, *, with_nofollow: bool = True) -> list[LinkedPage]:
    """Return the other pages of its site that a page links to, in order.

    Sites mark as `nofollow` the links to a page's source, history or editor, which repeat its text.
    """
    base = page
    if (stated := root.find(".//base[@href]")) is not None:
        with suppress(FetchError):
            base = parse_url(stated.get("href", ""), page)
    titles: dict[str, str] = {}
    for anchor in root.iterfind(".//a[@href]"):
        if not with_nofollow and "nofollow" in anchor.get("rel", "").lower().split():
            continue
        try:
            target = parse_url(anchor.get("href", ""), base)
        except FetchError:
            continue  # mailto:, javascript: and the like
        url = str(without_user(target))
        if same_site(target, page) and url != str(page) and not titles.get(url):
            titles[url] = " ".join("".join(anchor.itertext()).split())[:MAX_LINK_TITLE]
    return [LinkedPage(url, title or None) for url, title in titles.items()]


def refresh_target(data: bytes, page: httpx.URL, settings: Settings) -> httpx.URL | None:
    """Return where a `<meta http-equiv="refresh">` sends a browser at once, if to another page."""
    if not _MAY_REFRESH.search(data):
        return None
    for meta in parse_page(data, settings).iter("meta"):
        applies = meta.get("http-equiv", "").lower() == "refresh" and not list(meta.iterancestors("noscript"))
        if (
            applies
            and (found := _REFRESH.match(meta.get("content", "")))
            and int(found[1]) <= MAX_REDIRECT_SECONDS
        ):
            with suppress(FetchError):
                return target if (target := parse_url(found[2], page)) != page else None
    return None
