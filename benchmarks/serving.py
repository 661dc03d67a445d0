"""Keyword searches a second over HTTP under concurrent writes, and what a small session corpus costs.

    python benchmarks/serving.py [--store DIR] [--chunks 100000] [--seconds 20] [--sessions 10000]
                                 [--workers 2]

The real server process runs with its defaults and a bearer token. Its peers, in the same run, are the bare
library on one thread with the same queries and writes, and the server's empty /healthz route. Text is
generated, with word frequencies by Zipf's law. A store given with --store is built once and reused.
The searches are then sent to a server with --workers.
"""

import argparse
import asyncio
import itertools
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from sourcebook import Sourcebook

TARGET = 150
TWO_WORKERS_TARGET = 1.6
CLIENTS = 16
WRITES_A_SECOND = 5
CHUNKS_A_DOCUMENT = 5
WORDS_A_CHUNK = (60, 180)
STOP_RANKS = 30
"""The commonest words stand for stop words, which are left out of queries."""
NAMESPACE = "benchmark"
API = "/api/v2/knowledge/"

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
WORDS = ["".join(parts) for parts in itertools.islice(itertools.product(_SYLLABLES, repeat=3), 50_000)]
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def document(rng: random.Random, number: int, size: int = CHUNKS_A_DOCUMENT) -> dict[str, Any]:
    lengths = [rng.randint(*WORDS_A_CHUNK) for _ in range(size)]
    chunks = [rng.choices(WORDS, cum_weights=WEIGHTS, k=length) for length in lengths]
    return {"doc_id": f"doc-{number}", "chunks": [" ".join(words) for words in chunks]}


def queries() -> Iterator[str]:
    """Two to four words, each as likely as it is in the text."""
    rng, weights = random.Random(1), [weight - WEIGHTS[STOP_RANKS - 1] for weight in WEIGHTS[STOP_RANKS:]]
    words = WORDS[STOP_RANKS:]
    while True:
        yield " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(2, 4)))


def rewrites(documents: int) -> Iterator[dict[str, Any]]:
    """They replace documents, so the corpus keeps its size from run to run."""
    rng = random.Random(2)
    while True:
        yield document(rng, rng.randrange(documents))


def build(book: Sourcebook, documents: int) -> None:
    for first in range(book.stats().documents, documents, 100):
        rng = random.Random(first)
        book.put_many(document(rng, number) for number in range(first, min(first + 100, documents)))
    book.search(WORDS[0], mode="lexical")  # Builds the index.


def library_rate(book: Sourcebook, documents: int, seconds: float) -> float:
    stop = threading.Event()

    def write() -> None:
        for item in rewrites(documents):
            if stop.wait(1 / WRITES_A_SECOND):
                return
            book.put(**item)

    writer = threading.Thread(target=write)
    writer.start()
    started, done, asked = time.perf_counter(), 0, queries()
    while (elapsed := time.perf_counter() - started) < seconds:
        book.search(next(asked), mode="lexical", correct=False)
        done += 1
    stop.set()
    writer.join()
    return done / elapsed


class Server(NamedTuple):
    process: psutil.Process
    port: int
    token: str

    def cpu_seconds(self) -> float:
        total = 0.0
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total


@contextmanager
def serving(book: Sourcebook, *options: str, wait: bool = True) -> Iterator[Server]:
    """Without `wait`, the server is killed at the end, with the work that it has left."""
    token = book.tokens.create(NAMESPACE)
    command = [
        sys.executable,
        "-m",
        "sourcebook",
        "serve",
        "--port",
        "0",
        "--store",
        str(book.path),
        *options,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr:
                if address := re.search(r" at http://\S+:(\d+)", line):
                    break
                sys.stderr.write(line)
            else:
                sys.exit("The server did not start.")
            threading.Thread(target=sys.stderr.writelines, args=[process.stderr], daemon=True).start()
            yield Server(psutil.Process(process.pid), int(address[1]), token)
        finally:
            process.terminate() if wait else process.kill()
            process.wait()
            book.tokens.revoke(token)


class Tally(NamedTuple):
    latencies: list[float]
    errors: list[bytes]


async def send(server: Server, path: str, bodies: Iterator[Any], tally: Tally, pace: float = 0) -> None:
    """One connection, in bare HTTP: a full client would take a good part of the cores it is measuring."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    began = time.perf_counter()
    for number, body in enumerate(bodies):
        if pace:
            await asyncio.sleep(max(0, began + number * pace - time.perf_counter()))
        method, kind, data = "POST", "multipart/form-data; boundary=form", body
        if not isinstance(body, bytes):
            method, data = ("GET", b"") if body is None else ("POST", json.dumps(body).encode())
            kind = "application/json"
        started = time.perf_counter()
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
            f"Content-Type: {kind}\r\nContent-Length: {len(data)}\r\nAccept: */*\r\n\r\n".encode()
            + data
        )
        head = await reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", head)
        reply = await (reader.readexactly(int(length[1])) if length else reader.readuntil(b"\r\n0\r\n\r\n"))
        if head.startswith(b"HTTP/1.1 20"):
            tally.latencies.append(time.perf_counter() - started)
        else:
            tally.errors.append(reply)
    writer.close()


async def load(
    server: Server, path: str, body: Callable[[], Any], seconds: float, writes: Iterator[Any]
) -> float:
    """Print one row, and return the successful requests a second; 0 if any failed."""
    reads, written = Tally([], []), Tally([], [])
    started, cpu = time.perf_counter(), server.cpu_seconds()

    def in_time(bodies: Iterator[Any]) -> Iterator[Any]:
        return itertools.takewhile(lambda _: time.perf_counter() - started < seconds, bodies)

    await asyncio.gather(
        send(server, API + "put", in_time(writes), written, 1 / WRITES_A_SECOND),
        *(send(server, path, in_time(body() for _ in itertools.count()), reads) for _ in range(CLIENTS)),
    )
    elapsed, count, errors = (
        time.perf_counter() - started,
        len(reads.latencies),
        reads.errors + written.errors,
    )
    centiles = statistics.quantiles(reads.latencies, n=100)
    print(
        f"{path}: {count / elapsed:,.0f} a second, p50 {centiles[49] * 1000:.0f} ms, "
        f"p99 {centiles[98] * 1000:.0f} ms, {(server.cpu_seconds() - cpu) / count * 1000:.2f} CPU ms each; "
        f"{len(written.latencies) / elapsed:.1f} writes a second; {len(errors)} errors",
        *errors[:1],
    )
    return 0 if errors else count / elapsed


async def measure_searches(server: Server, documents: int, seconds: float) -> float:
    asked = queries()
    await load(server, "/healthz", lambda: None, seconds / 4, iter(()))
    return await load(server, API + "search", lambda: {"query": next(asked)}, seconds, rewrites(documents))


async def measure_sessions(server: Server, store: Path, count: int) -> bool:
    """Whether the last nine tenths of the sessions needed next to nothing beyond the first."""
    tally, held = Tally([], []), []
    for batch in (count // 10, count - count // 10):
        scopes = [{"scope": "session", "session_id": uuid.uuid4().hex} for _ in range(batch)]
        for operation, body in (
            ("put", {"doc_id": "a", "text": "A short note."}),
            ("search", {"query": "note"}),
        ):
            bodies = (scope | body for scope in scopes)
            await asyncio.gather(*(send(server, API + operation, bodies, tally) for _ in range(CLIENTS)))
        process = server.process
        held.append((len(list(store.rglob("*"))), process.num_fds(), process.num_threads()))
        print(
            "{:,} sessions: {} files in the store, {} open files, {} threads,".format(
                len(tally.latencies) // 2, *held[-1]
            ),
            f"{process.memory_info().rss / 2**20:.0f} MB; {len(tally.errors)} errors",
        )
    return not tally.errors and all(last <= first + CLIENTS for first, last in zip(*held, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--store", type=Path)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--sessions", type=int, default=10_000, help="0 leaves that part out")
    parser.add_argument("--no-embed", action="store_true", help="serve without background embedding")
    parser.add_argument("--workers", type=int, default=2, help="1 leaves that part out")
    given = parser.parse_args()
    documents, options = given.chunks // CHUNKS_A_DOCUMENT, ["--no-embed"] * given.no_embed
    with tempfile.TemporaryDirectory() as scratch:
        with Sourcebook(given.store or Path(scratch, "large"), namespace=NAMESPACE) as book:
            build(book, documents)
            stats = book.stats()
            print(
                f"{stats.chunks:,} chunks ({stats.pending_vectors:,} to embed), {book.settings.cores} cores"
            )
            peer = library_rate(book, documents, given.seconds / 2)
            print(f"The library on one thread: {peer:,.0f} a second")
            with serving(book, *options, "--workers", "1") as server:
                rate = asyncio.run(measure_searches(server, documents, given.seconds))
            print(f"HTTP with {CLIENTS} clients gives {rate / peer:.2f} of that. Target: {TARGET} a second.")
            scales = True
            if given.workers > 1 and rate:
                with serving(book, *options, "--workers", str(given.workers)) as server:
                    gain = asyncio.run(measure_searches(server, documents, given.seconds)) / rate
                print(f"{given.workers} workers give {gain:.2f} times as many. Target: {TWO_WORKERS_TARGET}.")
                scales = gain >= TWO_WORKERS_TARGET
        flat = True
        if given.sessions:
            with Sourcebook(Path(scratch, "sessions")) as book, serving(book, *options) as server:
                flat = asyncio.run(measure_sessions(server, book.path, given.sessions))
    sys.exit(0 if rate >= TARGET and scales and flat else 1)


if __name__ == "__main__":
    main()
