"""Removal that leaves no trace: not in the catalog, its write-ahead log, or the index files."""

import os
from collections.abc import Iterable
from pathlib import PurePath

from sourcebook.errors import NotFoundError, StoreError
from sourcebook.ingest import snapshots
from sourcebook.ingest.paths import Target, resolve, spellings
from sourcebook.limits import check_name
from sourcebook.records import Gap, IngestReport, Problem
from sourcebook.store import sources
from sourcebook.store.corpus import Corpus, Store
from sourcebook.store.rows import CorpusKey, prefix_of
from sourcebook.store.writer import Writer


def remove(store: Store, key: CorpusKey, given: Target | Iterable[Target]) -> IngestReport:
    """A lone target that is unknown raises. One of a list is reported, and the others go ahead."""
    targets = [check_name("What to remove", name) for name in spellings(given)]
    report, touched = IngestReport(), set[Corpus]()
    for name in targets:
        corpus = snapshots.holder(store, key, name) or store.corpus(key)
        with corpus.write() as writer:
            known = _remove(writer, name, report)
        if known:
            touched.add(corpus)
            continue
        reason = f"{name!r} is no document, snapshot or added path. `sourcebook list` shows the ids."
        if isinstance(given, str | os.PathLike):
            raise NotFoundError(reason)
        report.failed.append(Problem(name, reason, NotFoundError.code))
    for corpus in touched:
        report.gaps.extend(gap for gap in purge(corpus) if gap not in report.gaps)
    return report


def purge(corpus: Corpus) -> list[Gap]:
    """Wipe deleted text from the index files and the log. A gap says if that had to be put off."""
    failures = corpus.purge_indexes()
    message = "Another process is reading, so deleted text stays in the write-ahead log until it closes."
    try:
        if corpus.database.scrub():
            return failures
    except StoreError as error:  # What was deleted stays deleted, so the caller must get its report.
        message = f"Deleted text may stay in the catalog's files. {error}"
    return [*failures, Gap("not_purged", corpus.database.location, message)]


def _remove(writer: Writer, name: str, report: IngestReport) -> bool:
    """Whether `name` was a document or a known path."""
    if document := writer.document(name):
        writer.delete(name)
        report.removed.append(name)
        report.gaps.extend(_returning(writer, document.source))
        return True
    # A link that was read stands for itself, not for its target.
    link = resolve(PurePath(name).parent) / PurePath(name).name
    path = link if sources.named(writer, [str(link)]) else resolve(name)
    roots = [root for root in sources.all_roots(writer) if PurePath(root.path).is_relative_to(path)]
    known = sources.named(writer, [name]) | sources.at(writer, str(path))
    for root in roots:
        sources.forget_root(writer, root.path)
    report.removed.extend(sorted(doc_id for source in known if (doc_id := sources.forget(writer, source))))
    report.gaps.extend(_returning(writer, str(path)) if known else ())
    return bool(roots or known)


def _returning(writer: Writer, source: str | None) -> list[Gap]:
    """A warning, if the source still lies in a followed folder."""
    followed = tuple(prefix_of(root.path) for root in sources.all_roots(writer))
    if source and source.startswith(followed) and os.path.lexists(source):
        message = (
            "The next sync will read it again. To keep it out, delete it or list it in .sourcebookignore."
        )
        return [Gap("still_followed", source, message)]
    return []
