"""Keeps the server's paths and inner failures out of what a remote caller is told."""

import logging
import os
import sys
import tempfile
from dataclasses import fields, is_dataclass, replace
from functools import cache, cached_property
from pathlib import Path, PurePath
from typing import Any, TypeVar, get_args, get_type_hints

from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.errors import (
    ChatError,
    ConflictError,
    IndexUnavailableError,
    ModelChangedError,
    ModelError,
    SourcebookError,
    StoreError,
)
from sourcebook.records import Entry, Gap, Problem, Stats
from sourcebook.settings import Settings

T = TypeVar("T")

_OPERATOR_ONLY = {
    StoreError.code: "The server cannot use its store. Its log says why.",
    IndexUnavailableError.code: "The server cannot use one of its indexes. Its log says why.",
    ModelError.code: "The server cannot use one of its models. Its log says why.",
    ChatError.code: "The server cannot use its chat model. Its log says why.",
    ModelChangedError.code: "The server's embedding model has changed. Its operator must reindex.",
    "damaged_catalog": "The server's catalog is damaged. Its operator must run `sourcebook doctor`.",
    "damaged_index": "An index is damaged. The server's operator must run `sourcebook doctor --repair`.",
}
"""What replaces the messages that describe the server itself."""
_CONSEQUENCE_FIRST = ("models", "chat model", "indexes", "keyword index", "vector index")
"""The sources of the gaps that open with a sentence on what became of the request."""

log = logging.getLogger(__name__)


def hidden(error: SourcebookError) -> SourcebookError:
    """If it is a failure of the server itself, the cause goes to the log and the caller gets none."""
    return type(error)(_logged(error.code, str(error))) if error.code in _OPERATOR_ONLY else error


def without_model_folders(settings: Settings) -> Settings:
    """For showing: a model that is named by its folder keeps only the folder's name."""
    folders = {key: value for key, value in settings if key.endswith("_model") and _is_path(value)}
    return settings.model_copy(update={key: PurePath(path).name for key, path in folders.items()})


class Veil:
    """A file that the operator added is named as its `doc_id` names it: from the added folder down."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def over(self, value: T) -> T:
        """Any result of the facade, with every record inside it."""
        shown: T = self._over(value)
        return shown

    def error(self, error: SourcebookError) -> SourcebookError:
        if isinstance(error, ConflictError):
            return error
        message = self._message(error.code, str(error))
        return error if message == str(error) else type(error)(message)

    def _over(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(self._over, value))
        if isinstance(value, dict):
            return {key: self._over(item) for key, item in value.items()}
        if is_dataclass(value) and not isinstance(value, type) and (changes := self._changes(value)):
            return replace(value, **changes)
        return value

    def _changes(self, record: Any) -> dict[str, Any]:
        kind: type = type(record)
        changes = {name: self._over(getattr(record, name)) for name in _holders(kind)}
        if isinstance(record, Gap):
            message = self._message(record.kind, record.message)
            if record.kind in _OPERATOR_ONLY and record.source in _CONSEQUENCE_FIRST:
                message = f"{record.message.partition('. ')[0]}. {message}"
            return {"source": self._name(record.source), "message": message}
        if isinstance(record, Problem):
            return {"source": self._name(record.source), "reason": self._message(record.code, record.reason)}
        if isinstance(record, Stats):
            model = record.embedding_model
            return changes | {"disk_bytes": None, "embedding_model": model and self._name(model)}
        if isinstance(record, Entry) and record.error:
            changes["error"] = self._without_places(record.error)
        if _is_path(source := getattr(record, "source", None)):
            changes["source"] = getattr(record, "doc_id", None) or self._name(source)
        return changes

    def _name(self, source: Any) -> str:
        if source == self._corpus.database.location:
            return "catalog"
        if not _is_path(source):
            return str(source)
        shown = self._without_places(source)
        return PurePath(shown).name if _is_path(shown) else shown

    def _message(self, code: str, message: str) -> str:
        return _logged(code, message) if code in _OPERATOR_ONLY else self._without_places(message)

    def _without_places(self, text: str) -> str:
        if os.sep in text:
            for path, name in self._places:
                text = text.replace(path, name)
        return text

    @cached_property
    def _places(self) -> list[tuple[str, str]]:
        """Longest first, since one may lie inside another."""
        server = (self._corpus.database.folder, tempfile.gettempdir(), sys.prefix, Path.home())
        places = {f"{place}{os.sep}": "" for place in server}
        try:
            with self._corpus.read() as view:
                places |= {root.path: root.name for root in sources.all_roots(view)}
        except StoreError as error:
            raise hidden(error) from None
        named = (pair for pair in places.items() if pair[0].strip(os.sep))
        return sorted(named, key=lambda pair: -len(pair[0]))


def _logged(code: str, message: str) -> str:
    if not message.endswith(_OPERATOR_ONLY[code]):
        log.warning("%s", message)
    return _OPERATOR_ONLY[code]


@cache
def _holders(kind: type) -> list[str]:
    """The fields of a record that can hold, at any depth, a record that names a source."""
    return [name for name, hint in get_type_hints(kind).items() if _names_a_source(hint)]


def _names_a_source(hint: Any) -> bool:
    if isinstance(hint, type) and is_dataclass(hint):
        return any(field.name == "source" for field in fields(hint)) or bool(_holders(hint))
    return any(map(_names_a_source, get_args(hint)))


def _is_path(source: object) -> bool:
    return isinstance(source, str) and os.path.isabs(source)  # noqa: PTH117 - runs on every hit
