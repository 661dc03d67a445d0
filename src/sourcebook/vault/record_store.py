"""Records that a user keeps: each is a JSON file under `state/`, shown by a page under `wiki/`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from sourcebook.errors import InvalidArgumentError, NotFoundError, StoreError
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.vault import page_index
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import slug, stamp, unique
from sourcebook.vault.records import Record


class Kept(Record):
    """The two paths are relative in the file, so that a vault can move, and absolute everywhere else."""

    id: str
    title: str
    goal: str
    target: str | None = None
    created_at: str
    artifact_path: str = ""
    markdown_path: str = ""


K = TypeVar("K", bound=Kept)


@dataclass(frozen=True)
class Shelf(Generic[K]):
    record: type[K]
    noun: str
    state_folder: str
    wiki_folder: str

    def new_id(self, vault: Vault, time: str, goal: str) -> str:
        """Free for as long as the caller holds the lock that its writers share."""
        return unique(f"{stamp(time)}-{slug(goal)}", lambda name: self._files(vault, name)[0].exists())

    def page_path(self, name: str) -> str:
        return f"{self.wiki_folder}/{name}.md"

    def shows(self, path: str) -> bool:
        """Whether a path under `wiki/` is among its pages."""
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
        """The newest first."""
        files = vault.files(vault.state / self.state_folder, ".json")
        return [name.removesuffix(".json") for name in reversed(files) if "/" not in name]

    def all(self, vault: Vault) -> list[K]:
        """The newest first. A damaged record is an error."""
        return [self.read(vault, name) for name in self.names(vault)]

    def sound(self, vault: Vault) -> list[K]:
        """`all` but the damaged ones, for work that one of those must not stop. `lint` names them."""
        return [one for one in self._outcomes(vault) if not isinstance(one, StoreError)]

    def faults(self, vault: Vault) -> list[StoreError]:
        return [one for one in self._outcomes(vault) if isinstance(one, StoreError)]

    def write(self, vault: Vault, record: K, page: str) -> None:
        """The record goes last, so a write that fails has changed nothing that counts."""
        files = self._files(vault, record.id)
        record.artifact_path, record.markdown_path = (one.relative_to(vault.out).as_posix() for one in files)
        vault.write(files[1], page)
        vault.write(files[0], record.text())
        record.artifact_path, record.markdown_path = map(str, files)
        page_index.refresh(vault)

    def _outcomes(self, vault: Vault) -> Iterator[K | StoreError]:
        for name in self.names(vault):
            try:
                yield self.read(vault, name)
            except StoreError as error:
                yield error

    def _files(self, vault: Vault, name: str) -> tuple[Path, Path]:
        return vault.state / self.state_folder / f"{name}.json", vault.wiki / self.page_path(name)


def required(name: str, text: str, max_chars: int = LIMITS["query_chars"]) -> str:
    if not check_text(name, text, max_chars).strip():
        raise InvalidArgumentError(f"{name} must not be blank.")
    return text.strip()
