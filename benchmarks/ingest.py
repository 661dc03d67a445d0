"""Ingest speed and memory, each beside a peer in the same run.

    python benchmarks/ingest.py PDF_FOLDER [--only pdf sync memory]

pdf     Pages a second until the folder's PDFs are searchable by keyword, with OCR off. The peer is bare
        liteparse, on as many processes, which extracts the text and stores nothing.
sync    A sync of 10,000 unchanged files, in the library and as a command. The peer is a bare stat walk.
memory  Peak resident memory of the whole process tree, while 1,000 and then 10,000 small files are added,
        embedded and asked 500 hybrid queries. The peer only loads the model and embeds those queries.

Exits with 1 if a target is missed. Times are the best of the rounds.
"""

import argparse
import itertools
import multiprocessing
import os
import random
import string
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measuring import best_time, peak_megabytes

PAGES_A_SECOND = 60
SYNC_SECONDS = 2
PEAK_MB = 1024
GROWTH = 1.25
"""Memory counts as flat if ten times the files take at most this much more."""
FEW, MANY, QUERIES = 1000, 10_000, 500


def sentences(count: int, words: int) -> list[str]:
    """Made-up words, as unevenly frequent as real ones."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 6))) for _ in range(20_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    return [" ".join(rng.choices(vocabulary, cum_weights=weights, k=words)) + "." for _ in range(count)]


def small_files(scratch: Path, count: int) -> Path:
    folder = scratch / f"notes-{count}"
    if not folder.exists():
        for number, text in enumerate(sentences(count, 40)):
            (folder / str(number // 100)).mkdir(parents=True, exist_ok=True)
            (folder / str(number // 100) / f"{number}.md").write_text(f"# Note {number}\n\n{text}\n")
    return folder


def bare_parse(file: Path) -> None:
    from liteparse import LiteParse

    LiteParse(ocr_enabled=False, quiet=True).parse(str(file))


def pdf(options: argparse.Namespace, scratch: Path) -> bool:
    from sourcebook import Sourcebook
    from sourcebook.settings import Settings

    files = sorted(path for path in options.pdf_folder.rglob("*") if path.suffix.lower() == ".pdf")
    settings, pages = Settings(ocr=False, threads=options.threads), {}

    def ours() -> None:
        with Sourcebook(tempfile.mkdtemp(dir=scratch), settings=settings) as book:
            book.add(files, embed=False)
            book.search("report", mode="lexical")
            pages.update({Path(document.source): document.page_count for document in book.documents()})

    def peer() -> None:
        with ProcessPoolExecutor(options.threads, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(bare_parse, pages))

    seconds = best_time(options.rounds, ours)
    if not (total := sum(pages.values())):
        raise SystemExit(f"{options.pdf_folder} holds no PDF that can be read.")
    rate, peer_rate = total / seconds, total / best_time(options.rounds, peer)
    print(f"{len(pages)} of {len(files)} PDFs read, {total:,} pages, {options.threads} cores")
    print(f"  sourcebook, to keyword-searchable {rate:8.1f} pages/s (target {PAGES_A_SECOND})")
    print(f"  bare liteparse, text only         {peer_rate:8.1f} pages/s (ratio {rate / peer_rate:.2f})")
    return rate >= PAGES_A_SECOND


def sync(options: argparse.Namespace, scratch: Path) -> bool:
    from sourcebook import Sourcebook

    folder, store = small_files(scratch, MANY), scratch / "sync-store"
    command = [sys.executable, "-m", "sourcebook", "sync", "--no-embed", "--store", str(store)]

    def walk() -> None:
        for parent, _, names in os.walk(folder):
            for name in names:
                os.stat(f"{parent}/{name}")  # noqa: PTH116 (the peer is the barest walk there is)

    with Sourcebook(store) as book:
        first = best_time(1, lambda: book.add(folder, embed=False))
        if len(book.sync(embed=False).unchanged) != MANY:
            raise SystemExit("The sync did not find every file unchanged.")
        library = best_time(options.rounds, lambda: book.sync(embed=False))
    whole = best_time(options.rounds, lambda: subprocess.run(command, check=True, capture_output=True))
    peer = best_time(options.rounds, walk)
    print(f"{MANY:,} small files, first added in {first:.1f} s")
    print(f"  no-change book.sync()             {library:8.2f} s")
    print(f"  no-change `sourcebook sync`       {whole:8.2f} s (target {SYNC_SECONDS})")
    print(f"  bare stat walk                    {peer:8.2f} s (book.sync() is {library / peer:.0f} times it)")
    return whole < SYNC_SECONDS


def add_and_search(folder: Path | None, threads: int) -> None:
    """Without a folder, the peer's share: the model and the queries alone."""
    from sourcebook import Sourcebook
    from sourcebook.settings import Settings

    with (
        tempfile.TemporaryDirectory() as store,
        Sourcebook(store, settings=Settings(threads=threads)) as book,
    ):
        if folder and (gaps := book.add(folder).gaps):
            raise SystemExit(gaps[0].message)
        ask = book.search if folder else book.models.embedder().embed_query
        for query in sentences(QUERIES, 6):
            ask(query)


def peak_of(folder: Path | None, threads: int) -> float:
    child = multiprocessing.get_context("spawn").Process(target=add_and_search, args=(folder, threads))
    child.start()
    peak = peak_megabytes(child.pid, child.is_alive)
    if child.exitcode:
        raise SystemExit("The measured process failed.")
    return peak


def memory(options: argparse.Namespace, scratch: Path) -> bool:
    peer = peak_of(None, options.threads)
    few, many = (peak_of(small_files(scratch, count), options.threads) for count in (FEW, MANY))
    print(f"Peak memory of the process tree: add, embed, {QUERIES} queries")
    print(f"  {FEW:6,} files                      {few:8.0f} MB")
    print(
        f"  {MANY:6,} files                      {many:8.0f} MB (target {PEAK_MB:,}; {many / few:.2f} times)"
    )
    print(f"  the model alone                   {peer:8.0f} MB")
    return many < PEAK_MB and many / few <= GROWTH


def main() -> int:
    parts = {part.__name__: part for part in (pdf, sync, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pdf_folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its bytecode. Without it, every new process would time the compiler.
        if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
            os.environ.setdefault("PYTHONPYCACHEPREFIX", f"{scratch}/bytecode")
        missed = [name for name in options.only if not parts[name](options, Path(scratch))]
    print(f"Missed: {', '.join(missed)}" if missed else "All targets met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
