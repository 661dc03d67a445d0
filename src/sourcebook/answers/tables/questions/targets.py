"""Takes the parts of a question that say which column to answer with, or to group by."""

from sourcebook.answers.tables.questions.fields import Field, holds_full_names
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.vocabulary import PEOPLE, PLACES, key_of


def take_target(reading: Reading, measured: Field | None = None) -> Field | None:
    """Take the column that "which", "who", "when" or "where" asks for."""
    askers = [one for one in reading.find("ask") if one.operator != "how much" or one.field]
    asker = next((one for one in askers if one.operator != "which"), askers[0] if askers else None)
    if asker and asker.field:
        reading.take(asker)
        return asker.field
    wanted = asker.operator if asker else "which"
    head = asker and reading.head_after(asker)
    columns = [
        one
        for one in reading.find("label", "amount")
        if one.field is not measured
        and (one is head or one.field not in reading.conditioned)
        and _answers(reading, wanted, one)
    ]
    nouns = [one for one in reading.mentions if one.kind in ("rows", "value")]
    # In "which orders have a discount", the column after the noun is not what is asked for.
    asks_for_rows = wanted == "which" and head in nouns and not (head and {"of", "for"} & set(head.lead))
    if columns and not (asks_for_rows and head and (head.kind == "rows" or not head.lead)):
        target = head if head in columns and head else columns[0]
        following = reading.after(target, "label")  # In "the customer name", the second word adds nothing.
        reading.take(target, following if following and following.words <= {"name", "names"} else None)
        return target.field
    if wanted != "which":
        return _implied_target(reading, wanted)
    is_about_rows = asks_for_rows or reading.find("rows") or (asker and not head)
    return (reading.compared_with or reading.schema.name_field) if is_about_rows else None


def take_group(reading: Reading) -> Field | None:
    """Take the column after "per", "each" or "by"."""
    markers, labels = reading.find("each"), reading.find("label")
    keys = [one for one in labels if "by" in one.lead or reading.before(one, "each")]
    times = [one for one in labels if one.column.role == "time_unit" or one.column.is_time]
    keys += [one for one in times if one.text.endswith("ly")]
    if len(set(keys)) > 1 or (keys and reading.after(keys[0], "label")):
        raise UnclearError("It groups by several columns, which takes SQL.")
    if keys:
        reading.take(keys[0], *markers)
        # "Per year" only repeats the name of a column such as Annual cost.
        is_rate = keys[0].column.role == "time_unit" and any(
            keys[0].column.words[0] in one.words for one in reading.schema.amounts
        )
        if is_rate and any(keys[0].column.words[0] not in one.column.words for one in reading.find("amount")):
            raise UnclearError
        return None if is_rate else keys[0].field
    # "The average per order" is the average of the rows.
    if any(one.operator == "AVG" for one in reading.find("aggregate")):
        reading.take(*(marker for marker in markers if reading.after(marker, "rows")))
    return None


def _answers(reading: Reading, asker: str, column: Mention) -> bool:
    field = column.column
    if asker == "when":
        return field.is_time or bool({"date", "year", "season"} & set(field.words))
    is_object = bool({"with", "for", "from", "to", "at"} & set(column.lead))
    if asker == "which" and field.role == "date" and column.is_plural and len(field.words) > 1:
        return key_of(column.text.split()[-1]) == field.words[-1]  # "Which leases" are no Lease end.
    if asker == "which":
        # In "the cheapest wine from portugal", the last word is a condition that no cell meets.
        return not (column.is_guess and (is_object or "in" in column.lead))
    # "Who has the biggest deal?" asks for a person if there is a column of them, and not for the deal.
    kinds = PEOPLE if asker == "who" else PLACES
    is_named = asker == "who" and {"is", "was", "are", "were", *column.words} & set(reading.words[1:2])
    if not (is_named or field.concepts & kinds) and reading.schema.with_concept(*kinds):
        return False
    return field.role == "text" and not field.is_mostly_digits and not is_object


def _implied_target(reading: Reading, asker: str) -> Field:
    schema = reading.schema
    texts = [f for f in schema.fields if f.role == "text" and f not in reading.conditioned]
    if asker == "when":
        fitting = [schema.main_time] if schema.main_time else [f for f in texts if f.words == ("date",)]
    elif asker == "where":
        fitting = [field for field in texts if field.concepts & PLACES]
    elif reading.compared_with in texts and reading.compared_with:
        fitting = [reading.compared_with]
    else:
        named = [field for field in texts if field is schema.name_field and not field.is_mostly_digits]
        people = [field for field in texts if field.concepts & PEOPLE]
        if any(holds_full_names(field.columns[0]) for field in named):  # The Candidate, not the Recruiter.
            people = [field for field in people if "doer" not in field.concepts]
        fitting = [field for field in named if field in people] or people or named
    if len(fitting) != 1:
        raise UnclearError(f"It is unclear which column “{asker}” asks for.")
    return fitting[0]
