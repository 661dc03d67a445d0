"""How the CPU time and peak memory of each job grow when its input is ten times as large.

    python benchmarks/growth.py [--only files document table sheet] [--jobs add sql ...] [--keep DIR]

files     100 and 1,000 Markdown notes of three passages, a tenth with a table, and a small sheet for `sql`
document  One Markdown file of 0.1 and 1 MB
table     One CSV file of 20,000 and 200,000 rows
sheet     One of 1,000 and 10,000 rows, for `compile`

Each job runs in a process of its own, after the same job on a tiny store has loaded its code. The figures are
what it then adds, its child processes included. Vectors come from a hash, since a model only adds a cost for
each passage. With --keep, a later run may leave out `add`. It needs Linux or macOS.
"""

import argparse
import itertools
import multiprocessing
import random
import resource
import shutil
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import psutil

from sourcebook import Sourcebook
from sourcebook.settings import Settings
from sourcebook.vault import Vault
from sourcebook.vault.compiler.pipeline import compile_vault

TIMES = 10
REGIONS = ("North", "South", "East", "West")
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
WORDS = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)][::17]
FREQUENCIES = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
SETTINGS = Settings(threads=1, rerank_enabled=False)


def notes(count: int) -> Iterator[str]:
    """Made-up words, as unevenly frequent as real ones. Five notes share a topic, on average."""
    draw = random.Random(13)

    def topic() -> str:
        return f"{WORDS[-1 - draw.randrange(count // 2 + 1)].title()} Service"

    def section() -> str:
        name = topic()
        said = (" ".join(draw.choices(WORDS, cum_weights=FREQUENCIES, k=8)) for _ in range(7))
        text = " ".join(f"The team keeps {words} for {draw.randint(2, 90)} days." for words in said)
        return f"## {name}\n\nThe {name} depends on the {topic()}. {text}\n\n"

    for number in range(count):
        rows = "".join(f"| {region} | {draw.randint(1, 99)} |\n" for region in REGIONS)
        table = "" if number % 10 else f"| Region | Staff |\n|---|---|\n{rows}\n"
        yield f"# Note {number}\n\n{section()}{section()}{section()}{table}"


def orders(rows: int) -> str:
    draw = random.Random(13)
    lines = (
        f"SO-{at},{date(2023, 1, 1) + timedelta(draw.randrange(900))},Customer {draw.randrange(5000)},"
        f'{draw.choice(REGIONS)},{draw.randint(1, 30)},"${draw.uniform(5, 9000):,.2f}"\n'
        for at in range(rows)
    )
    return "".join(["Order ID,Date,Customer,Region,Units,Revenue\n", *lines])


def many_files(size: int) -> dict[str, str]:
    return {f"{at // 100}/{at}.md": note for at, note in enumerate(notes(size))} | {"orders.csv": orders(200)}


def one_document(size: int) -> dict[str, str]:
    return {"manual.md": "".join(notes(size))}


def one_table(size: int) -> dict[str, str]:
    return {"orders.csv": orders(size)}


def hashed_vectors(texts: list[str]) -> np.ndarray:
    return np.stack([np.random.default_rng(zlib.crc32(text.encode())).random(384) - 0.5 for text in texts])


def open_book(folder: Path) -> Sourcebook:
    return Sourcebook(folder / ".sourcebook", embedder=hashed_vectors, settings=SETTINGS)


def add(home: Path) -> None:
    with open_book(home) as book:
        assert not book.add(home / "docs").failed


def sync(home: Path) -> None:
    with open_book(home) as book:
        assert not book.sync().updated


def sync_after_edit(home: Path) -> None:
    with min(home.glob("docs/0/0.md"), default=next(home.glob("docs/*"))).open("a") as file:
        file.write(f"SO-0,2023-01-01,Customer {time.time_ns()},North,1,$5.00\n")
    with open_book(home) as book:
        assert len(book.sync().updated) == 1


def compile_wiki(home: Path) -> None:
    with open_book(home) as book:
        assert compile_vault(Vault(book, home)).page_count


def sql(home: Path) -> None:
    with open_book(home) as book:
        assert len(book.sql("SELECT Region, SUM(Revenue) FROM orders GROUP BY 1").rows) == len(REGIONS)


def ask(home: Path) -> None:
    with open_book(home) as book:
        assert book.ask("What is the total revenue in the North in 2024?").value


def export(home: Path) -> None:
    with open_book(home) as book, (home / "archive").open("wb") as file:
        assert book.export_archive(file).rows["chunks"]


def import_archive(home: Path) -> None:
    shutil.rmtree(home / "copy", ignore_errors=True)
    with open_book(home / "copy") as book, (home / "archive").open("rb") as file:
        assert book.import_archive(file).rows["chunks"]


JOBS = {
    "add": add,
    "sync": sync,
    "sql": sql,
    "ask": ask,
    "export": export,
    "import": import_archive,
    "compile": compile_wiki,
    "sync-edit": sync_after_edit,
    "compile-edit": compile_wiki,
}
INPUTS = {
    "files": (many_files, 100, 3, set(JOBS) - {"ask"}),
    "document": (one_document, 50, 3, set(JOBS) - {"sql", "ask"}),
    "table": (one_table, 20_000, 100, {"add", "sync", "sql", "ask", "export", "import"}),
    "sheet": (one_table, 1000, 100, {"add", "compile"}),
}
"""Each has its maker, its usual and tiny sizes, and its jobs."""


def own_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def child_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def watch_children(done: threading.Event) -> tuple[float, float]:
    """Return their peak megabytes, and the CPU seconds of watching. `ru_maxrss` would count the parent."""
    own, peak = psutil.Process(), 0
    while not done.wait(0.25):
        with suppress(psutil.Error):
            started = (child for child in own.children() if child.cmdline() != own.cmdline())
            peak = max(peak, sum(child.memory_info().rss for child in started))
    return peak / 2**20, time.thread_time()


def measure(job: Callable[[Path], None], tiny: Path, home: Path) -> tuple[float, float]:
    job(tiny)
    # A child takes as long to start as it did for the tiny store.
    seconds, megabytes, done = time.process_time() + 2 * child_seconds(), own_megabytes(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch_children, done)
        try:
            job(home)
        finally:
            done.set()
    children, overhead = watching.result()
    return time.process_time() + child_seconds() - seconds - overhead, own_megabytes() - megabytes + children


def written(home: Path, files: Callable[[int], dict[str, str]], size: int) -> None:
    shutil.rmtree(home, ignore_errors=True)
    for name, text in files(size).items():
        (home / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "docs" / name).write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--keep", type=Path, metavar="DIR")
    options = parser.parse_args()
    multiprocessing.set_forkserver_preload(
        ["__main__", "sourcebook.answers.ask", "sourcebook.ingest.pipeline"]
    )
    context = multiprocessing.get_context("forkserver")
    print("| Input | Job | CPU s | At 10x | Ratio | Peak MB | At 10x |\n|---|---|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        for name in options.only:
            files, usual, tiny, jobs = INPUTS[name]
            work = (options.keep or Path(scratch)).resolve() / name
            pairs = [(work / f"tiny-{size}", work / str(size)) for size in (usual, TIMES * usual)]
            for small, home in pairs if "add" in options.jobs else ():
                written(small, files, tiny)
                written(home, files, int(home.name))
            for job in (job for job in options.jobs if job in jobs):
                (time1, peak1), (time10, peak10) = (
                    pool.submit(measure, JOBS[job], *pair).result() for pair in pairs
                )
                times = f"{time1:.2f} | {time10:.2f} | {time10 / time1:.1f}"
                print(f"| {name} | {job} | {times} | {peak1:.0f} | {peak10:.0f} |", flush=True)


if __name__ == "__main__":
    main()
