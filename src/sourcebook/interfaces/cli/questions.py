"""Commands that put questions to the documents: ask, search, grep, verify and resolve."""

import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sourcebook.interfaces.cli import options, output, render
from sourcebook.interfaces.cli.inputs import open_book, read_text
from sourcebook.records import Fusion, IngestReport, Mode
from sourcebook.text.filters import from_text

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook
    from sourcebook.settings import Settings


def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="The question, in quotation marks.")],
    docs: options.Docs = None,
    doc_id: options.DocId = None,
    filters: options.Filters = None,
    passwords: options.Passwords = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Answer with citations, or say that the documents do not."""
    wanted = from_text(filters or ())
    settings = _settings_with_models_loading()
    with open_book(store, namespace, collection, create=docs is not None, settings=settings) as book:
        if docs is not None:
            is_new = not _sync(book, docs, passwords, embed=False).unchanged
            book.services.embedding.embed_portion(docs, is_new=is_new)
        printed = render.PrintedText()
        is_live = book.settings.chat_url and not as_json
        answer = book.ask(question, wanted, doc_id, folder=docs, on_text=printed.add if is_live else None)
        output.print_json(answer) if as_json else render.print_answer(answer, printed)
        is_pending = any(gap.kind == "pending_vectors" for gap in answer.gaps)
        if docs is not None and is_pending and not any(gap.is_model_failure for gap in answer.gaps):
            _embed_while_the_user_reads(book)


def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help='Words, identifiers or a "quoted phrase".')],
    mode: Annotated[Mode, typer.Option(help="By keyword (loads no model), by meaning, or both.")] = "hybrid",
    top_k: Annotated[int, typer.Option("--top-k", "-k", help="How many passages to show.")] = 5,
    offset: Annotated[int, typer.Option(help="How many to pass over first.")] = 0,
    rerank: Annotated[
        bool, typer.Option("--rerank", help="Refine the order with the cross-encoder.")
    ] = False,
    min_score: Annotated[float | None, typer.Option(help="Leave out passages that score lower.")] = None,
    fusion: Annotated[Fusion, typer.Option(help="How hybrid mode joins its two rankings.")] = "score",
    correct: Annotated[bool, typer.Option(help="Repair typos from the documents' vocabulary.")] = True,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Read a hit's file again if it has changed, as ask does.")
    ] = False,
    docs: options.Docs = None,
    doc_id: options.DocId = None,
    filters: options.Filters = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Find the passages that best match a query."""
    wanted = from_text(filters or ())
    with open_book(store, namespace, collection, create=docs is not None) as book:
        if docs is not None:
            _sync(book, docs, None, embed=mode != "lexical")
        result = book.search(
            query,
            top_k,
            offset,
            mode,
            rerank,
            wanted,
            doc_id,
            min_score,
            folder=docs,
            fusion=fusion,
            correct=correct,
            refresh=refresh,
        )
    output.print_json(result) if as_json else render.print_search(result, offset)


def grep(
    pattern: Annotated[str, typer.Argument(metavar="PATTERN", help="A regular expression, in RE2's syntax.")],
    literal: Annotated[bool, typer.Option("--literal", "-F", help="Take the pattern as plain text.")] = False,
    ignore_case: Annotated[
        bool | None,
        typer.Option(
            "--ignore-case/--case-sensitive", "-i/-s", help="Default: ignored, unless it has a capital."
        ),
    ] = None,
    context: Annotated[int, typer.Option("--context", "-C", help="Lines to add on each side.")] = 0,
    count: Annotated[bool, typer.Option("--count", "-c", help="Only count each document's matches.")] = False,
    limit: Annotated[int, typer.Option(help="How many matches to show.")] = 1000,
    offset: Annotated[int, typer.Option(help="How many to pass over first.")] = 0,
    prefix: Annotated[str, typer.Option(help="Only ids that start like this.")] = "",
    docs: options.Docs = None,
    doc_id: options.DocId = None,
    filters: options.Filters = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Print the lines that match a pattern, in files of every format."""
    wanted = from_text(filters or ())
    with open_book(store, namespace, collection, create=docs is not None) as book:
        if docs is not None:
            _sync(book, docs, None, embed=False)
        result = book.grep(
            pattern,
            literal=literal,
            ignore_case=ignore_case,
            context=context,
            prefix=prefix,
            filters=wanted,
            doc_id=doc_id,
            folder=docs,
            limit=0 if count else limit,
            offset=offset,
        )
    output.print_json(result) if as_json else render.print_grep(result, context=context, count=count)


def verify(
    file: Annotated[str, typer.Argument(metavar="FILE|-", help="The draft; - reads standard input.")],
    evidence: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Check against this text, not the store. May be repeated."),
    ] = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Check each claim of a draft against the passage it cites. Exits 1 if any fails."""
    draft = read_text(file)
    texts = [read_text(name) for name in evidence] if evidence else None
    with ExitStack() as stack:
        if texts:
            store = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        verdict = stack.enter_context(open_book(store, namespace, collection, create=bool(texts))).verify(
            draft, texts
        )
    output.print_json(verdict) if as_json else render.print_verdict(verdict)
    raise typer.Exit(0 if verdict.passed else 1)


def resolve(
    pin: Annotated[
        str, typer.Argument(metavar="PIN", help="A hit's pin, such as handbook/on-call.md#2~9f2c1a7e.")
    ],
    quote: Annotated[str | None, typer.Option(help="Words to look for if the passage has changed.")] = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Tell whether a pinned passage is still there. Exits 1 if it changed or was deleted."""
    with open_book(store, namespace, collection) as book:
        found = book.resolve(pin, quote)
    if as_json:
        output.print_json(found)
    else:
        output.say(f"{found.status} {found.citation or ''}".strip())
        if found.notice:
            output.warn(found.notice)
        output.print_gaps(found.gaps)
    raise typer.Exit(0 if found.citation else 1)


def _sync(book: "Sourcebook", docs: Path, passwords: list[str] | None, *, embed: bool) -> IngestReport:
    """Sync the `--docs` folder. Files that fail here appear in the result's gaps."""
    if docs.is_file():
        raise typer.BadParameter(
            f"{docs} is a file. Name its folder, or `add` it and pass --doc-id.", param_hint="--docs"
        )
    report = book.add(docs, embed, passwords=passwords or ())
    render.note_skipped(report, docs)
    return report


def _settings_with_models_loading() -> "Settings":
    """The models load on one core while the other imports the library and opens the store."""
    from sourcebook.backends.models.registry import Models
    from sourcebook.settings import load_settings

    settings = load_settings()
    Models(settings).load_ahead()
    return settings


def _embed_while_the_user_reads(book: "Sourcebook") -> None:
    """Only at a terminal. A program that called waits for the exit, and learns from the gap what is left."""
    if sys.stdout.isatty() and sys.stderr.isatty():
        output.warn("\nEmbedding them now. Ctrl-C stops that, and keeps what is done.", "dim")
        with suppress(KeyboardInterrupt):
            book.embed()
            output.warn("Done: questions now search by meaning too.", "dim")
