"""Sourcebook: documents in, answers that can be checked out."""

from typing import TYPE_CHECKING, Any

from sourcebook.errors import ConflictError, SourcebookError

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook

__all__ = ["ConflictError", "Sourcebook", "SourcebookError"]


def __getattr__(name: str) -> Any:
    # Deferred, so that `--help` and the parse workers load no store library.
    if name == "Sourcebook":
        from sourcebook.core.book import Sourcebook

        return Sourcebook
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
