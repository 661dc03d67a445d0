"""Lists the files in a folder that match a pattern."""

import os
from collections.abc import Callable
from pathlib import Path, PurePath

from sourcebook.errors import InvalidArgumentError, NotFoundError, TooLargeError

MAX_ENTRIES_SEEN = 200_000


def files_in(
    folder: Path, pattern: str, recursive: bool, allows: Callable[[Path], bool]
) -> list[tuple[str, str]]:
    """Return sorted relative paths with their sizes. A link is listed if `allows` accepts its target."""
    if not os.path.isdir(folder):  # noqa: PTH112 (Path raises on a name that is too long)
        raise NotFoundError(f"{folder} is not a folder. Check the path.")
    wanted = PurePath(pattern)
    if not wanted.parts or wanted.anchor or ".." in wanted.parts:
        raise InvalidArgumentError(
            f"The pattern must lie within the folder, like *.md, and not be {pattern!r}."
        )
    pattern += "/*" * (wanted.name == "**")  # On its own it would match only folders.
    found = []
    try:
        for seen, path in enumerate(folder.rglob(pattern) if recursive else folder.glob(pattern)):
            if seen > MAX_ENTRIES_SEEN:
                raise TooLargeError(f"Over {MAX_ENTRIES_SEEN:,} entries match. Narrow the folder or pattern.")
            if path.is_file() and allows(path.resolve()):
                found.append((path.relative_to(folder).as_posix(), size_text(path.stat().st_size)))
    except (ValueError, OSError) as error:
        raise InvalidArgumentError(f"Cannot list {pattern!r} in {folder}: {error}.") from error
    return sorted(found)


def size_text(size: int) -> str:
    if size < 2**10:
        return f"{size} B"
    return f"{size / 2**10:.1f} KB" if size < 2**20 else f"{size / 2**20:.1f} MB"
