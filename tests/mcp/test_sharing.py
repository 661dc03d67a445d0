"""Several servers and the command line on one store."""

import base64

import pytest
from support.folders import write
from support.mcp_client import eventually, serve
from support.processes import COMMAND, run

from sourcebook import Sourcebook

LEASE = "The lease on the boathouse ends in March."


@pytest.fixture(scope="module")
def theirs(server):
    """Another project's folder, within the server's roots, and named so that the server's is its prefix."""
    for name, content in {"lease.md": LEASE, "soaked.pdf": "torn"}.items():
        server.write(f"knowledge/docs2/{name}", content)
    with Sourcebook(server.folder.parent / "store") as book:
        book.add(server.folder / "knowledge/docs2", embed=False)
    return server.folder / "knowledge/docs2"


def listed(session, prefix):
    return [document["doc_id"] for document in session.call("list_documents", prefix=prefix)["documents"]]


def titles(session):
    return {record["title"] for record in session.data("rag_list")["documents"]}


def test_two_servers_and_the_command_line_share_one_store(server, neighbour):
    writes = [
        session.start("add_document", source=f"shared-{name}.md", text=f"The {name} ferry sails at dawn.")
        for session, name in ((server, "red"), (neighbour, "green"))
    ]
    path = neighbour.write("shared-blue.md", "The blue ferry sails at dawn.")
    assert (
        run([*COMMAND, "add", path, "--no-embed", "--store", server.folder.parent / "store"]).returncode == 0
    )
    assert not any(call.result().is_error for call in writes)
    everything = ["shared-blue.md", "shared-green.md", "shared-red.md"]
    assert (listed(server, "shared-"), listed(neighbour, "shared-")) == (["shared-red.md"], everything)
    hits = neighbour.call("search_knowledge", query="When does the ferry sail?")["results"]
    assert sorted(hit["doc_id"] for hit in hits) == everything


def test_a_workspaces_usual_folder_is_synced_when_none_is_named(neighbour):
    eventually(lambda: not neighbour.call("status")["indexing"])
    hit = neighbour.call("search_knowledge", query="kiln")["results"][0]
    assert hit["source"] == "knowledge/docs/kiln.md"


def test_a_server_with_its_own_folder_shows_nothing_of_another(server, unranked, theirs):
    question = "When does the lease on the boathouse end?"
    assert LEASE in unranked.text("search_knowledge", query=question)
    assert "docs2/soaked.pdf" in unranked.text("status")
    for tool, arguments in {
        "search_knowledge": {"query": question},
        "ask": {"question": question},
        "verify_answer": {"draft": LEASE},
        "list_documents": {"limit": 100},
        "status": {},
        "add_document": {"source": "ours.md", "text": "Ours."},
    }.items():
        assert "docs2" not in str(server.call(tool, **arguments)), tool
    assert {"lease", "soaked"} <= titles(unranked) - titles(server)
    assert "no passage" in server.refusal("read_passage", citation="docs2/lease.md#0")
    assert server.error("rag_delete", document_id="docs2/lease.md", confirmed=True)["code"] == "NOT_FOUND"
    status = server.call("status")
    assert status["documents"] == len(server.call("list_documents", limit=100)["documents"])
    assert status["other_folders_left_out"] > 0 == unranked.call("status")["other_folders_left_out"]


def test_what_its_tools_add_is_found_wherever_it_lies(server, theirs):
    server.write("annex/attic.md", "The attic is dry.")
    server.call("add_document", source="annex")
    server.write("annex/cellar.md", "The cellar is damp.")
    eventually(lambda: listed(server, "annex/") == ["annex/attic.md", "annex/cellar.md"])

    server.write("shed/sails.md", "Sails are patched.")
    server.write("shed/oars.md", "Oars are oiled.")
    with Sourcebook(server.folder.parent / "store") as book:
        book.add(server.folder / "shed", embed=False)
    copy = base64.b64encode(b"Oars are oiled.").decode()
    assert not server.data("rag_ingest_base64", filename="copy.md", content_base64=copy)["deduplicated"]
    assert listed(server, "shed/") == []
    with Sourcebook(server.folder.parent / "store") as book:
        ours = book.focus(server.folder / "knowledge/docs")
        assert ours.search("oars", mode="lexical").items[0].doc_id == "copy.md"
        assert not book.focus(theirs).get("annex/attic.md").found


def test_no_tool_set_shows_another_projects_uploads_single_files_or_snapshots(tmp_path):
    work = write(
        tmp_path / "work", {"ours/oars.md": "Oars are oiled.", "zebrafish-single.md": "Zebrafish swim."}
    )
    with Sourcebook(tmp_path / "store") as book:
        book.add(work / "zebrafish-single.md", embed=False)
        book.add_bytes("zebrafish.md", b"Zebrafish glow.", embed=False)
        book.add_bytes("zebrafish.pdf", b"torn", embed=False)
        book.put("zebrafish-put", "Zebrafish sleep.")
        book.snapshot("zebrafish", "Zebrafish dart.")
    with serve(work, "--docs", "ours", "--tools", "core,rag,vault", "--store", tmp_path / "store") as session:
        tools = ("list_documents", "status", "rag_list", "rag_stats", "compile_vault", "list_sources")
        results = {tool: session.text(tool) for tool in tools}
    assert "oars" in results["list_sources"]
    assert [tool for tool, result in results.items() if "zebrafish" in result.lower()] == []
    pages = " ".join(page.read_text().lower() for page in work.glob("wiki/**/*.md"))
    assert "oars" in pages and "zebrafish" not in pages
