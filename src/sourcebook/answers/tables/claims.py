"""Checks a claimed total, count, ranking or comparison by computing it over a table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice
from typing import NamedTuple

from sourcebook.answers.tables.columns import Column
from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.presentation import summary
from sourcebook.answers.tables.questions.computing import best_reading, schema_of
from sourcebook.answers.tables.questions.fields import Field
from sourcebook.answers.tables.questions.judge import Judge
from sourcebook.answers.tables.questions.mentions import Mention, UnclearError
from sourcebook.answers.tables.questions.statements import check_statement
from sourcebook.answers.tables.questions.tagging import Tagger

MAX_ROWS = 100
MAX_FACTS = 4
MAX_TIES = 3


class ClaimCheck(NamedTuple):
    is_supported: bool
    reason: str
    """The true value, and the query that gave it."""
    rows: list[str]
    """The first of the rows that took part, as written."""


def check_claim(claim: str, table: DataTable, judge: Judge | None) -> ClaimCheck | None:
    """Return None unless the claim calls for a computation, and every part of it is accounted for."""
    try:
        found = best_reading(claim, table, "cited_table", judge, check_statement)
    except UnclearError:
        return None
    result = found.result
    if result.value == "no" and found.is_guessed:
        return None  # A word that a model matched may be wrong, which is no ground for a contradiction.
    computed = " ".join(summary(replace(result, is_verdict=False)).split())
    reason = f"By its table, {computed}. That is `{result.sql}`."
    return ClaimCheck(
        result.value == "yes", reason, [table.rows[at].text for at in result.used_rows[:MAX_ROWS]]
    )


def ranking_facts(claim: str, table: DataTable) -> list[str]:
    """Say how the rows rank, for a claim that `check_claim` cannot wholly account for."""
    schema = schema_of(table)
    try:
        parts = [one for found in Tagger(claim, schema, None).known_parts() for one in found]
    except UnclearError:
        return []
    fields = dict.fromkeys(one.field for one in parts if one.field and len(one.field.columns) == 1)
    ranked = [field for field in fields if field.is_numeric or field.is_time]
    named = [one for one in parts if one.kind == "value"]
    labels = list(dict.fromkeys(filter(None, [*(one.field for one in named), schema.name_field])))[:2]
    kinds, facts = {one.kind for one in parts}, list[str]()
    for field in ranked:
        if kinds & {"compare", "than"}:
            facts += islice(_comparisons(field, named), MAX_FACTS)
        if "extreme" in kinds and labels:
            facts += _extremes(field, [label.columns[0] for label in labels])
    return list(dict.fromkeys(facts))[:MAX_FACTS]


def _extremes(field: Field, labels: list[Column]) -> Iterator[str]:
    column = field.columns[0]
    words = ("earliest", "latest") if field.is_time else ("lowest", "highest")
    ordered = sorted(value for value in column.values.values() if value is not None)
    for word, best in zip(words, (*ordered[:1], *ordered[-1:]), strict=False):
        rows = islice(
            (at for at, cell in enumerate(column.cells) if column.values.get(cell) == best), MAX_TIES
        )
        names = " and ".join(", ".join(label.cells[at] for label in labels) for at in rows)
        yield f"{names} has the {word} {field.name}."


def _comparisons(field: Field, named: list[Mention]) -> Iterator[str]:
    """Compare the single rows that a claim names, in the order in which it names them."""
    column, words = field.columns[0], ("an earlier", "a later") if field.is_time else ("a lower", "a higher")
    values = {}
    for one in named:
        rows = list(
            islice((at for at, cell in enumerate(one.column.columns[0].cells) if cell in one.cells), 2)
        )
        if len(rows) == 1 and (value := column.values.get(column.cells[rows[0]])) is not None:
            values[one.cells[0]] = value
    for first, second in combinations(values, 2):
        if values[first] != values[second]:
            is_greater = max(values[first], values[second]) == values[first]
            yield f"{first} has {words[is_greater]} {field.name} than {second}."
