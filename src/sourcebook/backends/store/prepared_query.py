"""Runs the small queries of every search directly on SQLite, where SQLAlchemy costs more than they do."""

import json
import sqlite3
from collections import namedtuple
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, column, func, select
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from sourcebook.backends.store.database import batches
from sourcebook.backends.store.paths import StoredPath, project_of


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    decoders: list[tuple[int, Callable[[Any], Any]]]
    paths: list[int]
    """The columns that hold paths, whose translation differs from store to store."""
    make_row: Callable[[Iterable[Any]], Any]


class PreparedQuery:
    """A statement whose parameters are texts and numbers. With a `key`, `of` reads the rows of given keys."""

    def __init__(self, statement: Select[*tuple[Any, ...]], key: ColumnElement[Any] | None = None) -> None:
        self._statement, self._key = statement, key

    def all(self, connection: Connection, **parameters: object) -> list[Any]:
        if connection.dialect.name != "sqlite":
            return list(connection.execute(self._portable, parameters))
        sql, constants, decoders, paths, make_row = self._compiled
        absolute = project_of(connection.dialect).absolute
        decoders = decoders + [(at, lambda path: path and absolute(path)) for at in paths]
        driver: Any = connection.connection.driver_connection
        try:
            rows = driver.execute(sql, constants | parameters).fetchall()
        except sqlite3.Error as error:
            raise DBAPIError(sql, None, error) from error
        if decoders:
            rows = [list(row) for row in rows]
            for at, decode in decoders:
                for row in rows:
                    row[at] = decode(row[at])
        return list(map(make_row, rows))

    def first(self, connection: Connection, **parameters: object) -> Any:
        return next(iter(self.all(connection, **parameters)), None)

    def of(self, connection: Connection, keys: Iterable[int | str], **parameters: object) -> list[Any]:
        as_text = connection.dialect.name == "sqlite"
        if as_text and self._key is not None and isinstance(self._key.type, StoredPath):
            keys = map(project_of(connection.dialect).stored, map(str, keys))
        return [
            row
            for batch in batches(keys)
            for row in self.all(
                connection, keys=json.dumps(batch, ensure_ascii=False) if as_text else batch, **parameters
            )
        ]

    @cached_property
    def _portable(self) -> Select[*tuple[Any, ...]]:
        return self._among(bindparam("keys", expanding=True))

    @cached_property
    def _compiled(self) -> _Compiled:
        # The keys go as one JSON list, so that SQLite prepares one statement for any number of them.
        statement = self._among(select(column("value")).select_from(func.json_each(bindparam("keys"))))
        dialect = sqlite.dialect(paramstyle="named")
        compiled, columns = statement.compile(dialect=dialect), statement.selected_columns
        decoders = (one.type.dialect_impl(dialect).result_processor(dialect, None) for one in columns)
        paths = [at for at, one in enumerate(columns) if isinstance(one.type, StoredPath)]
        return _Compiled(
            str(compiled),
            dict(compiled.params),
            [(at, decode) for at, decode in enumerate(decoders) if decode and at not in paths],
            paths,
            namedtuple("Row", columns.keys(), rename=True)._make,  # type: ignore[attr-defined]
        )

    def _among(self, keys: Any) -> Select[*tuple[Any, ...]]:
        return self._statement if self._key is None else self._statement.where(self._key.in_(keys))
