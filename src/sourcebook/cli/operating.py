"""`sourcebook worker`, `export` and `import`."""

import typer

commands = typer.Typer()
