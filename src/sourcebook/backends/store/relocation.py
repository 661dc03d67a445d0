"""Works out, when a store is opened, which project it lies in and whether its files came along."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import product
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, func, literal, select, update

from sourcebook.backends.store.database import CATALOG_FILE, Database, upsert
from sourcebook.backends.store.disk_names import as_on_disk
from sourcebook.backends.store.paths import PROJECT, Project, StoredPath, as_stored
from sourcebook.backends.store.rows import prefix_of
from sourcebook.backends.store.schema import metadata, properties, roots, sources
from sourcebook.backends.store.sources import file_hash
from sourcebook.backends.store.view import AnyRow
from sourcebook.errors import StoreError
from sourcebook.settings import FILE_NAME, STORE_NAME

_FILES_SAMPLED = 100
_PATH_COLUMNS = [c for table in metadata.sorted_tables for c in table.c if isinstance(c.type, StoredPath)]


def locate_project(database: Database) -> Project:
    """Return the folder that the store's relative paths refer to.

    A move is recorded, if the store is writable.
    """
    if database.is_shared:  # Its hosts have no project in common.
        return Project()
    here = database.folder.parent
    with database.read() as connection:
        recorded = _recorded(connection)
        if recorded == here:
            return Project(str(here))
        left_behind = recorded if recorded and _moved_alone(connection, database, recorded, here) else None
    try:
        with database.write() as connection:
            if _recorded(connection) != recorded:  # Another process got there first.
                return Project(str(here))
            if recorded is None:
                adopt_files(connection, database)
            else:
                _move(connection, PROJECT, str(left_behind or PROJECT))
                _move_with_repository(connection, recorded, here)
                _replace_folder(connection, str(here), PROJECT)
            upsert(connection, properties, [{"key": "project", "value": str(here)}])
    except StoreError:
        # A read-only copy is read through its own project all the same.
        return Project(str(left_behind or here) if recorded else None)
    return Project(str(here))


def adopt_files(connection: Connection, database: Database, *, imported: bool = False) -> None:
    """Point absolute paths, of an older format or an archive, at this project's copy of their files."""
    if database.is_shared:
        return
    here = database.folder.parent
    for path in _absolute_roots(connection):
        if (listed := as_on_disk(path)) != path:
            _replace_folder(connection, str(path), str(listed))
    around = {folder for path in _absolute_roots(connection) for folder in (path, *path.parents)}
    innermost_first = sorted(around, key=lambda folder: len(folder.parts), reverse=True)
    for new, former in product(dict.fromkeys([_repository_around(here), here]), innermost_first):
        if former != new and _was_project(connection, database, former, new, imported=imported):
            _move(connection, str(former), str(new))
            break
    _replace_folder(connection, str(here), PROJECT)


def _repository_around(folder: Path) -> Path:
    """Return the nearest folder with a settings file or a Git repository, else the folder itself."""
    marks = (FILE_NAME, ".git")
    return next((one for one in (folder, *folder.parents) if _count_present(one, marks)), folder)


def _move_with_repository(connection: Connection, former: Path, here: Path) -> None:
    """If the store is in a subfolder of a repository that moved, follow the repository's other files too."""
    top = _repository_around(here)
    depth = len(here.parts) - len(top.parts)
    if depth and former.parts[-depth:] == here.parts[-depth:]:
        former_top = former.parents[depth - 1]
        names = [row.name for row in _files_in(connection, str(former_top))]
        if _came_along(names, former_top, top):
            _move(connection, str(former_top), str(top))


def _recorded(connection: Connection) -> Path | None:
    folder = connection.scalar(select(properties.c.value).where(properties.c.key == "project"))
    return Path(folder) if folder else None


def _came_along(names: Sequence[str], former: Path, here: Path) -> bool:
    return 2 * _count_present(here, names) > _count_present(former, names)


def _moved_alone(connection: Connection, database: Database, former: Path, here: Path) -> bool:
    """Return whether the store left its files behind, as a backup of only the store does."""
    names = [row.name for row in _files_in(connection, PROJECT)]
    if _came_along(names, former, here):
        return False
    # A copy of a project may be on a branch without the files, and must not read the original's.
    in_a_copy = not _count_present(former, names) or os.path.lexists(former / STORE_NAME / CATALOG_FILE)
    return not (database.folder.name == STORE_NAME and in_a_copy)


def _was_project(
    connection: Connection, database: Database, former: Path, here: Path, *, imported: bool
) -> bool:
    """Return whether `former` was this project's folder. Equal file names alone prove little."""
    files = _files_in(connection, str(former))
    names = [row.name for row in files]
    if _count_present(here, names) == 0:
        return False
    if _has_identity(former / database.folder.relative_to(here) / CATALOG_FILE, database.identity):
        return True
    # Files that are still in place give way only to the copy that an archive is imported beside.
    may_give_way = imported and not former.is_relative_to(here) and _came_along(names, former, here)
    if _count_present(former, names) and not may_give_way:
        return False
    if not os.path.lexists(former) and any(os.sep in name and os.path.lexists(here / name) for name in names):
        return True
    return any(_has_hash(here / row.name, row.content_hash) for row in files)


def _absolute_roots(connection: Connection) -> list[Path]:
    paths = map(Path, connection.scalars(select(as_stored(roots.c.path)).distinct()))
    return [path for path in paths if path.is_absolute()]


def _files_in(connection: Connection, folder: str) -> Sequence[AnyRow]:
    """Return some of the followed files in a folder, each with its `name` there and its `content_hash`."""
    query = select(_name_in(sources.c.source, folder).label("name"), sources.c.content_hash)
    inside = query.where(_is_inside(sources.c.source, folder), sources.c.root.is_not(None))
    return connection.execute(inside.order_by(sources.c.content_hash).limit(_FILES_SAMPLED)).all()


def _count_present(folder: Path, names: Sequence[str]) -> int:
    return sum(os.path.lexists(folder / name) for name in names)


def _has_hash(file: Path, content_hash: str | None) -> bool:
    with suppress(OSError):
        return file.is_file() and file_hash(file) == content_hash
    return False


def _has_identity(catalog: Path, identity: str) -> bool:
    """Return whether this catalog and the open one are copies of each other."""
    # An ordinary reader would leave a log beside a catalog that has none.
    uri = f"{catalog.as_uri()}?mode=ro&immutable={int(not os.path.lexists(f'{catalog}-wal'))}"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as other:
        return (identity,) in other.execute("SELECT value FROM properties WHERE key = 'identity'")
    return False


def _move(connection: Connection, old: str, new: str) -> None:
    """Point the sources at another folder, and forget their recorded times and inodes."""
    inside = _is_inside(sources.c.source, old)
    connection.execute(update(sources).where(inside).values(stamp=None, device=None))
    if new != old:
        _replace_folder(connection, old, new)


def _is_inside(column: ColumnElement[str], folder: str) -> ColumnElement[bool]:
    return func.substr(as_stored(column), 1, len(prefix_of(folder))) == prefix_of(folder)


def _name_in(column: ColumnElement[str], folder: str) -> ColumnElement[str]:
    return func.substr(as_stored(column), len(prefix_of(folder)) + 1)


def _replace_folder(connection: Connection, old: str, new: str) -> None:
    """Replace one folder by another in every stored path. A row stays if its new path is known already."""
    for column in _PATH_COLUMNS:
        change = update(column.table).prefix_with("OR IGNORE")
        connection.execute(change.where(as_stored(column) == old).values({column: literal(new)}))
        renamed = literal(prefix_of(new)) + _name_in(column, old)
        connection.execute(change.where(_is_inside(column, old)).values({column: renamed}))
