"""The spelling under which a file system lists a path."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path


def as_on_disk(path: Path) -> Path:
    """Return an absolute path in the letter case and Unicode form that its file system lists it in.

    macOS finds `docs` under `Docs` too, and that must not make two folders of one.
    """
    found = Path(path.anchor)
    for name in path.parts[1:]:
        found /= _listed_name(found, name)
    return found


def _listed_name(folder: Path, name: str) -> str:
    variants = {name.swapcase(), unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)}
    # Listing a folder is slow, and is needed only where a second spelling finds the entry.
    if any(os.path.lexists(folder / variant) for variant in variants - {name}):
        with suppress(OSError):
            alike = [entry.name for entry in folder.iterdir() if _folded(entry.name) == _folded(name)]
            if alike and name not in alike and os.path.lexists(folder / name):
                return alike[0]
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
