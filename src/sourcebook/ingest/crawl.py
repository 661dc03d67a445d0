"""Preview a page's same-site links, then fetch exactly the pages that the preview showed."""

import hashlib
import hmac
import json
from collections.abc import Iterator
from contextlib import suppress

import httpx
from lxml import etree
from protego import Protego

from sourcebook.errors import FetchError, InvalidArgumentError, ScopeTokenError, SourcebookError
from sourcebook.ingest.addresses import parse_url, same_site, shown, with_credentials, without_user
from sourcebook.ingest.fetch import USER_AGENT, EmptyError, Fetched, Fetcher, StatusError
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.encoding import html_encoding
from sourcebook.records import LinkedPage, Problem, Progress, UrlPreview

MAX_LINK_TITLE = 120
TOKEN_LENGTH = 32

_HTML_KINDS = ("html", "htm", "xhtml")


class _SkippedError(Exception):
    """A linked page is outside what the crawl may fetch."""


def preview(fetcher: Fetcher, url: str, key: bytes, limit: int) -> UrlPreview:
    """Fetch one page and list its first `limit` same-site links, with the token that allows their crawl."""
    return _preview_of(fetcher.get(url), fetcher, url, key, limit)


def crawl(
    fetcher: Fetcher,
    url: str,
    scope_token: str | None,
    key: bytes,
    limit: int,
    progress: Progress | None = None,
) -> Iterator[Fetched | Problem]:
    """Yield the start page, and then one result for each previewed link.

    The call itself raises `ScopeTokenError` unless the token fits the links that the page has now.
    """
    if not scope_token:
        raise ScopeTokenError("A crawl needs the scope token of a preview. Preview the URL first.")
    start = fetcher.get(url)
    scope = _preview_of(start, fetcher, url, key, limit)
    if scope.scope_token is None:
        raise ScopeTokenError(f"{scope.url} is not an HTML page, so it has no links to crawl. Add it alone.")
    if not hmac.compare_digest(scope.scope_token.encode(), scope_token.strip().encode(errors="replace")):
        raise ScopeTokenError(
            f"The scope token does not fit the links that {scope.url} has now. Preview it again."
        )
    return _Crawl(fetcher, parse_url(url), start).pages(scope.linked_pages, progress)


def _preview_of(page: Fetched, fetcher: Fetcher, url: str, key: bytes, limit: int) -> UrlPreview:
    if limit < 1:
        raise InvalidArgumentError(f"The limit on linked pages must be 1 or more, not {limit}.")
    if page.kind not in _HTML_KINDS:
        message = "This is not an HTML page, so it has no linked pages. It can be added alone."
        return UrlPreview(page.url, None, page.content_type, [], False, None, message)
    text = decode(page.data, ReadOptions(encodings=fetcher.settings.encodings), html_encoding(page.data))
    root = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        root = etree.Element("html")
    links = [
        link for link in _links(root, httpx.URL(page.url)) if link.url != str(without_user(parse_url(url)))
    ]
    signed = json.dumps([page.url, sorted(link.url for link in links[:limit])])
    token = hmac.new(key, signed.encode(), hashlib.sha256).hexdigest()[:TOKEN_LENGTH]
    title = " ".join(root.findtext("head/title", "").split()) or None
    return UrlPreview(page.url, title, page.content_type, links[:limit], len(links) > limit, token)


def _links(root: etree._Element, page: httpx.URL) -> list[LinkedPage]:
    base = page
    if (stated := root.find(".//base[@href]")) is not None:
        with suppress(FetchError):
            base = parse_url(stated.get("href", ""), page)
    titles: dict[str, str] = {}
    for anchor in root.iterfind(".//a[@href]"):
        try:
            target = parse_url(anchor.get("href", ""), base)
        except FetchError:
            continue  # mailto:, javascript: and the like
        url = str(without_user(target))
        if same_site(target, page) and url != str(page) and not titles.get(url):
            titles[url] = " ".join("".join(anchor.itertext()).split())[:MAX_LINK_TITLE]
    return [LinkedPage(url, title or None) for url, title in titles.items()]


class _Crawl:
    def __init__(self, fetcher: Fetcher, asked: httpx.URL, start: Fetched) -> None:
        self._fetcher = fetcher
        self._start = start
        self._site = with_credentials(httpx.URL(start.url), asked)
        self._fetched = {start.url}
        self._robots: Protego | SourcebookError | None = None

    def pages(self, links: list[LinkedPage], progress: Progress | None) -> Iterator[Fetched | Problem]:
        yield self._start
        for done, link in enumerate(links, 2):
            yield self._page(link.url)
            if progress:
                progress("Fetching", done, len(links) + 1)

    def _page(self, url: str) -> Fetched | Problem:
        target = with_credentials(httpx.URL(url), self._site)
        try:
            self._check(target)
            page = self._fetcher.get(str(target), on_redirect=self._check)
        except _SkippedError as skipped:
            return Problem(shown(target), str(skipped))
        except SourcebookError as error:
            return Problem(shown(target), str(error), error.code)
        self._fetched.add(page.url)
        return page

    def _check(self, url: httpx.URL) -> None:
        if not same_site(url, self._site):
            raise _SkippedError(f"It redirects to another site, {shown(url)}. Add that URL to read it.")
        if str(without_user(url)) in self._fetched:
            raise _SkippedError(f"It is the same page as {shown(url)}, which this crawl has fetched.")
        if self._robots is None:
            self._robots = self._read_robots()
        if isinstance(self._robots, SourcebookError):
            raise _SkippedError(
                f"The site's robots.txt could not be read, so no link is followed: {self._robots}"
            )
        if not self._robots.can_fetch(str(without_user(url)), USER_AGENT):
            raise _SkippedError("The site's robots.txt disallows it. Add its URL alone to read it.")

    def _read_robots(self) -> Protego | SourcebookError:
        """Read robots.txt. By RFC 9309, a missing one allows everything and an unreachable one nothing."""
        try:
            data = self._fetcher.get(str(self._site.copy_with(raw_path=b"/robots.txt")), kind="txt").data
        except EmptyError:
            return Protego.parse("")
        except StatusError as error:
            return Protego.parse("") if httpx.codes.is_client_error(error.status) else error
        except SourcebookError as error:
            return error
        return Protego.parse(data.decode("utf-8-sig", errors="replace"))
