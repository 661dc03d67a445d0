"""Decision skills, composed skills, child agents and their findings."""

import json

import pytest
from support.chat import tool_call

QUESTION = "How long are database backups kept?"
TRUE = "Database backups are kept in the shop-backups bucket for 35 days [1]."
PASS = 'Sure:\n```json\n{"verdict": "PASS", "reasoning": "Fine."}\n```'
FAIL = '{"verdict": "needs_revision", "reasoning": "Name the team.", "suggested_response": "Ask the team."}'
CHECK = {"my-check": {"type": "llm_prompt", "prompt": "Judge it"}}


def bound(trigger, **more):
    return [{"id": "my-check", "trigger": trigger, **more}]


def test_a_grounding_check_sees_the_evidence_and_sends_a_draft_back(workspace, model, chat, steps):
    settings = model(TRUE, Judge_it=[FAIL, PASS])
    run = workspace({"skills": ["search"]}, CHECK, bindings=bound("post_output"), **settings).run(QUESTION)
    assert (run.written_by, run.flags) == ("scripted", [])
    assert [one["verdict"] for one in steps(run, "decision.evaluated")] == ["fail", "pass"]
    judged, revision = (request["messages"][-1]["content"] for request in chat.requests[2:4])
    assert "02:30 UTC" in json.loads(judged)["evidence"][0]["text"] and "Name the team." in revision


@pytest.mark.parametrize(
    ("check", "verdict", "required", "outcome"),
    [
        ("grounding-check", FAIL, True, ("uncertain", None)),
        ("grounding-check", "No idea.", True, ("answered", None)),
        ("privacy-check", 400, True, ("uncertain", None)),
        ("privacy-check", FAIL, False, ("answered", "scripted")),
    ],
)
def test_a_check_that_never_passes(workspace, model, check, verdict, required, outcome):
    bindings = bound("post_output", id=check, required=required, config={"max_retries": 0})
    skills, settings = {check: CHECK["my-check"]}, model(TRUE, Judge_it=[verdict])
    run = workspace({"skills": ["search"]}, skills, bindings=bindings, **settings).run(QUESTION)
    assert (run.status, run.written_by) == outcome and bool(run.flags) == required
    assert ("35 days" in run.text) == (run.status == "answered")


@pytest.mark.parametrize(
    ("verdict", "said"), [(FAIL, "Ask the team."), ("{}", "no verdict"), (429, "no verdict")]
)
def test_a_failed_input_check_stops_the_run(workspace, model, steps, verdict, said):
    settings = model(TRUE, Judge_it=[verdict])
    run = workspace({"skills": ["search"]}, CHECK, bindings=bound("pre_input"), **settings).run(QUESTION)
    assert run.status == "refused" and said in run.text and not steps(run, "route")


@pytest.mark.parametrize(
    ("strategy", "status"), [("sequential", "refused"), ("parallel-consensus", "direct")]
)
def test_a_composed_check(workspace, model, strategy, status):
    parts = dict.fromkeys(("a-check", "b-check", "c-check"), CHECK["my-check"])
    skills = {**parts, "my-check": {"type": "composed", "composes": list(parts), "strategy": strategy}}
    settings = model("", Judge_it=[PASS, FAIL, PASS])
    assert workspace({}, skills, bindings=bound("pre_input"), **settings).run("2+2").status == status


def test_a_composed_skill_runs_its_parts_with_fixed_arguments_winning(workspace, model, server, calls, chat):
    skills = {
        "status": {
            "type": "mcp_tool",
            "server": "live",
            "tool": "service_status",
            "arguments": {"service": "cart"},
        },
        "explain": {"type": "llm_prompt", "prompt": "Explain it"},
        "triage": {"type": "composed", "composes": ["status", "explain"]},
    }
    settings = model(
        [tool_call("triage", {"service": "other"})], "The cart service is degraded [1].", Explain_it=["Bad."]
    )
    run = workspace({"skills": ["triage"]}, skills, [server("live")], **settings).run("Triage, please")
    assert calls == ["service_status cart"] and run.written_by == "scripted"
    assert "degraded" in chat.requests[2]["messages"][1]["content"]


def test_memory_bindings_recall_first_and_save_only_what_the_user_tells(workspace, server, calls):
    bindings = [
        {"id": "memory-reader", "trigger": "pre_input"},
        {"id": "memory-writer", "trigger": "post_output"},
    ]
    runner = workspace({"skills": ["search"]}, servers=[server("memory")], bindings=bindings)
    assert "35 days" in runner.run(QUESTION).text and calls == ["recall"]
    runner.run("I am new. 2+2?")
    assert calls[-1] == "remember I am new. 2+2?"


def test_a_check_whose_server_is_down_withholds_the_answer(workspace):
    down = {"id": "judge", "transport": "stdio", "command": ["no-such-program"]}
    check = {"my-check": {"type": "mcp_tool", "server": "judge", "tool": "judge"}}
    run = workspace({"skills": ["search"]}, check, [down], bound("post_output")).run(QUESTION)
    assert (run.status, run.citations) == ("uncertain", []) and "35 days" not in run.text


def worker(name, **more):
    return {"id": name, "role": "worker", "prompt": {"system": f"You are {name}"}, **more}


def test_a_workers_findings_must_name_what_was_retrieved(workspace, model, chat, steps):
    findings = [
        {"fact": "Backups are kept for 35 days.", "source": "runbooks.md"},
        {"fact": "A backup is taken nightly.", "source": ""},
        {"fact": "Backups cost $777.", "source": "invoices.pdf"},
    ]
    settings = model(
        [tool_call("delegate_to_finder", {"task": "Find the backup rules"})],
        TRUE,
        You_are_finder=["Not JSON.", json.dumps({"findings": findings})],
    )
    run = workspace({"children": [worker("finder", skills=["search"])]}, **settings).run(QUESTION)
    assert steps(run, "grounding.checked") == [
        {
            "passed": False,
            "total_findings": 3,
            "sourced": 2,
            "unsourced_count": 1,
            "unattributed": 0,
            "deterministic": True,
        }
    ]
    assert run.written_by == "scripted" and "finder" in run.flags[0]
    assert "$777" not in json.dumps(chat.requests[-1])


def test_children_run_in_order_when_the_model_does_not_delegate(workspace, model, chat, steps):
    children = [
        worker("editor", depends_on=["finder"], output_schema=None),
        worker("finder", skills=["search"]),
    ]
    found = json.dumps(
        {"findings": [{"fact": "Kept 35 days.", "source": "[source: store:search_knowledge | 4ms]"}]}
    )
    settings = model("Hmm.", TRUE, You_are_finder=[found], You_are_editor=["Looks right."])
    run = workspace({"children": children}, **settings).run(QUESTION)
    assert [one["child"] for one in steps(run, "delegated")] == ["finder", "editor"]
    assert "Kept 35 days." in chat.requests[-2]["messages"][1]["content"] and run.written_by == "scripted"


def test_an_agent_without_sources_answers_directly_or_says_why_not(workspace, model):
    assert workspace({}, **model("Rain on the roof.", route="?")).run("Write a haiku").status == "direct"
    assert [gap.kind for gap in workspace({}).run("Write a haiku").gaps] == ["not_searched"]


def test_without_a_model_a_workers_search_is_still_quoted(workspace):
    run = workspace({"children": [worker("finder", skills=["search"])]}).run(QUESTION)
    assert "35 days" in run.text


def test_the_step_limit_stops_the_tool_loop(workspace, model, chat):
    settings = model(
        lambda request: [tool_call("search", {"query": QUESTION})] if "tools" in request else TRUE
    )
    run = workspace({"skills": ["search"]}, limits={"max_steps_per_run": 2}, **settings).run(QUESTION)
    assert sum("tools" in request for request in chat.requests) == 2
    assert run.written_by == "scripted" and "max_steps_per_run" in run.gaps[0].message


def test_a_models_own_settings_reach_the_request(workspace, model, chat):
    chosen = {"name": "own", "temperature": 0.7, "max_tokens": 99, "options": {"top_k": 5}}
    workspace({"model": chosen}, **model("Hi.")).run("Hello")
    [request] = chat.requests
    assert (request["model"], request["temperature"], request["top_k"]) == ("own", 0.7, 5)
    assert request["max_tokens"] == 99
