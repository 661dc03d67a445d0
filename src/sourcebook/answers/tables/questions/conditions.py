"""Takes the parts of a question that choose rows, and writes them as SQL conditions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from sourcebook.answers.tables.questions.fields import FREQUENCY, Field
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.periods import Period
from sourcebook.answers.tables.questions.vocabulary import ABOUT_QUALITY, ABOUT_TIME, YES
from sourcebook.text.measures import CURRENCIES, measure_named

_HAVING = frozenset({"has", "have", "had", "having", "with"})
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
    def sql(self) -> str:
        either = self.options[0] if len(self.options) == 1 else f"({' OR '.join(self.options)})"
        return f"({either}) IS NOT TRUE" if self.is_negated else either


def literal(value: object) -> str:
    """Write a value for SQL."""
    return f"{value:.15g}" if isinstance(value, float) else "'" + str(value).replace("'", "''") + "'"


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
    verb = reading.before(first, "verb", "rows")
    word = reading.before(verb or first, "not")
    reading.take(word)
    return word is not None


def _range(reading: Reading, low: Mention) -> Condition | None:
    """Read "between 5 and 10" and "from March to May"."""
    high = reading.after(low, low.kind)
    if not high or reading.find("difference"):
        return None
    if not (("between" in low.lead and "and" in high.lead) or {"to", "through"} & set(high.lead)):
        return None
    field, named = _compared_field(reading, low, high)
    reading.take(low, high, named)
    if low.period and high.period:
        start, _ = _bounds(field, low.period._replace(year=low.period.year or high.period.year))
        sql = f"{field.sql} >= {start} AND {field.sql} < {_bounds(field, high.period)[1]}"
        return Condition(field, (f"({sql})",), (low,), _take_negation(reading, low, named), sql)
    threshold = f"BETWEEN {literal(_in_unit(low, field))} AND {literal(_in_unit(high, field))}"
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
    field, named = _compared_field(
        reading, word if before_value else value, value if before_value else word, inner, word.field
    )
    operator = direction(word, field) + operator
    is_negated = _take_negation(reading, word, value, named)
    reading.take(*used, named)
    if value.period:
        start, end = _bounds(field, value.period)
        threshold = {">": f">= {end}", ">=": f">= {start}", "<": f"< {start}", "<=": f"< {end}"}.get(operator)
    else:
        threshold = f"{operator} {literal(_in_unit(value, field))}" if operator in _OPPOSITE else None
    if not threshold:
        raise UnclearError
    return Condition(field, (f"{field.sql} {threshold}",), (value,), is_negated, threshold)


def _compared_field(
    reading: Reading,
    first: Mention,
    last: Mention,
    inner: Mention | None = None,
    implied: Field | None = None,
) -> tuple[Field, Mention | None]:
    """Return the field that the words from `first` to `last` compare, and the part that names it."""
    value = last if last.kind in ("number", "period") else first
    if value.period:
        return _time_field(reading, implied)
    following = reading.after(value, "amount", "label", "rows") or reading.after(
        last, "amount", "label", "rows"
    )
    adjacent = following if following and set(following.lead) <= {"in", "of"} else None
    for named in (inner, adjacent, reading.before(first, "amount", "label"), following):
        if named and named.field and named.field.holds_numbers and implied in (None, named.field):
            return named.field, named
        if named is adjacent and named and named.kind == "rows" and not named.lead and not implied:
            return FREQUENCY, None if named.is_guess else named
    if implied:
        return implied, None
    if inner or (adjacent and not adjacent.lead):
        raise UnclearError
    schema, measure = reading.schema, value.quantity and value.quantity.measure
    if measure and measure.dimension not in CURRENCIES:
        ages = schema.with_concept("age") if measure == measure_named("year") else []
        fitting = [field for field in schema.amounts if _unit_size(field, measure.dimension)] or ages
    else:
        named_amounts = list(dict.fromkeys(one.column for one in reading.find("amount")))
        fitting = named_amounts or [field for field in [schema.main_amount] if field and field.is_money]
        if not measure and not named_amounts:
            # A bare number must lie among the values of one column: "over 50" is an age, and no salary.
            fitting = [field for field in schema.amounts if field.spans(value.number)]
        fitting = [field for field in fitting if field.is_money or not measure]
    if len(fitting) != 1:
        raise UnclearError(f"It is unclear which column to compare with {value.text}.")
    return fitting[0], None


def _unit_size(field: Field, dimension: str) -> float | None:
    """Return the size of the unit in a field's cells or name, if it has one of this dimension."""
    names = [
        *(column.unit for column in field.columns),
        *field.name.replace("_", " ").replace("(", " ").replace(")", " ").split(),
    ]
    units = (unit for name in names if (unit := measure_named(name)) and unit.dimension == dimension)
    return next((float(unit.size) for unit in units), None)


def _in_unit(value: Mention, field: Field) -> float:
    """Return a number in the unit of the field that it is compared with."""
    measure = value.quantity and value.quantity.measure
    size = measure and _unit_size(field, measure.dimension)
    if measure and size:
        return value.number * float(measure.size) / size
    is_years_of_age = measure == measure_named("year") and "age" in field.concepts
    if (
        measure
        and not is_years_of_age
        and (any(one.unit for one in field.columns) or measure.dimension not in CURRENCIES)
    ):
        raise UnclearError(f"{field.name} is not known to be in the unit of “{value.text}”.")
    if field.columns and {"thousand", "million", "billion", "000"} & set(field.all_words):
        raise UnclearError(f"{field.name} is scaled, so “{value.text}” may mean two amounts.")
    return value.number


def _time_field(reading: Reading, implied: Field | None = None) -> tuple[Field, Mention | None]:
    named = [one for one in reading.find("label") if one.column.is_time]
    if field := implied or (named[-1].field if named else reading.schema.main_time):
        return field, None
    names = " or ".join(field.name for field in reading.schema.times)
    raise UnclearError(f"It is unclear whether {names} is meant.")


def _bounds(field: Field, period: Period) -> tuple[str, str]:
    """Return a period's start and the first value after it, as SQL."""
    if field.role == "year":
        if not period.year or period.months < 12:
            raise UnclearError(f"{field.name} holds only years.")
        return str(period.year), str(period.year + period.months // 12)
    days = {str(value)[:10] for value in field.columns[0].values.values()}
    years = sorted({int(day[:4]) for day in days})

    def in_year(year: int) -> tuple[str, str]:
        try:
            start, end = map(date.isoformat, period.bounds(year))
        except ValueError:  # 29 February
            return "", ""
        return start, end

    if period.year or len(years) > 1:
        spans = {year: in_year(year) for year in years}
        years = (
            [period.year]
            if period.year
            else [y for y, (a, b) in spans.items() if any(a <= d < b for d in days)]
        )
    if len(years) != 1:
        raise UnclearError(f"{field.name} covers several years. Say which one is meant.")
    start, end = in_year(years[0])
    return literal(start), literal(end)


def _equality(reading: Reading, value: Mention) -> Condition | None:
    """Read "in the North region", "in March" and "week 5"."""
    beside = [reading.before(value, "label", "amount"), reading.after(value, "label", "amount")]
    if value.period:
        field, named = _time_field(reading)
        # In "Q1 and Q2 2025", the year belongs to both.
        year = next((one.period.year for one in reading.mentions if one.period and one.period.year), None)
        start, end = _bounds(field, value.period._replace(year=value.period.year or year))
        is_one_year = field.role == "year" and value.period.months == 12
        sql = f"{field.sql} = {start}" if is_one_year else f"({field.sql} >= {start} AND {field.sql} < {end})"
    elif value.field:
        field = value.field
        named = next(
            (one for one in beside if one and one.field is field and not _is_asked_for(reading, one)), None
        )
        listed = ", ".join(map(literal, value.cells))
        sql = f"{field.sql} = {listed}" if len(value.cells) == 1 else f"{field.sql} IN ({listed})"
    elif numbered := _numbered_field(reading, value, beside):
        field, named = numbered
        sql = f"{field.sql} = {literal(_in_unit(value, field))}"
    else:
        return None
    is_negated = _take_negation(reading, value, named) != (value.operator == "not")
    reading.take(value, named)
    return Condition(field, (sql,), (value,), is_negated)


def _is_asked_for(reading: Reading, column: Mention) -> bool:
    return reading.before(column, "ask", "count") is not None and not column.lead


def _numbered_field(
    reading: Reading, number: Mention, beside: list[Mention | None]
) -> tuple[Field, Mention | None] | None:
    """Return the field that a number is a value of. One next to "top" or "highest" counts rows instead."""
    extreme = reading.before(number, "extreme")
    if reading.after(number, "extreme") or (extreme and not number.lead):
        return None
    before, after = beside
    for named in (after if after and not after.lead else None, before):
        if named and named.column.holds_numbers and not _is_asked_for(reading, named):
            return named.column, named
    fields = reading.schema.fields
    if number.is_ordinal:
        fitting = [field for field in fields if field.role == "rank"]
    elif reading.before(number, "rows"):
        fitting = [field for field in fields if field.role == "identifier"]
    else:  # The second number in "week 3 or 4".
        earlier = [
            one for one in reading.mentions[: reading.position(number)] if one.kind in ("label", "amount")
        ]
        is_second = any(one.kind == "number" for one in reading.mentions[: reading.position(number)])
        fitting = [one.column for one in earlier if is_second and one not in reading.left][-1:]
    fitting = [field for field in fitting if number.number in field.columns[0].values.values()]
    return (fitting[0], None) if len(fitting) == 1 else None


def _presence(reading: Reading, column: Mention) -> Condition | None:
    """Read "remote" where that column holds yes and no, "with a discount" and "without an owner"."""
    field = column.column
    if field.role == "flag":
        cells = [literal(cell) for cell in field.columns[0].values if cell.lower() in YES]
        sql = f"{field.sql} IN ({', '.join(cells)})"
    elif reading.before(column, "not") or (
        _HAVING & set(column.lead) and _is_counted_by_presence(reading, column)
    ):
        sql = f"{field.sql} <> 0" if field.role == "amount" else f"{field.sql} IS NOT NULL"
        if field.role == "text":
            sql = f"lower({field.sql}) NOT IN ('none', 'n/a')"
    else:
        return None
    is_negated = _take_negation(reading, column)
    reading.take(column)
    return Condition(field, (sql,), (column,), is_negated, sql)


def _is_counted_by_presence(reading: Reading, column: Mention) -> bool:
    asker = next(iter(reading.find("count", "ask")), None)
    head = asker and reading.head_after(asker)
    is_plain = not reading.find("extreme", "aggregate", "compare", "same") and column is reading.mentions[-1]
    return is_plain and head is not None and head is not column and head.kind in ("rows", "label")
