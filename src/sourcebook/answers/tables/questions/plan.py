"""The state that the grammar's rules share: one reading, the conditions taken from it, and the table."""

from sourcebook.answers.tables.questions.conditions import Condition, take_conditions
from sourcebook.answers.tables.questions.fields import FREQUENCY, ROW_ORDER, Field, spaced
from sourcebook.answers.tables.questions.judge import unmatched
from sourcebook.answers.tables.questions.mentions import Mention, Reading, UnclearError
from sourcebook.answers.tables.questions.payments import asks_for_a_price, check_direction
from sourcebook.answers.tables.questions.queries import Measure, Runner
from sourcebook.answers.tables.questions.related_rows import relate_to_row, take_column_comparison
from sourcebook.answers.tables.questions.vocabulary import CONCEPTS, FILLERS, MEASURE_VERBS, MONEY, key_of
from sourcebook.text.english import PHRASE_BREAKS

_OPERATIONS = ("count", "ask", "extreme", "aggregate", "compare", "each", "distinct", "share", "same")
_BEFORE_A_NOUN = frozenset({"the", "a", "an", "this", "only", "one", "other"})


class Plan:
    """Each rule takes the parts of the question that it uses, and `finish` checks that none is left."""

    def __init__(self, reading: Reading, runner: Runner) -> None:
        self.reading, self.runner = reading, runner
        self.conditions = [relate_to_row(reading, runner, one) for one in take_conditions(reading)]
        if len(self.conditions) > 1 and any(one.field is ROW_ORDER for one in self.conditions):
            raise UnclearError
        self.conditions += take_column_comparison(reading, runner, self.conditions)
        reading.conditioned = {condition.field for condition in self.conditions}

    @property
    def pair(self) -> Condition | None:
        """The condition that names two things, which the question may compare."""
        return next((one for one in self.conditions if len(one.options) == 2 and not one.is_negated), None)

    def where(self, left_out: Condition | None = None) -> tuple[str, ...]:
        """Return the conditions as SQL, after checking that they can be trusted to choose the right rows."""
        kept = [condition for condition in self.conditions if condition is not left_out]
        for one in kept:
            if one.field is FREQUENCY or (len(one.options) > 1 and one.joiner not in ("and", "or")):
                raise UnclearError
            if one.threshold and one.field.is_numeric:
                self.runner.rows_without(one.field, ())
            elif one.mentions[0].period and not self.runner.count((one.sql,)):
                raise UnclearError(f"No row has a {one.field.name} in that period.")
        where = tuple(condition.sql for condition in kept)
        if (
            any(one.is_guess for one in self.reading.mentions)
            and len(where) > 1
            and not self.runner.count(where)
        ):
            raise UnclearError("No row meets all the conditions, as they were understood.")
        return where

    def over_rows(self, measure: Measure, where: tuple[str, ...], *, is_grouped: bool = False) -> Measure:
        """Give an amount the function that several rows need, and refuse a sum that means nothing."""
        field, table = measure.field, self.runner.table
        if not field or measure.function not in ("", "SUM"):
            return measure
        if not is_grouped and self.runner.count(where) == 1:
            return Measure("", field)
        if field.is_level:
            raise UnclearError(f"Each row has the {field.name} at one time. Ask for a date, or the latest.")
        has_quantity = any("quantity" in one.concepts for one in self.reading.schema.amounts)
        is_named = any(one.field is field and not one.is_guess for one in self.reading.mentions)
        is_score = "rating" in field.concepts and key_of("rate") not in field.words
        is_asked = is_named and ("sum" in self.reading.words or (measure.function and is_score))
        may_add = field.role == "amount" and (
            field.adds_up or is_asked or (field.is_money and not has_quantity)
        )
        # The rows of a table within a text are often alternatives, such as the limits of several plans.
        is_implied = not measure.function and not is_grouped
        is_guess = not measure.function and not self.implies_sum(field)
        is_one_of = asks_for_a_price(self.reading, field) or (
            not table.is_sheet and self._rows_are_alternatives()
        )
        if not may_add or is_guess or (is_implied and is_one_of):
            raise UnclearError(
                f"Several rows have a {field.name}. Ask for one row, the total or the average."
            )
        label = self.reading.schema.fields[0]
        is_part_of_label = any(one.field is label and one.mentions[0].is_guess for one in self.conditions)
        if (len(table.total_labels) > 1 and label.distinct_share > 0.8) or (
            field.is_period and is_part_of_label
        ):
            # As in accounts, where "revenue" is also in "Cost of revenue".
            raise UnclearError("The rows are different kinds of figure, so they are not added.")
        return Measure("SUM", field)

    def implies_sum(self, field: Field) -> bool:
        """Return whether naming an amount asks for its sum. "Revenue" does; "salary" or "NPS" may not."""
        is_counted = any(word.endswith("s") and not word.isupper() for word in spaced(field.name).split())
        is_known = field.concepts or is_counted or field.is_period or len(field.columns) > 1
        said = {"payroll", "spend", "spent", "we", "many", "most", "fewest"}.intersection(self.reading.words)
        return bool(said - {"most", "many"} if field.is_for_one else said or is_known)

    def check_negations(self, key: Field) -> None:
        """Refuse "who did not work on Apollo" if it would name someone who did, besides other things."""
        if key.distinct_share == 1 or any(one.kind == "rows" for one in self.reading.mentions):
            return
        for one in self.conditions:
            if one.is_negated and one.field is not key and one.mentions[0].operator != "not":
                did = f"{key.sql} IN ({self.runner.select(key.sql, (one.either,))})"
                if self.runner.count((*self.where(), did)):
                    raise UnclearError("It may mean those with no such row, or those with some other row.")

    def finish(self, *used: Field | None) -> None:
        """Refuse the reading unless every part that is left only repeats what the query says."""
        reading = self.reading
        columns = {column for field in (*used, *reading.conditioned) if field for column in field.columns}
        for mention in reading.left:
            if mention.kind in ("label", "amount", "ask") and mention.field:
                is_used = columns.issuperset(mention.field.columns) and mention.field.role != "time_unit"
                is_harmless = is_used or self._names_the_rows(mention)
            elif mention.kind == "rows":
                is_harmless = not mention.is_guess or self._stands_as_noun(mention)
            else:
                is_harmless = mention.kind == "ask"
            if is_harmless:
                continue
            if not (mention.kind in ("label", "amount") and (mention.is_guess or mention.is_participle)):
                raise UnclearError(f"It is unclear what “{mention.text}” means for this table.")
            reading.ignored.append(mention)
        if needed := [one.text for one in reading.ignored if not reading.confirm or self._has_a_role(one)]:
            raise unmatched(needed)
        # In "how many units did we sell", the guess that "sell" is Units produced adds nothing to the query.
        amounts = [one for one in reading.mentions if one.kind == "amount" and one not in reading.ignored]
        closest = {one.field: one for one in sorted(amounts, key=lambda one: one.cost)[::-1]}.values()
        reading.ignored += [
            one for one in amounts if one.is_guess and one not in closest and not one.words & FILLERS
        ]
        for amount in filter(None, used):
            check_direction(reading, amount)
        if reading.confirm:
            reading.confirm(reading, list(filter(None, used)))
        reading.is_understood = True
        for field in (*used, *reading.conditioned):
            if field and field.is_signed:
                self._check_sign(field)

    def _check_sign(self, field: Field) -> None:
        """Where payments out are negative, the biggest one is the least, and "spent" is only some rows."""
        mentions = self.reading.mentions
        if any(one.field is field and not one.is_guess for one in mentions):
            return
        where = tuple(one.sql for one in self.conditions if one.field is not field)
        negative, positive = (self.runner.count((*where, f"{field.sql} {sign} 0")) for sign in "<>")
        if negative and (positive or any(one.kind in ("extreme", "compare") for one in mentions)):
            raise UnclearError(f"{field.name} has amounts in and out. Name it, and say which sign is meant.")

    def _has_a_role(self, word: Mention) -> bool:
        """Return whether a word stands where a comparison does, or the thing to count, rank or group by."""
        parts = self.reading.parts
        at = parts.index(word)
        before = next((one for one in parts[:at][::-1] if not one.words <= {"the", "our", "of"}), None)
        following = parts[at + 1 : at + 2]
        has_amount = any(one.kind == "amount" and one is not word for one in parts)
        is_verb = word.is_participle or key_of(word.text) in MEASURE_VERBS
        if not is_verb and any(one.kind in ("number", "period") for one in following):
            return True  # It may compare, as in "starting 20 May".
        is_money = bool(CONCEPTS.get(key_of(word.text), set()) & MONEY) and not word.lead
        if is_money and not has_amount and any(one.kind == "aggregate" for one in parts[:at]):
            return True  # "The total shipping cost" is not the total of whatever amount there is.
        describes_next = not word.is_plural and any(one.field or one.kind == "rows" for one in following)
        if not before or before.operator == "who" or describes_next or word.words <= PHRASE_BREAKS:
            return False
        if before.kind == "count" and "person" in CONCEPTS.get(key_of(word.text), ()):
            return not has_amount  # People may be the unit of an amount.
        return before.kind in _OPERATIONS or before.words == {"by"}

    def _rows_are_alternatives(self) -> bool:
        return all(one.mentions[0].is_guess or one.is_negated for one in self.conditions)

    def _names_the_rows(self, column: Mention) -> bool:
        """Return whether a column is only a noun, as "clients" is in "the invoices of German clients"."""
        field, asker = column.column, self.reading.before(column, "ask")
        if field.role == "flag" or field.is_numeric or "by" in column.lead or (asker and not column.lead):
            return False
        return field is self.reading.schema.name_field or (
            column.is_plural and field.role == "text" and field.is_full
        )

    def _stands_as_noun(self, word: Mention) -> bool:
        """Return whether an unknown word stands where a noun for the rows does, and so is no condition."""
        reading = self.reading
        guessed = {
            one.text.lower().rstrip("s")
            for one in reading.mentions
            if one.kind == "rows" and one.is_guess and "this" not in one.lead
        }
        position = reading.position(word)
        following = reading.mentions[position + 1 : position + 2]
        qualifies = any(not one.lead and one.kind in ("rows", "label", "amount") for one in following)
        endings = ("ed", "ly", "ing") if reading.schema.title else ("ed", "ly")
        if len(guessed) > 1 or word.text.lower().endswith(endings) or (qualifies and not word.is_plural):
            return False
        if any(
            reading.head_after(one) is word
            for one in reading.mentions
            if one.kind in ("count", "ask", "extreme")
        ):
            return True
        if word.lead:
            is_subject = word.lead[-1] in _BEFORE_A_NOUN and not word.is_plural
            is_counting = any(one.kind == "count" for one in reading.mentions)
            return is_subject and (bool(self.conditions) or not is_counting)
        return position > 0 and reading.mentions[position - 1].kind not in ("label", "not")
