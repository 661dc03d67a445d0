"""Finds the row that states a planned result, so that the answer can quote it and compute nothing."""

from typing import NamedTuple

from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.engine import quote_name
from sourcebook.answers.tables.excerpts import Excerpt
from sourcebook.answers.tables.questions.computing import Computation
from sourcebook.records import AnswerValue


class StatedRow(NamedTuple):
    row: Excerpt
    value: AnswerValue
    query: str | None
    """None for a totals row, which SQL does not see."""


def stated_row(found: Computation, table: DataTable, name: str) -> StatedRow | None:
    """Return the one row that was looked up, or the totals row under a column that was added up."""
    result = found.result
    is_cell = {column.name for column in table.columns}.issuperset(result.columns) and not result.is_verdict
    if found.is_lookup and is_cell:
        return StatedRow(table.rows[result.used_rows[0]], result.value, result.sql)
    # A report's total is the figure of record. A sheet's may be a formula that newer rows have outgrown.
    for column, total in () if table.is_sheet else table.closing_total.items():
        if total is not None and result.sql == f"SELECT SUM({quote_name(column)}) FROM {name}":
            return StatedRow(table.written.rows[-1], total, None)
    return None
