"""Takes the parts of a question that say what to compute."""

from sourcebook.answers.tables.questions.fields import Field, sum_of
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.queries import Measure
from sourcebook.answers.tables.questions.vocabulary import (
    CONCEPTS,
    COUNTED_NOUNS,
    MONEY,
    PEOPLE,
    THINGS,
    key_of,
)


def take_function(reading: Reading) -> str:
    """Take the words that name an aggregate function. "The average total" is an average."""
    named = reading.find("aggregate")
    functions = {mention.operator for mention in named}
    if len(functions - {"SUM"}) > 1 or (len(functions) > 1 and "and" in named[-1].lead):
        raise UnclearError("It asks for several figures. Ask for one at a time.")
    reading.take(*named)
    return next(iter(functions - {"SUM"} or functions), "")


def take_amount(reading: Reading, mentions: list[Mention]) -> Field | None:
    """Take the parts that name one amount, or several that are joined by "and"."""
    fields = list(dict.fromkeys(mention.column for mention in mentions))
    reading.take(*mentions)
    # In "the stock value", the stock is only a factor of the value.
    fields = [one for one in fields if not any(set(one.columns) < set(other.columns) for other in fields)]
    if len(fields) < 2:
        return next(iter(fields), None)
    is_one_kind = all(field.adds_up and field.concepts == fields[0].concepts for field in fields)
    if "and" not in mentions[-1].lead or not is_one_kind:
        raise UnclearError(f"It is unclear whether {' or '.join(field.name for field in fields)} is meant.")
    return sum_of(fields)


def main_amount(reading: Reading) -> Field:
    """Return the amount that is meant where none is named."""
    field = reading.schema.main_amount
    is_across_columns = reading.schema.name_field in reading.conditioned and any(
        one.operator in ("AVG", "MEDIAN", "MAX", "MIN") for one in reading.mentions
    )
    if is_across_columns and any(one.is_period for one in reading.schema.amounts):
        # Under Jan, Feb, Mar and Total, "the average rent" is not the row's total.
        raise UnclearError("It computes across the columns of a row, which takes SQL.")
    has_unknown_noun = any(one.kind == "rows" and one.is_guess for one in reading.mentions)
    if field and not (has_unknown_noun and field.words != ("total",)):
        return field
    raise UnclearError("It does not say which column to compute with.")


def take_measure(reading: Reading, counter: Mention | None = None) -> Measure | None:
    """Take the figure that is asked for. `counter` is a word such as "most" that may count a noun after it.

    An amount that is named without a function comes back without one.
    """
    summed = [reading.head_after(one) for one in reading.find("aggregate") if one.operator == "SUM"]
    function, counts = take_function(reading), reading.find("count")
    reading.take(*counts)
    counter = counts[0] if counts else counter
    head = counter and reading.head_after(counter)
    amounts = reading.find("amount")
    if counter and head and head.kind != "amount":
        amounts = [one for one in amounts if one.field not in reading.conditioned]
    if counter and amounts and (counts or head):
        _check_amount_is_counted(reading, counter, head, amounts[0])
    if amount := take_amount(reading, amounts):
        return Measure(function, amount)
    if not counter and function == "SUM" and (noun := summed[0]) and _is_countable(noun):
        _check_money_is_not_meant(reading, noun)
        head = counter = noun  # "Total orders" counts them, and "total expenses" adds them up.
    elif counter and head and "amount" in counter.words:
        _check_money_is_not_meant(reading, head)
    if not counts and counter and head and head.kind == "rows" and head.text.lower() == "time":
        raise UnclearError  # "The most time" is not "the most times".
    if counts or (counter and head):
        if function in ("AVG", "MEDIAN"):
            raise UnclearError("An average of counts takes SQL.")
        return _count(reading, head)
    return Measure(function, main_amount(reading)) if function else None


def _is_countable(noun: Mention) -> bool:
    is_money = bool(CONCEPTS.get(key_of(noun.text), set()) & MONEY)
    return noun.kind in ("rows", "label") and noun.is_plural and not noun.lead and not is_money


def _check_money_is_not_meant(reading: Reading, noun: Mention) -> None:
    """Refuse to count for "total donations" or "the amount of the grants", where each row is a payment."""
    key = key_of(noun.text)
    is_counted = key in COUNTED_NOUNS or CONCEPTS.get(key, set()) & (PEOPLE | THINGS)
    money = [field.name for field in reading.schema.amounts if field.is_money and field.adds_up]
    if money and noun.kind == "rows" and not is_counted:
        raise UnclearError(f"It may mean the number of rows, or the sum of {' or '.join(money)}.")


def _check_amount_is_counted(
    reading: Reading, counter: Mention, head: Mention | None, amount: Mention
) -> None:
    """Refuse a reading in which "how many" would be answered with an amount that counts something else."""
    field = amount.column
    is_money = field.is_money and bool(
        amount.is_guess or field.columns[0].unit or field.concepts.isdisjoint({"money", "revenue"})
    )
    if field.role == "rank" or (counter.kind == "count" and is_money and "amount" not in counter.words):
        raise UnclearError
    is_singular = amount.text.lower() == f"{field.name.lower()}s" and not field.concepts
    may_number_rows = not reading.conditioned or (
        field.distinct_share == 1 and reading.schema.name_field not in reading.conditioned
    )
    if head is amount and is_singular and may_number_rows:
        raise UnclearError  # A column called Lane or Round numbers its rows, and counts nothing.
    if head and head.kind in ("rows", "label") and head in reading.left:
        is_unit = head.kind == "rows" and (head.is_guess or reading.before(head, "amount"))
        is_stocked = _is_goods(head) and "quantity" in field.concepts
        if not (
            is_unit
            or is_stocked
            or (counter.kind != "count" and reading.before(head, "extreme") is None and head.lead)
        ):
            raise UnclearError
        reading.take(head if is_stocked else None)


def _count(reading: Reading, head: Mention | None) -> Measure:
    is_distinct, schema = reading.take_first("distinct") is not None, reading.schema
    if head and head.kind == "label" and head in reading.left:
        reading.take(head)
        field = head.column
        if field.role == "text" and field.is_mostly_digits and field.distinct_share < 1 and head.is_guess:
            raise UnclearError
        if (
            schema.name_field in reading.conditioned
            and field is not schema.name_field
            and schema.name_field.distinct_share == 1
        ):
            raise UnclearError(f"One row has one {field.name}.")
        if field.role == "date" and key_of(head.text) != field.words[-1]:
            return Measure("COUNT", field)  # The "hires" are the rows that have a Hire date.
        # Two people may share a name, so a column of names that nearly always differ stands for the rows.
        is_rows = (field is schema.name_field and field.concepts & PEOPLE) or (
            field in reading.conditioned and field.role == "text"
        )
        return Measure("COUNT") if is_rows and not is_distinct else Measure("COUNT", field, is_distinct=True)
    if is_distinct:
        if not (head and head.kind == "rows" and schema.name_field):
            raise UnclearError
        return Measure("COUNT", schema.name_field, is_distinct=True)
    quantities = [field for field in schema.amounts if "quantity" in field.concepts]
    if head and head.kind == "value" and _is_goods(head) and quantities:
        if len(quantities) > 1:
            raise UnclearError(
                f"It is unclear whether {quantities[0].name} or {quantities[1].name} is meant."
            )
        return Measure("", quantities[0])
    return Measure("COUNT")


def _is_goods(mention: Mention) -> bool:
    """Return whether a noun is something that a row may hold several of, such as "laptops"."""
    concepts = mention.field.concepts if mention.field else frozenset()
    return bool(concepts & {"product", "category"}) or mention.text.lower() == "items"
