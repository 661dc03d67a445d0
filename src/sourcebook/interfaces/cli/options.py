"""Options that several commands share, and how their text becomes library arguments."""

import glob
import os
from pathlib import Path
from typing import Annotated

import typer

SHELL_EXPANDS = os.name != "nt"

Store = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The store. Default: SOURCEBOOK_STORE, else the nearest .sourcebook/."),
]
Namespace = Annotated[str, typer.Option(metavar="NAME", help="The namespace within the store.")]
Collection = Annotated[str, typer.Option(metavar="NAME", help="The collection, such as a snapshot's.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Embed = Annotated[bool, typer.Option(help="Embed now. Keyword search works either way.")]
Passwords = Annotated[
    list[str] | None,
    typer.Option("--password", metavar="TEXT", help="For encrypted files; never stored. May be repeated."),
]
Docs = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Sync this folder first, then look only at its documents.")
]
DocId = Annotated[
    str | None, typer.Option("--doc-id", "--doc", metavar="ID", help="Look at one document only.")
]
Filters = Annotated[
    list[str] | None,
    typer.Option(
        "--filter",
        metavar="K=V",
        help="Only this metadata: tags=db, or 'date>=2025-01' in quotes. May be repeated.",
    ),
]
Title = Annotated[str | None, typer.Option(help="The document's title, in place of its own.")]
DocType = Annotated[
    str | None, typer.Option("--type", "--doc-type", help="Stored as the metadata `doc_type`.")
]
Version = Annotated[str | None, typer.Option(help="Stored as the metadata `version`.")]
Meta = Annotated[
    list[str] | None,
    typer.Option("--meta", "--metadata", metavar="K=V", help="Free metadata. May be repeated."),
]


def paths(given: list[str] | None) -> list[str]:
    """Expand `*` and `?` where the shell leaves that to the program. Brackets are part of a name."""
    from sourcebook.settings import with_home

    found = []
    for name in given or ():
        is_pattern = not SHELL_EXPANDS and "://" not in name and ("*" in name or "?" in name)
        pattern = str(with_home(name)).replace("[", "[[]")
        found += (sorted(glob.glob(pattern, recursive=True)) if is_pattern else []) or [name]  # noqa: PTH207
    return found


def pairs(given: list[str] | None) -> dict[str, str]:
    """Parse `KEY=VALUE` arguments."""
    found = {}
    for pair in given or ():
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise typer.BadParameter(f"{pair!r} is not of the form KEY=VALUE.")
        if key in found:
            raise typer.BadParameter(f"{key!r} is given twice; a key has one value.")
        found[key] = value
    return found
