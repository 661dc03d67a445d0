"""Stores the records that a user keeps, each as a JSON file under `state/` with a page under `wiki/`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from sourcebook.errors import InvalidArgumentError, NotFoundError, StoreError
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import slug, stamp, unique
from sourcebook.vault.records import VaultRecord
from sourcebook.vault.storage import page_index


class StoredRecord(VaultRecord):
    """A pack or a task.

    Its two paths are relative on disk, so that a vault can move, and absolute in memory.
    """

    id: str
    title: str
    goal: str
    target: str | None = None
    created_at: str
    artifact_path: str = ""
    markdown_path: str = ""


K = TypeVar("K", bound=StoredRecord)


@dataclass(frozen=True)
class RecordStore(Generic[K]):
    """Reads and writes the records of one type."""

    record: type[K]
    noun: str
    state_folder: str
    wiki_folder: str

    def new_id(self, vault: Vault, time: str, goal: str) -> str:
        """Return an unused id. It stays unused only while the caller holds the writers' lock."""
        return unique(f"{stamp(time)}-{slug(goal)}", lambda name: self._files(vault, name)[0].exists())

    def page_path(self, name: str) -> str:
        return f"{self.wiki_folder}/{name}.md"

    def owns_page(self, path: str) -> bool:
        """Return whether a path under `wiki/` is the page of one of these records."""
        return path.startswith(f"{self.wiki_folder}/")

    def read(self, vault: Vault, name: str) -> K:
        folder = vault.state / self.state_folder
        text = vault.read(folder, f"{name}.json") if Path(name).name == name else None
        if text is None:
            raise NotFoundError(f"{self.noun} not found: {name}")
        try:
            record = self.record.model_validate_json(text)
        except ValidationError as error:
            raise StoreError(f"{folder / name}.json is damaged. Restore it or remove it.") from error
        record.id = name
        record.artifact_path, record.markdown_path = map(str, self._files(vault, name))
        return record

    def names(self, vault: Vault) -> list[str]:
        """Return the ids, newest first."""
        files = vault.files(vault.state / self.state_folder, ".json")
        return [name.removesuffix(".json") for name in reversed(files) if "/" not in name]

    def all(self, vault: Vault) -> list[K]:
        """Return the records, newest first. Raise `StoreError` if one is damaged."""
        return [self.read(vault, name) for name in self.names(vault)]

    def readable_records(self, vault: Vault) -> list[K]:
        """Return the records that are not damaged, for work that must not stop. `lint` reports the others."""
        return [item for item in self._read_each(vault) if not isinstance(item, StoreError)]

    def errors(self, vault: Vault) -> list[StoreError]:
        return [item for item in self._read_each(vault) if isinstance(item, StoreError)]

    def write(self, vault: Vault, record: K, page: str) -> None:
        """Write the page and then the record, so that a failed write leaves the record unchanged."""
        files = self._files(vault, record.id)
        record.artifact_path, record.markdown_path = (
            item.relative_to(vault.out).as_posix() for item in files
        )
        vault.write(files[1], page)
        vault.write(files[0], record.to_json())
        record.artifact_path, record.markdown_path = map(str, files)
        page_index.refresh(vault)

    def _read_each(self, vault: Vault) -> Iterator[K | StoreError]:
        for name in self.names(vault):
            try:
                yield self.read(vault, name)
            except StoreError as error:
                yield error

    def _files(self, vault: Vault, name: str) -> tuple[Path, Path]:
        return vault.state / self.state_folder / f"{name}.json", vault.wiki / self.page_path(name)


def require_text(name: str, text: str, max_chars: int = LIMITS["query_chars"]) -> str:
    if not check_text(name, text, max_chars).strip():
        raise InvalidArgumentError(f"{name} must not be blank.")
    return text.strip()
