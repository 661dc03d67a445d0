"""Runs one evaluation: detects the kind of set in a folder, loads it into its own store, and scores it."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sourcebook.backends.store.database import batches
from sourcebook.core.book import Sourcebook
from sourcebook.errors import InvalidArgumentError, NotFoundError, ReadError
from sourcebook.interfaces.evaluation import sets
from sourcebook.interfaces.evaluation.grounding import ITEMS, score_gate
from sourcebook.records import Progress
from sourcebook.settings import load_settings
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.text.put_checks import check_batch

DEFAULT_MODES = ("lexical", "semantic", "hybrid")


@dataclass(frozen=True, slots=True)
class Evaluation:
    kind: str
    """`search`, `answers` or `gate`."""
    items: int
    scores: dict[str, dict[str, float | None]]
    """Measures by search mode, or under the kind's name. None where the set has no item to measure on."""


def evaluate(
    folder: Path,
    *,
    modes: Sequence[str] | None = None,
    answers: bool = False,
    docs: Path | None = None,
    limit: int | None = None,
    store: Path | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score the set in `folder`. It is loaded into its own namespace of `store`, or a temporary store."""
    if not folder.is_dir():
        raise NotFoundError(f"{folder} is not a folder. docs/evaluation.md gives the layout of a set.")
    with book_for(folder, store, progress) as book:
        if sets.find(folder, ITEMS):
            scores = score_gate(book, folder, limit, progress)
            return Evaluation("gate", int(scores.pop("items") or 0), {"verify": scores})
        if answers or docs:
            return _answers(book, folder, docs, limit, progress)
        return _search(book, folder, modes or DEFAULT_MODES, limit, progress)


def _answers(
    book: Sourcebook, folder: Path, docs: Path | None, limit: int | None, progress: Progress | None
) -> Evaluation:
    from sourcebook.interfaces.evaluation.answers import outcomes, summarise

    path = sets.require(folder, "queries.jsonl")
    questions = sets.spread(list(sets.records(path, "text", "answers", check=_check_question)), limit)
    if docs:
        book = book.collection(str(docs.resolve()))
        if failed := book.add(docs).failed:
            raise ReadError(f"{failed[0].source}: {failed[0].reason}")
        if not book.stats().documents:
            raise ReadError(f"{docs} holds no readable document. docs/formats.md lists what can be read.")
    else:
        load_corpus(book, folder)
    book.embed()
    return Evaluation("answers", len(questions), {"ask": summarise(outcomes(book, questions, progress))})


def _search(
    book: Sourcebook, folder: Path, modes: Sequence[str], limit: int | None, progress: Progress | None
) -> Evaluation:
    from sourcebook.interfaces.evaluation.retrieval import MODES, score_search

    if unknown := [mode for mode in modes if mode not in MODES]:
        raise InvalidArgumentError(f"{unknown[0]!r} is not a mode. Use: {', '.join(MODES)}.")
    grades = sets.judgements(folder)
    written = sets.records(sets.require(folder, "queries.jsonl"), "_id", "text", check=_check_query)
    judged = [(str(query["_id"]), query["text"]) for query in written if str(query["_id"]) in grades]
    if not judged:
        raise ReadError(f"No query in {folder} has a judgement. The ids in the two files must match.")
    load_corpus(book, folder)
    if set(modes) != {"lexical"}:
        book.embed()
    queries = dict(sets.spread(judged, limit))
    return Evaluation(
        "search", len(queries), {m: score_search(book, m, queries, grades, progress) for m in modes}
    )


def load_corpus(book: Sourcebook, folder: Path) -> None:
    """Make the book hold exactly the set's documents. Vectors of unchanged text are kept."""
    stale = {summary.doc_id for summary in book.documents()}
    documents = sets.records(sets.require(folder, "corpus.jsonl"), "_id", "text", check=_check_document)
    for batch in batches(documents, LIMITS["batch_documents"]):
        stale -= {result.doc_id for result in book.put_many(map(_to_put, batch)).items}
    for doc_id in stale:
        book.delete(doc_id)


def _to_put(document: dict[str, Any]) -> dict[str, Any]:
    """Convert a corpus line to the arguments of `put`. A document without text is found by its title."""
    title = document.get("title")
    return {"doc_id": str(document["_id"]), "text": document["text"] or title or "", "title": title}


def _check_document(document: dict[str, Any]) -> None:
    if document["text"] is not None:
        check_text("`text`", document["text"])
    check_batch([_to_put(document)])


def _check_query(query: dict[str, Any]) -> None:
    if not check_text("`text`", query["text"], LIMITS["query_chars"]).strip():
        raise InvalidArgumentError("`text` is blank. Leave the line out.")


def _check_question(question: dict[str, Any]) -> None:
    _check_query(question)
    answers = question["answers"]
    if not isinstance(answers, list) or not all(isinstance(answer, str) for answer in answers):
        raise InvalidArgumentError("`answers` must be a list of strings, empty if the documents hold none.")


@contextmanager
def book_for(folder: Path, store: Path | None, progress: Progress | None) -> Iterator[Sourcebook]:
    """Open the set's namespace. A temporary store is always local, so it leaves nothing on a server."""
    servers = () if store else ("database_url", "opensearch_url", "chroma_url", "chroma_path")
    settings = load_settings(**dict.fromkeys(servers))
    with ExitStack() as stack:
        path = store or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sourcebook-eval-")))
        name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:12]
        yield stack.enter_context(
            Sourcebook(path, namespace=f"eval-{name}", settings=settings, progress=progress)
        )
