"""Lets several projects share a corpus: a folder's readers see that folder and what they added themselves."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, false, func, or_, select, true

from sourcebook.backends.store.database import upsert
from sourcebook.backends.store.limit import Extent
from sourcebook.backends.store.paths import Project, as_stored
from sourcebook.backends.store.rows import PUT_PREFIX, prefix_of
from sourcebook.backends.store.schema import admissions, documents, roots


class Viewpoint(NamedTuple):
    """The project folder from which a corpus is seen."""

    folder: str
    shared: bool = False
    """Whether all that lies in no followed folder is seen too, whoever added it."""


@dataclass(frozen=True, slots=True)
class Focus:
    """Shows what is at or under its `paths`, and its other `names`. Without a `viewpoint` it shows all."""

    viewpoint: Viewpoint | None = None
    paths: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()
    followed: tuple[str, ...] = ()
    """For a shared viewpoint, the followed folders."""
    extent: Extent | None = None
    """What a token's limit covers. Nothing else is shown, whatever the viewpoint."""

    def shows(self, source: str | None, doc_id: str = "") -> bool:
        name = source or PUT_PREFIX + doc_id
        if self.extent and not self.extent.shows(name):
            return False
        if self.viewpoint is None or name in self.names or _is_in(name, self.paths):
            return True
        return self.viewpoint.shared and not _is_in(name, self.followed)

    def condition(self, corpus_id: int, project: Project) -> ColumnElement[bool]:
        """Return what the viewpoint shows, as an SQL condition on the documents table."""
        if self.viewpoint is None:
            return true()
        name = func.coalesce(as_stored(documents.c.source), PUT_PREFIX + documents.c.doc_id)
        own = or_(_lies_in(name, self.paths, project), name.in_(_admitted(corpus_id, self.viewpoint)))
        return or_(own, ~_lies_in(name, self.followed, project)) if self.viewpoint.shared else own


def focus_on(connection: Connection, corpus_id: int, viewpoint: Viewpoint) -> Focus:
    names = frozenset(connection.scalars(_admitted(corpus_id, viewpoint)))
    folders = select(roots.c.path).filter_by(corpus_id=corpus_id, is_folder=True).order_by(roots.c.path)
    followed = tuple(connection.scalars(folders)) if viewpoint.shared else ()
    return Focus(viewpoint, (viewpoint.folder, *sorted(filter(os.path.isabs, names))), names, followed)


def admit(connection: Connection, corpus_id: int, folder: str, names: Iterable[str]) -> None:
    """Let the readers of `folder` see these paths, URLs or uploads from now on."""
    upsert(
        connection, admissions, [{"corpus_id": corpus_id, "folder": folder, "name": name} for name in names]
    )


def _admitted(corpus_id: int, viewpoint: Viewpoint) -> Select[str]:
    return select(admissions.c.name).filter_by(corpus_id=corpus_id, folder=viewpoint.folder)


def _is_in(name: str, paths: Iterable[str]) -> bool:
    return (name + os.sep).startswith(tuple(map(prefix_of, paths)))


def _lies_in(name: ColumnElement[str], paths: Iterable[str], project: Project) -> ColumnElement[bool]:
    """Make one test for each length of path, since SQLite limits how many terms an OR may have."""
    prefixes = [stored for path in paths for stored in project.prefixes(prefix_of(path))]
    tests = (
        func.substr(name + os.sep, 1, length).in_([prefix for prefix in prefixes if len(prefix) == length])
        for length in set(map(len, prefixes))
    )
    return or_(false(), *tests)
