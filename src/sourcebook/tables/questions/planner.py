"""Computes one reading of a question: a difference, a share, a ranking, an aggregate or a lookup.

Each rule takes the parts that it uses. If a part is left at the end, nothing is computed.
"""

from dataclasses import replace

from sourcebook.tables.questions.conditions import Condition, direction, take_conditions
from sourcebook.tables.questions.fields import FREQUENCY, ROW_ORDER, Field
from sourcebook.tables.questions.measures import main_amount, take_amount, take_function, take_group, take_measure, take_target
from sourcebook.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.tables.questions.queries import Measure, Query, Result, Runner, same_value
from sourcebook.tables.questions.vocabulary import ABOUT_COUNTS, ABOUT_QUALITY, ABOUT_TIME

_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")


class Planner:
    """Plans and runs one reading."""

    def __init__(self, reading: Reading, runner: Runner) -> None:
        self.reading, self.runner = reading, runner
        self.conditions = take_conditions(reading)
        self._used = [condition.field for condition in self.conditions]
        self._relate_to_rows()

    def answer(self) -> Result:
        reading = self.reading
        asks_amount = reading.find("count") or any(one.operator == "how much" for one in reading.find("ask"))
        pair = self.pair()
        if reading.find("difference") or (asks_amount and reading.find("compare")):
            return self.difference()
        if reading.find("share"):
            return self.share()
        if reading.find("extreme"):
            return self.ranking(reading.find("extreme")[0])
        if pair and pair.joiner == "or" and (word := next(iter(reading.find("compare")), None)):
            if word.words & ABOUT_TIME or word.operator not in ("<", ">"):
                raise UnclearError
            return self.ranking(reading.stand_in(word, "extreme", "MAX" if word.operator == ">" else "MIN"))
        return self.aggregate()

    def pair(self) -> Condition | None:
        """Return the condition that names two things to compare."""
        return next((one for one in self.conditions if len(one.options) == 2 and not one.is_negated), None)

    def where(self, *left_out: Condition | None) -> tuple[str, ...]:
        kept = [condition for condition in self.conditions if condition not in left_out]
        if any(one.joiner == "than" or one.field is FREQUENCY or (len(one.options) > 1 and not one.joiner) for one in kept):
            raise UnclearError
        for condition in kept:
            if condition.threshold and condition.field.is_numeric:
                self.runner.check_measure(replace(condition.field, concepts=frozenset()), ())
            elif condition.mentions[0].period and not self.runner.count((condition.sql,)):
                raise UnclearError(f"No row has a {condition.field.name} in that period.")
        return tuple(condition.sql for condition in kept)

    def finish(self, *used: Field | None) -> None:
        """Refuse the reading unless every part that is left only repeats what the query says."""
        reading, columns = self.reading, {c for field in (*used, *self._used) if field for c in field.columns}
        has_amount = any(field and field.role == "amount" for field in (*used, *self._used))
        guessed = {one.text.lower().rstrip("s") for one in reading.mentions if one.kind == "rows" and one.is_guess}
        for mention in reading.left:
            if mention.kind in ("label", "amount", "ask") and mention.field:
                is_plural = mention.text.endswith("s") and mention.column.role == "text"
                is_noun = mention.field is reading.schema.name_field or (is_plural and "by" not in mention.lead)
                is_harmless = is_noun or (columns.issuperset(mention.column.columns) and mention.column.role != "time_unit")
            elif mention.kind == "rows" and mention.is_guess:
                is_harmless = len(guessed) == 1 and _is_noun(reading, mention)
            else:
                is_harmless = mention.kind in ("ask", "rows") or (mention.kind == "measure_verb" and has_amount)
            if not is_harmless:
                raise UnclearError(f"It is unclear what “{mention.text}” means for this table.")

    def aggregate(self) -> Result:
        """Answer "how many", "the total", "the average by region", and lookups."""
        reading = self.reading
        key = take_group(reading)
        asker = next(iter(reading.find("ask")), None)
        asks_amount = any(one.operator == "how much" and not one.field for one in reading.find("ask"))
        if threshold := self._group_threshold():
            return self._groups_beyond(threshold)
        if not (key or asks_amount or reading.find("count", "aggregate")):
            return self._lookup()
        named = [one for one in reading.find("ask") if one.field]
        measure = take_measure(reading) or Measure("", named[0].field if named else None)
        if not measure.field and not measure.function:
            measure = Measure("", main_amount(reading)) if asks_amount or not reading.find("rows") else Measure("COUNT")
        head = asker and not asks_amount and reading.after(asker, "label", "rows")
        if (head and not head.lead and asker and asker.words & {"which", "what"}) or (asker and asker.operator in ("who", "when", "where")):
            raise UnclearError  # It asks for a row, not for a figure.
        where = self.where()
        self.finish(key, measure.field)
        if key and measure.function == "AVG" and "per" in reading.words:
            if key.distinct_share == 1:
                key = None
            elif key.role == "time_unit" and measure.field and measure.field.adds_up:
                raise UnclearError(f"It may mean the average row in each {key.name}, or the average {key.name}.")
        return self.runner.run(Query(key, self.over_rows(measure, where, is_grouped=bool(key)), where))

    def over_rows(self, measure: Measure, where: tuple[str, ...], *, is_grouped: bool = False) -> Measure:
        """Give an amount the function that several rows need, and refuse a sum that means nothing."""
        field = measure.field
        if not field or measure.function not in ("", "SUM"):
            return measure
        if not is_grouped and self.runner.count(where) == 1:
            return Measure("", field)
        is_named = any(one.field is field and not one.is_guess for one in self.reading.mentions)
        has_quantity = any("quantity" in one.concepts for one in self.reading.schema.amounts)
        may_add = field.adds_up or (field.is_money and not has_quantity) or (measure.function and is_named and not field.is_money)
        if not may_add or (not measure.function and not where and not is_grouped and not self.runner.table.is_sheet):
            raise UnclearError(f"Several rows have a {field.name}. Ask for one row, the total or the average.")
        self._refuse_statement_sum(field)
        return Measure("SUM", field)

    def _refuse_statement_sum(self, field: Field) -> None:
        """In accounts, rows are different kinds of figure, and "revenue" is also in "Cost of revenue"."""
        label = self.reading.schema.fields[0]
        by_part = any(one.field is label and one.mentions[0].is_guess for one in self.conditions)
        has_subtotals = len(self.runner.table.total_labels) > 1 and label.distinct_share > 0.8
        if has_subtotals or (field.is_period and by_part):
            raise UnclearError("The rows are different kinds of figure, so they are not added.")

    def _lookup(self) -> Result:
        reading = self.reading
        is_listing = reading.take_first("distinct") or "list" in reading.words[:1]
        target = take_target(reading)
        if not target or not (self.conditions or is_listing) or not (reading.find("ask") or target.is_numeric or reading.words[0] in ("when", "how")):
            raise UnclearError
        if any(one.field is target and one.mentions[0].kind == "value" and not one.is_negated and not one.threshold for one in self.conditions):
            raise UnclearError
        if any(one.kind in ("label", "amount") and "and" in one.lead for one in reading.left):
            raise UnclearError("It asks for several columns, which takes SQL.")
        where = self.where()
        self.finish(target)
        both = next((one for one in self.conditions if one.joiner == "and" and not one.is_negated), None)
        if target.role == "amount":
            key = both.field if both and both.mentions[0].kind == "value" else None
            return self.runner.run(Query(key, self.over_rows(Measure("", target), where, is_grouped=bool(key)), where))
        if both and target.distinct_share < 1:
            raise UnclearError("“and” may mean either of them, or both.")
        return self.runner.run(Query(target, None, where))

    def _group_threshold(self) -> Condition | None:
        """Return the comparison in "customers with over 5 orders", which tests groups and not rows."""
        reading = self.reading
        asker = next(iter(reading.find("count", "ask")), None)
        head = asker and reading.head_after(asker)
        if not (head and head.kind == "label" and head.column.distinct_share < 1):
            return None
        for condition in self.conditions:
            is_summed = condition.field.adds_up and (reading.find("aggregate") or head.column.distinct_share <= 0.5)
            is_averaged = condition.field.role == "amount" and reading.find("aggregate")
            if condition.threshold[:1] in ("<", ">", "B") and (condition.field is FREQUENCY or is_summed or is_averaged):
                return condition
        return None

    def _groups_beyond(self, threshold: Condition) -> Result:
        reading = self.reading
        counter, key = reading.take_first("count"), take_target(reading)
        function = take_function(reading)
        measure = Measure("COUNT") if threshold.field is FREQUENCY else Measure(function or "SUM", threshold.field)
        if threshold.is_negated or (threshold.field is not FREQUENCY and reading.find("rows")):
            raise UnclearError("It may compare each row, or the total of each group.")
        query = Query(key, measure, self.where(threshold), f"{measure.sql} {threshold.threshold}")
        self.finish(key)
        result = self.runner.run(query)
        if not counter:
            return result
        count, sql = len(result.rows), f"SELECT COUNT(*) FROM ({result.sql})"
        return replace(result, value=count, sql=sql, columns=[f"Number of values of {result.columns[0]}"], rows=[[count]])

    def ranking(self, word: Mention, subject: Condition | None = None) -> Result:
        """Answer "the highest", "which has the most", "the top 3" and "the second cheapest".

        `subject` is the row or group that a claim ranks first. Its column is the one to answer with.
        """
        reading = self.reading
        reading.take(word)
        top, skip = self._places(word)
        group = take_group(reading) if reading.find("each") else None
        measure = self._ranked_measure(word)
        order = direction(word, measure.field or FREQUENCY)
        choice = self.pair()
        key = subject.field if subject else choice.field if choice and choice.joiner == "or" and self._is_choice(choice) else None
        key = key or self._ranked_key(word, measure)
        where = self.where(subject)
        self.finish(key, group, measure.field)
        if group and (key or measure.function or skip or top > 1):
            raise UnclearError("It ranks within groups, which takes SQL.")
        if not key:
            if measure.function or measure.field is ROW_ORDER:
                raise UnclearError
            if top == 1 and not skip:
                return self.runner.run(Query(group, measure._replace(function=order), where))
        query = Query(key, measure, where, order=order, top=top, skip=skip)
        if measure.function == "COUNT" and key and key.distinct_share == 1:
            raise UnclearError(f"Each {key.name} has only one row.")
        return self._rank_rows_or_groups(query, word)

    def _is_choice(self, pair: Condition) -> bool:
        """Return whether "A or B" offers the answers, and does not just choose the rows."""
        asker = next(iter(self.reading.find("ask")), None)
        head = asker and self.reading.after(asker, "label")
        return not head or head.field is pair.field or pair.mentions[-1] is self.reading.mentions[-1]

    def _places(self, word: Mention) -> tuple[int, int]:
        number = self.reading.before(word, "number") or self.reading.after(word, "number")
        if not number or not number.number.is_integer() or not 0 < number.number < 1000 or (number.quantity and number.quantity.measure):
            return 1, 0
        self.reading.take(number)
        place = int(number.number)
        return (1, place - 1) if number.text.lower().endswith(_ORDINAL_ENDINGS) else (place, 0)

    def _ranked_measure(self, word: Mention) -> Measure:
        reading = self.reading
        if word.field:
            return Measure("COUNT") if word.field is FREQUENCY else Measure(take_function(reading), word.field)
        # Of two amounts, the one before "highest" is asked for: "the salary of whoever has the highest age".
        amounts = reading.find("amount")
        later = [one for one in amounts if reading.position(one) > reading.position(word)]
        asked = [one for one in amounts if later and one.field not in {m.field for m in later}]
        reading.take(*asked)
        measure = take_measure(reading, word if word.words & ABOUT_COUNTS else None)
        reading.left = [one for one in reading.mentions if one in reading.left or one in asked]
        if measure:
            return measure
        dates = [one for one in reading.find("label") if one.column.is_time and reading.before(one, "extreme")]
        ranks = [field for field in reading.schema.fields if field.role == "rank"]
        if word.words & ABOUT_QUALITY and len(ranks) == 1:
            return Measure("", ranks[0])
        if word.words & ABOUT_COUNTS:
            if not {"appear", "appears", "appeared", "listed", "use", "used"} & set(reading.words):
                raise UnclearError(f"It does not say what “{word.text}” counts.")
            return Measure("COUNT")
        return Measure("", dates[0].field if dates else main_amount(reading))

    def _ranked_key(self, word: Mention, measure: Measure) -> Field | None:
        reading = self.reading
        askers = reading.find("ask")
        if measure.field and measure.field.is_time and any(one.operator == "when" for one in askers):
            return None
        asks_amount = any(one.operator == "how much" and one.field in (None, measure.field) for one in askers)
        names_row = any(one.words & {"which", "who", "whom", "name", "list"} for one in askers)
        first = next((one for one in reading.mentions if one.kind in ("label", "amount", "rows")), None)
        if asks_amount or (first and first.field is measure.field and first.field and not names_row and not reading.after(first, "label", "rows")):
            return None
        key = take_target(reading, measure.field)
        has_name = key and key.role == "text" and not any(map(str.isdigit, key.columns[0].cells[0]))
        if first and first.kind == "rows" and key is reading.schema.name_field and not names_row and not has_name:
            return key if measure.field and not measure.field.is_numeric else None  # "What was the largest order?"
        if names_row and not key:
            raise UnclearError("No column names the rows.")
        return key

    def _rank_rows_or_groups(self, query: Query, word: Mention) -> Result:
        """"The region with the highest revenue" compares sums, and "with the largest order" single rows."""
        key, measure, reading = query.key, query.measure, self.reading
        assert measure
        field = measure.field
        if key and field and measure.function == "SUM" and key.distinct_share == 1:
            return self.runner.run(replace(query, measure=Measure("", field)))
        nouns = [one for one in reading.find("rows") if reading.position(one) > reading.position(word) and not one.lead]
        is_one_row = "single" in reading.words or any(not one.text.endswith("s") for one in nouns)
        may_group = key and not key.is_numeric and key.distinct_share < 1 and field and field.adds_up and not word.field
        if measure.function or is_one_row or not may_group:
            return self.runner.run(query)
        by_group = self.runner.run(replace(query, measure=Measure("SUM", field)))
        if key and key.distinct_share > 0.5 and not same_value(by_group.value, self.runner.run(query).value):
            raise UnclearError(f"It may mean the single row, or the total for each {key.name}.")
        return by_group

    def difference(self) -> Result:
        """Answer "the difference between A and B" and "how much more than"."""
        reading = self.reading
        word = reading.take_first("compare")
        if word and word.words & ABOUT_TIME:
            raise UnclearError
        reading.take_first("difference")
        sides, operator = self.sides(word)
        first, second = sides if operator != "<" else sides[::-1]
        sql = f"({first.sql}) - ({second.sql})"
        sql = f"SELECT {sql}" if word else f"SELECT ABS({sql})"
        if not all(isinstance(side.value, int | float) for side in sides):
            raise UnclearError
        [[value]] = self.runner.fetch(sql)
        used = list(dict.fromkeys(row for side in sides for row in side.used_rows))
        deciding = len(used) if len(used) <= 2 else 0
        name = f"Difference in {first.columns[0]}" if first.columns == second.columns else "Difference"
        return Result(value, sql, [name], [[value]], used, deciding, first.unit, first.notes)

    def sides(self, word: Mention | None) -> tuple[list[Result], str]:
        """Compute the two figures that are compared, and return them with the comparison's operator."""
        reading, pair = self.reading, self.pair()
        extremes, amounts = reading.find("extreme"), reading.find("amount")
        where = self.where(pair)
        if pair:
            measure = Measure(take_function(reading), word.field) if word and word.field else take_measure(reading, word)
            reading.take(*reading.find("count"))
            measure = measure or Measure("", main_amount(reading))
            wheres = [(*where, option) for option in pair.options]
            measures = [self.over_rows(measure, one) for one in wheres]
        elif len(extremes) == 2 and {one.operator for one in extremes} == {"MAX", "MIN"}:
            field = extremes[0].field or take_amount(reading, amounts) or main_amount(reading)
            reading.take(*extremes)
            if any(one.column.distinct_share < 1 for one in reading.find("label")):
                raise UnclearError
            wheres, measures = [where] * 2, [Measure(one.operator, field) for one in extremes]
        elif len(fields := list(dict.fromkeys(one.column for one in amounts))) == 2:
            function = take_function(reading)
            reading.take(*amounts, *reading.find("count"), reading.take_first("than"))
            wheres, measures = [where] * 2, [self.over_rows(Measure(function, one), where) for one in fields]
        else:
            raise UnclearError("It is unclear which two figures to compare.")
        self.finish(*(measure.field for measure in measures))
        results = [self.runner.run(Query(None, m, w)) for m, w in zip(measures, wheres, strict=True)]
        return results, direction(word, measures[0].field or FREQUENCY) if word else ""

    def share(self) -> Result:
        """Answer "what percentage of the orders are late". The last condition picks the part."""
        reading = self.reading
        word = reading.take_first("share")
        if not self.conditions or (len(self.conditions) > 1 and not self.conditions[-1].mentions[0].lead):
            raise UnclearError("It is unclear which rows are the part, and which the whole.")
        measure = take_measure(reading, word) or Measure("COUNT")
        if len(self.conditions) > 1 and not {"is", "are", "was", "were", "came", "went"} & set(self.conditions[-1].mentions[0].lead):
            raise UnclearError("It is unclear which rows are the part, and which the whole.")
        measure = self.over_rows(measure, (), is_grouped=True)
        self.finish(measure.field)
        part, whole = (self.runner.run(Query(None, measure, w)) for w in (self.where(), self.where(self.conditions[-1])))
        sql = f"SELECT 100.0 * ({part.sql}) / ({whole.sql})"
        [[value]] = self.runner.fetch(sql)
        if value is None:
            raise UnclearError("The whole is zero.")
        used = list(dict.fromkeys([*part.used_rows, *whole.used_rows]))
        return Result(value, sql, ["Share"], [[value]], used, unit="%", notes=whole.notes)

    def _relate_to_rows(self) -> None:
        """Rewrite the conditions in "more than Acme", "the same city as Ana" and "the row after Acme"."""
        reading = self.reading
        for at, condition in enumerate(self.conditions):
            if len(condition.options) > 1 or condition.threshold or condition.is_negated:
                continue
            value = condition.mentions[0]
            start = reading.position(value)
            earlier = [one for one in reading.left if reading.position(one) < start]
            if earlier and earlier[-1].kind == "rows":
                earlier.pop()
            kinds = [one.kind for one in earlier]
            if kinds[-1:] == ["neighbour"] and (not value.period or value.period.day):
                steps = [one for one in reading.find("neighbour") if one.operator == earlier[-1].operator]
                reading.take(*steps)
                field, test = ROW_ORDER, f"{'-' if steps[0].operator == '+' else '+'} 1 ="
                self._check_order(steps)
            elif kinds[-1:] == ["than"] and "compare" in kinds:
                word = next(one for one in reversed(earlier) if one.kind == "compare")
                named = reading.after(word, "amount") or reading.before(word, "amount")
                if not (compared := named.field if named else word.field) or compared is FREQUENCY:
                    continue
                reading.take(word, named, earlier[-1])
                field, test = compared, direction(word, compared)
            elif "same" in kinds and "as" in value.lead and earlier[-1].field:
                reading.take(reading.take_first("same"), earlier[-1], reading.before(earlier[-1], "count"))
                field, test = earlier[-1].column, "="
            else:
                continue
            if self.runner.count((condition.sql,)) != 1:
                raise UnclearError(f"“{value.text}” is not one row.")
            sql = f"{field.sql} {test} ({self.runner.select(field.sql, (condition.sql,))})"
            sql += f" AND ({condition.sql}) IS NOT TRUE" if test == "=" else ""
            self.conditions[at] = Condition(field, (sql,), condition.mentions, threshold=sql)
            self._used.append(field)

    def _check_order(self, steps: list[Mention]) -> None:
        """The next row is the next in time only if the table is sorted by time."""
        reading, time = self.reading, self.reading.schema.main_time
        is_counted = reading.find("count", "aggregate") or len(self.conditions) > 1
        noun = next(iter(reading.find("label", "rows")), None)
        if is_counted or (noun and noun.text.endswith("s")):
            raise UnclearError
        if time and not {"listed", "list", "above", "below"} & set(reading.words):
            days = [str(day) for cell in time.columns[0].cells if (day := time.columns[0].values.get(cell))]
            if days != sorted(days):
                raise UnclearError(f"The rows are not in the order of {time.name}.")


def _is_noun(reading: Reading, mention: Mention) -> bool:
    """Return whether an unknown word stands where the noun for the rows does, so that it is no condition."""
    position = reading.position(mention)
    before = reading.mentions[position - 1] if position else None
    following = reading.mentions[position + 1] if position + 1 < len(reading.mentions) else None
    if mention.text.lower().endswith(("ed", "ly")) or (following and not following.lead and following.kind in ("rows", "label", "amount") and not mention.text.endswith("s")):
        return False
    if mention.lead:
        return mention.lead[-1] in ("the", "a", "an", "of", "this", "these", "all", "only", "one", "other")
    return before is not None and before.kind in ("count", "ask", "extreme", "amount", "value", "distinct", "number", "aggregate", "each", "compare", "neighbour")
