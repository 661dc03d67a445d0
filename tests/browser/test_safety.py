"""Markup stays text, and other sites are refused."""

import pytest
from playwright.sync_api import Error, expect

MARKUP = "<img src=x onerror=alert(1)>"
FOREIGN = "main img, .viewer img, main script, .viewer script, svg:not(.icon) :not(line), a[href^=javascript]"


def test_markup_in_names_titles_and_documents_stays_text(page, visit, server):
    text = f"The gryphon sleeps {MARKUP} at noon. <svg onload=alert(1)><g/></svg> [a](javascript:alert(1))"
    server.book.add_bytes(f"{MARKUP}.txt", text.encode(), embed=False, title=MARKUP, doc_type=MARKUP)
    drawing = "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'><text>gryphon</text></svg>"
    server.book.add_bytes("drawing.html", f"<p>A gryphon.</p>{drawing}".encode(), embed=False)
    screens = {
        "library": {"q": "onerror"},
        "search": {"q": "gryphon", "mode": "lexical", "cite": f"{MARKUP}.txt#0"},
        "check": {"draft": text},
        "ask": {"q": "When does the gryphon sleep?", "cite": "drawing.html#0"},
    }
    for screen, params in screens.items():
        visit(screen, **params)
        expect(
            page.get_by_role("link", name=screen).and_(page.locator("[aria-current=page]"))
        ).to_be_visible()
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator(".busy")).to_have_count(0)
        expect(page.locator(FOREIGN)).to_have_count(0)


def test_only_a_web_address_in_a_passage_can_be_opened(page, visit, server):
    text = "Feed the ~~drake [struck out]~~ wyvern by the [rota](https://example.org/rota), "
    text += "`[a](b)` or [this](javascript:alert(1))."
    server.book.add_bytes("wyvern.txt", text.encode(), embed=False)
    visit("search", q="wyvern", mode="lexical")
    passage = page.locator("main .prose")
    expect(passage).to_have_text("Feed the drake wyvern by the rota, [a](b) or this.")
    expect(passage.locator("del")).to_have_text("drake")
    expect(passage.locator("a")).to_have_attribute("href", "https://example.org/rota")


def test_the_browser_itself_refuses_to_parse_markup(browser, server):
    with browser.new_page() as page:
        page.goto(server.url)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>x</b>'")


def test_another_site_can_neither_write_nor_frame(browser, server, site):
    action = f"{server.url}/api/v2/knowledge/upload"
    form = (
        f"<form method=post enctype=multipart/form-data action={action}><input type=file name=file><button>"
    )
    with browser.new_page() as page:
        page.goto(site.serve("/", f"<iframe src={server.url}></iframe>{form}"))
        assert not page.frames[1].locator("script[src]").count()
        page.locator("input").set_input_files({"name": "planted.txt", "mimeType": "", "buffer": b"Planted."})
        with page.expect_response(action) as reply:
            page.locator("button").click()
        assert reply.value.status == 403
