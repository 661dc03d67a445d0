"""The parts behind the routes, in this process, where faults can be injected."""

import asyncio
import io
import threading
from contextlib import closing

import pytest
from support.embedders import Hashing
from support.server import eventually

from sourcebook import Sourcebook
from sourcebook.errors import ForbiddenError, NotFoundError, RateLimitError, StoreError
from sourcebook.hosting.host import LOCAL, Host
from sourcebook.hosting.jobs import JobRunner
from sourcebook.records import IngestReport
from sourcebook.server.lanes import QuickLane
from sourcebook.store import jobs
from sourcebook.store.corpus import INDEX_FROM_CHUNKS
from sourcebook.store.sqlite import Sqlite


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store", embedder=Hashing()) as opened:
        yield opened


@pytest.fixture
def tenant(book):
    with closing(Host(book, embed=False)) as host:
        yield host.tenant(LOCAL)


@pytest.fixture
def database(tmp_path):
    with closing(Sqlite(tmp_path, create=True)) as opened:
        yield opened


OPERATOR_ONLY = {
    "path": lambda tenant, path: tenant.add(path),
    "paths": lambda tenant, path: tenant.add([str(path)]),
    "path taken in": lambda tenant, path: tenant.take_in(path),
    "folder": lambda tenant, path: tenant.scope("actor", actor_id="a").search("x", folder=path),
    "sync": lambda tenant, _: tenant.sync(),
    "doctor": lambda tenant, _: tenant.doctor(),
    "namespace": lambda tenant, _: tenant.namespace("other"),
    "tokens": lambda tenant, _: tenant.tokens,
    "followed folders": lambda tenant, _: tenant.inventory.folders(),
}


@pytest.mark.parametrize("call", OPERATOR_ONLY.values(), ids=OPERATOR_ONLY)
def test_a_tenant_is_refused_what_is_the_operators(tenant, tmp_path, call):
    with pytest.raises(ForbiddenError):
        call(tenant, tmp_path)


def test_a_tenant_cannot_remove_by_path(tenant, book, tmp_path):
    (tmp_path / "a.txt").write_text("text")
    book.add(tmp_path / "a.txt", embed=False)
    with pytest.raises(NotFoundError):
        tenant.remove(str(tmp_path / "a.txt"))
    assert tenant.remove("a.txt").removed == ["a.txt"]


def test_a_store_failure_goes_to_the_log_and_not_to_the_caller(tenant, book, caplog):
    book.close()
    with pytest.raises(StoreError) as failure:
        tenant.stats()
    assert str(book.path) in caplog.text and str(book.path) not in str(failure.value)


def test_a_refused_upload_starts_no_job(tenant):
    with pytest.raises(ValueError, match="metadata"):
        tenant.start_upload("a.txt", io.BytesIO(b"x"), embed=False, passwords=[], metadata={"a": object()})


def test_every_corpus_is_embedded_and_indexed_without_being_asked(book):
    large, small = book.namespace("a"), book.namespace("b").scope("session", session_id="s")
    with closing(Host(book)):
        large.put("doc", chunks=[f"passage {number}" for number in range(INDEX_FROM_CHUNKS + 1)])
        small.put("doc", "one passage")
        eventually(lambda: large.stats().pending_vectors + small.stats().pending_vectors == 0)
        eventually(lambda: list(book.path.glob("index/*/keywords/current.json")))
    assert len(list(book.path.glob("index/*"))) == 1


def test_a_slow_namespace_holds_up_no_other_and_has_a_bounded_queue(database, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_UNFINISHED", 3)
    runner, release = JobRunner(database), threading.Event()

    def slow(progress):
        progress("Reading", 1, 4)
        release.wait()
        return IngestReport()

    waiting = [runner.submit("slow", "file", slow) for _ in range(3)]
    with pytest.raises(RateLimitError):
        runner.submit("slow", "file", slow)
    quick = runner.submit("quick", "file", lambda _: IngestReport(added=["a"]))
    assert eventually(lambda: runner.get("quick", quick.job_id).report).added == ["a"]
    eventually(lambda: runner.get("slow", waiting[0].job_id).done == 1)
    assert [runner.get("slow", job.job_id).status for job in waiting] == ["running", "queued", "queued"]
    runner.close(0)
    release.set()
    assert {runner.get("slow", job.job_id).error.code for job in waiting} == {"interrupted"}


def test_a_crash_fails_its_job_alone_and_tells_the_caller_nothing_of_it(database):
    runner = JobRunner(database)
    crashed = runner.submit("a", "file", lambda _: {}["/srv/secret"])
    after = runner.submit("a", "file", lambda _: IngestReport())
    runner.close(60)
    assert runner.get("a", crashed.job_id).error.reason == "The job failed; the server's log says why."
    assert runner.get("a", after.job_id).status == "done"


def test_the_job_of_a_killed_process_reads_as_interrupted(database, monkeypatch):
    job = jobs.create(database, "a", "file")
    assert jobs.get(database, "a", job.job_id) == job
    monkeypatch.setattr(jobs, "LEASE_SECONDS", -1)
    assert jobs.get(database, "a", job.job_id).error.code == "interrupted"


@pytest.mark.anyio
async def test_a_slow_read_does_not_hold_up_the_next():
    lane, next_ran = QuickLane(2), threading.Event()
    assert await asyncio.gather(lane.run(lambda: next_ran.wait(30)), lane.run(next_ran.set)) == [True, None]
