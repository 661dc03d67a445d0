"""Keeps the wiki whole across a command that may purge text: a removal, or an ingest that finds a secret."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sourcebook.errors import SourcebookError
from sourcebook.interfaces.cli.output import warn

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
    from sourcebook.vault import Vault

    try:
        if (vault := Vault(book)).state.is_dir():  # The imports below are slow.
            from sourcebook.vault.compiler.derived_files import adopt, was_purged

            adopt(vault)
            if was_purged(vault):
                from sourcebook.vault.compiler.pipeline import restore

                restore(vault)
    except SourcebookError as error:  # The command is to run in any case.
        warn(f"The wiki could not be brought up to date. {error}")
