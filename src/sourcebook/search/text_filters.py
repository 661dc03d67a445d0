"""Converts filters that were typed in a shell or a form, or written by a model."""

import json
from collections.abc import Mapping
from typing import Any

from sourcebook.records import AnyOf


def from_text(filters: Mapping[str, object]) -> dict[str, Any]:
    """Return filters in which a value such as `2024` matches both the string and the number."""
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in filters.items()}
    return {key: AnyOf([text, *_as_json(text)]) for key, text in texts.items()}


def _as_json(text: str) -> list[Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return []
    # `1.10` is a version, not the number 1.1.
    return [value] if json.dumps(value) == text and text.lstrip("-") not in ("NaN", "Infinity") else []
