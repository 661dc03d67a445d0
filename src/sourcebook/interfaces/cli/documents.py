"""Commands that show what the store holds and what state it is in."""

from typing import Annotated

import typer

from sourcebook.interfaces.cli import options, output, render
from sourcebook.interfaces.cli.inputs import open_book
from sourcebook.records import DocumentPage
from sourcebook.text.filters import from_text
from sourcebook.text.limits import LIMITS, normal_id


def list_documents(
    prefix: Annotated[str, typer.Option(help="Only ids that start like this.")] = "",
    snapshots: Annotated[bool, typer.Option("--snapshots", help="List the snapshots instead.")] = False,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="List the removed paths that sync leaves out instead.")
    ] = False,
    filters: options.Filters = None,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """List the documents."""
    with open_book(store, namespace, collection) as book:
        if snapshots:
            saved = book.snapshots()
            ages = ((s.snapshot_id, s.collection, s.age + " (stale)" * s.stale) for s in saved)
            output.print_json(saved) if as_json else output.print_table(("ID", "Collection", "Age"), ages)
            return
        if held_out:
            paths = list(map(str, book.inventory.held_out()))
            output.print_json(paths) if as_json else output.print_table(
                ("Path",), ((path,) for path in paths)
            )
            return
        documents = list(book.documents(prefix, from_text(filters or ())))
    if as_json:
        output.print_json(DocumentPage(documents, None))
    else:
        rows = ((d.doc_id, d.title, d.page_count or "", d.chunks) for d in documents)
        output.print_table(("ID", "Title", "Pages", "Passages"), rows)


def show(
    target: Annotated[str, typer.Argument(metavar="ID|CITATION", help="A document, a citation or a pin.")],
    neighbours: Annotated[int, typer.Option(help="With a citation: passages to add on each side.")] = 0,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Print a document, or one cited passage."""
    with open_book(store, namespace, collection) as book:
        # The citation of a passage can be longer than any id.
        document = book.get(target[: LIMITS["doc_id_chars"]])
        hits = (
            None
            if document.found and document.doc_id in (target, normal_id(target))
            else book.read(target, neighbours)
        )
    if hits is None:
        output.print_json(document) if as_json else render.print_document(document)
    elif as_json:
        output.print_json(hits if neighbours else hits[0])
    else:
        render.print_passages(hits)


def stats(
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Count the documents, passages and pending vectors."""
    with open_book(store, namespace, collection) as book:
        figures = book.stats()
    output.print_json(figures) if as_json else render.print_stats(figures, book.location)


def doctor(
    repair: Annotated[
        bool, typer.Option("--repair", help="Sync, embed, pull models, rebuild indexes.")
    ] = False,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
    collection: options.Collection = "documents",
) -> None:
    """Check the store, its files, the models and any wiki here. Exits 1 if something needs action."""
    from sourcebook.vault.checkup import with_vault_checks

    with open_book(store, namespace, collection) as book:
        health = with_vault_checks(book, book.doctor(repair), repair)
    output.print_json(health) if as_json else render.print_health(health)
    raise typer.Exit(0 if health.healthy else 1)
