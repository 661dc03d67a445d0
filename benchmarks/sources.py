"""What a refresh costs: `python benchmarks/sources.py [--pages N] [--files N]`.

It counts work on tiny documents with a cheap embedder, so the counts hold on any machine.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from support.embedders import Hashing
from support.folders import open_book
from support.places import GitPlace, SitePlace
from support.site import Site

from sourcebook.ingest.connectors.git_command import Git
from sourcebook.ingest.workers import Workers


def measure(
    name: str, place: GitPlace | SitePlace, size: int, store: Path, traffic: Callable[[], Counter[str]]
) -> None:
    files = {f"page-{number}": f"Valve {number} closes at noon." for number in range(size)}
    place.set(files)
    embedder = Hashing()
    with open_book(store, embedder, allow_private_urls=True) as book:
        steps = {
            "add": lambda: book.add(place.url, **place.options),
            "unchanged": book.sync,
            "one changed": book.sync,
        }
        for step, run in steps.items():
            if step == "one changed":
                place.set(files | {"page-1": "Valve 1 closes at midnight."})
            embedder.seen.clear()
            before, began = traffic(), time.process_time()
            with patch.object(Workers, "submit", autospec=True, side_effect=Workers.submit) as parses:
                report = run()
            assert not report.failed and len(report.added + report.updated + report.unchanged) == size
            used = traffic() - before
            print(
                f"{name} of {size:,}, {step}: {used['requests']:,} requests, {used['bodies']:,} bodies, "
                f"{parses.call_count:,} parsed, {len(embedder.seen):,} embedded, "
                f"{time.process_time() - began:.1f} CPU s in this process",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--files", type=int, default=10_000)
    options = parser.parse_args()
    git_traffic, run = Counter[str](), Git.run

    def counting(git: Git, *arguments: str, seconds: float, stdin: bytes = b"") -> bytes:
        """Blobs are left out of every download but those that name them on standard input."""
        git_traffic.update(requests=arguments[0] in ("ls-remote", "fetch"), bodies=len(stdin.split()))
        return run(git, *arguments, seconds=seconds, stdin=stdin)

    with tempfile.TemporaryDirectory() as name, Site() as site, patch.object(Git, "run", counting):
        folder = Path(name)

        def web_traffic() -> Counter[str]:
            return Counter(requests=len(site.requests), bodies=len(site.sent))

        measure("Site", SitePlace(site), options.pages, folder / "site", web_traffic)
        measure("Repository", GitPlace(folder / "docs"), options.files, folder / "git", git_traffic.copy)


if __name__ == "__main__":
    main()
