"""Lets several projects share a corpus: a folder's readers see that folder and what they added themselves."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, or_, select, true

from sourcebook.store.database import upsert
from sourcebook.store.paths import Project, as_stored
from sourcebook.store.rows import prefix_of
from sourcebook.store.schema import admissions, documents

PUT_PREFIX = "put:"
"""A document that has no source is admitted under this prefix and its id."""


@dataclass(frozen=True, slots=True)
class Focus:
    """Shows what is at or under its `paths`, and its other `names`. Without a `folder` it shows all."""

    folder: str | None = None
    paths: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()

    def shows(self, source: str | None, doc_id: str = "") -> bool:
        name = source or PUT_PREFIX + doc_id
        if self.folder is None or name in self.names:
            return True
        return (name + os.sep).startswith(tuple(map(prefix_of, self.paths)))

    def condition(self, corpus_id: int, project: Project) -> ColumnElement[bool]:
        """`shows`, on the documents table."""
        if self.folder is None:
            return true()
        source = as_stored(documents.c.source)
        prefixes = [stored for path in self.paths for stored in project.prefixes(prefix_of(path))]
        # One test for each length of path, since SQLite limits how many terms an OR may have.
        inside = (
            func.substr(source + os.sep, 1, length).in_([one for one in prefixes if len(one) == length])
            for length in set(map(len, prefixes))
        )
        admitted = select(admissions.c.name).filter_by(corpus_id=corpus_id, folder=self.folder)
        return or_(*inside, func.coalesce(source, PUT_PREFIX + documents.c.doc_id).in_(admitted))


def focus_on(connection: Connection, corpus_id: int, folder: str) -> Focus:
    query = select(admissions.c.name).filter_by(corpus_id=corpus_id, folder=folder)
    names = frozenset(connection.scalars(query))
    return Focus(folder, (folder, *sorted(filter(os.path.isabs, names))), names)


def admit(connection: Connection, corpus_id: int, folder: str, names: Iterable[str]) -> None:
    """From now on, `folder`'s readers see these paths, URLs or uploads too."""
    upsert(
        connection, admissions, [{"corpus_id": corpus_id, "folder": folder, "name": name} for name in names]
    )
