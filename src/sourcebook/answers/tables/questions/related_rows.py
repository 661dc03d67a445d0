"""Conditions that refer to another row: "more than Acme", "the same city as Ana", "the row after Acme"."""

from sourcebook.answers.tables.questions.conditions import Condition, direction
from sourcebook.answers.tables.questions.fields import FREQUENCY, ROW_ORDER, Field
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.queries import Runner


def relate_to_row(reading: Reading, runner: Runner, condition: Condition) -> Condition:
    """If a condition only picks the row that others are compared with, return that comparison instead."""
    if len(condition.options) > 1 or condition.threshold or condition.is_negated:
        return condition
    value = condition.mentions[0]
    earlier = [
        one for one in reading.left if one.kind != "rows" and reading.position(one) < reading.position(value)
    ]
    relation = earlier and (
        _neighbour(reading, earlier, value) or _beyond(reading, earlier) or _same(reading, earlier, value)
    )
    if not relation:
        return condition
    if runner.count((condition.sql,)) != 1:
        raise UnclearError(f"“{value.text}” is not one row.")
    field, test = relation
    sql = f"{field.sql} {test} ({runner.select(field.sql, (condition.sql,))})"
    sql += f" AND ({condition.sql}) IS NOT TRUE" if test == "=" else ""
    reading.compared_with = condition.field
    return Condition(field, (sql,), condition.mentions, threshold=sql)


def _neighbour(reading: Reading, earlier: list[Mention], value: Mention) -> tuple[Field, str] | None:
    step = earlier[-1]
    if step.kind != "neighbour" or (value.period and not value.period.day):
        return None
    noun = next(iter(reading.find("label", "rows")), None)
    if reading.find("count", "aggregate", "extreme") or (noun and noun.is_plural) or "much" in reading.words:
        raise UnclearError
    time = reading.schema.main_time
    if time and not {"listed", "list", "above", "below"} & set(reading.words):
        days = [str(day) for cell in time.columns[0].cells if (day := time.columns[0].values.get(cell))]
        if days != sorted(days):
            raise UnclearError(f"The rows are not in the order of {time.name}.")
    reading.take(*(one for one in reading.find("neighbour") if one.operator == step.operator))
    return ROW_ORDER, "- 1 =" if step.operator == "+" else "+ 1 ="


def _beyond(reading: Reading, earlier: list[Mention]) -> tuple[Field, str] | None:
    word = next((one for one in reversed(earlier) if one.kind == "compare"), None)
    if not word or earlier[-1].kind != "than":
        return None
    named = reading.after(word, "amount") or reading.before(word, "amount")
    field = named.field if named else word.field
    if not field or field is FREQUENCY:
        return None
    if field.adds_up and any(one.column.distinct_share < 0.8 for one in reading.find("label")):
        raise UnclearError("It may compare single rows, or the totals of groups.")
    reading.take(word, named, earlier[-1])
    return field, direction(word, field)


def _same(reading: Reading, earlier: list[Mention], value: Mention) -> tuple[Field, str] | None:
    word = next((one for one in earlier if one.kind == "same"), None)
    column = word and reading.head_after(word)
    if not (word and column and column.field and "as" in value.lead):
        return None
    reading.take(word, column, reading.after(word, "count"))
    return column.field, "="
