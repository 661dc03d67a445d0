"""A planned query over one table, and what running it gives."""

import math
import sqlite3
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from sourcebook.answers.tables.data_table import CUT_ROWS, DataTable, tidy
from sourcebook.answers.tables.engine import connect, literal, quote_name
from sourcebook.answers.tables.questions.fields import Field
from sourcebook.answers.tables.questions.mentions import UnclearError
from sourcebook.records import AnswerValue, CellValue

MAX_RESULT_ROWS = 1000


class Measure(NamedTuple):
    """A figure to compute. Without a function it is a field's value in one row."""

    function: str
    field: Field | None = None
    is_distinct: bool = False

    @property
    def sql(self) -> str:
        inner = f"{'DISTINCT ' * self.is_distinct}{self.field.sql}" if self.field else "*"
        return f"{self.function}({inner})" if self.function else inner

    @property
    def name(self) -> str:
        if self.function == "COUNT":
            what = "different values of" if self.is_distinct else "rows with a"
            return f"Number of {what} {self.field.name}" if self.field else "Number of rows"
        names = {
            "SUM": "Total ",
            "AVG": "Average ",
            "MEDIAN": "Median ",
            "MAX": "Maximum ",
            "MIN": "Minimum ",
        }
        return names.get(self.function, "") + (self.field.name if self.field else "")


@dataclass(frozen=True)
class Result:
    """A computed value, with all that is needed to check it."""

    value: AnswerValue
    sql: str
    columns: list[str]
    rows: list[list[CellValue]]
    """The query's result, with dates as the table writes them."""
    used_rows: list[int]
    """The indexes of the table's rows that took part, those that hold the answer first."""
    deciding_rows: int = 0
    """How many of those hold the answer. It is 0 if the answer comes from all of them together."""
    unit: str = ""
    notes: list[str] = field(default_factory=list)
    is_verdict: bool = False
    """Whether `value` is `yes` or `no`, and `rows` hold the figures that decide it."""


@dataclass(frozen=True)
class Query:
    """`SELECT key, measure`, of which either may be absent."""

    key: Field | None
    measure: Measure | None
    where: tuple[str, ...] = ()
    having: str = ""
    order: str = ""
    """`MAX` or `MIN` keeps only the rows or groups that are first in that order, with those that tie."""
    top: int = 1
    skip: int = 0
    """How many better values to pass over: 1 for "the second highest"."""

    @property
    def is_grouped(self) -> bool:
        return bool(self.key and self.measure and self.measure.function)


class Runner:
    """Runs planned queries over one table. It is used by one thread, and must be closed."""

    def __init__(self, table: DataTable, name: str) -> None:
        self.table, self._name = table, name
        self._fetched: dict[str, list[list[CellValue]]] = {}
        """The readings of one question repeat many queries."""

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        if self.table.written.has_cut_rows:
            raise UnclearError(CUT_ROWS)
        return connect({self._name: self.table.packed})

    def close(self) -> None:
        if "_connection" in vars(self):
            self._connection.close()

    def select(self, what: str, where: tuple[str, ...]) -> str:
        return f"SELECT {what} FROM {self._name}" + (f" WHERE {' AND '.join(where)}" if where else "")

    def fetch(self, sql: str) -> list[list[CellValue]]:
        if sql not in self._fetched:
            rows = self._connection.execute(sql).fetchmany(MAX_RESULT_ROWS + 1)
            self._fetched[sql] = [list(map(tidy, row)) for row in rows]
        return self._fetched[sql]

    def one(self, what: str, where: tuple[str, ...]) -> Any:
        return self.fetch(self.select(what, where))[0][0]

    def count(self, where: tuple[str, ...]) -> int:
        return int(self.one("COUNT(*)", where)) if where else len(self.table.rows)

    def rows_where(self, where: tuple[str, ...]) -> list[int]:
        if not where:
            return list(range(len(self.table.rows)))
        return [row for (row,) in self._connection.execute(self.select("_rowid_ - 1", where))]

    def run(self, query: Query) -> Result:
        key, measure = query.key, query.measure
        measured = measure.field if measure and measure.function != "COUNT" else None
        if measured and measured.is_money and not (key and "currency" in key.name.lower()):
            self._check_currency(query.where)
        blank = self.rows_without(measured, query.where) if measured else 0
        notes = [f"Rows with no {measured.name} are left out ({blank:,})."] if measured and blank else []
        # A row without a value takes no part in a ranking or an average.
        where = (*query.where, f"{measured.sql} IS NOT NULL") if measured and notes else query.where
        sql = self._sql(replace(query, where=where if query.order else query.where))
        sql, rows = self._best(query, sql) if query.order else (sql, self.fetch(sql))
        if not rows or all(row[0] is None for row in rows):
            raise UnclearError("No row that meets the conditions has a value.")
        if len(rows) > MAX_RESULT_ROWS:
            raise UnclearError(f"The result has over {MAX_RESULT_ROWS:,} rows. Narrow the question.")
        used = self.rows_where(where)
        deciding = self._deciding_rows(replace(query, where=where), rows, used)
        fields = [*([key] if key else []), *([measured] if measure else [])]
        rows = [[_as_written(one, value) for one, value in zip(fields, row, strict=True)] for row in rows]
        names = [*([key.name] if key else []), *([measure.name] if measure else [])]
        is_table = query.is_grouped and not query.order and not query.having
        values: list[Any] = rows if is_table else list(dict.fromkeys(row[0] for row in rows))
        value = values[0] if len(values) == 1 and not is_table else values
        unit = measured.columns[0].unit if measured and measured.columns else ""
        ordered = (
            list(dict.fromkeys([*deciding, *used])) if 0 < len(deciding) < len(used) else deciding or used
        )
        return Result(value, sql, names, rows, ordered, len(deciding), unit, notes)

    def rows_without(self, amount: Field, where: tuple[str, ...]) -> int:
        """Count the rows with no value in a field, or raise if one has a cell such as `Free` or `10-20`."""
        blank = [] if amount.is_full else self.rows_where((*where, f"{amount.sql} IS NULL"))
        for column in amount.columns if amount.role != "rank" else ():
            if column.unreadable and not set(column.unreadable).isdisjoint(column.cells[at] for at in blank):
                raise UnclearError(column.doubt)
        return len(blank)

    def _check_currency(self, where: tuple[str, ...]) -> None:
        for column in self.table.columns:
            is_currency = column.name.lower().replace("_", " ") in ("currency", "ccy", "currency code")
            if is_currency and self.one(f"COUNT(DISTINCT {quote_name(column.name)})", where) > 1:
                raise UnclearError(f"The rows are in different currencies. Name one from {column.name}.")

    def _sql(self, query: Query) -> str:
        key, measure = query.key, query.measure
        shown = ", ".join(part.sql for part in (key, measure) if part)
        is_list = key and not measure
        needs_key = key and not key.is_full and (is_list or (query.order and query.is_grouped))
        where = (*query.where, f"{key.sql} IS NOT NULL") if key and needs_key else query.where
        sql = self.select(f"DISTINCT {shown}" if is_list else shown, where)
        if key and query.is_grouped:
            sql += f" GROUP BY {key.sql}" + (f" HAVING {query.having}" if query.having else "")
        if measure and query.order:
            sql += f" ORDER BY {measure.sql}{' DESC' * (query.order == 'MAX')}"
        return sql

    def _best(self, query: Query, sql: str) -> tuple[str, list[list[CellValue]]]:
        """Return the query limited to the wanted places and every row that ties with them, and its rows."""
        rows = self.fetch(f"{sql} LIMIT {MAX_RESULT_ROWS + 1}")
        scores = [row[-1] for row in rows]
        places = list(dict.fromkeys(scores))
        if len(places) <= query.skip:
            raise UnclearError("Too few rows meet the conditions.")
        offset = scores.index(places[query.skip])
        last = scores[min(offset + query.top, len(scores)) - 1]
        end = len(scores) - scores[::-1].index(last)
        if end > MAX_RESULT_ROWS:
            raise UnclearError(f"Over {MAX_RESULT_ROWS:,} rows tie.")
        return f"{sql} LIMIT {end - offset}" + (f" OFFSET {offset}" if offset else ""), rows[offset:end]

    def _deciding_rows(self, query: Query, rows: list[list[CellValue]], used: list[int]) -> list[int]:
        measure = query.measure
        if not measure or not (measure.function or query.order):
            return used
        if query.key and query.is_grouped and (query.order or query.having):
            keys = ", ".join(literal(row[0]) for row in rows)
            return self.rows_where((*query.where, f"{query.key.sql} IN ({keys})"))
        if query.is_grouped or not measure.field or not (query.order or measure.function in ("MAX", "MIN")):
            return []
        descending = " DESC" * ((query.order or measure.function) == "MAX")
        ranked = f"{self.select(f'_rowid_ - 1, {measure.field.sql}', query.where)} ORDER BY 2{descending}"
        scores = {row[-1] for row in rows}
        found = self.fetch(f"{ranked} LIMIT {MAX_RESULT_ROWS}")
        return [index for index, score in found if score in scores and isinstance(index, int)]


def same_value(first: object, second: object) -> bool:
    if isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=1e-9)
    return first == second


def _as_written(field: Field | None, value: CellValue) -> CellValue:
    if field and field.role == "date":
        return next((cell for cell, day in field.columns[0].values.items() if day == value), value)
    return value
