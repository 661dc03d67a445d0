"""Opens the store that a command names, and reads the text that it is given."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sourcebook.errors import NotFoundError, os_errors_as
from sourcebook.interfaces.cli.progress import Bars

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook
    from sourcebook.settings import Settings


@contextmanager
def open_book(
    store: Path | None,
    namespace: str = "default",
    collection: str = "documents",
    *,
    create: bool = False,
    settings: "Settings | None" = None,
) -> Iterator["Sourcebook"]:
    """Open the store with progress bars. Only commands that write should set `create`."""
    from sourcebook.core.book import Sourcebook

    with (
        closing(Bars()) as bars,
        Sourcebook(
            store, namespace=namespace, collection=collection, settings=settings, progress=bars, create=create
        ) as book,
    ):
        yield book


def read_text(name: str) -> str:
    """Return a file's text, or that of standard input for `-`."""
    from sourcebook.readers.base import ReadOptions, decode
    from sourcebook.settings import load_settings, with_home

    with os_errors_as(NotFoundError, f"read {name}", "Give a file, or - for standard input."):
        data = sys.stdin.buffer.read() if name == "-" else with_home(name).read_bytes()
    return decode(data, ReadOptions(encodings=load_settings().encodings))
