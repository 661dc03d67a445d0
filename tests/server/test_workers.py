"""`serve --workers`: several processes that must act as one server."""

import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from support.server import Server, eventually, failure

RATE = 200


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [one for one in children if one.status() != "zombie" and "http.worker" in " ".join(one.cmdline())]


@pytest.fixture(scope="module")
def served(tmp_path_factory, handbook_folder):
    """Each request takes a new connection, and so reaches either worker."""
    agent = handbook_folder.parent / "support-agent"
    settings = {"requests_per_minute": RATE, "max_body_mb": 0.1, "allow_private_urls": True}
    options = ("--no-embed", "--agent", agent)
    with Server(tmp_path_factory.mktemp("workers"), *options, workers=2, **settings) as server:
        server.http.headers["Connection"] = "close"
        yield server
        assert "Traceback" not in server.log


def test_the_operator_is_served_but_not_through_a_proxy(served):
    operator = served.anyone()
    assert operator.ok("library/held-out") == {"paths": []}
    assert (
        operator.ok("agent/run", question="Hello")["run_id"] == operator.ok("agent/runs")["runs"][0]["run_id"]
    )
    assert failure(operator.send("library/held-out", {"X-Forwarded-For": "192.0.2.1"})) == (403, "forbidden")
    page = served.http.get("/static/lib/api.js?v=1")
    assert "XMLHttpRequest" in page.text and len(page.headers.get_list("Content-Security-Policy")) == 1


def test_every_worker_sees_a_write_a_job_and_a_revocation(served):
    caller = served.tenant()
    caller.ok("put", doc_id="a", text="Refunds take a week.")
    job = caller.send("upload", files={"file": ("b.txt", b"Refunds are free.")}, data={"embed": "false"})
    assert caller.finished(job.json())["report"]["added"] == ["b.txt"]
    assert {caller.ok("search", query="refunds")["total"] for _ in range(10)} == {2}
    assert caller.tool("status")["structuredContent"]["documents"] == 2
    served.book.tokens.revoke(caller.token)
    assert {caller.post("search", query="refunds").status_code for _ in range(10)} == {401}


def test_refusals_and_event_streams_arrive_whole(served):
    caller, json = served.tenant(), {"Content-Type": "application/json"}
    for operation in ("put", "search"):
        assert failure(caller.send(operation, json, content=iter([b" " * 60_000] * 2))) == (413, "too_large")
        assert failure(caller.send(operation, json, content=b"[")) == (400, "invalid_argument")
    chat = {"model": "sourcebook", "stream": True, "messages": [{"role": "user", "content": "Hello"}]}
    reply = served.http.post("/v1/chat/completions", json=chat, headers=caller.headers)
    assert reply.text.endswith("data: [DONE]\n\n")


def test_a_rate_and_the_metrics_count_the_requests_of_all_workers(served):
    caller = served.tenant()
    with ThreadPoolExecutor(4) as threads:
        statuses = list(threads.map(lambda _: caller.post("list").status_code, range(RATE * 3 // 2)))
    assert statuses.count(200) >= RATE and 429 in statuses
    line = f'sourcebook_requests_total{{route="/api/v2/knowledge/list",status="200"}} {statuses.count(200)}.0'
    assert all(line in served.http.get("/metrics").text for _ in range(5))


def test_a_worker_that_dies_is_replaced_and_callers_wait_for_it(served):
    caller, before = served.tenant(), workers_of(served)
    before[0].kill()
    eventually(lambda: len(set(workers_of(served)) - set(before)) == 1)
    assert all(caller.post("search", query="x").is_success for _ in range(10))
    assert "A worker process ended with status -9" in served.log


def test_the_server_recovers_when_the_system_deletes_its_temporary_folder(served):
    caller, before = served.tenant(), workers_of(served)
    shutil.rmtree(before[0].environ()["PROMETHEUS_MULTIPROC_DIR"])
    eventually(lambda: len(set(workers_of(served)) - set(before)) == 2)
    caller.ok("put", doc_id="a", text="Refunds take a week.")
    assert {caller.ok("search", query="refunds")["total"] for _ in range(10)} == {1}


def test_ctrl_c_lets_a_request_finish_and_leaves_no_process(served, site):
    url, release, workers = site.serve("/", "<p>Late.</p>"), threading.Event(), workers_of(served)
    answer = site.routes["/"]
    site.routes["/"] = lambda handler: release.wait() and answer(handler)
    with ThreadPoolExecutor() as threads:
        preview = threads.submit(served.tenant().post, "preview-url", url=url)
        eventually(lambda: site.requests)
        for process in (served.process, *workers):
            process.send_signal(signal.SIGINT)
        eventually(lambda: "Stopping" in served.log)
        release.set()
        assert preview.result().is_success
    assert served.process.wait(60) == 0
    assert len(workers) == 2 and not any(worker.is_running() for worker in workers)


def test_a_second_namespace_brings_a_worker_that_ends_with_a_killed_server(tmp_path):
    def is_refused():
        try:
            return not server.http.get("/healthz")
        except httpx.TransportError as error:
            return isinstance(error, httpx.ConnectError)

    with Server(tmp_path, "--no-embed", workers=None) as server:
        caller, main = server.tenant(), psutil.Process(server.process.pid)
        caller.ok("put", doc_id="a", text="Refunds take a week.")
        assert not workers_of(server)
        server.tenant()
        eventually(lambda: caller.ok("get", doc_id="a")["found"] and main.nice() > psutil.Process().nice())
        assert [caller.ok("stats")["documents"] for _ in range(3)] == [1] * 3
        [worker] = workers_of(server)
        assert worker.nice() < main.nice()
        assert not [one for one in main.net_connections("tcp") if one.status == "ESTABLISHED"]
        server.process.kill()
        eventually(is_refused)
        assert "Traceback" not in server.log
