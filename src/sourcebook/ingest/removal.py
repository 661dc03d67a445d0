"""Removal that leaves no trace: not in the catalog, its write-ahead log, or the index files."""

import os
from collections.abc import Collection, Iterable
from pathlib import PurePath

from sourcebook.backends.store import absences, purges, remotes, sources
from sourcebook.backends.store.corpus import Corpus, Store
from sourcebook.backends.store.erasure import was_deleted, wipe
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.backends.store.writer import Writer
from sourcebook.errors import NotFoundError
from sourcebook.ingest import snapshots
from sourcebook.ingest.paths import PathLike, resolve, spellings
from sourcebook.records import Gap, IngestReport, Problem
from sourcebook.text.limits import check_name, normal_id


def remove(
    store: Store, key: CorpusKey, given: PathLike | Iterable[PathLike], *, sources_first: bool = False
) -> IngestReport:
    """Remove documents, snapshots or sources. A single unknown target raises; one of a list is reported.

    A site's URL may also be the id of its first page. With `sources_first` it means the site.
    """
    targets = [check_name("What to remove", name) for name in spellings(given)]
    report, touched = IngestReport(), dict[CorpusKey, Corpus]()
    for name in targets:
        corpus = snapshots.holder(store, key, name) or store.corpus(key)
        with corpus.write() as writer:
            known = (sources_first and _remove_remote(writer, name, report)) or _remove(writer, name, report)
        # A sync deletes the document of a vanished file without wiping it.
        if known or was_deleted(corpus, name):
            touched[corpus.key] = corpus
        if not known:
            reason = f"{name!r} is no document, snapshot or source. `sourcebook list` shows the ids."
            if sources_first:
                reason = f"{name!r} is no source. Give it as `sourcebook sources` shows it."
            report.failed.append(Problem(name, reason, NotFoundError.code))
    for corpus in touched.values():
        report.gaps.extend(gap for gap in purge(corpus) if gap not in report.gaps)
    if report.failed and isinstance(given, str | os.PathLike):
        raise NotFoundError(report.failed[0].reason)
    return report


def purge(corpus: Corpus, rewritten: Collection[str] = ()) -> list[Gap]:
    """Wipe deleted text, and the earlier text of the `rewritten` documents. A gap says what remains."""
    if corpus.database.is_shared:
        with corpus.write() as writer:
            purges.record(writer)
    message = "Terms or vectors of a large deleted document remain. Free some disk space, and repeat this."
    gaps = [] if corpus.settle() else [Gap("not_purged", corpus.database.location, message)]
    return gaps + corpus.purge_indexes() + wipe(corpus, rewritten)


def _remove(writer: Writer, name: str, report: IngestReport) -> bool:
    """Remove one target. Return whether it was a document, a known path, or a vanished file."""
    if document := writer.document(name):
        writer.delete(name)
        report.removed.append(document.doc_id)
        return True
    return (
        absences.erase_labels(writer, normal_id(name))
        or _remove_remote(writer, name, report)
        or _remove_source(writer, name, report)
    )


def _remove_remote(writer: Writer, name: str, report: IngestReport) -> bool:
    """Stop following a remote source, and delete its documents. Return false if there is none."""
    remote = (
        remotes.named(writer, name)
        or remotes.named(writer, name.rstrip("/"))
        or remotes.named(writer, f"{name}/")
    )
    if remote:
        items = sources.of_root(writer, remote.url)
        report.removed.extend(sorted(doc_id for item in items if (doc_id := sources.forget(writer, item))))
        remotes.forget(writer, remote.url)
    return remote is not None


def _remove_source(writer: Writer, name: str, report: IngestReport) -> bool:
    """Remove a URL or upload, or all that is known at or under a path. False if there was nothing."""
    # A link that was read stands for itself, not for its target.
    link = str(resolve(PurePath(name).parent) / PurePath(name).name)
    target = next((one for one in (name, link) if sources.named(writer, [one])), str(resolve(name)))

    def inside(paths: Iterable[str]) -> list[str]:
        return [path for path in paths if PurePath(path).is_relative_to(target)]

    roots = inside(root.path for root in sources.all_roots(writer))
    # A URL is no folder: the pages under it stay.
    found = sources.at(writer, target) if PurePath(target).is_absolute() else sources.named(writer, [target])
    known = list(filter(writer.focus.shows, found))
    vanished = inside(absences.all_vanished(writer))
    absences.forget(writer, vanished)
    if not (roots or known):
        return bool(vanished)
    report.removed.extend(sorted(doc_id for source in known if (doc_id := sources.forget(writer, source))))
    for root in roots:
        writer.unfollow(root)
    # What was held out inside it no longer matters: it is itself held out, or no longer followed.
    absences.release(writer, inside(absences.all_held_out(writer)))
    writer.unfollow(target)
    if (item := found.get(target)) and item.root:
        writer.hold_out_of_remote(target, item.root)
    return True
