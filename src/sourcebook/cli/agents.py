"""`sourcebook run` and `sourcebook logs`."""

import typer

commands = typer.Typer()
