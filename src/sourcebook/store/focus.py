"""Lets several projects share a corpus: one folder's reader does not see the other followed folders."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, false, func, or_, select, true

from sourcebook.store.database import upsert
from sourcebook.store.rows import prefix_of
from sourcebook.store.schema import documents, properties, roots


@dataclass(frozen=True, slots=True)
class Focus:
    """What lies in a `hidden` folder is left out, unless it is at or under a `shown` path."""

    hidden: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()

    def shows(self, source: str | None) -> bool:
        return source is None or not _is_in(source, self.hidden) or _is_in(source, self.shown)

    def condition(self) -> ColumnElement[bool]:
        """`shows`, on the documents table."""
        if not self.hidden:
            return true()
        return or_(documents.c.source.is_(None), ~_lies_in(self.hidden), _lies_in(self.shown))


def focus_on(connection: Connection, corpus_id: int, folder: str) -> Focus:
    shown = [folder, *_admitted(connection, corpus_id, folder)]
    followed = select(roots.c.path).where(roots.c.corpus_id == corpus_id, roots.c.is_folder)
    hidden = tuple(path for path in connection.scalars(followed) if not _is_in(path, shown))
    return Focus(hidden, tuple(path for path in shown if _is_in(path, hidden)))


def admit(connection: Connection, corpus_id: int, folder: str, paths: Iterable[str]) -> None:
    """From now on, `folder`'s readers see these paths too."""
    value = json.dumps(sorted({*_admitted(connection, corpus_id, folder), *paths}))
    upsert(connection, properties, [{"key": _key(corpus_id, folder), "value": value}])


def _admitted(connection: Connection, corpus_id: int, folder: str) -> list[str]:
    value = connection.scalar(select(properties.c.value).where(properties.c.key == _key(corpus_id, folder)))
    paths: list[str] = json.loads(value or "[]")
    return paths


def _key(corpus_id: int, folder: str) -> str:
    return f"admitted:{corpus_id}:{folder}"


def _prefixes(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(prefix_of, paths))


def _is_in(source: str, paths: Iterable[str]) -> bool:
    return (source + os.sep).startswith(_prefixes(paths))


def _lies_in(paths: Iterable[str]) -> ColumnElement[bool]:
    """One test for each length of path, since SQLite limits how many terms an OR may have."""
    prefixes, source = _prefixes(paths), documents.c.source + os.sep
    tests = (
        func.substr(source, 1, length).in_([prefix for prefix in prefixes if len(prefix) == length])
        for length in set(map(len, prefixes))
    )
    return or_(false(), *tests)
