"""Conditions that refer to other cells: "more than Acme", "the row after Acme", "above average"."""

from sourcebook.answers.tables.questions.conditions import Condition, direction
from sourcebook.answers.tables.questions.fields import FREQUENCY, ROW_ORDER, Field
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.queries import Runner
from sourcebook.answers.tables.questions.vocabulary import ABOUT_COUNTS, ABOUT_TIME, MONEY

_MEASURED_AGAINST = {"budget": MONEY, "reorder": {"stock", "quantity"}}
"""What "over budget" and "below the reorder level" compare, without naming it."""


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


def take_column_comparison(reading: Reading, runner: Runner, others: list[Condition]) -> list[Condition]:
    """Take a comparison with another column or with the average: "over budget", "above the average"."""
    word = next(iter(reading.find("compare")), None)
    noun = next(iter(reading.find("rows", "label", "ask")), None)
    asks_how_much = any(one.operator == "how much" for one in reading.find("ask"))
    if (
        not word
        or not noun
        or asks_how_much
        or reading.position(noun) > reading.position(word)
        or word.words & ABOUT_TIME
    ):
        return []
    than = reading.after(word, "than")
    average = reading.after(than or word, "aggregate")
    other = reading.after(average or than or word, "amount")
    own = reading.before(word, "amount")
    field = word.field or (own and own.field)
    if average and average.operator == "AVG" and (field := field or (other and other.field)):
        if others or (other and other.field is not field) or not field.is_numeric:
            raise UnclearError("It is unclear which rows the average is taken over.")
        right = f"({runner.select(f'AVG({field.sql})', ())})"
    elif other and not average and other is reading.mentions[-1] and (than or not word.words & ABOUT_COUNTS):
        kinds = {kind for concept in other.column.concepts for kind in _MEASURED_AGAINST.get(concept, ())}
        rest = [one for one in reading.schema.with_concept(*kinds) if one is not other.field]
        field = field or (rest[0] if len(rest) == 1 else None)
        right = other.column.sql
    else:
        return []
    if not field or field is FREQUENCY or any(one.column.distinct_share < 1 for one in reading.find("label")):
        raise UnclearError("It is unclear which figures to compare.")
    reading.take(word, than, average, other, own)
    sql = f"{field.sql} {direction(word, field)} {right}"
    return [Condition(field, (sql,), (word,), threshold=sql)]


def _neighbour(reading: Reading, earlier: list[Mention], value: Mention) -> tuple[Field, str] | None:
    step = earlier[-1]
    if step.kind != "neighbour" or (value.period and not value.period.day):
        return None
    noun = next(iter(reading.find("label", "rows")), None)
    if reading.find("count", "aggregate", "extreme") or (noun and noun.is_plural) or "much" in reading.words:
        raise UnclearError
    time = reading.schema.main_time or next(iter(reading.schema.times), None)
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
