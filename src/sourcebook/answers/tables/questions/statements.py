"""Decides whether a statement about a table is true: a stated figure, a ranking or a comparison."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sourcebook.answers.tables.questions.aggregates import aggregate
from sourcebook.answers.tables.questions.comparisons import combined, difference, share, two_figures
from sourcebook.answers.tables.questions.conditions import Condition
from sourcebook.answers.tables.questions.fields import FREQUENCY
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.plan import Plan
from sourcebook.answers.tables.questions.queries import Measure, Query, Result, Runner
from sourcebook.answers.tables.questions.rankings import ranking
from sourcebook.text.quantities import Quantity

ROUGHLY = 0.05
"""How far a figure with "about" before it may be from the true one."""

_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}


def check_statement(reading: Reading, runner: Runner) -> Result:
    """Return the computation that settles a statement, with `yes` or `no` as its value."""
    if any(one.kind == "ask" and one.words & {"what", "how"} for one in reading.mentions):
        raise UnclearError
    figure = _stated_figure(reading)
    bound = _take_bound(reading, figure) if figure else ""
    if figure:
        reading.take(figure)
    plan = Plan(reading, runner)
    if extremes := reading.find("extreme"):
        holds, result = _check_ranking(plan, extremes[0], figure)
    elif figure:
        result = _figure_of(plan, figure)
        holds = _agrees(figure, bound, result.value)
    elif word := reading.take_first("compare"):
        first, second, test = two_figures(plan, word)
        holds = _TESTS[test](first.value, second.value)
        result = combined(
            plan, f"({first.sql}), ({second.sql})", [*first.columns, *second.columns], first, second
        )
    elif {"there", "any"} & set(reading.words) and plan.conditions:
        plan.finish()
        result = runner.run(Query(None, Measure("COUNT"), plan.where()))
        holds = bool(result.value)
    else:
        raise UnclearError
    return replace(result, value="yes" if holds else "no", is_verdict=True)


def _stated_figure(reading: Reading) -> Mention | None:
    """Return the number that is claimed, as opposed to those that choose rows."""
    numbers = [one for one in reading.find("number") if not _chooses_rows(reading, one)]
    counting = [one for one in numbers if _counts_rows(reading, one)]
    plain = [one for one in numbers if not reading.before(one, "than", "compare")]
    return next((found[-1] for found in (counting[:1], plain, numbers) if found), None)


def _chooses_rows(reading: Reading, number: Mention) -> bool:
    column = reading.before(number, "label")
    is_place = reading.before(number, "extreme") is not None and not number.lead
    is_year = number.quantity is not None and number.quantity.is_year and "in" in number.lead
    return (
        is_year
        or number.is_ordinal
        or is_place
        or (column is not None and column.column.role in ("identifier", "year") and not number.lead)
    )


def _counts_rows(reading: Reading, number: Mention) -> bool:
    head = reading.head_after(number)
    following = reading.mentions[reading.position(number) + 1 :][:1]
    is_bare = number.quantity is not None and not (number.quantity.measure or number.quantity.is_year)
    return is_bare and head is not None and head.kind != "amount" and set(following[0].lead) <= {"of", "the"}


def _take_bound(reading: Reading, figure: Mention) -> str:
    """Take "more than" or "at least" before the stated figure."""
    than = reading.before(figure, "than")
    word = reading.before(than or figure, "compare")
    if not word or word.field:
        return figure.operator
    reading.take(word, than)
    return word.operator


def _figure_of(plan: Plan, figure: Mention) -> Result:
    reading = plan.reading
    if reading.find("compare", "difference"):
        return difference(plan)
    is_percentage = figure.text.endswith(("%", "percent"))
    if is_percentage and not any(one.column.columns[0].unit == "%" for one in reading.find("amount")):
        reading.stand_in(figure, "share")
        return share(plan)
    if _counts_rows(reading, figure):
        reading.stand_in(figure, "count")
    elif not reading.find("aggregate", "count"):
        reading.stand_in(figure, "ask", "how much")
    is_stated = bool(reading.find("aggregate", "count"))
    result = aggregate(plan)
    if not is_stated and not _agrees(figure, "", result.value):
        raise UnclearError  # Without a word such as "total", it may be about any one row.
    return result


def _check_ranking(plan: Plan, word: Mention, figure: Mention | None) -> tuple[bool, Result]:
    subject = _subject(plan, word)
    if not subject:
        if not figure:
            raise UnclearError
        plan.reading.stand_in(figure, "ask", "how much")
    result = ranking(plan, word, subject)
    holds = True
    if subject:
        named = plan.runner.fetch(plan.runner.select(f"DISTINCT {subject.field.sql}", (subject.sql,)))
        cells = subject.field.columns[0].values
        winners = {cells.get(row[0], row[0]) if isinstance(row[0], str) else row[0] for row in result.rows}
        holds = any(key in winners for [key] in named)
    return holds and (not figure or _agrees(figure, "", result.rows[0][-1])), result


def _subject(plan: Plan, word: Mention) -> Condition | None:
    """Return the condition that names what is ranked first. The others say what it competes with."""
    reading = plan.reading
    named = [one for one in plan.conditions if not one.threshold and not one.is_negated]
    # "The highest revenue in the North" and "the cheapest Security vendor" only narrow the field.
    narrowing = {"in", "for", "of", "among", "from", "during"}
    subjects = [
        one
        for one in named
        if one.field.distinct_share == 1
        or (
            reading.position(one.mentions[0]) < reading.position(word)
            and not narrowing & set(one.mentions[0].lead)
        )
        or {"is", "was", "be", "are", "were"} & set(one.mentions[0].lead)
    ]
    subject = max(subjects, key=lambda one: one.field.distinct_share, default=None)
    # In "the cheapest, and in Security", the second condition is a claim of its own.
    if any({"and", "which", "but"} & set(one.mentions[0].lead) for one in plan.conditions):
        raise UnclearError
    if subject and (len(subject.options) > 1 or subject.field is FREQUENCY):
        raise UnclearError
    return subject


def _agrees(figure: Mention, bound: str, value: object) -> bool:
    """Return whether a stated figure is the computed one, perhaps rounded."""
    if not isinstance(value, int | float) or not figure.quantity:
        raise UnclearError
    if bound:
        return _TESTS[bound](value, figure.number)
    return abs(value - figure.number) <= _tolerance(figure.quantity, value)


def _tolerance(stated: Quantity, value: float) -> float:
    rounding = float(stated.step * stated.scale) / 2 + 1e-9
    return (
        max(rounding, ROUGHLY * abs(value)) if stated.hedged else min(rounding, ROUGHLY * abs(value) + 1e-9)
    )
