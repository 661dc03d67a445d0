"""Real processes that start in milliseconds: each is forked from one that has only imported Sourcebook."""

import json
import multiprocessing
import os
import sys
import time
from importlib.util import find_spec
from multiprocessing.connection import wait
from typing import NamedTuple

from sourcebook.interfaces.cli import main

PATIENCE_SECONDS = 120

context = multiprocessing.get_context("forkserver")
_MODULES = "core.book interfaces.cli.progress interfaces.cli.render ingest.pipeline search.semantic"
_MODULES += " backends.models.embedding backends.store.indexes.int8"
_MODULES += " backends.store.migrations vault.compiler.pipeline"
_MODULES += " backends.store.archive backends.store.indexes.inverted_search readers.markdown"
_PRELOADED = ["pytest", *(f"sourcebook.{name}" for name in _MODULES.split())]
assert all(map(find_spec, _PRELOADED)), "the server would pass over a module that has moved"
context.set_forkserver_preload(_PRELOADED)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self
        return json.loads(self.out)


class Child:
    """Runs `work`, which must be importable. Its output goes to pipes, which no fault of the disk touches."""

    def __init__(self, work, *arguments):
        self._pipes, ends = zip(context.Pipe(duplex=False), context.Pipe(duplex=False), strict=True)
        self.process = context.Process(target=_redirected, args=(ends, work, arguments), daemon=True)
        self.process.start()
        for end in ends:
            end.close()

    def outcome(self, seconds=PATIENCE_SECONDS):
        deadline, received = time.monotonic() + seconds, dict.fromkeys(self._pipes, b"")
        while open_pipes := [pipe for pipe in self._pipes if not pipe.closed]:
            if not (ready := wait(open_pipes, deadline - time.monotonic())):
                self.process.kill()
                raise AssertionError(f"still running after {seconds} s: {list(received.values())}")
            for pipe in ready:
                received[pipe] += (data := os.read(pipe.fileno(), 2**16))
                if not data:
                    pipe.close()
        self.process.join()
        return Outcome(self.process.exitcode, *(data.decode() for data in received.values()))


def cli(*arguments, fault=None, **settings):
    """The command, in a process that first calls `fault`. It never ends in a traceback or by a signal."""
    outcome = Child(_command, arguments, fault, settings).outcome()
    assert outcome.code in (0, 1, 2) and "Traceback" not in outcome.err, outcome.err
    assert "panicked" not in outcome.err, outcome.err
    return outcome


def assert_searchable(**conditions):
    """The `store` fixture gives its live passage in every mode, and never its deleted one."""
    for mode in ("lexical", "semantic", "hybrid"):
        hits = cli("search", "hold time", "--mode", mode, "--json", **conditions).json["items"]
        found = [hit["doc_id"] for hit in hits]
        assert found[0] == "timers" and "gone" not in found


def _redirected(ends, work, arguments):
    for descriptor, end in enumerate(ends, 1):
        os.dup2(end.fileno(), descriptor)
        end.close()
    sys.stdout, sys.stderr = (os.fdopen(descriptor, "w", closefd=False) for descriptor in (1, 2))
    work(*arguments)


def _command(arguments, fault, settings):
    os.environ.update({f"SOURCEBOOK_{name.upper()}": str(value) for name, value in settings.items()})
    sys.argv = ["sourcebook", *map(str, arguments)]
    if fault:
        fault()
    main()
