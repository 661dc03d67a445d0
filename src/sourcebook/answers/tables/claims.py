"""Checks a claimed total, count, ranking or comparison by computing it over a table."""

from dataclasses import replace
from typing import NamedTuple

from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.presentation import summary
from sourcebook.answers.tables.questions.computing import best_reading
from sourcebook.answers.tables.questions.mentions import UnclearError
from sourcebook.answers.tables.questions.statements import check_statement


class ClaimCheck(NamedTuple):
    is_supported: bool
    reason: str
    """The true value, and the query that gave it."""
    rows: list[str]
    """The first of the rows that took part, as written."""


def check_claim(claim: str, table: DataTable) -> ClaimCheck | None:
    """Return None unless the claim calls for a computation, and every part of it is accounted for."""
    try:
        result = best_reading(claim, table, "cited_table", None, check_statement).result
    except UnclearError:
        return None
    computed = " ".join(summary(replace(result, is_verdict=False)).split())
    reason = f"Computed over {len(result.used_rows):,} of the table's rows. {computed} (`{result.sql}`)."
    return ClaimCheck(result.value == "yes", reason, [table.rows[at].text for at in result.used_rows[:100]])
