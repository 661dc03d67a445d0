"""Takes the parts of a question that choose rows, and writes them as SQL conditions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sourcebook.answers.tables.engine import literal
from sourcebook.answers.tables.questions.fields import Field
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.operands import (
    bounds,
    compared_field,
    in_unit,
    is_asked_for,
    numbered_field,
    time_field,
)
from sourcebook.answers.tables.questions.vocabulary import (
    ABOUT_QUALITY,
    ABOUT_TIME,
    MEASURE_VERBS,
    YES,
    key_of,
)

_HAVING = frozenset({"has", "have", "had", "having", "with", "get", "got"})
_OPPOSITE = {">": "<", "<": ">", ">=": "<=", "<=": ">="}


@dataclass(frozen=True)
class Condition:
    """A test on one field. "North or South" has two options, of which a row must meet one."""

    field: Field
    options: tuple[str, ...]
    mentions: tuple[Mention, ...]
    """The value behind each option."""
    is_negated: bool = False
    threshold: str = ""
    """For a comparison with a number: the SQL after the field, such as `> 5`."""
    joiner: str = ""
    """The word between its options: `and`, `or` or `than`."""

    @property
    def either(self) -> str:
        return self.options[0] if len(self.options) == 1 else f"({' OR '.join(self.options)})"

    @property
    def sql(self) -> str:
        return f"({self.either}) IS NOT TRUE" if self.is_negated else self.either


def take_conditions(reading: Reading) -> list[Condition]:
    """Take every part that chooses rows. Values of the same column become the options of one condition."""
    rules: list[tuple[list[Mention], Callable[[Reading, Mention], Condition | None]]] = [
        (reading.find("number", "period"), _range),
        (reading.find("number", "period"), _comparison),
        (reading.find("value", "number", "period"), _equality),
        (reading.find("label", "amount"), _presence),
    ]
    found = [
        c for mentions, rule in rules for one in mentions if one in reading.left and (c := rule(reading, one))
    ]
    merged: list[Condition] = []
    for condition in sorted(found, key=lambda condition: reading.position(condition.mentions[0])):
        earlier = next((c for c in merged if c.field is condition.field and _are_options(c, condition)), None)
        if earlier:
            merged[merged.index(earlier)] = _joined(reading, earlier, condition)
        else:
            merged.append(condition)
    return merged


def direction(mention: Mention, field: Field) -> str:
    """Return a comparison's or an extreme's operator for a field. The highest rank is the lowest number."""
    flipped = {**_OPPOSITE, "MAX": "MIN", "MIN": "MAX"}
    is_height = any(word.startswith(("high", "low", "above", "below")) for word in mention.words)
    if field.role == "rank" and (is_height or mention.words & ABOUT_QUALITY):
        return flipped[mention.operator]
    if mention.words & (ABOUT_QUALITY - {"top", "bottom"}) and field.concepts & {"price", "duration"} - {
        "revenue"
    }:
        raise UnclearError(f"“{mention.text}” may mean the highest or the lowest {field.name}.")
    return mention.operator


def _are_options(first: Condition, second: Condition) -> bool:
    return not (first.threshold or second.threshold or (second.is_negated and not first.is_negated))


def _joined(reading: Reading, first: Condition, second: Condition) -> Condition:
    value = second.mentions[0]
    between = reading.mentions[reading.position(first.mentions[-1]) + 1 : reading.position(value)]
    word = next((one for one in between if one.kind in ("or", "than") and one in reading.left), None)
    reading.take(word)
    has_and = any("and" in one.lead for one in (*between, value))
    joiner = word.kind if word else "and" if has_and else first.joiner
    return replace(
        first, options=(*first.options, *second.options), mentions=(*first.mentions, value), joiner=joiner
    )


def _take_negation(reading: Reading, *mentions: Mention | None) -> bool:
    """Take a "not" that stands before the first of these parts."""
    first = min(filter(None, mentions), key=reading.position)
    word = reading.before(reading.before(first, "rows") or first, "not")
    if word and word.words == {"out", "of"} and first.kind == "value":
        return False  # "Out of A and B" chooses between them.
    reading.take(word)
    return word is not None


def _range(reading: Reading, low: Mention) -> Condition | None:
    """Read "between 5 and 10" and "from March to May"."""
    high = reading.after(low, low.kind)
    if not high or reading.find("difference"):
        return None
    if not (("between" in low.lead and "and" in high.lead) or {"to", "through"} & set(high.lead)):
        return None
    field, named = compared_field(reading, low, high)
    reading.take(low, high, named)
    if low.period and high.period:
        start, _ = bounds(field, low.period._replace(year=low.period.year or high.period.year))
        sql = f"{field.sql} >= {start} AND {field.sql} < {bounds(field, high.period)[1]}"
        return Condition(field, (f"({sql})",), (low,), _take_negation(reading, low, named), sql)
    threshold = f"BETWEEN {literal(in_unit(low, field))} AND {literal(in_unit(high, field))}"
    return Condition(
        field, (f"{field.sql} {threshold}",), (low,), _take_negation(reading, low, named), threshold
    )


def _comparison(reading: Reading, value: Mention) -> Condition | None:
    """Read "more than 5 units", "more units than 5", "5 units or more" and "before March"."""
    than = reading.before(value, "than")
    inner = reading.before(than or value, "amount", "label")
    word = reading.before(than or value, "compare") or (inner and reading.before(inner, "compare"))
    operator, used = "", [value, word, than]
    if not word:
        noun = reading.after(value, "amount", "rows")
        either = reading.after(noun or value, "or")
        word = either and reading.after(either, "compare")
        if not word or reading.after(word, "than", "number", "period"):
            return None
        operator, used = "=", [value, either, word]
    is_about_time = bool(word.words & ABOUT_TIME) or bool(word.field and word.field.is_time)
    is_bound = "=" in word.operator + operator
    if (is_about_time != bool(value.period) and not is_bound) or (is_about_time and not value.period):
        return None
    if not than and not operator and not {"the", "of", "a"}.issuperset(value.lead):
        return None
    before_value = reading.position(word) < reading.position(value)
    field, named = compared_field(
        reading, word if before_value else value, value if before_value else word, inner, word.field
    )
    operator = direction(word, field) + operator
    is_negated = _take_negation(reading, word, value, named)
    reading.take(*used, named)
    reading.conditioned.add(field)
    if value.period:
        start, end = bounds(field, value.period)
        threshold = {">": f">= {end}", ">=": f">= {start}", "<": f"< {start}", "<=": f"< {end}"}.get(operator)
    else:
        threshold = f"{operator} {literal(in_unit(value, field))}" if operator in _OPPOSITE else None
    if not threshold:
        raise UnclearError
    return Condition(field, (f"{field.sql} {threshold}",), (value,), is_negated, threshold)


def _equality(reading: Reading, value: Mention) -> Condition | None:
    """Read "in the North region", "in March" and "week 5"."""
    following = None if value.is_owner else reading.after(value, "label", "amount")
    beside = [reading.before(value, "label", "amount"), following]
    if value.period:
        field, named = time_field(reading), None
        # In "Q1 and Q2 2025", the year belongs to both.
        year = next((one.period.year for one in reading.mentions if one.period and one.period.year), None)
        start, end = bounds(field, value.period._replace(year=value.period.year or year))
        is_one_year = field.role == "year" and value.period.months == 12
        sql = f"{field.sql} = {start}" if is_one_year else f"({field.sql} >= {start} AND {field.sql} < {end})"
    elif value.field:
        field = value.field
        named = next(
            (one for one in beside if one and one.field is field and not is_asked_for(reading, one)), None
        )
        listed = ", ".join(map(literal, value.cells))
        sql = f"{field.sql} = {listed}" if len(value.cells) == 1 else f"{field.sql} IN ({listed})"
    elif numbered := numbered_field(reading, value, beside):
        field, named = numbered
        sql = f"{field.sql} {value.operator or '='} {literal(in_unit(value, field))}"
    else:
        return None
    is_negated = _take_negation(reading, value, named) != (value.operator == "not")
    reading.take(value, named)
    return Condition(field, (sql,), (value,), is_negated)


def _presence(reading: Reading, column: Mention) -> Condition | None:
    """Read "remote" where that column holds yes and no, "with a discount" and "without an owner"."""
    field = column.column
    if field.role == "flag":
        cells = [literal(cell) for cell in field.columns[0].values if cell.lower() in YES]
        sql = f"{field.sql} IN ({', '.join(cells)})"
    elif reading.before(column, "not") or _is_had(reading, column):
        is_there = "> 0" if "profit" in field.concepts else "<> 0"  # A loss is no profit.
        sql = f"{field.sql} {is_there}" if field.role == "amount" else f"{field.sql} IS NOT NULL"
        if field.role == "text":
            sql = f"{field.sql} NOT IN ('none', 'n/a', 'no')"
    else:
        return None
    is_negated = _take_negation(reading, column)
    reading.take(column)
    return Condition(field, (sql,), (column,), is_negated, sql)


def _is_had(reading: Reading, column: Mention) -> bool:
    """Return whether a question ends with something that the rows have: "how many orders have a discount"."""
    asker = next(iter(reading.find("count", "ask")), None)
    head = asker and reading.head_after(asker)
    is_last = (reading.after(column, "rows") or column) is reading.mentions[-1] and not column.is_guess
    is_object = not _HAVING.isdisjoint(column.lead) or "stock" in column.words
    is_object |= not MEASURE_VERBS.isdisjoint(map(key_of, column.lead))
    is_plain = not reading.find("extreme", "aggregate", "compare", "same")
    return (
        is_last
        and is_object
        and is_plain
        and head is not None
        and head.kind in ("rows", "label")
        and head is not column
    )
