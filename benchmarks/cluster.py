"""Ingest and search on an embedded store and on PostgreSQL with OpenSearch, and what 100 million would take.

    python benchmarks/cluster.py [--chunks 500000] [--queries 200]

The servers run on this machine, started as `make test-cluster` starts them: two OpenSearch nodes with one
replica. Text and vectors are generated, so no model is timed. It prints the tables of docs/cluster.md.
"""

import argparse
import itertools
import random
import statistics
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
SEARCHES: dict[str, dict[str, Any]] = {
    "Keyword": {"mode": "lexical"},
    "Semantic": {"mode": "semantic"},
    "Hybrid": {"mode": "hybrid"},
    "Hybrid, 5% filter": {"mode": "hybrid", "filters": {"group": 0}},
}
SERVER = {"shared_buffers": "2GB", "maintenance_work_mem": "2GB", "max_wal_size": "8GB"}
_BASIS = np.random.default_rng(0).standard_normal((24, 384), dtype=np.float32)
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
class Run:
    seconds: dict[str, float] = field(default_factory=dict)
    cpu: dict[str, float] = field(default_factory=dict)
    latencies: dict[str, dict[str, Any]] = field(default_factory=dict)
    found: dict[str, list[list[str]]] = field(default_factory=dict)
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

    def measure(self, book: Sourcebook, chunks: int, asked: list[str]) -> None:
        self.stage("Store text", book.put_many, batches(chunks))
        self.stage("Store vectors", lambda backlog: backlog.embed(), [book.services.embedding])
        self.stage("Index keywords", lambda text: book.search(text, mode="lexical"), asked[:1])
        self.stage("Index vectors", book.search, asked[:1])
        for name, options in SEARCHES.items():
            results, seconds = [], []
            for text in asked:
                started = time.perf_counter()
                results.append(book.search(text, 10, correct=False, **options))
                seconds.append(time.perf_counter() - started)
            if gaps := [gap for result in results for gap in result.gaps]:
                raise SystemExit(gaps[0].message)
            self.latencies[name] = latency(seconds[len(asked) // 10 :])  # The first tenth warms up.
            self.found[name] = [result.citations() for result in results]


def embedded(folder: Path, chunks: int, asked: list[str]) -> Run:
    run = Run()
    with Sourcebook(folder, embedder=embed) as book:
        run.measure(book, chunks, asked)
    for name, pattern in (
        ("Catalog", "catalog*"),
        ("Vector index", "*/*/vectors/*/*"),
        ("Keyword index", "*/*/keywords/*/*"),
    ):
        run.sizes[name] = sum(path.stat().st_size for path in folder.glob(pattern))
    return run


def clustered(folder: Path, chunks: int, asked: list[str]) -> Run:
    run = Run()
    with Postgres(**SERVER) as postgres, OpenSearch(2, "-Xms1g -Xmx1g") as opensearch:
        settings = load_settings(database_url=postgres.url(), opensearch_url=opensearch.url)
        with Sourcebook(folder, settings=settings, embedder=embed) as book:
            run.measure(book, chunks, asked)
        (_, catalog), (_, graph) = postgres.execute(_SIZES)
        keywords = opensearch.request("GET", "/sourcebook-*/_stats/store")["_all"]["primaries"]["store"]
    run.sizes = {
        "Catalog": int(catalog),
        "Vector index": int(graph),
        "Keyword index": keywords["size_in_bytes"],
    }
    return run


def table(*rows: Sequence[str]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    print(lines[0], "|---" * len(rows[0]) + "|", *lines[1:], "", sep="\n")


def report(local: Run, cluster: Run, chunks: int) -> None:
    runs, scale = (local, cluster), TARGET / chunks
    for run in runs:
        run.seconds["All"], run.cpu["All"] = sum(run.seconds.values()), sum(run.cpu.values())
    table(
        ("Chunks a second", "Embedded", "Cluster"),
        *((name, *(f"{chunks / run.seconds[name]:,.0f}" for run in runs)) for name in local.seconds),
    )
    rows = []
    for name in SEARCHES:
        pairs = zip(local.found[name], cluster.found[name], strict=True)
        shared = statistics.fmean(len({*ours} & {*theirs}) / len(ours) for ours, theirs in pairs if ours)
        times = ("{p50_ms:.1f} / {p95_ms:.1f}".format(**run.latencies[name]) for run in runs)
        rows.append((name, *times, f"{shared:.1%}"))
    table(("Top 10, ms (median / 95th percentile)", "Embedded", "Cluster", "Hits in common"), *rows)
    rows = [
        (name, *(f"{run.sizes[name] / chunks:,.0f} bytes" for run in runs), f"{size * scale / 1e9:,.0f} GB")
        for name, size in cluster.sizes.items()
    ]
    rows += [
        (
            name,
            *(f"{1e6 * run.cpu[name] / chunks:,.0f} CPU µs" for run in runs),
            f"{cpu * scale / 3600:,.1f} core-hours",
        )
        for name, cpu in cluster.cpu.items()
    ]
    table(("Cost", "Embedded, a chunk", "Cluster, a chunk", "Cluster, 100 million"), *rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--chunks", type=int, default=500_000)
    parser.add_argument("--queries", type=int, default=200)
    options = parser.parse_args()
    asked, runs = list(itertools.islice(queries(), options.queries)), []
    for set_up in (embedded, clustered):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(set_up(Path(folder), options.chunks, asked))
    report(*runs, options.chunks)


if __name__ == "__main__":
    main()
