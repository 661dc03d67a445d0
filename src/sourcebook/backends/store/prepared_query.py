"""Runs the small queries of every search directly on the driver, where SQLAlchemy costs more than they do."""

import json
from collections import namedtuple
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sqlalchemy import JSON, ColumnElement, Connection, Dialect, Select, bindparam, column, func, select
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from sourcebook.backends.store.database import batches
from sourcebook.backends.store.paths import StoredPath, project_of

_DECODER, _ENCODER = json.JSONDecoder(), json.JSONEncoder(ensure_ascii=False)


def _parse_json(written: str | None) -> Any:
    """Parse an object or a list as the catalog writes it, with no space around it, in a third of the time."""
    return written and _DECODER.raw_decode(written)[0]


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    decoders: list[tuple[int, Callable[[Any], Any]]]
    paths: list[int]
    """The columns that hold paths, whose translation differs from store to store."""
    make_row: Callable[[Iterable[Any]], Any]


class PreparedQuery:
    """A statement whose parameters are texts and numbers. With a `key`, `of` reads the rows of given keys.

    The keys go as one parameter, so that the database prepares one statement for any number of them.
    """

    def __init__(self, statement: Select[*tuple[Any, ...]], key: ColumnElement[Any] | None = None) -> None:
        self._statement, self._key = statement, key
        self._compiled: dict[str, _Compiled] = {}

    def all(self, connection: Connection, **parameters: object) -> list[Any]:
        dialect = connection.dialect
        sql, constants, decoders, paths, make_row = self._compiled.get(dialect.name) or self._compile(dialect)
        absolute = project_of(dialect).absolute
        decoders = decoders + [(at, lambda path: path and absolute(path)) for at in paths]
        driver: Any = connection.connection.driver_connection
        try:
            if dialect.name == "sqlite":
                rows = driver.execute(sql, constants | parameters).fetchall()
            else:  # As text, a vector would be twice as long.
                rows = driver.execute(sql, constants | parameters, binary=True).fetchall()
        except dialect.loaded_dbapi.Error as error:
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
        if self._key is not None and isinstance(self._key.type, StoredPath):
            keys = map(project_of(connection.dialect).stored, map(str, keys))
        pack = _json_list if connection.dialect.name == "sqlite" else _postgres_array
        return [
            row for batch in batches(keys) for row in self.all(connection, keys=pack(batch), **parameters)
        ]

    def _compile(self, dialect: Dialect) -> _Compiled:
        statement, columns = self._statement, self._statement.selected_columns
        if self._key is not None:
            statement = statement.where(_among_keys(self._key, dialect))
        paths = [at for at, one in enumerate(columns) if isinstance(one.type, StoredPath)]
        decoders = []
        if dialect.name == "sqlite":  # psycopg decodes JSON and booleans itself.
            dialect = sqlite.dialect(paramstyle="named", json_deserializer=_parse_json)
            kinds = [one.type.dialect_impl(dialect) for one in columns]
            decoders = [
                _parse_json if isinstance(kind, JSON) else kind.result_processor(dialect, None)
                for kind in kinds
            ]
        compiled = statement.compile(dialect=dialect)
        result = self._compiled[dialect.name] = _Compiled(
            str(compiled),
            dict(compiled.params),
            [(at, decode) for at, decode in enumerate(decoders) if decode and at not in paths],
            paths,
            namedtuple("Row", columns.keys(), rename=True)._make,  # type: ignore[attr-defined]
        )
        return result


def _among_keys(key: ColumnElement[Any], dialect: Dialect) -> ColumnElement[bool]:
    if dialect.name == "sqlite":
        return key.in_(select(column("value")).select_from(func.json_each(bindparam("keys"))))
    from sourcebook.backends.store.long_keys import is_in_array

    return is_in_array(key, bindparam("keys"))


def _json_list(keys: list[int | str]) -> str:
    return _ENCODER.encode(keys)


def _postgres_array(keys: list[int | str]) -> object:
    """Write numbers out here, since psycopg takes a microsecond for each."""
    return keys if isinstance(keys[0], str) else f"{{{','.join(map(str, keys))}}}"
