"""Folders and sites as sources, and what only a site does."""

import gzip
import json
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest
from support.folders import eventually, found, ids, open_book, traces
from support.places import FolderPlace, SitePlace, sitemap
from support.site import Site
from support.source_contract import Contract
from typer.testing import CliRunner

from sourcebook.errors import FetchError, ForbiddenError
from sourcebook.ingest import site_lists
from sourcebook.interfaces.cli import app
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.host import Host

pytestmark = pytest.mark.usefixtures("read_here")


class TestFolder(Contract):
    @pytest.fixture
    def place(self, tmp_path):
        return FolderPlace(tmp_path / "docs")


class TestSite(Contract):
    @pytest.fixture
    def place(self, secure_site):
        return SitePlace(secure_site)


@pytest.fixture
def book(store):
    with open_book(store, allow_private_urls=True) as opened:
        yield opened


def links(*targets):
    return " ".join(f'<a href="{target}">to {target}</a>' for target in targets)


def test_llms_txt_comes_first_then_the_sitemap_then_links(book, site):
    def scope():
        return [
            page.url.removeprefix(site.url("/docs/")) for page in book.preview(url, site=True).linked_pages
        ]

    url = site.publish("/docs/", links("linked", "/docs-old/a", "/blog", "index.html"))
    assert scope() == ["", "linked"]
    site.serve("/robots.txt", f"Sitemap: {site.url('/index.xml')}", "text/plain")
    site.serve("/index.xml", sitemap([site.url("/part.xml.gz")], "sitemapindex"), "text/xml")
    site.serve(
        "/part.xml.gz",
        gzip.compress(sitemap([url + "mapped", site.url("/blog")]).encode()),
        "application/gzip",
    )
    site.serve("/docs/llms.txt", "<!DOCTYPE html><a href='x'>No such page</a>")
    assert scope() == ["mapped"]
    site.serve("/llms.txt", "# Docs\n\n- [A](/docs/a.md): first\n- [B](/blog)", "text/plain")
    assert (scope(), ids(book)) == (["a.md"], [])


def test_links_are_followed_through_unchanged_pages(book, site):
    url = site.publish("/docs/", links("a", "old", "gone"))
    site.publish("/docs/a", links("b", "later"))
    site.publish("/docs/b", "beta")
    site.redirect("/docs/old", "/docs/b", 301)
    assert len(book.add(url, site=True).added) == 3
    site.sent.clear()
    report = book.sync()
    assert (len(report.unchanged), report.failed, site.sent, len(book.sources()[0].broken)) == (3, [], [], 2)
    site.publish("/docs/later", links("deeper"))
    site.publish("/docs/deeper", "delta")
    del site.routes["/docs/b"]
    report = book.sync()
    assert (report.added, report.removed) == ([url + "deeper", url + "later"], [url + "b"])


@pytest.mark.parametrize(
    "harm",
    ["part is down", "cut short", "too many", "too many parts", "sign-in", "refused", "sitemap is gone"],
)
def test_a_listing_that_may_be_incomplete_deletes_nothing(store, site, harm, monkeypatch):
    a, b = site.publish("/a", "alpha"), site.publish("/b", "beta")
    parts = [site.serve(f"/{n}.xml", sitemap([url]), "text/xml") for n, url in enumerate((a, b))]
    site.serve("/sitemap.xml", sitemap(parts, "sitemapindex"), "text/xml")
    site.publish("/login", "Sign in")
    with open_book(store, allow_private_urls=True, site_max_pages=2 if harm == "too many" else 9) as book:
        book.add(site.url(), site=True)
        {
            "part is down": lambda: site.serve("/1.xml", "", status=500),
            "cut short": lambda: site.serve("/1.xml", sitemap([a, b])[:-40], "text/xml"),
            "too many": lambda: site.serve("/1.xml", sitemap([site.url("/c"), b]), "text/xml"),
            "too many parts": lambda: monkeypatch.setattr(site_lists, "MAX_SITEMAPS", 1),
            "sign-in": lambda: site.redirect("/b", "/login"),
            "refused": lambda: site.serve("/b", "No", status=403),
            "sitemap is gone": lambda: site.routes.pop("/sitemap.xml"),
        }[harm]()
        assert (bool(book.sync().failed), ids(book)) == (harm != "sitemap is gone", [a, b])
        assert found(book, "beta") == [b]


def test_a_crawl_skips_what_it_may_not_fetch_and_keeps_its_pace(book, site, monkeypatch, store):
    monkeypatch.setattr(time, "sleep", (waited := []).append)
    site.serve("/robots.txt", "User-agent: *\nDisallow: /*/private\nCrawl-delay: 3\n", "text/plain")
    site.publish("/a", links("deeper"))
    site.redirect("/alias", "/a")
    site.redirect("/door", "/x/private")
    url = site.publish("/", links("a", "x/private", "door", "away", "alias")).replace("//", "//ann:zqxjvk@")
    with Site() as other:
        site.redirect("/away", other.serve("/", "hello"))
        report = book.add(url, embed=False, scope_token=book.preview(url).scope_token)
    causes = ["same page", "another site", "robots", "robots"]
    assert all(cause in problem.reason for problem, cause in zip(report.skipped, causes, strict=True))
    assert (len(report.added), other.requests, waited.count(3)) == (2, [], 4)
    assert not {"/x/private", "/deeper"} & set(site.paths) and site.paths.count("/robots.txt") == 1
    assert all("Authorization" in headers for _, headers in site.requests)
    assert traces(store, "zqxjvk") == [] and "zqxjvk" not in repr([report, book.sources()])


@pytest.mark.parametrize(("status", "followed"), [(404, True), (503, False), (429, False)])
def test_a_missing_robots_file_allows_and_a_failing_one_does_not(book, site, status, followed):
    site.serve("/robots.txt", "", status=status, headers={"Retry-After": 0})
    page, url = site.publish("/a", "alpha"), site.publish("/", links("a"))
    assert (page in book.add(url, scope_token=book.preview(url).scope_token).added) is followed


def test_a_site_that_gave_nothing_is_not_followed(book, site):
    assert "404" in book.add(site.url("/typo/"), site=True).failed[0].reason
    assert book.sources() == []


def test_a_site_takes_over_its_pages(book, site):
    place = SitePlace(site, "llms.txt")
    place.set({"a": "alpha", "b": "beta"})
    book.add(place.url + "a")
    book.add(place.url, site=True)
    book.remove(place.url + "b")
    assert book.add(place.url + "b").added == [place.url + "b"]
    assert [(source.kind, source.documents) for source in book.sources()] == [("site", 2)]


def test_the_address_is_checked_again_at_each_refresh(book, store, site):
    book.add(site.publish("/a", "alpha"))
    site.requests.clear()
    with open_book(store) as guarded:
        assert "SOURCEBOOK_ALLOW_PRIVATE_URLS" in guarded.sync().failed[0].reason
    assert (site.requests, len(ids(book))) == ([], 1)


def test_watch_and_a_server_refresh_on_a_schedule(store, site):
    with open_book(store, allow_private_urls=True, refresh_minutes=0.001) as book:
        url, stop = site.publish("/a", "alpha"), threading.Event()
        book.add(url)
        site.publish("/a", "beta")
        assert next(report for report in book.watch(stop=stop) if report.updated).updated == [url]
        site.publish("/a", "gamma")
        with closing(Host(book, embed=False)):
            eventually(lambda: found(book, "gamma"))


def test_a_job_adds_a_site(book, site):
    (place := SitePlace(site)).set({"a": "alpha", "b": "beta"})
    with closing(Host(book, embed=False)) as host:
        jobs = host.tenant(LOCAL).jobs
        job = jobs.start_url(place.url, scope_token=None, site=True, embed=False, passwords=[])
        eventually(lambda: jobs.get(job.job_id).report)
        assert jobs.get(job.job_id).report.added == ids(book) == [place.url + "a", place.url + "b"]
        for url in ("git+file:///docs", "s3://team/docs"):
            with pytest.raises(FetchError, match="not a web address"):
                jobs.start_url(url, scope_token=None, embed=False, passwords=[])


def test_a_token_drops_only_what_a_token_could_add(book, site, tmp_path):
    (place := FolderPlace(tmp_path / "docs")).set({"a": "alpha"})
    book.add([place.url, url := site.publish("/b", "beta")])
    with closing(Host(book, embed=False, jobs=False)) as host:
        holder = host.tenant(replace(LOCAL, id="1"))
        assert [source.source for source in holder.sources()] == ["docs", url]
        with pytest.raises(ForbiddenError):
            holder.drop_source("docs")
        assert holder.drop_source(url).removed == [url]
        assert host.tenant(LOCAL).drop_source("docs").removed == ["docs/a.txt"]


def test_the_command_asks_before_it_adds_a_site_and_sync_fails_when_it_is_down(store, site, monkeypatch):
    def run(*words, answer=""):
        return CliRunner().invoke(app, [*words, "--store", str(store)], input=answer)

    monkeypatch.setenv("SOURCEBOOK_ALLOW_PRIVATE_URLS", "true")
    (place := SitePlace(site)).set({"a": "alpha"})
    add = ("add", place.url, "--site", "--no-embed")
    assert (run(*add).exit_code, run(*add, answer="n\n").exit_code, site.sent) == (1, 1, [])
    assert (run(*add, answer="y\n").exit_code, run(*add, "--yes").exit_code) == (0, 0)
    place.go_down()
    assert run("sync", "--no-embed").exit_code == 1
    assert "503" in json.loads(run("sources", "--json").stdout)[0]["error"]
    assert (run("sources").exit_code, run("sources", "--drop", place.url).exit_code) == (0, 0)
    assert json.loads(run("sources", "--json").stdout) == []
