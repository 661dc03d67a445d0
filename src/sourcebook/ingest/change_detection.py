"""Compares each followed path with the catalog, to find present, deleted and unreachable files."""

import os
import shlex
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sourcebook.backends.store import absences, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import prefix_of
from sourcebook.backends.store.sources import Root, Source, stamp_of
from sourcebook.errors import NotFoundError, UnsupportedFormatError
from sourcebook.ingest.file_bytes import format_of_file
from sourcebook.ingest.items import File, IngestItem, Labels, summary_of
from sourcebook.ingest.roots import around, by_path
from sourcebook.ingest.walk import UNREADABLE, FolderListing, walk
from sourcebook.records import Problem

_HELD_OUT = "It was removed, and is held out. Add it by name to read it again."


@dataclass(slots=True)
class RootScan:
    """The files now under one root, beside the sources that the catalog knows there."""

    root: Root
    known: dict[str, Source]
    listing: FolderListing = field(default_factory=FolderListing)
    inode: int = 0
    gone: list[Source] = field(default_factory=list)

    @property
    def error(self) -> str | None:
        """A description of what could not be listed, which is reported as a gap until the next sync."""
        return summary_of(self.root.path, self.listing.failed)

    def doc_id_of(self, path: str) -> str:
        root = self.root
        if not root.is_folder:
            return root.name
        return f"{root.name}/{path.removeprefix(prefix_of(root.path)).replace(os.sep, '/')}"

    def items(self, given: Labels) -> Iterator[IngestItem]:
        root = self.root
        for path, (kind, status) in self.listing.files.items():
            device = f"{status.st_dev}:{self.inode}"
            changed_ns = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns  # There, the creation.
            yield IngestItem(
                source=path,
                doc_id=self.doc_id_of(path),
                name=os.path.splitext(path.rpartition(os.sep)[2])[0],  # noqa: PTH122 (a tenth of the cost)
                kind=kind,
                load=partial(_read, path),
                given=given,
                known=self.known.get(path),
                file=File(root.path, stamp_of(status), status.st_size, root.labels, device, changed_ns),
            )


def scan_roots(corpus: Corpus, roots: Sequence[Root]) -> Iterator[RootScan]:
    """List each root. One that was deleted from inside another is left to the outer one to notice."""
    with corpus.read() as view:
        followed, held_out = by_path(view), absences.all_held_out(view)
    active = {
        path: root
        for path, root in followed.items()
        if not (any(around(path, followed)) and _is_absent(root))
    }
    inner = defaultdict(set)
    for path in active:
        for outer in around(path, active):
            inner[outer.path].add(path)
    for root in roots:
        if root.path in active:
            with corpus.read() as view:
                known = sources.at(view, root.path)
            outermost = min((outer.path for outer in around(root.path, active)), key=len, default=None)
            held = {path for path in held_out if next(around(path, active), None) == active[root.path]}
            yield _scan(root, known, outermost, inner[root.path], held, str(corpus.database.folder))


def scan_renamed_roots(corpus: Corpus, scans: Sequence[RootScan]) -> Iterator[RootScan]:
    """Yield each missing root that one of `scans` has found under a new name, with all its files gone."""
    new_roots = [scan for scan in scans if scan.listing.files and not scan.known]
    if not new_roots:
        return
    with corpus.read() as view:
        followed = by_path(view)
        outermost = (root for path, root in followed.items() if not any(around(path, followed)))
        missing = [(root, sources.at(view, root.path)) for root in outermost if _is_absent(root)]
    for root, known in missing:
        # The same inode is not enough, since another drive can be mounted under the same device number.
        devices = {source.device for source in known.values()}
        hashes = {source.content_hash for source in known.values()}
        new_files = (item for scan in new_roots for item in scan.items({}))
        same_folder = (item for item in new_files if item.file and item.file.device in devices)
        if any(sources.file_hash(item.source) in hashes for item in same_folder):
            yield RootScan(root, known, gone=list(known.values()))


def _is_absent(root: Root) -> bool:
    """Return whether the file or folder is certainly not there."""
    try:
        mode = Path(root.path).stat().st_mode
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return not (stat.S_ISDIR(mode) if root.is_folder else stat.S_ISREG(mode))


def _scan(
    root: Root,
    known: dict[str, Source],
    outer: str | None,
    inner: Collection[str],
    held_out: Collection[str],
    store: str,
) -> RootScan:
    """List one root, leaving out the `inner` roots, which are listed separately."""
    prefixes = tuple(map(prefix_of, inner))
    own = {path: source for path, source in known.items() if not prefix_of(path).startswith(prefixes)}
    if _is_absent(root):
        return _unreachable(root, "is missing")
    try:
        status = Path(root.path).stat()
        if not root.is_folder:
            listing = FolderListing({root.path: (format_of_file(root.path), status)})
        else:
            listing = walk(root.path, outer, {*inner, *held_out}, store)
    except OSError as error:
        return _unreachable(root, f"cannot be read ({error.strerror})", UNREADABLE)
    except UnsupportedFormatError as error:
        return _unreachable(root, "has no reader any more", error.code)
    present = sorted(filter(os.path.lexists, held_out))
    listing.skipped += (Problem(path, _HELD_OUT) for path in present)
    if not (listing.files or listing.failed or present or inner):
        # An unmounted drive leaves a different folder behind. A dropped share or cloud drive may not.
        devices = {source.device for source in own.values() if source.device}
        if devices and f"{status.st_dev}:{status.st_ino}" not in devices:
            return _unreachable(root, "is empty and not the folder that was read, as if it were unmounted")
        if _all_vanished(own):
            return _unreachable(root, "has lost all its files at once")
    found = RootScan(root, own, listing, status.st_ino)
    _find_gone(found)
    return found


def _all_vanished(known: dict[str, Source]) -> bool:
    """Return whether there were several documents and none of their files exists, not even as an ignored
    file.
    """
    return sum(bool(source.doc_id) for source in known.values()) > 1 and not any(map(os.path.lexists, known))


def _unreachable(root: Root, state: str, code: str = NotFoundError.code) -> RootScan:
    reason = (
        f"{root.path} {state}, so its documents were kept. "
        f"Mount or restore it, or drop them with `sourcebook remove {shlex.quote(root.path)}`."
    )
    return RootScan(root, {}, FolderListing(failed=[Problem(root.path, reason, code)]))


def _find_gone(found: RootScan) -> None:
    """Collect the sources that were deleted or are now ignored, as opposed to unreachable."""
    unseen = tuple(prefix_of(problem.source) for problem in found.listing.failed)
    for path, source in found.known.items():
        if path in found.listing.files or prefix_of(path).startswith(unseen):
            continue
        if mount := _bare_mount_point(source):
            command = f"sourcebook remove {shlex.quote(str(mount))}"
            reason = f"Its drive seems unmounted, so it was kept. Mount it, or `{command}`."
            found.listing.failed.append(Problem(path, reason, NotFoundError.code))
        else:
            found.gone.append(source)


def _bare_mount_point(source: Source) -> Path | None:
    """Return the nearest folder above a vanished file, if it is empty and on another device than the file
    was.
    """
    for folder in Path(source.source).parents if source.device else ():
        try:
            same_device = (source.device or "").startswith(f"{folder.stat().st_dev}:")
            return None if same_device or next(folder.iterdir(), None) else folder
        except OSError:
            continue
    return None


def _read(path: str) -> bytes:
    return Path(path).read_bytes()
