"""The keyword index in the store's folder. It holds counts and lengths, so it scores with live statistics.

Segments never change. An update writes new ones, and a new list of the rows whose chunks are gone.
NumPy is imported only once a corpus is large enough to have an index.
"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sourcebook.backends.store.indexes.local import LocalIndex
from sourcebook.backends.store.view import View

if TYPE_CHECKING:
    from sourcebook.backends.store.indexes.inverted_search import InvertedSearcher


class InvertedIndex(LocalIndex):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._open: tuple[dict[str, object], InvertedSearcher] | None = None

    def pin(self) -> "InvertedSearcher | None":
        while state := self.generations.current():
            try:
                return self._searcher(state)
            except FileNotFoundError:
                if self.generations.current() == state:  # Otherwise an update has just replaced the file.
                    raise
        self._open = None
        return None

    def update(self, view: View, pinned: "InvertedSearcher | None") -> bool:
        from sourcebook.backends.store.indexes.inverted_search import empty

        state = self.generations.current()
        if state and pinned and pinned.dead_share < self.REBUILD_AT_DEAD_SHARE:
            folder = self.generations.folder / state["generation"]
        else:
            folder, pinned = self.generations.create(), empty()
        files = pinned.write_next(folder, view)
        self.generations.publish(folder, view.seq, files=files)
        for path in folder.iterdir():
            if path.name not in files:
                with suppress(
                    OSError
                ):  # Windows refuses while a reader has it mapped; the next update gets it.
                    path.unlink()
        return True

    def _searcher(self, state: dict[str, Any]) -> "InvertedSearcher":
        stamps, earlier = self.generations.stamps(state, state["files"]), self._open
        if earlier and earlier[0] == stamps:  # Every update writes a file, so these are of the same state.
            return earlier[1]
        from sourcebook.backends.store.indexes.inverted_search import opened

        known = earlier[1].segments if earlier else {}
        sound = {name: known[name] for name in known if earlier and earlier[0][name] == stamps.get(name)}
        searcher = opened(self.generations.folder / state["generation"], state["files"], sound)
        self._open = stamps, searcher
        return searcher
