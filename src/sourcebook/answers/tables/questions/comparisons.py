"""Differences between two figures, and shares of a whole."""

from sourcebook.answers.tables.questions.conditions import direction
from sourcebook.answers.tables.questions.fields import FREQUENCY
from sourcebook.answers.tables.questions.measures import main_amount, take_amount, take_function, take_measure
from sourcebook.answers.tables.questions.mentions import Mention, UnclearError
from sourcebook.answers.tables.questions.plan import Plan
from sourcebook.answers.tables.questions.queries import Measure, Query, Result
from sourcebook.answers.tables.questions.vocabulary import ABOUT_COUNTS, ABOUT_TIME

_BEFORE_THE_PART = frozenset({"is", "are", "was", "were", "came", "comes", "went", "goes", "have", "had"})


def difference(plan: Plan) -> Result:
    """Answer "the difference between A and B" and "how much more than"."""
    word = plan.reading.take_first("compare")
    is_change = any(one.operator == "change" for one in plan.reading.find("difference"))
    plan.reading.take(*plan.reading.find("difference")[:1])
    if is_change and not (plan.pair and plan.pair.field.is_time):
        raise UnclearError("It does not name the two periods to compare.")
    first, second, operator = two_figures(plan, word)
    if is_change and plan.pair and plan.pair.options[0] < plan.pair.options[1]:
        operator = "<"  # The earlier figure is taken from the later.
    first, second = (second, first) if operator == "<" else (first, second)
    sql = f"({first.sql}) - ({second.sql})"
    name = f"Difference in {first.columns[0]}" if first.columns == second.columns else "Difference"
    return combined(plan, sql if word or is_change else f"ABS({sql})", [name], first, second)


def share(plan: Plan) -> Result:
    """Answer "what percentage of the orders are late". The last condition picks the part."""
    conditions = plan.conditions
    if plan.reading.mentions[0].kind == "count":
        raise UnclearError  # "How many share the third place?"
    if not conditions or (
        len(conditions) > 1 and _BEFORE_THE_PART.isdisjoint(conditions[-1].mentions[0].lead)
    ):
        raise UnclearError("It is unclear which rows are the part, and which the whole.")
    measure = take_measure(plan.reading, plan.reading.take_first("share")) or Measure("COUNT")
    measure = plan.over_rows(measure, (), is_grouped=True)
    if measure.function not in ("SUM", "COUNT"):
        raise UnclearError
    plan.finish(measure.field)
    part, whole = (plan.runner.run(Query(None, measure, plan.where(one))) for one in (None, conditions[-1]))
    return combined(plan, f"100.0 * ({part.sql}) / ({whole.sql})", ["Share"], part, whole, unit="%")


def two_figures(plan: Plan, word: Mention | None) -> tuple[Result, Result, str]:
    """Compute the figures that are compared, and return them with the operator of a word such as "more"."""
    reading, pair = plan.reading, plan.pair
    if word and (word.words & (ABOUT_TIME | {"above", "below"}) or word.operator not in ("<", ">")):
        raise UnclearError
    extremes, amounts = reading.find("extreme"), reading.find("amount")
    where = plan.where(pair)
    if pair:
        counter = word if word and word.words & ABOUT_COUNTS else None
        implied = word and word.field and Measure(take_function(reading), word.field)
        measure = implied or take_measure(reading, counter) or Measure("", main_amount(reading))
        reading.take(*reading.find("count"))
        sides = [(measure, (*where, option)) for option in pair.options]
    elif len(extremes) == 2 and {one.operator for one in extremes} == {"MAX", "MIN"}:
        field = extremes[0].field or take_amount(reading, amounts) or main_amount(reading)
        reading.take(*extremes)
        if not field.is_numeric or any(one.column.distinct_share < 1 for one in reading.find("label")):
            raise UnclearError
        sides = [(Measure(one.operator, field), where) for one in extremes]
    elif len(fields := list(dict.fromkeys(one.column for one in amounts))) == 2:
        function = take_function(reading)
        reading.take(*amounts, *reading.find("count"), reading.take_first("than"))
        sides = [(Measure(function, field), where) for field in fields]
    else:
        raise UnclearError("It is unclear which two figures to compare.")
    plan.finish(*(measure.field for measure, _ in sides))
    first, second = (plan.runner.run(Query(None, plan.over_rows(one, rows), rows)) for one, rows in sides)
    is_unique_pair = pair and pair.field.distinct_share == 1 and sides[0][0].function == "COUNT"
    if is_unique_pair or isinstance(first.value, str | list) or isinstance(second.value, str | list):
        raise UnclearError
    return first, second, direction(word, sides[0][0].field or FREQUENCY) if word else ""


def combined(
    plan: Plan, expression: str, names: list[str], first: Result, second: Result, unit: str = ""
) -> Result:
    """Run an expression over the queries behind two figures."""
    sql = f"SELECT {expression}"
    [row] = plan.runner.fetch(sql)
    if row[0] is None:
        raise UnclearError("The whole is zero.")
    used = list(dict.fromkeys([*first.used_rows, *second.used_rows]))
    notes = list(dict.fromkeys([*first.notes, *second.notes]))
    return Result(
        row[0], sql, names, [row], used, len(used) if len(used) <= 2 else 0, unit or first.unit, notes
    )
