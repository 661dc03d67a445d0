"""Adds, replaces and deletes one large file, while one process writes and another searches the same corpus.

python benchmarks/large_file.py WORK [--megabytes 50] [--kind orders|numbers|prose] [--alone]

WORK keeps the files between runs. Nothing is embedded. With SOURCEBOOK_DATABASE_URL, name an empty database.
It exits with 1 if a writer waited for over a tenth of the add, or SQLite's store is over five times the file.
"""

import argparse
import csv
import multiprocessing
import os
import random
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from sourcebook import Sourcebook

MOST_WAIT, MOST_GROWTH = 0.1, 5
SYLLABLES = [consonant + vowel for consonant in "bdklmnrst" for vowel in "aeo"]
ENGLISH = re.findall(r"[a-z]{2,}", (Path(__file__).parents[1] / "LICENSE").read_text("utf-8").lower())


def rows(kind: str, draw: random.Random) -> Iterator[list[object]]:
    """`orders` has unique ids, names, addresses and free text. `numbers` has many short rows."""
    first, last, cities = (
        ["".join(draw.choices(SYLLABLES, k=length)).title() for _ in range(many)]
        for length, many in ((2, 600), (3, 8000), (3, 200))
    )
    words = ENGLISH + [name.lower() for name in last[:2000]]
    yield ["id", "date", "city", "units", "amount"] + ["customer", "email", "status", "note"] * (
        kind == "orders"
    )
    for number in count(1_000_000):
        day = date(2020, 1, 1) + timedelta(draw.randrange(2000))
        values = [day, draw.choice(cities), draw.randint(1, 40), f"{draw.uniform(1, 5000):.2f}"]
        if kind == "numbers":
            yield [number, *values]
        elif kind == "orders":
            name = draw.choice(first), draw.choice(last)
            buyer = [" ".join(name), f"{'.'.join(name).lower()}@example.com"]
            note = " ".join(draw.choices(words, k=draw.randint(0, 12)))
            yield [f"ORD-{number}", *values, *buyer, draw.choice(("paid", "shipped", "open")), note]
        else:
            yield [" ".join(draw.choices(words, k=draw.randint(20, 90))).capitalize() + ".\n"]


def made(work: Path, kind: str, megabytes: float, seed: int) -> Path:
    file = work / f"{kind}-{megabytes:g}-{seed}.{'txt' if kind == 'prose' else 'csv'}"
    if not file.exists():
        with file.open("w", encoding="utf-8", newline="") as stream:
            write, size = csv.writer(stream).writerow, 0
            for row in rows(kind, random.Random(seed)):
                size += stream.write(f"{row[0]}\n") if kind == "prose" else write(row)
                if size >= megabytes * 2**20:
                    break
    return file


def bystander(store: Path, role: str, longest: Any, ready: Any) -> None:
    with Sourcebook(store) as book:
        for number in count():
            started = time.perf_counter()
            if role == "write":
                book.put("note", f"The valve was checked {number} times.")
            else:
                book.search("valve checked", mode="lexical", log=True)
            with longest.get_lock():
                longest.value = max(longest.value, time.perf_counter() - started)
            ready.set()
            time.sleep(0.1)


def measure(book: Sourcebook, work: Callable[[], object], longest: dict[str, Any]) -> dict[str, float]:
    for one in longest.values():
        one.value = 0
    started, used = time.perf_counter(), sum(os.times()[:4])
    work()
    figures = {"seconds": time.perf_counter() - started, "CPU seconds": sum(os.times()[:4]) - used}
    time.sleep(1)
    waits = {f"longest {role}": one.value for role, one in longest.items()}
    return figures | waits | {"bytes": book.services.store.disk_bytes()}


def main(work: Path, megabytes: float, kind: str, *, alone: bool) -> bool:
    work.mkdir(exist_ok=True)
    shutil.rmtree(store := work / "store", ignore_errors=True)
    versions = [made(work, kind, megabytes, seed) for seed in (1, 2)]
    file, context = work / f"large{versions[0].suffix}", multiprocessing.get_context("spawn")
    longest = {role: context.Value("d") for role in (() if alone else ("write", "search"))}
    with Sourcebook(store) as book:

        def add() -> None:
            shutil.copy(versions.pop(0), file)
            assert not book.add(file, embed=False).failed

        for role, value in longest.items():
            ready = context.Event()
            context.Process(target=bystander, args=(store, role, value, ready), daemon=True).start()
            ready.wait()
        steps = {"add": add, "replace": add, "delete": lambda: book.delete(file.name)}
        results = {}
        for name, step in steps.items():
            figures = results[name] = measure(book, step, longest)
            figures["times the file"] = figures.pop("bytes") / file.stat().st_size
            print(
                f"{name:8}", ", ".join(f"{what} {value:.2f}" for what, value in figures.items()), flush=True
            )
        is_small = book.services.store.database.is_shared or results["add"]["times the file"] <= MOST_GROWTH
    wait = max(figures.get("longest write", 0) for figures in results.values())
    return is_small and wait <= MOST_WAIT * results["add"]["seconds"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--kind", choices=("orders", "numbers", "prose"), default="orders")
    parser.add_argument("--alone", action="store_true", help="without the other two processes")
    sys.exit(not main(**vars(parser.parse_args())))
