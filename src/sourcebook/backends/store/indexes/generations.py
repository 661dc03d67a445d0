"""An index's folder. A rebuild goes into a new generation, so readers of the old one are never disturbed."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from sourcebook.backends.store.privacy import make_private_folder
from sourcebook.backends.store.sources import stamp_of


class Generations:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pointer = folder / "current.json"

    def current(self) -> dict[str, Any] | None:
        """Return the state that was last published, or None if its file is missing or damaged."""
        try:
            with open(self._pointer, "rb", buffering=0) as file:  # noqa: PTH123 (runs before every search)
                return _state_in(file.read())
        except (OSError, ValueError):
            return None

    def stamps(self, state: dict[str, Any], names: Iterable[str]) -> dict[str, object]:
        """Return for each of a generation's files a value that changes with it.

        A file that has changed must be mapped and checked again: reading past a truncated end would kill the
        process.
        """
        folder = f"{self.folder}/{state['generation']}/"
        return {name: stamp_of(os.stat(folder + name)) for name in names}  # noqa: PTH116 (as above)

    def create(self) -> Path:
        path = self.folder / secrets.token_hex(8)
        path.mkdir(parents=True)
        return path

    def publish(self, generation: Path, seq: int, **state: Any) -> None:
        """Point readers at a generation whose files are on disk, and delete the others."""
        earlier = self.current()
        created = earlier.get("created", 0) if earlier and earlier["generation"] == generation.name else seq
        draft = self.folder / "next.json"
        with draft.open("w") as file:
            json.dump({"generation": generation.name, "seq": seq, "created": created, **state}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._pointer)
        self._sweep(keep=generation)

    def predates(self, seq: int) -> bool:
        """Return whether the published generation was begun before the change `seq`."""
        state = self.current()
        return state is not None and state.get("created", 0) < seq

    def withdraw_if_past(self, seq: int) -> None:
        """Unpublish an index that holds changes which the catalog, now at `seq`, has never seen."""
        state = self.current()
        if state and state["seq"] > seq:
            self._pointer.unlink(missing_ok=True)

    def clear(self) -> None:
        self._pointer.unlink(missing_ok=True)
        self._sweep(keep=None)

    @contextmanager
    def lock(self, *, wait: bool) -> Iterator[bool]:
        """Yield whether this caller is now the index's only writer. The lock is freed if its holder dies."""
        from filelock import FileLock, Timeout

        make_private_folder(self.folder.parent)
        self.folder.mkdir(exist_ok=True)
        lock = FileLock(self.folder / "writer.lock")
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def _sweep(self, keep: Path | None) -> None:
        for path in self.folder.iterdir():
            if path.is_dir() and path != keep:
                # Windows refuses while a reader has the files mapped; the next sweep gets them.
                shutil.rmtree(path, ignore_errors=True)


@lru_cache(maxsize=128)
def _state_in(written: bytes) -> dict[str, Any] | None:
    state = json.loads(written)
    valid = (
        isinstance(state, dict)
        and str(state.get("generation", "")).isalnum()
        and isinstance(state.get("seq"), int)
    )
    return state if valid else None
