"""The parts behind the routes, in this process, where faults can be injected."""

import asyncio
import io
import threading
from contextlib import closing
from dataclasses import replace

import pytest
from support.embedders import Hashing
from support.server import eventually

from sourcebook import Sourcebook
from sourcebook.backends.models.registry import Models
from sourcebook.backends.store.corpus import INDEX_FROM_CHUNKS
from sourcebook.errors import ChangedFileError, ConflictError, NotFoundError, StoreError
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.host import Host
from sourcebook.interfaces.thread_pool import SerialFirstPool


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store", embedder=Hashing()) as opened:
        yield opened


@pytest.fixture
def tenant(book):
    with closing(Host(book, embed=False)) as host:
        yield host.tenant(LOCAL)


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
        tenant.jobs.start_upload(
            "a.txt", io.BytesIO(b"x"), embed=False, passwords=[], metadata={"a": object()}
        )


def test_every_corpus_is_embedded_and_indexed_without_being_asked(book):
    large, small = book.namespace("a"), book.namespace("b").scope("session", session_id="s")
    with closing(Host(book)):
        large.put("doc", chunks=[f"passage {number}" for number in range(INDEX_FROM_CHUNKS + 1)])
        small.put("doc", "one passage")
        eventually(lambda: large.stats().pending_vectors + small.stats().pending_vectors == 0)
        eventually(lambda: list(book.path.glob("index/*/keywords/current.json")))
    assert len(list(book.path.glob("index/*"))) == 1


@pytest.mark.anyio
async def test_a_slow_read_does_not_hold_up_the_next():
    pool, next_ran = SerialFirstPool(2), threading.Event()
    assert await asyncio.gather(pool.run(lambda: next_ran.wait(30)), pool.run(next_ran.set)) == [True, None]


def test_the_doctor_checks_the_whole_store_once_but_the_callers_corpus_every_time(tenant, book, monkeypatch):
    checks = []
    monkeypatch.setattr(Models, "check", lambda _: checks.append("models") or [])
    assert tenant.doctor().healthy
    book.add_bytes("broken.docx", b"not a zip", embed=False)
    assert [gap.kind for gap in tenant.doctor().problems] == ["failed_file"]
    assert tenant.collection("other").doctor().healthy and checks == ["models"]


def test_the_original_of_a_changed_file_is_never_served_as_current(book, tmp_path):
    (file := tmp_path / "fees.txt").write_text("14 days")
    book.add(file, embed=False)
    file.write_text("300 days")
    with closing(Host(book, embed=False, jobs=False)) as host:
        with pytest.raises(ChangedFileError):
            host.tenant(replace(LOCAL, read_only=True)).original("fees.txt")
        assert host.tenant(LOCAL).original("fees.txt") == b"300 days"


def test_an_upload_that_must_not_replace_names_the_other_choices(tenant):
    tenant.add_bytes("a.txt", b"one")
    with pytest.raises(ConflictError, match="update, replace or keep_both"):
        tenant.jobs.start_upload("a.txt", io.BytesIO(b"two"), if_exists="fail", embed=False, passwords=[])
