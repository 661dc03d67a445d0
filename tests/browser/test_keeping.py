"""The library, the wiki and the agent."""

import pytest
from playwright.sync_api import expect

DROP = """(zone, [name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def press(page, name):
    page.locator("dialog").get_by_role("button", name=name).click()
    expect(page.locator("dialog")).to_have_count(0)


def test_a_dropped_file_is_edited_reindexed_and_deleted(page, visit, server):
    visit("library", q="kettle")
    page.locator(".drop").evaluate(DROP, ["kettle.txt", "Descale the kettle monthly."])
    page.get_by_label("Edit kettle").click()
    page.locator("dialog").get_by_label("Version").fill("7b")
    press(page, "Save")
    expect(page.locator("[data-label=Version]")).to_have_text("7b")
    expect(page.get_by_label("Edit kettle")).to_be_focused()
    page.get_by_label("Reindex kettle").click()
    press(page, "Reindex")
    expect(page.locator(".jobs .badge.good")).to_have_count(2)
    page.get_by_label("Delete kettle").click()
    press(page, "Cancel")
    assert server.book.get("kettle.txt").found
    page.get_by_label("Delete kettle").click()
    press(page, "Delete")
    assert not server.book.get("kettle.txt").found


@pytest.mark.parametrize(
    ("choice", "inherit", "outcome", "stored"),
    [
        ("Cancel", False, "Cancelled", {("Mooring fees", "3", "Moorings cost ten.")}),
        ("Replace", False, "Updated", {("berth", None, "Dogs stay ashore.")}),
        ("Replace", True, "Updated", {("Mooring fees", "3", "Dogs stay ashore.")}),
        (
            "Keep both",
            False,
            "Added",
            {("Mooring fees", "3", "Moorings cost ten."), ("berth (2)", None, "Dogs stay ashore.")},
        ),
    ],
)
def test_another_file_under_a_stored_name_asks_first(page, visit, server, choice, inherit, outcome, stored):
    book = server.book
    book.add_bytes("berth.txt", b"Moorings cost ten.", embed=False, title="Mooring fees", version="3")
    visit("library", q="berth")
    page.locator(".drop").evaluate(DROP, ["berth.txt", "Dogs stay ashore."])
    expect(page.locator("dialog")).to_contain_text("Mooring fees · version 3")
    page.get_by_label("use the same title").set_checked(inherit)
    press(page, choice)
    expect(page.locator(".jobs .badge")).to_have_text(outcome)
    found = [book.get(summary.doc_id) for summary in book.documents("berth")]
    book.remove([one.doc_id for one in found])
    assert {(one.title, one.metadata.get("version"), one.chunks[0].text) for one in found} == stored


def test_a_deleted_file_of_a_followed_folder_is_listed_as_held_out(page, visit, server, tmp_path):
    (tmp_path / "lantern.txt").write_text("Trim the wick weekly.")
    server.book.add(tmp_path, embed=False)
    visit("library", q="lantern")
    page.get_by_label("Delete lantern").click()
    press(page, "Delete")
    page.get_by_text("1 path held out").click()
    expect(page.locator(".held-out li")).to_have_text(str(tmp_path / "lantern.txt"))
    server.book.remove(tmp_path)


def test_an_unreadable_file_is_listed_with_its_cause(page, visit):
    visit("library", q="torn")
    page.locator(".drop").evaluate(DROP, ["torn.pdf", "%PDF-1.7 torn"])
    expect(page.locator(".rows .trouble")).to_contain_text("Failed")
    page.get_by_label("Delete torn").click()
    press(page, "Delete")
    expect(page.locator(".rows")).to_have_count(0)


def test_a_dropped_folder_is_refused_with_what_to_do(page, visit, tmp_path):
    visit("library")
    zone = page.locator(".drop").bounding_box()
    drag = {"x": zone["x"] + 20, "y": zone["y"] + 20}
    drag["data"] = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, **drag})
    expect(page.locator(".jobs code")).to_have_text("sourcebook add FOLDER")


def test_a_question_is_limited_to_one_document_from_its_row(page, visit):
    visit("library", q="security")
    page.get_by_label("Ask about Security").click()
    page.get_by_label("Question").fill("When does the Graphotter contract renew?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_be_visible()
    expect(page.locator(".answer.answered")).to_have_count(0)


def test_a_url_is_added_only_once_its_preview_is_confirmed(page, visit, site):
    site.serve("/b", "<title>Quokka care</title><p>Feed the quokka at noon.</p>")
    url = site.serve("/", "<title>Quokka home</title><p>All about them. <a href='/b'>Care</a></p>")
    visit("library", q="quokka")
    page.get_by_label("Web address").fill(url)
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Also add the 1 page").check()
    assert "/b" not in site.paths
    press(page, "Add")
    expect(page.locator(".rows tbody tr")).to_have_count(2)


def test_staged_pages_go_live_only_when_accepted(page, visit, server):
    visit("wiki")
    page.get_by_role("button", name="Compile").click()
    press(page, "Compile")
    page.locator(".wiki-page").get_by_role("link", name="Expense policy").first.click()
    page.locator(".wiki-page .chip").first.click()
    expect(page.locator(".viewer mark").first).to_be_visible()
    page.get_by_role("link", name="Show in the graph").click()
    expect(page.locator(".spot[aria-current]")).to_have_text("Expense policy")

    for name in ("Heron", "Ibis"):
        server.book.put(name, f"The {name} pond is dredged by the gardeners every spring.", title=name)
    page.get_by_role("button", name="Compile").click()
    press(page, "Compile")
    heron, ibis = (page.locator(".change", has_text=f"Create sources/{name}") for name in ("heron", "ibis"))
    expect(heron.locator("ins", has_text="pond is dredged").first).to_be_visible()
    heron.get_by_role("button", name="Accept").click()
    expect(heron.locator(".badge")).to_have_text("Accepted")
    ibis.get_by_role("button", name="Reject").click()
    expect(ibis.locator(".badge")).to_have_text("Rejected")
    pages = [path.name.partition("-")[0] for path in (server.book.path.parent / "wiki/sources").iterdir()]
    assert "heron" in pages and "ibis" not in pages


def test_a_run_shows_its_timeline_in_the_chat_and_later(page, visit):
    visit("agents")
    page.get_by_label("Message").fill("How long do I have to submit an expense claim?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer.answered")).to_contain_text("30 days")
    page.get_by_text("Timeline:").click()
    expect(page.locator(".timeline strong")).to_contain_text(["Start", "Guardrail", "Route", "Search", "End"])
    page.get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="How long do I have").click()
    search = page.locator("[data-kind=retrieval]").first
    expect(search).to_contain_text("expense claim")
    search.locator(".chip").first.click()
    expect(page.locator(".viewer")).to_contain_text("30 days")


def test_an_agent_file_is_validated_before_it_is_saved(page, visit, agent_folder):
    file = agent_folder / "topologies/librarian.yaml"
    before = file.read_text()
    visit("agents/files", path="topologies/librarian.yaml")
    page.get_by_label("Archetype", exact=True).fill("libarian")
    page.get_by_role("button", name="Check and save").click()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean librarian?")
    assert file.read_text() == before
    page.get_by_label("Archetype", exact=True).fill("librarian")
    page.get_by_role("textbox", name="Description").first.fill("Answers: alone.")
    page.get_by_role("group", name="Root", exact=True).get_by_label("Add a field").last.select_option("model")
    page.get_by_role("group", name="Model").get_by_label("Add a field").select_option("max_tokens")
    page.get_by_role("spinbutton", name="Max tokens").fill("512")
    page.get_by_role("button", name="Check and save").click()
    expect(page.locator(".toast")).to_contain_text("Saved")
    assert "Answers: alone." in file.read_text() and "max_tokens: 512" in file.read_text()


def test_the_editor_cannot_add_a_server_command(page, visit, agent_folder):
    file = agent_folder / "workspace.yaml"
    before = file.read_text()
    visit("agents/files", path="workspace.yaml", **{"as": "text"})
    added = "mcp_servers:\n  - {id: extra, transport: stdio, command: [echo]}\n"
    page.get_by_label("workspace.yaml").fill(before.replace("mcp_servers:\n", added))
    page.get_by_role("button", name="Check and save").click()
    expect(page.get_by_role("alert")).to_contain_text("mcp_servers")
    assert file.read_text() == before
