"""What a corpus could not look at: unfinished syncs, failed files, unread pages and changed files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from stat import S_ISREG
from typing import Literal

from sqlalchemy import bindparam, exists, select

from sourcebook.backends.store import remotes, schema, sources
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.schema import documents
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.records import Gap
from sourcebook.text.ages import age_text

MAX_GAPS_OF_A_KIND = 20
_FAILED = "Its last sync failed. The server's operator can see why."
UNFINISHED_SYNC = "Its sync is still running or was interrupted. Run `sourcebook sync`."

_UNREAD = PreparedQuery(
    select(*documents.c["doc_id", "source", "unread"])
    .where(documents.c.corpus_id == bindparam("corpus"), documents.c.unread.is_not(None))
    .order_by(documents.c.doc_id)
)
_CAUSES = {
    schema.roots: schema.roots.c.error.is_not(None) | ~schema.roots.c.complete,
    schema.remotes: schema.remotes.c.error.is_not(None) | ~schema.remotes.c.complete,
    schema.sources: schema.sources.c.error.is_not(None),
    documents: documents.c.unread.is_not(None),
}
"""The rows that `standing_gaps` reports. Most corpora have none, which one statement can tell."""
_HAS_GAPS = PreparedQuery(
    select(
        *(exists().where(table.c.corpus_id == bindparam("corpus"), cause) for table, cause in _CAUSES.items())
    )
)


def standing_gaps(view: View, doc_id: str | None = None, prefix: str | None = None) -> list[Gap]:
    """Return the gaps of the whole corpus, of one document, or of the files under a path prefix."""

    def wanted(source: str | None, its_id: str | None) -> bool:
        return doc_id in (None, its_id) and (source or "").startswith(prefix or "")

    if not any(_HAS_GAPS.first(view.connection, corpus=view.id)):
        return []
    gaps = [
        _root_gap(root)
        for root in sources.roots_touching(view, prefix or "")
        if (root.error or not root.complete) and doc_id is None
    ]
    if prefix is None and (late := remotes.behind(view)):
        owners = _roots_of(view, doc_id) if doc_id else None
        gaps += [_remote_gap(remote) for remote in late if owners is None or remote.url in owners]
    if view.limit:
        gaps += _of_hidden_sources(view, doc_id, {gap.source for gap in gaps})
    for source in sources.failed(view):
        if wanted(source.source, source.doc_id):
            kept = " Its last good version is kept." if source.doc_id else ""
            gaps.append(Gap("failed_file", source.source, f"{source.error}{kept}"))
    for document in _UNREAD.all(view.connection, corpus=view.id):
        if wanted(document.source, document.doc_id) and view.focus.shows(document.source):
            gaps += unread_gaps(document)
    return gaps


def unread_gaps(document: AnyRow) -> Iterator[Gap]:
    for reason, parts in groupby(document.unread or (), key=lambda part: part["reason"]):
        pages = [part["page"] for part in parts if part["page"]]
        where = f"Page{'s' * (len(pages) > 1)} {_ranges(pages)} not read: " if pages else ""
        yield Gap("unread", document.source or document.doc_id, where + reason)


def changed_gaps(known: Iterable[sources.Source]) -> Iterator[Gap]:
    """Yield a gap for each followed file that differs from what was read, unless it failed to read."""
    for source in known:
        if not source.error and (state := file_state(source)) != "same":
            what = "has changed" if state == "changed" else "has been moved, deleted or made unreachable"
            message = f"The file {what} since it was read. Run `sourcebook sync`."
            yield Gap("changed_file", source.source, message)


def file_state(source: sources.Source) -> Literal["same", "changed", "missing"]:
    """Compare a followed file with what was read. Its bytes are hashed only if its size or times differ."""
    if not source.is_followed_file or source.content_hash is None:
        return "same"
    path = Path(source.source)
    try:
        status = path.stat()
    except OSError:
        return "missing"
    if sources.stamp_of(status) == source.stamp:
        return "same"
    return "same" if S_ISREG(status.st_mode) and sources.file_hash(path) == source.content_hash else "changed"


def bounded(gaps: list[Gap]) -> list[Gap]:
    """Keep the first gaps of each kind, without repeats, and add one that counts the rest."""
    gaps, shown = list(dict.fromkeys(gaps)), []
    for kind in dict.fromkeys(gap.kind for gap in gaps):
        alike = [gap for gap in gaps if gap.kind == kind]
        shown += alike[:MAX_GAPS_OF_A_KIND]
        if (rest := len(alike) - MAX_GAPS_OF_A_KIND) > 0:
            shown.append(Gap(kind, "", f"And {rest:,} more like these; `sourcebook doctor` lists them all."))
    return shown


def _of_hidden_sources(view: View, doc_id: str | None, known: set[str]) -> Iterator[Gap]:
    """Yield the gaps of the folders and remotes that a limited view's documents come from.

    An error can name any of their files, so it is left out.
    """
    whole = View(view.connection, view.key)
    late = [root for root in sources.all_roots(whole) if root.error or not root.complete]
    gaps = [_root_gap(replace(root, error=root.error and _FAILED)) for root in late]
    gaps += (_remote_gap(replace(one, error=one.error and _FAILED)) for one in remotes.behind(whole))
    for gap in gaps:
        if gap.source not in known and any(
            doc_id in (None, file.doc_id) for file in sources.of_root(view, gap.source).values()
        ):
            yield gap


def _roots_of(view: View, doc_id: str) -> set[str | None]:
    row = view.document(doc_id)
    return {
        source.root for source in sources.named(view, [row.source] if row and row.source else []).values()
    }


def _remote_gap(remote: remotes.Remote) -> Gap:
    if not remote.error:
        return Gap("incomplete", remote.url, UNFINISHED_SYNC)
    age = remote.synced_at and age_text(remote.synced_at, datetime.now(UTC))
    held = f"Its documents may be out of date: they were {age}." if age else "It has never been read whole."
    return Gap("stale_source", remote.url, f"{held} {remote.error}")


def _root_gap(root: sources.Root) -> Gap:
    if root.error:
        return Gap("missing_source", root.path, root.error)
    return Gap("incomplete", root.path, UNFINISHED_SYNC)


def _ranges(numbers: list[int]) -> str:
    """Write page numbers as ranges, such as `1-3, 7`."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
