"""`sourcebook models`."""

from contextlib import closing

import typer

from sourcebook.interfaces.cli import options, output
from sourcebook.interfaces.cli.progress import Bars

app = typer.Typer(help="Manage the local models.", no_args_is_help=True)


@app.command()
def pull(
    force: bool = typer.Option(False, "--force", help="Download again even what works."),
    as_json: options.Json = False,
) -> None:
    """Download every model now, so that everything works offline. Also repairs damaged files."""
    from sourcebook.backends.models.registry import Models
    from sourcebook.settings import load_settings

    with closing(Bars()) as bars:
        names = Models(load_settings(), progress=bars).pull(force)
    output.print_json({"models": names}) if as_json else output.say(
        "\n".join(f"Ready: {name}" for name in names)
    )
