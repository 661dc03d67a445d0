"""A Git work tree: where its settings are, and which of its paths are tracked."""

import os
import unicodedata
from bisect import bisect_left
from functools import cached_property
from pathlib import Path

from sourcebook.backends.git.config import GitConfig, user_file
from sourcebook.backends.git.files import read_file
from sourcebook.backends.git.index import tracked_paths


def work_tree_around(folder: Path) -> Path | None:
    """Return the top of the innermost work tree that holds a folder."""
    return next((path for path in (folder, *folder.parents) if os.path.lexists(path / ".git")), None)


class Repository:
    """The repository whose work tree starts at `top`. It may be a linked work tree or a submodule."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._git_folder = _follow(top / ".git", b"gitdir: ") or top / ".git"
        common_folder = _follow(self._git_folder / "commondir") or self._git_folder
        self._config = GitConfig(self._git_folder, common_folder)
        self.ignores_case = self._config.is_on("core.ignorecase")
        self._composes = self._config.is_on("core.precomposeunicode")
        self.exclude_file = common_folder / "info" / "exclude"
        self.user_exclude_file = top / (self._config.path("core.excludesfile") or user_file("ignore"))

    @property
    def exists(self) -> bool:
        """False if `.git` is a stray file or folder, which Git passes over."""
        return (self._git_folder / "HEAD").is_file()

    def spelling(self, name: str) -> str:
        """Return a name from the file system as Git sees it. On macOS, Git composes accents."""
        return unicodedata.normalize("NFC", name) if self._composes else name

    def tracks(self, path: Path) -> bool:
        """Return whether the index holds this path, or any path below it."""
        wanted = self._fold(os.fsencode(self.spelling(path.relative_to(self.top).as_posix())))
        position = bisect_left(self._tracked, wanted)
        return position < len(self._tracked) and self._tracked[position].startswith(wanted)

    @cached_property
    def _tracked(self) -> list[bytes]:
        hash_bytes = 32 if self._config.get("extensions.objectformat") == "sha256" else 20
        return sorted(map(self._fold, tracked_paths(self._git_folder / "index", hash_bytes)))

    def _fold(self, path: bytes) -> bytes:
        """Return a path for comparison. The closing slash makes a folder a prefix of its contents only."""
        return (path.lower() if self.ignores_case else path) + b"/"


def _follow(pointer: Path, prefix: bytes = b"") -> Path | None:
    """Return the folder that a one-line file names."""
    line = read_file(pointer).rstrip(b"\r\n")
    if not line or not line.startswith(prefix) or b"\0" in line:
        return None
    return Path(os.path.realpath(pointer.parent / os.fsdecode(line.removeprefix(prefix))))
