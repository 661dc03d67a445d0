"""`sourcebook run` and `sourcebook logs`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.interfaces.cli import options, output, render

if TYPE_CHECKING:
    from sourcebook.agent.records import Event, Run
    from sourcebook.agent.runner import Runner

commands = typer.Typer()

_GOODBYES = ("exit", "quit", "/exit", "/quit")


@commands.command()
def run(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A Markdown agent or a YAML workspace.")],
    topology: Annotated[
        str | None, typer.Argument(metavar="[TOPOLOGY]", help="If there are several.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", "-i", metavar="TEXT", help="The question. May be repeated, for follow-ups."),
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show each step on stderr.")] = False,
    as_json: options.Json = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
) -> None:
    """Put a question to an agent. Without --input, chat with it."""
    from sourcebook.agent.definition import load
    from sourcebook.agent.providers import agent_settings
    from sourcebook.agent.records import Exchange
    from sourcebook.agent.runner import Runner
    from sourcebook.interfaces.cli.inputs import open_book

    definition, settings = load(directory, topology), agent_settings()
    for notice in definition.notices:
        output.warn(notice)
    listener = _print_step if verbose or settings.verbose else None
    with (
        open_book(store, namespace, create=True, settings=settings) as book,
        Runner(definition, book) as runner,
    ):
        render.note_skipped(runner.sync(), definition.docs)
        history: list[Exchange] = []
        for question in inputs or _typed(definition.name):
            if history and not inputs:
                runner.sync()  # A chat can outlast an edit.
            try:
                done = runner.run(question, history, listener=listener)
            except InvalidArgumentError as error:
                if inputs:
                    raise
                output.warn(f"Error: {error}", "red")
                continue
            history.append(Exchange(question, done.text))
            for result in _with_decisions(runner, done):
                if as_json:
                    output.print_json(result, indent=2 if inputs and len(inputs) == 1 else None)
                else:
                    _print_run(definition.name, result)


@commands.command()
def logs(
    directory: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Only this agent's runs.")] = None,
    last: Annotated[int, typer.Option("--last", "-n", metavar="N", help="How many runs.")] = 5,
    as_json: options.Json = False,
    store: options.Store = None,
) -> None:
    """Show the steps of the latest agent runs, oldest first."""
    from sourcebook.agent.definition import load, validate
    from sourcebook.agent.logs import RunLog
    from sourcebook.interfaces.cli.inputs import open_book

    agent = load(directory, next(iter(validate(directory).topologies), None)).id if directory else None
    with open_book(store) as book:
        records = RunLog(book.path).last(last, agent)[::-1]
    if as_json:
        output.print_json(records)
        return
    for record in records:
        output.say(f"{record.started_at}  {record.agent}  {record.status}  {record.question}", "bold")
        for event in record.trace:
            output.say(f"{event.at_ms:>8,} ms  {event.kind:<19}{event.summary}")
        output.say("".join(f"  cited {pin}\n" for pin in record.pins), "dim")
    if not records:
        output.say("No runs are logged. `sourcebook run DIR --input TEXT` makes one.")


def _typed(name: str) -> Iterator[str]:
    """Yield each line of standard input, with a prompt if a person is typing."""
    is_person = sys.stdin.isatty()
    if is_person:
        output.warn(f"Ask {name} a question. `exit` ends the chat.", "dim")
    while True:
        if is_person:
            output.stderr.print("You: ", style="bold", end="")
        line = sys.stdin.readline()
        if not line or line.strip().lower() in _GOODBYES:
            return
        if line.strip():
            yield line.strip()


def _with_decisions(runner: "Runner", done: "Run") -> Iterator["Run"]:
    """Yield the run, then that of the decision on each pending call. Only a yes at a terminal confirms."""
    yield done
    for one in done.pending:
        if not sys.stdin.isatty():
            output.warn(f"{one.name} was not run. Only a person at a terminal can confirm it.")
            continue
        output.stderr.print(f"Run {one.name} with {json.dumps(one.arguments)}? [y/N] ", end="", markup=False)
        is_yes = sys.stdin.readline().strip().lower() in ("y", "yes")
        try:
            yield (runner.confirm if is_yes else runner.decline)(one.confirmation_id)
        except NotFoundError as error:
            output.warn(str(error))


def _print_step(event: "Event") -> None:
    output.warn(f"  [{event.kind}: {event.summary}]", "dim")


def _print_run(name: str, done: "Run") -> None:
    output.say(f"{name}:", "bold")
    render.print_answer(done)
    for flag in done.flags:
        output.say(f"Flag {flag}", "yellow")
