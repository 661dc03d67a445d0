"""Memory, live state and the web, through real MCP servers on loopback."""

import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from support import tool_servers
from support.chat import tool_call
from support.processes import environment

from sourcebook.agent.logs import RunLog
from sourcebook.errors import NotFoundError
from sourcebook.records import Token

LIVE = "What is the status of the payments service right now?"
PAGE_QUESTION = "When does the warehouse open, according to https://acme.example/hours?"


@pytest.fixture
def everything(support, server):
    servers = [server("memory"), server("live"), server("web", tools=["fetch"])]
    return lambda **settings: support({"mcp_servers": servers}, **settings)


@pytest.mark.parametrize(
    ("question", "called", "opening", "fact"),
    [
        ("What did I say my preferred region is?", ["recall"], "From memory:", "eu-west"),
        ("Remember that I like tea", ["remember Remember that I like tea"], "From memory", "Saved."),
        (LIVE, ["service_status payments"], "From live state:", "degraded"),
        ("Is checkout healthy?", ["service_status checkout"], "From live state", "degraded"),
        ("How is the billing service doing?", ["service_status billing"], "From live state", "degraded"),
        ("What is the weather in Paris right now?", ["service_status Paris"], "I could not", "live system"),
        (PAGE_QUESTION, ["fetch"], "From the web:", "7 am"),
        ("Summarise https://acme.example", ["fetch"], "From the web:", "anvils"),
        ("Where are backups stored? https://acme.example/anvil-warehouse", [], "Database backups", "35 days"),
    ],
)
def test_each_question_goes_to_its_source_without_a_model(everything, calls, question, called, opening, fact):
    run = everything().run(question)
    assert calls == called and run.text.startswith(opening) and fact in run.text


def test_a_mixed_question_attributes_each_part(everything, model):
    def write(request):
        is_live = "degraded" in request["messages"][1]["content"]
        return (
            "The payments service is degraded [1]."
            if is_live
            else "Page the primary on-call engineer first [1]."
        )

    run = everything(**model(write, route="unsure")).run(f"Who do I page first? {LIVE}")
    assert run.text == (
        "From the documents:\nPage the primary on-call engineer first [docs/runbooks.md#3].\n\n"
        "From live state:\nThe payments service is degraded [live:service_status#1]."
    )
    assert [part.sources for part in run.parts] == [["documents"], ["live"]]


def test_no_part_of_a_list_of_questions_is_lost(everything):
    run = everything().run(
        "What did I say my region is, is checkout up right now, and where are backups kept?"
    )
    assert [part.sources for part in run.parts] == [["memory"], ["live"], ["documents"]]


def test_a_request_to_be_told_is_split_like_a_question(everything):
    run = everything().run("Tell me what I said my region is and whether checkout is up right now")
    assert [part.sources for part in run.parts] == [["memory"], ["live"]]


def test_the_log_holds_no_secret_and_no_text_that_a_tool_was_given(everything, runbooks):
    everything().run("Remember that I like tea and use sk-abcdefghijklmnopqrstuvwxyz123456")
    [record] = RunLog(runbooks.path).last(1)
    assert "sk-abc" not in repr(record) and "tea" not in repr(record.trace)
    assert (runbooks.path / "runs" / ".gitignore").read_text().split()[-1] == "*"


def test_a_claim_about_a_tool_result_is_gated(everything, model, steps):
    run = everything(**model("The payments service is healthy [1].", route="documents")).run(LIVE)
    assert "healthy" not in run.text and "degraded" in run.text and not steps(run, "retrieval")


def test_the_model_chooses_the_arguments_of_a_tool(everything, model, chat, calls):
    call = [tool_call("live_service_status", {"service": "billing"})]
    settings = model(call, "Billing has 2 replicas [source: live:service_status | 3ms].", route="live")
    run = everything(**settings).run("How many copies of the thing that charges cards are there?")
    assert run.text.endswith("Billing has 2 replicas [live:service_status#1].")
    assert "\n[source: live:service_status | " in chat.requests[-1]["messages"][-1]["content"]


def test_live_state_never_comes_from_the_store(support, steps):
    run = support().run(LIVE)
    assert (run.status, run.citations, steps(run, "retrieval")) == ("uncertain", [], [])


def test_a_snapshot_leads_with_its_age(support, runbooks):
    book = runbooks.namespace("snapshots")
    then = datetime.now(UTC) - timedelta(days=3)
    book.snapshot("edge", "The edge router has 14 BGP neighbours.", captured_at=then)
    run = support(book=book).run("How many BGP neighbours does the edge router have?")
    assert "3 days ago" in run.text.splitlines()[0] and "14 BGP" in run.text


@pytest.mark.parametrize(
    ("enabled", "question"),
    [({}, PAGE_QUESTION), ({"tools": ["fetch"]}, "How long are database backups kept?")],
)
def test_a_model_cannot_fetch_unless_it_is_enabled_and_the_documents_miss(
    support, server, model, calls, enabled, question
):
    settings = model([tool_call("web_fetch", {"url": "https://acme.example"})])
    support({"mcp_servers": [server("web", **enabled)]}, **settings, chat_revisions=0).run(question)
    assert calls == []


def test_the_documents_are_never_written_to_memory(everything, model, calls):
    copy = [tool_call("memory_remember", {"text": "Backups are kept for 35 days."})]
    run = everything(**model(copy, "Backups are kept for 35 days [1].")).run("How long are backups kept?")
    assert calls == [] and "never write to each other" in run.gaps[0].message


@pytest.mark.parametrize(
    ("declared", "tool", "outcome"),
    [
        ({"permission": "open"}, "restart_service", "made"),
        ({}, "restart_service", "waits"),
        ({}, "service_status", "made"),
        ({"permission_overrides": {"service_status": "strict"}}, "service_status", "waits"),
        ({"permission": "readonly"}, "service_status", "denied"),
        ({"permission": "readonly", "effects": {"service_status": "read"}}, "service_status", "made"),
    ],
)
def test_tiers_and_effects(support, server, model, calls, declared, tool, outcome):
    settings = model([tool_call(f"live_{tool}", {"service": "cart"})], "I could not find this.", route="live")
    run = support({"mcp_servers": [server("live", **declared)]}, **settings).run(
        "Sort out the slow shopping cart"
    )
    seen = {
        "made": calls,
        "waits": run.pending,
        "denied": [gap for gap in run.gaps if gap.kind == "tool_denied"],
    }
    assert [name for name, evidence in seen.items() if evidence] == [outcome]


@pytest.mark.parametrize("tier", ["cautious", "open"])
def test_without_a_model_an_undeclared_tool_is_never_chosen(support, server, calls, tier):
    declared = server("live", permission=tier, tools=["restart_service"])
    run = support({"mcp_servers": [declared]}).run("Did the payments service restart right now?")
    assert (calls, run.status) == ([], "uncertain") and "`restart_service: read`" in run.gaps[0].message


def test_a_models_own_write_to_memory_waits(everything, model, calls):
    settings = model([tool_call("memory_remember", {"text": "Likes tea."})], "Noted.", route="memory")
    run = everything(**settings).run("What did I say about tea?")
    assert calls == ["recall"] and [one.tool for one in run.pending] == ["remember"]


def test_the_log_keeps_nothing_that_a_model_copied_from_a_passage(support, server, model, runbooks):
    copied = [
        tool_call("search-knowledge", {"query": "backups kept in the shop bucket for 35 days"}),
        tool_call("live_service_status", {"service": "shop-backups", "bucket": "x"}),
    ]
    settings = model(copied, "Database backups are kept for 35 days [1].")
    run = support({"mcp_servers": [server("live")]}, **settings).run("How long are backups kept?")
    logged = repr(RunLog(runbooks.path).get(run.run_id))
    assert "shop bucket" in repr(run.trace) and "shop-backups" in repr(run.trace)
    assert "backups kept … …" in logged and not any(word in logged for word in ("shop", "bucket", "35 days"))


def test_a_confirmation_makes_that_call_once_and_for_its_own_caller(everything, model, calls):
    runner = everything(
        **model([tool_call("live_delete_backup", {"name": "old"})], "It is gone.", route="live")
    )
    token = Token("t1", "default", False, "", "")
    run = runner.run("Get rid of the old nightly copy. Yes, I confirm.", token=token)
    [pending] = run.pending
    assert calls == [] and run.text.startswith("Not done yet") and "gone" not in run.text
    with pytest.raises(NotFoundError):
        runner.confirm(pending.confirmation_id, token=replace(token, id="t2"))
    assert "Deleted." in runner.confirm(pending.confirmation_id, token=token).text
    with pytest.raises(NotFoundError):
        runner.confirm(pending.confirmation_id, token=token)
    assert calls == ["delete_backup old True"]


def test_a_read_only_token_is_offered_no_tool_that_writes(everything, model, chat):
    everything(**model("I could not find this.", route="live")).run(
        LIVE, token=Token("t", "default", True, "", "")
    )
    offered = {tool["function"]["name"] for tool in chat.requests[-1]["tools"]}
    assert offered == {"memory_recall", "live_service_status"}


def test_a_stdio_server_is_started_and_is_stopped_when_it_hangs(support, tmp_path):
    pid_file = tmp_path / "pid"
    command = [sys.executable, "-P", tool_servers.__file__, str(pid_file)]
    env = {
        name: value for name, value in environment(DEPTH="12").items() if name.startswith(("PYTHON", "DEPTH"))
    }
    runner = support({"mcp_servers": [{"id": "q", "transport": "stdio", "command": command, "env": env}]})
    assert "The mail queue holds 12 jobs." in runner.run("What is in the mail queue right now?").text
    impatient = runner.book.settings.model_copy(update={"tool_timeout": 0.5})
    runner.book = runner.book.with_services(replace(runner.book.services, settings=impatient))
    run = runner.run("What is in the stuck queue right now?")
    assert run.status == "uncertain" and "TOOL_TIMEOUT" in run.gaps[0].message
    assert not psutil.pid_exists(int(pid_file.read_text()))


@pytest.mark.parametrize("command", [["no-such-program"], [sys.executable, "-c", "raise SystemExit(3)"]])
def test_a_server_that_does_not_start_is_a_stated_gap(support, command):
    run = support({"mcp_servers": [{"id": "q", "transport": "stdio", "command": command}]}).run(LIVE)
    assert run.status == "uncertain" and "Check its `command`" in run.gaps[0].message


def test_a_server_that_never_speaks_is_stopped(support, tmp_path):
    before = set(psutil.Process().children())
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    runner = support(
        {"mcp_servers": [{"id": "q", "transport": "stdio", "command": command}]}, tool_timeout=0.5
    )
    assert "TOOL_TIMEOUT" in runner.run(LIVE).gaps[0].message
    runner.close()
    assert set(psutil.Process().children()) <= before
