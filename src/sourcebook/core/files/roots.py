"""Confines the paths that a model names to the folders that the operator allowed."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from sourcebook.errors import OutsideRootsError
from sourcebook.ingest.paths import resolve
from sourcebook.settings import Settings, default_store, with_home


class Roots:
    """The allowed folders: the `root` setting or the working directory, and those configured or added."""

    def __init__(self, settings: Settings, added: Callable[[], Iterable[Path]] = tuple) -> None:
        self.base = resolve(settings.root or Path.cwd())
        """Where relative paths start."""
        self._settings, self._added = settings, cache(added)

    def locate(self, path: str) -> Path:
        """Resolve a path, whether or not it is allowed. Raise if it is the store's own database."""
        real = resolve(self.base / with_home(path))
        if real.parent == resolve(default_store(self._settings)):
            from sourcebook.backends.store.database import CATALOG_FILE

            # Closing a file drops every lock that this process holds on it, SQLite's included.
            if real.name.startswith(CATALOG_FILE):
                raise OutsideRootsError(f"{path} is the store's database. Search or list the documents.")
        return real

    def allows(self, real: Path) -> bool:
        return any(real.is_relative_to(folder) for folder in self._folders())

    def confine(self, path: str) -> Path:
        """Resolve a path, or raise if it is not allowed, without revealing whether the file exists."""
        real = None if self._names_other_share(path) else self.locate(path)
        if real is None or not self.allows(real):
            allowed = ", ".join(dict.fromkeys(map(str, self._folders()))) or "none"
            raise OutsideRootsError(
                f"{path} is outside the allowed folders ({allowed}). "
                "The user can allow another by starting the server with --root DIR."
            )
        return real

    def _names_other_share(self, path: str) -> bool:
        """Detect a network path, since merely resolving it makes Windows sign in to its host."""
        drive = Path(path).drive.lower()
        return drive.startswith("\\") and all(drive != folder.drive.lower() for folder in self._folders())

    def _folders(self) -> Iterator[Path]:
        settings = self._settings
        # Desktop clients start their servers in `/`, which nobody chose.
        if settings.root or self.base != self.base.parent:
            yield self.base
        yield from (resolve(folder) for folder in (settings.docs, *settings.allowed_roots) if folder)
        yield from self._added()
