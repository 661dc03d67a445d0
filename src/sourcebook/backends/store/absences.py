"""Files of followed folders that have no document, because they vanished or the user removed them."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from sqlalchemy import delete, or_, select

from sourcebook.backends.store.database import batches, upsert
from sourcebook.backends.store.schema import held_out, roots, vanished
from sourcebook.backends.store.view import View


@dataclass(frozen=True, slots=True)
class Vanished:
    """The labels of a file that is no longer there, kept for its return."""

    source: str
    doc_id: str | None
    labels: dict[str, Any]
    content_hash: str | None


def all_vanished(view: View) -> dict[str, Vanished]:
    rows = view.connection.execute(view.rows(vanished).with_only_columns(*vanished.c[*Vanished.__slots__]))
    return {row.source: Vanished(*row) for row in rows if view.focus.shows(row.source)}


def remember(writer: View, *files: Vanished) -> None:
    rows = [{name: getattr(file, name) for name in Vanished.__slots__} for file in files]
    upsert(writer.connection, vanished, [row | {"corpus_id": writer.id} for row in rows])


def forget(writer: View, paths: list[str]) -> None:
    for batch in batches(paths):
        writer.connection.execute(
            delete(vanished).filter_by(corpus_id=writer.id).where(vanished.c.source.in_(batch))
        )


def erase_labels(writer: View, doc_id: str, content_hash: str | None = None) -> bool:
    """Forget a deleted document's labels, also under its earlier names. Return whether it had any."""
    alike = [
        vanished.c.doc_id == doc_id,
        *([vanished.c.content_hash == content_hash] if content_hash else []),
    ]
    kept = writer.connection.scalars(
        select(vanished.c.source).filter_by(corpus_id=writer.id).where(or_(*alike))
    )
    paths = [path for path in kept if writer.focus.shows(path)]
    forget(writer, paths)
    return bool(paths)


def all_held_out(view: View) -> list[str]:
    paths = view.connection.scalars(select(held_out.c.path).filter_by(corpus_id=view.id))
    return sorted(filter(view.focus.shows, paths))


def hold_out(writer: View, path: str) -> None:
    """Keep syncs from reading a file or folder again, if it lies inside a followed folder."""
    folders = select(roots.c.path).filter_by(corpus_id=writer.id, is_folder=True)
    if any(PurePath(folder) in PurePath(path).parents for folder in writer.connection.scalars(folders).all()):
        upsert(writer.connection, held_out, [{"corpus_id": writer.id, "path": path}])


def release(writer: View, paths: list[str]) -> None:
    for batch in batches(paths):
        writer.connection.execute(
            delete(held_out).filter_by(corpus_id=writer.id).where(held_out.c.path.in_(batch))
        )
