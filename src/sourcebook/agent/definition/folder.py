"""Finds an agent's folder, detects its format and reads the files that define it."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sourcebook.agent.definition.model import DefinitionProblem, Format
from sourcebook.agent.definition.problems import DefinitionError, problem
from sourcebook.errors import ReadError
from sourcebook.ingest.paths import PathLike, printable, resolve
from sourcebook.readers.base import ReadOptions, decode

MAX_FILE_BYTES = 256 * 1024
MAX_FILES = 1000

_NAME = r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*"
_YAML_FILE = rf"(?:{_NAME}/)*{_NAME}\.ya?ml"
_PATHS = {
    "yaml": {
        "workspace": r"workspace\.ya?ml",
        "archetype": f"archetypes/{_YAML_FILE}",
        "skill": f"skills/{_YAML_FILE}",
        "topology": f"topologies/{_YAML_FILE}",
    },
    "markdown": {
        "soul": r"soul\.md",
        "agents": r"agents\.md",
        "markdown-skill": rf"skills/{_NAME}/skill\.md",
    },
}
_SUBFOLDERS = ("agent", "archetypes", "skills", "topologies", "triggers")
_LOOKALIKE = re.compile(
    rf"(?:agent/)?(?:soul\.md.*|skills/(?!readme)(?:{_NAME}\.(?:md|ya?ml)|.*/skill\.md.*)|triggers/{_YAML_FILE})"
    r"|agent/agents\.md.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Folder:
    """An agent's folder. Paths are relative to `root` and start with `prefix`.

    `edits` holds unsaved content, which is read in place of the file on disk. `removed` is left out.
    """

    root: Path
    format: Format
    prefix: str = ""
    edits: Mapping[str, bytes] = field(default_factory=dict)
    removed: str | None = None

    @classmethod
    def find(cls, directory: PathLike) -> "Folder":
        root = resolve(directory)
        if not is_folder(root):
            raise DefinitionError([problem("workspace.not-found", "It is not a folder.", str(root))])
        workspace = cls(root, "yaml")
        if workspace.of_kind("workspace"):
            return workspace
        beside_docs = root.name == "agent" and not (root / "docs").is_dir()
        for folder in (
            *(cls(root, "markdown", f"{inner.name}/") for inner in sorted(root.glob("[Aa]gent"))),
            cls(root.parent, "markdown", "agent/") if beside_docs else cls(root, "markdown"),
        ):
            if folder.files:
                return folder
        message = "There is no workspace.yaml here, and no SOUL.md, AGENTS.md or SKILL.md."
        raise DefinitionError([problem("workspace.missing-workspace-yaml", message, str(root))])

    def kind_of(self, path: str) -> str | None:
        """Return the kind of file at `path`, or None if it is not part of a definition."""
        for kind, pattern in _PATHS[self.format].items():
            if re.fullmatch(f"{self.prefix}(?i:{pattern})", path):
                return kind
        return None

    @cached_property
    def files(self) -> dict[str, str]:
        """The kind of each file by path, ordered by kind and then by name."""
        files = {
            path: kind for kind in _PATHS[self.format] for path in self._kinds if self._kinds[path] == kind
        }
        if len(files) > MAX_FILES:
            message = f"It has {len(files):,} files; the limit is {MAX_FILES:,}."
            raise DefinitionError([problem("workspace.too-large", message, str(self.root))])
        return files

    @cached_property
    def version(self) -> str:
        """A digest of the files' names and contents."""
        contents = [(path, self.read(path)) for path in self.files]
        return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]

    @property
    def ignored(self) -> list[str]:
        """The files that are not read, although their author probably meant them to be."""
        return [path for path, kind in self._kinds.items() if not kind and _LOOKALIKE.fullmatch(path)]

    def of_kind(self, kind: str) -> list[str]:
        return [path for path in self.files if self.files[path] == kind]

    def single(self, kind: str, problems: list[DefinitionProblem]) -> str | None:
        """Return the only file of a kind, and report any further ones as duplicates."""
        first, *others = self.of_kind(kind) or [""]
        problems += (problem("workspace.duplicate-file", f"{first} is here too.", path) for path in others)
        return first or None

    def read(self, path: str) -> bytes:
        file = self.root / path
        # Edits are keyed by real path, so that they also show through symbolic links.
        edits = {str(self.root / name): data for name, data in self.edits.items()}
        try:
            if edits and (real := os.path.realpath(file)) in edits:
                data = edits[real]
            elif file.is_file():
                with file.open("rb") as opened:
                    data = opened.read(MAX_FILE_BYTES + 1)
            else:
                raise _unreadable(path, "It is not a regular file.")
        except OSError as error:
            raise _unreadable(path, f"It cannot be read: {error.strerror}.") from error
        if len(data) > MAX_FILE_BYTES:
            message = f"It is over the limit of {MAX_FILE_BYTES // 1024} KB."
            raise DefinitionError([problem("workspace.too-large", message, path)])
        return data

    def text(self, path: str) -> str:
        try:
            return decode(self.read(path), ReadOptions())
        except ReadError as error:
            raise _unreadable(path, "It is not text.") from error

    @cached_property
    def _kinds(self) -> dict[str, str | None]:
        tops = list((self.root / self.prefix).glob("*"))
        inside = (path for top in tops if top.name.lower() in _SUBFOLDERS for path in _paths_below(top))
        paths = {*(path.relative_to(self.root).as_posix() for path in (*tops, *inside)), *self.edits}
        return {path: self.kind_of(path) for path in sorted(paths) if path != self.removed}


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path raises on an overlong name)


def _paths_below(folder: Path) -> set[Path]:
    # `rglob` does not enter linked folders, and a shared skill is often one.
    return {*folder.rglob("*"), *folder.glob("*/*")}


def _unreadable(path: str, message: str) -> DefinitionError:
    return DefinitionError([problem("workspace.unreadable", message, printable(path))])
