import json

import pytest
from mcp import MCPError
from support.mcp_client import eventually
from support.pdfs import text_pdf

from sourcebook.interfaces.mcp.size_limits import MAX_RESULT_BYTES

SHIFT = "How long does an on-call shift last?"


def test_every_tool_states_its_effect_and_the_json_ones_their_output(server):
    tools = server.tools()
    writing = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    destructive = {name for name, tool in tools.items() if tool.annotations.destructive_hint}
    assert destructive == {"rag_delete", "rag_reindex"}
    assert writing - destructive == {
        *("add_document", "rag_ingest", "rag_ingest_base64", "rag_ingest_url"),
        *("rag_snapshot", "rag_update_metadata"),
    }
    assert {name for name, tool in tools.items() if tool.output_schema is None} == {
        *("read_text", "read_csv", "list_files", "view_image"),
        *("read_drawio", "read_svg", "convert_to_markdown"),
    }


def test_the_instructions_and_the_prompt_teach_the_rules(server):
    prompt = server.portal.call(server.client.get_prompt, "answer_from_documents", {"question": "Why {x}?"})
    text = prompt.messages[0].content.text
    assert text.endswith("Why {x}?")
    assert server.client.instructions in text
    for rule in (
        "Route first",
        "3 rounds",
        "verbatim",
        "verify_answer",
        "Admit a miss",
        "confirms every delete",
    ):
        assert text.count(rule) == 1
    with pytest.raises(MCPError, match="needs a question"):
        server.portal.call(server.client.get_prompt, "answer_from_documents", {})


def test_search_gives_a_json_array_of_cited_passages(server):
    hits = json.loads(server.text("search_knowledge", query=SHIFT))
    assert len(hits) == 3
    assert (hits[0]["source"], hits[0]["heading"]) == ("knowledge/docs/on-call.md", "The rota")
    assert (hits[0]["citation"], hits[0]["page"], hits[0]["low_confidence"]) == (
        "docs/on-call.md#1",
        None,
        False,
    )
    assert "one week" in hits[0]["text"]


def test_hits_that_do_not_answer_are_flagged(server):
    hits = server.call("search_knowledge", query="Which engineer won the chess tournament?")["results"]
    assert hits
    assert all(hit["low_confidence"] for hit in hits)


@pytest.mark.parametrize("query", ["", "?!", "zxqvw plorgh"])
def test_no_match_is_an_empty_array(server, query):
    assert server.text("search_knowledge", query=query) == "[]"


def test_an_answer_passes_verification_and_an_altered_one_fails(server):
    answer = server.call("ask", question=SHIFT)
    assert answer["status"] == "answered"
    assert "one week" in answer["citations"][0]["quote"]
    assert server.call("verify_answer", draft=answer["text"])["passed"]
    verdict = server.call("verify_answer", draft="The primary receives $900 per week [docs/on-call.md#6].")
    assert not verdict["passed"]
    assert verdict["claims"][0]["status"] in ("contradicted", "unsupported")


def test_a_verdict_spends_its_words_on_the_claims_that_fail(server):
    hit = server.call("ask", question=SHIFT)["citations"][0]
    true = hit["quote"].partition(". ")[0] + "."
    draft = " ".join(f"{said} [{hit['citation']}]" for said in (true, true.replace("one", "six")))
    passing, failing = server.call("verify_answer", draft=f"Hello!\n\n## Shifts\n\n{draft}")["claims"]
    assert set(passing) == {"text", "status", "citations"} and len(passing["text"]) <= 40
    assert (failing["status"], failing["quote"]) == ("contradicted", true)
    assert "one week" in failing["reason"]


def test_ask_admits_a_miss(server):
    answer = server.call("ask", question="What is the boiling point of mercury?")
    assert (answer["status"], answer["citations"]) == ("not_covered", [])


def test_a_passage_is_read_with_its_neighbours(server):
    passages = server.call("read_passage", citation="[docs/on-call.md#1]")["passages"]
    assert [passage["citation"] for passage in passages] == [f"docs/on-call.md#{n}" for n in range(3)]
    assert "no passage" in server.refusal("read_passage", citation="docs/on-call.md#99")


def test_a_pdf_is_added_and_read_by_page(server):
    server.write("pumps.pdf", text_pdf("The north pump is green.", "The south pump is violet."))
    assert server.call("add_document", source="pumps.pdf")["added"] == ["pumps.pdf"]
    (passage,) = server.call("read_page", doc_id="pumps.pdf", page=2)["passages"]
    assert (passage["text"], passage["page"]) == ("The south pump is violet.", 2)
    assert "has 2 pages" in server.refusal("read_page", doc_id="pumps.pdf", page=3)
    assert "no numbered pages" in server.refusal("read_page", doc_id="docs/on-call.md", page=1)


def test_documents_are_listed_in_pages_with_their_outlines(server):
    first = server.call("list_documents", prefix="docs/runbooks/", limit=2)
    rest = server.call("list_documents", prefix="docs/runbooks/", cursor=first["next_cursor"])
    assert (len(first["documents"]), len(rest["documents"]), rest["next_cursor"]) == (2, 1, None)
    (document,) = server.call("list_documents", prefix="docs/on-call.md")["documents"]
    assert [(h["text"], h["level"], h["citation"]) for h in document["outline"][:2]] == [
        ("On-call", 1, "docs/on-call.md#0"),
        ("The rota", 2, "docs/on-call.md#1"),
    ]


def test_a_long_outline_is_cut_in_a_list_and_whole_on_its_own(server):
    text = "".join(f"## Gasket {n}\n\nFits.\n\n" for n in range(15))
    for name in ("gaskets-a", "gaskets-b 1.2"):
        server.call("add_document", source=name, text=f"# {name}\n\n{text}")
    brief = server.call("list_documents", prefix="gaskets-")["documents"][0]
    (whole,) = server.call("list_documents", prefix="gaskets-a.md")["documents"]
    assert (len(brief["outline"]), brief["headings_left_out"], len(whole["outline"])) == (12, 4, 16)


def test_copies_of_a_file_are_one_hit(server, unranked):
    for name in ("a", "b"):
        server.write(f"twins/{name}.md", "Marmalade is stored on the third shelf.")
    server.call("add_document", source="twins")
    hits = unranked.call("search_knowledge", query="Where is marmalade stored?", limit=2)["results"]
    assert hits[0]["also_in"] == ["twins/b.md#0"]
    assert ["Marmalade" in hit["text"] for hit in hits] == [True, False]


def test_a_file_that_fails_is_an_error_and_then_a_gap(server):
    path = server.write("torn.pdf", b"%PDF-1.7 torn")
    assert "Nothing was added" in server.refusal("add_document", source=path)
    assert ("failed_file", path) in [(gap["kind"], gap["source"]) for gap in server.call("status")["gaps"]]
    assert path in server.raw("search_knowledge", query="").content[1].text


def test_the_synced_folder_is_followed(server):
    def listed():
        return server.call("list_documents", prefix="docs/canteen.md")["documents"]

    server.write("knowledge/docs/canteen.md", "The canteen opens at noon.")
    eventually(listed)
    eventually(lambda: server.call("status")["pending_vectors"] == 0)
    (server.folder / "knowledge/docs/canteen.md").unlink()
    eventually(lambda: not listed())


def test_a_result_that_would_be_too_long_is_cut_and_says_so(server):
    from sourcebook import Sourcebook

    with Sourcebook(server.folder.parent / "store") as book:
        project = book.focus(server.folder / "knowledge" / "docs")
        project.put("walls", chunks=[{"text": "brick " * 2000, "page": 1}] * 12)
        result = server.call("read_page", doc_id="walls", page=1)
        project.delete("walls")
    assert len(json.dumps(result["passages"])) < MAX_RESULT_BYTES
    assert "TRUNCATED" in result["passages"][0]["text"]
    assert f"The next is walls#{len(result['passages'])}" in result["gaps"][-1]["message"]


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("search_knowledge", {}, "query"),
        ("search_knowledge", {"query": "x", "limit": 0}, "limit"),
        ("search_knowledge", {"query": "x", "top_k": 2}, "takes: query, limit, prefix"),
        ("search_knowledge", {"query": "x " * 5000}, "limit is 4,096"),
        ("grep", {"pattern": "login("}, "literal"),
        ("read_passage", {"citation": "on-call.md"}, "Did you mean docs/on-call.md?"),
        ("read_passage", {"citation": "docs/on-call.md", "cursor": 99}, "cursor must be below"),
        ("add_document", {"source": "file:///absent/note.md"}, "not an http(s) URL"),
        ("summon", {}, "search_knowledge"),
    ],
)
def test_a_wrong_call_says_what_to_change(server, tool, arguments, named):
    assert named in server.refusal(tool, **arguments)


def test_tables_are_listed_queried_and_asked(server):
    server.call("add_document", source="kayaks.csv", text="Kayak,Paddles\nOtter,3\nHeron,4\n")
    (table,) = server.call("query_tables", doc_id="kayaks.csv")["tables"]
    assert (table["name"], table["columns"][1]["examples"]) == ("kayaks", [3, 4])
    result = server.call("query_tables", query="SELECT SUM(Paddles) FROM kayaks")
    assert (result["rows"], result["tables"][0]["doc_id"]) == ([[7]], "kayaks.csv")
    assert '"Paddles"' in server.refusal("query_tables", query="SELECT Oars FROM kayaks")
    assert server.call("ask", question="Which kayak has the most paddles?")["value"] == "Heron"
