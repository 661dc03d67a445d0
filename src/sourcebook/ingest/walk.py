"""Lists a folder: the files to read, and a reason for each one that is not."""

import errno
import os
import stat
import sys
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sourcebook.backends.store.database import CATALOG_FILE, KEY_FILE
from sourcebook.backends.store.rows import prefix_of
from sourcebook.errors import UnsupportedFormatError
from sourcebook.ingest.file_bytes import format_of_file
from sourcebook.ingest.ignore_rules import GIT_IGNORE, Rules, rules_above
from sourcebook.ingest.paths import printable
from sourcebook.readers.file_names import is_hidden_or_a_tools, is_temporary
from sourcebook.records import Problem
from sourcebook.settings import FILE_NAME

UNREADABLE = "unreadable"
MAX_LISTED = 100
"""A skipped folder with more files than this is reported as one entry."""

_WINDOWS_PATH_LIMIT = 256
"""Of its 260 characters, listing a folder takes the last few."""


@dataclass(slots=True)
class FolderListing:
    files: dict[str, tuple[str, os.stat_result]] = field(default_factory=dict)
    """Format and status by path."""
    skipped: list[Problem] = field(default_factory=list)
    failed: list[Problem] = field(default_factory=list)
    """Files and folders that could not be looked at: what they held is unknown, not gone."""


def walk(root: str, outer: str | None, leave: Container[str], store: str) -> FolderListing:
    """List a resolved folder, apart from the paths to `leave`. `outer` is a followed folder around it.

    Stores are known by their catalog file. One on PostgreSQL has none, so the open `store` is named.
    """
    listing = FolderListing()
    folders: list[tuple[str, Rules | None]] = [(root, None)]
    while folders:
        folder, rules = folders.pop()
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
            rules = (rules or rules_above(root, outer)).within(folder, entries)
        except OSError as error:
            listing.failed.append(_unreadable(folder, error))
            continue
        for _, entry in sorted(entries.items()):
            if entry.path in leave:
                continue
            if entry.path == store or _is_ours(entry, in_store=folder == store or CATALOG_FILE in entries):
                listing.skipped.append(
                    Problem(printable(entry.path), "Sourcebook never reads its own files.")
                )
            elif _classify(entry, root, rules, listing):
                folders.append((entry.path, rules))
    return listing


def is_store_part(name: str) -> bool:
    """Return whether an entry of a store's folder is the store's own, and not a file of the user's."""
    return name in ("index", KEY_FILE) or name.startswith(CATALOG_FILE)


def _is_ours(entry: os.DirEntry[str], *, in_store: bool) -> bool:
    if entry.name == FILE_NAME or (in_store and (is_store_part(entry.name) or entry.name == GIT_IGNORE)):
        return True
    return entry.is_dir(follow_symlinks=False) and os.path.lexists(prefix_of(entry.path) + CATALOG_FILE)


def _classify(entry: os.DirEntry[str], root: str, rules: Rules, listing: FolderListing) -> bool:
    """Put an entry in the right list. Return true for a folder that is still to be walked."""
    shown = entry.path if entry.path.isascii() else printable(entry.path)
    try:
        if reason := _skip_reason(entry, root, rules):
            listing.skipped += (Problem(printable(path), reason) for path in _contents(entry))
        elif entry.is_dir():
            return True
        elif (kind := format_of_file(entry.path, is_chosen=False)) and shown == entry.path:
            # On Windows the entry's own status has no device, and may be out of date.
            listing.files[entry.path] = kind, os.stat(entry.path)  # noqa: PTH116
        else:
            listing.failed.append(Problem(shown, "Its path is not UTF-8. Rename it.", UNREADABLE))
    except UnsupportedFormatError as error:
        listing.skipped.append(Problem(shown, printable(str(error)), error.code))
    except OSError as error:
        if not (isinstance(error, FileNotFoundError) and _was_deleted(entry)):
            listing.failed.append(_unreadable(entry.path, error))
    return False


def _was_deleted(entry: os.DirEntry[str]) -> bool:
    """Return whether its folder no longer lists it. Windows also reports a long path as not found."""
    try:
        return entry.name not in (path.name for path in Path(entry.path).parent.iterdir())
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _skip_reason(entry: os.DirEntry[str], root: str, rules: Rules) -> str | None:
    if _is_link(entry) and (reason := _link_reason(entry, root)):
        return reason
    name, is_folder = entry.name, entry.is_dir()
    if not is_folder and is_temporary(name):
        return "It is a lock or temporary file."
    if is_hidden_or_a_tools(name) or _is_hidden_on_windows(entry):
        return "It is hidden, or belongs to a tool. Add it by name to read it."
    if not is_folder and not entry.is_file():
        return "It is not a regular file."
    rule_file = rules.ignored_by(entry.path, is_folder=is_folder)
    return rule_file and f"It is ignored by {printable(rule_file)}."


def _is_link(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        return tag in (stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT)  # Or a junction.
    return entry.is_symlink()


def _is_hidden_on_windows(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        return bool(entry.stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN)
    return False


def _link_reason(entry: os.DirEntry[str], root: str) -> str | None:
    target = Path(os.path.realpath(entry.path))
    if not target.is_relative_to(root):
        return "It is a link that leads outside the folder. Add its target by name to read it."
    if not target.exists():
        return "It is a broken link."
    return "It is a link to another part of this folder." if entry.is_dir() else None


def _contents(entry: os.DirEntry[str]) -> list[str]:
    if _is_link(entry) or not entry.is_dir() or entry.name == ".git":
        return [entry.path]
    files = list(islice(_files_under(entry.path), MAX_LISTED + 1))
    return sorted(files) if len(files) <= MAX_LISTED else [entry.path]


def _files_under(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        yield from (f"{parent}{os.sep}{name}" for name in names)


def _unreadable(path: str, error: OSError) -> Problem:
    culprit = str(error.filename or path)
    if error.errno in (errno.ENOENT, errno.ENAMETOOLONG) and len(culprit) >= _WINDOWS_PATH_LIMIT:
        reason = "Its path is too long for this system. Shorten it or, on Windows, enable long paths."
    else:
        advice = "Check its permissions." if isinstance(error, PermissionError) else "Check that file."
        reason = f"Cannot read {'it' if culprit == path else printable(culprit)}: {error.strerror}. {advice}"
    return Problem(printable(path), reason, UNREADABLE)
