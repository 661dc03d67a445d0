"""Works out, when a store is opened, which project it lies in and whether its files came along."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection, func, literal, select, update

from sourcebook.errors import StoreError
from sourcebook.settings import FILE_NAME, STORE_NAME
from sourcebook.store.database import CATALOG_FILE, Database, upsert
from sourcebook.store.paths import PROJECT, Project, StoredPath, as_on_disk, as_stored
from sourcebook.store.rows import prefix_of
from sourcebook.store.schema import metadata, properties, roots, sources
from sourcebook.store.sources import file_hash
from sourcebook.store.view import AnyRow

_FILES_SAMPLED = 100
_PATH_COLUMNS = [c for table in metadata.sorted_tables for c in table.c if isinstance(c.type, StoredPath)]


def locate_project(database: Database) -> Project:
    """The folder that the store's relative paths refer to. A move is recorded, if the store is writable."""
    if database.is_shared:  # Its hosts have no project in common.
        return Project()
    here = _folder_around(database.folder)
    with database.read() as connection:
        recorded = _recorded(connection)
        if recorded == here:
            return Project(str(here))
        left_behind = recorded if recorded and _moved_alone(connection, database, recorded, here) else None
    try:
        with database.write() as connection:
            if _recorded(connection) == recorded:  # Else another process got there first.
                if recorded is None:
                    adopt_files(connection, database)
                elif left_behind:
                    _respell(connection, PROJECT, str(left_behind))
                _settle_in(connection, here, has_moved=recorded is not None and not left_behind)
    except StoreError:
        # A read-only copy is read through its own project all the same.
        return Project(str(left_behind or here) if recorded else None)
    return Project(str(here))


def adopt_files(connection: Connection, database: Database, *, imported: bool = False) -> None:
    """Point absolute paths, of an older format or an archive, at this project's copy of their files."""
    if database.is_shared:
        return
    here = _folder_around(database.folder)
    for path in _absolute_roots(connection):
        listed = str(as_on_disk(path))
        if listed != str(path):
            _respell(connection, str(path), listed)
    candidates = {folder for path in _absolute_roots(connection) for folder in (path, *path.parents)}
    for former in sorted(candidates - {here}, key=lambda folder: len(folder.parts), reverse=True):
        if _was_project(connection, database, former, here, imported=imported):
            _respell(connection, str(former), PROJECT)
            _settle_in(connection, here, has_moved=True)
            return


def _folder_around(store: Path) -> Path:
    """A store's project is its parent, unless the store was put deeper inside one under another name."""
    folders = () if store.name == STORE_NAME else store.parents
    tops = (one for one in folders if os.path.lexists(one / FILE_NAME) or os.path.lexists(one / ".git"))
    return next(tops, store.parent)


def _recorded(connection: Connection) -> Path | None:
    folder = connection.scalar(select(properties.c.value).where(properties.c.key == "project"))
    return Path(folder) if folder else None


def _settle_in(connection: Connection, here: Path, *, has_moved: bool) -> None:
    if has_moved:  # Times and inodes were those of the other files.
        inside = as_stored(sources.c.source).startswith(PROJECT)
        connection.execute(update(sources).where(inside).values(stamp=None, device=None))
    _respell(connection, str(here), PROJECT)
    upsert(connection, properties, [{"key": "project", "value": str(here)}])


def _moved_alone(connection: Connection, database: Database, former: Path, here: Path) -> bool:
    """Whether the store left its files behind, as a backup of only the store does."""
    names = [row.name for row in _files_in(connection, PROJECT)]
    if 2 * _count_present(here, names) > (left := _count_present(former, names)):
        return False
    # A copy of a project may be on a branch without the files, and must not read the original's.
    in_a_copy = not left or os.path.lexists(former / STORE_NAME / CATALOG_FILE)
    return not (database.folder.name == STORE_NAME and in_a_copy)


def _was_project(
    connection: Connection, database: Database, former: Path, here: Path, *, imported: bool
) -> bool:
    """Names alone prove little, since a store may follow another project that has a `docs` folder too."""
    files = _files_in(connection, str(former))
    names = [row.name for row in files]
    if _count_present(here, names) == 0:
        return False
    if _has_identity(former / database.folder.relative_to(here) / CATALOG_FILE, database.identity):
        return True
    if not imported and _count_present(former, names):
        return False
    if not os.path.lexists(former) and any(os.sep in name and os.path.lexists(here / name) for name in names):
        return True
    return any(_has_hash(here / row.name, row.content_hash) for row in files)


def _absolute_roots(connection: Connection) -> list[Path]:
    paths = map(Path, connection.scalars(select(as_stored(roots.c.path)).distinct()))
    return [path for path in paths if path.is_absolute()]


def _files_in(connection: Connection, folder: str) -> Sequence[AnyRow]:
    """Some of the followed files in a folder, each with its `name` there and its `content_hash`."""
    prefix, path = prefix_of(folder), as_stored(sources.c.source)
    query = select(func.substr(path, len(prefix) + 1).label("name"), sources.c.content_hash)
    inside = query.where(func.substr(path, 1, len(prefix)) == prefix, sources.c.root.is_not(None))
    return connection.execute(inside.order_by(sources.c.content_hash).limit(_FILES_SAMPLED)).all()


def _count_present(folder: Path, names: list[str]) -> int:
    return sum(os.path.lexists(folder / name) for name in names)


def _has_hash(file: Path, content_hash: str | None) -> bool:
    with suppress(OSError):
        return file.is_file() and file_hash(file) == content_hash
    return False


def _has_identity(catalog: Path, identity: str) -> bool:
    """Whether this catalog and the open one are copies of each other."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{catalog.as_uri()}?mode=ro", uri=True)) as other:
        return (identity,) in other.execute("SELECT value FROM properties WHERE key = 'identity'")
    return False


def _respell(connection: Connection, old: str, new: str) -> None:
    """Replace one folder by another in every stored path. A row stays if its new path is known already."""
    prefix = prefix_of(old)
    for column in _PATH_COLUMNS:
        path, change = as_stored(column), update(column.table).prefix_with("OR IGNORE")
        connection.execute(change.where(path == old).values({column: literal(new)}))
        inside = literal(prefix_of(new)) + func.substr(path, len(prefix) + 1)
        connection.execute(change.where(func.substr(path, 1, len(prefix)) == prefix).values({column: inside}))
