"""Takes the parts of a question that say what to compute, and which column to answer with."""

from sourcebook.tables.questions.fields import Field, sum_of
from sourcebook.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.tables.questions.queries import Measure
from sourcebook.tables.questions.vocabulary import PEOPLE, PLACES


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
    if len(fields) < 2:
        return next(iter(fields), None)
    is_one_kind = all(field.adds_up and field.concepts == fields[0].concepts for field in fields)
    if "and" not in mentions[-1].lead or not is_one_kind:
        raise UnclearError(f"It is unclear whether {' or '.join(field.name for field in fields)} is meant.")
    return sum_of(fields)


def main_amount(reading: Reading) -> Field:
    if field := reading.schema.main_amount:
        return field
    raise UnclearError("It does not say which column to compute with.")


def take_measure(reading: Reading, counter: Mention | None = None) -> Measure | None:
    """Take the figure that is asked for. `counter` is a word such as "most" that may count a noun after it.

    An amount that is named without a function comes back without one.
    """
    function = take_function(reading)
    counts = reading.find("count")
    reading.take(*counts)
    counter = counts[0] if counts else counter
    head = counter and reading.head_after(counter)
    amounts = reading.find("amount")
    if counts and any(one.column.is_money for one in amounts) and not counts[0].words & {"amount"}:
        if not (head and head.kind == "amount" and not head.is_guess and "total" not in head.words):
            raise UnclearError  # Money is not counted: "how many sales" asks for rows.
    if counts and amounts and head and head.kind in ("rows", "label"):
        is_unit_noun = head.kind == "rows" and (head.is_guess or reading.before(head, "amount"))
        if not is_unit_noun and not (_is_goods(head) and "quantity" in amounts[0].column.concepts):
            raise UnclearError
        reading.take(head)
    if amount := take_amount(reading, amounts):
        return Measure(function, amount)
    if counts or (counter and head):
        if function in ("AVG", "MEDIAN"):
            raise UnclearError
        return _count(reading, head, is_stated=bool(counts))
    return Measure(function, main_amount(reading)) if function else None


def _count(reading: Reading, head: Mention | None, *, is_stated: bool) -> Measure:
    is_distinct = reading.take_first("distinct") is not None
    if head and head.kind == "label" and head in reading.left:
        reading.take(head)
        field = head.column
        # Two people may share a name, so a column that nearly always differs stands for the rows.
        is_rows = field is reading.schema.name_field and field.concepts & PEOPLE and not is_distinct
        return Measure("COUNT") if is_rows else Measure("COUNT", field, is_distinct=True)
    if is_distinct:
        if not (head and head.kind == "rows" and reading.schema.name_field):
            raise UnclearError
        return Measure("COUNT", reading.schema.name_field, is_distinct=True)
    quantities = [field for field in reading.schema.amounts if "quantity" in field.concepts]
    if head and head.kind == "value" and _is_goods(head) and quantities:
        if len(quantities) > 1:
            raise UnclearError(f"It is unclear whether {quantities[0].name} or {quantities[1].name} is meant.")
        return Measure("", quantities[0])
    return Measure("COUNT")


def _is_goods(mention: Mention) -> bool:
    """Return whether a noun is something that a row may hold several of, such as "laptops"."""
    concepts = mention.field.concepts if mention.field else set()
    return bool(concepts & {"product", "category"}) or mention.text.lower() == "items"


def take_target(reading: Reading, measured: Field | None = None) -> Field | None:
    """Take the column that "which", "who", "when" or "where" asks for."""
    askers = [one for one in reading.find("ask") if one.operator != "how much" or one.field]
    asker = next((one for one in askers if one.operator != "which"), askers[0] if askers else None)
    if asker and asker.field:
        reading.take(asker)
        return asker.field
    columns = [one for one in reading.find("label", "amount") if one.field is not measured]
    fitting = [one for one in columns if not asker or _answers(asker.operator, one.column)]
    first = next(iter(reading.find("rows", "label", "amount")), None)
    asks_for_rows = first and first.kind == "rows" and not reading.after(first, "label", "amount")
    if fitting and not (asks_for_rows and asker and reading.head_after(asker) is first):
        target = fitting[0]
        # In "the customer name", the second word adds nothing.
        following = reading.after(target, "label")
        reading.take(target, following if following and following.words <= {"name", "names"} else None)
        return target.field
    if asker and asker.operator != "which":
        return _implied_target(reading, asker.operator)
    return reading.schema.name_field if asks_for_rows or (asker and not first) else None


def _answers(asker: str, field: Field) -> bool:
    if asker == "when":
        return field.is_time or bool({"date", "year", "season"} & set(field.words))
    return asker == "which" or field.role == "text"


def _implied_target(reading: Reading, asker: str) -> Field:
    schema = reading.schema
    given = {one.field for one in reading.mentions if one.kind == "value"}
    texts = [field for field in schema.fields if field.role == "text" and field not in given]
    if asker == "when":
        fitting = [schema.main_time] if schema.main_time else [f for f in texts if f.words == ("date",)]
    elif asker == "where":
        fitting = [field for field in texts if field.concepts & PLACES]
    else:
        named = [field for field in texts if field is schema.name_field]
        people = [field for field in texts if field.concepts & PEOPLE]
        fitting = [field for field in named if field in people] or people or named
    if len(fitting) != 1:
        raise UnclearError(f"It is unclear which column “{asker}” asks for.")
    return fitting[0]


def take_group(reading: Reading) -> Field | None:
    """Take the column after "per", "each" or "by"."""
    markers = reading.find("each")
    keys = [one for one in reading.find("label") if "by" in one.lead or reading.before(one, "each")]
    keys += [one for one in reading.find("label") if one.column.role == "time_unit" and one.text.endswith("ly")]
    keys += [one for one in reading.find("amount") if reading.before(one, "each") and one is reading.mentions[-1]]
    if len(set(keys)) > 1:
        raise UnclearError("It groups by several columns, which takes SQL.")
    if keys:
        reading.take(keys[0], *markers)
        return keys[0].field
    # "The average per order" is the average of the rows.
    if any(one.operator == "AVG" for one in reading.find("aggregate")):
        reading.take(*(marker for marker in markers if reading.after(marker, "rows")))
    return None
