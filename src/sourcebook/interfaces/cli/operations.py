"""`sourcebook worker`, `jobs`, `export` and `import`."""

import logging
import sys
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from sourcebook.errors import InvalidArgumentError, NotFoundError, StoreError, os_errors_as
from sourcebook.interfaces.cli import options, output
from sourcebook.interfaces.cli.inputs import open_book
from sourcebook.interfaces.cli.output import warn

if TYPE_CHECKING:
    from sourcebook.backends.store.archive import Archived

commands = typer.Typer()


@commands.command()
def worker(
    embed: Annotated[bool, typer.Option(help="Also embed text that was stored without vectors.")] = True,
    store: options.Store = None,
) -> None:
    """Take read, embed and index jobs from the catalog until stopped. Run any number."""
    from sourcebook.core.book import Sourcebook
    from sourcebook.core.jobs.worker import work

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with Sourcebook(store) as book:
        work(book, embed=embed, say=partial(warn, style=""))


@commands.command("jobs")
def list_jobs(as_json: options.Json = False, store: options.Store = None) -> None:
    """List the jobs of every namespace that are unfinished, or were set aside and why."""
    from sourcebook.core.jobs.worker import outstanding_jobs

    with open_book(store) as book:
        found = outstanding_jobs(book)
    header = ("ID", "Kind", "Namespace", "Source", "Status", "Attempts", "Holder", "Reason")
    rows = (["" if value is None else value for value in job.values()] for job in found)
    output.print_json(found) if as_json else output.print_table(header, rows)


@commands.command()
def export(
    file: Annotated[str, typer.Argument(help="The archive to write, or - for standard output.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: options.Json = False,
    store: options.Store = None,
) -> None:
    """Write the whole store, every namespace, to one archive. Servers need not stop."""
    from sourcebook.core.files.atomic_write import replacing
    from sourcebook.settings import with_home

    piped, path = file == "-", with_home(file)
    if piped and (as_json or sys.stdout.isatty()):
        raise InvalidArgumentError(
            "With -, the archive takes standard output: redirect that, without --json."
        )
    if not piped and not force and path.exists():
        raise InvalidArgumentError(f"{path} exists. Name another file, or replace it with --force.")
    with (
        os_errors_as(StoreError, f"write {file}", "Check its folder and the free space."),
        open_book(store) as book,
        nullcontext(sys.stdout.buffer) if piped else replacing(path, private=True) as stream,
    ):
        contents = book.export_archive(stream)
    _report("Exported", contents, as_json)


@commands.command("import")
def import_archive(
    file: Annotated[str, typer.Argument(help="What `export` wrote, or - for standard input.")],
    as_json: options.Json = False,
    store: options.Store = None,
) -> None:
    """Fill a new store from an archive, whole or not at all. Nothing is embedded again."""
    from sourcebook.settings import with_home

    with (
        os_errors_as(NotFoundError, f"read {file}", "Give a file, or - for standard input."),
        nullcontext(sys.stdin.buffer) if file == "-" else with_home(file).open("rb") as stream,
        open_book(store, create=True) as book,
    ):
        contents = book.import_archive(stream)
    _report("Imported", contents, as_json)


def _report(verb: str, contents: "Archived", as_json: bool) -> None:
    if as_json:
        output.print_json(contents)
    else:
        counts = "{chunks:,} passages, {vectors:,} vectors and {originals:,} files".format_map(contents.rows)
        output.warn(f"{verb} {counts}.", "")
        output.print_gaps(contents.gaps)
    if contents.unfinished_jobs:
        output.warn(f"Uploads and URLs still to be read, and not in the archive: {contents.unfinished_jobs}.")
