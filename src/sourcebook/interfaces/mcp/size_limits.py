"""Keeps a result small enough for a model's context. A tool that cuts one says how to get the rest."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic_core import to_json

MAX_RESULT_CHARS = 60_000
MAX_PASSAGE_CHARS = 8_000

T = TypeVar("T")


def fitting(items: Iterable[T], room: int = MAX_RESULT_CHARS) -> list[T]:
    """Return the leading items that fit in `room` characters, and always at least the first."""
    kept: list[T] = []
    for item in items:
        room -= len(item) + 1 if isinstance(item, str) else len(to_json(item).decode()) + 1
        if room < 0 and kept:
            break
        kept.append(item)
    return kept


def clipped(text: str, limit: int = MAX_PASSAGE_CHARS) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]} [TRUNCATED: {len(text) - limit:,} more characters]"
