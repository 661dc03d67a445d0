"""Keeps the catalog in step with the folders and files that were added.

A file belongs to the innermost root that holds it, so overlapping roots read and report it once.
"""

from collections.abc import Collection, Sequence

from sourcebook.backends.store import sources
from sourcebook.backends.store.rows import prefix_of
from sourcebook.backends.store.sources import Root
from sourcebook.backends.store.writer import Writer
from sourcebook.ingest import syncing
from sourcebook.ingest.change_detection import RootScan, scan_renamed_roots, scan_roots
from sourcebook.ingest.connectors.folder import Folder
from sourcebook.ingest.items import Labels
from sourcebook.ingest.label_inheritance import LabelInheritance
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.ingest.roots import around, by_path, follow


def sync_all(pipeline: Pipeline, scanned: Sequence[RootScan] = ()) -> None:
    with pipeline.corpus.read() as view:
        roots = sources.all_roots(view)
    sync(pipeline, roots, {}, scanned)


def sync_files(pipeline: Pipeline, paths: Collection[str], scanned: Sequence[RootScan]) -> None:
    """Bring these followed files up to date, and leave the rest of their folders for the next sync.

    A file that has gone may have moved to any followed folder, so it takes a whole sync.
    """
    with pipeline.corpus.read() as view:
        followed = by_path(view)
    holders = {root.path for path in paths for root in around(path, followed)}.union(paths)
    scans = _scans(pipeline, [root for root in followed.values() if root.path in holders], scanned)
    if any(source.source in paths for found in scans for source in found.gone):
        sync_all(pipeline, [*scanned, *scans])
        return
    wanted = (item for found in scans for item in found.items({}) if item.source in paths)
    items = [item for item in wanted if not pipeline.skip_if_unchanged(item)]
    pipeline.ingest(LabelInheritance(pipeline.corpus, scans).apply(items))


def sync(pipeline: Pipeline, roots: Sequence[Root], labels: Labels, scanned: Sequence[RootScan] = ()) -> None:
    """Sync these roots together, since a file may have moved from one to another."""
    corpus = pipeline.corpus
    scans = _scans(pipeline, roots, scanned)
    renamed = list(scan_renamed_roots(corpus, scans))
    inheritance = LabelInheritance(corpus, scans + renamed)
    if "redact" not in labels and (folders := inheritance.folders_to_redact()):
        # Followed in their own right, so that the files that appear in them later are redacted too.
        roots = list(
            {root.path: root for root in (*roots, *follow(corpus, folders, {"redact": True}))}.values()
        )
        scans = list(scan_roots(corpus, roots))
    syncing.sync(
        pipeline, [_FolderRun(pipeline, found, labels) for found in scans + renamed], inheritance.apply
    )
    for found in renamed:
        with corpus.write() as writer:
            for root in sources.roots_touching(writer, prefix_of(found.root.path)):
                writer.unfollow(root.path)


def _scans(pipeline: Pipeline, roots: Sequence[Root], scanned: Sequence[RootScan]) -> list[RootScan]:
    """List the roots, apart from those that have just been `scanned`."""
    scans = {found.root.path: found for found in scanned}
    others = scan_roots(pipeline.corpus, [root for root in roots if root.path not in scans])
    scans |= {found.root.path: found for found in others}
    return [scans[root.path] for root in roots if root.path in scans]


class _FolderRun(syncing.Run):
    def __init__(self, pipeline: Pipeline, scan: RootScan, labels: Labels) -> None:
        super().__init__(pipeline, Folder(scan, labels), complete=scan.root.complete)
        self._scan = scan

    @property
    def has_news(self) -> bool:
        return not self.complete or self._scan.root.error != self._scan.error

    def gone(self) -> list[str]:
        return [source.source for source in self._scan.gone]

    def record(self, writer: Writer, *, complete: bool) -> None:
        sources.mark_root(writer, self._scan.root.path, complete=complete, error=self._scan.error)
