"""Sourcebook and its peers on the same text, chunk size, model and cores. docs/benchmarks.md has the method.

    python benchmarks/compare.py [ROW...] [--prepare] [--publish]

Environments, corpora and indexes are prepared once and kept in the work folder. So is each row's latest
result: the table holds them all, whichever rows were run.
"""

import argparse
import json
from pathlib import Path

from comparison import report, texts
from comparison.folder import Folder
from comparison.scale import Scale
from comparison.workspace import REPOSITORY, Workspace

FOLDER_ROWS = ("ingest", "start", "resync", "embed", "install")
ROWS = (*FOLDER_ROWS, "hybrid", "keyword")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; all by default")
    parser.add_argument("--work", type=Path, default=REPOSITORY / "build" / "bench")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000], help="in chunks")
    parser.add_argument("--files", type=int, help="use only this many of the folder's files")
    parser.add_argument("--prepare", action="store_true", help="do only the untimed work")
    parser.add_argument("--publish", action="store_true", help="write the table and chart into docs/")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}")
    texts.require_documents()
    work = Workspace(options.work.resolve())
    folder, scale = Folder(work, options.files), Scale(work, options.sizes)
    if options.prepare:
        scale.prepare()
        folder.prepare()
        return
    kept = work.root / "results.json"
    results = json.loads(kept.read_text()) if kept.exists() else {}
    for name in (name for name in ROWS if name in (options.rows or ROWS)):
        print(f"Measuring {name}", flush=True)
        results[name] = list(getattr(folder if name in FOLDER_ROWS else scale, name)())
        kept.write_text(json.dumps(results))
    rows = [report.Row(*row) for name in ROWS for row in results.get(name, ())]
    print(report.table(rows))
    for row in rows:
        if row.missed:
            print(f"Under the target of {row.target}x: {row.work}, beside {row.peer}")
    if options.publish:
        report.publish(rows, REPOSITORY / "docs" / "benchmarks.md")


if __name__ == "__main__":
    main()
