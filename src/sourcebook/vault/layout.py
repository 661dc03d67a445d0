"""The `Vault`: where its files are, and the methods through which they are all read and written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout
from pydantic import Field

from sourcebook.backends.store.derived_files import LOCK_SECONDS
from sourcebook.core.book import Sourcebook
from sourcebook.core.files.atomic_write import DRAFT_NAMES, replace_file
from sourcebook.errors import InvalidArgumentError, OutsideRootsError, StoreError, TooLargeError, os_errors_as
from sourcebook.ingest.paths import PathLike, resolve
from sourcebook.ingest.vault_config import read_config
from sourcebook.settings import VAULT_CONFIG_FILE
from sourcebook.text.controls import escape_controls
from sourcebook.text.hashes import hash_of
from sourcebook.vault.names import source_id_of
from sourcebook.vault.ownership import MARKER_FILE, MARKER_LINE, choose_folder
from sourcebook.vault.records import VaultRecord

SCHEMA_FILE = "swarmvault.schema.md"
LOG = "log.md"
COMPILED = ("sources/", "code/", "concepts/", "entities/", "graph/", "index.md")
"""The paths under `wiki/` that a compile writes."""
MAX_FILE_BYTES = 1024**3

# The rules name each generated path, since the user may add documents of their own to the wiki.
_WIKI_RULES = (
    MARKER_LINE,
    *("/index.md", "/log.md", "/sources/", "/code/", "/concepts/", "/entities/", "/candidates/"),
    *("/outputs/", "/graph/", "/context/", "/memory/"),
)
_LOCAL_STATE = ("/analyses/", "/approvals/", "/retrieval/", "/sessions/", "/locks/")
_STATE_RULES = (MARKER_LINE, "/graph.json", "/rejections.txt", "/context-packs/", "/memory/", *_LOCAL_STATE)
_GIT_RULES = ("# Caches and logs, which hold the text of the documents.", *_LOCAL_STATE)

DirEntry = os.DirEntry[str]


class FolderNames(VaultRecord):
    raw_dir: str = "raw"
    wiki_dir: str = "wiki"
    state_dir: str = "state"
    agent_dir: str = "agent"
    inbox_dir: str = "inbox"


class Redaction(VaultRecord):
    enabled: bool = True


class VaultConfig(VaultRecord):
    """The keys of the optional config file that Sourcebook reads. Other keys are ignored."""

    workspace: FolderNames = Field(default_factory=FolderNames)
    redaction: Redaction = Field(default_factory=Redaction)


class Vault:
    """The folders that hold the wiki, the graph, packs, tasks and saved answers of a knowledge base.

    Creating a `Vault` writes nothing, and it never takes over a folder that the user made. Threads may share
    it, and processes may share its files.

    Args:
        book: The knowledge base whose documents are compiled.
        root: The folder that holds `wiki/` and `state/`. The default is the `root` setting, or else the
            working directory.
    """

    _hashes: ClassVar[tuple[object, dict[str, str]]] = (None, {})
    """The cache of `source_hashes`. It is on the class because a server makes a `Vault` for each call."""

    def __init__(self, book: Sourcebook, root: PathLike | None = None) -> None:
        self.book = book
        self.root = resolve(root or book.settings.root or Path.cwd())
        self.out = resolve(self.root / (book.settings.vault_out or "."))
        """The parent of the generated folders. Stored paths are relative to it."""
        self.config_path, self.schema_path = self.root / VAULT_CONFIG_FILE, self.root / SCHEMA_FILE
        is_configured = self.config_path.is_file()
        self.config = read_config(self.config_path, VaultConfig) if is_configured else VaultConfig()
        self.wiki = self._folder(self.config.workspace.wiki_dir)
        self.state = self._folder(self.config.workspace.state_dir)
        self.graph_path = self.state / "graph.json"

    def source_hashes(self) -> dict[str, str]:
        """Return each stored document's semantic hash by source id. Callers must not alter the result."""
        mark = (self.book.path, self.book.inventory.change_mark())
        known = Vault._hashes
        if known[0] != mark:
            versions = self.book.inventory.versions()
            known = Vault._hashes = mark, {source_id_of(v.entry.doc_id or ""): v.text_hash for v in versions}
        return known[1]

    def schema_text(self) -> str | None:
        return None if self.schema_path.is_symlink() else text_of(self.schema_path)

    def schema_hash(self) -> str:
        return hash_of(text) if (text := self.schema_text()) else ""

    def page_files(self) -> dict[str, DirEntry]:
        return {name: path for name, path in self.files(self.wiki, ".md").items() if name != LOG}

    def read(self, folder: Path, name: str) -> str | None:
        """Return the text of a file under `folder`, or None if it is missing or leads outside it."""
        path = self.locate(folder, name)
        if path is None or not os.path.isfile(path):  # noqa: PTH113 (Path raises on an overlong name)
            return None
        return text_of(path)

    def locate(self, folder: Path, name: str) -> Path | None:
        """Return the real path of `name` under `folder`, or None if it is outside the folder or the vault."""
        # On Windows, merely resolving a name on another drive or host would connect to it.
        if not name.isprintable() or (folder / name).drive != folder.drive:
            return None
        real, base = os.path.realpath(folder / name), os.path.realpath(folder)
        inside = real.startswith(base + os.sep) and self._contains(base)
        return Path(real) if inside else None

    def files(self, folder: Path, ending: str) -> dict[str, DirEntry]:
        """Return the files under `folder` at any depth, by name. Hidden files and links are skipped."""
        found: dict[str, DirEntry] = {}
        todo = [(folder, "")] if folder.is_dir() else []
        for parent, prefix in todo:
            # A junction on Windows looks like a plain folder.
            if not self._contains(os.path.realpath(parent)):
                continue
            with _reading(parent), os.scandir(parent) as entries:
                for entry in entries:
                    if entry.name.startswith(".") or not entry.name.isprintable():
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        todo.append((parent / entry.name, f"{prefix}{entry.name}/"))
                    elif entry.name.endswith(ending) and entry.is_file(follow_symlinks=False):
                        found[prefix + entry.name] = entry
        return dict(sorted(found.items()))

    def write(self, path: Path, text: str, *, durable: bool = True) -> None:
        """Replace a file atomically.

        A file that can be regenerated need not be `durable` against power loss.
        """
        self._check_inside(path)
        replace_file(path, escape_controls(text).encode(), durable=durable)

    def delete(self, path: Path | DirEntry) -> None:
        self._check_inside(Path(path))
        with os_errors_as(
            StoreError,
            f"delete {os.fspath(path)}",
            "Close any program that has it open, and check its permissions.",
        ):
            Path(path).unlink(missing_ok=True)

    def delete_drafts(self, folder: Path, *, deep: bool = True) -> None:
        """Delete the temporary files of a killed `write`. No other process may be writing in `folder`."""
        if self._contains(os.path.realpath(folder)):
            with _reading(folder):
                for path in list(folder.rglob(DRAFT_NAMES) if deep else folder.glob(DRAFT_NAMES)):
                    self.delete(path)

    def lock_path(self, name: str) -> Path:
        return self.state / "locks" / f"{name}.lock"

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Hold a named, re-entrant lock that excludes other threads and processes."""
        path = self.lock_path(name)
        self._check_inside(path)
        lock = FileLock(path, is_singleton=True)
        try:
            self._mark_folders()
            lock.acquire(LOCK_SECONDS)
        except Timeout as error:
            raise StoreError(f"Another process has held {path} for {LOCK_SECONDS} s. Try again.") from error
        except OSError as error:
            raise StoreError(f"Cannot write {path}: {error.strerror}. Check its permissions.") from error
        try:
            yield
        finally:
            lock.release()

    def _mark_folders(self) -> None:
        """Create both folders, private to their owner like the store, and write their ignore rules."""
        for folder, name, lines in (
            (self.wiki, MARKER_FILE, _WIKI_RULES),
            (self.state, MARKER_FILE, _STATE_RULES),
            (self.state, ".gitignore", _GIT_RULES),
        ):
            if not (rules := folder / name).exists():
                self._check_inside(rules)
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                try:
                    self.write(rules, "\n".join(lines) + "\n")
                except StoreError:
                    if not rules.exists():  # Else another process got there first. No lock is held yet.
                        raise

    def _folder(self, name: str) -> Path:
        folder = Path(os.path.normpath(self.out / name))
        if folder == self.out or not folder.is_relative_to(self.out):
            raise InvalidArgumentError(
                f"{self.config_path} names {name!r}, which is not a folder inside {self.out}. "
                "To move the vault, set SOURCEBOOK_VAULT_OUT."
            )
        return choose_folder(folder, self.book.inventory.folders)

    def _contains(self, real: str) -> bool:
        return (real + os.sep).startswith(os.path.join(self.out, ""))  # noqa: PTH118 (adds the separator)

    def _check_inside(self, path: Path) -> None:
        if not self._contains(os.path.realpath(path.parent)):
            raise OutsideRootsError(f"{path.parent} is a link that leads out of the vault. Remove the link.")


def text_of(path: Path | DirEntry) -> str | None:
    """Return the text of a file from `Vault.files` or `Vault.locate`, or None if it is now gone."""
    with _reading(path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise TooLargeError(
                f"{os.fspath(path)} is over {MAX_FILE_BYTES:,} bytes. Move it out of the vault."
            )
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (an entry is no Path)
            return file.read().decode(errors="replace").removeprefix("\ufeff").replace("\r\n", "\n")
    return None


@contextmanager
def _reading(path: Path | DirEntry) -> Iterator[None]:
    action = f"read {os.fspath(path)}"
    with os_errors_as(StoreError, action, "Check its permissions."), suppress(FileNotFoundError):
        yield
