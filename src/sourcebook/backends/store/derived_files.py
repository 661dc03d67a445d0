"""Records of files elsewhere that were made from a corpus's documents, so that a purge can erase them too.

The records lie in the store's folder and not in its catalog, since the files are on this machine alone.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from sourcebook.backends.store.privacy import make_private_folder
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.records import Gap
from sourcebook.text.hashes import hash_of

KEY_CHARS = 8
LOCK_SECONDS = 600


class DerivedFile(BaseModel):
    path: str
    documents: list[str]
    """The keys of the documents that it draws on. If there are none, it draws on all of the folder's."""
    digest: str | None = None
    """If set, the file is erased only while it has this digest: an edited one is the user's."""


class Derivation(BaseModel):
    """What was made in one folder. Its paths are relative to that folder."""

    lock: str
    """The lock file that is held while the files are written."""
    documents: list[str]
    """The keys of all the documents that were used."""
    files: list[DerivedFile]
    caches: list[str]
    """Glob patterns for files that are erased with any of the documents."""
    recipe: dict[str, Any] = Field(default_factory=dict)
    """What the maker needs in order to make the files again. It holds no text of a document."""
    erased: bool = False
    """Whether a purge has erased files since they were made."""


class _Record(BaseModel):
    """Both paths are relative to the store's parent if the folder is in there, so that a project can move."""

    store: str
    folder: str
    derivation: Derivation


def document_key(doc_id: str) -> str:
    """Return a short hash of the id. Two documents that share one only cause more to be erased."""
    return hash_of(doc_id)[:KEY_CHARS]


def digest_of_text(text: str) -> str:
    """Return a digest that a change of line endings or a byte order mark leaves the same."""
    return hash_of(text.removeprefix("\ufeff").replace("\r\n", "\n"))[:16]


class Derivations:
    """The folders that hold files made from one corpus."""

    def __init__(self, store: Path, key: CorpusKey) -> None:
        self._store = store
        self._records = store / "derived" / hash_of(repr(tuple(key)))[:24]

    def knows(self, folder: Path) -> bool:
        """Return whether any corpus of the store has a record of the folder."""
        return any(self._records.parent.glob(f"*/{self._file_of(folder).name}"))

    def get(self, folder: Path) -> Derivation | None:
        """Return the folder's record, or None if it is missing or damaged."""
        with suppress(OSError, ValidationError):
            return _read(self._file_of(folder)).derivation
        return None

    def save(self, folder: Path, derivation: Derivation) -> None:
        """Replace the folder's record. The caller holds the derivation's lock."""
        store, place = self._places(folder)
        make_private_folder(self._records)
        _write(self._file_of(folder), _Record(store=store, folder=place, derivation=derivation))

    def erase(self, doc_ids: Iterable[str]) -> list[Gap]:
        """Erase the files that draw on these documents. Each gap is a folder where that failed."""
        records, gaps = sorted(self._records.glob("*.json")), []
        keys = set(map(document_key, doc_ids)) if records else set()  # Most corpora have no derived files.
        for file in records:
            try:
                self._erase(file, keys)
            except (OSError, ValidationError) as error:
                message = f"Deleted text may remain in the wiki until the next `sourcebook compile`: {error}"
                gaps.append(Gap("not_purged", str(getattr(error, "filename", None) or file), message))
        return gaps

    def _erase(self, file: Path, keys: set[str]) -> None:
        record = _read(file)
        store, folder = self._store.parent / record.store, self._store.parent / record.folder
        is_a_copy = store != self._store and store.exists()  # The folder belongs to the original store.
        lock = folder / record.derivation.lock
        if is_a_copy or not lock.parent.is_dir():
            file.unlink(missing_ok=True)  # The paths that it lists are words of the documents.
            return
        with FileLock(lock, is_singleton=True).acquire(LOCK_SECONDS):
            record = _read(file)  # Whoever held the lock may have made more files.
            made = record.derivation
            if keys.isdisjoint(made.documents):
                return
            kept = [one for one in made.files if one.documents and keys.isdisjoint(one.documents)]
            for path in list(_erasable(folder, made, {one.path for one in kept})):
                if path.parent.resolve().is_relative_to(folder):
                    path.unlink(missing_ok=True)
            made.documents = [key for key in made.documents if key not in keys]
            made.files, made.erased = kept, True
            _write(file, record)

    def _places(self, folder: Path) -> tuple[str, str]:
        project = self._store.parent
        if folder.is_relative_to(project):
            return self._store.name, folder.relative_to(project).as_posix()
        return str(self._store), str(folder)

    def _file_of(self, folder: Path) -> Path:
        return self._records / f"{hash_of(repr(self._places(folder)))[:24]}.json"


def _erasable(folder: Path, made: Derivation, kept: Collection[str]) -> Iterator[Path]:
    for file in made.files:
        path = folder / file.path
        if file.path not in kept and path.is_file() and file.digest in (None, _digest_of_file(path)):
            yield path
    for pattern in made.caches:
        yield from filter(Path.is_file, folder.glob(pattern))


def _digest_of_file(path: Path) -> str:
    return digest_of_text(path.read_bytes().decode(errors="replace"))


def _read(file: Path) -> _Record:
    return _Record.model_validate_json(file.read_bytes())


def _write(file: Path, record: _Record) -> None:
    draft = file.with_suffix(".tmp")
    draft.write_text(record.model_dump_json(), "utf-8")
    draft.replace(file)
