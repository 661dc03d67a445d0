"""Runs a caller's SQL over the tables that it names, in a process of its own that can be stopped."""

import marshal
import re
import subprocess
import sys
from collections.abc import Iterable
from typing import Any

from sourcebook.answers.tables import engine
from sourcebook.answers.tables.catalog import OUT_OF_DATE, TableCatalog
from sourcebook.answers.tables.columns import Column
from sourcebook.answers.tables.data_table import tidy
from sourcebook.answers.tables.engine import PackedTable, quote_name
from sourcebook.errors import ChangedFileError, InvalidArgumentError, QueryError, TooLargeError
from sourcebook.records import CellValue, ColumnType, SqlResult
from sourcebook.text.chunking import locate
from sourcebook.text.limits import LIMITS, check_count, check_text
from sourcebook.text.passages import citation_of

LOCATION_COLUMNS = ("_citation", "_page", "_row")
"""A query that names one of these gets it in each of its tables."""
TABLES_NAMED = 20

SQL_TOKEN = re.compile(
    r"""(?sx) --[^\n]* | /\*.*?(?:\*/|\Z) | '(?P<string>(?:[^']|'')*)' | "(?P<quoted>(?:[^"]|"")*)"
    | `(?P<name>(?:[^`]|``)*)` | \[(?P<bracketed>[^\]]*)\] | (?P<word>\w+(?:\.\d+)?) | [()]"""
)


def words_of(query: str) -> set[str]:
    """Return the words and names of a query in lower case, or raise if it is empty or too long."""
    if not check_text("The query", query, LIMITS["sql_chars"]).strip(" \t\r\n;"):
        raise InvalidArgumentError("The query is empty. Write a SELECT statement.")
    return {match[match.lastgroup].lower() for match in SQL_TOKEN.finditer(query) if match.lastgroup}


def run_sql(catalog: TableCatalog, query: str, max_rows: int) -> SqlResult:
    """Run one SELECT statement. The result has no gaps yet."""
    words = words_of(query)
    check_count("max_rows", max_rows, 1, LIMITS["sql_rows"])
    for name in words & catalog.outdated.keys():
        raise ChangedFileError(f"The table {name} is out of date. {OUT_OF_DATE}")
    names = [name for name in catalog.tables if name in words]
    located = [column for column in LOCATION_COLUMNS if column in words]
    outcome = _execute(
        _strict(query), {name: _packed(catalog, name, located) for name in names}, max_rows + 1
    )
    if "error" in outcome:
        raise QueryError(f"{_explained(outcome['error'])} {_what_exists(catalog.whole(), names)}")
    read = [name for name in names if name in outcome["read"]]
    notes = [
        f"{name}: {note}"
        for name in read
        for data in [catalog.tables[name].data]
        for note in (
            *data.notes(),
            *(c.doubt for c in data.columns if c.doubt and (c.name.lower() in words or "*" in query)),
        )
    ]
    rows = [list(map(tidy, row)) for row in outcome["rows"]]
    columns = [name.replace("`", '"') for name in outcome["columns"]]
    return SqlResult(
        columns, rows[:max_rows], len(rows) > max_rows, list(map(catalog.source_of, read)), notes
    )


def _strict(query: str) -> str:
    """SQLite reads a misspelt "name" as a string, so that its sum is 0. In backticks, it is an error."""

    def requote(match: re.Match[str]) -> str:
        name = match["quoted"]
        return match[0] if name is None else "`" + name.replace('""', '"').replace("`", "``") + "`"

    return SQL_TOKEN.sub(requote, query)


def _execute(query: str, tables: dict[str, PackedTable], rows: int) -> dict[str, Any]:
    seconds, megabytes = LIMITS["sql_seconds"], LIMITS["sql_memory_mb"]
    job = {
        "query": query,
        "tables": tables,
        "rows": rows,
        "memory": megabytes << 20,
        "size": LIMITS["sql_result_chars"],
    }
    command = [sys.executable, "-I", "-S", engine.__file__]
    try:
        done = subprocess.run(command, input=marshal.dumps(job), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise TooLargeError(
            f"The query ran for over {seconds} seconds. Narrow it, or check its joins."
        ) from None
    if done.returncode:
        raise QueryError(f"The SQL engine stopped with status {done.returncode}. Simplify the query.")
    outcome: dict[str, Any] = marshal.loads(done.stdout)
    if "out_of_memory" in outcome:
        size = f"{LIMITS['sql_result_chars']:,} characters"
        raise TooLargeError(f"The query needs over {megabytes} MB, or its result has over {size}. Narrow it.")
    return outcome


def _packed(catalog: TableCatalog, name: str, located: list[str]) -> PackedTable:
    table = catalog.tables[name]
    wanted = [column for column in located if all(column != own.name.lower() for own in table.data.columns)]
    if not wanted:
        return table.data.packed
    passages = table.passages(catalog.corpus, table.ordinals)
    places: list[tuple[CellValue, ...]] = []
    for row in table.data.rows:
        chunk = passages[row.passage].chunk
        location = locate(chunk.spans, row.start, row.end)
        places.append((citation_of(table.doc_id, row.passage), chunk.page, location.row or location.line))
    return table.data.packed_with(
        [_column(c, (place[LOCATION_COLUMNS.index(c)] for place in places)) for c in wanted]
    )


def _column(name: str, values: Iterable[CellValue]) -> Column:
    listed = list(values)
    kind: ColumnType = "text" if name == "_citation" else "number"
    return Column(name, kind, list(map(str, listed)), {str(value): value for value in listed})


def _explained(error: str) -> str:
    is_denied = "not authorized" in error or "authorization denied" in error or "may not be modified" in error
    return f"The query failed: {error.rstrip('.')}." + " Only SELECT is allowed." * is_denied


def _what_exists(catalog: TableCatalog, named: list[str]) -> str:
    if not catalog.tables:
        return "There are no tables. Add a file that has one, such as a CSV file or a workbook."
    shown = ([name for name in named if name in catalog.tables] or list(catalog.tables))[:TABLES_NAMED]
    listed = "; ".join(
        f"{name} ({', '.join(quote_name(column.name) for column in catalog.tables[name].data.columns)})"
        for name in shown
    )
    others = [name for name in catalog.tables if name not in shown]
    more = f" and {len(others) - TABLES_NAMED:,} more" if len(others) > TABLES_NAMED else ""
    return f"Tables and columns: {listed}." + (
        f" Other tables: {', '.join(others[:TABLES_NAMED])}{more}." if others else ""
    )
