import asyncio
import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from sourcebook.backends.models import external
from sourcebook.backends.models.registry import Models
from sourcebook.client import EmbeddingConfig, http_embedding_provider
from sourcebook.errors import ModelError
from sourcebook.settings import Settings

KEY = "key-for-tests"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        rows = [{"index": at, "embedding": [len(text), 1]} for at, text in enumerate(request["input"])]
        status, body = self.server.script.pop(0) if self.server.script else (200, {"data": rows[::-1]})
        if max(map(len, request["input"])) > self.server.window:
            status, body = self.server.refusal
        if status is None:
            self.server.finished.wait()
            return
        self.send_response(status)
        for header in self.server.reply_headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.script, server.finished = [], [], threading.Event()
    server.window, server.reply_headers, server.waits = 1000, {}, []
    monkeypatch.setattr(
        external, "time", SimpleNamespace(sleep=server.waits.append, monotonic=time.monotonic)
    )
    server.url = url = f"http://127.0.0.1:{server.server_port}/v1/"
    settings = Settings(embedding_url=url, embedding_model="remote", embedding_api_key=KEY)
    server.embedder = Models(settings).embedder()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.finished.set()
    server.shutdown()
    server.server_close()


def from_function(function):
    return Models(Settings(), embed=function).embedder()


def test_an_endpoint_is_sent_batches_and_its_rows_are_put_in_order(endpoint):
    vectors = endpoint.embedder.embed_passages(["x" * length for length in range(1, 41)])
    assert vectors[:, 0] / vectors[:, 1] == pytest.approx(range(1, 41))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert [len(request["input"]) for _, _, request in endpoint.requests] == [32, 8]
    assert endpoint.requests[0][:2] == ("/v1/embeddings", f"Bearer {KEY}")
    assert endpoint.embedder.fingerprint == "endpoint:remote:2"


def test_a_busy_endpoint_is_retried_a_bounded_number_of_times(endpoint):
    endpoint.script = [(429, {}), (503, {})]
    assert endpoint.embedder.embed_query("cat").shape == (2,)
    endpoint.script = [(500, {})] * 5
    with pytest.raises(ModelError, match="answered 500"):
        endpoint.embedder.embed_query("cat")
    assert len(endpoint.requests) == 6


@pytest.mark.parametrize("form", ["seconds", "date", "milliseconds"])
def test_passages_wait_as_long_as_a_quota_asks_and_a_query_does_not(endpoint, form):
    endpoint.reply_headers = {
        "seconds": {"Retry-After": "59.5"},
        "date": {"Retry-After": formatdate(time.time() + 60, usegmt=True)},
        "milliseconds": {"Retry-After-Ms": "60000"},
    }[form]
    endpoint.script = [(429, {})]
    assert len(endpoint.embedder.embed_passages(["cat"])) == 1
    endpoint.script = [(429, {})]
    with pytest.raises(ModelError, match="rate limit"):
        endpoint.embedder.embed_query("cat")
    assert endpoint.waits == [pytest.approx(60, abs=20)]


def test_a_quota_that_names_no_time_is_outwaited_and_spent_credit_is_not(endpoint):
    endpoint.script = [(429, {})] * 6 + [(429, {})] + [(429, {"error": {"code": "insufficient_quota"}})]
    for _ in range(2):
        with pytest.raises(ModelError, match="rate limit or the account's credit"):
            endpoint.embedder.embed_passages(["cat"])
    assert sum(endpoint.waits) == 63 and not endpoint.script


def test_prefixes_can_be_set_for_an_alias_and_then_mark_the_vectors(endpoint):
    prefixes = {"embedding_query_prefix": "q: ", "embedding_passage_prefix": "p: "}
    embedder = Models(Settings(embedding_url=endpoint.url, embedding_model="remote", **prefixes)).embedder()
    embedder.embed_passages(["cat"]), embedder.embed_query("cat")
    assert [request["input"] for *_, request in endpoint.requests] == [["p: cat"], ["q: cat"]]
    assert embedder.fingerprint != endpoint.embedder.fingerprint


def test_the_clients_provider_adds_a_familys_prefixes_and_retries(endpoint):
    endpoint.script, endpoint.reply_headers = [(429, {})], {"Retry-After": "0"}
    config = EmbeddingConfig(http_embedding_provider(endpoint.url, "nomic-embed-text"), "nomic-embed-text")
    asyncio.run(config.embed(["cat"])), asyncio.run(config.embed(["cat"], as_queries=True))
    sent = [request["input"][0] for *_, request in endpoint.requests]
    assert sent == ["search_document: cat", "search_document: cat", "search_query: cat"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, f"bad key {KEY}"), "answered 401"),
        ((200, []), "format"),
        ((200, {"data": []}), "one vector a text"),
    ],
)
def test_a_bad_reply_is_named_without_the_key(endpoint, reply, message):
    endpoint.script = [reply]
    with pytest.raises(ModelError, match=message) as failure:
        endpoint.embedder.embed_query("cat")
    assert KEY not in str(failure.value)


@pytest.mark.parametrize(
    "refusal",
    [
        (500, "input is too large to process"),
        (400, "This model's maximum context length is 512 tokens"),
        (400, "Input is too long"),
    ],
)
def test_a_text_past_the_endpoints_window_is_embedded_in_parts(endpoint, refusal):
    endpoint.window, endpoint.refusal = 100, refusal
    vectors = endpoint.embedder.embed_passages(["x" * 7, "y" * 400, "z" * 9])
    assert vectors[:, 0] / vectors[:, 1] == pytest.approx([7, 100, 9])
    endpoint.window = 0
    with pytest.raises(ModelError, match=refusal[1]):
        endpoint.embedder.embed_query("y" * 400)


def test_the_address_keeps_its_query_and_a_local_one_goes_through_no_proxy(endpoint, monkeypatch):
    origin = f"http://127.0.0.1:{endpoint.server_port}"
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", origin)  # A proxy is sent the whole address as the path.
    Models(Settings(embedding_url=f"{origin}/v1?api-version=2")).embedder().embed_query("cat")
    assert endpoint.requests[0][0] == "/v1/embeddings?api-version=2"


def test_a_silent_endpoint_is_waited_for_once(endpoint, monkeypatch):
    monkeypatch.setattr(external, "READ_SECONDS", 0.3)
    endpoint.script = [(None, None)]
    for message in (r"timed out\.", "a moment ago"):
        with pytest.raises(ModelError, match=message):
            endpoint.embedder.embed_query("cat")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: [[1.0]], "one vector a text"),
        (lambda texts: [[1.0], [1.0, 2.0]], "equally long"),
        (lambda texts: [[float("nan")]] * 2, "NaN"),
        (lambda texts: None, "one vector a text"),
        (lambda texts: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_function_s_output_is_checked(function, message):
    with pytest.raises(ModelError, match=message):
        from_function(function).embed_passages(["a", "b"])


def test_a_change_of_dimension_is_refused():
    embedder = from_function(lambda texts: [[1.0] * len(text) for text in texts])
    embedder.embed_query("ab")
    with pytest.raises(ModelError, match="3 dimensions after 2"):
        embedder.embed_query("abc")


def test_functions_are_told_apart_by_what_they_compute():
    def fingerprint(seed, noise=0.0):
        rows = np.random.default_rng(seed).normal(size=(2, 384))
        return from_function(lambda texts: rows + noise).fingerprint

    assert fingerprint(1) == fingerprint(1, noise=1e-6) != fingerprint(2)


def test_a_request_that_took_too_long_is_sent_again_whole(endpoint):
    endpoint.script = [(500, "the request took too long")]
    endpoint.embedder.embed_query("y" * 400)
    assert [request["input"] for _, _, request in endpoint.requests] == [["y" * 400]] * 2
