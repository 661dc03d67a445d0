"""Confirming and declining calls to a real MCP server."""

import io
import sys
from dataclasses import replace

import pytest
from support.chat import tool_call

from sourcebook import Sourcebook
from sourcebook.agent import waiting_calls
from sourcebook.agent.logs import RunLog
from sourcebook.agent.records import Exchange
from sourcebook.errors import NotFoundError
from sourcebook.interfaces.cli.agents import _with_decisions
from sourcebook.records import Token

REQUEST = "Get rid of the old nightly copy."
MADE = ["delete_backup old True"]


@pytest.fixture
def asking(support, server, model, tmp_path):
    """Starts a runner whose model asks for one call, and returns it with that run and the call's id."""
    with Sourcebook(tmp_path / "store") as book:

        def ask(tool="delete_backup", token=None, request=REQUEST, **arguments):
            settings = model([tool_call(f"live_{tool}", arguments or {"name": "old"})], "No.", route="live")
            runner = support({"mcp_servers": [server("live")]}, book=book, **settings)
            run = runner.run(request, token=token)
            return runner, run, run.pending[0].confirmation_id

        yield ask


def decisions(runner, run):
    trace = RunLog(runner.book.path).get(run.run_id).trace
    return [event.detail["decision"] for event in trace if "decision" in event.detail]


def test_a_declined_call_is_never_made_and_both_runs_say_so(asking, calls):
    token = Token("t1", "default", False, "", "")
    runner, run, call = asking(token=token)
    with pytest.raises(NotFoundError):
        runner.decline(call)
    assert (runner.pending(), runner.pending(token=token)) == ([], run.pending)
    declined = runner.decline(call, token=token)
    with pytest.raises(NotFoundError, match="was declined"):
        runner.confirm(call, token=token)
    assert decisions(runner, run) == decisions(runner, declined) == ["declined"]
    assert calls == [] and "was not run" in declined.text


def test_a_call_outlives_its_runner_and_is_made_once_however_often_it_is_asked_for(asking, calls):
    first, run, call = asking()
    second, _, again = asking()
    made = second.confirm(call)
    assert again == call and second.outcome(call) == made and "Deleted." in made.text
    for runner in (first, second):
        with pytest.raises(NotFoundError, match="confirmed already"):
            runner.confirm(call)
    assert calls == MADE and decisions(first, run) == ["confirmed"]
    assert {"name": "old", "confirmed": "…"} in [
        event.detail.get("arguments") for event in RunLog(first.book.path).get(made.run_id).trace
    ]


def test_a_secret_a_quotation_or_an_expired_call_is_not_kept_on_disk(asking, calls, monkeypatch):
    secret = "postgres://app:s3cr3tPassw0rd@db/app"
    runner, _, with_secret = asking(request=f"Get rid of {secret} now.", name=secret)
    quoting, _, with_quotation = asking(name="Backups are kept in the Leeds vault.")
    with monkeypatch.context() as patch:
        patch.setattr(waiting_calls, "CONFIRM_WITHIN_SECONDS", 0)
        *_, expired = asking()
    with pytest.raises(NotFoundError, match="expired"):
        runner.confirm(expired)
    assert list((runner.book.path / "waiting").glob("*.json")) == [] and MADE[0] not in calls
    assert "Deleted." in runner.confirm(with_secret).text
    assert "Deleted." in quoting.confirm(with_quotation).text


@pytest.mark.parametrize(
    ("message", "in_conversation", "waits"),
    [
        ("No, cancel that", False, False),
        ("We still need that backup", True, False),
        ("Hm.", True, False),
        ("Hello", False, True),
        ("Yes, go ahead", True, True),
        ("How do I cancel a subscription?", True, True),
    ],
)
def test_words_can_decline_a_call_and_never_confirm_it(asking, calls, message, in_conversation, waits):
    runner, run, _ = asking()
    reply = runner.run(message, [Exchange(REQUEST, run.text)] if in_conversation else [])
    assert (bool(runner.pending()), reply.text.startswith("Declined")) == (waits, not waits)
    assert MADE[0] not in calls


@pytest.mark.parametrize(("typed", "made"), [("y\n", MADE), ("no, leave it\n", []), ("", [])])
def test_a_terminal_confirms_only_with_a_yes(asking, calls, monkeypatch, typed, made):
    runner, run, _ = asking()
    monkeypatch.setattr(sys, "stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})(typed))
    list(_with_decisions(runner, run))
    assert (calls, decisions(runner, run)) == (made, ["confirmed" if made else "declined"])


def test_a_call_whose_reply_is_lost_is_not_called_a_failure(asking, calls):
    runner, _, call = asking("restart_service", service="slow")
    impatient = runner.book.settings.model_copy(update={"tool_timeout": 1})
    runner.book = runner.book.with_services(replace(runner.book.services, settings=impatient))
    text = runner.confirm(call).text
    assert calls == ["restart_service slow"] and "may have taken effect" in text and "failed" not in text


def test_the_next_run_uses_the_files_as_they_are_on_disk(asking, calls, server, chat, tmp_path):
    runner, _, call = asking()
    file, question = tmp_path / "agent" / "AGENTS.md", "Is checkout healthy?"
    file.write_text(file.read_text().replace(server("live")["endpoint"], server("memory")["endpoint"]))
    assert "has changed" in runner.confirm(call).text and calls == []
    runner.run(question)
    assert "live_recall" in str(chat.requests)
    file.write_text("---\nguardrails: [checkout]\n---\n")
    assert runner.run(question).status == "refused"
    file.write_text("---\nguardrails: [\n---\n")
    run = runner.run(question)
    assert (run.status, [gap.kind for gap in run.gaps]) == ("refused", ["invalid_definition"])
