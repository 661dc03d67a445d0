"""One request gets one result, whether it comes through the library, the command line, HTTP or MCP."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sourcebook.interfaces.cli import app

FILES = {
    "refunds.md": "# Refunds\n\nA customer may ask for a refund within 14 days of delivery.",
    "shipping.md": "# Shipping\n\nParcels leave the warehouse every Tuesday.",
}
COVERED = "Within how many days may a customer ask for a refund?"
NOT_COVERED = "Who won the snooker championship?"
CITATION = "docs/refunds.md#0"
TRUE_CLAIM = f"A customer may ask for a refund within 14 days of delivery [{CITATION}]."
FALSE_CLAIM = TRUE_CLAIM.replace("14", "30")


def through_library(caller, question, draft, pin):
    book = caller.book
    results = book.ask(question), book.search(question, 3, rerank=True), book.verify(draft), book.resolve(pin)
    return map(asdict, results)


def through_command_line(caller, question, draft, pin):
    def run(*arguments, **options):
        place = ["--store", str(caller.book.path), "--namespace", caller.namespace, "--json"]
        return json.loads(CliRunner().invoke(app, [*arguments, *place], **options).stdout)

    search = run("search", question, "-k", "3", "--rerank")
    return run("ask", question), search, run("verify", "-", input=draft), run("resolve", pin)


def through_http(caller, question, draft, pin):
    search = caller.ok("search", query=question, top_k=3, mode="hybrid", rerank=True)
    verdict, resolution = caller.ok("verify", draft=draft), caller.ok("resolve", pin=pin)
    return caller.ok("ask", question=question), search, verdict, resolution


def through_mcp(caller, question, draft, pin):
    """The core tools have no `resolve`; `read_passage` follows a pin."""

    def call(tool, **arguments):
        result = caller.tool(tool, **arguments)
        text = " ".join(block["text"] for block in result["content"])
        for gap in result["structuredContent"]["gaps"]:
            assert gap["source"] in text, "A client that reads only the text must see the gap too."
        return result["structuredContent"]

    found, read = call("search_knowledge", query=question), call("read_passage", citation=pin, neighbours=0)
    [passage] = read["passages"]
    status = "current" if pin.startswith(passage["citation"]) and "notice" not in passage else "moved"
    resolution = {"status": status, "citation": passage["citation"], "gaps": read["gaps"]}
    search = {"items": found["results"], "gaps": found["gaps"]}
    return call("ask", question=question), search, call("verify_answer", draft=draft), resolution


def summary(answer, search, verdict, resolution):
    def gaps(result):
        """A remote caller is not told where on the server a file is."""
        return [(gap["kind"], Path(gap["source"]).name) for gap in result["gaps"]]

    # `search_knowledge` gives no hits when none shares a word with the query or is judged relevant.
    hits = search["items"] if any(hit.get("matched_terms", True) for hit in search["items"]) else []
    return {
        "ask": (answer["status"], [hit["citation"] for hit in answer["citations"]], gaps(answer)),
        "text": answer["text"],
        "search": ([hit["citation"] for hit in hits], gaps(search)),
        "verify": (verdict["passed"], [claim["citations"] for claim in verdict["claims"]], gaps(verdict)),
        "resolve": (resolution["status"], resolution["citation"], gaps(resolution)),
    }


@pytest.mark.parametrize(
    ("question", "draft", "unreadable", "gaps"),
    [
        pytest.param(COVERED, TRUE_CLAIM, None, [], id="answered"),
        pytest.param(NOT_COVERED, FALSE_CLAIM, None, [], id="miss"),
        pytest.param(COVERED, FALSE_CLAIM, "terms.pdf", [("failed_file", "terms.pdf")], id="damaged file"),
        pytest.param(
            NOT_COVERED, TRUE_CLAIM, "terms.xyz", [("unsupported_format", "documents")], id="no reader"
        ),
    ],
)
def test_every_interface_gives_the_same_result(caller, tmp_path, question, draft, unreadable, gaps):
    folder = tmp_path / "docs"
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    if unreadable:
        (folder / unreadable).write_bytes(b"\x00\x01 not a document")
    caller.book.add(folder)
    request = question, draft, caller.book.read(CITATION)[0].pin

    expected = summary(*through_library(caller, *request))
    is_covered, passes = question == COVERED, draft == TRUE_CLAIM
    assert expected["ask"] == (("answered", [CITATION], gaps) if is_covered else ("not_covered", [], gaps))
    assert expected["search"] == ([CITATION, "docs/shipping.md#0"] if is_covered else [], gaps)
    assert expected["verify"] == (passes, [[CITATION]], [] if passes else gaps)
    assert expected["resolve"] == ("current", CITATION, [])
    for interface in (through_command_line, through_http, through_mcp):
        assert summary(*interface(caller, *request)) == expected, interface.__name__


def test_texts_added_under_different_folders_stay_apart(caller):
    for name, text in {"a/notes.md": "Otters swim.", "/b/../notes": "Moles dig."}.items():
        assert (
            caller.tool("add_document", source=name, text=text)["structuredContent"]["counts"]["added"] == 1
        )
    assert [one.doc_id for one in caller.book.documents()] == ["a/notes.md", "b/notes.md"]


def test_reading_a_pin_says_that_its_passage_was_edited(caller):
    caller.book.put("rule", "Refunds take 14 days.")
    pin = caller.book.read("rule#0")[0].pin
    caller.book.put("rule", "Ask the shop first. Refunds take 14 days.")
    [passage] = caller.tool("read_passage", citation=pin)["structuredContent"]["passages"]
    assert "was edited or replaced" in passage["notice"]
    assert passage["notice"] == caller.book.resolve(pin).notice


def test_a_remote_caller_greps_and_reads_a_document(caller):
    caller.book.put("rule", "Ask first.\nRefunds take 14 days.", metadata={"year": 2024})
    [match] = caller.ok("grep", pattern=r"\d+ days", text_filters={"year": "2024"})["items"]
    assert (match["citation"], match["location"]["line"]) == ("rule#0", 2)
    assert (
        caller.tool("grep", pattern=r"\d+ days")["structuredContent"]["matches"][0]["text"] == match["text"]
    )
    [line] = caller.tool("read_passage", citation="rule", start_line=2)["structuredContent"]["passages"]
    assert line["text"] == match["text"]


def test_search_and_ask_both_say_that_nothing_was_searched(caller, tmp_path):
    caller.book.put("rule", "Refunds take 14 days.")
    for within in ({"doc_id": "rules"}, {"folder": tmp_path}):
        [gap] = caller.book.search("refunds", mode="lexical", **within).gaps
        assert (gap.kind, [gap]) == ("not_searched", caller.book.ask("refunds", **within).gaps)
