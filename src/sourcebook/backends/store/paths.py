"""How the catalog spells paths: relative to the store's project, so that a copy follows its own files.

Columns of the type `StoredPath` translate as they are read and written. All other code sees absolute paths.
"""

import os
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, Dialect, Text, TypeDecorator, type_coerce

PROJECT = "project:"
"""Stands for the project's folder at the start of a stored path."""


@dataclass(frozen=True, slots=True)
class Project:
    """The folder that stored paths are relative to. Without one, they are absolute."""

    folder: str | None = None

    def stored(self, name: str) -> str:
        """Return a path as it is stored.

        A URL, an upload's name and a path outside the project are unchanged.
        """
        if self.folder is None:
            return name
        if name == self.folder:
            return PROJECT
        base = self.folder.rstrip(os.sep)
        return PROJECT + name.removeprefix(base) if name.startswith(base + os.sep) else name

    def absolute(self, stored: str) -> str:
        if self.folder is None or not stored.startswith(PROJECT):
            return stored
        inside = stored.removeprefix(PROJECT)
        return self.folder.rstrip(os.sep) + inside if inside else self.folder

    def prefixes(self, prefix: str) -> list[str]:
        """Return the prefixes under which the paths that start with `prefix` are stored."""
        if self.folder is not None and self.folder.startswith(prefix):
            return [prefix, PROJECT]
        return [self.stored(prefix)]


# A column type is shared by all stores, and learns only of the dialect, of which each engine has its own.
_projects: WeakKeyDictionary[Dialect, Project] = WeakKeyDictionary()


def use_project(dialect: Dialect, project: Project) -> None:
    _projects[dialect] = project


def project_of(dialect: Dialect) -> Project:
    return _projects.get(dialect) or Project()


class StoredPath(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and project_of(dialect).stored(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and project_of(dialect).absolute(value)


def as_stored(column: ColumnElement[str]) -> ColumnElement[str]:
    """Return a path column without its translation."""
    return type_coerce(column, Text)
