"""Two replicas, two workers, PostgreSQL and two search nodes, each killed in turn under a load of writes."""

import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import httpx
import pytest
from support.processes import COMMAND, environment
from support.server import Caller, Server, eventually
from support.site import site  # noqa: F401 (a fixture)

from sourcebook import Sourcebook
from sourcebook.backends.store import jobs
from sourcebook.backends.store.corpus import INDEX_FROM_CHUNKS

PATIENCE_SECONDS = 240
ROUNDS_A_FAULT = 4
SEEDS = INDEX_FROM_CHUNKS + 100


class Deployment:
    """Each process has a folder of its own, so that they share nothing but the servers."""

    def __init__(self, stack, folders):
        self._stack, self._folders = stack, folders
        self.book = stack.enter_context(Sourcebook(folders.mktemp("operator")))
        self.token = self.book.tokens.create("default")
        self.workers = [self.start_worker(), self.start_worker()]
        self.replicas = [self.start_replica(), self.start_replica()]

    def start_worker(self):
        worker = subprocess.Popen([*COMMAND, "worker"], env=environment(), cwd=self._folders.mktemp("worker"))
        self._stack.enter_context(worker)
        self._stack.callback(worker.kill)
        return worker

    def start_replica(self):
        server = self._stack.enter_context(Server(self._folders.mktemp("replica"), "--no-jobs"))
        return Caller(server, "default", self.token)

    def jobs(self):
        return jobs.outstanding(self.book.services.store.database)

    def kill_a_worker_at_work(self):
        """Stopped first, so that it is known to hold a read when it dies."""

        def holds_a_read():
            reads = (job for job in self.jobs() if job["kind"].startswith(jobs.READ))
            return any(job["status"] == "running" and f":{victim.pid}/" in job["holder"] for job in reads)

        victim = self.workers[0]
        while True:
            eventually(holds_a_read, PATIENCE_SECONDS)
            victim.send_signal(signal.SIGSTOP)
            if holds_a_read():
                break
            victim.send_signal(signal.SIGCONT)
        victim.kill()
        self.workers[0] = self.start_worker()

    def kill_a_replica(self):
        self.replicas[0].server.process.kill()
        self.replicas[0] = self.start_replica()


@pytest.fixture(scope="module")
def deployment(postgres_server, opensearch_server, tmp_path_factory):
    postgres_server.start(), opensearch_server.start()
    settings = {"database_url": postgres_server.new_database(), "opensearch_url": opensearch_server.url}
    settings |= {"job_lease": "8", "job_key": "shared", "allow_private_urls": "true", "threads": "1"}
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for name, value in settings.items():
            patch.setenv(f"SOURCEBOOK_{name.upper()}", value)
        yield Deployment(stack, tmp_path_factory)


class Outage(Exception):
    """A request that plainly failed, so that a write may or may not have happened."""


def answer(send, *arguments, **request):
    try:
        reply = send(*arguments, **request)
    except httpx.TransportError as error:
        raise Outage from error
    if reply.status_code in (429, 503):
        raise Outage
    assert reply.is_success, reply.text
    return reply.json()


def holders(replica, word):
    """The documents that hold a word. A hybrid search also reaches the vector index, and must agree."""
    found = []
    for mode in ("lexical", "hybrid"):
        hits = answer(replica.post, "search", query=word, mode=mode, correct=False, top_k=20)["items"]
        found.append([hit["doc_id"] for hit in hits if word in hit["text"].split()])
    assert found[0] == found[1], word
    return found[0]


class Load:
    """Writes to one replica and at once reads from the other. `words` says which documents hold each."""

    def __init__(self, deployment):
        self._deployment, self._numbers = deployment, count()
        self.words, self.uploads, self.rounds, self.stop = {}, {}, 0, threading.Event()

    def run(self):
        while not self.stop.is_set():
            number = next(self._numbers)
            writer, reader = self._deployment.replicas[:: 1 if number % 2 else -1]
            try:
                self._round(number, writer, reader)
                self.rounds += 1
            except Outage:
                self.stop.wait(0.2)

    def _round(self, number, writer, reader):
        name, old, new = f"doc{number}", f"old{number}", f"new{number}"
        if len(self._unfinished(reader)) < 3:
            file = (f"{name}.txt", f"Uploaded as file{number} today.".encode())
            self.uploads[answer(writer.send, "upload", files={"file": file})["job_id"]] = number
        answer(writer.post, "put", doc_id=name, chunks=[f"Once {old} here.", "Filler."])
        assert holders(reader, old) == [name]
        answer(reader.post, "put", doc_id=name, text=f"Now {new} here.")
        self.words |= {old: [], new: [name]}
        assert (holders(writer, old), holders(writer, new)) == ([], [name])
        assert holders(reader, f"seed{number % SEEDS}") == ["seeds"]  # Only the indexes can find this one.
        if number % 3 == 0:
            del self.words[new]
            answer(writer.post, "delete", doc_id=name)
            self.words[new] = []
            assert holders(reader, new) == []

    def _unfinished(self, replica):
        """The latest uploads that are unfinished: enough keep the workers busy, and more would only queue."""
        states = (answer(replica.post, "job", job_id=job_id) for job_id in list(self.uploads)[-3:])
        return [state for state in states if state["status"] in ("queued", "running")]


def test_what_one_replica_begins_another_finishes(deployment, site):  # noqa: F811
    token = deployment.book.tokens.create("team")
    one, other = (Caller(replica.server, "team", token) for replica in deployment.replicas)
    page = site.serve("/faq", "<p>Parking is free.</p>")
    start = site.serve("/", '<p>Welcome.</p><a href="/faq">FAQ</a>')
    scope_token = one.ok("preview-url", url=start)["scope_token"]
    crawl = other.ok("add-url", url=start, scope_token=scope_token)
    file = ("router.txt", b"The router has password = hunter2hunter2")
    upload = one.send("upload", files={"file": file}, data={"redact": "true"}).json()
    assert one.finished(crawl)["report"]["added"] == [start, page]
    assert other.finished(upload)["report"]["added"] == ["router.txt"]
    [hit] = other.ok("search", query="router")["items"]
    assert "hunter2" not in hit["text"] and one.ok("stats")["pending_vectors"] == 0
    deployment.book.tokens.revoke(token)
    assert [caller.post("stats").status_code for caller in (one, other)] == [401, 401]


def test_no_fault_loses_an_acknowledged_write_or_serves_a_deleted_passage(deployment, postgres, opensearch):
    def is_settled():
        return not deployment.jobs() and not book.stats().pending_vectors

    def rounds_pass():
        wanted = load.rounds + ROUNDS_A_FAULT
        eventually(lambda: load.rounds >= wanted or any(c.done() for c in clients), PATIENCE_SECONDS)
        for client in filter(lambda client: client.done(), clients):
            client.result()

    book, load, url = (
        deployment.book,
        Load(deployment),
        deployment.book.settings.database_url.get_secret_value(),
    )
    book.put("seeds", chunks=[f"A seed{number} grows." for number in range(SEEDS)])
    eventually(lambda: is_settled() and len(postgres.execute("TABLE watermarks", url)) == 2, PATIENCE_SECONDS)
    opensearch.wait_until_green()
    faults = (
        deployment.kill_a_worker_at_work,
        deployment.kill_a_replica,
        postgres.restart,
        opensearch.nodes[1].kill,
    )
    with ThreadPoolExecutor() as threads:
        clients = [threads.submit(load.run) for _ in range(2)]
        try:
            for fault in faults:
                rounds_pass()
                fault()
            rounds_pass()
        finally:
            load.stop.set()
    for client in clients:
        client.result()

    eventually(is_settled, PATIENCE_SECONDS)
    assert postgres.execute("SELECT 1 FROM jobs WHERE attempts > 1", url)
    for job_id, number in load.uploads.items():
        assert deployment.replicas[0].ok("job", job_id=job_id)["report"]["added"] == [f"doc{number}.txt"]
        assert book.get(f"doc{number}.txt").revision == 1
        load.words[f"file{number}"] = [f"doc{number}.txt"]
    for number, (word, documents) in enumerate(load.words.items()):
        assert holders(deployment.replicas[number % 2], word) == documents
    assert [gap for gap in book.doctor().problems if gap.kind == "inconsistent_catalog"] == []
    assert not any("Traceback" in replica.server.log for replica in deployment.replicas)
    for worker in deployment.workers:
        worker.terminate()
    assert [worker.wait(PATIENCE_SECONDS) for worker in deployment.workers] == [0, 0]
