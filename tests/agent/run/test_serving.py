"""Runs over HTTP, and their spans."""

import json
from contextlib import closing

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from starlette.testclient import TestClient
from support.chat import tool_call

from sourcebook import Sourcebook
from sourcebook.interfaces.http.app import create_app
from sourcebook.interfaces.tenants.host import Host


def test_each_token_has_its_own_documents_confirmations_and_log(support, server, model, calls, tmp_path):
    with Sourcebook(tmp_path / "store") as book, closing(Host(book, embed=False)) as host:
        (tmp_path / "notes.md").write_text("Refunds are paid within 14 days.")
        book.namespace("ours").add(tmp_path / "notes.md")
        ours, theirs = (book.tokens.create(name) for name in ("ours", "theirs"))
        client = TestClient(app := create_app(host), base_url="http://localhost")

        def post(token, operation, **body):
            return client.post(
                f"/api/v2/agent/{operation}", json=body, headers={"Authorization": f"Bearer {token}"}
            )

        assert post(ours, "describe").status_code == 404
        settings = model(
            [tool_call("live_delete_backup", {"name": "old"})], "Refunds are paid within 14 days [1]."
        )
        app.state.runner = support({"mcp_servers": [server("live")]}, book=book, **settings)
        assert post(ours, "describe").json()["name"] == "Wren"

        response = post(
            ours, "run", question="How soon are refunds paid?", history=[{"question": "Hi", "answer": "Hi"}]
        )
        run = response.json()
        assert "14 days" in run["text"] and str(tmp_path) not in response.text
        assert run["parts"][0]["sources"] == ["documents"]
        assert post(theirs, "run", question="How soon are refunds paid?").json()["status"] == "not_covered"
        assert post(ours, "run", question=" ").status_code == 400

        assert [one["run_id"] for one in post(ours, "runs").json()["runs"]] == [run["run_id"]]
        masked = json.loads(json.dumps(run["trace"]).replace('"old"', '"…"'))
        assert post(ours, "trace", run_id=run["run_id"]).json()["trace"] == masked
        for token, run_id in ((theirs, run["run_id"]), (ours, "*")):
            assert post(token, "trace", run_id=run_id).status_code == 404

        waiting = {"confirmation_id": run["pending"][0]["confirmation_id"]}
        assert post(theirs, "confirm", **waiting).status_code == 404 and calls == []
        assert [post(token, "pending").json()["pending"] for token in (ours, theirs)] == [run["pending"], []]
        assert post(theirs, "decline", **waiting).status_code == 404
        made = post(ours, "confirm", **waiting).json()
        assert post(ours, "outcome", **waiting).json() == made and calls == ["delete_backup old True"]
        assert post(theirs, "outcome", **waiting).status_code == 404


@pytest.fixture
def spans():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    yield exporter
    provider.shutdown()


def test_steps_and_tool_calls_are_spans_under_the_run(support, server, spans):
    run = support({"mcp_servers": [server("live")]}).run("Is checkout healthy?")
    *steps, whole = (
        one for one in spans.get_finished_spans() if one.instrumentation_scope.name == "sourcebook.agent"
    )
    assert [span.name for span in steps] == [event.kind for event in run.trace]
    assert {span.parent.span_id for span in steps} == {whole.context.span_id}
    assert "service_status" in [span.attributes.get("sourcebook.tool") for span in steps]
