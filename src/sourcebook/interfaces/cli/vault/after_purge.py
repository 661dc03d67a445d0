"""Keeps the wiki whole across a command that purges documents."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sourcebook.errors import SourcebookError

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook


@contextmanager
def wiki_restored(book: "Sourcebook") -> Iterator[None]:
    """Make sure that the store knows the wiki beforehand, and compile the erased pages again afterwards."""
    _restore(book)
    try:
        yield
    finally:
        _restore(book)


def _restore(book: "Sourcebook") -> None:
    from sourcebook.interfaces.cli.output import warn
    from sourcebook.vault import Vault

    try:
        if (vault := Vault(book)).state.is_dir():  # Importing the compiler is slow.
            from sourcebook.vault.compiler import restore

            restore(vault)
    except SourcebookError as error:  # The documents are to be removed in any case.
        warn(f"The wiki could not be brought up to date. {error}")
