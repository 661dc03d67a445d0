"""Carries a file's labels over when it is renamed, copied, or deleted and restored.

Redaction is inherited more freely than the other labels, since a wrong guess costs only an original.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path, PurePath

from sourcebook.backends.store import absences, sources
from sourcebook.backends.store.absences import Vanished
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import prefix_of
from sourcebook.backends.store.sources import Source
from sourcebook.ingest.change_detection import RootScan
from sourcebook.ingest.items import IngestItem, Labels
from sourcebook.ingest.roots import around, by_path
from sourcebook.text.credential_rules import is_credentials_file


class LabelInheritance:
    """Finds the labels that new files inherit. No file is opened unless there are labels to inherit."""

    def __init__(self, corpus: Corpus, scans: Sequence[RootScan]) -> None:
        self._corpus, self._scans = corpus, scans
        self._digest = cache(sources.file_hash)
        self._new = {
            path: found.root for found in scans for path in found.listing.files if path not in found.known
        }
        self._gone = [source for found in scans for source in found.gone]

    def folders_to_redact(self) -> list[Path]:
        """Return the new folders that are a redacted folder under another name, or a copy of one."""
        if not self._new:
            return []
        with self._corpus.read() as view:
            roots = by_path(view)
        members = defaultdict(list)
        for file in self._redacted:
            for root in around(file.source, roots):
                if root.labels.get("redact"):
                    members[root.path].append(file)
        found = {folder for root, files in members.items() for folder in self._successors(root, files)}
        known = [path for scan in self._scans for path in scan.known]
        return [
            Path(folder) for folder in found if not any(path.startswith(prefix_of(folder)) for path in known)
        ]

    def apply(self, items: list[IngestItem]) -> list[IngestItem]:
        """Return the items, each with the labels that it inherits."""
        labelled = [self._mark_credentials(self._label(item)) for item in items]
        if not labelled or not self._redacted:
            return labelled
        # A redacted file may have been edited before it was copied.
        edited = (self._digest(item.source) for item in labelled if item.redact and item.known)
        hashes = {*edited, *(file.content_hash for file in self._redacted if file.doc_id)}
        return [self._redact(item, hashes) for item in labelled]

    def _label(self, item: IngestItem) -> IngestItem:
        if item.known or item.file is None:
            return item
        renamed, away = self._labels_by_hash
        digest = self._digest(item.source) if renamed or away else None
        returned = self._vanished[item.source].labels if item.source in self._vanished else None
        choices = (renamed.get(digest), returned, away.get(digest), item.file.labels)
        labels = next(choice for choice in choices if choice is not None)
        if item.file.labels.get("redact"):
            labels = labels | {"redact": True}
        return replace(item, file=replace(item.file, labels=labels))

    def _mark_credentials(self, item: IngestItem) -> IngestItem:
        """Keep hiding the values of a file such as `secrets.yaml` after a rename, and through a link."""
        if item.holds_credentials:
            return item
        path = Path(item.source)
        linked = path.is_symlink() and is_credentials_file(str(path.resolve()))
        renamed = self._credential_hashes and self._digest(item.source) in self._credential_hashes
        return replace(item, given=item.given | {"credentials": True}) if linked or renamed else item

    def _redact(self, item: IngestItem, hashes: set[str | None]) -> IngestItem:
        if "redact" in item.given or item.redact:
            return item
        digest, path = self._digest(item.source), PurePath(item.source)
        if item.known:  # It may have been overwritten with a redacted file.
            inherits = digest != item.known.content_hash and digest in hashes
        else:
            names, suffixes = self._lost
            inherits = digest in hashes or path.name in names or path.suffix in suffixes
        return replace(item, given=item.given | {"redact": True}) if inherits else item

    def _successors(self, root: str, files: list[Source | Vanished]) -> Iterator[str]:
        """Yield the folders that have `root`'s inode, a file that left it, or most of its files."""
        names = {file.source.removeprefix(prefix_of(root)): file for file in files}
        was_moved = not os.path.lexists(root)
        inodes = {file.device for file in files if isinstance(file, Source)} if was_moved else set()
        hashes = {file.content_hash: name for name, file in names.items() if file.doc_id}
        votes: defaultdict[str, set[str]] = defaultdict(set)
        for path, owner in self._new.items():
            if owner.labels.get("redact"):
                continue
            same_bytes = hashes.get(self._digest(path))
            for folder in PurePath(path).parents:
                if not folder.is_relative_to(owner.path):
                    break
                name = path.removeprefix(prefix_of(folder))
                # Two folders that were added apart have a README in common by chance.
                if name in names and str(folder) != owner.path:
                    votes[str(folder)].add(name)
                elif same_bytes and same_bytes.count(os.sep) == name.count(os.sep):
                    votes[str(folder)].add(same_bytes)
                if inodes and _identity(folder) in inodes:
                    yield str(folder)
        yield from (folder for folder, found in votes.items() if was_moved or 2 * len(found) > len(names))

    @cached_property
    def _vanished(self) -> dict[str, Vanished]:
        with self._corpus.read() as view:
            return absences.all_vanished(view)

    @cached_property
    def _labels_by_hash(self) -> tuple[dict[str | None, Labels], dict[str | None, Labels]]:
        """By content hash, the labels of files that vanished in this sync, and of those that vanished
        earlier.
        """
        stored = {source.content_hash for found in self._scans for source in found.known.values()}
        renamed: dict[str | None, Labels] = {
            source.content_hash: source.labels
            for found in self._scans
            for source in found.gone
            if source.content_hash and source.labels != found.root.labels
        }
        away = (file for file in self._vanished.values() if file.doc_id and file.content_hash not in stored)
        return renamed, {file.content_hash: file.labels for file in away}

    @cached_property
    def _redacted(self) -> list[Source | Vanished]:
        """The redacted files, with the vanished ones that have no redacted successor yet."""
        with self._corpus.read() as view:
            stored = sources.redacted(view)
        gone = {source.source for source in self._gone}
        present = [source for source in stored if source.source not in gone]
        names, hashes = {PurePath(one.source).name for one in present}, {one.content_hash for one in present}
        away = (file for file in self._vanished.values() if file.labels.get("redact"))
        untraced = (f for f in away if PurePath(f.source).name not in names and f.content_hash not in hashes)
        return [*stored, *untraced]

    @cached_property
    def _credential_hashes(self) -> set[str | None]:
        """The hashes of the credentials files that have just gone."""
        return {file.content_hash for file in self._gone if file.doc_id and is_credentials_file(file.source)}

    @cached_property
    def _lost(self) -> tuple[set[str], set[str]]:
        """The names of the redacted files that are missing, and the suffixes of those that vanished in this
        sync.

        A file that was edited as well as moved is known by the first, or else suspected by the second.
        """
        gone = [source for source in self._gone if source.labels.get("redact")]
        away = [file.source for file in self._redacted if isinstance(file, Vanished)]
        arrived = set(map(self._digest, self._new)) if gone else set()
        new_names = {PurePath(path).name for path in self._new}
        untraced = (PurePath(source.source) for source in gone if source.content_hash not in arrived)
        names = {PurePath(path).name for path in (*(source.source for source in gone), *away)}
        return names, {path.suffix for path in untraced if path.name not in new_names}


def _identity(folder: PurePath) -> str:
    """Return a folder's device and inode, in the format of `Source.device`."""
    with suppress(OSError):
        status = Path(folder).stat()
        return f"{status.st_dev}:{status.st_ino}"
    return ""
