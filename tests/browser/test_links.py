"""A saved link opens the words that it was made for, whatever has happened to their document."""

import re

import pytest
from playwright.sync_api import expect

FACT = "The ferry to Skerry leaves at nine."
PIN = re.compile(r"cite=[^&]+%23\d+(~|%7E)[0-9a-f]{8}")


@pytest.fixture
def book(server):
    yield server.book
    server.book.delete_prefix("ferry")


def saved(link):
    expect(link).to_have_attribute("href", PIN)
    return link.evaluate("link => link.href")


def reopen(page, address):
    page.goto("about:blank")
    page.goto(address)
    return page.locator(".viewer")


def test_a_link_from_check_follows_its_quote_through_edits(page, visit, book):
    book.put("ferry", chunks=[f"Tickets cost four pounds. {FACT}"])
    visit("check", draft=f"{FACT} [ferry#0]")
    address = saved(page.locator(".claim a"))
    book.put("ferry", chunks=["Dogs travel free.", f"Tickets cost six pounds. {FACT}"])
    viewer = reopen(page, address)
    expect(viewer.locator("mark")).to_have_text(FACT)
    expect(viewer.locator(".note")).to_contain_text("the text around them has changed")
    book.put("ferry", chunks=["The ferry to Skerry leaves at ten."])
    expect(reopen(page, address)).to_contain_text("no longer has that passage")


def test_links_from_the_library_and_to_later_text_hold_pins(page, visit, book):
    pages = [{"text": "Tickets cost four pounds.", "page": 1}, {"text": FACT, "page": 2}]
    book.put("ferry", chunks=pages)
    visit("library", q="ferry")
    later = saved(reopen(page, saved(page.locator("a.name"))).get_by_role("link", name="Later"))
    book.put("ferry", chunks=[{"text": "Dogs travel free.", "page": 3}, *pages])
    viewer = reopen(page, later)
    expect(viewer.locator(".paper")).to_have_text(FACT)
    saved(viewer.get_by_role("link", name="Earlier"))


def test_a_copy_of_a_deleted_document_opens_only_with_a_warning(page, visit, book):
    for doc_id in ("ferry", "ferry-copy"):
        book.put(doc_id, FACT)
    pin = book.get("ferry").chunks[0].pin
    book.delete("ferry")
    visit("search", cite=pin)
    expect(page.locator(".viewer .note.warn")).to_contain_text("another document, 'ferry-copy'")


def test_a_snapshot_opens_by_its_pin(page, visit, server):
    snapshot = server.book.snapshot("harbour", "tide high")
    visit("library/snapshots")
    expect(reopen(page, saved(page.get_by_role("link", name="harbour")))).to_contain_text("tide high")
    server.book.remove(snapshot.snapshot_id)
