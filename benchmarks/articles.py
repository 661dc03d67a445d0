"""Scores the HTML reader on news and blog pages, against the article bodies that people marked.

python benchmarks/articles.py FOLDER [tuning|held-out]

FOLDER holds pages of github.com/scrapinghub/article-extraction-benchmark as `html/ID.html.gz`, and
`ground-truth.jsonl` with `_id`, `url` and `articleBody`. As there, precision and recall are of runs of four
words, averaged over pages. The halves are split by site, so that no site's layout is in both.
"""

import gzip
import hashlib
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit

from sourcebook.readers import read
from sourcebook.text.inline import visible_text

HALVES = ("tuning", "held-out")


def pages(folder: Path, half: str) -> Iterator[tuple[str, bytes, str]]:
    """Yield the address, HTML and marked article of each page in a half."""
    for row in map(json.loads, (folder / "ground-truth.jsonl").read_text("utf-8").splitlines()):
        if HALVES[hashlib.sha256(urlsplit(row["url"]).netloc.encode()).digest()[0] % 2] == half:
            page = gzip.decompress((folder / "html" / f"{row['_id']}.html.gz").read_bytes())
            yield row["url"], page, row["articleBody"]


def text_of(page: bytes) -> str:
    blocks = read(page, "html").blocks
    cells = ([one.text, *one.header, *(cell for row in one.rows for cell in row.cells)] for one in blocks)
    return "\n".join(visible_text(text) for texts in cells for text in texts)


def runs(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, 1)))


def score(found: str, truth: str) -> tuple[float, float]:
    """Return precision and recall."""
    ours, theirs = runs(found), runs(truth)
    shared = (ours & theirs).total()
    return shared / ours.total(), shared / theirs.total()


def main(folder: Path, half: str) -> None:
    started = time.process_time()
    scores = [score(text_of(page), truth) for _, page, truth in pages(folder, half)]
    precision, recall = map(mean, zip(*scores, strict=True))
    print(
        f"{len(scores)} pages: precision {precision:.3f}, recall {recall:.3f}, "
        f"F1 {2 * precision * recall / (precision + recall):.3f}, "
        f"{1000 * (time.process_time() - started) / len(scores):.0f} ms of CPU a page"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "held-out")
