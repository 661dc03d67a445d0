"""Compile and graph speed on a folder of documents.

    python benchmarks/vault.py /usr/share/doc/postgresql-doc-15/html [--embed] [--keep DIR]

Ingest is not timed. growth.py measures how a compile grows.
A second run with the same --keep starts from the compiled wiki, and leaves out the full compile.
Exits with 1 if a target is missed.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sourcebook import Sourcebook
from sourcebook.vault import Vault
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.graph import lookups
from sourcebook.vault.lint import lint_vault
from sourcebook.vault.queries import graph_index, query_graph
from sourcebook.vault.wiki.page_search import search_pages

FULL_SECONDS, CHANGE_SECONDS, QUERY_SECONDS = 60, 3, 0.1
ROUNDS = 3

Row = tuple[str, float, float | None]
"""What was measured, the result and its target."""


def timed(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    started = clock()
    work()
    return clock() - started


def ingested(root: Path, files: list[Path], embed: bool) -> Vault:
    (root / "docs").mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(files):
        if not (copy := root / "docs" / f"{number}-{file.name}").exists():
            shutil.copy(file, copy)
    book = Sourcebook(root / ".sourcebook")
    book.add(root / "docs", embed=embed)
    return Vault(book, root)


def full_compile(vault: Vault) -> Row:
    return "full compile, CPU s", timed(lambda: compile_vault(vault), time.process_time), FULL_SECONDS


def after_a_change(vault: Vault, compile_: Callable[[], object], embed: bool) -> float:
    """The median. Each round gives one file other topics, so the communities must be found again."""
    labels = [node.label for node in lookups.god_nodes(graph_index(vault), 25)]
    times = []
    for turn in range(ROUNDS):
        text = f"Note {time.time_ns()}. " + " ".join(f"We use the {x} daily." for x in labels[turn::ROUNDS])
        (vault.root / "docs" / "note.md").write_text(text, "utf-8")
        vault.book.sync(embed)
        times.append(timed(compile_))
    return sorted(times)[ROUNDS // 2]


def slowest_query(vault: Vault) -> float:
    """In a running server: after one call of each has built its look-up tables."""
    first, *_, last = (node.label for node in lookups.god_nodes(graph_index(vault), 25))
    queries = [
        lambda: lookups.get_node(graph_index(vault), first),
        lambda: lookups.shortest_path(graph_index(vault), first, last),
        lambda: lookups.graph_stats(graph_index(vault)),
        lambda: query_graph(vault, f"How is {first} related to {last}?"),
    ]
    return max(min(timed(query) for _ in range(ROUNDS)) for query in queries)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embed", action="store_true", help="embed first, so that compile uses the models")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the store and the wiki in this folder")
    options = parser.parse_args()
    files = sorted(path for path in options.folder.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory() as scratch:
        whole = ingested(options.keep or Path(scratch), files, options.embed)
        rows = [] if whole.graph_path.exists() else [full_compile(whole)]
        size, pages = whole.book.stats(), len(current_graph(whole).pages)
        print(f"{size.documents:,} documents, {size.chunks:,} passages, {pages:,} pages")

        def command() -> None:
            subprocess.run(
                [sys.executable, "-m", "sourcebook", "compile"],
                cwd=whole.root,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        rows += [
            (
                "one changed file, s",
                after_a_change(whole, lambda: compile_vault(whole), options.embed),
                CHANGE_SECONDS,
            ),
            ("the same as a command, s", after_a_change(whole, command, options.embed), CHANGE_SECONDS),
            ("slowest graph query, s", slowest_query(whole), QUERY_SECONDS),
            (
                "search_pages, s",
                min(timed(lambda: search_pages(whole, "table")) for _ in range(ROUNDS)),
                None,
            ),
            ("lint, s", timed(lambda: lint_vault(whole)), None),
        ]
        whole.book.close()
    for name, value, target in rows:
        print(f"{name:50} {value:7.3f}" + (f"  target {target}" if target else ""))
    return any(target and value > target for _, value, target in rows)


if __name__ == "__main__":
    sys.exit(main())
