"""What a question can refer to in a table: its columns, and a few that are derived from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sourcebook.answers.tables.columns import Column
from sourcebook.answers.tables.data_table import DataTable
from sourcebook.answers.tables.engine import quote_name
from sourcebook.answers.tables.numbers import is_currency
from sourcebook.answers.tables.questions import vocabulary
from sourcebook.answers.tables.questions.vocabulary import (
    CONCEPTS,
    MONEY,
    PAYMENTS,
    PEOPLE,
    TOKEN,
    key_of,
    keys_of,
)
from sourcebook.text.english import MONTHS

Role = Literal["amount", "rank", "identifier", "year", "date", "flag", "text", "time_unit"]

MAX_CELL_CHARS = 100
"""A longer cell is prose, in which a word's presence says little about the row."""
YEARS = range(1500, 2101)

_TIME_UNITS = {
    "day": "date({})",
    "month": "strftime('%Y-%m', {})",
    "quarter": "strftime('%Y-Q', {0}) || ((strftime('%m', {0}) + 2) / 3)",
    "year": "CAST(strftime('%Y', {}) AS INTEGER)",
}
_PERIOD_NAME = re.compile(rf"(?:(?:q[1-4]|h[12]|(?:fy)?\d{{2,4}}|{'|'.join(map(key_of, MONTHS))}) ?)+")
_QUALIFIER = re.compile(r"(?i)\(.*|\[.*|\b(?:before|after|without|with|excl?|incl?|excluding|including)\b.*")


@dataclass(frozen=True, eq=False)
class Field:
    """A column or an expression over columns."""

    name: str
    sql: str
    role: Role
    columns: tuple[Column, ...] = ()
    concepts: frozenset[str] = frozenset()
    adds_up: bool = False
    """Whether its sum over rows means something, as a revenue's does and a price's does not."""

    @property
    def is_numeric(self) -> bool:
        return self.role == "amount" or self.role == "rank"

    @property
    def holds_numbers(self) -> bool:
        return self.role != "time_unit" and bool(self.columns) and self.columns[0].type == "number"

    @property
    def is_time(self) -> bool:
        return self.role == "date" or self.role == "year"

    @property
    def is_money(self) -> bool:
        return self.role == "amount" and bool(self.concepts & MONEY)

    @property
    def is_period(self) -> bool:
        """Whether it is a column such as `Q1` or `2024`."""
        return self.role == "amount" and bool(_PERIOD_NAME.fullmatch(" ".join(self.words)))

    @property
    def is_mostly_digits(self) -> bool:
        sample = "".join(self.columns[0].cells[:20])
        return 4 * sum(map(str.isdigit, sample)) > len(sample)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The keys of its name, without a unit or a remark such as `before tax`."""
        return _name_words(self.name)

    @cached_property
    def all_words(self) -> tuple[str, ...]:
        return keys_of(spaced(self.name))

    @cached_property
    def distinct_share(self) -> float:
        """1 if no two rows have the same value."""
        if self.role == "time_unit":
            return 0.0
        return len(self.columns[0].values) / max(self.columns[0].filled, 1)

    @property
    def is_full(self) -> bool:
        return all(column.is_full for column in self.columns)

    @cached_property
    def cells_by_words(self) -> dict[str, list[str]]:
        """Its distinct short cells, by the keys of their words."""
        found: dict[str, list[str]] = {}
        for cell in self.columns[0].values:
            if len(cell) <= MAX_CELL_CHARS:
                found.setdefault(" ".join(keys_of(cell)), []).append(cell)
        return found

    @cached_property
    def _all_cell_words(self) -> str:
        return "".join(f"\n {words} " for words in self.cells_by_words) + "\n"

    def spans(self, number: float) -> bool:
        """Return whether a number lies between its least and greatest values."""
        sizes = [value for value in self.columns[0].values.values() if isinstance(value, float)]
        return bool(sizes) and min(sizes) <= number <= max(sizes)

    def cells_containing(self, words: str) -> Iterator[str]:
        text = self._all_cell_words
        for match in re.finditer(re.escape(f" {words} "), text):
            line = text[text.rfind("\n", 0, match.start()) + 2 : text.find("\n", match.end()) - 1]
            yield from self.cells_by_words[line]


ROW_ORDER = Field("the order of the rows", "_rowid_", "identifier")
FREQUENCY = Field("the number of rows", "COUNT(*)", "identifier")


class Schema:
    """The fields of one table."""

    def __init__(self, table: DataTable) -> None:
        self.table = table
        self.title_words = frozenset(keys_of(spaced(table.title)))
        self.caption_words = frozenset(keys_of(table.written.caption))
        self.topic = {concept for word in self.title_words for concept in CONCEPTS.get(word, ())}
        """The concepts in its title, such as `cost` for expenses.csv. What is renewed is a contract."""
        self.topic |= {"contract" for column in table.columns if "renew" in column.name.lower()}
        self.title = [word for word in TOKEN.findall(spaced(table.title)) if _describes(word)]
        """The words of its title that say what the rows are."""
        self.fields = [_field(column, self.topic) for column in table.columns]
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
        amounts = [*self.amounts, *(field for field in self.derived if field.role == "amount")]
        totals = [field for field in amounts if field.words == ("total",)]
        money = [field for field in amounts if field.is_money and field.adds_up]
        general = [field for field in money if field.concepts & {"money", "revenue"} and not field.is_period]
        return next((found[0] for found in (totals, money, general, amounts) if len(found) == 1), None)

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
            concepts = frozenset({"money", "cost"} | ({"revenue"} if "price" in money[0].words else set()))
            name, sql = " × ".join(f.name for f in factors), " * ".join(f.sql for f in factors)
            yield Field(
                name, sql, "amount", (*money[0].columns, *quantities[0].columns), concepts, adds_up=True
            )

    def _all_periods(self) -> Iterator[Field]:
        """The sum across columns such as Q1 to Q4, where no column holds it. Years are not added."""
        if len(self.amounts) > 1 and all(f.is_period and not f.name.isdigit() for f in self.amounts):
            yield sum_of(self.amounts, "total")


def sum_of(fields: list[Field], name: str = "") -> Field:
    """Return the sum of several amounts within a row."""
    sql = " + ".join(f"coalesce({field.sql}, 0)" for field in fields)
    columns = tuple(column for field in fields for column in field.columns)
    name = name or " + ".join(field.name for field in fields)
    return Field(name, f"({sql})", "amount", columns, fields[0].concepts, adds_up=True)


def spaced(name: str) -> str:
    """Return a name such as `unitPrice` or `unit_price` as words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)


def _describes(word: str) -> bool:
    return word.isalpha() and len(word) > 3 and word.lower() not in vocabulary.FILLERS | {"export", "report"}


def _name_words(name: str) -> tuple[str, ...]:
    words = keys_of(_QUALIFIER.sub("", spaced(name))) or keys_of(spaced(name))
    return tuple(word for word in words if not is_currency(word.upper()) and word != "%") or words


def _field(column: Column, topic: set[str]) -> Field:
    words = _name_words(column.name)
    # The last word that has a concept decides: a sales tax is a tax. `total` and `amount` decide nothing.
    known = [CONCEPTS[word] for word in words if word in CONCEPTS]
    concepts = set(next((one for one in reversed(known) if one != {"money"}), known[0] if known else ()))
    units = [column.unit, *re.findall(r"[^\w\s()]|\b[A-Za-z]{3}\b", spaced(column.name))]
    has_currency = any(is_currency(unit) or is_currency(unit.upper()) for unit in units if unit)
    if has_currency and not concepts & MONEY:
        concepts = {"money"}
    if concepts == {"money"} and all(word in CONCEPTS or key_of("order") == word for word in words):
        concepts |= topic & MONEY or PAYMENTS
    concepts |= CONCEPTS.get(key_of(column.unit), set()) if column.unit else set()
    role = _role(column, words, concepts)
    is_rate = column.unit == "%" or not vocabulary.RATE_WORDS.isdisjoint(keys_of(spaced(column.name)))
    # `Units` and `Units sold` add up, and so does `Total price`.
    adds_up = not is_rate or "total" in words or (concepts >= {"quantity"} and "per" not in words)
    return Field(
        column.name,
        quote_name(column.name),
        role,
        (column,),
        frozenset(concepts),
        role == "amount" and adds_up,
    )


def _role(column: Column, words: tuple[str, ...], concepts: set[str]) -> Role:
    if column.type == "date":
        return "date"
    if column.type == "text":
        is_flag = (
            0 < len(column.values) < 9
            and {c.lower() for c in column.values} <= vocabulary.YES | vocabulary.NO
        )
        return "flag" if is_flag else "text"
    is_measure = bool(concepts & (MONEY | {"quantity", "population", "weight", "height", "length"}))
    if not is_measure and all(cell[:4].isdigit() and value in YEARS for cell, value in column.values.items()):
        return "year"
    if "rank" in concepts:
        return "rank"
    names_rows = words and "of" not in words and {words[0], words[-1]} & vocabulary.IDENTIFIER_WORDS
    counts_up = len(column.cells) > 3 and list(map(column.values.get, column.cells[:4])) == [1, 2, 3, 4]
    is_quantity = is_measure and words[-1:] and words[-1] not in vocabulary.IDENTIFIER_WORDS
    return "identifier" if (names_rows or counts_up) and not is_quantity else "amount"
