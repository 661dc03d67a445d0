"""Distinguishes the folders that the vault made from the user's own, which it must never write to."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from sourcebook.core.files.atomic_write import DRAFT_NAMES
from sourcebook.errors import InvalidArgumentError
from sourcebook.vault.markdown.page_file import is_derived

MARKER_FILE = ".sourcebookignore"
MARKER_LINE = "# Derived from the documents, so never evidence."
"""The first line of the marker file, which is the first thing written to a new folder."""
FALLBACK_PREFIX = "sourcebook-"

_HEAD_CHARS = 200


def choose_folder(wanted: Path, followed: Callable[[], Collection[Path]]) -> Path:
    """Return `wanted`, or a fallback beside it if `wanted` is the user's. An existing fallback is kept.

    `followed` lists the folders that the user added, which are theirs even while empty or absent.
    """
    fallback = wanted.with_name(FALLBACK_PREFIX + wanted.name)
    if is_ours(fallback):
        return fallback
    for folder in (wanted, fallback):
        # In this order, a folder that another process is just making is seen as either empty or marked.
        if (_is_empty(folder) and folder not in followed()) or is_ours(folder):
            return folder
    raise InvalidArgumentError(
        f"Sourcebook did not make {wanted} or {fallback}, so it will not write there. "
        "Set SOURCEBOOK_VAULT_OUT to another place for the wiki."
    )


def is_ours(folder: Path) -> bool:
    """Return whether the vault made the folder, judging by its marker or by a compile's files."""
    return (
        _head(folder / MARKER_FILE).startswith(MARKER_LINE)
        or is_derived(_head(folder / "index.md"))
        or all(map(os.path.isdir, (folder / "analyses", folder / "locks")))
    )


def _is_empty(folder: Path) -> bool:
    try:
        return all(path.match(DRAFT_NAMES) for path in folder.iterdir())
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _head(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_HEAD_CHARS)
    return ""
