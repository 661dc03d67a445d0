"""Normalises paths for the catalog and for messages."""

import os
from collections.abc import Iterable
from pathlib import Path

from sourcebook.backends.store.disk_names import as_on_disk
from sourcebook.errors import InvalidArgumentError

PathLike = str | os.PathLike[str]


def spellings(given: PathLike | Iterable[PathLike]) -> list[str]:
    """Return one or several paths, URLs or ids as a list of distinct strings."""
    targets = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return list(dict.fromkeys(map(_spelling, targets)))


def _spelling(target: object) -> str:
    if not isinstance(target, str | os.PathLike):
        raise InvalidArgumentError(f"Give a path or a string, not {type(target).__name__}.")
    return os.fsdecode(target)


def resolve(path: PathLike) -> Path:
    """Return the canonical form of a path, by which the catalog knows it."""
    written = os.fspath(path)
    if not written or "\0" in written:
        raise InvalidArgumentError(f"{written!r} is not a path. Name a file or folder.")
    real = os.path.realpath(os.path.expanduser(written))  # noqa: PTH111 (Path raises on `~nobody`)
    if printable(real) != real:
        raise InvalidArgumentError(f"The name {printable(real)} is not UTF-8. Rename it.")
    return as_on_disk(Path(real))


def printable(path: str) -> str:
    """Return a path that can be stored and shown, even when its bytes are not UTF-8."""
    return path.encode(errors="backslashreplace").decode()
