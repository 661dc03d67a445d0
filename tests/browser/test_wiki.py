"""The wiki's pages, its review and its graph, on one compiled handbook."""

import re

import pytest
from playwright.sync_api import expect

TIDES = "# Harbour\n\n## Mooring\n\nA night costs ${}.\n\n## Pumps\n\nNo pump runs at the mooring."


def post(server, route, **body):
    return server.http.post(f"/api/v2/wiki/{route}", json=body).raise_for_status().json()


@pytest.fixture(scope="module", autouse=True)
def compiled(server):
    server.book.put("fees", TIDES.format(20), title="Fees")
    post(server, "compile")


def test_topics_are_real_and_quotations_keep_their_heading_and_header(page, visit):
    visit("wiki")
    wiki = page.locator(".wiki-page")
    expect(wiki.get_by_role("link", name="Nimbusmoth", exact=True)).to_be_visible()
    expect(wiki.get_by_role("link", name=re.compile("^(MB|West|UTC|Open Ledgerfern)$"))).to_have_count(0)
    wiki.get_by_role("link", name="Travel", exact=True).click()
    expect(wiki.locator("blockquote").first).to_contain_text("Book flights")
    expect(wiki.locator("table").first.locator("th")).to_have_text(
        ["Destination", "Hotel per night", "Meals per day"]
    )
    expect(wiki.locator("h3:has-text('What we do not reimburse') + blockquote")).to_contain_text("partner")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    wiki.locator(".chip").first.click()
    expect(page.locator(".viewer mark").first).to_contain_text("Book flights")


def test_a_question_opens_its_answer(page, visit):
    visit("wiki")
    page.get_by_role("link", name="Expense policy", exact=True).click()
    page.get_by_role("link", name="What does Expense policy say about Travel?").click()
    expect(page.locator(".wiki-page blockquote").first).to_contain_text("Book flights")


def test_a_changed_figure_is_announced_marked_and_stays_rejected(page, visit, server):
    server.book.put("fees", TIDES.format(25), title="Fees")
    superseded = post(server, "compile", approve=True)["approvalId"]
    post(server, "compile")
    server.book.put("fees", TIDES.format(35), title="Fees")
    visit("wiki")
    expect(page.locator(".outdated")).to_contain_text("1 document changed since the last compile")
    page.get_by_role("button", name="Compile now").click()
    page.locator("dialog").get_by_role("button", name="Compile").click()
    change = page.locator(".change")
    expect(change.first.locator("del mark").first).to_have_text("25")
    expect(change.first.locator("ins mark").first).to_have_text("35")
    assert change.count() <= 4
    page.get_by_role("button", name="Reject all").click()
    expect(change.first.locator(".badge")).to_have_text("Rejected")
    assert post(server, "compile")["changedPages"] == []
    page.reload()
    expect(change.first.locator("ins mark").first).to_have_text("35")
    visit("wiki/approvals", id=superseded)
    expect(change.first.locator(".badge")).to_have_text("Superseded")
    visit("wiki")
    expect(page.locator(".wiki-page")).to_be_visible()
    expect(page.locator(".outdated")).to_have_count(0)


def test_a_rejected_new_page_leaves_no_dead_link(page, visit, server):
    server.book.put("otters", "The otters were counted by Pagerwren.", title="Otters")
    visit("wiki/approvals", id=post(server, "compile", approve=True)["approvalId"])
    new = page.locator(".change", has_text="Create sources/otters")
    new.get_by_role("button", name="Reject").click()
    expect(new.locator(".badge")).to_have_text("Rejected")
    page.get_by_role("button", name="Accept all").click()
    expect(page.get_by_text("0 changes pending")).to_be_visible()
    for path, words in (("entities/pagerwren.md", "otters were counted"), ("index.md", "Pagerwren")):
        visit("wiki", path=path)
        expect(page.locator(".wiki-page")).to_contain_text(words)
        expect(page.locator(".wiki-page a[href*='sources%2Fotters']")).to_have_count(0)


def test_a_misspelt_node_is_suggested_with_the_degree_that_the_report_gives(page, visit):
    visit("wiki", path="graph/report.md")
    label, degree = page.locator(".wiki-page li").first.inner_text().split(": degree ")
    visit("wiki/graph", q=f"{label[:2]}q{label[2:]}")
    page.locator(".empty").get_by_role("link", name=label, exact=True).click()
    expect(page.locator(".trail")).to_contain_text(re.compile(rf"Degree {degree}\b"))
