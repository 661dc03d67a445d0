"""Web pages: one alone, or one with the links that its preview showed. A version is a page's validators."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import httpx

from sourcebook.errors import FetchError, TooLargeError, UnsupportedFormatError
from sourcebook.ingest.addresses import UnavailableError, parse_url, same_site, shown, with_credentials
from sourcebook.ingest.connectors.followed import Followed
from sourcebook.ingest.connectors.protocol import (
    BrokenError,
    Listing,
    SkippedError,
    bytes_of,
)
from sourcebook.ingest.fetch import Fetched, Fetcher, StatusError
from sourcebook.ingest.items import IngestItem
from sourcebook.ingest.robots import Robots

_MISSING = (httpx.codes.NOT_FOUND, httpx.codes.GONE)


class Pages:
    """`start` may carry credentials, which go to its site alone. `first` is its page, if that is fetched."""

    def __init__(
        self,
        followed: Followed,
        fetcher: Fetcher,
        start: httpx.URL,
        first: Fetched | None = None,
        links: Sequence[str] | None = None,
    ) -> None:
        self.followed, self.fetcher, self.start, self._first = followed, fetcher, start, first
        self._links = followed.remote.state.get("links", ()) if links is None else links
        self.robots = Robots(fetcher, start)
        self.listing = Listing(state=followed.remote.state)
        self._urls: dict[str, httpx.URL] = {}
        """What to ask for, by source. They differ if a URL holds a token."""
        self._read: set[str] = set()

    def list(self) -> Listing:
        for url in (self.start, *map(parse_url, self._links)):
            self.enqueue(url)
        return self.listing

    def enqueue(self, url: httpx.URL) -> None:
        if (source := shown(url)) not in self._urls:
            self._urls[source] = with_credentials(url, self.start)
            self.listing.items.append(self._item(url))

    def fetch(self, item: IngestItem) -> IngestItem:
        return self.item_of(self.download(item))

    def item_of(self, page: Fetched) -> IngestItem:
        item = self._item(httpx.URL(page.url), page.version)
        properties = {"modified": page.modified} if page.modified else None
        return replace(item, kind=page.kind, load=bytes_of(page.data), properties=properties)

    def download(self, item: IngestItem) -> Fetched:
        is_required, is_stored = self.is_required(item), bool(item.known and item.known.doc_id)
        if is_required and self._first:
            self._read.add(item.source)
            return self._first

        permanent: list[bool] = []

        def check_redirect(target: httpx.URL, is_permanent: bool) -> None:
            permanent.append(is_permanent)
            if (is_stored or is_required) and not same_site(target, self.start):
                raise _redirected(target)
            if not is_required and (is_permanent or not is_stored):
                self._check(target)

        try:
            if not is_required:
                self._check(self._urls[item.source])
                self.robots.wait()
            page = self.fetcher.get(str(self._urls[item.source]), on_redirect=check_redirect, held=self.held)
        except (SkippedError, UnavailableError):
            raise
        except (FetchError, TooLargeError, UnsupportedFormatError) as error:
            if is_required or (
                is_stored and not (isinstance(error, StatusError) and error.status in _MISSING)
            ):
                raise
            raise (SkippedError if isinstance(error, UnsupportedFormatError) else BrokenError)(
                str(error)
            ) from error
        final = httpx.URL(page.url)
        # A session that has ended looks like this, and its sign-in page must not replace the document.
        if shown(final) != item.source and (is_required or (is_stored and not all(permanent))):
            raise _redirected(final)
        self._read.add(shown(final))
        return page

    def is_required(self, item: IngestItem) -> bool:
        """Return whether it is the page that the user named, without which the source has failed."""
        return item.source == self.followed.remote.url

    def covers(self, url: httpx.URL) -> bool:
        return same_site(url, self.start)

    def held(self, url: httpx.URL) -> str | None:
        """Return the version of a page that need not be sent again."""
        return self.followed.stored_version(self._item(url))

    def _item(self, url: httpx.URL, version: str | None = None) -> IngestItem:
        source = shown(url)
        name = PurePosixPath(httpx.URL(source).path).stem or url.netloc.decode()
        item = self.followed.item(source, source, name, version)
        if source == self.followed.remote.url:
            return item
        return replace(item, given={label: value for label, value in item.given.items() if label != "title"})

    def _check(self, url: httpx.URL) -> None:
        if not self.covers(url):
            where = "outside the path" if same_site(url, self.start) else "to another site"
            raise SkippedError(f"It redirects {where}, to {shown(url)}. Add that URL to read it.")
        if shown(url) in self._read:
            raise SkippedError(f"It is the same page as {shown(url)}, which this crawl has fetched.")
        if not self.robots.allows(url):
            raise SkippedError("The site's robots.txt disallows it. Add its URL alone to read it.")


def _redirected(target: httpx.URL) -> FetchError:
    return FetchError(f"It now redirects to {shown(target)}. If it has moved there, add that URL instead.")
