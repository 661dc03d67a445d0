"""The fields of one table, and those that are meant when a question names none."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from sourcebook.answers.tables.columns import Column
from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.questions import vocabulary
from sourcebook.answers.tables.questions.fields import Field, field_of, spaced, sum_of
from sourcebook.answers.tables.questions.vocabulary import CONCEPTS, LEVEL_WORDS, PEOPLE, TOKEN, keys_of

_TIME_UNITS = {
    "day": "date({})",
    "month": "strftime('%Y-%m', {})",
    "quarter": "strftime('%Y-Q', {0}) || ((strftime('%m', {0}) + 2) / 3)",
    "year": "CAST(strftime('%Y', {}) AS INTEGER)",
}
_PERIODS = frozenset(keys_of("date week period")).union(_TIME_UNITS)
_FLOWS = frozenset(keys_of("new lost churned sold due"))


class Schema:
    """The fields of one table."""

    def __init__(self, table: DataTable) -> None:
        self.table = table
        self.title_words = frozenset(keys_of(spaced(table.title)))
        # The nouns of a paragraph that happens to stand above the table do not name its rows.
        caption = table.written.caption
        self.caption_words = frozenset(() if caption.endswith(".") else keys_of(caption))
        self.topic = {concept for word in self.title_words for concept in CONCEPTS.get(word, ())}
        """The concepts in its title, such as `cost` for expenses.csv. What is renewed is a contract."""
        self.topic |= {"contract" for column in table.columns if "renew" in column.name.lower()}
        self.title = [word for word in TOKEN.findall(spaced(table.title)) if _describes(word)]
        """The words of its title that say what the rows are."""
        fields = _with_unit_cost(_with_quantities([field_of(one, self.topic) for one in table.columns]))
        self.fields = _with_levels(fields)
        self.fields[:0] = self._full_name()
        self.amounts = [field for field in self.fields if field.role == "amount"]
        self.times = [field for field in self.fields if field.is_time]
        self.derived = [*self._time_units(), *self._line_value(), *self._all_periods()]

    def with_concept(self, *concepts: str) -> list[Field]:
        return [field for field in self.fields if not field.concepts.isdisjoint(concepts)]

    @cached_property
    def name_field(self) -> Field | None:
        """The column that says which row is which."""
        texts = [f for f in self.fields if f.role == "text" and not f.is_mostly_digits]
        others = [f for f in self.fields if f.role in ("identifier", "text")]
        return next((field for field in (*texts, *others) if field.distinct_share > 0.8), None)

    @cached_property
    def main_amount(self) -> Field | None:
        """The amount that is meant when a question names none."""
        if self.with_concept("debit"):
            return None  # The credits are in another column.
        # Of goods in stock, "how much" asks for the price of one, and not for the value of all.
        derived = [] if self.with_concept("stock") else self.derived
        amounts = [*self.amounts, *(field for field in derived if field.role == "amount")]
        amounts = [field for field in amounts if not field.is_level]
        prices = [field for field in amounts if field.is_money]
        totals = [field for field in amounts if field.words == ("total",)]
        money = [field for field in amounts if field.is_money and field.adds_up]
        general = [field for field in money if field.concepts & {"money", "revenue"} and not field.is_period]
        return next(
            (found[0] for found in (totals, money, general, prices, amounts) if len(found) == 1), None
        )

    @cached_property
    def main_time(self) -> Field | None:
        """The date that is meant when a question names none: Order date, and not Ship date, in orders."""
        general = self.title_words | set(keys_of("date created time year"))
        plain = [field for field in self.times if general.issuperset(field.words)]
        dates = [field for field in plain if field.role == "date"]
        return next((found[0] for found in (self.times, plain, dates) if len(found) == 1), None)

    @property
    def lists_people(self) -> bool:
        return bool(self.topic & PEOPLE or (self.name_field and self.name_field.concepts & PEOPLE))

    def _full_name(self) -> list[Field]:
        """The first and the last name together, where each has a column."""
        by_words = {"".join(field.words): field for field in self.fields if field.role == "text"}
        first, last = by_words.get("firstname"), by_words.get("lastname") or by_words.get("surnam")
        if not (first and last and first.is_full and last.is_full):
            return []
        cells = list(map(" ".join, zip(first.columns[0].cells, last.columns[0].cells, strict=True)))
        field = field_of(Column("Name", "text", cells, {cell: cell for cell in cells}), self.topic)
        return [replace(field, sql=f"({first.sql} || ' ' || {last.sql})")]

    def _time_units(self) -> Iterator[Field]:
        named = {field.words for field in self.fields}
        for field in self.fields:
            for unit, sql in _TIME_UNITS.items() if field.role == "date" else ():
                if keys_of(unit) not in named:
                    yield Field(unit, sql.format(field.sql), "time_unit", field.columns)

    def _line_value(self) -> Iterator[Field]:
        """Quantity times price, where no column holds that product."""
        quantities = [field for field in self.amounts if "quantity" in field.concepts]
        money = [field for field in self.amounts if field.is_money]
        if len(quantities) == len(money) == 1 and not money[0].adds_up:
            factors = quantities[0], money[0]
            is_sold = "price" in money[0].words and "stock" not in quantities[0].concepts
            concepts = frozenset({"money", "cost"} | ({"revenue"} if is_sold else set()))
            name, sql = " × ".join(f.name for f in factors), " * ".join(f.sql for f in factors)
            yield Field(
                name, sql, "amount", (*money[0].columns, *quantities[0].columns), concepts, adds_up=True
            )

    def _all_periods(self) -> Iterator[Field]:
        """The sum across columns such as Q1 to Q4, where no column holds it. Years are not added."""
        if len(self.amounts) > 1 and all(f.is_period and not f.name.isdigit() for f in self.amounts):
            yield sum_of(self.amounts, "total")


def _with_quantities(fields: list[Field]) -> list[Field]:
    """Mark an amount as a quantity where another column gives its price: Bottles, by Price per bottle."""
    priced = {field.words[-2:] for field in fields if field.is_money}
    return [
        replace(field, concepts=field.concepts | {"quantity"})
        if field.role == "amount" and ("per", *field.words[:1]) in priced
        else field
        for field in fields
    ]


def _with_unit_cost(fields: list[Field]) -> list[Field]:
    """Beside a Price, a plain Cost is what the seller pays for one."""
    has_price = any(
        field.is_money and field.words[-1:] == ("price",) and not field.adds_up for field in fields
    )
    return [
        replace(field, concepts=frozenset({"cost"}), adds_up=False)
        if has_price and field.words == ("cost",)
        else field
        for field in fields
    ]


def _with_levels(fields: list[Field]) -> list[Field]:
    """Mark a balance or a headcount in rows that follow it over time."""
    is_series = fields[0].is_time or not _PERIODS.isdisjoint(fields[0].words)
    if not (is_series or any("debit" in field.concepts for field in fields)):
        return fields
    return [
        replace(field, adds_up=False, is_level=True)
        if field.role == "amount" and LEVEL_WORDS.intersection(field.words) and _FLOWS.isdisjoint(field.words)
        else field
        for field in fields
    ]


def _describes(word: str) -> bool:
    return word.isalpha() and len(word) > 3 and word.lower() not in vocabulary.FILLERS | {"export", "report"}
