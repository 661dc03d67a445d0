"""The commands that write the examples, start an agent's files and check them."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from sourcebook.interfaces.cli import options, output

commands = typer.Typer()

Directory = Annotated[Path, typer.Argument(metavar="[DIR]", help="The agent's folder.")]


@commands.command()
def examples() -> None:
    """Write the manual's sample documents, agents and programs to ./examples. Nothing is overwritten."""
    from sourcebook.agent.definition import scaffold

    written = scaffold.copy_examples("examples")
    output.say(f"The examples are in examples/. Files written: {len(written)}.")


@commands.command()
def init(
    directory: Directory = Path(),
    format: Annotated[
        Literal["markdown", "yaml"],
        typer.Option(case_sensitive=False, help="markdown is one agent; yaml is a workspace of several."),
    ] = "markdown",
) -> None:
    """Write a working agent to start from. Nothing is overwritten."""
    from sourcebook.agent.definition import scaffold

    for path in scaffold.create(directory, format):
        output.say(f"Wrote {directory / path}")
    output.say(f"\nPut your documents in {directory / scaffold.DOCS[format]}, then try:")
    folder = shlex.quote(directory.as_posix())
    output.say(f'  sourcebook run {folder} --input "{scaffold.QUESTION}"')
    output.say(f"\nTo chat with it and edit it in a browser:\n  sourcebook serve --agent {folder}")


@commands.command()
def validate(directory: Directory = Path(), as_json: options.Json = False) -> None:
    """Check an agent's files, without starting a server or calling a model. Exits with 1 on an error."""
    from sourcebook.agent import definition

    report = definition.validate(directory)
    if as_json:
        output.print_json(report)
    else:
        for label, style, problems in (("error", "red", report.errors), ("notice", "yellow", report.notices)):
            for one in problems:
                output.say(f"{one.place}: {label} [{one.code}] {one.message}", style)
                output.say(f"  {one.suggestion}")
        held = {"topologies": report.topologies, "archetypes": report.archetypes, "skills": report.skills}
        if report.valid:
            output.say(f"The agent `{report.workspace_id}` is valid.", "green")
            for kind in filter(held.get, held):
                output.say(f"  {kind}: {', '.join(held[kind])}")
        else:
            output.say(f"Not valid. Errors: {len(report.errors)}.", "red")
    raise typer.Exit(0 if report.valid else 1)
