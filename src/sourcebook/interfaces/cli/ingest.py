"""Commands that change what the store holds."""

from contextlib import suppress
from typing import Annotated

import typer

from sourcebook.interfaces.cli import options, output, render
from sourcebook.interfaces.cli.inputs import open_book, read_text
from sourcebook.interfaces.cli.vault.after_purge import wiki_restored
from sourcebook.records import IngestReport


def add(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH|URL...",
            help="Files, folders, web pages, git+https://... repositories or s3://... buckets.",
        ),
    ],
    embed: options.Embed = True,
    title: options.Title = None,
    doc_type: options.DocType = None,
    version: options.Version = None,
    meta: options.Meta = None,
    redact: Annotated[
        bool | None, typer.Option(help="Hide passwords and keys before storing, and keep no original.")
    ] = None,
    passwords: options.Passwords = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Store nothing: list a URL's same-site links and their token.")
    ] = False,
    scope_token: Annotated[
        str | None, typer.Option(metavar="TOKEN", help="Add the linked pages of that preview too.")
    ] = None,
    site: Annotated[bool, typer.Option("--site", help="Add every page under the URL's path.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Add a site without asking.")] = False,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Read files, folders or URLs into the store. Each is remembered for sync."""
    sources = options.paths(sources)
    if len(sources) > 1 and (preview or scope_token or title):
        raise typer.BadParameter("--preview, --scope-token and --title take one source at a time.")
    metadata = options.pairs(meta)
    with open_book(store, namespace, collection, create=True) as book, wiki_restored(book):
        if preview:
            found = book.preview(sources[0], site=site)
            output.print_json(found) if as_json else render.print_preview(found)
            return
        for url in sources if site and not yes else ():
            render.print_site_scope(book.preview(url, site=True))
            _confirm("Add this site?")
        report = book.add(
            sources,
            embed,
            title=title,
            doc_type=doc_type,
            version=version,
            metadata=metadata,
            redact=redact,
            passwords=passwords or (),
            scope_token=scope_token,
            site=site,
        )
    _finish(report, as_json)


def sync(
    embed: options.Embed = True,
    passwords: options.Passwords = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Follow the changes to every source."""
    with open_book(store, namespace, collection) as book, wiki_restored(book):
        _finish(book.sync(embed, passwords=passwords or ()), as_json)


def sources(
    drop: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Stop following it, and delete its documents.")
    ] = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """List what sync follows, with each source's last success and error."""
    with open_book(store, namespace, collection) as book:
        if drop is not None:
            with wiki_restored(book):
                _finish(book.drop_source(drop), as_json)
        found = book.sources()
    output.print_json(found) if as_json else render.print_sources(found)


def watch(
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="Add these first.")] = None,
    embed: options.Embed = True,
    passwords: options.Passwords = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each report as one line of JSON.")] = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Sync now, after every change and on a schedule, until Ctrl-C."""
    with (
        open_book(store, namespace, collection, create=bool(paths)) as book,
        wiki_restored(book),
        suppress(KeyboardInterrupt),
    ):
        for path in options.paths(paths):
            book.add(path, embed=False, passwords=passwords or ())
        output.warn("Watching. Ctrl-C stops.", "dim")
        problems = None
        for report in book.watch(embed, passwords=passwords or ()):
            if report.added or report.updated or report.removed or report.failed != problems:
                output.print_json(report, indent=None) if as_json else render.print_report(report)
            problems = report.failed


def snapshot(
    label: Annotated[str, typer.Argument(metavar="LABEL", help="A short name, such as core-1-config.")],
    file: Annotated[str, typer.Argument(metavar="[FILE|-]", help="The output to save.")] = "-",
    source: Annotated[str, typer.Option(help="Where the output came from.")] = "",
    device: Annotated[list[str] | None, typer.Option(help="A device it describes. May be repeated.")] = None,
    command: Annotated[
        list[str] | None, typer.Option(help="A command that made it. May be repeated.")
    ] = None,
    captured_at: Annotated[str | None, typer.Option(metavar="TIME", help="ISO 8601. Default: now.")] = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
) -> None:
    """Save live output in its own collection, secrets redacted."""
    content = read_text(file)
    with open_book(store, namespace, create=True) as book:
        saved = book.snapshot(
            label, content, source, devices=device or (), commands=command or (), captured_at=captured_at
        )
    output.print_json(saved) if as_json else render.print_snapshot(saved)


def update(
    doc_id: Annotated[str, typer.Argument(metavar="ID", help="The document.")],
    title: options.Title = None,
    doc_type: options.DocType = None,
    version: options.Version = None,
    meta: options.Meta = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Change a document's title, type, version or metadata."""
    with open_book(store, namespace, collection) as book:
        result = book.update(
            doc_id, title=title, doc_type=doc_type, version=version, metadata=options.pairs(meta)
        )
    output.print_json(result) if as_json else output.say(f"{doc_id} is now at revision {result.revision}.")


def remove(
    targets: Annotated[
        list[str], typer.Argument(metavar="ID|PATH...", help="Documents, snapshots or sources.")
    ],
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Delete documents with their text, vectors and originals. Your files stay, and sync leaves them out."""
    with open_book(store, namespace, collection) as book, wiki_restored(book):
        _finish(book.remove(options.paths(targets)), as_json)


def reindex(
    doc_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="One document. Default: all.")] = None,
    embed: options.Embed = True,
    passwords: options.Passwords = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Read the kept originals again; re-embed if the model changed."""
    with open_book(store, namespace, collection) as book, wiki_restored(book):
        _finish(book.reindex(doc_id, embed, passwords=passwords or ()), as_json)


def _confirm(question: str) -> None:
    """Ask on stderr. Without anyone to answer, the answer is no."""
    with suppress(typer.Abort):
        if typer.confirm(question, err=True):
            return
    output.warn("Nothing was added. To add it without being asked, pass --yes.")
    raise typer.Exit(1)


def _finish(report: IngestReport, as_json: bool) -> None:
    output.print_json(report) if as_json else render.print_report(report)
    raise typer.Exit(1 if report.failed else 0)
