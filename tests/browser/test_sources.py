"""The list of sources."""

import pytest
from playwright.sync_api import expect
from support.folders import open_book
from support.server import Server


@pytest.fixture
def server(tmp_path):
    """A store of its own, so that a sync fetches no page of another test."""
    with Server(tmp_path, "--no-embed") as running:
        yield running


def test_a_crawl_is_listed_with_its_broken_page_and_its_error_and_can_be_dropped(page, visit, server, site):
    url = site.publish("/harbour", 'Tides. <a href="/absent">Moorings</a>')
    with open_book(server.book.path, allow_private_urls=True) as book:
        book.add(url, embed=False, scope_token=book.preview(url).scope_token)
        site.serve("/harbour", "", status=503)
        book.sync(embed=False)
    visit("library/sources")
    page.reload()
    card = page.locator("article", has_text=url)
    expect(card).to_contain_text("Crawl · 1 document · last success")
    expect(card.get_by_role("listitem")).to_contain_text(f"{site.url('/absent')} answered 404")
    expect(card).to_contain_text("Not in sync")
    page.get_by_label(f"Drop {url}").click()
    page.locator("dialog").get_by_role("button", name="Drop").click()
    expect(card).to_have_count(0)
    assert not server.book.get(url).found
