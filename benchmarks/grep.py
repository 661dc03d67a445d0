"""The CPU time of `grep` over a large corpus, half of it text files and half of it text that was put.

    python benchmarks/grep.py [--chunks 100000] [--store DIR]

A file is searched as it is written, and other text is first joined from its passages. Give `--store` to keep
the corpus for the next run. The best of three rounds counts.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

from sourcebook import Sourcebook
from sourcebook.text.limits import LIMITS

CHUNKS_A_DOCUMENT = 50
LINES_A_CHUNK = 10
PATTERNS = ("ERR-40127", r"[A-Z]{3}-\d+7\b", "word12 word34", "word1")


def fill(book: Sourcebook, folder: Path, chunks: int) -> None:
    chance, words = random.Random(0), [f"word{n}" for n in range(5000)]
    folder.mkdir()
    for number in range(chunks // CHUNKS_A_DOCUMENT):
        lines = [" ".join(chance.choices(words, k=10)) for _ in range(CHUNKS_A_DOCUMENT * LINES_A_CHUNK)]
        text = "\n".join([*lines, f"Fault ERR-{40_000 + number}"])
        if number % 2:
            book.put(f"put/{number}", text)
        else:
            (folder / f"{number}.cfg").write_text(text)
    book.add(folder, embed=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--store", type=Path)
    options = parser.parse_args()
    LIMITS["grep_seconds"] = 600  # On a busy machine, a search that was cut short would look fast.
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.store or Path(scratch)
        with Sourcebook(folder / "store") as book:
            if not book.stats().chunks:
                fill(book, folder / "files", options.chunks)
            print(f"{book.stats().chunks:,} passages")
            for prefix in ("", "files/", "put/"):
                for pattern in PATTERNS:
                    seconds = []
                    for _ in range(3):
                        started = time.process_time()
                        total = book.grep(pattern, prefix=prefix).total
                        seconds.append(time.process_time() - started)
                    print(f"| {prefix or 'all'} | `{pattern}` | {total:,} matches | {min(seconds):.2f} s |")


if __name__ == "__main__":
    main()
