"""Runs SQL in a private, in-memory SQLite database that holds only the tables it is given.

Run as a script, it answers one query from its standard input. It therefore imports only the standard library.
"""

import marshal
import sqlite3
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any

PackedTable = tuple[str, bytes]
"""The column definitions of a table, and a serialized database that holds its rows."""

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


class _Median:
    def __init__(self) -> None:
        self._values: list[float] = []

    def step(self, value: object) -> None:
        if isinstance(value, int | float):
            self._values.append(value)

    def finalize(self) -> Any:
        ordered, middle = sorted(self._values), len(self._values) // 2
        return (ordered[middle] + ordered[~middle]) / 2 if ordered else None


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Write a number or a text for SQL."""
    return f"{value:.15g}" if isinstance(value, int | float) else "'" + str(value).replace("'", "''") + "'"


@lru_cache(maxsize=4096)
def is_plain_name(name: str) -> bool:
    """Return whether a word can name a table without quotes: it is no keyword, and starts with a letter."""
    if not name.isidentifier() or name.startswith("sqlite_"):
        return False
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute(f"WITH {name} AS (SELECT 1) SELECT * FROM {name}")
        except sqlite3.OperationalError:
            return False
    return True


def pack(definitions: Sequence[str], rows: Iterable[Sequence[object]]) -> PackedTable:
    """Store rows in a form that loads quickly, and that threads and processes can share."""
    schema = ", ".join(definitions)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE data ({schema})")
        connection.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(definitions))})", rows)
        connection.commit()
        return schema, connection.serialize()


def connect(tables: dict[str, PackedTable]) -> sqlite3.Connection:
    """Return a connection that can read these tables and do nothing else."""
    connection = sqlite3.connect(":memory:", isolation_level=None)
    connection.execute("PRAGMA temp_store = MEMORY")
    for name, (schema, data) in tables.items():
        connection.execute("ATTACH ':memory:' AS packed")
        connection.deserialize(data, name="packed")
        connection.execute(f"CREATE TABLE main.{quote_name(name)} ({schema})")
        connection.execute(f"INSERT INTO main.{quote_name(name)} SELECT * FROM packed.data")
        connection.execute("DETACH packed")
    connection.create_aggregate("median", 1, _Median)
    connection.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
    )
    return connection


def _answer(query: str, tables: dict[str, PackedTable], rows: int, memory: int, size: int) -> dict[str, Any]:
    """Return the columns and up to `rows` rows of a query's result, and the tables that it read."""
    read: dict[str, None] = {}

    def note_reading(action: int, table: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ and table:
            read[table.lower()] = None
        return sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY

    with closing(sqlite3.connect(":memory:")) as settings:  # This limit holds for the whole process.
        settings.execute(
            f"PRAGMA hard_heap_limit = {memory + 3 * sum(len(data) for _, data in tables.values())}"
        )
    with closing(connect(tables)) as connection:
        connection.set_authorizer(note_reading)
        cursor, found = connection.execute(query), list[tuple[Any, ...]]()
        while len(found) < rows and (row := cursor.fetchone()) is not None:
            size -= sum(len(value) for value in row if isinstance(value, str | bytes))
            if size < 0:
                raise MemoryError
            found.append(row)
        return {
            "columns": [column[0] for column in cursor.description or ()],
            "rows": found,
            "read": list(read),
        }


if __name__ == "__main__":
    try:
        outcome = _answer(**marshal.loads(sys.stdin.buffer.read()))
    except (sqlite3.Error, ValueError) as error:
        outcome = {"error": str(error)}
    except MemoryError:
        outcome = {"out_of_memory": True}
    sys.stdout.buffer.write(marshal.dumps(outcome))
