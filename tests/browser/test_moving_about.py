"""Back, a reload and another screen lose nothing, and a late reply stays out of the wrong view."""

from playwright.sync_api import expect


def test_a_checked_draft_is_there_after_back(page, visit):
    visit("check")
    page.get_by_label("Draft").fill("Hi Sam, thanks for asking!")
    page.get_by_role("button", name="Check").click()
    expect(page.locator(".verdict")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Draft")).to_have_value("Hi Sam, thanks for asking!")


def test_unsent_text_survives_other_screens_and_a_reload(page, visit):
    boxes = {
        "Ask": "Question",
        "Search": "Search",
        "Check": "Draft",
        "Library": "Web address",
        "Agents": "Message",
    }

    def box(screen):
        page.locator(".menu").get_by_role("link", name=screen).click()
        return page.locator("main").get_by_label(boxes[screen]).first

    visit("check")
    for screen in boxes:
        box(screen).fill(f"For {screen}")
    page.reload()
    for screen in boxes:
        expect(box(screen)).to_have_value(f"For {screen}")


def test_a_password_is_never_kept(page, visit):
    visit("library")
    page.get_by_text("Options for what you add next").click()
    page.get_by_label("Password").fill("clam")
    page.get_by_label("Version").fill("7b")
    kept = page.evaluate("JSON.stringify(sessionStorage)")
    assert "7b" in kept and "clam" not in kept


def test_a_late_preview_opens_no_dialog_over_another_screen(page, visit, site):
    late = []
    page.route("**/preview-url", lambda route: late.append(route))
    visit("library")
    page.get_by_label("Web address").fill(site.serve("/", "<title>Late</title><p>Late.</p>"))
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Check").click()
    expect(page.get_by_label("Draft")).to_be_visible()
    with page.expect_event("requestfinished", lambda sent: "preview-url" in sent.url):
        late[0].continue_()
    page.get_by_label("Draft").fill("Still here.")
    expect(page.locator("dialog")).to_have_count(0)
