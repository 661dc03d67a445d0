"""Every page under a URL's path, found by the site's llms.txt, or else its sitemap, or else its links."""

import re
from collections.abc import Iterable

import httpx

from sourcebook.errors import FetchError
from sourcebook.ingest import site_lists
from sourcebook.ingest.addresses import needs_credentials, parse_url, same_site, shown, without_user
from sourcebook.ingest.connectors.followed import Followed
from sourcebook.ingest.connectors.pages import Pages
from sourcebook.ingest.connectors.protocol import Listing
from sourcebook.ingest.fetch import Fetched, Fetcher
from sourcebook.ingest.items import IngestItem
from sourcebook.ingest.page_links import HTML_KINDS, links_of, parse_page
from sourcebook.records import Problem

BY_LINKS = "links"
_PAGE_NAME = re.compile(r"[^/]*\.(x?html?|php|aspx?|jsp|md|txt|xml)$", re.IGNORECASE)
_INDEX = re.compile(r"(?<=/)index\.html?$")


def folder_of(url: httpx.URL) -> str:
    """Return the path that a site's pages start with. A URL that names a page stands for its folder."""
    return _PAGE_NAME.sub("", url.path).rstrip("/") + "/"


def lies_under(url: httpx.URL, start: httpx.URL) -> bool:
    return same_site(url, start) and f"{url.path}/".startswith(folder_of(start)) and "/../" not in url.path


class Site(Pages):
    def __init__(self, followed: Followed, fetcher: Fetcher, start: httpx.URL) -> None:
        super().__init__(followed, fetcher, start)
        self.found_by = BY_LINKS
        self.is_truncated = False
        self._listed: set[str] = set()

    def list(self) -> Listing:
        remote, failed = self.followed.remote, self.listing.failed
        lists = site_lists.SiteLists(self.fetcher, self.robots, self.start, folder_of(self.start), failed)
        for name, read in (("llms.txt", lists.llms_txt), ("sitemap", lists.sitemap)):
            for urls in read():
                self._extend(urls)
                if self.listing.items:
                    self.found_by = name
                    break
            if self.listing.items:
                break
        else:
            self._extend([self.start])
        self.listing.state = {"found_by": self.found_by} | remote.state
        # Links, or another list than usual, may miss a page. Then only its own answer shows it is gone.
        if self.found_by == BY_LINKS or self.found_by != remote.state.get("found_by", self.found_by):
            self._extend(parse_url(url) for url in self.followed.known if not needs_credentials(url))
        return self.listing

    def fetch(self, item: IngestItem) -> IngestItem:
        page = self.download(item)
        if self.found_by == BY_LINKS:
            self.follow_links(page)
        return self.item_of(page)

    def follow_links(self, page: Fetched) -> None:
        """List the pages that this one links to. If it is unchanged, the stored original has them."""
        data, kind = (page.data, page.kind) if page.data else self._original(httpx.URL(page.url))
        if kind in HTML_KINDS and data:
            root = parse_page(data, self.followed.settings)
            links = links_of(root, httpx.URL(page.url), with_nofollow=False)
            self._extend(httpx.URL(link.url) for link in links)

    def is_required(self, item: IngestItem) -> bool:
        return False

    def covers(self, url: httpx.URL) -> bool:
        return lies_under(url, self.start)

    def held(self, url: httpx.URL) -> str | None:
        version = super().held(url)
        # A redacted page has no original to take its links from.
        return version if version and (self.found_by != BY_LINKS or self._original(url)[0]) else None

    def _original(self, url: httpx.URL) -> tuple[bytes | None, str]:
        known = self.followed.known.get(shown(url))
        with self.followed.corpus.read() as view:
            row = view.document(known.doc_id) if known and known.doc_id else None
            return (view.original(row), row.format) if row else (None, "")

    def _extend(self, urls: Iterable[httpx.URL]) -> None:
        limit = self.followed.settings.site_max_pages
        for url in filter(self.covers, urls):
            url = url.copy_with(scheme=self.start.scheme)
            if (key := _INDEX.sub("", str(without_user(url)))) in self._listed:
                continue
            if len(self._listed) >= limit:
                if not self.is_truncated:
                    reason = (
                        f"It has over {limit:,} pages. Raise SOURCEBOOK_SITE_MAX_PAGES, or add a deeper path."
                    )
                    self.listing.failed.append(Problem(self.followed.remote.url, reason, FetchError.code))
                self.is_truncated = True
                return
            self._listed.add(key)
            self.enqueue(url)
