"""Who is calling, and what one tool call may use."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sourcebook.core.files.roots import Roots
from sourcebook.errors import ForbiddenError
from sourcebook.records import Progress
from sourcebook.settings import Settings, load_settings

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook
    from sourcebook.interfaces.tenants.tenant import Tenant


@dataclass(frozen=True)
class Caller:
    """A client's book and rights. Only a `local` caller, the operator, is offered tools that take a path."""

    open_book: Callable[[], Sourcebook | Tenant]
    """Called in a worker thread, and only by tools that need the store."""
    read_only: bool = False
    local: bool = False
    settings: Settings = field(default_factory=load_settings)
    has_store: Callable[[], bool] = lambda: True
    """False while opening the book would create a store, which reading a file must not do."""


@dataclass
class Call:
    """The first argument of every tool."""

    caller: Caller
    progress: Progress | None
    """Given to writing tools, which also wait for a model's download. The others report it as a gap."""

    @cached_property
    def book(self) -> Sourcebook | Tenant:
        return self.caller.open_book().handle(
            self.progress, wait_for_models=self.progress is not None, reread=not self.caller.read_only
        )

    @property
    def local_book(self) -> Sourcebook:
        """The whole facade, for tools that take a path or use the vault. A remote caller is refused."""
        from sourcebook.core.book import Sourcebook

        if not isinstance(self.book, Sourcebook):
            raise ForbiddenError("This is for the server's operator, on the server's own machine.")
        return self.book

    @property
    def settings(self) -> Settings:
        return self.caller.settings

    @cached_property
    def roots(self) -> Roots:
        return Roots(self.settings, self._added_folders)

    def _added_folders(self) -> list[Path]:
        return self.local_book.inventory.folders() if self.caller.has_store() else []
