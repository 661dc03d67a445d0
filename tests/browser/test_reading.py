"""Asking, searching and checking, and the source that opens beside them."""

import pytest
from playwright.sync_api import expect
from pptx import Presentation
from support import office, pdfs

FACT = "The cooling tower is drained on the third of November."


@pytest.fixture(scope="module")
def manual():
    """The fact is on page 2, at 72 points from the left and on the baseline 500 points down."""
    sheet = pdfs.Sheet("Plant manual").text(100, pdfs.PROSE[:90]).turn_page()
    return (
        sheet.text(100, "Visitors sign the book at the gate.")
        .text(500, FACT)
        .turn_page()
        .text(100, "Index.")
        .data()
    )


def test_an_uploaded_pdf_opens_at_the_cited_page_with_the_quote_marked(page, visit, manual):
    visit("library")
    page.locator("[type=file]").set_input_files({"name": "plant.pdf", "mimeType": "", "buffer": manual})
    expect(page.locator(".jobs").first).to_contain_text("Added")
    page.get_by_role("link", name="Ask", exact=True).click()
    page.get_by_label("Question").fill("When is the cooling tower drained?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer.answered")).to_contain_text(FACT)
    page.get_by_role("link", name="Source 1").click()

    for _ in ("clicked", "as a shared link"):
        expect(page.locator(".pager")).to_contain_text("Page 2 of 3")
        expect(page.locator(".highlight")).to_be_in_viewport()
        sheet, mark = (page.locator(name).bounding_box() for name in (".sheet img", ".highlight"))
        points = pdfs.WIDTH / sheet["width"]
        top, left = (mark["y"] - sheet["y"]) * points, (mark["x"] - sheet["x"]) * points
        assert left == pytest.approx(72, abs=2) and 488 < top < 500 < top + mark["height"] * points < 506
        page.reload()

    page.get_by_label("Next page").click()
    expect(page.get_by_alt_text("Page 3")).to_be_visible()
    expect(page.locator(".highlight")).to_have_count(0)


def test_a_miss_has_no_citations_and_says_what_is_missing(page, visit):
    visit("ask", q="How long is parental leave?")
    expect(page.locator(".answer.not_covered")).to_contain_text("parental")
    expect(page.locator(".answer .chip")).to_have_count(0)
    expect(page.locator(".hit").first).to_be_hidden()


def test_a_failed_draft_marks_each_claim_and_opens_its_evidence(page, visit):
    visit("check")
    true, false = "Submit expense claims within 30 days", "Submit expense claims within 90 days"
    page.get_by_label("Draft").fill(
        f"{true} [handbook/expense-policy.md]. {false} [handbook/expense-policy.md]."
    )
    page.get_by_role("button", name="Check").click()
    expect(page.locator(".verdict .badge")).to_have_text("Failed")
    expect(page.locator(".draft mark.good")).to_contain_text(true)
    expect(page.locator(".draft mark.bad")).to_contain_text(false)
    page.locator("[data-status=contradicted] a").click()
    expect(page.locator(".viewer mark")).to_contain_text("within 30 days")


def test_a_draft_without_citations_tells_true_claims_from_the_rest(page, visit):
    true, false = "Submit expense claims within 30 days.", "Submit expense claims within 90 days."
    visit("check", draft=f"# Notes\n\n{true} {false} The moon is made of cheese.")
    outcomes = ["Source found, not cited", "Contradicted, not cited", "No citation"]
    expect(page.locator(".claim .badge")).to_have_text(outcomes)


def test_a_greeting_has_no_claims_to_check(page, visit):
    visit("check", draft="Hi Sam, thanks for asking!")
    expect(page.locator(".verdict .badge")).to_have_text("No claims to check")


def test_a_table_opens_at_the_cited_row_and_all_by_keyboard(page, visit):
    visit("ask")
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type("When does the Graphotter contract renew?\n")
    source = page.get_by_role("link", name="Source 1")
    source.press("Enter")
    expect(page.locator(".answer").get_by_role("cell", name="2027-09-01")).to_be_in_viewport(ratio=1)
    expect(page.locator(".viewer tr:has(td mark)")).to_contain_text(["Graphotter"])
    page.keyboard.press("Escape")
    expect(source).to_be_focused()


def test_a_click_on_a_table_in_a_hit_opens_it(page, visit):
    visit("search", q="Graphotter", mode="lexical")
    page.locator(".hit td").first.click()
    expect(page.locator(".viewer")).to_contain_text("Graphotter")


def test_a_search_marks_its_matches_obeys_filters_and_opens_a_slide(page, visit, server):
    deck = Presentation()
    for title in ("Welcome", "Zeppelin hangar"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, f"All about the {title.lower()}s."
    server.book.add_bytes("deck.pptx", office.saved(deck), embed=False, doc_type="talk")
    visit("search", q="zeppelin", mode="lexical", type="speech")
    expect(page.locator(".empty")).to_contain_text("No document has the type “speech”")
    expect(page.locator("#ids option[value='deck.pptx']")).to_be_attached()
    page.get_by_label("Type").select_option("talk")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".hit li mark")).to_have_text("zeppelin")
    page.locator(".hit").click()
    expect(page.locator(".viewer header")).to_contain_text("slide 2")
    expect(page.locator(".slide")).not_to_contain_text("Welcome")


def test_a_question_about_a_document_that_does_not_exist_is_not_a_miss(page, visit):
    visit("ask", q="How long is parental leave?", doc="leave.md")
    expect(page.locator(".empty")).to_contain_text("No document has that id")
    expect(page.locator(".answer")).to_have_count(0)


def test_nonsense_matches_nothing_well(page, visit):
    visit("search", q="blorft zindle quux")
    expect(page.get_by_role("heading", name="Nothing matches well")).to_be_visible()
    expect(page.locator(".hit").first).to_be_hidden()
    visit("search", q="deadline for expense claims")
    expect(page.locator(".hit:visible").first).to_contain_text("30 days")
    with page.expect_request("**/view/search") as sent:
        visit("search", q="expense claims")
    assert not sent.value.post_data_json["rerank"], "a passage has both words, so no model need judge"


@pytest.mark.parametrize(
    "screen", ["search?q=contract&mode=lexical", "library", "library/health", "agents/files"]
)
def test_a_phone_needs_no_sideways_scrolling(page, server, screen):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{server.url}/#/{screen}")
    expect(page.locator("main :is(.card, .rows)").first).to_be_visible()
    assert page.locator("main").evaluate("main => main.scrollWidth") <= 360


def test_the_theme_follows_the_system_until_it_is_switched(page, visit):
    page.emulate_media(color_scheme="dark")
    visit("check")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 27)")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(248, 247, 244)")


def test_a_computed_answer_marks_its_rows_in_the_table(page, visit):
    visit("ask", q="What is the total annual cost for the Reliability team?")
    expect(page.locator(".answer.answered")).to_contain_text("Total Annual cost: $100,900")
    expect(page.locator(".answer .cited-rows tr:has(mark) td:first-child")).to_have_text(
        ["Pagerwren", "Graphotter"]
    )
    expect(page.locator(".answer .cited-rows")).to_contain_text("Nimbusmoth")
