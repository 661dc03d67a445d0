"""`sourcebook init` and `sourcebook validate`."""

import typer

commands = typer.Typer()
