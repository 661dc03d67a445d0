"""The command line. It translates arguments and prints results, and imports the library on first use."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import NoReturn

import typer

from sourcebook.errors import InvalidArgumentError, SourcebookError
from sourcebook.interfaces.cli import (
    agent_files,
    agents,
    documents,
    evaluation,
    ingest,
    mcp,
    models,
    operations,
    questions,
    server,
    tables,
    vault,
)
from sourcebook.interfaces.cli.options import Store
from sourcebook.interfaces.cli.output import warn
from sourcebook.interfaces.cli.streams import EscapingStream

app = typer.Typer(
    help="Ask your documents, and get answers that can be checked.\n\n"
    'Start with: sourcebook ask "How long is the default hold time?" --docs ~/manuals',
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    questions.ask,
    questions.search,
    questions.grep,
    questions.verify,
    questions.resolve,
    tables.tables,
    tables.sql,
    ingest.add,
    ingest.sync,
    ingest.watch,
    ingest.sources,
    ingest.snapshot,
    ingest.update,
    ingest.remove,
    ingest.reindex,
    documents.show,
    documents.stats,
    documents.doctor,
    mcp.mcp,
    server.serve,
):
    app.command()(command)
app.command("list")(documents.list_documents)
app.command("eval")(evaluation.evaluate)
for module in (agents, agent_files, vault, operations):
    app.add_typer(module.commands)
app.add_typer(models.app, name="models")
app.add_typer(server.tokens, name="token")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("sourcebook"))
        raise typer.Exit


@app.callback()
def _before(
    context: typer.Context,
    store: Store = None,
    _version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    # `--store` may come before the command as well as after it.
    if store and context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"store": store}}


def main() -> None:
    """Run a command. Exit with 0 on success, 1 when something failed, and 2 for wrong usage."""
    # Collecting among the objects that imports make, at the start and at exit, is a quarter of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character shows its escape. Whole lines meet a closed pipe inside `app`,
        # which exits quietly; the interpreter's last flush would print a traceback.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr = EscapingStream(sys.stderr)
    try:
        app(windows_expand_args=False)  # It would put variables and file names into questions and passwords.
    except SourcebookError as error:
        _fail(str(error), 2 if isinstance(error, InvalidArgumentError) else 1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _fail(f"Cannot write {error.filename or 'the output'}: {error.strerror}. Free some disk space.", 1)


def _fail(message: str, status: int) -> NoReturn:
    warn(f"Error: {message}", "red")
    try:
        sys.stdout.flush()
    except OSError:  # The interpreter's last flush would fail too, and change the status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise SystemExit(status) from None
