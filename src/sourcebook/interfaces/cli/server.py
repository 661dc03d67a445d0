"""`sourcebook serve` and `sourcebook token`."""

import logging
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sourcebook.interfaces.cli import options, output, render
from sourcebook.interfaces.cli.inputs import open_book
from sourcebook.interfaces.cli.output import warn
from sourcebook.interfaces.cli.vault.after_purge import wiki_restored
from sourcebook.records import Token

tokens = typer.Typer(help="Manage the bearer tokens of `serve`.", no_args_is_help=True)


def serve(
    host: Annotated[str, typer.Option(help="The address. Other than loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    tools: Annotated[str, typer.Option(metavar="SETS", help="The tool sets that /mcp offers.")] = "core",
    embed: Annotated[bool, typer.Option(help="Embed new text in the background.")] = True,
    jobs: Annotated[bool, typer.Option(help="Run jobs here. Without, `sourcebook worker` must.")] = True,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="The processes that answer searches.")
    ] = None,
    agent: Annotated[Path | None, typer.Option(metavar="DIR", help="Also serve this agent.")] = None,
    topology: Annotated[str | None, typer.Option(help="The agent's topology, if it has several.")] = None,
    store: options.Store = None,
) -> None:
    """Serve the store over HTTP: the web app, the knowledge API, and MCP at /mcp."""
    from sourcebook.agent.definition import load
    from sourcebook.agent.providers import agent_settings
    from sourcebook.agent.runner import Runner
    from sourcebook.core.book import Sourcebook
    from sourcebook.interfaces.http import server
    from sourcebook.interfaces.http.operator_access import OperatorAccess
    from sourcebook.interfaces.http.uvicorn_server import LOG_FORMAT
    from sourcebook.interfaces.mcp import toolsets

    if topology and not agent:
        raise typer.BadParameter("It needs --agent.", param_hint="--topology")
    definition = load(agent, topology) if agent else None
    tool_sets = toolsets.parse([tools])
    logging.basicConfig(format=LOG_FORMAT)
    with (
        Sourcebook(store, settings=agent_settings() if agent else None) as book,
        wiki_restored(book),
        Runner(definition, book) if definition else nullcontext() as runner,
    ):
        if runner:
            for notice in runner.definition.notices:
                warn(notice)
            render.note_skipped(runner.sync(embed), runner.definition.docs)
        say = partial(warn, style="")
        server.serve(
            OperatorAccess(book, runner),
            host,
            port,
            tool_sets=tool_sets,
            embed=embed,
            jobs=jobs,
            workers=workers,
            say=say,
        )


@tokens.callback()
def _before(context: typer.Context, store: options.Store = None) -> None:
    # Passes on a `--store` that stands before the command.
    if store and context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"store": store}}


@tokens.command()
def create(
    namespace: Annotated[str, typer.Argument(help="All that the token can see. It need not exist yet.")],
    read_only: Annotated[bool, typer.Option("--read-only", help="It may not write.")] = False,
    name: Annotated[str, typer.Option(help="A note on who holds it.")] = "",
    prefix: Annotated[
        list[str] | None, typer.Option(help="Only the ids under this, such as docs/hr. May be repeated.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="Only documents with this tag. May be repeated.")
    ] = None,
    store: options.Store = None,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    with open_book(store, namespace, create=True) as book:
        typer.echo(
            book.tokens.create(
                namespace, read_only=read_only, name=name, prefixes=prefix or (), tags=tag or ()
            )
        )


def _limit(token: Token) -> str:
    parts = (("prefix", token.prefixes), ("tag", token.tags))
    return ", and ".join(f"{kind} {' or '.join(names)}" for kind, names in parts if names)


@tokens.command("list")
def list_tokens(as_json: options.Json = False, store: options.Store = None) -> None:
    """List the tokens by id."""
    with open_book(store) as book:
        known = book.tokens.list()
    rows = (
        (t.id, t.namespace, "read-only" if t.read_only else "read-write", t.created_at, t.name, _limit(t))
        for t in known
    )
    header = ("ID", "Namespace", "Access", "Created", "Name", "Limited to")
    output.print_json(known) if as_json else output.print_table(header, rows)


@tokens.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID|TOKEN", help="An id from `token list`, or the token.")],
    as_json: options.Json = False,
    store: options.Store = None,
) -> None:
    """Revoke a token. Running servers refuse it from the next request."""
    with open_book(store) as book:
        gone = book.tokens.revoke(token)
        was_last = not book.tokens.exist()
    output.print_json(gone) if as_json else output.say(f"Revoked {gone.id} of {gone.namespace}.")
    if was_last:
        output.warn(
            "That was the last token, and the store stays closed. Create another, "
            "or run `sourcebook token disable` to serve this machine without tokens."
        )


@tokens.command()
def disable(store: options.Store = None) -> None:
    """Serve this machine without tokens again, once every token is revoked."""
    with open_book(store) as book:
        book.tokens.allow_anonymous()
    output.say("The store needs no token. Restart any server that is running.")
