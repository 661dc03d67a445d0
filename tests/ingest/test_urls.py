"""Web pages into the store."""

import pytest
from support.folders import found, ids, open_book, traces
from support.pdfs import text_pdf

from sourcebook.backends.store.migrations.rows import follow_urls
from sourcebook.errors import FetchError, InvalidArgumentError, ScopeTokenError


@pytest.fixture
def book(store):
    with open_book(store, allow_private_urls=True) as opened:
        yield opened


def test_a_page_is_replaced_when_added_again_or_synced(book, site):
    url = site.serve("/guide", "<title>Guide</title><p>alpha</p>")
    assert (
        book.add([url + "#part", site.redirect("/old", "/guide")], doc_type="vendor").added
        == ids(book)
        == [url]
    )
    assert book.add(url).unchanged == [url]
    site.serve("/guide", "<title>Guide</title><p>beta</p>")
    assert book.add(url).updated == found(book, "beta") == [url]
    site.serve("/guide", "<title>Guide</title><p>gamma</p>")
    assert book.sync().updated == found(book, "gamma") == [url]
    site.requests.clear()
    assert book.reindex().unchanged == [url]
    assert (site.requests, book.get(url).title, book.get(url).metadata) == (
        [],
        "Guide",
        {"doc_type": "vendor"},
    )
    assert (book.remove(url).removed, book.sources()) == ([url], [])


def test_a_pdf_keeps_its_pages_and_credentials_are_kept_nowhere(book, site, store):
    url = site.serve("/get?id=1", text_pdf("First page.", "Valves close at noon."), "application/pdf")
    report = book.add([link.replace("//", "//ann:zqxjvkwpfb@") for link in (url, site.url("/absent"))])
    assert (report.added, [problem.source for problem in report.failed]) == ([url], [site.url("/absent")])
    assert book.search("valves", mode="lexical").items[0].page == 2
    assert traces(store, "zqxjvkwpfb") == [] and "zqxjvkwpfb" not in str(report)


@pytest.mark.usefixtures("read_here")
def test_a_page_from_before_sources_were_followed_is_refreshed(book, site):
    url = site.serve("/guide", "<p>alpha</p>")
    book.take_in(url)  # Stored as every URL once was: with no source to refresh it.
    with book.services.corpus.write() as writer:
        follow_urls(writer.connection)
    site.serve("/guide", "<p>beta</p>")
    assert ([source.kind for source in book.sources()], book.sync().updated) == (["page"], [url])


def test_loopback_is_refused_unless_allowed(store, site):
    with open_book(store) as book, pytest.raises(FetchError, match="SOURCEBOOK_ALLOW_PRIVATE_URLS"):
        book.add(site.serve("/", "<p>alpha</p>"))
    assert site.requests == []


def test_a_crawl_reads_what_its_preview_showed_and_reports_the_rest(book, site, store):
    start = site.serve(
        "/", "<p>Start.</p>" + "".join(f'<a href="/{n}">{n}</a>' for n in ("a", "barred", "absent"))
    )
    linked = site.serve("/a", '<title>A</title><p>alpha <a href="/deeper">more</a></p>')
    site.serve("/robots.txt", "User-agent: *\nDisallow: /barred", "text/plain")
    token = book.preview(start).scope_token
    with pytest.raises(ScopeTokenError):
        book.add(start, scope_token="0" * 32)
    with pytest.raises(InvalidArgumentError, match="scope token"):
        book.add(store, scope_token=token)
    assert ids(book) == []
    with open_book(store, allow_private_urls=True) as later:
        report = later.add(start, title="Home", scope_token=token)
    assert (report.added, [d.title for d in book.documents()]) == ([start, linked], ["Home", "A"])
    assert [problem.source for problem in report.skipped] == [site.url("/barred")]
    assert [problem.source for problem in report.failed] == [site.url("/absent")]
    assert not {"/deeper", "/barred"} & set(site.paths)
    [source] = book.sources()
    assert (source.kind, source.error, [one.source for one in source.broken]) == (
        "crawl",
        None,
        [site.url("/absent")],
    )
    mended = site.serve("/absent", "<p>beta</p>")
    assert (book.sync().added, book.sources()[0].broken, book.get(mended).title) == ([mended], [], "absent")


CHALLENGE = "<title>Just a moment</title><p>Checking your browser.</p>"


@pytest.mark.usefixtures("read_here")
@pytest.mark.parametrize(
    ("status", "body", "headers", "reason"),
    [
        (202, CHALLENGE, {"x-amzn-waf-action": "challenge"}, "202 Accepted. It is a challenge"),
        (200, CHALLENGE, {"cf-mitigated": "challenge"}, "It is a challenge"),
        (202, CHALLENGE, {}, "202 Accepted. That is not the whole"),
        (202, "", {}, "202 Accepted"),
        (206, "<p>alp", {}, "206 Partial Content"),
        (204, "", {}, "no content"),
        (200, "", {}, "no content"),
        (200, "\ufeff \r\n", {}, "no content"),
    ],
)
def test_an_answer_that_is_not_the_page_leaves_the_stored_one(book, site, status, body, headers, reason):
    url = site.serve("/guide", "<p>alpha</p>")
    book.add(url, embed=False)
    site.serve("/guide", body, status=status, headers=headers)
    with pytest.raises(FetchError, match=reason):
        book.add(url, embed=False)
    assert (found(book, "alpha"), book.get(url).revision) == ([url], 1)


@pytest.mark.usefixtures("read_here")
def test_an_empty_robots_file_allows_a_crawl(book, site):
    site.serve("/robots.txt", "", "text/plain")
    start, linked = site.serve("/a", "<p>alpha</p><a href='/b'>more</a>"), site.serve("/b", "<p>beta</p>")
    assert book.add(start, embed=False, scope_token=book.preview(start).scope_token).added == [start, linked]


@pytest.mark.usefixtures("read_here")
def test_a_token_in_a_url_is_sent_but_kept_nowhere(book, site, store):
    tokens = ["ghp_" + f"zqxjvkwpf{digit}" * 4 for digit in "12"]
    urls = [site.serve(f"/share/{token}", "<p>alpha</p>") for token in tokens]
    signed = site.serve("/guide?page=2&access_token=zqxjvkwpfb", "<p>beta</p>")
    report = book.add([*urls, signed, site.url("/absent?api_key=zqxjvkwpfb")], embed=False)
    assert found(book, "beta") == [site.url("/guide?page=2&access_token=REDACTED")]
    assert (len(report.added), len(report.failed)) == (3, 1)
    assert traces(store, "zqxjvkwpf") == [] and "zqxjvkwpf" not in str(report)
    site.requests.clear()
    assert (len(book.sync().skipped), site.requests) == (3, [])
