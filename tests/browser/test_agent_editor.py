"""Editing the served agent's files."""

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_a_skills_tool_is_changed_beside_an_edit_on_the_disk(page, visit, agent_folder):
    file = agent_folder / "skills/read-csv.yaml"
    before = file.read_text()
    visit("agents/files", path="skills/read-csv.yaml")
    server = page.get_by_label("Server")
    server.fill("docs-raeder")
    page.get_by_role("textbox", name="Tool").fill("list_files")
    press(page, "Check and save")
    expect(server).to_have_attribute("aria-invalid", "true")
    expect(server).to_be_focused()

    server.fill("docs-reader")
    file.write_text(before.replace("Read a table", "Read a sheet"))
    press(page, "Check and save")
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    press(page, "Combine both versions")
    expect(page.locator(".toast")).to_contain_text("combined")
    press(page, "Check and save")
    expect(page.locator(".toast").last).to_contain_text("Saved")
    assert file.read_text() == before.replace("a table\n", "a sheet\n").replace("read_csv", "list_files")
    file.write_text(before)


def test_a_file_is_added_with_its_faulty_line_shown_and_is_deleted(page, visit, agent_folder):
    path = "skills/extra.yaml"
    visit("agents/files", path="skills/list-files.yaml")
    press(page, "Delete")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("There is no skill")
    press(page, "Cancel")

    press(page, "New file")
    press(page, "Continue")
    expect(page.get_by_role("dialog")).to_contain_text("exists already")
    page.get_by_label("Path").fill(path)
    press(page, "Continue")
    area = page.get_by_role("textbox", name=path)
    text = area.input_value().replace("id: list-files", "id: extra")
    area.fill(text.replace("category:", "categry:"))
    page.get_by_role("link", name="workspace.yaml").click()
    page.get_by_role("link", name=f"{path} (unsaved)").click()
    press(page, "Check and save")
    page.get_by_role("alert").locator("p", has_text="categry").get_by_role("button").click()
    assert area.evaluate("a => a.value.slice(a.selectionStart, a.selectionEnd)") == "categry: capability"

    area.fill(text)
    press(page, "Check and save")
    expect(page.get_by_role("link", name=path, exact=True)).to_be_visible()
    assert (agent_folder / path).read_text() == text
    press(page, "Delete")
    press(page, "Delete")
    expect(page.get_by_role("link", name=path)).to_have_count(0)
    expect(page.get_by_role("link", name="workspace.yaml")).to_be_visible()
    assert not (agent_folder / path).exists()
