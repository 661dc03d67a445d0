"""What the catalog remembers about where documents came from: followed paths, and each file's state."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from sqlalchemy import bindparam, delete, or_, select, update

from sourcebook.backends.store.database import upsert
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.rows import NewDocument, prefix_of
from sourcebook.backends.store.schema import documents, originals, roots, sources
from sourcebook.backends.store.view import AnyRow, View, outline_of
from sourcebook.backends.store.writer import Writer
from sourcebook.text.chunking import CHUNKER_VERSION


@dataclass(frozen=True, slots=True)
class Root:
    """A folder or single file that `sync` follows."""

    path: str
    name: str
    is_folder: bool
    labels: dict[str, Any]
    """Given to files that appear later."""
    complete: bool = False
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """The state of a file, URL or upload. `doc_id` to `recipe` describe its last successful read."""

    source: str
    root: str | None = None
    labels: dict[str, Any] = field(default_factory=dict)
    """What the user asked for (`title`, `metadata`, `redact`), applied again on every read."""
    doc_id: str | None = None
    stamp: str | None = None
    device: str | None = None
    """The file's device and its root's inode, which tell an unmounted drive from deleted files."""
    content_hash: str | None = None
    recipe: str | None = None
    error: str | None = None
    error_code: str | None = None
    error_stamp: str | None = None
    """Set when trying again is pointless until this stamp of the file and the limits changes."""
    properties: dict[str, Any] | None = None
    """What a remote source said of it, such as when it was `modified`."""

    @property
    def is_followed_file(self) -> bool:
        return self.root is not None and os.path.isabs(self.root)  # noqa: PTH117 (it may be a URL)


def stamp_of(status: os.stat_result) -> str:
    """Return a value that changes whenever a file's bytes may have, even if its mtime was restored."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def file_hash(path: str | Path) -> str:
    """Return the `content_hash` of a file's bytes. For an unreadable file it is "", which matches none."""
    with suppress(OSError), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


_SOURCES = select(*sources.c[*Source.__slots__]).where(sources.c.corpus_id == bindparam("corpus"))
_NAMED = PreparedQuery(_SOURCES, sources.c.source)
_FAILED = PreparedQuery(_SOURCES.where(sources.c.error.is_not(None)).order_by(sources.c.source))
_ROOTS = PreparedQuery(select(*roots.c[*Root.__slots__]).where(roots.c.corpus_id == bindparam("corpus")))
_IDENTICAL = (
    select(documents)
    .join(originals, originals.c.id == documents.c.original_id)
    .where(*(originals.c[name] == bindparam(name) for name in ("namespace", "content_hash")))
    .where(documents.c.format == bindparam("format"), documents.c.chunker == CHUNKER_VERSION)
    .where(or_(documents.c.recipe == bindparam("whole"), documents.c.recipe == bindparam("best")))
    .limit(1)
)


def all_roots(view: View) -> list[Root]:
    rows = sorted(_ROOTS.all(view.connection, corpus=view.id), key=lambda row: row.path)
    return [Root(*row) for row in rows if view.focus.shows(row.path)]


def roots_touching(view: View, *prefixes: str) -> list[Root]:
    """Return the roots that can hold a path with one of the prefixes: those under it, and those around it."""
    return [
        root
        for root in all_roots(view)
        if (own := prefix_of(root.path)).startswith(prefixes) or any(one.startswith(own) for one in prefixes)
    ]


def save_root(writer: Writer, root: Root) -> None:
    upsert(writer.connection, roots, [asdict(root) | {"corpus_id": writer.id}])


def mark_root(writer: Writer, path: str, *, complete: bool, error: str | None) -> None:
    mine = update(roots).where(roots.c.corpus_id == writer.id, roots.c.path == path)
    writer.connection.execute(mine, {"complete": complete, "error": error})


def named(view: View, names: Iterable[str]) -> dict[str, Source]:
    return _covered(view, _NAMED.of(view.connection, names, corpus=view.id))


def _covered(view: View, rows: Iterable[AnyRow]) -> dict[str, Source]:
    extent = view.focus.extent
    return {row[0]: Source(*row) for row in rows if not extent or extent.shows(row[0])}


def under(view: View, prefix: str) -> dict[str, Source]:
    query = _SOURCES.where(view.path_starts_with(sources.c.source, prefix))
    rows = view.connection.execute(query, {"corpus": view.id})
    return {row[0]: Source(*row) for row in rows if view.focus.shows(row.source)}


def at(view: View, path: str) -> dict[str, Source]:
    """Return the source of that path, or those inside it."""
    return named(view, [path]) | under(view, prefix_of(path))


def of_root(view: View, root: str) -> dict[str, Source]:
    return _covered(
        view, view.connection.execute(_SOURCES.where(sources.c.root == root), {"corpus": view.id})
    )


def holding(view: View, content_hash: str) -> str | None:
    """Return a source of this corpus whose document was read from those bytes."""
    query = _SOURCES.where(sources.c.content_hash == content_hash, sources.c.doc_id.is_not(None))
    names = view.connection.scalars(query.where(sources.c.error.is_(None)), {"corpus": view.id}).all()
    return next(filter(view.focus.shows, names), None)


def redacted(view: View) -> list[Source]:
    """Return the followed files that are read with their secrets redacted."""
    query = _SOURCES.where(sources.c.root.is_not(None), sources.c.labels["redact"].as_boolean())
    found = (Source(*row) for row in view.connection.execute(query, {"corpus": view.id}))
    return [source for source in found if source.is_followed_file]


def failed(view: View) -> list[Source]:
    rows = _FAILED.all(view.connection, corpus=view.id)
    return [Source(*row) for row in rows if view.focus.shows(row.source) or _would_be_covered(view, row)]


def _would_be_covered(view: View, row: AnyRow) -> bool:
    """Return whether a followed file that was never stored would get an id within the view's limit."""
    if view.limit is None or row.doc_id or not Source(*row).is_followed_file:
        return False
    name = view.connection.scalar(select(roots.c.name).filter_by(corpus_id=view.id, path=row.root))
    return bool(name) and view.limit.owns(Path(name, Path(row.source).relative_to(row.root)).as_posix())


def read_otherwise(view: View, recipe_start: str) -> list[str]:
    """Return the ids of the documents whose recipe starts otherwise, and that can be read again."""
    is_stored = (documents.c.corpus_id == sources.c.corpus_id) & (documents.c.doc_id == sources.c.doc_id)
    query = (
        select(sources.c.doc_id, sources.c.source)
        .join(documents, is_stored)
        .where(sources.c.corpus_id == view.id, sources.c.error.is_(None))
        .where(~sources.c.recipe.startswith(recipe_start, autoescape=True))
        .where(or_(documents.c.original_id.is_not(None), sources.c.root.is_not(None)))
    )
    return [row.doc_id for row in view.connection.execute(query) if view.focus.shows(row.source)]


def confirm_read(writer: Writer, document: NewDocument, compared: int) -> bool:
    """If a new read of the same bytes gave just what is stored, note its recipe without a new revision.

    Before it took the lock, the caller compared its chunks and original with those of the change `compared`.
    """
    old = writer.document(document.doc_id)
    if old is None or old.seq != compared:
        return False
    if outline_of(old) != replace(document, chunks=(), original=None, recipe=old.recipe):
        return False
    writer.connection.execute(update(documents).where(documents.c.id == old.id), {"recipe": document.recipe})
    return True


def save(writer: Writer, *states: Source) -> None:
    if (extent := writer.focus.extent) and not all(extent.shows(state.source) for state in states):
        raise extent.limit.refusal()
    rows = [{name: getattr(s, name) for name in Source.__slots__} | {"corpus_id": writer.id} for s in states]
    upsert(writer.connection, sources, rows)


def forget(writer: Writer, source: str) -> str | None:
    """Delete a source and its document, but not its root. Return the document's id, if it had one."""
    mine = delete(sources).where(sources.c.corpus_id == writer.id, sources.c.source == source)
    doc_id: str | None = writer.connection.scalar(mine.returning(sources.c.doc_id))
    return doc_id if doc_id and writer.delete(doc_id, keep_following=True) else None


def identical_document(view: View, content_hash: str, kind: str, recipes: tuple[str, str]) -> AnyRow | None:
    """Return a document of this namespace read from the same bytes, in the same format, by one of two
    recipes.
    """
    key = {"namespace": view.key.namespace, "content_hash": content_hash, "format": kind}
    return view.connection.execute(_IDENTICAL, key | {"whole": recipes[0], "best": recipes[1]}).first()
