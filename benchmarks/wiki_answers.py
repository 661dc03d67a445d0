"""How often a question's answer stands on one of the first three pages that the wiki's search returns.

    python benchmarks/wiki_answers.py CORPUS... [--keep DIR]

A corpus is a folder with `docs/` and `questions.jsonl`. Each question has `text`, `answerable`, and
`answers`: verbatim fragments, any one of which counts. Long pages would flatter the share, so the median
length of the returned pages is printed beside it.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median

from sourcebook import Sourcebook
from sourcebook.text.inline import without_addresses
from sourcebook.vault import Vault
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.compiler.pipeline import compile_vault
from sourcebook.vault.markdown.markup import pins_in, readable
from sourcebook.vault.wiki.page_reader import read_page
from sourcebook.vault.wiki.page_search import search_pages

PAGES = 3


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, without_addresses(text).casefold()))


def measure(vault: Vault, corpus: Path) -> str:
    questions = map(json.loads, (corpus / "questions.jsonl").read_text("utf-8").splitlines())
    answered, lengths = list[bool](), list[int]()
    for question in (one for one in questions if one["answerable"]):
        hits = search_pages(vault, question["text"], PAGES)
        pages = [readable(read_page(vault, hit.path).content) for hit in hits]
        lengths += [len(page.split()) for page in pages]
        answered.append(any(letters(one) in letters(page) for one in question["answers"] for page in pages))
    topics = [page for page in current_graph(vault).pages if page.kind in ("concept", "entity")]
    thin = sum(len(pins_in(read_page(vault, page.path).content)) < 2 for page in topics)
    return (
        f"{corpus.name}: {sum(answered)} of {len(answered)} answered, "
        f"median page {median(lengths):.0f} words, {len(topics)} topics, {thin} on one passage"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the stores and wikis in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in options.corpora:
            root = (options.keep or Path(scratch)) / corpus.name
            with Sourcebook(root / ".sourcebook") as book:
                book.add(corpus / "docs")
                compile_vault(vault := Vault(book, root))
                print(measure(vault, corpus), flush=True)


if __name__ == "__main__":
    main()
