"""Counts, sums and averages, alone or by group, and lookups."""

from dataclasses import replace

from sourcebook.answers.tables.questions.conditions import Condition
from sourcebook.answers.tables.questions.fields import FREQUENCY, Field
from sourcebook.answers.tables.questions.meanings import ALIKE
from sourcebook.answers.tables.questions.measures import main_amount, take_function, take_measure
from sourcebook.answers.tables.questions.mentions import UnclearError
from sourcebook.answers.tables.questions.plan import Plan
from sourcebook.answers.tables.questions.queries import Measure, Query, Result
from sourcebook.answers.tables.questions.targets import take_group, take_target
from sourcebook.answers.tables.questions.vocabulary import IDENTIFIER_WORDS, PEOPLE, THINGS


def aggregate(plan: Plan) -> Result:
    """Answer "how many", "the total", "the average by region" and "what is the price of"."""
    reading = plan.reading
    if threshold := _group_threshold(plan):
        return _groups_beyond(plan, threshold)
    key, askers = take_group(reading) or _contrasted(plan), reading.find("ask")
    asks_amount = any(one.operator == "how much" and not one.field for one in askers)
    if not (key or asks_amount or reading.find("count", "aggregate")):
        return _lookup(plan)
    for asker in askers:
        head = reading.after(asker, "label", "rows")
        if asker.operator in ("who", "when", "where") or (
            head and not head.lead and asker.words & {"which", "what"}
        ):
            raise UnclearError  # It asks for a row, not for a figure.
    measure = take_measure(reading) or _implied_measure(plan, asks_amount=asks_amount)
    main = reading.schema.main_amount
    if asks_amount and main and main.is_money:
        # "How much did we sell?" asks for money, and "how much toner" does not.
        is_of_goods = any(not one.lead for one in reading.mentions[1:2] if one.cells)
        if _is_guessed_quantity(plan, measure) or (is_of_goods and reading.schema.with_concept("quantity")):
            raise UnclearError
    where = plan.where()
    plan.finish(key, measure.field)
    if key and measure.function == "AVG" and {"by", "each"}.isdisjoint(reading.words):
        is_divisor = key.role == "time_unit" or (key.concepts & PEOPLE and key.distinct_share < 1)
        if is_divisor and measure.field and measure.field.adds_up and not reading.find("rows"):
            raise UnclearError(f"It may mean the average row in each {key.name}, or the average {key.name}.")
        key = None if key.distinct_share == 1 else key
    if measure.function == "COUNT" and not key and any(map(_names_one_row, plan.conditions)):
        raise UnclearError  # "How many games did Ana start?" is not about the one row that Ana has.
    if measure.is_distinct and measure.field:
        plan.check_negations(measure.field)
        _check_distinct_is_meant(plan, measure.field, where)
    return plan.runner.run(Query(key, plan.over_rows(measure, where, is_grouped=bool(key)), where))


def _contrasted(plan: Plan) -> Field | None:
    """Return the column of "A vs B", which asks for a figure of each."""
    if not plan.pair or {"vs", "versus"}.isdisjoint(plan.reading.words[1:]):
        return None
    if plan.pair.mentions[0].kind != "value":
        raise UnclearError("Ask for each figure, or for their difference.")
    return plan.pair.field


def _names_one_row(condition: Condition) -> bool:
    is_one_cell = [len(one.cells) for one in condition.mentions] == [1] and not condition.is_negated
    return is_one_cell and not condition.threshold and condition.field.distinct_share == 1


def _is_guessed_quantity(plan: Plan, measure: Measure) -> bool:
    is_guess = any(one.field is measure.field and one.is_guess for one in plan.reading.mentions)
    return is_guess and measure.field is not None and "quantity" in measure.field.concepts


def _implied_measure(plan: Plan, *, asks_amount: bool) -> Measure:
    reading = plan.reading
    if named := [one.field for one in reading.find("ask") if one.field]:
        return Measure("", named[0])
    if not asks_amount and not reading.find("rows"):
        raise UnclearError("It does not say what to compute for each group.")
    return Measure("", main_amount(reading)) if asks_amount else Measure("COUNT")


def _check_distinct_is_meant(plan: Plan, field: Field, where: tuple[str, ...]) -> None:
    """ "How many customers" counts each once. For a noun that is no known thing, rows may be meant."""
    if (
        field.concepts & (PEOPLE | THINGS)
        or field.role in ("identifier", "time_unit")
        or not IDENTIFIER_WORDS.isdisjoint(field.words[-1:])
        or {"different", "distinct", "unique"} & set(plan.reading.words)
    ):
        return
    distinct = plan.runner.one(f"COUNT(DISTINCT {field.sql})", where)
    rows = plan.runner.one(f"COUNT({field.sql})", where)
    if rows == 1 and field is not plan.reading.schema.name_field and not field.is_time:
        raise UnclearError(f"One row has one {field.name}.")
    if distinct != rows and (where or distinct * 3 > rows):
        raise UnclearError(f"It may mean the rows, or the different values of {field.name}.")


def _lookup(plan: Plan) -> Result:
    reading = plan.reading
    is_plural = any(one.is_plural for one in reading.find("label", "rows")) and plan.runner.table.is_sheet
    is_listing = reading.take_first("distinct") or reading.words[0] == "list" or is_plural
    is_asked = reading.find("ask") or (is_plural and any(one.threshold for one in plan.conditions))
    numbers = filter(None, (reading.after(one, "number") for one in reading.find("ask")))
    expected = next((one for one in numbers if one.text.isalpha() and not one.is_ordinal), None)
    reading.take(expected)  # "Which two vendors"
    target = take_target(reading)
    if not target or not (is_asked or target.is_numeric) or not (plan.conditions or is_listing):
        raise UnclearError
    given = [one for one in plan.conditions if one.field is target and not (one.is_negated or one.threshold)]
    if any(one.mentions[0].kind != "period" for one in given):
        raise UnclearError
    if any("and" in one.lead for one in reading.find("label", "amount")):
        raise UnclearError("It asks for several columns, which takes SQL.")
    where = plan.where()
    plan.finish(target)
    both = next((one for one in plan.conditions if one.joiner == "and" and not one.is_negated), None)
    is_guess = all(one.cost >= ALIKE for one in reading.mentions if one.field is target)
    if target.role == "amount" and (not plan.conditions or (is_guess and not is_asked)):
        raise UnclearError
    if target.role == "amount" and (
        target.adds_up or plan.runner.one(f"COUNT(DISTINCT {target.sql})", where) > 1
    ):
        key = both.field if both and both.mentions[0].kind == "value" else None
        return plan.runner.run(
            Query(key, plan.over_rows(Measure("", target), where, is_grouped=bool(key)), where)
        )
    plan.check_negations(target)
    result = plan.runner.run(Query(target, None, where))
    if expected and expected.number != len(result.rows):
        raise UnclearError(f"It asks for {expected.text}, and {len(result.rows):,} fit.")
    if len(result.rows) > 1:
        if both and target.distinct_share < 1 and both.field.distinct_share < 1:
            raise UnclearError("“and” may mean either of them, or both.")
        head = next((one for one in reading.mentions if one.kind in ("label", "rows")), None)
        if head and not head.is_plural and {"a", "an", "one", "only", "the"} & set(head.lead):
            raise UnclearError(f"It asks for one {target.name}, and {len(result.rows):,} fit.")
    return result


def _group_threshold(plan: Plan) -> Condition | None:
    """Return the comparison in "customers with over 5 orders", which tests groups and not rows."""
    reading = plan.reading
    asker = next(iter(reading.find("count", "ask")), None)
    head = asker and reading.head_after(asker)
    if not (head and head.kind == "label" and head.column.distinct_share < 1):
        return None
    for one in plan.conditions:
        is_summed = one.field.adds_up and head.column.distinct_share <= 0.5
        is_named = one.field.role == "amount" and reading.find("aggregate")
        if one.threshold.startswith(("<", ">", "BETWEEN")) and (
            one.field is FREQUENCY or is_summed or is_named
        ):
            return one
    return None


def _groups_beyond(plan: Plan, threshold: Condition) -> Result:
    reading = plan.reading
    counter, key, function = reading.take_first("count"), take_target(reading), take_function(reading)
    is_count = threshold.field is FREQUENCY
    if not key or threshold.is_negated or (not is_count and reading.find("rows")):
        raise UnclearError("It may compare each row, or the total of each group.")
    measure = Measure("COUNT") if is_count else Measure(function or "SUM", threshold.field)
    query = Query(key, measure, plan.where(threshold), f"{measure.sql} {threshold.threshold}")
    plan.finish(key)
    result = plan.runner.run(query)
    if not counter:
        return result
    count, sql = len(result.rows), f"SELECT COUNT(*) FROM ({result.sql})"
    return replace(
        result, value=count, sql=sql, columns=[Measure("COUNT", key).name], rows=[[count]], unit=""
    )
