"""Keeps a result small enough for a model's context. A tool that cuts one says how to get the rest."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic_core import to_json

MAX_RESULT_BYTES = 40_000
"""Claude Code takes 50,000 characters and 25,000 tokens. Bytes of UTF-8 bound both, in every script."""
MAX_PASSAGE_BYTES = 8_000

T = TypeVar("T")


def fitting(items: Iterable[T], room: int = MAX_RESULT_BYTES) -> list[T]:
    """Return the leading items that fit in `room` bytes, and always at least the first."""
    kept: list[T] = []
    for item in items:
        room -= len(item.encode(errors="replace") if isinstance(item, str) else to_json(item)) + 1
        if room < 0 and kept:
            break
        kept.append(item)
    return kept


def opening(text: str, limit: int) -> str:
    """Return as many of the first characters as fit in `limit` bytes."""
    return text[: len(text[:limit].encode(errors="replace")[:limit].decode(errors="ignore"))]


def clipped(text: str, limit: int = MAX_PASSAGE_BYTES) -> str:
    kept = opening(text, limit)
    return text if kept == text else f"{kept} [TRUNCATED: {len(text) - len(kept):,} more characters]"
