"""Whatever happened to a folder, and however often a sync was cut short, results equal a fresh build's."""

import json
import os
import random
import shutil
import signal
import subprocess
from contextlib import suppress
from itertools import count

import psutil
import pytest
from support.folders import Crash, eventually, ids, kinds, open_book, write
from support.processes import COMMAND, environment

from sourcebook.backends.store import corpus
from sourcebook.backends.store.writer import Writer
from sourcebook.ingest import pipeline

WORDS = ["pump", "valve", "boiler", "gasket", "pressure", "monthly", "drain", "north", "inspect", "seal"]
PATHS = [
    f"{folder}{name}.{kind}"
    for folder in ("", "a/", "a/b/", "c/")
    for name in "xy"
    for kind in ("txt", "log")
]


def results(book):
    return {
        (query, mode): [(hit.citation, hit.title, hit.text, hit.score) for hit in found.items] + found.gaps
        for query in (*WORDS[:4], "inspect the north boiler", "x")
        for mode in ("lexical", "hybrid")
        for found in [book.search(query, 50, mode=mode)]
    }


def assert_equals_fresh_build(book, docs, store):
    with open_book(store) as fresh:
        fresh.add(docs)
        assert ids(book) == ids(fresh)
        assert results(book) == results(fresh)
        assert (book.stats().tokens, book.stats().terms) == (fresh.stats().tokens, fresh.stats().terms)


def change(docs, rng):
    files = sorted(path for path in docs.rglob("[xy].*"))
    target = docs / rng.choice(PATHS)
    target.parent.mkdir(parents=True, exist_ok=True)
    act = rng.choice(
        ["write"] * 4 + ["copy", "rename", "rename", "delete", "empty", "ignore", "move", "drop"]
    )
    if act == "write" or not files:
        paragraphs = (
            " ".join(rng.choices(WORDS, k=rng.randint(3, 90))) + "." for _ in range(rng.randint(1, 4))
        )
        target.write_text("\n\n".join(paragraphs))
    elif act == "copy":
        target.write_bytes(rng.choice(files).read_bytes())
    elif act == "rename":
        rng.choice(files).replace(target)
    elif act == "delete":
        rng.choice(files).unlink()
    elif act == "empty":
        rng.choice(files).write_text("")
    elif act == "ignore":
        (target.parent / ".gitignore").write_text(rng.choice(["", "*.log", "!*.log", "b/"]))
    elif (docs / "a").exists():
        shutil.rmtree(docs / "c", ignore_errors=True)
        (docs / "a").rename(docs / "c") if act == "move" else shutil.rmtree(docs / "a")


def sync_that_may_crash(book, commits, monkeypatch):
    """The crash comes inside the transaction after `commits` have been made."""
    finish, made = Writer.finish, count()

    def dying(writer):
        if next(made) >= commits:
            raise Crash
        finish(writer)

    with monkeypatch.context() as patch, suppress(Crash):
        patch.setattr(Writer, "finish", dying)
        book.sync(embed=False)
    if commits % 2:
        book.embed()


@pytest.mark.usefixtures("read_here")
@pytest.mark.parametrize("seed", range(4))
def test_any_history_of_changes_and_crashes_ends_as_a_fresh_build(book, docs, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(pipeline, "_BATCH_ITEMS", 2)
    if seed % 2:
        monkeypatch.setattr(corpus, "INDEX_FROM_CHUNKS", 0)
    book.add(docs)
    for stage in range(2):
        for _ in range(4):
            for _ in range(rng.randint(2, 8)):
                change(docs, rng)
            sync_that_may_crash(book, rng.randint(0, 6), monkeypatch)
        assert book.sync().failed == []
        assert_equals_fresh_build(book, docs, tmp_path / f"fresh{stage}")
    assert ids(book)


def many_files(docs):
    rng = random.Random(0)
    return write(docs, {f"{number:03}.txt": " ".join(rng.choices(WORDS, k=12)) for number in range(200)})


def start(*arguments, **variables):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments), "--no-embed", "--json"],
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_a_run_stopped_half_way_is_flagged_and_resumes(plug_in, book, docs, store, tmp_path, parsed, how):
    marker = tmp_path / "stalled"
    write(many_files(docs), {"100.odd": f"stall {marker}"})
    with start("add", docs, "--store", store, PYTHONPATH=plug_in, SOURCEBOOK_THREADS="1") as process:
        try:
            eventually(lambda: marker.exists() and len(ids(book)) == 100)
        finally:
            process.kill() if how == "kill" else os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert process.returncode and b"Traceback" not in errors
    eventually(lambda: has_ended(int(marker.with_suffix(".done").read_text())))
    assert "incomplete" in kinds(book.stats().gaps)
    assert "incomplete" in kinds(book.search("pump", mode="lexical").gaps)

    report = book.sync()

    assert (len(report.unchanged), len(report.added), len(parsed), report.gaps) == (100, 101, 101, [])
    assert_equals_fresh_build(book, docs, tmp_path / "fresh")


def test_two_processes_adding_one_folder_store_each_file_once(docs, store, tmp_path):
    processes = [start("add", many_files(docs) if n == 0 else docs, "--store", store) for n in range(2)]
    reports = [json.loads(process.communicate(timeout=120)[0]) for process in processes]
    assert [len(report["added"] + report["unchanged"]) for report in reports] == [200, 200]
    with open_book(store) as book:
        assert sorted(reports[0]["added"] + reports[1]["added"]) == ids(book)
        assert {document.revision for document in book.documents()} == {1}
        assert_equals_fresh_build(book, docs, tmp_path / "fresh")
