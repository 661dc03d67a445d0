"""Shows what adding a page's links or a whole site would fetch, before anything is stored."""

import hashlib
import hmac
import json
from contextlib import suppress

import httpx

from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.remotes import Remote
from sourcebook.errors import ScopeTokenError, UnsupportedFormatError
from sourcebook.ingest.addresses import parse_url, shown, with_credentials, without_user
from sourcebook.ingest.connectors.followed import Followed
from sourcebook.ingest.connectors.site import BY_LINKS, Site, folder_of, lies_under
from sourcebook.ingest.fetch import Fetched, Fetcher, StatusError
from sourcebook.ingest.page_links import HTML_KINDS, links_of, parse_page
from sourcebook.records import LinkedPage, UrlPreview
from sourcebook.settings import Settings

TOKEN_LENGTH = 32


def scope_key(corpus: Corpus, settings: Settings) -> bytes:
    """Return the key that signs a namespace's previews, derived from the configured key or the store's."""
    key = settings.scope_key.get_secret_value().encode() if settings.scope_key else corpus.database.secret
    return hmac.digest(key, corpus.key.namespace.encode(), "sha256")


def preview(fetcher: Fetcher, url: str, key: bytes) -> UrlPreview:
    """Fetch one page and list its first same-site links, with the token that allows their crawl."""
    return _preview_of(fetcher.get(url), fetcher.settings, url, key)


def confirmed(fetcher: Fetcher, url: str, scope_token: str, key: bytes) -> tuple[Fetched, list[str]]:
    """Return a page and its links. Raise `ScopeTokenError` unless the token fits the links it has now."""
    if not scope_token:
        raise ScopeTokenError("A crawl needs the scope token of a preview. Preview the URL first.")
    start = fetcher.get(url)
    scope = _preview_of(start, fetcher.settings, url, key)
    if scope.scope_token is None:
        raise ScopeTokenError(f"{scope.url} is not an HTML page, so it has no links to crawl. Add it alone.")
    if not hmac.compare_digest(scope.scope_token.encode(), scope_token.strip().encode(errors="replace")):
        raise ScopeTokenError(
            f"The scope token does not fit the links that {scope.url} has now. Preview it again."
        )
    return start, [link.url for link in scope.linked_pages]


def start_of_site(fetcher: Fetcher, asked: httpx.URL) -> httpx.URL:
    """Return where a site is, after redirects. One that leads deeper does not narrow the site."""
    # A site that lists its pages needs no page at its top.
    with suppress(StatusError, UnsupportedFormatError):
        final = parse_url(fetcher.get(str(asked)).url)
        moved = asked.copy_with(scheme=final.scheme, host=final.host, port=final.port)
        is_deeper = lies_under(final, moved) and folder_of(final) != folder_of(moved)
        return with_credentials(moved if is_deeper else final, asked)
    return asked


def preview_site(corpus: Corpus, fetcher: Fetcher, url: str) -> UrlPreview:
    """List the pages that a site names. If it has no list, these are the links of its first page."""
    start = start_of_site(fetcher, parse_url(url))
    followed = Followed(corpus, fetcher.settings, Remote(shown(start), "site"))
    followed.known = {}
    site = Site(followed, fetcher, start)
    items = site.list().items
    found = f"Its {site.found_by} lists {len(items):,} pages under {folder_of(start)}."
    if site.found_by == BY_LINKS:
        site.follow_links(site.download(items[0]))
        found = (
            f"It has no llms.txt or sitemap, so links are followed: to these {len(items):,} pages, and on to "
            f"at most {fetcher.settings.site_max_pages:,} under {folder_of(start)}."
        )
    message = " ".join([found, *(problem.reason for problem in site.listing.failed)])
    pages = [LinkedPage(item.source, None) for item in items]
    return UrlPreview(shown(start), None, "text/html", pages, site.is_truncated, None, message)


def _preview_of(page: Fetched, settings: Settings, url: str, key: bytes) -> UrlPreview:
    address, limit = shown(httpx.URL(page.url)), settings.crawl_max_pages
    if page.kind not in HTML_KINDS:
        message = "This is not an HTML page, so it has no linked pages. It can be added alone."
        return UrlPreview(address, None, page.content_type, [], False, None, message)
    root = parse_page(page.data, settings)
    links = [
        one for one in links_of(root, httpx.URL(page.url)) if one.url != str(without_user(parse_url(url)))
    ]
    signed = json.dumps([page.url, sorted(link.url for link in links[:limit])])
    token = hmac.new(key, signed.encode(), hashlib.sha256).hexdigest()[:TOKEN_LENGTH]
    title = " ".join(root.findtext("head/title", "").split()) or None
    return UrlPreview(address, title, page.content_type, links[:limit], len(links) > limit, token)
