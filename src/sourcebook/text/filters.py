"""Filters on metadata: how they are written, and which values meet them.

Every interface passes them as one JSON object. A key is a name, which may end in an operator:
`{"tags": "db", "date>=": "2025-01"}`.
"""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sourcebook.errors import InvalidArgumentError
from sourcebook.records import AnyOf
from sourcebook.text.hashes import canonical_json
from sourcebook.text.limits import check_metadata
from sourcebook.text.periods import Period, period_of

DATE, TAGS = "date", "tags"

_ORDERS = {">": (1,), ">=": (0, 1), "<": (-1,), "<=": (-1, 0)}
_COMPARISON = re.compile(r"([^<>=!]+?) *(>=|<=|!=|>|<) *(.*)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Each:
    """The values of a key that was typed several times. Each is a condition of its own."""

    values: list[Any]


@dataclass(frozen=True)
class Condition:
    """One test of the value under `name`. `=` holds for any of the `wanted` values, and `!=` for none."""

    name: str
    operator: str
    wanted: tuple[Any, ...]

    @property
    def is_negated(self) -> bool:
        """Whether it also holds where the key is missing."""
        return self.operator == "!="

    @property
    def is_exact(self) -> bool:
        """Whether only the wanted values themselves, and lists that hold one, can meet it."""
        return self.operator == "=" and self.name not in (DATE, TAGS)

    def test(self, value: object) -> bool | None:
        """Return whether a stored value, or a member of it, meets the condition. None if it has no order."""
        if self.operator not in _ORDERS:
            return any(map(self._equals, [value, *members_of(self.name, value)])) != self.is_negated
        places = {self._place(member) for member in members_of(self.name, value)} - {None}
        return not places.isdisjoint(_ORDERS[self.operator]) if places else None

    def _equals(self, value: object) -> bool:
        if self._spelling(value) in self._spellings:
            return True
        stated = self.name == DATE and period_of(value)
        return any(period.locate(stated.start) == 0 for period in self._periods) if stated else False

    def _place(self, value: object) -> int | None:
        """Return -1, 0 or 1 for a value below, at or above the bound. `2025` bounds numbers and dates."""
        bound, number = _number(self.wanted[0]), _number(value)
        if bound is not None and number is not None and not (self.name == DATE and self._periods):
            return (number > bound) - (number < bound)
        stated = period_of(value) if self._periods else None
        return self._periods[0].locate(stated.start) if stated else None

    def _spelling(self, value: object) -> str:
        return canonical_json(value.lower() if self.name == TAGS and isinstance(value, str) else value)

    @cached_property
    def _spellings(self) -> frozenset[str]:
        return frozenset(map(self._spelling, self.wanted))

    @cached_property
    def _periods(self) -> list[Period]:
        return list(filter(None, map(period_of, self.wanted)))


def members_of(name: str, value: object) -> list[Any]:
    """Return a list's members, or else the value alone. Tags may also be one text, with commas."""
    if name == TAGS and isinstance(value, str):
        return [tag.strip() for tag in value.split(",")]
    return value if isinstance(value, list) else [value]


def conditions_in(filters: Mapping[str, Any] | None) -> list[Condition]:
    """Return the conditions of some filters, or raise if they are malformed or too large."""
    if not isinstance(filters, Mapping):
        check_metadata("filters", filters)
        return []
    check_metadata("filters", {key: _plain(value) for key, value in filters.items()})
    return [
        _condition(key, one)
        for key, value in filters.items()
        for one in (value.values if isinstance(value, _Each) else [value])
    ]


def from_text(filters: Mapping[str, object] | Iterable[str]) -> dict[str, Any]:
    """Return filters for what was typed in a shell or a form, or written by a model.

    They may be texts such as `date>=2025`. A value such as `2024` matches both the string and the number.
    """
    found: dict[str, list[Any]] = {}
    for key, value in filters.items() if isinstance(filters, Mapping) else map(_split, filters):
        text = value if isinstance(value, str) else json.dumps(value)
        is_bound = _name_and_operator(key)[1] in _ORDERS
        found.setdefault(key, []).append(text if is_bound else AnyOf([text, *as_json(text)]))
    return {key: values[0] if len(values) == 1 else _Each(values) for key, values in found.items()}


def _split(typed: str) -> tuple[str, str]:
    if found := _COMPARISON.fullmatch(typed):
        return found[1] + found[2], found[3]
    name, equals, value = typed.partition("=")
    if not name or not equals:
        raise InvalidArgumentError(
            f"{typed[:80]!r} is not of the form KEY=VALUE, or a comparison with !=, <, <=, > or >=. A shell "
            f"takes < and > as redirections, so quote the filter: '{name[:80] or DATE}>=2025-01-01'."
        )
    return (name.rstrip(), value.lstrip()) if name.endswith(" ") else (name, value)


def _name_and_operator(key: str) -> tuple[str, str]:
    found = _COMPARISON.fullmatch(key)
    return (found[1], found[2]) if found and not found[3] else (key, "=")


def _condition(key: str, value: Any) -> Condition:
    name, operator = _name_and_operator(key)
    if operator in _ORDERS and _number(value) is None and period_of(value) is None:
        raise InvalidArgumentError(
            f"The filter {key} cannot compare with {str(value)[:80]!r}. Give a number, or a date such as "
            "2025, 2025-03, 2025-03-01 or 2025-03-01T09:30:00Z."
        )
    return Condition(name, operator, tuple(value.values) if isinstance(value, AnyOf) else (value,))


def _plain(value: object) -> object:
    if not isinstance(value, AnyOf | _Each):
        return value
    if not isinstance(value.values, list | tuple | set | frozenset | range):
        raise InvalidArgumentError(f"AnyOf takes a list of values, not {type(value.values).__name__}.")
    return list(map(_plain, value.values))


def _number(value: object) -> float | None:
    """A text counts too, since `--meta year=2024` stores one."""
    if isinstance(value, str) and _NUMBER.fullmatch(value := value.strip()):
        number = float(value)
        return (int(value) if value.isdigit() else number) if math.isfinite(number) else None
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def as_json(text: str) -> list[Any]:
    """Return the JSON value that is written exactly so, in a list that is empty if there is none."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return []
    # `1.10` is a version, not the number 1.1.
    return [value] if json.dumps(value) == text and text.lstrip("-") not in ("NaN", "Infinity") else []
