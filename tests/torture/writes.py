"""Writes that take several commits or were added late, and ways to stop one at a commit of our choice."""

import os
import signal
import sys
from collections.abc import Callable
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple

from sqlalchemy.engine.default import DefaultDialect
from support.archives import exported
from support.folders import open_book, write
from support.large import count_as_large
from torture.disks import no_file_past

from sourcebook.errors import StoreError
from sourcebook.ingest import worker
from sourcebook.ingest.workers import Workers
from sourcebook.search import rescoring

LARGE_CHUNKS = 70


class Write(NamedTuple):
    """`before` runs once, and `run` again and again from that state. Both get the book and a site."""

    before: Callable
    run: Callable


def opened(home):
    return open_book(home / "store", allow_private_urls=True)


def _large_text(version):
    return "".join(
        f"# Bay {n}\n\nThe beacon {version}{n} is crate {version}-{n}.\n\n" for n in range(LARGE_CHUNKS)
    )


def _docs(book, files):
    return write(book.path.parent / "docs", files)


def _add_large(book, _site, *, embed=False):
    book.add(_docs(book, {"large.md": _large_text("old")}), embed=embed)


def _change_large(book, site):
    _add_large(book, site)
    _docs(book, {"large.md": _large_text("new")})


def _export_large(book, site):
    with opened(book.path.parent / "other") as other:
        _add_large(other, site)
        (book.path.parent / "archive").write_bytes(exported(other))


def _import(book, _site):
    if not book.stats().documents:
        with (book.path.parent / "archive").open("rb") as file:
            book.import_archive(file)


def _add_site(book, site):
    book.add(site.url, embed=False, site=True)


def _change_site(book, site):
    site.set({"kept": "A beacon that stays.", "changed": "The old beacon.", "gone": "A beacon that goes."})
    _add_site(book, site)
    site.set({"kept": "A beacon that stays.", "changed": "The new beacon.", "new": "Another beacon."})


def _change_front_matter(book, _site):
    book.add(_docs(book, {"a.md": "---\ndate: 2024-01-01\ntags: [old]\n---\nA beacon."}), embed=False)
    book.update("docs/a.md", metadata={"team": "north"})
    _docs(book, {"a.md": "---\ndate: 2025-02-02\ntags: [new]\n---\nA beacon."})


def _write_under_a_limit(book, _site):
    if not book.tokens.list():
        book.tokens.create("default", prefixes=["hr"], tags=[])
    limited = book.with_services(book.services.for_token(book.tokens.list()[0]))
    limited.add_bytes("pay.md", b"A beacon of pay.", embed=False)


def _put_and_embed(book, _site):
    book.put("note", chunks=[f"Beacon {n}" for n in range(2 * rescoring.FILL_BATCH)])
    book.embed()


def _rescore(book, _site):
    model = SimpleNamespace(name="slow", fingerprint="slow", embed=lambda texts: [b"1234"] * len(texts))
    rescoring.fill(book.services.corpus, model, lambda: True)


def _sync(book, _site):
    book.sync(embed=False)


def _nothing(_book, _site):
    pass


WRITES = {
    "large add": Write(_nothing, _add_large),
    "large sync": Write(_change_large, _sync),
    "large relabel": Write(_add_large, lambda book, _: book.update("docs/large.md", title="Bays")),
    "large delete": Write(
        lambda book, site: _add_large(book, site, embed=True), lambda book, _: book.delete("docs/large.md")
    ),
    "large import": Write(_export_large, _import),
    "site add": Write(lambda _, site: site.set({"a": "One beacon.", "b": "Another beacon."}), _add_site),
    "site sync": Write(_change_site, _sync),
    "dates and tags": Write(_change_front_matter, _sync),
    "limited token": Write(_nothing, _write_under_a_limit),
    "rescoring vectors": Write(_put_and_embed, _rescore),
}


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    no_file_past(0)


def stop_at(home, name, url, commit, fault):
    """Runs a write, and calls `fault` as that commit begins. Prints how many commits there were."""
    commits, do_commit = count(1), DefaultDialect.do_commit

    def watched(dialect, connection):
        if next(commits) == commit:
            fault()
        do_commit(dialect, connection)

    count_as_large(setattr, LARGE_CHUNKS)
    Workers._run = lambda _self, job: worker.run(job)
    with opened(home) as book:
        DefaultDialect.do_commit = watched
        try:
            WRITES[name].run(book, SimpleNamespace(url=url))
        except StoreError as error:
            sys.exit(f"Error: {error}")
    print(next(commits) - 1)


def hold_a_call(store, fault):
    """Calls `fault` just before the call's file would get its name, or else first. Prints how many wait."""
    from sourcebook.agent.waiting_calls import WaitingCalls  # The other processes would pay a second for it.

    if fault is kill:
        sys.addaudithook(lambda event, _: event == "os.rename" and kill())
    elif fault:
        fault()
    server = SimpleNamespace(id="desk", owner="me", address="here")
    tool = SimpleNamespace(server=server, properties={}, listing=SimpleNamespace(name="close"))
    calls = WaitingCalls(store)
    calls.hold(tool, {"ticket": 7}, "It writes.", "agent", "run", may_quote=False)
    print(len(calls.of("agent", "me")))
