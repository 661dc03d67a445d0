"""The commands of the wiki, its graph, context packs and tasks."""

import typer

commands = typer.Typer()
