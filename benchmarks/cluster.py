"""Ingest and search on an embedded store and on PostgreSQL with OpenSearch, and what 100 million would take.

    python benchmarks/cluster.py [--chunks 500000] [--queries 200] [--keep FOLDER]

The servers run on this machine, started as `make test-cluster` starts them: two OpenSearch nodes with one
replica. Text and vectors are generated, so no model is timed. It prints the tables of docs/cluster.md.
With --keep, the stores stay in that folder, and a later run only searches them again.
"""

import argparse
import itertools
import json
import random
import statistics
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from serving import document, queries

from sourcebook import Sourcebook
from sourcebook.interfaces.evaluation.retrieval import latency
from sourcebook.settings import load_settings

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.backends import OpenSearch, Postgres

TARGET = 100_000_000
CHUNKS_A_DOCUMENT = 50
GROUPS = 20
FILTERED = "Hybrid, 5% filter"
SEARCHES: dict[str, dict[str, Any]] = {
    "Keyword": {"mode": "lexical"},
    "Semantic": {"mode": "semantic"},
    "Hybrid": {"mode": "hybrid"},
    FILTERED: {"mode": "hybrid", "filters": {"group": 0}},
}
SERVER = {"shared_buffers": "2GB", "maintenance_work_mem": "2GB", "max_wal_size": "8GB"}
_BASIS = np.random.default_rng(0).standard_normal((24, 384), dtype=np.float32)
_FILES = {"Catalog": "catalog*", "Vector index": "*/*/vectors/*/*", "Keyword index": "*/*/keywords/*/*"}
_SIZES = (
    "SELECT relname LIKE 'nearest%', sum(pg_total_relation_size(oid)) FROM pg_class "
    "WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace GROUP BY 1 ORDER BY 1"
)


def embed(texts: Sequence[str]) -> Any:
    """384 numbers that vary in 24 directions. Wholly random vectors would have no near neighbours."""
    seeds = (zlib.crc32(text.encode()) for text in texts)
    return np.array([np.random.default_rng(seed).standard_normal(len(_BASIS)) for seed in seeds]) @ _BASIS


def batches(chunks: int) -> Iterator[list[dict[str, Any]]]:
    rng, numbers = random.Random(0), range(chunks // CHUNKS_A_DOCUMENT)
    for first in numbers[::100]:
        yield [
            document(rng, number, CHUNKS_A_DOCUMENT) | {"metadata": {"group": number % GROUPS}}
            for number in numbers[first : first + 100]
        ]


def cpu_seconds() -> float:
    """Of this process and the servers under it, with the children that they have reaped."""
    total, top = 0.0, psutil.Process()
    for process in (top, *top.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@dataclass
class Load:
    """What it cost to fill a store."""

    seconds: dict[str, float] = field(default_factory=dict)
    cpu: dict[str, float] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    def stage(self, name: str, work: Callable[..., object], inputs: Iterable[object]) -> None:
        """Making the inputs is not timed."""
        self.seconds[name] = self.cpu[name] = 0.0
        for given in inputs:
            cpu, started = cpu_seconds(), time.perf_counter()
            work(given)
            self.seconds[name] += time.perf_counter() - started
            self.cpu[name] += cpu_seconds() - cpu
        print(f"{name}: {self.seconds[name]:.0f} s, {self.cpu[name]:.0f} CPU s", file=sys.stderr)


class Searches(NamedTuple):
    seconds: list[float]
    found: list[list[str]]


class Run(NamedTuple):
    load: Load
    searches: dict[str, Searches]


def fill(book: Sourcebook, chunks: int, sizes: Callable[[], dict[str, int]]) -> Load:
    """Fill the store, unless an earlier run has done so and left its figures."""
    record = book.path.with_suffix(".json")
    if not record.exists():
        if book.stats().chunks:
            raise SystemExit(f"An earlier run was interrupted. Delete {book.path.parent}.")
        load, first = Load(), [next(queries())]
        load.stage("Store text", book.put_many, batches(chunks))
        load.stage("Store vectors", lambda backlog: backlog.embed(), [book.services.embedding])
        load.stage("Index keywords", lambda text: book.search(text, mode="lexical"), first)
        load.stage("Index vectors", book.search, first)
        load.sizes = sizes()
        record.write_text(json.dumps(asdict(load)))
    if (held := book.stats().chunks) != chunks - chunks % CHUNKS_A_DOCUMENT:
        raise SystemExit(f"{book.path} holds {held:,} chunks. Give that as --chunks, or another folder.")
    return Load(**json.loads(record.read_text()))


def search(book: Sourcebook, asked: list[str], options: dict[str, Any]) -> Searches:
    results, seconds = [], []
    for text in asked:
        started = time.perf_counter()
        results.append(book.search(text, 10, correct=False, **options))
        seconds.append(time.perf_counter() - started)
    if gaps := [gap for result in results for gap in result.gaps]:
        raise SystemExit(gaps[0].message)
    return Searches(seconds, [result.citations() for result in results])


def search_all(book: Sourcebook, asked: list[str]) -> dict[str, Searches]:
    return {name: search(book, asked, options) for name, options in SEARCHES.items()}


def embedded(folder: Path, chunks: int, asked: list[str]) -> Run:
    def sizes() -> dict[str, int]:
        return {name: sum(p.stat().st_size for p in book.path.glob(files)) for name, files in _FILES.items()}

    with Sourcebook(folder / "embedded", embedder=embed) as book:
        return Run(fill(book, chunks, sizes), search_all(book, asked))


@contextmanager
def servers(folder: Path) -> Iterator[tuple[Postgres, OpenSearch]]:
    with (
        Postgres(folder / "postgres", **SERVER) as postgres,
        OpenSearch(2, "-Xms1g -Xmx1g", folder) as opensearch,
    ):
        opensearch.wait_until_green()
        yield postgres, opensearch
        # They are killed, and would replay their logs at the next start.
        postgres.execute("CHECKPOINT")
        opensearch.request("POST", "/_flush")


def clustered(folder: Path, chunks: int, asked: list[str]) -> Run:
    def sizes() -> dict[str, int]:
        (_, catalog), (_, graph) = postgres.execute(_SIZES)
        keywords = opensearch.request("GET", "/sourcebook-*/_stats/store")["_all"]["primaries"]["store"]
        return dict(zip(_FILES, (int(catalog), int(graph), keywords["size_in_bytes"]), strict=True))

    with servers(folder) as (postgres, opensearch):
        settings = load_settings(database_url=postgres.url(), opensearch_url=opensearch.url)
        with Sourcebook(folder / "cluster", settings=settings, embedder=embed) as book:
            return Run(fill(book, chunks, sizes), search_all(book, asked))


def table(*rows: Sequence[str]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    print(lines[0], "|---" * len(rows[0]) + "|", *lines[1:], "", sep="\n")


def report(local: Run, cluster: Run, chunks: int) -> None:
    runs, scale = (local.load, cluster.load), TARGET / chunks
    for run in runs:
        run.seconds["All"], run.cpu["All"] = sum(run.seconds.values()), sum(run.cpu.values())
    table(
        ("Chunks a second", "Embedded", "Cluster"),
        *((name, *(f"{chunks / run.seconds[name]:,.0f}" for run in runs)) for name in local.load.seconds),
    )
    rows = []
    for name in SEARCHES:
        both = local.searches[name], cluster.searches[name]
        pairs = zip(*(one.found for one in both), strict=True)
        shared = statistics.fmean(len({*ours} & {*theirs}) / len(ours) for ours, theirs in pairs if ours)
        warm = (latency(one.seconds[len(one.seconds) // 10 :]) for one in both)  # The first tenth warms up.
        times = ("{p50_ms:.1f} / {p95_ms:.1f}".format(**one) for one in warm)
        rows.append((name, *times, f"{shared:.1%}"))
    table(("Top 10, ms (median / 95th percentile)", "Embedded", "Cluster", "Hits in common"), *rows)
    filtered = [run.searches[FILTERED].seconds for run in (local, cluster)]
    table(
        (f"{FILTERED}, ms", "Embedded", "Cluster"),
        ("The first search", *(f"{1000 * seconds[0]:,.0f}" for seconds in filtered)),
        ("The slowest later one", *(f"{1000 * max(seconds[1:], default=0):,.0f}" for seconds in filtered)),
    )
    rows = [
        (name, *(f"{run.sizes[name] / chunks:,.0f} bytes" for run in runs), f"{size * scale / 1e9:,.0f} GB")
        for name, size in cluster.load.sizes.items()
    ]
    rows += [
        (
            name,
            *(f"{1e6 * run.cpu[name] / chunks:,.0f} CPU µs" for run in runs),
            f"{cpu * scale / 3600:,.1f} core-hours",
        )
        for name, cpu in cluster.load.cpu.items()
    ]
    table(("Cost", "Embedded, a chunk", "Cluster, a chunk", "Cluster, 100 million"), *rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--chunks", type=int, default=500_000)
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    asked = list(itertools.islice(queries(), options.queries))
    with tempfile.TemporaryDirectory() as temporary:
        Path(temporary).chmod(0o711)  # Root runs the servers as another user.
        folder = (options.keep or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        local, cluster = (run(folder, options.chunks, asked) for run in (embedded, clustered))
    report(local, cluster, options.chunks)


if __name__ == "__main__":
    main()
