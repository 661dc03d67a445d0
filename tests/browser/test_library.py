"""Adding, changing and deleting documents, when things go wrong or the user goes elsewhere."""

import ast
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import pdfs

import sourcebook
from sourcebook.errors import MissingExtraError


@pytest.fixture
def book(server):
    """What a test leaves under the name `otter` is removed."""
    yield server.book
    server.book.remove([entry.doc_id or entry.source for entry in server.book.inventory.entries("otter-")])


def choose(page, **files):
    given = [{"name": f"otter-{name}", "mimeType": "", "buffer": data} for name, data in files.items()]
    page.locator("[type=file]").set_input_files(given)


def confirm(page, label, verb):
    page.get_by_label(label).click()
    page.locator("dialog").get_by_role("button", name=verb).click()


def test_progress_survives_another_screen_and_leaving_asks_first(page, visit, book):
    page.route("**/knowledge/job", lambda route: None)
    visit("library", q="otter-")
    choose(page, **{f"{at}.txt": f"Holt {at}.".encode() for at in range(8)})
    expect(page.locator(".jobs progress:not([aria-label=Uploading])")).to_have_count(1)
    page.get_by_role("link", name="Check").click()
    expect(page.locator(".menu .chip")).to_have_text("8")
    page.get_by_role("link", name="Library").click()
    expect(page.locator(".jobs").get_by_text("Waiting")).to_have_count(7)

    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    page.unroute("**/knowledge/job")
    assert asked == ["beforeunload"]
    expect(page.locator(".jobs .badge")).to_have_text(["Added", *["Not sent"] * 7])


def test_a_lost_request_is_never_reported_as_a_failure(page, visit, book):
    page.route("**/knowledge/upload", lambda route: route.abort(), times=1)
    page.route("**/knowledge/job", lambda route: route.abort(), times=1)
    visit("library", q="otter-")
    choose(page, **{"lost.txt": b"Otters hold hands."})
    expect(page.locator(".jobs .badge")).to_have_text("Not confirmed")
    page.get_by_role("button", name="Send again").click()
    expect(page.locator(".jobs")).to_contain_text("Reconnecting")
    expect(page.locator(".jobs .badge")).to_have_text("Added")


def test_an_encrypted_file_asks_for_its_password_on_its_row(page, visit, book):
    visit("library", q="otter-")
    choose(page, **{"locked.pdf": pdfs.text_pdf(pdfs.PROSE, password="clam")})
    expect(page.locator(".rows .trouble")).to_contain_text("encrypted")
    expect(page.locator("main")).not_to_contain_text("--password")
    page.get_by_label("Password of otter-locked.pdf").fill("clam")
    page.keyboard.press("Enter")
    expect(page.locator(".jobs .badge")).to_have_text("Added")
    expect(page.locator(".rows .trouble")).to_have_count(0)


def test_a_followed_file_that_failed_stays_out_of_a_reindex_and_is_dismissed(page, visit, book, tmp_path):
    (tmp_path / "otter-torn.pdf").write_text("%PDF-1.7 torn")
    (tmp_path / "otter-whole.txt").write_text("Otters sleep afloat.")
    book.add(tmp_path, embed=False)
    visit("library", q="otter-")
    confirm(page, "Reindex otter-whole", "Reindex")
    expect(page.locator(".jobs .badge.good")).to_have_text("Unchanged")
    expect(page.locator(".jobs")).not_to_contain_text("torn")
    confirm(page, "Delete otter-torn", "Delete")
    expect(page.locator(".rows .name")).to_have_text(["otter-whole"])
    assert book.add(tmp_path, embed=False).failed == []
    book.remove(tmp_path)


def test_deleting_the_last_pages_only_row_turns_back_and_empties_the_source(page, visit, book):
    book.put_many({"doc_id": f"otter-{at:02}", "text": f"Holt {at} floods."} for at in range(51))
    visit("library", q="otter-", offset=50)
    page.locator("a.name").click()
    expect(page.locator(".viewer")).to_contain_text("floods")
    confirm(page, "Delete otter-", "Delete")
    expect(page.locator(".rows tbody tr")).to_have_count(50)
    expect(page.locator(".viewer").get_by_role("alert")).to_be_visible()
    expect(page.locator(".viewer")).not_to_contain_text("floods")
    book.delete_prefix("otter-")


def test_a_blank_title_is_refused_and_a_type_is_trimmed(page, visit, book):
    book.put("otter-den", "The den is dry.")
    visit("library", q="otter-")
    page.get_by_label("Edit otter-den").click()
    dialog = page.locator("dialog")
    dialog.get_by_label("Type").fill("survey ")
    dialog.get_by_label("Title").fill("  ")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("blank")
    dialog.get_by_label("Title").fill(" Den ")
    page.keyboard.press("Enter")
    expect(page.locator("a.name")).to_have_text("Den")
    assert (book.get("otter-den").title, book.get("otter-den").metadata) == ("Den", {"doc_type": "survey"})


def test_a_whole_site_is_added_from_its_preview(page, visit, server, site):
    site.serve("/holts/b", "<title>otter-b</title><p>Feed them at noon.</p>")
    url = site.serve("/holts/", "<title>otter-a</title><p>All about them. <a href='b'>Care</a></p>")
    visit("library", q="otter-")
    page.get_by_label("Web address").fill(url)
    page.get_by_label("The whole site").check()
    page.get_by_role("button", name="Preview").click()
    page.locator("dialog").get_by_role("button", name="Add").click()
    expect(page.locator(".rows tbody tr")).to_have_count(2)
    page.get_by_role("link", name="Sources").click()
    expect(page.locator(".card", has_text=url)).to_contain_text("Site · 2 documents")
    server.book.drop_source(url)


def test_health_marks_notes_apart_from_problems(page, visit):
    def gap(source):
        return {"kind": "any", "source": source, "message": "Something."}

    found = {"problems": [gap("torn.pdf")], "notes": [gap("scan.pdf")]}
    page.route("**/library/doctor", lambda route: route.fulfill(json=found))
    visit("library/health")
    expect(page.locator(".card:has(.badge.warn)")).to_have_text(re.compile(r"^1 problemtorn.pdf Something.$"))
    expect(page.locator(".card:has(.badge.info)")).to_contain_text("scan.pdf")


def messages(*packages):
    """Every sentence in the source of these packages that is not a docstring."""
    for package in packages:
        for file in (Path(sourcebook.__file__).parent / package).rglob("*.py"):
            nodes = list(ast.walk(ast.parse(file.read_text())))
            skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
            skipped |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
            for node in nodes:
                if isinstance(node, ast.Constant | ast.JoinedStr) and node not in skipped:
                    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
                    text = "".join(
                        str(one.value) if isinstance(one, ast.Constant) else "It." for one in parts
                    )
                    if re.fullmatch(r"[A-Z].* .*\.", text):
                        yield f"It failed. {text}" if text.startswith("See ") else text


def test_no_message_names_an_option_or_a_variable_once_it_is_shown(page, visit):
    technical = re.compile(r"(?<![\w-])--[a-z]|SOURCEBOOK_|pip install")
    packages = ("readers", "ingest", "search", "answers", "core", "vault/compiler", "vault/graph")
    found = list(filter(technical.search, messages(*packages)))
    found.append(str(MissingExtraError.for_extra("ocr", "Reading it")))
    visit("check")
    reword = "async (all) => all.map((await import('./static/lib/advice.js')).inPlainWords)"
    assert len(found) > 20
    assert list(filter(technical.search, page.evaluate(reword, found))) == []
    own_words = "There is no document 'a --help.md'."
    assert page.evaluate(reword, [own_words]) == [own_words]
