"""Reads the lists that a site keeps of its pages: llms.txt and sitemaps."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import httpx
from lxml import etree

from sourcebook.errors import FetchError, SourcebookError
from sourcebook.ingest.addresses import UnavailableError, parse_url, shown, with_credentials
from sourcebook.ingest.fetch import Fetched, Fetcher
from sourcebook.ingest.robots import Robots
from sourcebook.records import Problem
from sourcebook.text.inline import links_in

MAX_SITEMAPS = 1000
MAX_SITEMAP_BYTES = 50 * 2**20
"""Unpacked, as the protocol has it."""

_GZIP = b"\x1f\x8b"
_IS_PAGE = re.compile(rb"\W*<(!doctype html|html)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class SiteLists:
    """Each method yields the URLs of one list after another, the one nearest to `folder` first."""

    fetcher: Fetcher
    robots: Robots
    start: httpx.URL
    folder: str
    failed: list[Problem]
    """Gains the parts of a sitemap that could not be read."""

    def llms_txt(self) -> Iterator[list[httpx.URL]]:
        for file in filter(None, map(self._if_present, self._nearby("llms.txt"))):
            text = file.data.decode("utf-8-sig", errors="replace")
            yield _urls((link.address for link in links_in(text)), file)

    def sitemap(self) -> Iterator[list[httpx.URL]]:
        *inner, top = self._nearby("sitemap.xml")
        stated = _urls(iter(self.robots.sitemaps()), None)
        for candidates in (*([url] for url in inner), stated, [top]):
            yield self._pages_in(list(filter(None, map(self._if_present, candidates))))

    def _pages_in(self, files: list[Fetched]) -> list[httpx.URL]:
        """Return the pages of these sitemaps, and of those that an index among them names."""
        pages: list[httpx.URL] = []
        waiting: list[httpx.URL] = []
        for file in files:
            _sort_entries(file, pages, waiting)
        for number, url in enumerate(waiting):
            try:
                if number == MAX_SITEMAPS:
                    raise FetchError(f"The site has over {MAX_SITEMAPS:,} sitemaps. Add a deeper path.")
                _sort_entries(self._get(url), pages, waiting)
            except SourcebookError as error:
                self.failed.append(Problem(shown(url), str(error), FetchError.code))
                if number == MAX_SITEMAPS or isinstance(error, UnavailableError):
                    break
        return pages

    def _nearby(self, name: str) -> list[httpx.URL]:
        ends = [slash.end() for slash in re.finditer("/", self.folder)]
        return [self.start.copy_with(path=self.folder[:end] + name, query=None) for end in reversed(ends)]

    def _get(self, url: httpx.URL) -> Fetched:
        return self.fetcher.get(str(with_credentials(url, self.start)), kind="bin")

    def _if_present(self, url: httpx.URL) -> Fetched | None:
        """Fetch a list that may not exist. Many sites answer every unknown path with a page, or with 403."""
        try:
            file = self._get(url)
        except UnavailableError:
            raise
        except FetchError:
            return None
        return None if _IS_PAGE.match(file.data) or file.content_type == "text/html" else file


def _sort_entries(file: Fetched, pages: list[httpx.URL], sitemaps: list[httpx.URL]) -> None:
    data = file.data
    try:
        if data.startswith(_GZIP):
            data = zlib.decompressobj(wbits=31).decompress(data, MAX_SITEMAP_BYTES)
        root = etree.fromstring(data.strip(), etree.XMLParser(resolve_entities=False, no_network=True))
        if (kind := etree.QName(root).localname) not in ("urlset", "sitemapindex"):
            raise ValueError(kind)
    except (zlib.error, etree.XMLSyntaxError, ValueError):
        raise FetchError(
            f"The sitemap {shown(httpx.URL(file.url))} is damaged, cut short or over 50 MB. Try again later."
        ) from None
    urls = _urls((entry.text or "" for entry in root.iterfind("{*}*/{*}loc")), file)
    if kind == "urlset":
        pages += urls
    else:
        known = set(sitemaps)
        sitemaps += (url for url in urls if url not in known)


def _urls(texts: Iterator[str], file: Fetched | None) -> list[httpx.URL]:
    base, urls = httpx.URL(file.url) if file else None, []
    for text in texts:
        with suppress(FetchError):  # mailto: and the like
            urls.append(parse_url(text, base))
    return urls
