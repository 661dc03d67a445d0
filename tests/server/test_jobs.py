"""The job queue, with runners in this process so that faults can be injected."""

import io
import threading
from contextlib import ExitStack, closing

import pytest
from support.embedders import Hashing
from support.server import eventually

from sourcebook import Sourcebook
from sourcebook.backends.store import backlog, jobs
from sourcebook.backends.store.jobs import EMBED, READ
from sourcebook.backends.store.schema import job_inputs, overtaken
from sourcebook.core.jobs import executor
from sourcebook.core.jobs import runner as running
from sourcebook.core.jobs.executor import JobExecutor
from sourcebook.core.jobs.inputs import Sealer
from sourcebook.core.jobs.runner import JobRunner
from sourcebook.errors import RateLimitError
from sourcebook.ingest import worker
from sourcebook.ingest.workers import Workers
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.host import Host
from sourcebook.settings import load_settings

EMBEDDER = Hashing()


class Queue:
    """A server that runs no jobs, and workers that a test starts or plays."""

    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        self.book = self.open()
        self.database = self.book.services.store.database
        self.host = stack.enter_context(closing(Host(self.book, jobs=False)))
        self.tenant = self.host.tenant(LOCAL)

    def open(self, embedder=EMBEDDER, **settings):
        chosen = load_settings(**{"job_key": "shared", "shutdown_timeout": 1} | settings)
        return self.stack.enter_context(Sourcebook(self.folder, settings=chosen, embedder=embedder))

    def worker(self, *kinds, **options):
        return self.stack.enter_context(closing(JobRunner(self.open(**options), kinds or [READ])))

    def upload(self, text, name="a.txt", tenant=None, embed=False, **labels):
        file = io.BytesIO(text.encode())
        return (tenant or self.tenant).jobs.start_upload(name, file, embed=embed, passwords=[], **labels)

    def take(self, seconds=60, kind=READ):
        return jobs.take(self.database, [kind], "default", seconds)

    def run(self, lease, **options):
        book = self.open(**options)
        JobExecutor(book, lease, Sealer(book.settings, book.path), lambda: True).run()

    def finished(self, job, tenant=None):
        ask = (tenant or self.tenant).jobs.get
        eventually(lambda: ask(job.job_id).status in ("done", "failed"))
        return ask(job.job_id)

    def rows(self, table):
        with self.database.read() as connection:
            return connection.execute(table.select()).all()


class Killed(BaseException):
    pass


def die(_texts):
    raise Killed


@pytest.fixture
def queue(tmp_path, monkeypatch):
    monkeypatch.setattr(Workers, "_run", lambda self, job: worker.run(job))
    monkeypatch.setattr(running, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(executor, "FIRST_RETRY_SECONDS", 0)
    with ExitStack() as stack:
        yield Queue(stack, tmp_path / "store")


def test_workers_share_the_jobs_and_embed_each_text_once(queue):
    sent = [queue.upload(f"file {number}", f"{number}.txt", embed=True) for number in range(6)]
    queue.book.put("put", chunks=[f"passage {number}" for number in range(2 * backlog.CHUNKS_A_JOB + 1)])
    embedder = Hashing()
    for _ in range(3):
        queue.worker(READ, EMBED, embedder=embedder)
    assert [queue.finished(job).report.added for job in sent] == [[f"{n}.txt"] for n in range(6)]
    eventually(lambda: not jobs.outstanding(queue.database) and not queue.book.stats().pending_vectors)
    texts = [text for text in embedder.seen if text.startswith(("file ", "passage "))]
    assert len(texts) == len(set(texts)) == queue.book.stats().chunks
    assert queue.rows(job_inputs) == []


def test_uploads_of_one_name_wait_for_each_other_and_others_do_not(queue):
    sent = [queue.upload("first"), queue.upload("second"), queue.upload("other", "b.txt")]
    first, other = queue.take(), queue.take()
    assert (first.row.job_id, other.row.job_id, queue.take()) == (sent[0].job_id, sent[2].job_id, None)
    queue.run(first)
    queue.run(queue.take())
    assert queue.book.get("a.txt").chunks[0].text == "second"


def test_a_holder_that_wakes_after_its_lease_has_passed_on_writes_nothing(queue):
    queue.upload("old")
    stalled, data = queue.take(seconds=-1), queue.rows(job_inputs)[0].data
    queue.worker()
    queue.finished(queue.upload("new"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs.Lease, "input", lambda _: data)  # It had fetched that before it stalled.
        queue.run(stalled)
    assert (queue.book.get("a.txt").chunks[0].text, queue.book.get("a.txt").revision) == ("new", 2)


@pytest.mark.parametrize(
    ("meanwhile", "left"),
    [
        (lambda book: None, ["sent"]),
        (lambda book: book.delete("a.txt"), []),
        (lambda book: book.add_bytes("a.txt", b"newer"), ["newer"]),
    ],
)
def test_a_second_attempt_reports_the_first_and_undoes_nothing_done_since(queue, meanwhile, left):
    job = queue.upload("sent", embed=True)
    with pytest.raises(Killed):
        queue.run(queue.take(seconds=-1), embedder=die)
    assert queue.tenant.jobs.get(job.job_id).report is None
    meanwhile(queue.book)
    queue.run(queue.take())
    state = queue.tenant.jobs.get(job.job_id)
    assert (state.status, state.report.added, state.report.unchanged) == ("done", ["a.txt"], [])
    assert [chunk.text for chunk in queue.book.get("a.txt").chunks] == left
    assert (queue.book.stats().pending_vectors, queue.rows(overtaken)) == (0, [])


def test_a_delete_stops_the_uploads_sent_before_it_and_not_those_after(queue):
    queue.book.add_bytes("a.txt", b"stored")
    before = queue.upload("before")
    queue.book.delete("a.txt")
    after = queue.upload("after")
    queue.worker()
    assert "changed or removed" in queue.finished(before).error.reason
    assert queue.finished(after).report.added == ["a.txt"]


def test_a_job_that_kills_its_workers_is_set_aside_and_searches_say_so(queue):
    job = queue.upload("poison")
    assert [queue.take(seconds=-1).row.attempts for _ in range(3)] == [1, 2, 3]
    queue.worker()
    assert "set aside after 3 attempts. The process that ran it died" in queue.finished(job).error.reason
    [gap] = queue.tenant.search("poison").gaps
    assert (gap.source, queue.rows(job_inputs)) == ("upload:a.txt", [])
    assert [listed["status"] for listed in jobs.outstanding(queue.database)] == ["set_aside"]
    queue.finished(queue.upload("mended"))
    assert queue.tenant.search("mended").gaps == []


@pytest.mark.parametrize(("crashes", "status"), [(2, "done"), (3, "failed")])
def test_a_crash_is_tried_again_and_tells_the_caller_nothing_of_it(queue, monkeypatch, crashes, status):
    faults = [KeyError("/srv/secret")] * crashes

    def read(_workers, job):
        if faults:
            raise faults.pop()
        return worker.run(job)

    monkeypatch.setattr(Workers, "_run", read)
    queue.worker()
    state = queue.finished(queue.upload("text"))
    assert (state.status, faults, state.error is None) == (status, [], status == "done")
    assert "secret" not in repr(state)


def test_a_text_that_the_model_fails_on_holds_up_only_its_own_job(queue):
    def picky(texts):
        if "poison" in texts:
            raise ValueError("bad text")
        return Hashing()(texts)

    queue.book.put("a", "poison")
    queue.worker(EMBED, embedder=picky)
    eventually(lambda: [job["status"] for job in jobs.outstanding(queue.database)] == ["set_aside"])
    assert "bad text" in jobs.outstanding(queue.database)[0]["reason"]
    queue.book.put("b", "wholesome")
    eventually(lambda: queue.book.stats().pending_vectors == 1)


@pytest.mark.parametrize("embedder", [None, lambda _: 1 / 0], ids=["missing", "failing"])
def test_a_model_that_is_down_costs_no_attempt_and_queues_no_more_jobs(queue, tmp_path, embedder):
    queue.book.put("a", chunks=[f"passage {number}" for number in range(backlog.CHUNKS_A_JOB + 1)])
    backlog.plan_embedding(queue.database)
    queue.run(
        queue.take(kind=EMBED), embedder=embedder, embedding_model=str(tmp_path / "absent"), offline=True
    )
    backlog.plan_embedding(queue.database)
    assert [(job["status"], job["attempts"]) for job in jobs.outstanding(queue.database)] == [("queued", 0)]


def test_secrets_wait_sealed_and_for_a_holder_of_their_key(queue, site, monkeypatch):
    job = queue.upload("password = hunter2hunter2", redact=True)
    queue.tenant.jobs.start_upload("b.txt", io.BytesIO(b"text"), embed=False, passwords=["hunter2"])
    url = site.url().replace("//", "//user:hunter2@")
    queue.tenant.jobs.start_url(url, scope_token=None, embed=False, passwords=[])
    assert "hunter2" not in repr([queue.rows(job_inputs), jobs.outstanding(queue.database)])
    assert queue.take() is None
    queue.run(queue.take(kind=Sealer(queue.book.settings, queue.folder).kinds()[-1]))
    assert queue.finished(job).report.redactions["a.txt"]
    monkeypatch.setattr(jobs, "ORPHAN_SECONDS", 0)
    orphan = queue.take()
    queue.run(orphan, job_key="another")
    assert "SOURCEBOOK_JOB_KEY" in queue.finished(orphan.row).error.reason


def test_without_a_configured_key_a_server_seals_with_its_own(queue):
    with closing(Host(queue.open(job_key=None), embed=False)) as host:
        job = queue.upload("password = hunter2hunter2", tenant=host.tenant(LOCAL), redact=True)
        assert queue.finished(job).status == "done"


def test_a_slow_namespace_keeps_its_lease_holds_up_no_other_and_has_a_bounded_queue(queue, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_UNFINISHED", 3)
    release, quick = (
        threading.Event(),
        queue.host.tenant(queue.host.authenticate(queue.book.tokens.create("quick"))),
    )
    waiting = [queue.upload("slow", f"{number}.txt", embed=True) for number in range(3)]
    with pytest.raises(RateLimitError):
        queue.upload("slow")
    runner = queue.worker(job_lease=0.4, embedder=lambda texts: release.wait() and Hashing()(texts))
    try:
        assert queue.finished(queue.upload("text", tenant=quick), quick).report.added == ["a.txt"]
        [due] = {row.due for row in queue.rows(jobs.jobs) if row.status == "running"}
        eventually(lambda: any(row.status == "running" and row.due > due for row in queue.rows(jobs.jobs)))
        assert [queue.tenant.jobs.get(job.job_id).status for job in waiting] == [
            "running",
            "queued",
            "queued",
        ]
        runner.close()
        assert {(job["status"], job["attempts"]) for job in jobs.outstanding(queue.database)} == {
            ("queued", 0)
        }
    finally:
        release.set()
    queue.worker()
    assert {queue.finished(job).status for job in waiting} == {"done"}
