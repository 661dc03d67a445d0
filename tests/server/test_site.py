"""The web app's files, and who may reach what it shows. tests/browser drives the app itself."""

import re

import pytest
from support import pdfs
from support.server import failure

from sourcebook import Sourcebook
from sourcebook.interfaces.http.site import FILES
from sourcebook.settings import load_settings


def test_the_app_loads_without_a_token_under_a_strict_policy(server):
    page = server.http.get("/")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    for address in re.findall(r'(?:href|src)="([^"]+)"', page.text):
        assert server.http.get(address).status_code == 200
    assert server.http.get("/static/%2e%2e/site.py").status_code == 404


def test_no_file_of_the_app_names_another_host_or_parses_markup():
    for file in FILES.rglob("*.*"):
        text = file.read_text("utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"https?://\w|innerHTML|outerHTML|insertAdjacentHTML|\beval\(", text), file


@pytest.mark.parametrize("site", ["cross-site", "same-site"])
def test_another_site_may_link_to_the_app_but_not_call_it(server, caller, site):
    headers = {"Sec-Fetch-Site": site}
    assert failure(caller.send("stats", headers, json={})) == (403, "forbidden")
    assert server.http.get("/", headers=headers).status_code == 200


def test_no_token_opens_what_is_the_operators(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    own = [path for path in paths if re.search("/wiki/|/agent-files/|/held-out", path)]
    caller = server.tenant("default")
    assert len(own) > 7 and not caller.ok("library/access")["operator"]
    for path in own:
        assert failure(caller.post(path.removeprefix("/api/v2/"))) == (403, "forbidden"), path


def test_health_with_a_token_is_the_doctors_verdict_without_paths(server, caller, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "fees.txt").write_text("Refunds take 14 days.")
    caller.book.add(tmp_path / "notes", embed=False)
    (tmp_path / "notes" / "fees.txt").write_text("Refunds take 300 days.")
    reply = server.tenant(caller.namespace, read_only=True).post("library/doctor")
    problems = {gap["kind"]: gap["source"] for gap in reply.json()["problems"]}
    assert not reply.json()["healthy"] and problems["changed_file"] == "notes/fees.txt"
    assert problems.keys() == {gap.kind for gap in caller.book.doctor().problems}
    assert str(tmp_path.parent) not in reply.text
    assert "fees.txt" not in server.tenant().post("library/doctor").text


def test_the_library_lists_unread_pages_and_failures(caller):
    scan = pdfs.photograph(pdfs.flowed(*[pdfs.PROSE] * 12))
    mixed = pdfs.Sheet().text(100, pdfs.PROSE[:90]).turn_page().picture(scan)
    with Sourcebook(caller.book.path, settings=load_settings(ocr=False)) as book:
        book.namespace(caller.namespace).add_bytes("Pumps.pdf", mixed.data(), embed=False)
    caller.finished(caller.send("upload", files={"file": ("torn.pdf", b"%PDF-1.7 torn")}).json())
    listed = caller.ok("library/entries")
    assert [(one["doc_id"], bool(one["error"])) for one in listed["items"]] == [
        (None, True),
        ("Pumps.pdf", False),
    ]
    assert listed["items"][1]["unread"][0].startswith("Page 2 not read")
    assert caller.ok("library/entries", containing="PUMPS.")["total"] == 1


def test_a_job_reports_its_own_gaps_and_not_an_earlier_failure(caller):
    def upload(name, data):
        return caller.finished(caller.send("upload", files={"file": (name, data)}).json())

    assert upload("torn.pdf", b"%PDF-1.7 torn")["status"] == "failed"
    gaps = upload("note.txt", b"The valve is shut.")["report"]["gaps"]
    assert "failed_file" not in {gap["kind"] for gap in gaps}
    assert "failed_file" in {gap["kind"] for gap in caller.ok("search", query="valve")["gaps"]}


def test_labels_are_edited_and_documents_reindexed_only_by_a_writer(server, caller):
    caller.book.add_bytes("note.txt", b"The valve is shut.", embed=False)
    guest, edit = server.tenant(caller.namespace, read_only=True), {"doc_id": "note.txt", "title": "Valves"}
    assert failure(guest.post("library/update", **edit)) == (403, "forbidden")
    assert failure(guest.post("library/reindex")) == (403, "forbidden")
    caller.ok("library/update", **edit, metadata={"version": "2"})
    assert caller.finished(caller.ok("library/reindex", doc_id="note.txt"))["status"] == "done"
    [entry] = guest.ok("library/entries")["items"]
    assert (entry["title"], entry["metadata"]["version"]) == ("Valves", "2")
