"""Copies the examples that ship with the package: all of them, or one as a new agent."""

import os
from pathlib import Path

from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.model import Format
from sourcebook.agent.definition.problems import DefinitionError
from sourcebook.core.files.atomic_write import replace_file
from sourcebook.errors import InvalidArgumentError
from sourcebook.ingest.paths import PathLike, resolve
from sourcebook.settings import KNOWLEDGE_DIR

QUESTION = "How do I add a document?"
"""A question that the sample document answers."""
_PACKAGE = Path(__file__).parents[2]
_IS_WHEEL = (_PACKAGE / "manual").is_dir()
MANUAL = _PACKAGE / "manual" if _IS_WHEEL else _PACKAGE.parents[1] / "docs"
_EXAMPLES = (_PACKAGE if _IS_WHEEL else _PACKAGE.parents[1]) / "examples"
TEMPLATES = {"markdown": _EXAMPLES / "starter", "yaml": _EXAMPLES / "librarian"}
DOCS = {"markdown": "docs", "yaml": KNOWLEDGE_DIR}


def create(directory: PathLike, format: Format) -> list[str]:
    """Write a new agent and return the paths written. Nothing is written if any path already exists.

    The sample document is added only if the documents folder is empty.
    """
    root, template = resolve(directory), Folder.find(TEMPLATES[format])
    files = {
        path: template.read(path).replace(b"../handbook", DOCS[format].encode()) for path in template.files
    }
    if not any((root / DOCS[format]).glob("*")):
        files[f"{DOCS[format]}/welcome.md"] = (TEMPLATES["markdown"] / "docs" / "welcome.md").read_bytes()
    taken: list[Path | str] = [*_agent_files(root), *(path for path in files if _is_taken(root, path))]
    if taken:
        raise InvalidArgumentError(
            f"{root / taken[0]} is in the way, so nothing was written. Name a new folder."
        )
    for path, content in files.items():
        replace_file(root / path, content)
    return list(files)


def copy_examples(directory: PathLike) -> list[str]:
    """Write the examples that `directory` lacks, and return their paths."""
    root = resolve(directory)
    files = (file for file in _EXAMPLES.rglob("*") if file.is_file() and file.suffix != ".pyc")
    paths = sorted(file.relative_to(_EXAMPLES).as_posix() for file in files)
    missing = [path for path in paths if not _is_taken(root, path)]
    for path in missing:
        replace_file(root / path, (_EXAMPLES / path).read_bytes())
    return missing


def _agent_files(root: Path) -> list[Path]:
    """Return the files of an agent that is already in `root`, since two agents cannot share a folder."""
    try:
        folder = Folder.find(root)
    except DefinitionError:
        return []
    return [folder.root / path for path in folder.files]


def _is_taken(root: Path, path: str) -> bool:
    return os.path.lexists(root / path) or any(above.is_file() for above in (root / path).parents)
