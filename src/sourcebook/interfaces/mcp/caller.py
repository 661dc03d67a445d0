"""Who is calling, and what one tool call may use."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sourcebook.core.files.roots import Roots
from sourcebook.errors import SourcebookError
from sourcebook.records import Gap, Progress
from sourcebook.settings import Settings, load_settings

if TYPE_CHECKING:
    from sourcebook.core.book import Sourcebook


@dataclass(frozen=True)
class Caller:
    """A client's book and rights. Only a `local` caller, the operator, is offered tools that take a path."""

    open_book: Callable[[], Sourcebook]
    """Called in a worker thread, and only by tools that need the store."""
    read_only: bool = False
    local: bool = False
    settings: Settings = field(default_factory=load_settings)
    has_store: Callable[[], bool] = lambda: True
    """False while opening the book would create a store, which reading a file must not do."""
    catch_up: Callable[[], list[Gap]] = list
    """Waits briefly for background work, and returns what it has not finished."""
    screen: Callable[[SourcebookError], SourcebookError] = lambda error: error
    """What this caller may be told of an error."""


@dataclass
class Call:
    """The first argument of every tool."""

    caller: Caller
    progress: Progress | None
    """Given to writing tools, which also wait for a model's download. The others report it as a gap."""

    @cached_property
    def book(self) -> Sourcebook:
        return self.caller.open_book().handle(
            self.progress, wait_for_models=self.progress is not None, reread=not self.caller.read_only
        )

    @property
    def settings(self) -> Settings:
        return self.caller.settings

    @cached_property
    def roots(self) -> Roots:
        return Roots(self.settings, self._added_folders)

    def _added_folders(self) -> list[Path]:
        return self.book.inventory.folders() if self.caller.has_store() else []


def joined(waiting: list[Gap], gaps: list[Gap]) -> list[Gap]:
    """The gaps of `catch_up`, which knows more about its own sync than the catalog does, then the others."""
    told = {(gap.kind, gap.source) for gap in waiting}
    return waiting + [gap for gap in gaps if (gap.kind, gap.source) not in told]
