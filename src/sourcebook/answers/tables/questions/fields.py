"""What a question can refer to in a table: its columns, and a few that are derived from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from sourcebook.answers.tables.columns import Column
from sourcebook.answers.tables.engine import quote_name
from sourcebook.answers.tables.questions import vocabulary
from sourcebook.answers.tables.questions.vocabulary import (
    CONCEPTS,
    MONEY,
    PAYMENTS,
    key_of,
    keys_of,
)
from sourcebook.text.cells import is_currency
from sourcebook.text.english import MONTHS
from sourcebook.text.measures import Measure, measure_named

Role = Literal["amount", "rank", "identifier", "year", "date", "flag", "text", "time_unit"]

MAX_CELL_CHARS = 100
"""A longer cell is prose, in which a word's presence says little about the row."""
SIGNED_SHARE = 0.25
"""With fewer negative amounts than this, they are refunds."""
YEARS = range(1500, 2101)

_PERIOD_NAME = re.compile(rf"(?:(?:q[1-4]|h[12]|(?:fy)?\d{{2,4}}|{'|'.join(map(key_of, MONTHS))}) ?)+")
_DOER = re.compile(r"(?i)(?:[eo]r|ist|ian)$")
_FULL_NAME = re.compile(r"[^\W\da-z][^\W\d]+(?:[ '’-][^\W\da-z][^\W\d]*){1,2}")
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
    is_level: bool = False
    """Whether each row gives it as of one time, like a balance, so that no sum of it means anything."""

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
    def is_for_one(self) -> bool:
        """Whether it is a salary or a price, which is asked of one row more often than of all together."""
        return bool(self.concepts & {"salary", "price"}) and not self.concepts & {"cost", "revenue", "money"}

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
    def units(self) -> list[Measure]:
        """The units in its cells and in its name."""
        names = [*(column.unit for column in self.columns), *re.split(r"[\s_()]", self.name)]
        return list(filter(None, map(measure_named, names)))

    @cached_property
    def is_signed(self) -> bool:
        """Whether it is money whose sign says which way it went, as on a bank statement."""
        if not self.is_money or self.concepts & {"profit", "balance"}:
            return False
        values = self.columns[0].values.values()
        return sum(isinstance(value, float) and value < 0 for value in values) > SIGNED_SHARE * len(values)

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


def sum_of(fields: list[Field], name: str = "") -> Field:
    """Return the sum of several amounts within a row."""
    sql = " + ".join(f"coalesce({field.sql}, 0)" for field in fields)
    columns = tuple(column for field in fields for column in field.columns)
    name = name or " + ".join(field.name for field in fields)
    return Field(name, f"({sql})", "amount", columns, fields[0].concepts, adds_up=True)


def holds_full_names(column: Column) -> bool:
    return all(map(_FULL_NAME.fullmatch, islice(column.values, 9)))


def spaced(name: str) -> str:
    """Return a name such as `unitPrice` or `unit_price` as words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)


def _name_words(name: str) -> tuple[str, ...]:
    words = keys_of(_QUALIFIER.sub("", spaced(name))) or keys_of(spaced(name))
    return tuple(word for word in words if not is_currency(word.upper()) and word != "%") or words


def field_of(column: Column, topic: set[str]) -> Field:
    """Work out what a column holds from its name and cells. `topic` is what the table is about."""
    words = _name_words(column.name)
    # The last word that has a concept decides: a sales tax is a tax. `total` and `amount` decide nothing.
    # Nor does the `name` of a product, a deal or a file.
    is_persons_name = words[:-1] in ((), ("first",), ("last",), ("full",))
    known = [CONCEPTS[word] for word in words if word in CONCEPTS and (word != "name" or is_persons_name)]
    concepts = set(next((one for one in reversed(known) if one != {"money"}), known[0] if known else ()))
    concepts = concepts.intersection(*known) or concepts  # Units sold are no revenue.
    units = [column.unit, *re.findall(r"[^\w\s()]|\b[A-Za-z]{3}\b", spaced(column.name))]
    has_currency = any(is_currency(unit) or is_currency(unit.upper()) for unit in units if unit)
    if has_currency and not concepts & MONEY:
        concepts = {"money"}
    if concepts == {"money"} and all(word in CONCEPTS or word in ("order", "deal") for word in words):
        concepts |= topic & MONEY or PAYMENTS
    concepts |= CONCEPTS.get(key_of(column.unit), set()) if column.unit else set()
    if column.type == "text" and words[1:] in (("by",), ("to",)):
        concepts.add("agent")  # Approved by, Assigned to.
    elif not concepts and _DOER.search(column.name) and holds_full_names(column):
        concepts.add("doer")  # Trainer, Recruiter.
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
