"""Keeps the catalog in step with the folders and files that were added.

A file belongs to the innermost root that holds it, so overlapping roots read and report it once.
"""

from collections.abc import Collection, Mapping, Sequence

from sourcebook.backends.store import absences, sources
from sourcebook.backends.store.absences import Vanished
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.database import batches
from sourcebook.backends.store.rows import prefix_of
from sourcebook.backends.store.sources import Root
from sourcebook.backends.store.writer import Writer
from sourcebook.ingest.change_detection import scan_renamed_roots, scan_roots
from sourcebook.ingest.items import Labels
from sourcebook.ingest.label_inheritance import LabelInheritance
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.ingest.roots import around, by_path, follow

_DELETES_A_COMMIT = 200


def sync_all(pipeline: Pipeline) -> None:
    with pipeline.corpus.read() as view:
        roots = sources.all_roots(view)
    sync(pipeline, roots, {})


def sync_files(pipeline: Pipeline, paths: Collection[str]) -> None:
    """Bring these followed files up to date, and leave the rest of their folders for the next sync.

    A file that has gone may have moved to any followed folder, so it takes a whole sync.
    """
    with pipeline.corpus.read() as view:
        followed = by_path(view)
    holders = {root.path for path in paths for root in around(path, followed)}.union(paths)
    scans = list(scan_roots(pipeline.corpus, [root for root in followed.values() if root.path in holders]))
    if any(source.source in paths for found in scans for source in found.gone):
        sync_all(pipeline)
        return
    wanted = (item for found in scans for item in found.items({}) if item.source in paths)
    items = [item for item in wanted if not pipeline.skip_if_unchanged(item)]
    pipeline.ingest(LabelInheritance(pipeline.corpus, scans).apply(items))


def sync(pipeline: Pipeline, roots: Sequence[Root], labels: Labels) -> None:
    """Sync these roots.

    New files are stored before old ones are deleted, so a rename keeps its parse and vectors.
    """
    corpus, report = pipeline.corpus, pipeline.report
    scans = list(scan_roots(corpus, roots))
    renamed = list(scan_renamed_roots(corpus, scans))
    inheritance = LabelInheritance(corpus, scans + renamed)
    if "redact" not in labels and (folders := inheritance.folders_to_redact()):
        # Followed in their own right, so that the files that appear in them later are redacted too.
        roots = list(
            {root.path: root for root in (*roots, *follow(corpus, folders, {"redact": True}))}.values()
        )
        scans = list(scan_roots(corpus, roots))
    items = inheritance.apply(
        [item for found in scans for item in found.items(labels) if not pipeline.skip_if_unchanged(item)]
    )
    gone = [source.source for found in scans + renamed for source in found.gone]
    for found in scans:
        report.skipped.extend(found.listing.skipped)
        report.failed.extend(found.listing.failed)
    errors = {found.root.path: found.error for found in scans}
    busy = {item.file.root for item in items if item.file} | {f.root.path for f in scans if f.gone}
    _mark(corpus, {path: errors[path] for path in busy}, complete=False)
    pipeline.ingest(items)
    for batch in batches(gone, _DELETES_A_COMMIT):
        with corpus.write() as writer:
            report.removed.extend(_drop(writer, batch))
    for found in renamed:
        with corpus.write() as writer:
            for root in sources.roots_touching(writer, prefix_of(found.root.path)):
                writer.unfollow(root.path)
    stale = busy | {root.path for root in roots if not root.complete or root.error != errors.get(root.path)}
    _mark(corpus, {path: errors.get(path) for path in stale}, complete=True)


def _drop(writer: Writer, paths: list[str]) -> list[str]:
    """Delete the documents of vanished files, keeping their labels, and return the documents' ids."""
    labelled = (source for source in sources.named(writer, paths).values() if source.labels)
    absences.remember(writer, *(Vanished(s.source, s.doc_id, s.labels, s.content_hash) for s in labelled))
    return [doc_id for path in paths if (doc_id := sources.forget(writer, path))]


def _mark(corpus: Corpus, errors: Mapping[str, str | None], *, complete: bool) -> None:
    if errors:
        with corpus.write() as writer:
            for path, error in errors.items():
                sources.mark_root(writer, path, complete=complete, error=error)
