"""Keeps a request from citing the old text of a followed file that has changed since the last sync."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.gaps import file_state
from sourcebook.backends.store.rows import prefix_of
from sourcebook.backends.store.sources import Source
from sourcebook.errors import ChangedFileError, StoreError
from sourcebook.records import Gap
from sourcebook.text.limits import check_text
from sourcebook.text.passages import parse_citation

if TYPE_CHECKING:
    from sourcebook.ingest.change_detection import RootScan

Reread = Callable[[Collection[str], Sequence["RootScan"]], None]
"""Takes the files' paths, and the folders that have just been listed."""

_READ_ONLY = "This caller may not write to the store. Run `sourcebook sync`."
_STILL_CHANGING = "It changed again while it was read. Try again, or run `sourcebook sync`."


def document_of(citation: str) -> str:
    """Return the id of the document that a citation, a pin or an id names."""
    parsed = parse_citation(check_text("The citation", citation).strip())
    return parsed[0] if parsed else citation


class FreshnessCheck:
    """Checks each file at most once, for one request.

    A changed file is read again through `reread`. If that is None, or fails, the file's text is withheld.
    A file on a drive that is not mounted is not known to have changed, so its text is used, with a gap.
    """

    def __init__(self, corpus: Corpus, reread: Reread | None) -> None:
        self.withheld: dict[str, Gap] = {}
        """By path, the files whose stored text is out of date and must not be used."""
        self._corpus, self._reread = corpus, reread
        self._checked: set[str] = set()
        self._out_of_reach: dict[str, Gap] = {}

    @property
    def gaps(self) -> list[Gap]:
        return [*self.withheld.values(), *self._out_of_reach.values()]

    def check(self, files: Iterable[Source]) -> set[str]:
        """Return the paths whose stored text was out of date. Anything read from them must be read again."""
        states = {file.source: file_state(file) for file in files if file.source not in self._checked}
        self._checked.update(states)
        outdated = {path for path, state in states.items() if state == "changed"}
        missing = {path for path, state in states.items() if state == "missing"}
        scans = self._scan_around(missing) if missing else []
        outdated |= missing & {file.source for found in scans for file in found.gone}
        if outdated:
            self._update(outdated, scans)
        return outdated

    def check_document(self, doc_id: str) -> bool:
        """Check the file behind one document. Return whether its stored text was out of date."""
        with self._corpus.read() as view:
            files = sources.named(view, [row.source] if (row := view.document(doc_id)) and row.source else [])
        return bool(self.check(files.values()))

    def require_current(self, doc_id: str) -> None:
        """Bring one document up to date, or raise `ChangedFileError`."""
        self.check_document(doc_id)
        for gap in self.withheld.values():
            raise ChangedFileError(f"{doc_id!r} is out of date. {gap.message}")

    def _scan_around(self, missing: set[str]) -> list["RootScan"]:
        """List the files' folders, to tell deleted files from those out of reach as `sync` does."""
        from sourcebook.ingest.change_detection import scan_roots

        corpus = self._corpus.limited(None)  # A limit hides the folders.
        with corpus.read() as view:
            owners = sources.roots_touching(view, *map(prefix_of, missing))
        scans = list(scan_roots(corpus.focused(None), owners))
        for found in scans:
            if found.error:
                self._out_of_reach[found.root.path] = Gap("missing_source", found.root.path, found.error)
        return scans

    def _update(self, outdated: set[str], scans: list["RootScan"]) -> None:
        cause = None if self._reread else _READ_ONLY
        try:
            if self._reread:
                self._reread(outdated, scans)
        except StoreError as error:
            cause = f"The store cannot be written: {error}"
        with self._corpus.read() as view:
            files = sources.named(view, outdated)
        for path, file in sorted(files.items()):
            if file.doc_id and (state := file_state(file)) != "same":
                what = "has changed" if state == "changed" else "has been moved or deleted"
                reason = cause or file.error or _STILL_CHANGING
                message = f"The file {what} since it was read, so its stored text was not used. {reason}"
                self.withheld[path] = Gap(ChangedFileError.code, path, message)
