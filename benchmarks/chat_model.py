"""Counts right and wrong answers of `ask`, with and without a chat model.

    SOURCEBOOK_CHAT_URL=... SOURCEBOOK_CHAT_MODEL=... python benchmarks/chat_model.py WORK CORPUS...

A corpus is a folder with `docs/` and `questions.jsonl`. WORK keeps the stores and the model's replies, so a
second run asks the model only what has changed. `small_model.py --convert` makes a model file to serve.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from sourcebook import Sourcebook
from sourcebook.backends.models.chat import Chat, Turn
from sourcebook.records import Answer, Gap
from sourcebook.settings import load_settings
from sourcebook.text.hashes import hash_of

LONGEST_ANSWER = 1500
Labelled = tuple[Path, dict[str, Any]]
"""A question with its corpus."""


def cached(folder: Path) -> Callable[[Chat, str, Sequence[Turn]], Iterator[str]]:
    """Return `Chat.stream` with a memory of each reply, as far as it was read, and of its gaps."""
    stream = Chat.stream
    folder.mkdir(parents=True, exist_ok=True)

    def replay(chat: Chat, instructions: str, turns: Sequence[Turn]) -> Iterator[str]:
        file, gaps = folder / f"{hash_of(json.dumps([chat.name, instructions, turns]))}.json", chat._gaps
        if file.exists():
            saved = json.loads(file.read_text("utf-8"))
            yield saved["text"]
            gaps += (Gap(*gap) for gap in saved["gaps"])
            return
        text, known = "", len(gaps)
        with closing(stream(chat, instructions, turns)) as texts, suppress(GeneratorExit):
            for text in texts:
                yield text
        added = [(gap.kind, gap.source, gap.message) for gap in gaps[known:]]
        file.write_text(json.dumps({"prompt": turns[-1].text, "text": text, "gaps": added}), "utf-8")

    return replay


def letters(text: str | None) -> str:
    return "".join(filter(str.isalnum, (text or "").casefold()))


def outcome(question: dict[str, Any], answer: Answer) -> str:
    """An answer is right if it is short, and a citation of the right file quotes a labelled phrase."""
    if answer.status != "answered":
        return answer.status
    is_right = (
        question["answerable"]
        and len(answer.text) <= LONGEST_ANSWER
        and any(
            hit.doc_id.endswith(tuple(question["files"])) and letters(phrase) in letters(hit.quote)
            for hit in answer.citations
            for phrase in question["answers"]
        )
    )
    return "right" if is_right else "wrong"


def drawn(pool: list[Labelled], count: int, skipped: int, seed: int) -> list[Labelled]:
    spent = random.Random(seed).sample(pool, skipped)
    return random.Random(seed).sample([one for one in pool if one not in spent], count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--questions", type=int, default=60, help="How many to draw in all.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--skip", type=int, default=0, help="Leave out the questions that a draw of so many gives."
    )
    options, settings = parser.parse_args(), load_settings()
    if not settings.chat_url:
        parser.error("Set SOURCEBOOK_CHAT_URL and SOURCEBOOK_CHAT_MODEL.")
    pool = [
        (corpus, json.loads(line))
        for corpus in options.corpora
        for line in (corpus / "questions.jsonl").read_text("utf-8").splitlines()
    ]
    counts, written = Counter[tuple[str, str, str]](), 0
    quoting = settings.model_copy(update={"chat_url": None, "chat_model": None})
    with (
        Sourcebook(options.work / "store", settings=settings) as store,
        patch.object(Chat, "stream", cached(options.work / "replies")),
    ):
        for corpus in options.corpora:
            store.collection(corpus.name).add(corpus / "docs")
        for corpus, question in drawn(pool, options.questions, options.skip, options.seed):
            book = store.collection(corpus.name)
            without = book.with_services(replace(book.services, settings=quoting)).ask(question["text"])
            answer = book.ask(question["text"])
            if failed := [gap.message for gap in answer.gaps if gap.kind == "chat_failed"]:
                raise SystemExit(failed[0])
            kind = "answerable" if question["answerable"] else "unanswerable"
            counts[key := (kind, outcome(question, without), outcome(question, answer))] += 1
            written += bool(answer.written_by)
            print(
                *key, question["text"], repr(answer.text) if answer.written_by else "", sep="\t", flush=True
            )
    print("\nQuestions\tWithout the model\tWith it\tCount")
    for key, count in sorted(counts.items()):
        print(*key, count, sep="\t")
    print(f"{written} answers are in the model's words.")


if __name__ == "__main__":
    main()
