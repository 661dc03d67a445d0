"""The highest and lowest values, and the rows or groups that have them."""

from dataclasses import replace

from sourcebook.answers.tables.questions.conditions import Condition, direction
from sourcebook.answers.tables.questions.fields import FREQUENCY, ROW_ORDER, Field
from sourcebook.answers.tables.questions.measures import main_amount, take_function, take_measure
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.plan import Plan
from sourcebook.answers.tables.questions.queries import MAX_RESULT_ROWS, Measure, Query, Result, same_value
from sourcebook.answers.tables.questions.targets import take_group, take_target
from sourcebook.answers.tables.questions.vocabulary import ABOUT_COUNTS, ABOUT_QUALITY

_ASKING_FOR_A_ROW = frozenset({"which", "who", "whom", "when", "where", "name", "list"})
_COUNTS = frozenset({"quantity", "attendance", "population"})
_APPEARING = frozenset({"appear", "appears", "appeared", "listed", "use", "used"})


def ranking(plan: Plan, word: Mention, subject: Condition | None = None) -> Result:
    """Answer "the highest", "which has the most", "the top 3" and "the second cheapest".

    `subject` is the row or group that a statement ranks first. Its column is the one to answer with.
    """
    reading = plan.reading
    reading.take(word)
    top, skip = _take_places(reading, word)
    if word.operator == "ALL":  # "Rank the regions by revenue."
        if reading.position(word):
            raise UnclearError
        word, top = reading.stand_in(word, "extreme", "MAX"), MAX_RESULT_ROWS
        reading.take(word)
    is_grouped = reading.find("each") or (
        reading.mentions[-1].kind == "label" and "by" in reading.mentions[-1].lead and not word.field
    )
    group = take_group(reading) if is_grouped else None
    measure = _take_ranked_measure(reading, word)
    order = direction(word, measure.field or FREQUENCY)
    key = subject.field if subject else _offered_key(plan) or _take_key(reading, measure, word)
    where = plan.where(subject)
    _check_key(plan, key, measure)
    is_one_value = top == 1 and not skip
    if group and (key or measure.function or not is_one_value):
        raise UnclearError("It ranks within groups, which takes SQL.")
    plan.finish(key, group, measure.field)
    if (
        plan.runner.count(where) < 2
        and plan.conditions
        and (subject or any(one.is_guess for one in reading.mentions))
    ):
        raise UnclearError("Too few rows meet the conditions.")
    if not key and is_one_value:
        return plan.runner.run(Query(group, measure._replace(function=order), where))
    result = _rank_rows_or_groups(plan, Query(key, measure, where, order=order, top=top, skip=skip), word)
    is_coarse = measure.field and (measure.field.role == "year" or measure.field.role == "rank")
    if len(result.rows) > top and (is_coarse or _offered_key(plan)) and not subject:
        raise UnclearError(f"Several rows have the same {result.columns[-1]}.")
    return result


def _check_key(plan: Plan, key: Field | None, measure: Measure) -> None:
    """Refuse a ranking that would answer with another kind of thing than the question asks for."""
    reading = plan.reading
    if any(one.field is key and one.text.lower().endswith(("ly", "annual")) for one in reading.mentions):
        raise UnclearError  # "The highest monthly revenue" is a figure, and no month.
    heads = [head for one in reading.find("ask") if (head := reading.head_after(one)) and not head.lead]
    asks_for_row = any(one.operator == "when" for one in reading.find("ask")) or any(
        one.kind != "amount" and not (one.field and one.field.is_time) for one in heads
    )
    is_time = measure.field is not None and measure.field.is_time
    if not key and (measure.function or measure.field is ROW_ORDER or (asks_for_row and not is_time)):
        raise UnclearError
    if key and measure.function == "COUNT" and (key.distinct_share == 1 or key is measure.field):
        raise UnclearError(f"Each {key.name} has only one row.")
    is_choice = plan.pair and plan.pair.joiner == "or" and plan.pair.mentions[-1] is reading.mentions[-1]
    if is_choice and plan.pair and key is not plan.pair.field and "in" not in plan.pair.mentions[0].lead:
        raise UnclearError
    if any(
        one.is_guess and len(one.cells) > 1 and one.field is not reading.schema.name_field for one in heads
    ):
        raise UnclearError


def _take_places(reading: Reading, word: Mention) -> tuple[int, int]:
    """Return how many places are wanted, and how many better ones to pass over."""
    number = reading.before(word, "number") or reading.after(word, "number")
    if not (
        number
        and number.quantity
        and not number.quantity.measure
        and number.number in range(1, MAX_RESULT_ROWS)
    ):
        return 1, 0
    reading.take(number)
    return (1, int(number.number) - 1) if number.is_ordinal else (int(number.number), 0)


def _take_ranked_measure(reading: Reading, word: Mention) -> Measure:
    earlier = [one for one in reading.left if reading.position(one) < reading.position(word)]
    for one in earlier:
        head = reading.head_after(one)
        if (one.kind == "count" and not (head and head.kind == "amount")) or (
            one.kind == "aggregate" and head
        ):
            raise UnclearError("It computes over the rows of a ranking, which takes SQL.")
    if word.field:
        reading.take(*(one for one in earlier if one.kind == "count"))
        if word.field is FREQUENCY:
            counts = [one.name for one in reading.schema.amounts if one.adds_up and one.concepts <= _COUNTS]
            if counts and not word.words & {"common", "frequent"}:
                raise UnclearError(f"“{word.text}” may mean the number of rows, or {counts[0]}.")
            return Measure("COUNT")
        return Measure(take_function(reading) if word.field.role == "amount" else "", word.field)
    # Of two amounts, the one before "highest" is asked for: "the salary of whoever has the highest age".
    later = {one.field for one in reading.find("amount") if one not in earlier}
    asked = [one for one in earlier if one.kind == "amount" and later and one.field not in later]
    reading.take(*asked)
    measure = take_measure(reading, word if word.words & ABOUT_COUNTS else None)
    reading.put_back(*asked)
    return measure or _implied_measure(reading, word)


def _implied_measure(reading: Reading, word: Mention) -> Measure:
    ranks = [field for field in reading.schema.fields if field.role == "rank"]
    if word.words & ABOUT_COUNTS:
        if _APPEARING.isdisjoint(reading.words):
            raise UnclearError(f"It does not say what “{word.text}” counts.")
        return Measure("COUNT")
    if word.words & ABOUT_QUALITY and len(ranks) == 1:
        return Measure("", ranks[0])
    is_group = any(one.column.distinct_share < 1 for one in reading.find("label"))
    if reading.schema.lists_people and is_group and word.words & {"largest", "biggest", "smallest"}:
        return Measure("COUNT")  # The largest department is the one with the most people.
    amount = main_amount(reading)
    is_takings = amount.adds_up and amount.concepts & {"revenue", "money", "cost"}
    if (word.words & ABOUT_QUALITY and not is_takings) or (
        amount.is_for_one and len(reading.schema.amounts) > 1
    ):
        raise UnclearError(f"It does not say what “{word.text}” is measured by.")
    return Measure("", amount)


def _offered_key(plan: Plan) -> Field | None:
    """Return the column of "A or B" where those are the possible answers, and do not just choose the rows."""
    pair, reading = plan.pair, plan.reading
    if (
        not pair
        or pair.joiner != "or"
        or any(len(one.cells) > 1 or (one.period and pair.field.role == "date") for one in pair.mentions)
    ):
        return None
    head = next((reading.after(asker, "label") for asker in reading.find("ask")), None)
    return pair.field if not head or head.field is pair.field else None


def _take_key(reading: Reading, measure: Measure, word: Mention) -> Field | None:
    """Take the column to answer with, or return None if the highest or lowest value itself is asked for."""
    field = measure.field
    names_row = any(one.words & _ASKING_FOR_A_ROW for one in reading.find("ask"))
    first = next((one for one in reading.mentions if one.kind in ("label", "amount", "rows")), None)
    is_verb = first is not None and first.field is field and _is_verb(reading, first, word)
    names_row = names_row or is_verb
    if field and _asks_for_value(reading, field, first, names_row=names_row):
        return None
    key = take_target(reading, field) or (reading.schema.name_field if is_verb else None)
    is_numbered = not key or key.role != "text" or any(map(str.isdigit, key.columns[0].cells[0]))
    if first and first.kind == "rows" and key is reading.schema.name_field and not names_row and is_numbered:
        # "What was the largest order?" asks for its amount, unless orders have names.
        return None if field and field.is_numeric and not first.is_plural else key
    if not key and (names_row or not (first and first.field is field)):
        raise UnclearError("No column names the rows.")
    return key


def _is_verb(reading: Reading, measure: Mention, word: Mention) -> bool:
    """Return whether a column is named as in "the best paid", "the top earner" or "what sells best"."""
    distance, text = reading.position(measure) - reading.position(word), measure.text.lower()
    if distance == 1 and not measure.lead:
        is_doer = text.endswith(("er", "ers")) and text.rstrip("s") not in measure.column.name.lower()
        return measure.is_participle or is_doer
    is_after_what = reading.position(measure) == 1 and reading.words[0] == "what" and not measure.lead
    return distance == -1 and is_after_what and measure.kind == "amount" and not word.lead


def _asks_for_value(reading: Reading, field: Field, first: Mention | None, *, names_row: bool) -> bool:
    askers = reading.find("ask")
    if any(one.operator == "how much" and one.field in (None, field) for one in askers):
        return True
    is_row = first and first.kind == "rows" and not (first.is_plural or names_row)
    following = reading.mentions[reading.position(first) + 1 :][:1] if first and is_row else []
    if any(one.field is field and not one.lead for one in following):
        return True  # "The smallest donation amount"
    if field.is_time and any(one.operator == "when" for one in askers):
        return True
    if (
        not (first and first.field and first.field.columns == field.columns)
        or first.field.role == "time_unit"
    ):
        return False
    # The first noun is the measured column: "the highest salary", but not "the highest rated product".
    noun = reading.after(first, "label", "rows")
    describes_noun = noun is not None and not noun.lead and not (noun.kind == "rows" and noun.is_guess)
    is_head = any(reading.after(one, "label") is first and not first.lead for one in askers)
    return is_head or not (names_row or describes_noun)


def _rank_rows_or_groups(plan: Plan, query: Query, word: Mention) -> Result:
    """Compare sums for "the region with the highest revenue", and rows for "with the largest order"."""
    key, measure, reading, run = query.key, query.measure, plan.reading, plan.runner.run
    assert measure
    field = measure.field
    if key and field and measure.function == "SUM":
        is_unique = key.distinct_share == 1
        return run(
            replace(
                query,
                measure=Measure("", field) if is_unique else plan.over_rows(measure, (), is_grouped=True),
            )
        )
    noun = reading.head_after(word)
    nouns = [
        one
        for one in (
            noun,
            noun and reading.before(noun, "rows"),
            noun and reading.after(noun, "rows", "label"),
        )
        if one
    ]
    singular = [one for one in nouns if not one.is_plural and (one is noun or not one.lead)]
    names_one_row = any(one.kind == "rows" or one.field is reading.schema.name_field for one in singular)
    is_group = key and not key.is_numeric and key.distinct_share < 1 and field and field.role == "amount"
    if measure.function or "single" in reading.words or names_one_row or not (key and field and is_group):
        return run(query)
    # No function is named, so all that may be meant must give the same answer.
    has_large_groups = key.distinct_share <= 0.5
    if not field.adds_up or word.field:
        is_asked = any(one.field is key and reading.position(one) < 2 for one in reading.mentions)
        functions = ["", "AVG"] if has_large_groups and is_asked and not field.is_level else [""]
    elif not plan.implies_sum(field):
        functions = ["", "AVG", "SUM"] if has_large_groups else [""]
    elif has_large_groups or len(plan.runner.table.rows) >= 100 or word.words & ABOUT_COUNTS:
        functions = ["SUM"]
    else:
        functions = ["SUM", ""]
    first, *others = (run(replace(query, measure=Measure(one, field))) for one in functions)
    if not all(same_value(first.value, other.value) for other in others):
        raise UnclearError(f"It may mean a single row, or the total or average for each {key.name}.")
    return first
