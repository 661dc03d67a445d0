"""How much a tenant who saturates the server slows the searches of another.

    python benchmarks/fairness.py [--store DIR] [--loads verify,put] [--seconds 8] [--workers N]

For each load, a new server starts on a copy of the store. One tenant sends that load from 16 connections
without a pause, and another searches 2,000 generated chunks, by turns hybrid and by keyword, 20 ms apart.
A store given with --store is built once and reused.
"""

import argparse
import asyncio
import itertools
import multiprocessing
import random
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from serving import API, CLIENTS, NAMESPACE, Server, Tally, build, document, queries, send, serving

from sourcebook import Sourcebook

TARGET = 3
DOCUMENTS = 400
PAUSE_SECONDS = 0.02
SETTLE_SECONDS = 3
"""For the load to begin, and its models to be loaded."""
BUSY = "busy"
MODES = ("hybrid", "lexical")
EXAMPLES = Path(__file__).parents[1] / "examples"
LOADS = ("verify", "ask", "completions", "agent", "mcp", "put", "upload", "rerank", "search")

_HANDBOOK = " ".join(file.read_text() for file in sorted((EXAMPLES / "handbook").rglob("*.md")))
_SENTENCES = re.findall(r"[A-Z][a-z ,]{40,}\.", " ".join(_HANDBOOK.split()))


def requests(load: str, rng: random.Random, chunks: list[str]) -> tuple[str, Iterator[Any]]:
    """Return the path and the bodies of a load. No two texts are the same, so no cache helps."""

    def claim() -> str:
        return f"Since {rng.randrange(1000, 3000)}, {rng.choice(_SENTENCES).lower()}"

    def draft() -> str:
        return " ".join(f"{claim()[:-1]} [handbook/on-call.md#{rng.randrange(3)}]." for _ in range(100))

    def question() -> str:
        return f"Is it true that {claim()[:-1].lower()}?"

    def text() -> str:
        return "\n\n".join(f"{rng.random()} {chunk}" for chunk in rng.choices(chunks, k=200))

    def form() -> bytes:
        head = f'--form\r\nContent-Disposition: form-data; name="file"; filename="{rng.random()}.md"\r\n\r\n'
        return f"{head}{text()}\r\n--form--\r\n".encode()

    def tool_call() -> dict[str, Any]:
        call = {"name": "verify_answer", "arguments": {"draft": draft()}}
        return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}

    def chat() -> dict[str, Any]:
        return {"model": "sourcebook", "messages": [{"role": "user", "content": question()}]}

    path, body = {
        "verify": (API + "verify", lambda: {"draft": draft()}),
        "ask": (API + "ask", lambda: {"question": question()}),
        "completions": ("/v1/chat/completions", chat),
        "agent": ("/api/v2/agent/run", lambda: {"question": question()}),
        "mcp": ("/mcp", tool_call),
        "put": (API + "put", lambda: {"doc_id": str(rng.random()), "text": text()}),
        "upload": (API + "upload", form),
        "rerank": (API + "search", lambda: {"query": question(), "mode": "hybrid", "rerank": True}),
        "search": (API + "search", lambda: {"query": question(), "mode": "hybrid"}),
    }[load]
    return path, (body() for _ in itertools.count())


def saturate(server: Server, load: str) -> None:
    """Run in a process of its own, so that making the bodies delays no measurement."""
    rng = random.Random(3)
    path, bodies = requests(load, rng, document(rng, 0, 200)["chunks"])
    tally = Tally([], [])

    async def keep_sending() -> None:
        sending = asyncio.gather(*(send(server, path, bodies, tally) for _ in range(CLIENTS)))
        while not sending.done():
            await asyncio.sleep(0.5)
            if faults := [error for error in tally.errors if b"rate_limited" not in error]:
                sys.exit(f"The load {load} was refused: {faults[0]!r}")

    asyncio.run(keep_sending())


async def search(server: Server, seconds: float) -> dict[str, list[float]]:
    tally, asked, end = Tally([], []), queries(), time.perf_counter() + seconds

    def bodies() -> Iterator[dict[str, str]]:
        while time.perf_counter() < end or len(tally.latencies) < 4:
            for mode in MODES:
                time.sleep(PAUSE_SECONDS)
                yield {"query": next(asked), "mode": mode}

    await send(server, API + "search", bodies(), tally)
    if tally.errors:
        sys.exit(f"A search failed: {tally.errors[0]!r}")
    return {mode: tally.latencies[at :: len(MODES)] for at, mode in enumerate(MODES)}


def measure(store: Path, load: str | None, given: argparse.Namespace) -> dict[str, float]:
    """Print one row, and return the 95th percentile of each mode."""
    options = ["--workers", str(given.workers)] if given.workers else []
    options += ["--agent", str(EXAMPLES / "support-agent")] * (load == "agent")
    with tempfile.TemporaryDirectory() as scratch:
        book = Sourcebook(shutil.copytree(store, Path(scratch, "store")))
        token = book.tokens.create(BUSY)
        with book, serving(book, *options, wait=False) as server:
            busy = server._replace(process=None, token=token)
            sender = multiprocessing.get_context("fork").Process(target=saturate, args=(busy, load))
            asyncio.run(search(server, 0))
            if load:
                sender.start()
                time.sleep(SETTLE_SECONDS)
            cpu, started = server.cpu_seconds(), time.perf_counter()
            times = asyncio.run(search(server, given.seconds))
            cores = (server.cpu_seconds() - cpu) / (time.perf_counter() - started)
            if load:
                if not sender.is_alive():
                    sys.exit(f"The load {load} ended early.")
                sender.kill()
                sender.join()
    slow = {mode: statistics.quantiles(times[mode], n=20, method="inclusive")[-1] for mode in MODES}
    figures = (
        f"{m} p50 {statistics.median(times[m]) * 1000:.1f}, p95 {slow[m] * 1000:.1f} ms" for m in MODES
    )
    print(f"{load or 'idle':<12}{'; '.join(figures)}; {len(times[MODES[0]])} each; {cores:.2f} cores busy")
    return slow


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--store", type=Path)
    parser.add_argument("--loads", default=",".join(LOADS))
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--workers", type=int, help="as for `serve`")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = given.store or Path(scratch, "store")
        with Sourcebook(store, namespace=NAMESPACE) as book:
            build(book, DOCUMENTS)
            book.embed()
            book.search("index", mode="hybrid")
            book.namespace(BUSY).add(EXAMPLES / "handbook")
        idle, worst = measure(store, None, given), 0.0
        for load in filter(None, given.loads.split(",")):
            loaded = measure(store, load, given)
            print(
                " " * 12 + "; ".join(f"{mode} {loaded[mode] / idle[mode]:.1f} times idle" for mode in MODES)
            )
            worst = max(worst, loaded["hybrid"] / idle["hybrid"])
    sys.exit(0 if worst <= TARGET else 1)


if __name__ == "__main__":
    main()
