"""A write is killed, or finds the disk full, at each of its commits in turn."""

import os
import shutil
import signal

import pytest
from sqlalchemy import func, select
from support.large import count_as_large
from support.places import SitePlace
from support.site import site
from torture import writes
from torture.children import Child

from sourcebook.agent.waiting_calls import WaitingCalls
from sourcebook.backends.store import integrity, schema

__all__ = ["site"]

IN_SHORT_RUN = ("large sync",)
COUNTED = (schema.terms, schema.term_parts, schema.vectors, schema.released_vectors, schema.originals)


def documents(book):
    """Also checks that the statistics and a search agree with the passages."""
    with book.services.corpus.read() as view:
        assert list(integrity.faults(view)) == []
        held = {row.doc_id: (row.title, row.metadata, view.chunks_of(row)) for row in view.documents()}
    found = book.search("beacon", mode="lexical", refresh=False)
    assert found.total == sum(len(chunks) for *_, chunks in held.values())
    return held


def row_counts(book):
    with book.services.corpus.read() as view:
        return [view.connection.scalar(select(func.count()).select_from(table)) for table in COUNTED]


@pytest.mark.usefixtures("read_here")
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.full] * (name not in IN_SHORT_RUN)) for name in writes.WRITES],
)
def test_each_document_is_old_or_new_and_a_repeat_finishes_the_write(
    name, site, tmp_path, pytestconfig, monkeypatch
):
    count_as_large(monkeypatch.setattr, writes.LARGE_CHUNKS)
    write, place = writes.WRITES[name], SitePlace(site)
    with writes.opened(tmp_path) as book:
        write.before(book, place)
        old = documents(book)
    start = shutil.copytree(tmp_path / "store", tmp_path / "start")

    def attempt(commit, fault):
        shutil.rmtree(tmp_path / "store")
        shutil.copytree(start, tmp_path / "store")
        return Child(writes.stop_at, tmp_path, name, place.url, commit, fault).outcome()

    commits = attempt(0, None).json
    with writes.opened(tmp_path) as book:
        new, counts = documents(book), row_counts(book)
    stops = [(at, fault) for at in range(1, commits + 1) for fault in (writes.kill, writes.fill_disk)]
    assert stops
    for commit, fault in stops[3:5] if pytestconfig.getoption("short") else stops:
        outcome = attempt(commit, fault)
        if fault is writes.kill:
            assert outcome.code == -signal.SIGKILL, outcome
        elif outcome.code:
            assert "disk space" in outcome.err and "Traceback" not in outcome.err, outcome
        with writes.opened(tmp_path) as book:
            found = documents(book)
            assert outcome.code or found == new, "a write that returned is not whole"
            assert all(found.get(one) in (old.get(one), new.get(one)) for one in {*old, *new, *found})
            write.run(book, place)
            book.sync(embed=False)
            assert (documents(book), row_counts(book)) == (new, counts), (commit, fault)


def test_a_waiting_call_outlives_a_full_disk_in_memory_and_a_kill_leaves_none_by_half(tmp_path):
    assert Child(writes.hold_a_call, tmp_path, writes.fill_disk).outcome().json == 1
    assert Child(writes.hold_a_call, tmp_path, writes.kill).outcome().code == -signal.SIGKILL
    [draft] = (tmp_path / "waiting").glob("*.tmp")
    os.utime(draft, (0, 0))
    assert WaitingCalls(tmp_path).of("agent", "me") == [] and not draft.exists()
    assert Child(writes.hold_a_call, tmp_path, None).outcome().json == 1
    assert len(WaitingCalls(tmp_path).of("agent", "me")) == 1
