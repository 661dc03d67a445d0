"""How a vault command is declared: a function that takes the open vault and returns what to show."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from sourcebook.interfaces.cli import options, output
from sourcebook.interfaces.cli.inputs import open_book

commands = typer.Typer()


@dataclass(frozen=True)
class Printout:
    """`result` is what `--json` prints. Otherwise the lines are, then the table if it has rows."""

    result: Any
    lines: Iterable[str] = ()
    header: Sequence[str] = ()
    rows: Iterable[Sequence[object]] = ()
    failed: bool = False


def group(name: str, about: str, default: Callable[..., None]) -> typer.Typer:
    """Add a command that has subcommands, and that runs `default` if none is named."""
    app = typer.Typer(help=about, invoke_without_command=True)

    @app.callback()
    def _before(
        context: typer.Context,
        as_json: options.Json = False,
        store: options.Store = None,
        namespace: options.Namespace = "default",
    ) -> None:
        shared = {"as_json": as_json, "store": store, "namespace": namespace}
        if context.invoked_subcommand:
            context.default_map = {context.invoked_subcommand: shared}
        else:
            default(**shared)

    commands.add_typer(app, name=name)
    return app


def on_vault(function: Callable[..., Printout]) -> Callable[..., None]:
    """Turn a function of the vault into a command that also takes `--json`, `--store` and `--namespace`."""

    def command(
        *,
        as_json: options.Json = False,
        store: options.Store = None,
        namespace: options.Namespace = "default",
        **arguments: Any,
    ) -> None:
        _run(lambda vault: function(vault, **arguments), as_json, store, namespace)

    _, *own = inspect.signature(function).parameters.values()
    *shared, _ = inspect.signature(command).parameters.values()
    command.__dict__["__signature__"] = inspect.Signature([*own, *shared])
    command.__doc__ = function.__doc__
    return command


def _run(function: Callable[[Any], Printout], as_json: bool, store: Path | None, namespace: str) -> None:
    from pydantic_core import to_jsonable_python

    from sourcebook.vault import Vault

    with open_book(store, namespace) as book:
        shown = function(Vault(book))
    if as_json:
        output.print_json(to_jsonable_python(shown.result, exclude_none=True))
    else:
        for line in shown.lines:
            output.say(line)
        if rows := list(shown.rows):
            output.print_table(shown.header, rows)
    raise typer.Exit(int(shown.failed))


def or_else(found: object, sentence: str) -> list[str]:
    """Return `sentence` as the line to show if nothing was found, and otherwise no line."""
    return [] if found else [sentence]
