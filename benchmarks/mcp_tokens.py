"""How much of what the core tools return is not the documents' own text.

    python benchmarks/mcp_tokens.py FOLDER... [--questions 12]

Each folder holds `docs/` and a `questions.jsonl` of `text`, `files` and `answers`. A question is searched for
and asked, its first hit is read with its neighbours, its file is read whole, and its answer is grepped for.

Overhead is the share of a result's tokens that is not document text: JSON, labels, gaps, citations, line
numbers, and text that is given a second time. Tokens are those of SmolLM2's byte-pair tokenizer.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from pydantic_core import to_jsonable_python
from tokenizers import Tokenizer

from sourcebook import Sourcebook
from sourcebook.interfaces.mcp.caller import Call, Caller
from sourcebook.interfaces.mcp.core import TOOLS
from sourcebook.interfaces.mcp.tools import compact_json
from sourcebook.settings import load_settings

TOKENIZER = "HuggingFaceTB/SmolLM2-360M-Instruct"
Result = dict[str, Any]


def results(folder: Path, count: int) -> Iterator[tuple[str, Result, str]]:
    """Yield the name of each job, its structured content, and its text."""
    questions = map(json.loads, (folder / "questions.jsonl").read_text().splitlines())
    tools, settings = {tool.name: tool for tool in TOOLS.tools}, load_settings(root=folder)
    with tempfile.TemporaryDirectory() as store, Sourcebook(store) as book:
        book.add(folder / "docs")
        call = Call(Caller(lambda: book, local=True, settings=settings), None)

        def run(job: str, name: str, **arguments: object) -> tuple[str, Result, str]:
            tool = tools[name]
            result = tool.function(call, **arguments)
            assert tool.in_words is not None
            return job, result, tool.in_words(result)

        for question in [one for one in questions if one["files"]][:count]:
            yield (found := run("search_knowledge", "search_knowledge", query=question["text"]))
            yield run("ask", "ask", question=question["text"])
            for hit in found[1]["results"][:1]:
                yield run("read_passage, a citation", "read_passage", citation=hit["citation"])
            yield run("read_passage, a document", "read_passage", citation=f"docs/{question['files'][0]}")
            yield run("grep", "grep", pattern=question["answers"][0], literal=True, context=2)


def document_text(result: Result, *, in_words: bool) -> list[str]:
    """An answer in words has only its quotations. As JSON it has the passages, which hold them."""
    lists = (result.get(name, ()) for name in ("results", "passages", "closest"))
    texts = [one["text"] for passages in lists for one in passages]
    texts += (one["quote" if in_words else "text"] for one in result.get("citations", ()) if "quote" in one)
    for match in result.get("matches", ()):
        texts += [*match.get("before", ()), match["text"], *match.get("after", ())]
    return [text.strip() for text in dict.fromkeys(texts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--questions", type=int, default=12, help="From each folder.")
    options = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile()

    def tokens(*texts: str) -> int:
        return sum(len(tokenizer.encode(text).ids) for text in texts)

    sums: dict[str, Counter[str]] = {}
    for folder in options.folders:
        for job, result, words in results(folder.resolve(), options.questions):
            as_json = compact_json(to_jsonable_python(result))
            sums.setdefault(job, Counter()).update(
                calls=1,
                words=tokens(words),
                text_in_words=tokens(*document_text(result, in_words=True)),
                json=tokens(as_json),
                text_in_json=tokens(*document_text(result, in_words=False)),
            )
    sums["All"] = sum(sums.values(), Counter())
    print("| Call | Calls | Tokens a call, as text | Overhead | Tokens a call, as JSON | Overhead |")
    for job, total in sums.items():
        cells = (
            f"{total[form] / total['calls']:,.0f} | {1 - total[f'text_in_{form}'] / total[form]:.0%}"
            for form in ("words", "json")
        )
        print(f"| {job} | {total['calls']} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
