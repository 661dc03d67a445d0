"""Keeps a store's files from other users of the machine, and out of Git."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sourcebook.backends.git.files import read_file
from sourcebook.backends.store.database import CATALOG_FILE, KEY_FILE
from sourcebook.settings import STORE_NAME

_HEADING = "# Written by Sourcebook: a store holds a copy of every document."
_OWN_FILES = (f"/{CATALOG_FILE}*", f"/{KEY_FILE}*")
_INDEX_FOLDERS = f"index/{'[0-9a-f]' * 24}"
_USUAL_ENTRIES = ("/index", "/runs", "/derived", "/.gitignore", "/.DS_Store")
"""What else a folder may hold and still be a store's alone."""


def make_private_folder(folder: Path) -> None:
    """Create a folder inside a store, closed to others and to Git. One that exists is left as it is."""
    for parent in reversed(folder.parents):  # With PostgreSQL, the store's own folder is made on first need.
        if not parent.exists():
            parent.mkdir(mode=0o700, exist_ok=True)
    try:
        folder.mkdir()
    except FileExistsError:
        return
    _protect_whole(folder)


def protect_store(folder: Path) -> None:
    """Set a store's permissions and ignore rules, as far as this process may write there.

    A folder that also holds the user's files keeps its permissions, and only the store's files are ignored.
    """
    with suppress(OSError):
        files = [file for pattern in _OWN_FILES for file in folder.glob(pattern.lstrip("/"))]
        others = [
            path for path in folder.iterdir() if path not in files and f"/{path.name}" not in _USUAL_ENTRIES
        ]
        closed = _closed_bits(folder)
        for file in files:
            _restrict(file, closed)
        if folder.name != STORE_NAME and (others or Path.cwd().is_relative_to(folder.resolve())):
            for index in folder.glob(_INDEX_FOLDERS):
                _protect_whole(index)
            if not _exclude_from_repository(folder, _OWN_FILES):
                _write_ignore_file(folder, _OWN_FILES)
            return
        _restrict(folder, closed)
        # The user may yet put files in a folder of their own choosing, and those must not be hidden.
        patterns = ["*"] if folder.name == STORE_NAME else [*_OWN_FILES, *_USUAL_ENTRIES]
        if not _write_ignore_file(folder, patterns):
            _exclude_from_repository(folder, [*_OWN_FILES, *_USUAL_ENTRIES])


def _closed_bits(folder: Path) -> int:
    """Return the permission bits to clear. A setgid folder is shared, so its group keeps access."""
    return stat.S_IRWXO if folder.stat().st_mode & stat.S_ISGID else stat.S_IRWXO | stat.S_IRWXG


def _protect_whole(folder: Path) -> None:
    _restrict(folder, _closed_bits(folder))
    _write_ignore_file(folder, ["*"])


def _restrict(path: Path, closed: int) -> None:
    # A read-only disk or another's file refuses. A link's target is not ours, and Windows has no such bits.
    with suppress(OSError):
        mode = path.lstat().st_mode
        if os.name == "posix" and mode & closed and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(mode) & ~closed)


def _write_ignore_file(folder: Path, patterns: Iterable[str]) -> bool:
    """Whether the folder's `.gitignore` is now ours. One that the user wrote is kept as it is."""
    file, content = folder / ".gitignore", "\n".join([_HEADING, *patterns, ""]).encode()
    with suppress(OSError):
        # A kill or a full disk may have left it empty.
        if not os.path.lexists(file) or not file.lstat().st_size:
            file.write_bytes(content)
        return read_file(file).startswith(content)
    return False


def _exclude_from_repository(folder: Path, patterns: Iterable[str]) -> bool:
    """Add to `.git/info/exclude`, which changes none of the user's files. False outside a repository."""
    from sourcebook.backends.git.patterns import escape
    from sourcebook.backends.git.repository import Repository, work_tree_around

    top = work_tree_around(folder.resolve())
    if top is None or not (repository := Repository(top)).exists:
        return False
    prefix = b"".join(b"/" + escape(os.fsencode(name)) for name in folder.resolve().relative_to(top).parts)
    lines = b"".join(prefix + pattern.encode() + b"\n" for pattern in patterns)
    exclude = repository.exclude_file
    if lines not in read_file(exclude) and not exclude.is_symlink():
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write(f"\n{_HEADING}\n".encode() + lines)
    return True
