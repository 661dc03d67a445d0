"""The base class of the indexes that are kept in the store's own folder."""

from contextlib import AbstractContextManager
from pathlib import Path

from sourcebook.backends.store.indexes.generations import Generations
from sourcebook.backends.store.view import View


class LocalIndex:
    is_shared = False
    REBUILD_AT_DEAD_SHARE = 0.3

    def __init__(self, folder: Path) -> None:
        self.generations = Generations(folder)

    def exists(self) -> bool:
        return self.generations.folder.exists()

    def lock(self, *, wait: bool) -> AbstractContextManager[bool]:
        return self.generations.lock(wait=wait)

    def probe(self) -> None:
        """Do nothing, since there is no server."""

    def verify(self, view: View, pinned: object) -> None:
        """Do nothing, since `pin` has already checked the files."""

    def clear(self) -> None:
        self.generations.clear()
