"""Answers a question over one table, if its likeliest readings agree."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.questions.aggregates import aggregate
from sourcebook.answers.tables.questions.comparisons import difference, share
from sourcebook.answers.tables.questions.judge import Judge, RefusedError, unmatched
from sourcebook.answers.tables.questions.meanings import ALIKE
from sourcebook.answers.tables.questions.mentions import NoSingleValueError, Reading, UnclearError
from sourcebook.answers.tables.questions.plan import Plan
from sourcebook.answers.tables.questions.queries import Result, Runner, same_value
from sourcebook.answers.tables.questions.rankings import ranking
from sourcebook.answers.tables.questions.schema import Schema
from sourcebook.answers.tables.questions.statements import check_statement
from sourcebook.answers.tables.questions.tagging import Tagger
from sourcebook.answers.tables.questions.vocabulary import ABOUT_TIME, FUNCTION_WORDS, keys_of

EQUALLY_LIKELY = 0.12
"""Readings whose costs differ by less than this must give the same value."""
FAR_FETCHED = 1.0
"""A reading that costs this much more than the likeliest is not tried, even if that one fails."""
MAX_REFUSALS = 3
"""Each takes a call of the entailment model, and a wrong reading may pass by chance."""

_YES_OR_NO = frozenset({"is", "are", "was", "were", "do", "does", "did", "has", "have"})


@dataclass(frozen=True)
class Computation:
    result: Result
    cost: float
    """How far-fetched the reading is, for choosing among tables."""
    is_lookup: bool
    is_guessed: bool
    """Whether a model matched one of its words to a column, a cell or the rows."""


def compute(
    question: str, table: DataTable, name: str, judge: Judge | None, limit: float = math.inf
) -> Computation:
    """Compute the answer to a question over the table that SQL calls `name`, or raise `UnclearError`."""
    return best_reading(question, table, name, judge, _answer, limit)


def best_reading(
    text: str,
    table: DataTable,
    name: str,
    judge: Judge | None,
    run: Callable[[Reading, Runner], Result],
    limit: float = math.inf,
) -> Computation:
    """Run the readings of a text from the likeliest on, and return the first result that has no rival.

    No reading that costs more than `limit` is tried.
    """
    _refuse_named_total(text, table)
    readings = Tagger(text, schema_of(table), judge).readings()
    unknown = [one.text for one in readings[0][1].parts if one.cost > ALIKE and not one.field]
    best, doubts = None, [unmatched(unknown) if unknown else UnclearError()]
    limit = min(limit, readings[0][0] + FAR_FETCHED)
    with closing(Runner(table, name)) as runner:
        for cost, reading in readings:
            if cost > limit or sum(isinstance(one, RefusedError) for one in doubts) >= MAX_REFUSALS:
                break
            try:
                result = run(reading, runner)
            except UnclearError as doubt:
                doubts.append(NoSingleValueError(doubt) if reading.is_understood and str(doubt) else doubt)
                continue
            finally:
                limit = min(limit, cost + EQUALLY_LIKELY) if reading.is_understood else limit
            if best and not same_value(best.result.value, result.value):
                raise UnclearError(f"It can be read in two ways: `{best.result.sql}` or `{result.sql}`.")
            mentions, notes = reading.mentions, [*_notes(reading, result.sql), *result.notes]
            is_lookup = not any(one.kind in _COMPUTING for one in mentions) and result.deciding_rows == 1
            is_guessed = any(one.is_guess and (one.cost >= ALIKE or one.kind == "rows") for one in mentions)
            best = best or Computation(replace(result, notes=notes), cost, is_lookup, is_guessed)
    if not best:
        raise max(doubts, key=lambda doubt: (isinstance(doubt, NoSingleValueError), bool(str(doubt))))
    return best


_COMPUTING = ("aggregate", "extreme", "compare", "difference", "share")


def _answer(reading: Reading, runner: Runner) -> Result:
    if not any(one.field or (one.kind == "rows") for one in reading.mentions) and not runner.table.is_sheet:
        raise UnclearError
    if reading.words[0] in _YES_OR_NO and not reading.find("or", "ask"):
        return check_statement(reading, runner)
    if any(one.words == {"mean"} and not reading.head_after(one) for one in reading.find("aggregate")):
        raise UnclearError  # "What does Pending mean?"
    if "often" in reading.words and not runner.table.is_sheet:
        raise UnclearError  # In a text, "how often" asks for a schedule.
    if "other" in reading.words and not reading.find("not", "same", "than"):
        raise UnclearError("It does not say what “other” leaves out.")
    verbs = [one for one in reading.find("amount") if one.lead[-1:] == ("we",)]
    if reading.words[0] == "what" and any("quantity" in one.column.concepts for one in verbs):
        raise UnclearError  # "What did we order?" asks for things, and not for how many.
    if any(one.field and one.field.is_time for one in reading.find("ask")):
        raise UnclearError  # "How old" is not answered by a date.
    plan = Plan(reading, runner)
    if {"currently", "still"} & set(reading.words) and reading.schema.times and not plan.conditions:
        raise UnclearError("It does not say which rows are current.")
    result = _run(plan)
    first = result.rows[0][0]
    if any(one.operator in ("who", "where") for one in reading.mentions) and not isinstance(first, str):
        raise UnclearError
    return result


def _run(plan: Plan) -> Result:
    reading = plan.reading
    comparative = next(iter(reading.find("compare")), None)
    asks_how_much = any(one.operator == "how much" for one in reading.find("ask"))
    if reading.find("difference") or (
        comparative and (asks_how_much or reading.before(comparative, "count"))
    ):
        return difference(plan)
    if reading.find("share"):
        return share(plan)
    if extremes := reading.find("extreme"):
        return ranking(plan, extremes[0])
    operator = comparative and {">": "MAX", "<": "MIN"}.get(comparative.operator)
    is_choice = plan.pair and plan.pair.joiner == "or"
    if comparative and operator and is_choice and not comparative.words & ABOUT_TIME:
        # "Which is larger, A or B?" asks for the largest of the two.
        return ranking(plan, reading.stand_in(comparative, "extreme", operator))
    return aggregate(plan)


def schema_of(table: DataTable) -> Schema:
    """Return a table's schema. It is kept with the table, since it holds the index of the cells."""
    if not isinstance(table.schema, Schema):
        table.schema = Schema(table)
    return table.schema


def _refuse_named_total(text: str, table: DataTable) -> None:
    """A question about "Total current assets" is about that row, which is not among the data rows."""
    asked = set(keys_of(text))
    for label in table.total_labels:
        words = set(keys_of(label)) - {"total", "grand", "subtot", "sub", *FUNCTION_WORDS}
        known = {word for column in table.columns for word in keys_of(column.name)}
        is_group = any(
            label.lower().replace("total", "").strip(" :") == cell.lower()
            for c in table.columns
            for cell in c.values
            if c.type == "text"
        )
        if words - known and words <= asked and not is_group and not any(map(str.isdigit, label)):
            raise UnclearError(f"The table states “{label}” itself.")


def _notes(reading: Reading, sql: str) -> list[str]:
    """Say how the words that were matched by meaning were read, and what is doubtful in their columns."""
    notes, fields = [], [field for field in reading.schema.fields if field.sql in sql]
    for mention in reading.parts:
        if mention in reading.ignored:
            notes.append(f"“{mention.text}” is taken to change nothing.")
        elif mention.is_guess and not mention.cells:
            notes.append(
                f"“{mention.text}” is taken to mean {mention.field.name if mention.field else 'the rows'}."
            )
    columns = [column for field in fields for column in field.columns]
    notes += [column.doubt for column in columns if column.doubt]
    return list(dict.fromkeys(notes))
