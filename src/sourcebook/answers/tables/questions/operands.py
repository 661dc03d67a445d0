"""Finds the column that a number or a period is about, and writes it in that column's terms."""

from datetime import MAXYEAR

from sourcebook.answers.tables.engine import literal
from sourcebook.answers.tables.questions.fields import FREQUENCY, Field
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.periods import Period
from sourcebook.text.measures import CURRENCIES, measure_named


def compared_field(
    reading: Reading,
    first: Mention,
    last: Mention,
    inner: Mention | None = None,
    implied: Field | None = None,
) -> tuple[Field, Mention | None]:
    """Return the field that the words from `first` to `last` compare, and the part that names it."""
    value = last if last.kind in ("number", "period") else first
    if value.period:
        return time_field(reading, implied), None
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
        # The second bound in "over 10 units but under 20" is about the same column as the first.
        is_second_bound = {"and", "but"} & set(first.lead) and reading.mentions[
            reading.position(first) - 1
        ] not in reading.left
        bounded = [field for field in reading.conditioned if is_second_bound and field.is_numeric]
        named_amounts = bounded or list(dict.fromkeys(one.column for one in reading.find("amount")))
        fitting = named_amounts or [field for field in [schema.main_amount] if field and field.is_money]
        if not measure and not named_amounts:
            # A bare number must lie among the values of one column: "over 50" is an age, and no salary.
            fitting = [field for field in schema.amounts if field.spans(value.number)]
        fitting = [field for field in fitting if field.is_money or not measure]
    if len(fitting) != 1:
        raise UnclearError(f"It is unclear which column to compare with {value.text}.")
    return fitting[0], None


def numbered_field(
    reading: Reading, number: Mention, beside: list[Mention | None]
) -> tuple[Field, Mention | None] | None:
    """Return the field that a number is a value of. One next to "top" or "highest" counts rows instead."""
    extreme = reading.before(number, "extreme")
    if reading.after(number, "extreme") or (extreme and not number.lead):
        return None
    before, after = beside
    for named in (after if after and not after.lead else None, before):
        if named and named.column.holds_numbers and not is_asked_for(reading, named):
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


def is_asked_for(reading: Reading, column: Mention) -> bool:
    """Return whether a column stands right after "which" or "how many"."""
    return reading.before(column, "ask", "count") is not None and not column.lead


def time_field(reading: Reading, implied: Field | None = None) -> Field:
    """Return the column of dates or years that the question names, or else the table's main one."""
    named = [one for one in reading.find("label") if one.column.is_time]
    if field := implied or (named[-1].field if named else reading.schema.main_time):
        return field
    names = " or ".join(field.name for field in reading.schema.times)
    raise UnclearError(f"It is unclear whether {names} is meant.")


def in_unit(value: Mention, field: Field) -> float:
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


def _unit_size(field: Field, dimension: str) -> float | None:
    """Return the size of the unit in a field's cells or name, if it has one of this dimension."""
    return next((float(unit.size) for unit in field.units if unit.dimension == dimension), None)


def bounds(field: Field, period: Period) -> tuple[str, str]:
    """Return a period's start and the first value after it, as SQL."""
    if field.role == "year":
        if not period.year or period.months < 12:
            raise UnclearError(f"{field.name} holds only years.")
        return str(period.year), str(period.year + period.months // 12)
    start, end = period.bounds(period.year or _only_year(field, period))
    return literal(start), literal(end)


def _only_year(field: Field, period: Period) -> int:
    """Return the year that "in March" means: the only one that the column covers, or has rows for then."""
    days = {str(value)[:10] for value in field.columns[0].values.values()}
    years = {int(day[:4]) for day in days} - {MAXYEAR}  # 9999 stands for "never".
    if len(years) > 1:
        spans = {year: period.bounds(year) for year in years}
        years = {year for year, (start, end) in spans.items() if any(start <= day < end for day in days)}
    if len(years) != 1:
        raise UnclearError(f"{field.name} covers several years. Say which one is meant.")
    return years.pop()
